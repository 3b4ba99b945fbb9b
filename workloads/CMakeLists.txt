add_library(tercel_workloads
  arrival_clock.cpp
  attempts.cpp
  checkpoints.cpp
  columns.cpp
  csv_reader.cpp
  dependencies.cpp
  generator.cpp
  job_builder.cpp
  job_filter.cpp
  ledger.cpp
  read_trace.cpp
  resampling.cpp
  sacct_fields.cpp
  sacct_reader.cpp
  swf_reader.cpp
  tagging.cpp
  telemetry.cpp
  tres.cpp
  values.cpp)
tercel_protos(tercel_workloads profile.proto tagging.proto)
tercel_embed(tercel_workloads built_in_profiles profiles/*.textproto)
target_link_libraries(tercel_workloads PUBLIC tercel_base)
