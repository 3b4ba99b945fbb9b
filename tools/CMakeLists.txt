add_library(tercel_tools)
tercel_sources(tercel_tools cli collect)
tercel_unit(tercel_tools report summary)
# Each is a folder in studies/, whose command.cpp has `StudyKind <name>_study()`.
set(study_kinds procure size audit price compare sweep)
tercel_table(tercel_tools FUNCTION study_kinds TYPE StudyKind HEADER tools/studies/kind.h SUFFIX study NAMES ${study_kinds})
list(TRANSFORM study_kinds PREPEND studies/)
tercel_unit(tercel_tools studies ${study_kinds})
tercel_embed(tercel_tools report_assets report/page.html report/style.css report/*.js studies/*/*.js ${CHART_JS})
target_link_libraries(tercel_tools PUBLIC tercel_studies PRIVATE CLI11::CLI11)
# CLI11 is the slowest thing to compile. At -O0 the linker would give the whole program this file's slow std::string.
set_source_files_properties(cli/command_line.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

add_executable(tercel cli/main.cpp library_main.cpp)
target_link_libraries(tercel PRIVATE tercel_tools)

# For a researcher's own `main`.
add_library(tercel_library SHARED library_main.cpp)
target_link_libraries(tercel_library PRIVATE tercel_tools)
target_include_directories(tercel_library INTERFACE $<INSTALL_INTERFACE:include>)
target_compile_features(tercel_library INTERFACE cxx_std_20)
set_target_properties(tercel_library PROPERTIES OUTPUT_NAME tercel EXPORT_NAME tercel VERSION ${PROJECT_VERSION} SOVERSION 0)

add_executable(tercel-fit fit/main.cpp)
tercel_sources(tercel-fit fit)
target_compile_options(tercel-fit PRIVATE -O0)
target_link_libraries(tercel-fit PRIVATE tercel_tools tercel_fitting tercel_pooled_fitting)

# OpenBLAS starts threads and FFTW is under the GPL, so only this program links them.
add_library(tercel_probing probe/probing.cpp)
target_link_libraries(tercel_probing PUBLIC tercel_base)
add_executable(tercel-probe probe/cpu_main.cpp)
target_link_libraries(tercel-probe PRIVATE tercel_probing PkgConfig::OpenBLAS PkgConfig::FFTW fftw3_threads fftw3f_threads)

configure_file(tercel-parquet ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tercel-parquet COPYONLY)

add_dependencies(tercel tercel-fit tercel-network)

# nvcc is called directly, since CMake's own CUDA support lags behind its releases.
find_package(CUDAToolkit QUIET)
if(CUDAToolkit_NVCC_EXECUTABLE AND TARGET CUDA::cublas AND TARGET CUDA::cufft)
  add_custom_command(
    OUTPUT cuda_main.o
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -O2 -Xcompiler -fPIC -I ${PROJECT_SOURCE_DIR}
            -c ${CMAKE_CURRENT_SOURCE_DIR}/probe/cuda_main.cu -o cuda_main.o
    DEPENDS probe/cuda_main.cu probe/probing.h
    VERBATIM)
  add_executable(tercel-probe-cuda cuda_main.o)
  target_link_libraries(tercel-probe-cuda PRIVATE tercel_probing CUDA::cublas CUDA::cudart CUDA::cufft)
endif()

add_executable(tercel-check-draws EXCLUDE_FROM_ALL check_draws.cpp)
target_link_libraries(tercel-check-draws PRIVATE tercel_tools)
add_executable(tercel-time-predict EXCLUDE_FROM_ALL time_predict.cpp)
target_link_libraries(tercel-time-predict PRIVATE tercel_tools)
add_executable(tercel-time-reading EXCLUDE_FROM_ALL time_reading.cpp)
target_link_libraries(tercel-time-reading PRIVATE tercel_workloads)
