#pragma once

#include <string>
#include <vector>

#include "base/basis.h"
#include "base/embedded.h"

namespace tercel {

namespace config {
class Application;
}

/// Mirrors application.proto.
struct Application {
  struct Port {
    std::string name;
    double efficiency = 1;
    double floor = 0;
    Basis basis = Basis::kAssumed;
  };
  std::string name;
  std::vector<Port> ports;
  double flops_per_cell = 0;
  double bytes_per_cell = 0;
  double footprint_per_cell = 0;
  double exchanges = 0;
  double halo_bytes_per_cell = 0;
};

EmbeddedFiles built_in_applications();
Application build_application(const config::Application& description, const FieldPath& path);

}  // namespace tercel
