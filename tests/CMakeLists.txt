find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)
include(Catch)

add_executable(tercel-tests)
if(Catch2_VERSION VERSION_LESS 3)
  target_sources(tercel-tests PRIVATE support/main.cpp)
else()
  target_link_libraries(tercel-tests PRIVATE Catch2::Catch2WithMain)
endif()
tercel_sources(tercel-tests base models platforms sim support workloads)
# Tests spend far longer being compiled than being run.
target_compile_options(tercel-tests PRIVATE -O0)
target_compile_definitions(tercel-tests PRIVATE TERCEL_SOURCE="${PROJECT_SOURCE_DIR}")
target_link_libraries(tercel-tests PRIVATE tercel_sim Catch2::Catch2 rapidcheck)
if(TERCEL_SANITIZE AND NOT TERCEL_SANITIZE_COMMANDS)
  target_sources(tercel-tests PRIVATE ${PROJECT_SOURCE_DIR}/tools/cli/model_setup.cpp
    ${PROJECT_SOURCE_DIR}/tools/report/finding_sentences.cpp ${PROJECT_SOURCE_DIR}/tools/report/finding_words.cpp)
else()
  tercel_sources(tercel-tests studies tools)
  target_link_libraries(tercel-tests PRIVATE tercel_tools)
  add_dependencies(tercel-tests tercel tercel-probe tercel_library)
endif()

add_executable(tercel-energy-oracle support/energy_oracle_main.cpp)
target_compile_options(tercel-energy-oracle PRIVATE -O0)
target_include_directories(tercel-energy-oracle PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tercel-energy-oracle PRIVATE PkgConfig::SimGrid)

add_dependencies(tercel-tests tercel-network tercel-energy-oracle)
catch_discover_tests(tercel-tests PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:" ENVIRONMENT RC_PARAMS=seed=20240901)

find_program(TERCEL_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME "the Python package" COMMAND ${TERCEL_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
set_tests_properties("the Python package" PROPERTIES
  ENVIRONMENT "TERCEL_PROGRAM=$<TARGET_FILE:tercel>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tools/python")

# Debian has no Gymnasium, so .ci/run puts it and a Python of its own there.
add_test(NAME "the Gymnasium environment" COMMAND sh -c "test -x $0 || exec echo SKIPPED: no $0; exec $0 -B -m pytest -q -p no:cacheprovider $1"
  ${PROJECT_BINARY_DIR}/gymnasium/bin/python ${CMAKE_CURRENT_SOURCE_DIR}/learning)
set_tests_properties("the Gymnasium environment" PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:"
  ENVIRONMENT "TERCEL_PROGRAM=$<TARGET_FILE:tercel>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tools/python")

add_test(NAME "a study runs on a real Slurm" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/slurm/job_array_test $<TARGET_FILE:tercel>)
set_tests_properties("a study runs on a real Slurm" PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:" TIMEOUT 400)
add_test(NAME "a real Slurm is collected, and bills by the prices" COMMAND ${PROJECT_SOURCE_DIR}/tools/check-slurm live)
file(GLOB recordings CONFIGURE_DEPENDS slurm/recordings/[0-9]*)
add_test(NAME "every job of the recordings agrees" COMMAND ${PROJECT_SOURCE_DIR}/tools/check-slurm compare --strict ${recordings})
set_tests_properties("a real Slurm is collected, and bills by the prices" "every job of the recordings agrees" PROPERTIES
  ENVIRONMENT TERCEL_PROGRAM=$<TARGET_FILE:tercel> SKIP_REGULAR_EXPRESSION "SKIPPED:" TIMEOUT 600)

add_test(NAME "six changes on a real Slurm are predicted" COMMAND ${TERCEL_PYTHON} -B -m pytest -q -p no:cacheprovider
  ${CMAKE_CURRENT_SOURCE_DIR}/slurm/test_changes.py)
set_tests_properties("six changes on a real Slurm are predicted" PROPERTIES
  ENVIRONMENT "TERCEL_PROGRAM=$<TARGET_FILE:tercel>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tools")

add_test(NAME "without root, the scripts say what to do" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/no_root_test)

add_subdirectory(browser)
add_test(NAME "earlier releases' commands and files" COMMAND ${TERCEL_PYTHON} -B -m pytest -q -p no:cacheprovider
  ${CMAKE_CURRENT_SOURCE_DIR}/compatibility/test_releases.py)
set_tests_properties("earlier releases' commands and files" PROPERTIES ENVIRONMENT TERCEL_BUILD=${PROJECT_BINARY_DIR})
