include(CMakePackageConfigHelpers)

# The library finds its companions in ../bin, so it is in lib/ on every system.
install(TARGETS tercel tercel-fit tercel-network tercel-probe DESTINATION bin)
install(PROGRAMS tools/tercel-parquet DESTINATION bin)
if(TARGET tercel-probe-cuda)
  install(TARGETS tercel-probe-cuda DESTINATION bin COMPONENT cuda)
endif()
install(TARGETS tercel_library EXPORT Tercel DESTINATION lib COMPONENT library)
install(DIRECTORY sim/custom/include/ DESTINATION include COMPONENT library)
install(FILES sim/custom/policy_protocol.proto DESTINATION share/tercel)
install(DIRECTORY examples DESTINATION share/tercel PATTERN __pycache__ EXCLUDE)

install(EXPORT Tercel NAMESPACE Tercel:: FILE TercelConfig.cmake DESTINATION lib/cmake/Tercel COMPONENT library)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/TercelConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/TercelConfigVersion.cmake DESTINATION lib/cmake/Tercel COMPONENT library)

install(FILES tools/completion.bash DESTINATION share/bash-completion/completions RENAME tercel)
install(FILES README.md LICENSE NOTICE.md CITATION.cff DESTINATION share/doc/tercel)
install(DIRECTORY docs DESTINATION share/doc/tercel)
file(GLOB_RECURSE linked_by_manual RELATIVE ${PROJECT_SOURCE_DIR} base/*.proto models/*.proto platforms/*.proto sim/*.proto
     workloads/*.proto models/*.csv platforms/*.csv workloads/*.csv examples/*.py sim/custom/include/*.h tools/python/tercel/policy.py)
foreach(file IN LISTS linked_by_manual)
  cmake_path(GET file PARENT_PATH folder)
  install(FILES ${file} DESTINATION share/doc/tercel/${folder})
endforeach()

include(cmake/package.cmake)
