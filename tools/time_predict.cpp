// Prints the microseconds that one prediction takes once its exchanges are cached. tools/bench runs it.

#include <fmt/core.h>

#include "tools/cli/model_setup.h"

int main() try {
  constexpr int kCalls = 1'000'000;
  tercel::ModelSetup setup({});
  const tercel::Hardware hardware = setup.machines.find({.device = "h100-sxm", .devices = 40000});
  for (const char* name : {"amr-wind", "hpl"}) {
    const tercel::Application& app = setup.library->application(name);
    double total = setup.library->models.predict(app, {1e7}, hardware).seconds;
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kCalls; ++i) total += setup.library->models.predict(app, {1e7 + i}, hardware).seconds;
    const std::chrono::duration<double, std::micro> spent = std::chrono::steady_clock::now() - start;
    if (total > 0) fmt::print("| {} on 40,000 devices, cached | {:.2f} µs |\n", name, spent.count() / kCalls);
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
