add_library(tercel_platforms
  build_device.cpp
  build_nodes.cpp
  build_platform.cpp
  build_policy.cpp
  defaults.cpp
  hardware_graph.cpp
  platform.cpp
  sources.cpp)
tercel_protos(tercel_platforms device.proto platform.proto policy.proto)
tercel_embed(tercel_platforms built_in_devices devices/*.textproto)
tercel_embed(tercel_platforms built_in_platforms sites/*.textproto)
target_link_libraries(tercel_platforms PUBLIC tercel_base)
