#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tercel {

/// What the command line says of a scenario. Each part that is given edits the ones before it.
struct ScenarioSources {
  /// A built-in name, a scenario file or a manifest.
  std::string scenario;
  std::string platform;
  std::string trace;
  std::string recorded_on;
  std::string telemetry;
  std::string scheduler;
  std::string associations;
  std::string qos;
  /// Files of devices, applications and fits.
  std::vector<std::string> models;
  std::optional<uint32_t> seed;
  /// `PATH=VALUE`
  std::vector<std::string> settings;
};

}  // namespace tercel
