add_library(tercel_base)
tercel_sources(tercel_base .)
tercel_protos(tercel_base citation.proto)
target_include_directories(tercel_base PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(tercel_base SYSTEM PUBLIC ${TERCEL_GENERATED})
target_link_libraries(tercel_base
  PUBLIC fmt::fmt protobuf::libprotobuf Boost::headers
  PRIVATE FastFloat::fast_float PkgConfig::Sodium PkgConfig::xxHash PkgConfig::Zstd ZLIB::ZLIB
          ${CCTZ_LIBRARY} ${CSV_LIBRARY})
