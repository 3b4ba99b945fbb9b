add_library(tercel_base
  basis.cpp
  child_process.cpp
  config_edit.cpp
  config_file.cpp
  csv.cpp
  embedded.cpp
  error.cpp
  host_list.cpp
  input_file.cpp
  name_matcher.cpp
  names.cpp
  output_file.cpp
  random.cpp
  text.cpp
  timestamp.cpp
  units.cpp)
tercel_protos(tercel_base citation.proto)
target_include_directories(tercel_base PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(tercel_base SYSTEM PUBLIC ${TERCEL_GENERATED})
target_link_libraries(tercel_base
  PUBLIC fmt::fmt protobuf::libprotobuf Boost::headers
  PRIVATE Boost::iostreams FastFloat::fast_float PkgConfig::xxHash ${CSV_LIBRARY})
