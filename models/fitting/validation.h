#pragma once

#include <optional>

#include "models/fitting/fit.h"

namespace tercel {

/// One measurement, predicted by a fit that did not see it.
struct Trial {
  const Measurement* measurement = nullptr;
  double predicted = 0;
  /// By the share of peak FLOP/s that the other measurements reach; none for power.
  std::optional<double> by_peak;
  std::optional<bool> is_in_interval;
};

/// One application's measurements of one file on one kind of device, each left out in one way.
struct Score {
  std::string set;
  /// The application, and its precision or "power" where that is what was measured.
  std::string label;
  std::string kind;
  /// "system", "device", "size" or "run"; "nothing" where the models were not fitted again.
  std::string left_out;
  std::vector<Trial> trials;

  /// Of |predicted / measured - 1|, in rates or watts.
  [[nodiscard]] double median_error() const;
  [[nodiscard]] double worst_error() const;
  [[nodiscard]] std::optional<double> median_error_by_peak() const;
  /// The share that the 80% intervals hold.
  [[nodiscard]] std::optional<double> coverage() const;
};

/// Leaves out each group in turn, in every way that gives at least three groups, and fits the rest
/// on top of `base`. A device is left out of every subject at once, as for a buyer who has no timing of it.
std::vector<Score> cross_validate(const Measurements& measurements, const Calibration& base, ModelLibrary& library);

/// Scores the library's models as they stand.
std::vector<Score> score(const Measurements& measurements, const ModelLibrary& library);

}  // namespace tercel
