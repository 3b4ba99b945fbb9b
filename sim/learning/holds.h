#pragma once

#include "platforms/platform.pb.h"
#include "sim/learning/caps.h"

namespace tercel {

/// Nine classes of job: three by cores, times three by time limit.
class JobClasses {
 public:
  static constexpr size_t kCount = 9;

  explicit JobClasses(const Occupancy& occupancy);

  [[nodiscard]] size_t of(double cores, Duration limit) const {
    return 3 * (std::ranges::lower_bound(cores_, cores) - cores_.begin()) +
           (std::ranges::lower_bound(kLimits, limit) - kLimits.begin());
  }
  void describe(size_t its_class, config::Hold& hold) const;

 private:
  static constexpr std::array<Duration, 2> kLimits{std::chrono::hours(2), std::chrono::hours(12)};
  /// A 64th and an eighth of those that the site held when it was full.
  std::array<double, 2> cores_{};
};

/// Adds the `holds` and `chains` that would explain why jobs waited although there was room, and no cap stopped them.
/// Returns the share of all the time queued that this is.
double add_holds(const Occupancy& occupancy, const std::vector<UserCap>& caps, config::Platform& site);

}  // namespace tercel
