#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"

namespace tercel {

namespace config {
class Learned;
class Platform;
}  // namespace config

/// It mirrors friction.proto, which explains it. The factors are already in the shares.
struct Friction {
  struct Hold {
    double cores_above = 0;
    double cores_up_to = 0;
    Duration limit_above{};
    Duration limit_up_to{};
    double share = 0;
    std::vector<Duration> lengths;

    [[nodiscard]] bool covers(double cores, Duration limit) const {
      return cores > cores_above && cores <= cores_up_to && limit > limit_above && limit <= limit_up_to;
    }
  };
  /// A job is in a chain only if it comes this soon after its user's last.
  static constexpr Duration kChainGap = std::chrono::hours(1);

  double usable_share = 1;
  Duration turnaround{};
  /// By user in lower case, in order. Those of anyone are under every name, the empty one too.
  std::map<std::string, std::vector<Hold>, std::less<>> holds;
  std::map<std::string, double, std::less<>> chains;

  [[nodiscard]] bool delays_jobs() const { return !holds.empty() || !chains.empty(); }
  [[nodiscard]] bool idles_nodes() const { return usable_share < 1 || turnaround > Duration(); }
  [[nodiscard]] Duration idle_after(Duration run) const {
    return turnaround + from_seconds(in_seconds(run) * (1 / usable_share - 1));
  }
};

/// By what share its mean wait was off on the jobs that were kept back from the fit; none if it was not tested.
std::optional<double> held_out_error(const config::Learned& learned);

/// Makes a learned site the fit of that number, counting round. A part that has been edited stays as it is.
void choose_fit(config::Platform& platform, size_t number);
/// Of some fits' mean waits, the index of the median. Of two in the middle, the earlier fit is the better.
size_t median_fit(const std::vector<double>& waits);

}  // namespace tercel
