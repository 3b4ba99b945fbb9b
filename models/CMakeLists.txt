add_library(tercel_network_protocol)
tercel_protos(tercel_network_protocol network/flows.proto)
target_link_libraries(tercel_network_protocol PUBLIC tercel_base)

# SimGrid takes over signals, aborts on errors and allows one Engine per process, so only this program links it.
add_executable(tercel-network network/simgrid_main.cpp)
target_link_libraries(tercel-network PRIVATE tercel_network_protocol PkgConfig::SimGrid)

add_library(tercel_models)
tercel_sources(tercel_models . kernels network)
tercel_table(tercel_models FUNCTION kernel_types TYPE KernelType HEADER models/kernels/kernel.h
  SUFFIX kernel PROTO models/application.proto ENUM Type)
tercel_protos(tercel_models application.proto models.proto)
tercel_embed(tercel_models built_in_applications applications/*.textproto)
tercel_embed(tercel_models model_data calibration.textproto generic_cluster.textproto)
target_link_libraries(tercel_models PUBLIC tercel_base tercel_platforms tercel_network_protocol)

# Ceres starts threads and slows a program's start, so only tercel-fit links this.
add_library(tercel_fitting)
tercel_sources(tercel_fitting fitting)
tercel_embed(tercel_fitting built_in_measurements measurements/*.csv)
target_link_libraries(tercel_fitting PUBLIC tercel_models PRIVATE Ceres::ceres)
