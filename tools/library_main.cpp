#include "base/child_process.h"
#include "sim/custom/registry.h"
#include "tools/cli/command_line.h"

int tercel::policy::run_tercel(int argc, char** argv, Factories policies) {
  custom_policies() = std::move(policies);
  const auto hand_over = [&](const FitOptions& /*options*/) {
    become_companion("tercel-fit", {argv + 1, argv + argc});
  };
  return run_command_line(argc, argv, hand_over, hand_over);
}
