# What only packages hold. The Debian package, which `cpack` makes, has the component `debian`; the archive, which
# tools/packaging/archive makes, has `archive`; and both have `licences`.
set(only_in_deb COMPONENT debian EXCLUDE_FROM_ALL)
install(DIRECTORY tools/python/tercel DESTINATION lib/python3/dist-packages ${only_in_deb} PATTERN __pycache__ EXCLUDE)
install(FILES LICENSE DESTINATION share/doc/tercel RENAME copyright ${only_in_deb})

add_executable(tercel-launcher EXCLUDE_FROM_ALL tools/packaging/launcher_main.cpp)
set_target_properties(tercel-launcher PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
target_link_options(tercel-launcher PRIVATE -static)
set(only_in_archive COMPONENT archive EXCLUDE_FROM_ALL)
install(TARGETS tercel-launcher DESTINATION bin ${only_in_archive})
install(DIRECTORY tools/python/tercel DESTINATION lib/python ${only_in_archive} PATTERN __pycache__ EXCLUDE)

foreach(embedded libboost${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR}-dev libceres-dev libcli11-dev libeigen3-dev
                 libfast-float-dev libfmt-dev libjs-chart.js liblpsolve55-dev libprotobuf-dev nlohmann-json3-dev)
  install(FILES /usr/share/doc/${embedded}/copyright DESTINATION share/doc/tercel/licences RENAME ${embedded}
          COMPONENT licences EXCLUDE_FROM_ALL)
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME tercel)
set(CPACK_PACKAGE_CONTACT "The Tercel developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "simulator of what to buy and what to charge for a cluster")
set(CPACK_PACKAGE_DESCRIPTION "Tercel replays a computing centre's job history on a described cluster,
with run times from calibrated models of CPUs and accelerators.")
set(CPACK_STRIP_FILES ON)
# One package, without the CUDA probe, whose libraries Debian's main archive lacks.
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_COMPONENTS_ALL Unspecified library debian licences)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# No library names the zone files that --timezone reads.
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, python3-pandas, python3-protobuf")
include(CPack)
