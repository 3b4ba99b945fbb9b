#include "sim/studies/growth.h"

#include <boost/math/distributions/students_t.hpp>

#include "workloads/time_base.h"

namespace tercel {

std::optional<Growth> growth_of(const Trace& trace) {
  constexpr size_t kPeriodsInYear = 13;
  // A year's history ends a little short of it, with its last submission.
  constexpr std::chrono::days kYear(360);
  const auto [from, to] = time_base_of(trace);
  if (to - from < kYear) return std::nullopt;
  std::vector<double> work(std::max<size_t>(kPeriodsInYear, (to - from) / std::chrono::weeks(4)));
  const Duration period = (to - from) / std::ssize(work) + Duration(1);
  for (const Job& job : trace.jobs) {
    const Ask& ask = trace.ask_of(job);
    if (job.submit >= from)
      work[(job.submit - from) / period] +=
          in_hours(job.runtime) * std::max({1.0 * ask.cores, 1.0 * ask.nodes, trace.gpus_of(ask)});
  }
  // A period with next to no work is a gap in the log, or holds only strays.
  std::vector<double> sorted = work;
  std::erase(sorted, 0);
  std::ranges::sort(sorted);
  std::vector<std::pair<double, double>> points;
  for (size_t i = 0; i < work.size(); ++i) {
    if (work[i] > 0 && 10 * work[i] > sorted[sorted.size() / 2])
      points.emplace_back(static_cast<double>(i) * in_hours(period) / (24 * 365.25), std::log(work[i]));
  }
  if (points.size() < kPeriodsInYear - 1) return std::nullopt;

  const auto count = static_cast<double>(points.size());
  double mean_year = 0;
  double mean_level = 0;
  for (const auto& [year, level] : points) {
    mean_year += year / count;
    mean_level += level / count;
  }
  double spread = 0;
  double slope = 0;
  for (const auto& [year, level] : points) {
    spread += (year - mean_year) * (year - mean_year);
    slope += (year - mean_year) * (level - mean_level);
  }
  slope /= spread;
  double squares = 0;
  double lagged = 0;
  double last = 0;
  for (const auto& [year, level] : points) {
    const double residual = level - mean_level - slope * (year - mean_year);
    squares += residual * residual;
    lagged += residual * std::exchange(last, residual);
  }
  // Busy periods follow each other, so there are fewer independent ones than periods.
  const double correlation = squares > 0 ? std::clamp(lagged / squares + 2 / count, 0.0, 0.9) : 0;
  const double freedom = std::max(2.0, count * (1 - correlation) / (1 + correlation) - 2);
  const double margin = quantile(boost::math::students_t(freedom), 0.9) * std::sqrt(squares / freedom / spread);
  return Growth{std::expm1(slope), std::expm1(slope - margin), std::expm1(slope + margin), to - from};
}

}  // namespace tercel
