add_library(tercel_base)
tercel_sources(tercel_base .)
tercel_protos(tercel_base citation.proto finding.proto)
target_include_directories(tercel_base PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(tercel_base SYSTEM PUBLIC ${TERCEL_GENERATED})
target_link_libraries(tercel_base
  PUBLIC fmt::fmt protobuf::libprotobuf Boost::headers
  PRIVATE FastFloat::fast_float PkgConfig::Sodium PkgConfig::xxHash PkgConfig::Zstd ZLIB::ZLIB
          ${CCTZ_LIBRARY} ${CSV_LIBRARY})

# Everything links this library, so every build checks which folder uses which.
add_custom_target(tercel_check_includes
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake
  COMMENT "Checking which folder uses which"
  VERBATIM)
add_dependencies(tercel_base tercel_check_includes)
