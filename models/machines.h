#pragma once

#include <map>
#include <string>

#include "models/hardware.h"
#include "models/hardware_name.h"

namespace tercel {

namespace config {
class Models;
}

/// Loads platforms on demand, and keeps them for the Hardware that points into them. Faults are InputErrors.
class Machines {
 public:
  static constexpr double kMostDevices = 1e6;

  /// `models` lends its devices, and must outlive this.
  explicit Machines(const config::Models& models) : models_(models) {}

  const Platform& platform(const std::string& name);
  /// The device's own generic cluster: four accelerators or two sockets in a node, with 25 GB/s for each.
  const Platform& generic_cluster(const std::string& device);
  /// By default one node. It may be more than the platform has.
  Hardware find(const HardwareName& name);

 private:
  const config::Models& models_;
  std::map<std::string, Platform> platforms_;
  std::map<std::string, Platform> generic_clusters_;
};

}  // namespace tercel
