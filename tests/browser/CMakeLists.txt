# A long traceback would quote the line that says SKIPPED, and so hide a failure.
add_test(NAME "every kind of report opens in a browser"
  COMMAND ${TERCEL_PYTHON} -B -m pytest -q -rs --tb=short -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties("every kind of report opens in a browser" PROPERTIES
  ENVIRONMENT "TERCEL_PROGRAM=$<TARGET_FILE:tercel>" SKIP_REGULAR_EXPRESSION "SKIPPED:")
