#pragma once

#include <functional>

#include "tools/cli/commands.h"

namespace tercel {

using FitCommand = std::function<void(const FitOptions&)>;

/// Parses and runs a command, prints any error, and returns the exit status.
int run_command_line(int argc, char** argv, const FitCommand& calibrate, const FitCommand& validate);

}  // namespace tercel
