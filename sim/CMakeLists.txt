add_library(tercel_sim
  accounting/bookkeeper.cpp
  accounting/device_meter.cpp
  accounting/power.cpp
  accounting/tariff.cpp
  accounting/usage.cpp
  contention/contention.cpp
  engine/arrivals.cpp
  engine/node_pool.cpp
  engine/replay.cpp
  projection/admission.cpp
  projection/advice.cpp
  projection/planner.cpp
  projection/project.cpp
  projection/reshape.cpp
  projection/sizing.cpp
  results/energy_bill.cpp
  results/jobs_csv.cpp
  results/metrics.cpp
  results/notes.cpp
  results/run.cpp
  results/series.cpp
  results/summary_json.cpp
  results/work.cpp
  scenario/load.cpp
  scenario/manifest.cpp
  scenario/prepare.cpp
  scheduling/conservative.cpp
  scheduling/earliest_finish.cpp
  scheduling/easy.cpp
  scheduling/limit_gate.cpp
  scheduling/place_tree.cpp
  scheduling/placement.cpp
  scheduling/policies.cpp
  scheduling/power_cap.cpp
  scheduling/queue.cpp
  scheduling/reservation.cpp
  scheduling/timeline.cpp)
tercel_protos(tercel_sim scenario/scenario.proto)
tercel_embed(tercel_sim built_in_scenarios scenario/built_in/*.textproto)
target_link_libraries(tercel_sim PUBLIC tercel_base tercel_platforms tercel_workloads tercel_models)
set_source_files_properties(scenario/manifest.cpp PROPERTIES COMPILE_DEFINITIONS TERCEL_VERSION="${PROJECT_VERSION}")
