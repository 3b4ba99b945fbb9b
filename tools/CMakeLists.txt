add_library(tercel_tools
  cli/catalogue.cpp
  cli/generate.cpp
  cli/run.cpp
  cli/terminal.cpp
  report/report.cpp
  report/run_report.cpp)
tercel_embed(tercel_tools report_assets report/page.html report/style.css report/script.js ${CHART_JS})
target_link_libraries(tercel_tools PUBLIC tercel_sim)

add_executable(tercel cli/main.cpp)
target_link_libraries(tercel PRIVATE tercel_tools CLI11::CLI11)
add_dependencies(tercel tercel-network)
# CLI11 is the slowest thing to compile, and parses a dozen words.
set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
