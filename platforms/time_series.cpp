#include "platforms/time_series.h"

#include <cmath>
#include <numeric>

namespace tercel {

TimeSeries::TimeSeries(std::vector<double> values, Duration step)
    : values_(std::move(values)), totals_(values_.size() + 1), step_(step) {
  std::partial_sum(values_.begin(), values_.end(), totals_.begin() + 1);
}

Duration TimeSeries::phase_of(Duration origin) {
  using namespace std::chrono;
  if (origin == Duration::zero()) return origin;
  const sys_days day(floor<days>(origin));
  return origin - (day - (weekday(day) - Monday)).time_since_epoch();
}

double TimeSeries::mean(std::optional<Duration> start, Duration length) const {
  if (!start) return totals_.back() / static_cast<double>(values_.size());
  length = std::max(length, Duration(1));
  return value_seconds(*start, length) / in_seconds(length);
}

double TimeSeries::up_to(Duration time) const {
  const auto count = static_cast<double>(values_.size());
  const double steps = in_seconds(time) / in_seconds(step_);
  const double cycles = std::floor(steps / count);
  const double within = steps - cycles * count;
  const size_t index = std::min(static_cast<size_t>(within), values_.size() - 1);
  return in_seconds(step_) *
         (cycles * totals_.back() + totals_[index] + (within - static_cast<double>(index)) * values_[index]);
}

}  // namespace tercel
