#include "sim/studies/procure/search.h"

#include <fmt/format.h>

#include "base/text.h"
#include "sim/studies/procure/cheapest.h"
#include "sim/studies/procure/fluid.h"

namespace tercel {
namespace {

/// Designs that differ by this much are unlike.
constexpr double kUnlike = 0.12;
constexpr int kMostNodes = 200'000;

/// Whether `design` is `other` with more lots, which do no more work.
bool is_padded(const Search::Design& design, const Search::Design& other) {
  return std::ranges::equal(design.lots, other.lots, std::greater_equal()) &&
         design.added_work <= 1.001 * other.added_work;
}

double log_capacity_of(const Prospect& prospect, const Assumptions& assumptions) {
  const Yearly::ByType& asked = prospect.mean[0].asked;
  double logarithms = 0;
  double work = 0;
  for (size_t type = 0; type < asked.size(); ++type) {
    if (asked[type] == 0) continue;
    logarithms +=
        asked[type] * assumptions.weights[type] * std::log(1e-6 + prospect.stages[0].saturated[type] / asked[type]);
    work += asked[type] * assumptions.weights[type];
  }
  return logarithms / work;
}

}  // namespace

Search::Search(const Trials& trials) : market_(&trials.market()), stated_(trials.stated()) {
  const Market& market = *market_;
  std::vector<uint32_t> lots(market.purchase().catalogue().lots_size());
  for (size_t lot = 0; lot < lots.size(); ++lot) {
    Design alone{lots};
    alone.lots[lot] = 1;
    const Bid bid = bid_of(alone);
    prices_.emplace_back();
    for (const auto& [item, count] : bid.added) prices_.back() += count * std::max(item->price, 1.0);
    if (!breaches_of(market, bid, stated_).empty()) refused_.push_back(bid);
  }
  if (market.purchase().objective() == config::Purchase::LEAST_COST) bound_lots(trials);
  enumerate(0, lots, 1);
  if (!designs_.empty()) screen(trials);
}

Bid Search::bid_of(const Design& design) const {
  Bid bid = market_->empty_design();
  std::vector<std::string> parts;
  for (int i = 0; i < std::ssize(design.lots); ++i) {
    const config::Offer& lot = market_->purchase().catalogue().lots(i);
    if (design.lots[i] == 0) continue;
    market_->add_to(bid, lot, static_cast<int>(design.lots[i]));
    parts.push_back(
        fmt::format("{} {}", design.lots[i] * (lot.nodes_size() == 1 ? lot.nodes(0).count() : 1), lot.name()));
  }
  bid.name = fmt::format("{}", fmt::join(parts, " + "));
  return bid;
}

void Search::bound_lots(const Trials& trials) {
  constexpr double kTimesTheWork = 4;
  // A few more, since small sites need most room to spare.
  constexpr double kSpareLots = 10;
  for (size_t lot = 0; lot < prices_.size(); ++lot) {
    Design alone{std::vector<uint32_t>(prices_.size())};
    alone.lots[lot] = 1;
    const Bid bid = bid_of(alone);
    double& bound = bounds_.emplace_back(kSpareLots);
    if (market_->purchase().catalogue().lots(static_cast<int>(lot)).has_most()) bound = kUnlimited;
    if (!breaches_of(*market_, bid, stated_).empty()) continue;
    for (const JobMix::Class& one : trials.job_mix(bid).classes) {
      for (const auto& [item, as_recorded, projected] : one.choices) {
        if (const auto nodes = std::ranges::find(bid.added, item, &Bid::Nodes::item); nodes != bid.added.end())
          bound += kTimesTheWork * stated_.load_in(stated_.years() - 1) * (as_recorded + projected) / nodes->count;
      }
    }
  }
}

void Search::enumerate(size_t lot, std::vector<uint32_t>& lots, double room) {
  const config::PurchaseLimits& limits = market_->purchase().limits();
  if (lot == lots.size()) {
    if (std::ranges::any_of(lots, std::identity())) designs_.push_back({lots});
    if (designs_.size() > kMostDesigns)
      FieldPath("purchase.catalogue")
          .fail("over 200,000 mixes meet the limits; make the lots larger, or give each a `most`");
    return;
  }
  const config::Offer& offer = market_->purchase().catalogue().lots(static_cast<int>(lot));
  // More of a lot never mends a limit that fewer broke.
  for (lots[lot] = 0; !offer.has_most() || lots[lot] <= offer.most(); ++lots[lot]) {
    const double left = room - (bounds_.empty() ? 0 : lots[lot] / bounds_[lot]);
    if (left < 0) break;
    const Bid bid = bid_of({lots});
    if (lots[lot] > 0 && !breaches_of(*market_, bid, stated_).empty()) break;
    if (limits.has_lifetime_cost() && !market_->purchase().catalogue().replaces_site() &&
        market_->purchase().catalogue().retires().empty() &&
        value_of(bid, stated_, {}).capital > limits.lifetime_cost())
      break;
    if (std::ranges::any_of(bid.added, [](const Bid::Nodes& nodes) { return nodes.count > kMostNodes; }))
      (FieldPath("purchase.catalogue.lots") / offer.name())
          .fail("no limit bounds this lot; give it a `most`, or the purchase a limit on `capital`");
    enumerate(lot + 1, lots, left);
  }
  lots[lot] = 0;
}

void Search::screen(const Trials& trials) {
  Design largest{std::vector<uint32_t>(prices_.size())};
  for (const Design& design : designs_)
    std::ranges::transform(design.lots, largest.lots, largest.lots.begin(), std::ranges::max);
  const auto prospect_of = [&](const JobMix& mix, const Bid& bid) {
    const Yearly::ByType most = fluid_year(*market_, mix, bid, stated_, kMostLoad).done;
    Prospect prospect{bid, {{.saturated = {most.begin(), most.end()}}}};
    for (int year = 0; year < (stated_.growth > 0 ? stated_.years() : 1); ++year) {
      prospect.loads.push_back(stated_.load_in(year));
      prospect.mean.push_back(fluid_year(*market_, mix, bid, stated_, prospect.loads.back()));
    }
    return prospect;
  };
  const JobMix mix = trials.job_mix(bid_of(largest));
  const Bid site = market_->unchanged();
  const Standing unchanged = standings_of(*market_, std::array{prospect_of(trials.job_mix(site), site)}, stated_)[0];
  std::vector<Standing> standings;
  for (Design& design : designs_) {
    const Prospect prospect = prospect_of(mix, bid_of(design));
    Standing& standing = standings.emplace_back(checked_standing_of(*market_, prospect, stated_, unchanged.value));
    standing.years = std::vector<PlanYear>();
    design = {design.lots,           standing.value.capital, standing.lifetime_cost,
              standing.value.work,   standing.added_work,    standing.breaches.empty(),
              standing.meets_demand, standing.headroom,      log_capacity_of(prospect, stated_)};
  }
  standings.push_back(unchanged);
  std::vector<Design> ranked;
  for (const size_t index : ranking_of(contest_of(*market_, stated_, standings), standings))
    ranked.push_back(designs_[index]);
  const auto feasible = static_cast<ptrdiff_t>(ranked.size());
  std::ranges::copy_if(designs_, std::back_inserter(ranked), [](const Design& design) { return !design.is_feasible; });
  std::stable_sort(ranked.begin() + feasible, ranked.end(),
                   [](const Design& a, const Design& b) { return a.lifetime_cost < b.lifetime_cost; });
  designs_ = std::move(ranked);
  for (size_t i = 0; i < designs_.size(); ++i) indices_[designs_[i].lots] = i;
}

double Search::distance(const Design& a, const Design& b) const {
  double differing = 0;
  double larger = 0;
  for (size_t lot = 0; lot < prices_.size(); ++lot) {
    differing += prices_[lot] * std::abs(1.0 * a.lots[lot] - b.lots[lot]);
    larger += prices_[lot] * (a.lots[lot] + b.lots[lot]);
  }
  return differing / larger;
}

std::vector<size_t> Search::first_to_replay() const {
  const size_t wanted = std::min<size_t>(market_->purchase().catalogue().finalists(), designs_.size());
  std::vector<size_t> chosen;
  // The screen may be wrong in a way that favours one kind of node, so only half of them are simply its best.
  for (const bool must_differ : {true, false}) {
    for (size_t i = 0; i < designs_.size() && chosen.size() < wanted && (designs_[i].is_feasible || !must_differ);
         ++i) {
      const auto is_near = [&](size_t other) {
        return other == i || is_padded(designs_[i], designs_[other]) ||
               (must_differ && 2 * chosen.size() >= wanted && distance(designs_[i], designs_[other]) < kUnlike);
      };
      if (std::ranges::none_of(chosen, is_near)) chosen.push_back(i);
    }
  }
  const auto cost_if_enough = [](const Design& design) {
    return design.is_feasible && design.meets_demand ? design.lifetime_cost : kUnlimited;
  };
  const size_t cheapest = std::ranges::min_element(designs_, {}, cost_if_enough) - designs_.begin();
  if (cost_if_enough(designs_[cheapest]) < kUnlimited && std::ranges::count(chosen, cheapest) == 0)
    chosen.push_back(cheapest);
  return chosen;
}

std::vector<size_t> Search::next_to_replay(size_t leader, const Standing& standing, int round,
                                           std::span<const size_t> tried) const {
  constexpr int kMostGaps = 3;
  std::set<size_t> more;
  // The screen may favour the wrong mix, so a design is tried between the leader and its tried neighbours.
  if (const auto gap = round < kMostGaps ? unexplored_near(leader, tried) : std::nullopt) more.insert(*gap);
  // The screen only guesses how full nodes can be kept, so designs with one lot more or fewer are tried too.
  for (const int change : {-1, 1}) {
    if (change < 0 && !standing.meets_demand && market_->purchase().objective() == config::Purchase::MOST_WORK)
      continue;
    for (const size_t design : one_lot_from(leader, change)) more.insert(design);
  }
  for (const size_t design : tried) more.erase(design);
  return {more.begin(), more.end()};
}

std::vector<size_t> Search::finalists(Trials& trials) const {
  constexpr int kMostRounds = 8;
  if (designs_.empty()) return {};
  const size_t wanted = market_->purchase().catalogue().finalists();
  if (market_->purchase().objective() == config::Purchase::LEAST_COST) return cheapest_designs(*this, trials, wanted);
  std::vector<size_t> tried;
  std::vector<size_t> ranking;
  std::vector<size_t> more = first_to_replay();
  // The screen knows nothing of targets, so all of its best may miss them.
  if (!market_->targets().empty()) {
    for (const size_t design : cheapest_designs(*this, trials, 1)) {
      if (std::ranges::count(more, design) == 0) more.push_back(design);
    }
  }
  for (int round = 0; round <= kMostRounds && !more.empty(); ++round) {
    tried.insert(tried.end(), more.begin(), more.end());
    std::vector<Bid> bids(tried.size());
    std::ranges::transform(tried, bids.begin(), [&](size_t design) { return bid_of(designs_[design]); });
    std::vector<Standing> standings = standings_of(*market_, trials.replay_for_search(bids), stated_);
    for (size_t i = 0; i < tried.size(); ++i) {
      if (standings[i].meets_demand) standings[i].headroom = designs_[tried[i]].headroom;
    }
    ranking = ranking_of(contest_of(*market_, stated_, standings), standings);
    more = ranking.empty() ? std::vector<size_t>()
                           : next_to_replay(tried[ranking[0]], standings[ranking[0]], round, tried);
  }
  // If none is feasible, the first that were tried will show why.
  std::vector<size_t> chosen = ranking.empty() ? tried : std::vector<size_t>();
  for (const size_t place : ranking) chosen.push_back(tried[place]);
  chosen.resize(std::min(chosen.size(), wanted));
  const auto peak_for_money = [&](const Design& design) {
    const double peak = design.is_feasible && design.capital > 0 ? peak_of(*market_, bid_of(design)) : 0;
    return std::pair(peak > 0 ? significant(peak / design.capital, 6) : 0, peak);
  };
  const size_t by_peak = std::ranges::max_element(designs_, {}, peak_for_money) - designs_.begin();
  if (std::ranges::count(chosen, by_peak) == 0) chosen.push_back(by_peak);
  return chosen;
}

std::optional<size_t> Search::find(const std::vector<uint32_t>& lots) const {
  const auto found = indices_.find(lots);
  return found != indices_.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<size_t> Search::one_lot_from(size_t design, int change) const {
  std::vector<size_t> found;
  for (size_t lot = 0; lot < prices_.size(); ++lot) {
    std::vector<uint32_t> lots = designs_[design].lots;
    lots[lot] += change;
    if (const auto other = find(lots)) found.push_back(*other);
  }
  return found;
}

std::optional<size_t> Search::unexplored_near(size_t leader, std::span<const size_t> tried) const {
  std::optional<size_t> farthest;
  double most = kUnlike / 3;
  for (size_t i = 0; i < designs_.size() && designs_[i].is_feasible; ++i) {
    const double away = distance(designs_[i], designs_[leader]);
    const auto is_nearer = [&](size_t other) { return distance(designs_[i], designs_[other]) < away; };
    const auto is_better = [&](size_t other) { return other < i; };
    if (away <= most || std::ranges::any_of(tried, is_nearer) || std::ranges::any_of(one_lot_from(i, 1), is_better))
      continue;
    std::tie(farthest, most) = std::pair(i, away);
  }
  return farthest;
}

}  // namespace tercel
