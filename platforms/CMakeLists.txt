add_library(tercel_platforms
  accounts.cpp
  build_accounts.cpp
  build_device.cpp
  build_nodes.cpp
  build_partitions.cpp
  build_platform.cpp
  build_policy.cpp
  build_tariff.cpp
  chassis.cpp
  defaults.cpp
  hardware_graph.cpp
  platform.cpp
  slurm/conf_file.cpp
  slurm/import_accounting.cpp
  slurm/import_conf.cpp
  slurm/import_limits.cpp
  slurm/import_nodes.cpp
  slurm/import_partitions.cpp
  slurm/site_file.cpp
  slurm/values.cpp
  sources.cpp
  time_series.cpp)
tercel_protos(tercel_platforms accounts.proto device.proto platform.proto policy.proto)
tercel_embed(tercel_platforms built_in_devices devices/*.textproto)
tercel_embed(tercel_platforms built_in_platforms sites/*.textproto)
target_link_libraries(tercel_platforms PUBLIC tercel_base)
