#include "sim/studies/procure/flips.h"

#include "base/square.h"
#include "base/text.h"

namespace tercel {
namespace {

using Flip = Sensitivity::Flip;

/// Rounds `value` away from `from`, to three digits, or to more if it is close to `from`.
double rounded_past(double value, double from) {
  if (value == 0 || value == from) return value;
  const double unit = std::pow(10, std::floor(std::log10(std::min(value, 10 * std::abs(value - from)))) - 2);
  return significant(unit * (value > from ? std::ceil(value / unit) : std::floor(value / unit)), 12);
}

/// Whether `other` is better than `leader`, by more than the noise between replicates unless cost alone decides.
bool beats(const Market& market, std::span<const Prospect> prospects, const Assumptions& assumptions,
           std::span<const Standing> standings, size_t other, size_t leader) {
  const Contest contest = contest_of(market, assumptions, standings);
  const auto contends = [&](size_t i) { return std::ranges::binary_search(contest.contenders, i); };
  if (!contends(other) || !contends(leader)) return contends(other);
  if (contest.leaders(standings, {leader, other}) != std::vector{other}) return false;
  if (contest.shortfall(standings[leader], standings[other]) == 0) return true;
  Sample leads;
  for (size_t replicate = 0; replicate < prospects.back().replicates.size(); ++replicate) {
    const auto value = [&](const Prospect& prospect) {
      return value_of(prospect.bid, assumptions, prospect.years_under(prospect.replicates[replicate], assumptions));
    };
    const auto standing = [&](size_t i) {
      return standing_of(market, prospects[i], value(prospects[i]), value(prospects.back()));
    };
    const Standing own = standing(leader);
    const Standing its = standing(other);
    leads.add(contest.shortfall(own, its) - contest.shortfall(its, own));
  }
  return leads.count() < 2 || leads.of_mean().low > 0;
}

class FlipFinder {
 public:
  FlipFinder(Trials& trials, std::span<const Prospect> prospects, const Draws& draws, const Decision& decision)
      : trials_(trials), prospects_(prospects), draws_(draws), decision_(decision), leader_(decision.leader()) {}

  /// The offer that would be recommended instead, if it is better by more than noise.
  [[nodiscard]] std::optional<size_t> winner_under(const Assumptions& assumptions, const Uncertainty* held) const {
    // With many offers, those far down would only slow every step.
    constexpr size_t kMostRedrawn = 8;
    const std::vector<Standing> standings = standings_of(market_, prospects_, assumptions);
    const Contest contest = contest_of(market_, assumptions, standings);
    std::vector<size_t> among = ranking_of(contest, standings, kMostRedrawn);
    among.resize(std::min(among.size(), kMostRedrawn));
    among.insert(among.end(), {leader_, prospects_.size() - 1});
    const auto is_better = [&](size_t other) {
      // An offer that is tied with the leader would win at any change in a price, which tells nothing.
      const bool is_twin = decision_.regrets[other] == decision_.regrets[leader_] && decision_.chances[other] > 0;
      return !is_twin && beats(market_, prospects_, assumptions, standings, other, leader_);
    };
    if (std::ranges::none_of(among, is_better)) return std::nullopt;
    const size_t winner = draws_.decide(assumptions, held, among).leader();
    return is_better(winner) ? std::optional(winner) : std::nullopt;
  }

  [[nodiscard]] double lead_under(const Assumptions& assumptions) const {
    const std::vector<Standing> standings = standings_of(market_, prospects_, assumptions);
    const Contest& contest = decision_.contest;
    std::vector<size_t> others = contest.contenders;
    if (std::erase(others, leader_) == 0 || others.empty()) return 0;
    const Standing& next =
        standings[std::ranges::max(others, {}, [&](size_t i) { return contest.merit_of(standings[i]); })];
    return contest.shortfall(next, standings[leader_]) - contest.shortfall(standings[leader_], next);
  }

  [[nodiscard]] Sensitivity sensitivity_to(const Uncertainty& uncertainty) const {
    Sensitivity one{uncertainty, uncertainty.get(stated_)};
    for (const int side : {0, 1}) {
      one.interval.at(side) = uncertainty.moved(one.value, side == 0 ? -1 : 1);
      one.leads.at(side) = lead_under(with(uncertainty, one.interval.at(side)));
      const double end = side == 0 ? uncertainty.least : uncertainty.most;
      // The draws take both answers for timeouts, so settling on either may change the choice.
      one.flips.at(side) =
          uncertainty.kind == Uncertainty::Kind::kTimeouts ? flip_at(uncertainty, end) : flip_towards(uncertainty, end);
    }
    return one;
  }

  /// Replays the two offers at the flip, and failing that at the end of its range.
  void confirm(const Uncertainty& uncertainty, double end, std::optional<Flip>& flip) {
    const size_t unchanged = prospects_.size() - 1;
    for (const std::optional<Flip>& tried : {flip, flip->value != end ? flip_at(uncertainty, end) : std::nullopt}) {
      if (!tried) continue;
      const Assumptions assumptions = with(uncertainty, tried->value);
      std::vector<Bid> bids;
      const auto place_of = [&](size_t i) {
        if (i != unchanged) bids.push_back(prospects_[i].bid);
        return i != unchanged ? bids.size() - 1 : 1;
      };
      const size_t own = place_of(leader_);
      const size_t other = place_of(tried->winner);
      std::vector<Prospect> replayed = trials_.replay_under(bids, assumptions, "Confirming a flip");
      replayed[own].take_saturation_of(prospects_[leader_]);
      replayed[other].take_saturation_of(prospects_[tried->winner]);
      if (!beats(market_, replayed, assumptions, standings_of(market_, replayed, assumptions), other, own)) continue;
      flip = tried;
      flip->is_confirmed = true;
      return;
    }
    flip.reset();
  }

 private:
  [[nodiscard]] Assumptions with(const Uncertainty& uncertainty, double value) const {
    Assumptions assumptions = stated_;
    uncertainty.set(assumptions, value);
    return assumptions;
  }

  [[nodiscard]] std::optional<Flip> flip_at(const Uncertainty& uncertainty, double value) const {
    using enum Uncertainty::Kind;
    const Assumptions assumptions = with(uncertainty, value);
    // As a study that set it would treat it: these stay uncertain about any value.
    const bool stays_drawn = uncertainty.kind == kSpeed || uncertainty.kind == kGrowth ||
                             uncertainty.kind == kPortedShare || uncertainty.kind == kPortingCost;
    const std::optional<size_t> winner = winner_under(assumptions, stays_drawn ? nullptr : &uncertainty);
    if (!winner) return std::nullopt;
    return Flip{value, *winner, !uncertainty.needs_replays() || uncertainty.kind == kTimeouts,
                leader_ + 1 < prospects_.size() && !breaches_of(market_, prospects_[leader_].bid, assumptions).empty(),
                *winner + 1 == prospects_.size() &&
                    !standings_of(market_, prospects_.last(1), assumptions)[0].breaches.empty()};
  }

  [[nodiscard]] std::optional<Flip> flip_towards(const Uncertainty& uncertainty, double end) const {
    constexpr int kScanSteps = 6;
    constexpr int kBisections = 7;
    // An interpolated flip is given this much further on, so that replays will bear it out.
    constexpr double kMargin = 1.15;
    const double start = uncertainty.get(stated_);
    const auto flip_along = [&](double along) {
      const double value = start + along * (end - start);
      return flip_at(uncertainty, uncertainty.kind == Uncertainty::Kind::kLife
                                      ? std::round(value)
                                      : std::clamp(rounded_past(value, start), uncertainty.least, uncertainty.most));
    };
    double same = 0;
    for (int step = 1; step <= kScanSteps && end != start; ++step) {
      // The steps are finest near the start.
      double other = square(1.0 * step / kScanSteps);
      std::optional<Flip> flip = flip_along(other);
      if (!flip) {
        same = other;
        continue;
      }
      for (int i = 0; i < kBisections; ++i) {
        const double middle = (same + other) / 2;
        if (const std::optional<Flip> nearer = flip_along(middle)) {
          std::tie(flip, other) = std::pair(nearer, middle);
        } else {
          same = middle;
        }
      }
      return flip->is_confirmed ? flip : flip_along(std::min(1.0, kMargin * other)).value_or(*flip);
    }
    return std::nullopt;
  }

  Trials& trials_;
  const Market& market_ = trials_.market();
  const Assumptions& stated_ = trials_.stated();
  std::span<const Prospect> prospects_;
  const Draws& draws_;
  const Decision& decision_;
  size_t leader_;
};

}  // namespace

double Sensitivity::distance() const {
  double nearest = kUnlimited;
  for (const int side : {0, 1}) {
    if (!flips.at(side)) continue;
    const double way = flips.at(side)->value - value;
    nearest = std::min(nearest, way == 0 ? 0 : std::abs(way / (interval.at(side) - value)));
  }
  return nearest;
}

Flips find_flips(Trials& trials, std::span<const Prospect> prospects, std::span<const Uncertainty> uncertainties,
                 const Draws& draws, const Decision& decision, uint32_t confirmations) {
  FlipFinder finder(trials, prospects, draws, decision);
  Flips flips{.lead = finder.lead_under(trials.stated())};
  for (size_t rule = 0; rule < flips.winners_by_rule.size(); ++rule) {
    Assumptions assumptions = trials.stated();
    assumptions.unknown_work = static_cast<config::Projection::UnknownWork>(rule);
    const size_t winner = flips.winners_by_rule.at(rule) = draws.decide(assumptions).leader();
    flips.flips_by_rule.at(rule) = winner != decision.leader() && finder.winner_under(assumptions, nullptr).has_value();
  }
  std::vector<Sensitivity>& all = flips.sensitivities;
  for (const Uncertainty& uncertainty : uncertainties) all.push_back(finder.sensitivity_to(uncertainty));
  const auto order = [](const Sensitivity& one) {
    return std::pair(one.distance(), -std::abs(one.leads[1] - one.leads[0]));
  };
  std::ranges::stable_sort(all, {}, order);
  for (Sensitivity& one : all) {
    for (const int side : {0, 1}) {
      std::optional<Flip>& flip = one.flips.at(side);
      if (!flip || flip->is_confirmed || confirmations == 0) continue;
      --confirmations;
      finder.confirm(one.uncertainty, side == 0 ? one.uncertainty.least : one.uncertainty.most, flip);
    }
  }
  std::ranges::stable_sort(all, {}, order);
  return flips;
}

}  // namespace tercel
