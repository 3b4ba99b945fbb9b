# Compiles .proto files of the current folder into `target`. They are included as "folder/name.pb.h".
function(tercel_protos target)
  foreach(proto IN LISTS ARGN)
    file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${proto})
    string(REGEX REPLACE "\\.proto$" ".pb" stem ${TERCEL_GENERATED}/${relative})
    add_custom_command(
      OUTPUT ${stem}.cc ${stem}.h
      COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out $<$<CONFIG:Demo>:code_size:>${TERCEL_GENERATED}
              ${PROJECT_SOURCE_DIR}/${relative}
      DEPENDS ${proto}
      VERBATIM)
    target_sources(${target} PRIVATE ${stem}.cc)
    # Messages stay out of the hot loop, so a short build matters more than their speed.
    set_source_files_properties(${stem}.cc PROPERTIES COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Demo>>:-O1>;-w")
  endforeach()
endfunction()

# Adds `EmbeddedFiles <function>()` to `target`, holding the files that match the remaining arguments.
function(tercel_embed target function)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  tercel_embed_files(${target} ${function} ${files})
endfunction()

# The same for whole paths, which may be of files that the build makes.
function(tercel_embed_files target function)
  set(files ${ARGN})
  set(output ${TERCEL_GENERATED}/${function}.cc)
  set(script ${PROJECT_SOURCE_DIR}/cmake/write_embedded.cmake)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DFUNCTION=${function} "-DFILES=${files}" -P ${script}
    DEPENDS ${files} ${script}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES COMPILE_OPTIONS -w)
endfunction()

# Adds `const std::vector<TYPE>& FUNCTION()`, which HEADER declares, to `target`. It has a row for each of NAMES, or each
# value of an ENUM in a PROTO file: what `TYPE <name>_<SUFFIX>()` returns, with its `name` set. Names are in lower case.
function(tercel_table target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FUNCTION;TYPE;HEADER;SUFFIX;PROTO;ENUM" NAMES)
  if(arg_PROTO)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${arg_PROTO})
    file(READ ${PROJECT_SOURCE_DIR}/${arg_PROTO} text)
    string(REGEX REPLACE "//[^\n]*" "" text "${text}")
    string(REGEX MATCH "enum ${arg_ENUM} {[^}]*}" text "${text}")
    string(REGEX MATCHALL "[A-Z][A-Z0-9_]* *=" arg_NAMES "${text}")
    list(TRANSFORM arg_NAMES REPLACE " *=" "")
    list(TRANSFORM arg_NAMES TOLOWER)
  endif()
  foreach(name IN LISTS arg_NAMES)
    string(APPEND declarations "${arg_TYPE} ${name}_${arg_SUFFIX}();\n")
    string(APPEND rows "    rows.emplace_back(${name}_${arg_SUFFIX}()).name = \"${name}\";\n")
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/table.cc.in ${TERCEL_GENERATED}/${arg_FUNCTION}.cc @ONLY)
  target_sources(${target} PRIVATE ${TERCEL_GENERATED}/${arg_FUNCTION}.cc)
endfunction()

# Adds the .cpp files of these folders to `target`, except any main, as one unit. Most of a file's compile time goes to
# its headers, so this is far faster; but a name that is local to a file must be unique in its unit.
function(tercel_unit target first_folder)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TERCEL_UNITY} UNITY_BUILD_MODE GROUP)
  string(MAKE_C_IDENTIFIER ${first_folder} group)
  foreach(folder ${first_folder} ${ARGN})
    file(GLOB files CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(FILTER files EXCLUDE REGEX "main\\.cpp$")
    target_sources(${target} PRIVATE ${files})
    set_source_files_properties(${files} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Adds each of these folders as a unit.
function(tercel_sources target)
  foreach(folder IN LISTS ARGN)
    tercel_unit(${target} ${folder})
  endforeach()
endfunction()
