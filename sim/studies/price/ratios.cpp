#include "sim/studies/price/ratios.h"

#include "base/random.h"
#include "sim/studies/price/resource_figures.h"

namespace tercel {

void PriceCurve::add(const Runner& runner, VariantId id, double ratio) {
  if (!runner.variants()[id].error.empty()) return;
  replicates_ = runner.replicates_of(id);
  Point point;
  for (int replicate = 0; replicate < replicates_; ++replicate) {
    const StudyRow row = runner.row(id, replicate).value();
    const auto keep = [&](const std::string& key, double value) {
      point[key].push_back(std::isnan(value) ? 0 : value);
    };
    for (const char* const key : {"window_s", "both_priced_hours", "both_reference_hours", "both_spread"})
      keep(key, figure_of(row, key));
    for (const std::string side : kSidePrefixes) {
      for (const char* const key : {"hours", "billed_hours", "energy_j"}) keep(side + key, figure_of(row, side + key));
      keep(side + "queued_by_hours", figure_of(row, side + "queued_s") * figure_of(row, side + "hours"));
    }
  }
  points_[ratio] = std::move(point);
}

double PriceCurve::total(double ratio, std::string_view key, int without) const {
  const std::vector<double>& values = points_.at(ratio).find(key)->second;
  double sum = 0;
  for (int i = 0; i < replicates_; ++i) sum += i == without ? 0 : values[i];
  return sum;
}

double PriceCurve::total(double ratio, int side, const std::string& key, int without) const {
  return total(ratio, kSidePrefixes.at(side) + key, without);
}

Ratio PriceCurve::equal_work(double ratio) const {
  if (total(ratio, "both_priced_hours", -1) == 0)
    return {{}, "no job is known to run on both; tag some with applications that are ported to both"};
  const auto without = [&](int i) {
    return total(ratio, "both_reference_hours", i) / total(ratio, "both_priced_hours", i);
  };
  const auto some = replicates_ - std::ranges::count(points_.at(ratio).at("both_priced_hours"), 0.0);
  return {jackknife(replicates_, without,
                    total(ratio, "both_spread", -1) / static_cast<double>(some) / kDeviationsIn80Percent),
          some < replicates_ ? "only " + std::to_string(some) + " of the " + std::to_string(replicates_) +
                                   " replicates have jobs that can run on both"
                             : ""};
}

Ratio PriceCurve::energy(double ratio) const {
  const Estimate estimate = jackknife(replicates_, [&](int without) {
    const auto per_hour = [&](int side) {
      return total(ratio, side, "energy_j", without) / total(ratio, side, "billed_hours", without);
    };
    return per_hour(Response::kPriced) / per_hour(Response::kReference);
  });
  return {estimate, estimate.exists() ? "" : "one of the two has no billed hours"};
}

double PriceCurve::yearly_cost(double ratio, int side, int without) const {
  const double years = total(ratio, "window_s", without) / 3600 / kHoursInYear;
  const double energy = energy_cost(total(ratio, side, "energy_j", without), costing_.costs) / years;
  return costing_.yearly_costs.at(side) + (costing_.adds_energy.at(side) ? energy : 0);
}

double PriceCurve::recovering_rate(double ratio, int side, int without) const {
  const double years = total(ratio, "window_s", without) / 3600 / kHoursInYear;
  return yearly_cost(ratio, side, without) * years / total(ratio, side, "billed_hours", without);
}

std::optional<double> PriceCurve::crossing(const std::function<double(double)>& excess) const {
  double last_ratio = 0;
  double last = NAN;
  for (const auto& [ratio, point] : points_) {
    const double here = excess(ratio);
    if (last > 0 && here <= 0) return last_ratio * std::pow(ratio / last_ratio, last / (last - here));
    if (!std::isnan(here)) std::tie(last_ratio, last) = std::pair(ratio, here);
  }
  return std::nullopt;
}

Ratio PriceCurve::cost_recovery() const {
  const Estimate estimate = jackknife(replicates_, [&](int without) {
    const auto needed = [&](double ratio) {
      return recovering_rate(ratio, Response::kPriced, without) / recovering_rate(ratio, Response::kReference, without);
    };
    // With no billed hours the need is infinite, which would pin a crossing to its neighbour.
    constexpr double kMostExcess = 3;
    const auto excess = [&](double ratio) {
      return std::clamp(std::log(needed(ratio) / ratio), -kMostExcess, kMostExcess);
    };
    if (const auto found = crossing(excess)) return *found;
    const double lowest = points_.begin()->first;
    return needed(excess(lowest) <= 0 ? lowest : points_.rbegin()->first);
  });
  return {estimate, estimate.exists() ? ""
                                      : "no price was found that recovers the cost: one of the two is not used, or "
                                        "budgets or demand cap its revenue"};
}

Ratio PriceCurve::balanced_queues() const {
  const auto excess = [&](double ratio, int without) {
    const auto wait = [&](int side) {
      const double hours = total(ratio, side, "hours", without);
      return hours > 0 ? total(ratio, side, "queued_by_hours", without) / hours : 0;
    };
    return wait(Response::kPriced) - wait(Response::kReference);
  };
  const auto crossing_without = [&](int without) {
    return crossing(
        [&](double ratio) { return ratio < range_.first || ratio > range_.second ? NAN : excess(ratio, without); });
  };
  const double lowest = range_.first;
  const double highest = range_.second;
  const auto end_without = [&](int without) { return excess(highest, without) > 0 ? highest : lowest; };
  if (!crossing_without(-1)) {
    const char* const why = excess(lowest, -1) == 0 && excess(highest, -1) == 0 ? "they are equal throughout"
                            : end_without(-1) == highest                        ? "the priced resource's stay longer"
                                                                                : "the priced resource's stay shorter";
    return {{end_without(-1)}, std::string("the waits do not cross in the range that was tried; ") + why};
  }
  Ratio ratio{
      jackknife(replicates_, [&](int without) { return crossing_without(without).value_or(end_without(without)); })};
  if (ratio.low < lowest || ratio.high > highest)
    ratio.flag = "its interval passes the range that was tried, and is cut to it";
  if (ratio.has_interval())
    std::tie(ratio.low, ratio.high) = std::pair(std::max(ratio.low, lowest), std::min(ratio.high, highest));
  return ratio;
}

}  // namespace tercel
