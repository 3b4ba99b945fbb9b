#pragma once

#include <string>

namespace tercel {

/// Some hardware as a user names it. An empty name or a 0 is "not said".
struct HardwareName {
  /// Without one, the device sits in a generic cluster.
  std::string platform;
  std::string node_type;
  /// On a platform: one of the node's devices, or a kind of them. By default its first accelerators, or else its CPUs.
  std::string device;
  double nodes = 0;
  /// Accelerators, or CPU sockets.
  double devices = 0;
  double cores = 0;
};

}  // namespace tercel
