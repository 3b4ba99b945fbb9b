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
