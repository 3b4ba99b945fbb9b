#include "sim/studies/price/ratios.h"

#include "base/random.h"
#include "sim/studies/price/resource_figures.h"

namespace tercel {
namespace {

Finding caveat(Finding::Code code, std::vector<double> figures = {}) {
  return {code, Severity::kWarning, std::move(figures)};
}

}  // namespace

void PriceCurve::add(const Runner& runner, VariantId id, double ratio) {
  if (!runner.variants()[id].error.empty()) return;
  replicates_ = runner.replicates_of(id);
  kind_ = runner.kind_of_replicates(id);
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

double PriceCurve::total(double ratio, std::string_view key, Selection some) const {
  const std::vector<double>& values = points_.at(ratio).find(key)->second;
  double sum = 0;
  for (int i = 0; i < replicates_; ++i) sum += some.has(i) ? values[i] : 0;
  return sum;
}

double PriceCurve::total(double ratio, int side, const std::string& key, Selection some) const {
  return total(ratio, kSidePrefixes.at(side) + key, some);
}

Ratio PriceCurve::equal_work(double ratio) const {
  if (total(ratio, "both_priced_hours", {}) == 0) return {{}, caveat(Finding::Code::kNoJobRunsOnBoth)};
  const auto ratio_in = [&](Selection some) {
    return total(ratio, "both_reference_hours", some) / total(ratio, "both_priced_hours", some);
  };
  const auto known =
      static_cast<double>(replicates_ - std::ranges::count(points_.at(ratio).at("both_priced_hours"), 0.0));
  Ratio answer{
      pooled_ratio(kind_, replicates_, ratio_in, total(ratio, "both_spread", {}) / known / kDeviationsIn80Percent)};
  if (known < replicates_) answer.flag = caveat(Finding::Code::kFewReplicatesRunOnBoth, {known, 1.0 * replicates_});
  return answer;
}

Ratio PriceCurve::energy(double ratio) const {
  const Estimate estimate = pooled_ratio(kind_, replicates_, [&](Selection some) {
    const auto per_hour = [&](int side) {
      return total(ratio, side, "energy_j", some) / total(ratio, side, "billed_hours", some);
    };
    return per_hour(Response::kPriced) / per_hour(Response::kReference);
  });
  return estimate.exists() ? Ratio{estimate} : Ratio{{}, caveat(Finding::Code::kNoBilledHours)};
}

double PriceCurve::yearly_cost(double ratio, int side, Selection some) const {
  const double years = total(ratio, "window_s", some) / 3600 / kHoursInYear;
  const double energy = energy_cost(total(ratio, side, "energy_j", some), costing_.costs) / years;
  return costing_.yearly_costs.at(side) + (costing_.adds_energy.at(side) ? energy : 0);
}

double PriceCurve::recovering_rate(double ratio, int side, Selection some) const {
  const double years = total(ratio, "window_s", some) / 3600 / kHoursInYear;
  return yearly_cost(ratio, side, some) * years / total(ratio, side, "billed_hours", some);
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
  const Estimate estimate = pooled_ratio(kind_, replicates_, [&](Selection some) {
    const auto needed = [&](double ratio) {
      return recovering_rate(ratio, Response::kPriced, some) / recovering_rate(ratio, Response::kReference, some);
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
  return estimate.exists() ? Ratio{estimate} : Ratio{{}, caveat(Finding::Code::kCostNotRecovered)};
}

Ratio PriceCurve::balanced_queues() const {
  const auto excess = [&](double ratio, Selection some) {
    const auto wait = [&](int side) {
      const double hours = total(ratio, side, "hours", some);
      return hours > 0 ? total(ratio, side, "queued_by_hours", some) / hours : 0;
    };
    return wait(Response::kPriced) - wait(Response::kReference);
  };
  const auto crossing_in = [&](Selection some) {
    return crossing(
        [&](double ratio) { return ratio < range_.first || ratio > range_.second ? NAN : excess(ratio, some); });
  };
  const double lowest = range_.first;
  const double highest = range_.second;
  const auto end_in = [&](Selection some) { return excess(highest, some) > 0 ? highest : lowest; };
  if (!crossing_in({})) {
    const double why = excess(lowest, {}) == 0 && excess(highest, {}) == 0 ? 0 : end_in({}) == highest ? 1 : 2;
    return {{}, caveat(Finding::Code::kQueuesNeverBalance, {lowest, highest, why})};
  }
  Ratio ratio{
      pooled_ratio(kind_, replicates_, [&](Selection some) { return crossing_in(some).value_or(end_in(some)); })};
  if (ratio.low < lowest || ratio.high > highest) ratio.flag = caveat(Finding::Code::kIntervalCut);
  if (ratio.has_interval())
    std::tie(ratio.low, ratio.high) = std::pair(std::max(ratio.low, lowest), std::min(ratio.high, highest));
  return ratio;
}

}  // namespace tercel
