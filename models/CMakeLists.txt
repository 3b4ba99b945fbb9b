add_library(tercel_network_protocol)
tercel_protos(tercel_network_protocol network/flows.proto)
target_link_libraries(tercel_network_protocol PUBLIC tercel_base)

# SimGrid takes over signals, aborts on errors and allows one Engine per process, so only this program links it.
add_executable(tercel-network network/simgrid_main.cpp)
target_link_libraries(tercel-network PRIVATE tercel_network_protocol PkgConfig::SimGrid)

add_library(tercel_models
  application.cpp
  models.cpp
  network/exchange.cpp
  network/network.cpp)
tercel_protos(tercel_models application.proto)
tercel_embed(tercel_models built_in_applications applications/*.textproto)
target_link_libraries(tercel_models PUBLIC tercel_base tercel_platforms tercel_network_protocol)
