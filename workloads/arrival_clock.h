#pragma once

#include <vector>

#include "base/error.h"
#include "base/random.h"

namespace tercel {

namespace config {
class Profile;
}

/// Poisson arrivals whose rate follows a profile's hours, weekdays and deadlines.
class ArrivalClock {
 public:
  ArrivalClock(const config::Profile& profile, const FieldPath& path, double arrivals_per_day);

  /// Seconds since Monday 00:00 of the next arrival.
  double next(Random& random);

 private:
  [[nodiscard]] double relative_rate(double time) const;

  /// Each has a mean of 1.
  std::vector<double> by_hour_;
  std::vector<double> by_weekday_;
  double deadline_period_ = 0;
  double rush_ = 0;
  double peak_ = 1;
  double mean_gap_;
  double highest_rate_;
  double now_ = 0;
};

}  // namespace tercel
