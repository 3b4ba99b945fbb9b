# One file of the simulator is compiled here, so that the rest need not be.
add_executable(tercel-fuzz fuzz_main.cpp ${PROJECT_SOURCE_DIR}/sim/projection/features.cpp)
target_link_options(tercel-fuzz PRIVATE -fsanitize=fuzzer)
target_link_libraries(tercel-fuzz PRIVATE tercel_fitting tercel_workloads)
