#include "sim/studies/tariff/weight_solver.h"

#include <numeric>

#include "base/square.h"
#include "base/text.h"
#include "sim/studies/price/repricing.h"

namespace tercel {

WeightSolver::WeightSolver(const TariffForm& form, BilledHistory& history) : form_(form), history_(history) {
  const Platform& blank = history.under(todays_weights());
  for (int partition = 0; partition < std::ssize(blank.partitions); ++partition) {
    fits_.emplace_back(partition, form, history, blank);
    find_discount(partition);
  }
}

/// Other weights are taken to be on purpose, unless they forget a resource in a partition that does not preempt.
void WeightSolver::find_discount(int partition) {
  constexpr double kSame = 0.02;
  const Platform& site = history_.today();
  const std::vector<int> types = node_types_in(site, site.partitions[partition]);
  const auto main_partition = [&](int type) { return history_.classes[history_.class_of[type]].partition; };
  if (types.empty() || std::ranges::count(types, partition, main_partition) > 0) return;
  const int other = main_partition(types[0]);
  const Usage node = usage_of_part(partition, types[0], totals_of(site.node_types[types[0]].capacity, 1));
  const UnitRates own = history_.rates_today(partition, types[0]);
  const UnitRates others = history_.rates_today(other, types[0]);
  const double factor = form_.units_at(own, node) / form_.units_at(others, node);
  const bool forgets_one = factor > 0 && ((own[kGpus] == 0 && others[kGpus] > 0) ||
                                          (own[kMemory] == 0 && others[kMemory] > 0 && own[kCores] == others[kCores]));
  const bool is_preemptible = site.partitions[partition].preemptible.mode != Preemptible::Mode::kOff &&
                              site.partitions[partition].tier < site.partitions[other].tier;
  if (std::isfinite(factor) && std::abs(factor - 1) > kSame && (!forgets_one || is_preemptible))
    discounts_.push_back({partition, other, significant(factor, 3)});
}

TariffWeights WeightSolver::todays_weights() const {
  const Platform& site = history_.today();
  TariffWeights weights(site.partitions.size());
  for (int partition = 0; partition < std::ssize(site.partitions); ++partition) {
    const std::vector<int> types = node_types_in(site, site.partitions[partition]);
    for (const TariffForm::Slot& slot : form_.slots(partition)) {
      const int type = slot.node_type >= 0 || types.empty() ? std::max(slot.node_type, 0) : types[0];
      weights[partition].push_back(slot.size *
                                   (slot.resource < 0 ? 1 : history_.rates_today(partition, type).at(slot.resource)));
    }
  }
  return weights;
}

double WeightSolver::revenue_under(const TariffWeights& weights, bool is_exact) {
  const std::vector<double> bills = history_.bills(history_.under(weights), is_exact);
  return std::accumulate(bills.begin(), bills.end(), 0.0);
}

double WeightSolver::scale_to(double revenue, bool is_exact, TariffWeights& weights) {
  constexpr int kMostTries = 12;
  const TariffWeights unscaled = weights;
  double best_factor = 1;
  double least_miss = kUnlimited;
  // Truncation makes the revenue rise in steps, so the factor is kept between those that fell short and overshot.
  std::array bounds{0.0, kUnlimited};
  double factor = 1;
  for (int i = 0; i < kMostTries && least_miss > 2e-4; ++i) {
    TariffWeights scaled = unscaled;
    for (int partition = 0; partition < std::ssize(scaled); ++partition) {
      for (size_t j = 0; j < scaled[partition].size(); ++j) {
        const TariffForm::Slot& slot = form_.slots(partition)[j];
        scaled[partition][j] = slot.resource < 0 ? slot.size : significant(factor * scaled[partition][j], 4);
      }
    }
    const double share = revenue_under(scaled, is_exact) / revenue;
    if (std::abs(share - 1) < least_miss)
      std::tie(least_miss, best_factor, weights) = std::tuple(std::abs(share - 1), factor, scaled);
    bounds.at(share < 1 ? 0 : 1) = factor;
    factor /= std::max(share, 1e-3);
    if (factor <= bounds[0] || factor >= bounds[1]) factor = std::sqrt(bounds[0] * bounds[1]);
  }
  return best_factor;
}

TariffWeights WeightSolver::solve(const TariffGoal& goal, double revenue, bool is_exact) {
  constexpr int kRounds = 12;
  constexpr double kNearEnough = 1e-3;
  std::vector<UnitRates> rates = goal.rates;
  TariffWeights best;
  double least_miss = kUnlimited;
  // Truncation could hide a first guess that is far too small, so it comes in once the weights are about right.
  for (int round = 0; round < (is_exact ? 1 : 2) * kRounds && least_miss > kNearEnough; ++round) {
    const bool is_exact_now = round < kRounds;
    TariffWeights weights;
    for (const PartitionFit& fit : fits_) weights.push_back(fit.weights_for(rates));
    for (const Discount& discount : discounts_) {
      for (double& weight : weights[discount.partition]) weight *= discount.factor;
    }
    const double factor = scale_to(revenue, is_exact_now, weights);
    double miss = square(revenue_under(weights, is_exact_now) / revenue - 1);
    std::vector<double> levels = goal.levels(history_.under(weights), is_exact_now);
    for (double& level : levels) {
      level = std::isnan(level) ? 1 : std::clamp(level, 1e-3, 1e3);
      miss += square(std::log(level));
    }
    if (is_exact_now == is_exact && !(std::sqrt(miss) >= least_miss))
      std::tie(least_miss, best) = std::pair(std::sqrt(miss), weights);
    // A bill that moves in jumps would swing for ever under the whole correction.
    const double damping = is_exact_now ? 1 : 0.6;
    for (size_t type = 0; type < rates.size(); ++type) {
      for (double& rate : rates[type]) rate *= factor / std::pow(levels[history_.class_of[type]], damping);
    }
  }
  // Weights that would hardly change are left as they are.
  const TariffWeights today = todays_weights();
  for (size_t partition = 0; partition < best.size(); ++partition) {
    const auto is_near = [](double one, double other) { return std::abs(one - other) <= 0.005 * other; };
    if (std::ranges::equal(best[partition], today[partition], is_near))
      std::ranges::transform(today[partition], best[partition].begin(), printable_weight);
  }
  return best;
}

TariffWeights WeightSolver::between(const TariffWeights& from, const TariffWeights& to, double share) {
  TariffWeights weights = from;
  for (size_t partition = 0; partition < weights.size(); ++partition) {
    for (size_t i = 0; i < weights[partition].size(); ++i)
      weights[partition][i] = std::lerp(from[partition][i], to[partition][i], share);
  }
  const double today = std::accumulate(history_.charges_today.begin(), history_.charges_today.end(), 0.0);
  scale_to(std::lerp(today, revenue_under(to, false), share), false, weights);
  return weights;
}

}  // namespace tercel
