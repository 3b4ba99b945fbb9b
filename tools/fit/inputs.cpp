#include "tools/fit/inputs.h"

#include <filesystem>
#include <utility>

namespace tercel {
namespace {

namespace fs = std::filesystem;

/// A probe's folder brings the description of its device.
std::vector<std::string> models_files(const FitOptions& options) {
  std::vector<std::string> files;
  for (const fs::path path : options.files) {
    if (fs::is_directory(path) && fs::exists(path / "models.textproto")) files.push_back(path / "models.textproto");
  }
  files.insert(files.end(), options.models.begin(), options.models.end());
  return files;
}

/// The command line names the hardware of readings that do not.
void place(Reading& reading, const HardwareName& named, Machines& machines) {
  HardwareName& hardware = reading.hardware;
  if (!hardware.platform.empty() || !hardware.device.empty()) return;
  if (named.platform.empty() && named.device.empty()) {
    throw InputError(reading.where, "does not name its hardware; add --device, or --platform and --node-type");
  }
  const HardwareName read = std::exchange(hardware, named);
  if (!read.node_type.empty()) hardware.node_type = read.node_type;
  const bool has_amount = named.nodes + named.devices + named.cores > 0;
  if (reading.is_benchmark_output ? has_amount : read.nodes + read.devices + read.cores == 0) return;
  hardware = {hardware.platform, hardware.node_type, hardware.device, read.nodes, read.devices, read.cores};
  // A benchmark counts ranks: one for each accelerator, or for each core.
  if (reading.is_benchmark_output &&
      machines.find({named.platform, named.node_type, named.device}).accelerators == nullptr) {
    hardware.cores = std::exchange(hardware.devices, 0);
  }
}

}  // namespace

FitInputs::FitInputs(const FitOptions& options) : setup(models_files(options)) {
  const auto add = [&](InputFile&& file, const std::string& set) {
    for (Reading& reading : read_measurements(file)) {
      place(reading, options.hardware, setup.machines);
      measurements.push_back(&storage.emplace_back(check_reading(reading, set, *setup.library, setup.machines)));
    }
  };
  for (const fs::path path : options.files)
    add(InputFile(fs::is_directory(path) ? path / "measurements.csv" : path), path.string());
  if (!options.files.empty()) {
    base = setup.library->calibration;
    return;
  }
  for (const EmbeddedFile& file : built_in_measurements())
    add(InputFile(std::string(file.name), file.text), std::string(file.name));
}

}  // namespace tercel
