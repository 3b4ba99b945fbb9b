#include "sim/studies/procure/decision.h"

#include <boost/math/distributions/normal.hpp>
#include <numeric>

#include "base/random.h"
#include "base/square.h"

namespace tercel {
namespace {

/// Evenly spaced quantiles in an order that only the key decides, so that no other uncertainty disturbs them.
std::vector<double> deviations_for(uint64_t seed, const std::string& key) {
  Random random(seed, key);
  std::vector<double> deviations(Draws::kCount);
  for (int i = 0; i < Draws::kCount; ++i) {
    const double along = quantile(boost::math::normal(), (i + 0.5) / Draws::kCount) / kDeviationsIn80Percent;
    deviations[i] = std::clamp(along, -Uncertainty::kFurthest, Uncertainty::kFurthest);
    std::swap(deviations[i], deviations[static_cast<size_t>(random.uniform() * (i + 1))]);
  }
  return deviations;
}

/// The same quantiles, in the order of the draws of an error that others share in part.
std::vector<double> deviations_for(uint64_t seed, const Uncertainty& one) {
  if (one.draw_key.empty()) return {};
  std::vector<double> deviations = deviations_for(seed, one.draw_key);
  if (one.kind != Uncertainty::Kind::kSpeed) return deviations;
  std::vector<std::pair<double, int>> draws;
  draws.reserve(Draws::kCount);
  for (int i = 0; i < Draws::kCount; ++i)
    draws.emplace_back(one.error.drawn(static_cast<int64_t>(seed) * Draws::kCount + i + 1), i);
  std::ranges::sort(draws);
  std::vector<double> rising = deviations;
  std::ranges::sort(rising);
  for (int i = 0; i < Draws::kCount; ++i) deviations[draws[i].second] = rising[i];
  return deviations;
}

/// Weights for the replicates' differences from their mean. Their sum is a draw, by Student's t, of that mean's error,
/// which for resamples of one period does not fall with their number.
std::vector<double> student_weights(size_t count, Replicates replicates, Random& random) {
  // With two or three replicates, the tails would otherwise reach absurd amounts of work.
  constexpr double kLeastVariance = 0.1;
  if (count < 2) return {};
  const auto degrees = static_cast<double>(count - 1);
  double chi_squared = 0;
  for (size_t i = 1; i < count; ++i) chi_squared += square(random.normal());
  const double divisor = std::sqrt(std::max(chi_squared, kLeastVariance * degrees) *
                                   (replicates == Replicates::kGenerated ? degrees + 1 : 1));
  std::vector<double> weights(count);
  for (double& weight : weights) weight = random.normal() / divisor;
  // Waits move by ratios, whose logarithms do not add up to zero about the mean.
  const double mean = std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(count);
  for (double& weight : weights) weight -= mean;
  return weights;
}

/// By regret. Where that is equal, as it is for offers that never win, their standings decide, and last their names.
std::vector<size_t> by_regret(const Decision& decision, std::span<const Prospect> prospects) {
  std::vector<size_t> rest = ranking_of(decision.contest, decision.standings);
  if (decision.contest.contenders.back() + 1 == prospects.size()) rest.push_back(prospects.size() - 1);
  const auto contends = [&](size_t i) { return std::ranges::binary_search(decision.contest.contenders, i); };
  std::ranges::stable_sort(rest, {}, [&](size_t i) { return std::pair(!contends(i), decision.regrets[i]); });
  for (auto first = rest.begin(); first != rest.end() && contends(*first);) {
    const auto last = std::find_if(first + 1, rest.end(), [&](size_t i) {
      return decision.regrets[i] != decision.regrets[*first] ||
             decision.contest.leaders(decision.standings, {*first, i}).size() < 2;
    });
    std::ranges::sort(first, last, {}, [&](size_t i) { return prospects[i].bid.name; });
    first = last;
  }
  return rest;
}

}  // namespace

Draws::Draws(const Market& market, std::span<const Prospect> prospects, std::span<const Uncertainty> uncertainties,
             Replicates replicates, uint64_t seed)
    : market_(market), prospects_(prospects), uncertainties_(uncertainties), curves_(prospects.size()) {
  for (const Uncertainty& one : uncertainties) deviations_.push_back(deviations_for(seed, one));
  Random random(seed, "replicates");
  for (int draw = 0; draw < kCount; ++draw) {
    const std::vector<double>& weights =
        replicate_weights_.emplace_back(student_weights(prospects.back().replicates.size(), replicates, random));
    for (size_t i = 0; i < prospects.size(); ++i) {
      Curve& curve = curves_[i].emplace_back(prospects[i].mean);
      for (size_t step = 0; step < curve.size(); ++step) {
        for (size_t replicate = 0; replicate < weights.size(); ++replicate)
          move_as(prospects[i].mean[step], prospects[i].replicates[replicate][step], weights[replicate], curve[step]);
      }
    }
  }
}

Assumptions Draws::drawn(int draw, const Assumptions& stated, const Uncertainty* held) const {
  Assumptions assumptions = stated;
  for (size_t i = 0; i < uncertainties_.size(); ++i) {
    const Uncertainty& one = uncertainties_[i];
    if (&one != held && !one.draw_key.empty()) one.set(assumptions, one.moved(one.get(stated), deviations_[i][draw]));
  }
  return assumptions;
}

std::vector<Draw> Draws::all(const Assumptions& stated) const {
  std::vector<Draw> draws;
  draws.reserve(kCount);
  for (int draw = 0; draw < kCount; ++draw) draws.push_back({drawn(draw, stated), replicate_weights_[draw]});
  return draws;
}

Value Draws::value_in(int draw, size_t prospect, const Assumptions& assumptions) const {
  const Prospect& own = prospects_[prospect];
  const auto fewer = std::ranges::find(own.effects, Prospect::Effect::Of::kSize, &Prospect::Effect::of);
  const double size =
      fewer != own.effects.end() ? std::max(fewer->to, affordable_share(market_, own.bid, assumptions)) : 1;
  return value_of(own.bid, assumptions, own.years_under(curves_[prospect][draw], assumptions, size), size);
}

Decision Draws::decide(const Assumptions& stated, const Uncertainty* held, std::span<const size_t> among) const {
  const size_t count = prospects_.size();
  Decision decision{standings_of(market_, prospects_, stated),
                    {},
                    std::vector<double>(count),
                    std::vector<double>(count, 1),
                    std::vector<double>(count, NAN)};
  Contest& contest = decision.contest = contest_of(market_, stated, decision.standings);
  if (!among.empty()) {
    const auto is_left_out = [&](size_t i) { return i + 1 < count && std::ranges::count(among, i) == 0; };
    if (!std::ranges::all_of(contest.contenders, is_left_out)) std::erase_if(contest.contenders, is_left_out);
  }
  for (const size_t i : contest.contenders) decision.regrets[i] = decision.target_chances[i] = 0;
  std::vector<Standing> standings(count);
  for (int draw = 0; draw < kCount; ++draw) {
    const Assumptions assumptions = drawn(draw, stated, held);
    const Value unchanged = value_in(draw, count - 1, assumptions);
    for (const size_t i : contest.contenders) {
      standings[i] =
          standing_of(market_, prospects_[i], i + 1 < count ? value_in(draw, i, assumptions) : unchanged, unchanged);
      standings[i].headroom = decision.standings[i].headroom;
      decision.target_chances[i] += standings[i].value.meets_targets ? 1 : 0;
    }
    const std::vector<size_t> leaders = contest.leaders(standings, contest.contenders);
    const Standing& best =
        standings[std::ranges::max(contest.contenders, {}, [&](size_t i) { return contest.merit_of(standings[i]); })];
    for (const size_t i : contest.contenders) {
      if (std::ranges::binary_search(leaders, i)) {
        decision.chances[i] += 1.0 / static_cast<double>(leaders.size());
      } else {
        decision.regrets[i] += std::max(contest.tie(), contest.shortfall(standings[i], best));
      }
    }
  }
  for (const size_t i : contest.contenders) {
    decision.chances[i] /= kCount;
    decision.regrets[i] /= kCount;
    decision.target_chances[i] /= kCount;
  }
  decision.ranking = by_regret(decision, prospects_);
  return decision;
}

}  // namespace tercel
