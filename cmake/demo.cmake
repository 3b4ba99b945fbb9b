# The build type Demo, which spends the least time on compiling and running tools/demo together. Only the units in which
# the demo spends its time are optimised, and the headers that take most of a unit's time are compiled once.

# The first of these targets precompiles the headers, and the others use its work.
function(tercel_share_headers headers first)
  target_precompile_headers(${first} PRIVATE
    <algorithm> <array> <chrono> <cmath> <deque> <filesystem> <fstream> <functional> <map> <memory> <numeric> <optional>
    <set> <span> <sstream> <string> <unordered_map> <unordered_set> <vector> <fmt/format.h>
    <google/protobuf/generated_message_reflection.h> <google/protobuf/map_field_inl.h> <google/protobuf/message.h>
    <google/protobuf/text_format.h> <google/protobuf/wire_format.h> ${headers})
  foreach(target IN LISTS ARGN)
    target_precompile_headers(${target} REUSE_FROM ${first})
  endforeach()
  foreach(target ${first} ${ARGN})
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    # {fmt} would turn on GCC's optimiser, and a precompiled header does not turn it off again.
    target_compile_options(${target} PRIVATE "-DFMT_GCC_PRAGMA(pragma)=")
  endforeach()
endfunction()

# Optimises the units that tercel_unit made of these folders of `target`.
function(tercel_optimise target level)
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    # It would refuse headers that were precompiled at another level, though they serve as well.
    set(any_level -Xclang -fno-validate-pch)
  endif()
  get_target_property(source ${target} SOURCE_DIR)
  get_target_property(binary ${target} BINARY_DIR)
  foreach(folder IN LISTS ARGN)
    if(NOT IS_DIRECTORY ${source}/${folder})
      message(FATAL_ERROR "${target} has no folder ${folder}")
    endif()
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${binary}/CMakeFiles/${target}.dir/Unity/unity_${group}_cxx.cxx TARGET_DIRECTORY ${target}
      PROPERTIES COMPILE_OPTIONS "${level};${any_level}")
  endforeach()
endfunction()

tercel_share_headers("" tercel_base tercel_platforms tercel_workloads tercel_network_protocol tercel-network tercel_pooled
  tercel_pooled_fitting tercel-fit-pooled tercel_models tercel_fitting)
tercel_share_headers("<sim/scenario/prepare.h>" tercel_sim)
tercel_share_headers("<nlohmann/json.hpp>;<sim/results/run.h>;<sim/scenario/study.pb.h>" tercel_studies tercel_tools tercel
  tercel-fit)
tercel_optimise(tercel_sim -O2 scheduling)
tercel_optimise(tercel_sim -O1 scheduling/slurm engine accounting projection)
tercel_optimise(tercel_models -O1 . kernels network)
tercel_optimise(tercel_pooled -O1 pooled)
tercel_optimise(tercel_pooled_fitting -O1 pooled/fitting)
# Of the copies of a template, the linker keeps the first, so the replay's optimised ones go before all others.
target_link_options(tercel PRIVATE
  "$<FILTER:$<TARGET_OBJECTS:tercel_sim>,INCLUDE,/unity_(scheduling|scheduling_slurm|engine|accounting)_cxx>")
