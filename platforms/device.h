#pragma once

#include <string>
#include <vector>

#include "base/basis.h"

namespace tercel {

/// One CPU socket or accelerator, in SI units: operations and bytes per second, bytes, watts.
struct Device {
  std::string name;
  std::string kind;
  std::string family;
  int cores = 0;
  double fp64 = 0;
  double fp64_matrix = 0;
  double fp32 = 0;
  double fp16_matrix = 0;
  double fp8_matrix = 0;
  double memory = 0;
  double cache = 0;
  double bandwidth = 0;
  double tdp = 0;
  double idle_power = 0;
  double host_link = 0;
  double peer_link = 0;
  /// Seconds.
  double reconfigure = 0;
  /// Of its arithmetic rates and memory bandwidth.
  Basis basis = Basis::kDatasheet;
  std::vector<std::string> gres_patterns;

  [[nodiscard]] bool is_cpu() const { return kind == "cpu"; }
  bool operator==(const Device&) const = default;
};

}  // namespace tercel
