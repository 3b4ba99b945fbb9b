// tercel-fit: the command line with Ceres linked in. `tercel` hands `calibrate` and `validate` over to it.

#include "tools/cli/command_line.h"

int main(int argc, char** argv) {
  return tercel::run_command_line(argc, argv, tercel::calibrate_command, tercel::validate_command);
}
