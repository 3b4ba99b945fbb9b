#include "workloads/arrival_clock.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/units.h"
#include "workloads/profile.pb.h"

namespace tercel {
namespace {

constexpr double kDay = 86400;

std::vector<double> with_mean_one(const google::protobuf::RepeatedField<double>& weights, int count,
                                  const FieldPath& path) {
  std::vector<double> rates(weights.begin(), weights.end());
  if (rates.empty()) rates.assign(count, 1);
  const double total = std::accumulate(rates.begin(), rates.end(), 0.0);
  if (std::ssize(rates) != count || total == 0) path.fail(fmt::format("give {} rates, not all 0", count));
  for (double& rate : rates) rate *= count / total;
  return rates;
}

}  // namespace

ArrivalClock::ArrivalClock(const config::Profile& profile, const FieldPath& path, double arrivals_per_day)
    : by_hour_(with_mean_one(profile.by_hour(), 24, path / "by_hour")),
      by_weekday_(with_mean_one(profile.by_weekday(), 7, path / "by_weekday")),
      mean_gap_(kDay / arrivals_per_day) {
  if (profile.has_deadlines()) {
    const FieldPath at = path / "deadlines";
    deadline_period_ = in_seconds((at / "every").blame([&] { return parse_duration(profile.deadlines().every()); }));
    rush_ = in_seconds((at / "rush").blame([&] { return parse_duration(profile.deadlines().rush()); }));
    peak_ = profile.deadlines().peak();
    if (rush_ == 0 || rush_ > deadline_period_) (at / "rush").fail("`rush` must be above 0 and at most `every`");
    if (peak_ < 1 || peak_ > 1000) (at / "peak").fail("`peak` must be from 1 to 1,000");
  }
  highest_rate_ = std::ranges::max(by_hour_) * std::ranges::max(by_weekday_) * peak_;
}

double ArrivalClock::relative_rate(double time) const {
  const auto hour = static_cast<int64_t>(time / 3600);
  const double usual = by_hour_[hour % 24] * by_weekday_[hour / 24 % 7];
  if (deadline_period_ == 0) return usual;
  const double left = deadline_period_ - std::fmod(time, deadline_period_);
  return usual * (1 + (peak_ - 1) * std::max(0.0, 1 - left / rush_));
}

// Thinning: draw at the highest rate, and keep each draw in proportion to the rate at its time.
double ArrivalClock::next(Random& random) {
  do {
    now_ += random.exponential(mean_gap_ / highest_rate_);
  } while (!random.chance(relative_rate(now_) / highest_rate_));
  return now_;
}

}  // namespace tercel
