// Reads a trace and does nothing with it, for tools/bench.
#include <fmt/core.h>

#include "workloads/formats/read_trace.h"

int main(int argc, char** argv) {
  try {
    if (argc == 2) fmt::print("{} jobs\n", tercel::read_trace(argv[1]).jobs.size());
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
  return argc == 2 ? 0 : 2;
}
