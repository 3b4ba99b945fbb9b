#pragma once

#include <string>
#include <vector>

#include "models/application.h"
#include "models/hardware.h"
#include "models/network/network.h"

namespace tercel {

struct Prediction {
  /// Why the work cannot run there; empty if it can.
  std::string obstacle;
  double seconds = 0;
  Basis basis = Basis::kAssumed;

  [[nodiscard]] bool is_feasible() const { return obstacle.empty(); }
};

/// Answers "how long would this take there?".
class Models {
 public:
  Models(std::vector<Application> applications, Network& network)
      : applications_(std::move(applications)), network_(&network) {}

  [[nodiscard]] const std::vector<Application>& applications() const { return applications_; }
  [[nodiscard]] Prediction predict(const Application& app, double size, const Hardware& hardware) const;

 private:
  std::vector<Application> applications_;
  Network* network_;
};

}  // namespace tercel
