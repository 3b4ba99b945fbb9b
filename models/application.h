#pragma once

#include <string>
#include <vector>

#include "base/basis.h"
#include "models/kernels/kernel.h"

namespace tercel {

namespace config {
class Application;
}

/// Mirrors application.proto.
struct Application {
  enum class Rate { kSizePerSecond, kGigaflops, kGigabytesPerSecond, kTokensPerSecond };

  std::string name;
  std::string size_means;
  std::string step_means;
  Rate rate = Rate::kSizePerSecond;
  Precision precision = Precision::kFp64;
  std::vector<std::string> ported_to;
  std::vector<Kernel> kernels;
  double serial_share = 0;
  double io_share = 0;
  double floor = 0;
  double floor_exponent = 0;
  double typical_size = 0;
  double footprint = 0;
  double footprint_exponent = 1;
  double power_share = 1;
  bool is_benchmark = false;
  /// Of its kernels, on which an answer for unmeasured hardware depends.
  Basis basis = Basis::kAssumed;

  [[nodiscard]] std::string rate_unit() const;
  [[nodiscard]] bool is_offloaded() const;
  /// Why this is no problem of this application's, whatever the hardware; empty if it is one.
  [[nodiscard]] std::string obstacle_to(const Problem& problem) const;
};

Application build_application(const config::Application& description, const FieldPath& path);

}  // namespace tercel
