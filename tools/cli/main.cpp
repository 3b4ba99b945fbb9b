#include "base/child_process.h"
#include "tools/cli/command_line.h"

int main(int argc, char** argv) {
  const auto hand_over = [&](const tercel::FitOptions& /*options*/) {
    tercel::become_companion("tercel-fit", {argv + 1, argv + argc});
  };
  return tercel::run_command_line(argc, argv, hand_over, hand_over);
}
