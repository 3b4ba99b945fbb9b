# Compiles .proto files of the current folder into `target`. They are included as "folder/name.pb.h".
function(tercel_protos target)
  foreach(proto IN LISTS ARGN)
    file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${proto})
    string(REGEX REPLACE "\\.proto$" ".pb" stem ${TERCEL_GENERATED}/${relative})
    add_custom_command(
      OUTPUT ${stem}.cc ${stem}.h
      COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out ${TERCEL_GENERATED} ${PROJECT_SOURCE_DIR}/${relative}
      DEPENDS ${proto}
      VERBATIM)
    target_sources(${target} PRIVATE ${stem}.cc)
    # Messages stay out of the hot loop, so a short build matters more than their speed.
    set_source_files_properties(${stem}.cc PROPERTIES COMPILE_OPTIONS "-O1;-w")
  endforeach()
endfunction()

# Adds `EmbeddedFiles <function>()` to `target`, holding the files that match the remaining arguments.
function(tercel_embed target function)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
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

# Adds the .cpp files of these folders to `target`, except any main. Most of a file's compile time goes to its headers,
# so each folder is compiled as one unit, and a name that is local to a file must be unique in its folder.
function(tercel_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${TERCEL_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(folder IN LISTS ARGN)
    file(GLOB files CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(FILTER files EXCLUDE REGEX "main\\.cpp$")
    target_sources(${target} PRIVATE ${files})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${files} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
