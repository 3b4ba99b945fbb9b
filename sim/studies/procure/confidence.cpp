#include "sim/studies/procure/confidence.h"

#include <fmt/core.h>

#include "base/random.h"
#include "sim/studies/statistics.h"

namespace tercel {
namespace {

constexpr int kDraws = 1000;
constexpr int kScanSteps = 24;
constexpr int kBisections = 14;
constexpr int kMostConfirmations = 3;

/// To three digits, or as many more as keep it near, and never back towards `from`.
double rounded_past(double value, double from, bool is_whole) {
  if (is_whole) return std::round(value);
  if (value == 0) return 0;
  const double unit = std::pow(10, std::floor(std::log10(std::min(value, 10 * std::abs(value - from)))) - 2);
  return significant(unit * (value > from ? std::ceil(value / unit) : std::floor(value / unit)), 12);
}

/// Weights for the replicates' deviations from their mean, whose sum is a draw of that mean's error by Student's t.
std::vector<double> student_weights(size_t replicates, Random& random) {
  if (replicates < 2) return {};
  double chi_squared = 0;
  for (size_t i = 1; i < replicates; ++i) chi_squared += std::pow(random.normal(), 2);
  std::vector<double> weights(replicates);
  for (double& weight : weights) weight = random.normal() / std::sqrt(static_cast<double>(replicates) * chi_squared);
  return weights;
}

class Doubter {
 public:
  Doubter(const Market& market, Trials& trials, std::span<const BidTrial> field)
      : market_(market),
        trials_(trials),
        judge_(trials.judge()),
        nominal_(trials.nominal()),
        field_(field),
        standings_(trials.standings_of(field, nominal_)),
        ranking_(judge_.ranking_of(standings_)),
        winner_(ranking_.at(0)) {
    std::vector<Bid> bids;
    std::vector<double> spreads(market.items().size());
    for (const BidTrial& trial : field) {
      if (!trial.breaches.empty()) continue;
      bids.push_back(trial.bid);
      for (size_t i = 0; i < spreads.size(); ++i)
        spreads[i] = std::max(spreads[i], trials.fluid_of(trial.bid, nominal_.unknown_work).spread_of(i));
    }
    dials_ = dials_of(market, nominal_, bids, spreads);
  }

  Confidence run(uint64_t seed, uint32_t confirmations) {
    Confidence confidence{.chances = chances(seed), .lead = lead_in(standings_, winner_)};
    for (int treatment = 0; treatment < 3; ++treatment)
      confidence.winners_by_treatment.at(treatment) =
          winner_under(static_cast<config::Projection::UnknownWork>(treatment));
    confidence.rival = rival(confidence.chances);

    std::vector<std::pair<Sensitivity, const Dial*>> found;
    found.reserve(dials_.size());
    for (const Dial& dial : dials_) found.emplace_back(sensitivity_to(dial), &dial);
    const auto order = [](const auto& one) {
      return std::pair(one.first.distance, -std::abs(one.first.leads[1] - one.first.leads[0]));
    };
    std::ranges::stable_sort(found, {}, order);
    for (auto& [sensitivity, dial] : found) {
      for (const int side : {0, 1}) {
        if (!sensitivity.flips.at(side) || !dial->needs_replays || confirmations == 0) continue;
        --confirmations;
        confirm(*dial, sensitivity.range.at(side), sensitivity.flips.at(side));
      }
      settle(*dial, sensitivity);
    }
    std::ranges::stable_sort(found, {}, order);
    for (auto& [sensitivity, dial] : found) confidence.sensitivities.push_back(std::move(sensitivity));
    return confidence;
  }

 private:
  [[nodiscard]] World turned(const Dial& dial, double value) const {
    World world = nominal_;
    dial.set(world, value);
    return world;
  }

  std::vector<Standing> estimate(const World& world, bool needs_fluid) {
    if (!needs_fluid) return trials_.standings_of(field_, world);
    return trials_.standings_of(field_, world, [&](const BidTrial& trial) {
      return trial.breaches.empty() ? trials_.estimated(trial, trial.years, trial.bid, world) : trial.years;
    });
  }

  [[nodiscard]] std::optional<size_t> winner_in(std::span<const Standing> standings) const {
    const std::vector<size_t> ranking = judge_.ranking_of(standings);
    return ranking.empty() ? std::nullopt : std::optional(ranking[0]);
  }

  /// Over those that were feasible to begin with, whatever they are now.
  [[nodiscard]] double lead_in(std::span<const Standing> standings, size_t leader) const {
    double best_other = -kUnlimited;
    for (const size_t i : ranking_)
      best_other = i == leader ? best_other : std::max(best_other, judge_.score_of(standings[i]));
    const double own = judge_.score_of(standings[leader]);
    const double lead = (own - best_other) / std::max(std::abs(own), std::abs(best_other));
    return std::isfinite(lead) ? lead : 0;
  }

  /// With a budget to spend, other prices buy another number of nodes.
  [[nodiscard]] Bid for_the_same_money(const Bid& bid, const World& world) const {
    const Value before = value_of(market_, bid, nominal_, {});
    const Value now = value_of(market_, bid, world, {});
    const double nodes_now = now.costs[kHardware] + now.costs[kNetwork];
    if (!market_.purchase().limits().has_capital() || nodes_now == 0) return bid;
    const bool is_too_dear = now.capital > market_.purchase().limits().capital();
    if (!is_too_dear &&
        (now.capital > before.capital || market_.purchase().objective() == config::Purchase::LEAST_COST_PER_WORK))
      return bid;
    const double scale =
        1 + ((is_too_dear ? market_.purchase().limits().capital() : before.capital) - now.capital) / nodes_now;
    Bid scaled = bid;
    for (size_t i = market_.own_items(); i < bid.counts.size(); ++i) {
      // Part of a node is no purchase.
      if (bid.counts[i] > 1) scaled.counts[i] *= scale * (1 - 1e-9);
    }
    return breaches_of(market_, scaled, world).empty() ? scaled : bid;
  }

  [[nodiscard]] World drawn(Random& random) const {
    World world = nominal_;
    std::map<std::string, double> deviations;
    for (const Dial& dial : dials_) {
      if (dial.draw.empty()) continue;
      const auto [deviation, is_new] = deviations.try_emplace(dial.draw);
      if (is_new) deviation->second = random.normal() / kDeviationsIn80Percent;
      const double value = dial.get(nominal_);
      const double end = deviation->second < 0 ? dial.low : dial.high;
      const double along = std::abs(deviation->second);
      dial.set(world, std::clamp(dial.least > 0 ? value * std::pow(end / value, along) : value + along * (end - value),
                                 dial.least, dial.most));
    }
    return world;
  }

  std::vector<double> chances(uint64_t seed) {
    Random random(seed, "chances");
    std::vector<double> chances(field_.size() - 1);
    const size_t replicates = field_[0].replicates.size();
    std::vector<BidTrial> contenders;
    for (const size_t i : ranking_) contenders.push_back({field_[i].bid});
    contenders.push_back({field_.back().bid});
    for (int draw = 0; draw < kDraws; ++draw) {
      const World world = drawn(random);
      const std::vector<double> weights = student_weights(replicates, random);
      for (size_t i = 0; i < contenders.size(); ++i) {
        const BidTrial& trial = i < ranking_.size() ? field_[ranking_[i]] : field_.back();
        std::vector<Yearly> years = trial.years;
        for (size_t replicate = 0; replicate < weights.size(); ++replicate) {
          for (size_t year = 0; year < years.size(); ++year)
            years[year] += weights[replicate] * (trial.replicates[replicate][year] - trial.years[year]);
        }
        contenders[i].bid = for_the_same_money(trial.bid, world);
        contenders[i].years = trials_.estimated(trial, years, contenders[i].bid, world);
      }
      if (const auto winner = winner_in(trials_.standings_of(contenders, world))) chances[ranking_[*winner]] += 1;
    }
    for (double& chance : chances) chance /= kDraws;
    return chances;
  }

  [[nodiscard]] std::optional<size_t> rival(std::span<const double> chances) const {
    if (ranking_.size() < 2) return std::nullopt;
    const size_t likeliest = *std::max_element(ranking_.begin() + 1, ranking_.end(),
                                               [&](size_t a, size_t b) { return chances[a] < chances[b]; });
    if (2 * chances[likeliest] > chances[winner_]) return likeliest;
    // An offer that does as well for more money is no rival.
    if (lead_in(standings_, winner_) <= 1e-3) return std::nullopt;
    Sample leads;
    for (size_t replicate = 0; replicate < field_[0].replicates.size(); ++replicate) {
      const auto standings =
          trials_.standings_of(field_, nominal_, [&](const BidTrial& trial) { return trial.replicates[replicate]; });
      leads.add(judge_.score_of(standings[winner_]) - judge_.score_of(standings[ranking_[1]]));
    }
    return leads.count() > 1 && leads.estimate().is_within_noise() ? std::optional(ranking_[1]) : std::nullopt;
  }

  /// Replays the winner and one other in that world. Gives which wins, and the winner's lead.
  std::pair<std::optional<size_t>, double> duel(std::optional<size_t> other, const World& world,
                                                const std::string& label) {
    std::vector<Bid> bids{field_[winner_].bid};
    if (other) bids.push_back(field_[*other].bid);
    const auto standings = trials_.standings_of(trials_.replay(bids, world, label), world);
    const double lead = judge_.score_of(standings[0]) - (other ? judge_.score_of(standings[1]) : 0);
    if (const auto winner = winner_in(standings)) return {*winner == 0 ? winner_ : other, lead};
    std::vector<size_t> rest = judge_.ranking_of(estimate(world, true));
    std::erase_if(rest, [&](size_t i) { return i == winner_ || i == other; });
    return {rest.empty() ? std::nullopt : std::optional(rest[0]), lead};
  }

  std::optional<size_t> winner_under(config::Projection::UnknownWork treatment) {
    const auto depends_on_it = [&](const BidTrial& trial) {
      return trial.breaches.empty() && trials_.fluid_of(trial.bid, nominal_.unknown_work).projects_unknown_work();
    };
    if (treatment == nominal_.unknown_work || std::ranges::none_of(field_, depends_on_it)) return winner_;
    World world = nominal_;
    world.unknown_work = treatment;
    std::vector<size_t> ranking = judge_.ranking_of(estimate(world, true));
    std::erase(ranking, winner_);
    return duel(ranking.empty() ? std::nullopt : std::optional(ranking[0]), world, "Treating unknown work otherwise")
        .first;
  }

  std::optional<Sensitivity::Flip> flip_towards(const Dial& dial, double end) {
    const double start = dial.get(nominal_);
    const auto at = [&](double along) { return start + along * (end - start); };
    const auto winner_at = [&](double value) { return winner_in(estimate(turned(dial, value), dial.needs_replays)); };
    // The steps are finest near the start.
    const auto along_at = [](int step) { return std::pow(1.0 * step / kScanSteps, 2); };
    for (int step = 1; step <= kScanSteps && end != start; ++step) {
      if (winner_at(at(along_at(step))) == winner_) continue;
      double same = along_at(step - 1);
      double other = along_at(step);
      for (int i = 0; i < kBisections; ++i)
        (winner_at(at((same + other) / 2)) == winner_ ? same : other) = (same + other) / 2;
      const double value = std::clamp(rounded_past(at(other), start, dial.is_whole), dial.least, dial.most);
      if (winner_at(value) != winner_)
        return Sensitivity::Flip{value, winner_at(value), !dial.needs_replays,
                                 !breaches_of(market_, field_[winner_].bid, turned(dial, value)).empty()};
    }
    return std::nullopt;
  }

  Sensitivity sensitivity_to(const Dial& dial) {
    Sensitivity sensitivity{dial.label, dial.get(nominal_), {dial.least, dial.most}, {dial.low, dial.high}};
    for (const int side : {0, 1}) {
      sensitivity.leads.at(side) =
          lead_in(estimate(turned(dial, sensitivity.interval.at(side)), dial.needs_replays), winner_);
      sensitivity.flips.at(side) = flip_towards(dial, sensitivity.range.at(side));
    }
    settle(dial, sensitivity);
    return sensitivity;
  }

  static void settle(const Dial& dial, Sensitivity& sensitivity) {
    sensitivity.distance = kUnlimited;
    for (const int side : {0, 1}) {
      std::optional<Sensitivity::Flip>& flip = sensitivity.flips.at(side);
      if (!flip) continue;
      flip->setting = fmt::format("{}{}{}", dial.setting, flip->value, dial.setting_end);
      sensitivity.distance =
          std::min(sensitivity.distance,
                   std::abs((flip->value - sensitivity.value) / (sensitivity.interval.at(side) - sensitivity.value)));
    }
  }

  /// Moves an estimated flip to the nearest value at which replays are seen to flip, or drops it if they do not even at
  /// `end`.
  void confirm(const Dial& dial, double end, std::optional<Sensitivity::Flip>& flip) {
    const double start = dial.get(nominal_);
    const std::optional<size_t> other = flip->winner;
    // Each is a value, and the winner's lead there.
    std::pair same(start, judge_.score_of(standings_[winner_]) - (other ? judge_.score_of(standings_[*other]) : 0));
    std::optional<std::pair<double, double>> flipped;
    double value = flip->value;
    for (int i = 0; i < kMostConfirmations || !flipped; ++i) {
      const auto [winner, lead] = duel(other, turned(dial, value), "Confirming a flip");
      const std::pair before = same;
      if (winner == winner_ && value == end) return flip.reset();
      if (winner == winner_) same = {value, lead};
      if (winner != winner_)
        std::tie(flipped, flip) = std::pair(std::pair(value, lead), Sensitivity::Flip{value, winner, true});
      // The lead is taken to be straight, and the next try is a little past its zero.
      const auto& [from, to] = flipped ? std::pair(same, *flipped) : std::pair(before, same);
      const double along = 1.1 * from.second / (from.second - to.second);
      const double step = flipped     ? (std::isfinite(along) ? std::clamp(along, 0.3, 1.0) : 0.5)
                          : along > 1 ? std::clamp(along, 1.3, 4.0)
                                      : 2;
      const double next =
          rounded_past(std::max(0.0, from.first + step * (to.first - from.first)), start, dial.is_whole);
      if (flipped && (std::abs(next - flipped->first) <= 0.1 * std::abs(flipped->first - start) || next == same.first))
        return;
      value =
          !flipped && (i + 1 >= kMostConfirmations || next == value) ? end : std::clamp(next, dial.least, dial.most);
    }
  }

  const Market& market_;
  Trials& trials_;
  const Judge& judge_;
  const World& nominal_;
  std::span<const BidTrial> field_;
  std::vector<Standing> standings_;
  std::vector<size_t> ranking_;
  size_t winner_;
  std::vector<Dial> dials_;
};

}  // namespace

Confidence confidence_in(const Market& market, Trials& trials, std::span<const BidTrial> field, uint64_t seed,
                         uint32_t confirmations) {
  return Doubter(market, trials, field).run(seed, confirmations);
}

}  // namespace tercel
