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

/// False where the user's models have redescribed a built-in reading's application or device, or replaced its fit.
bool is_unchanged(const Reading& reading, ModelSetup& setup) {
  const auto has = [](const auto& elements, const std::string& name) {
    return std::ranges::any_of(elements, [&](const auto& element) { return element.name() == name; });
  };
  const Device& device = setup.machines.find(reading.hardware).device();
  const std::string fit = Calibration::name_of(
      Models::subject_of(setup.library->application(reading.app), reading.problem), kDevice, device);
  return !has(setup.own.applications(), reading.app) && !has(setup.own.devices(), device.name) &&
         !has(setup.own.fits(), fit);
}

}  // namespace

FitInputs::FitInputs(const FitOptions& options) : setup(models_files(options)) {
  for (const fs::path path : options.files) {
    InputFile file(fs::is_directory(path) ? path / "measurements.csv" : path);
    for (Reading& reading : read_measurements(file)) {
      place(reading, options.hardware, setup.machines);
      measurements.push_back(&storage.emplace_back(check_reading(reading, path, *setup.library, setup.machines)));
    }
  }
  Measurements built_in;
  for (const EmbeddedFile& embedded : built_in_measurements()) {
    InputFile file(std::string(embedded.name), embedded.text);
    for (const Reading& reading : read_measurements(file)) {
      if (!options.files.empty() && !is_unchanged(reading, setup)) continue;
      built_in.push_back(&storage.emplace_back(check_reading(reading, file.name(), *setup.library, setup.machines)));
    }
  }
  if (options.files.empty()) {
    measurements = built_in;
  } else {
    base = setup.library->calibration;
    dependents = dependents_of(measurements, built_in);
  }
}

}  // namespace tercel
