#pragma once

#include <deque>

#include "models/fitting/fit.h"
#include "tools/cli/model_setup.h"

namespace tercel {

/// What `calibrate` and `validate` start from.
struct FitInputs {
  explicit FitInputs(const FitOptions& options);

  ModelSetup setup;
  /// What the measurements are fitted on top of: nothing for the built-in ones, which made the built-in fits.
  Calibration base;
  std::deque<Measurement> storage;
  Measurements measurements;
  /// Built-in measurements that must be fitted again beside the user's.
  Measurements dependents;
};

}  // namespace tercel
