#include <filesystem>

#include "base/child_process.h"
#include "base/error.h"
#include "tools/cli/commands.h"

namespace tercel {

void probe_command(const ProbeOptions& options) {
  const std::string program = options.gpu ? "tercel-probe-cuda" : "tercel-probe";
  if (options.gpu && !std::filesystem::exists(companion_path(program))) {
    throw InputError("--gpu", "this Tercel has no CUDA probe; build it where nvcc, cuBLAS and cuFFT are installed");
  }
  if (!std::filesystem::exists(companion_path(program)))
    throw std::runtime_error("tercel-probe is not beside this program; `tools/build` makes it, and the demo does not");
  if (options.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != std::string::npos) {
    throw InputError("--name", "use only lower-case letters, digits, - and _");
  }
  const std::string name = !options.name.empty() ? options.name : options.gpu ? "this-gpu" : "this-cpu";
  std::vector<std::string> arguments{options.out, name, options.json ? "json" : "table"};
  arguments.insert(arguments.end(), options.sizes.begin(), options.sizes.end());
  become_companion(program, arguments);
}

}  // namespace tercel
