#include "tools/studies/procure/words.h"

#include <fmt/format.h>

#include <set>

#include "base/text.h"
#include "tools/report/blocks.h"
#include "tools/report/finding_words.h"
#include "tools/report/study_blocks.h"
#include "tools/studies/procure/plan_blocks.h"

namespace tercel {
namespace {

/// Its label, for the middle of a sentence.
std::string subject_of(const Market& market, const Uncertainty& uncertainty) {
  using enum Uncertainty::Kind;
  std::string subject = label_of(market, uncertainty);
  if (subject != "PUE") subject.replace(0, 1, lower(subject.substr(0, 1)));
  if (uncertainty.kind == kLife) subject = "service life";
  if (uncertainty.kind == kPrice || uncertainty.kind == kRentalRate) {
    const std::string& offer = uncertainty.items[0]->offer->name();
    subject.replace(subject.rfind(offer), offer.size(), in_quotes(offer));
  }
  return subject;
}

/// `the node price of "B200" rises from $355,000 to $357,400`
std::string flip_clause(const Market& market, const Sensitivity& one, const Sensitivity::Flip& flip) {
  using enum Uncertainty::Kind;
  const Uncertainty& uncertainty = one.uncertainty;
  const std::string about = flip.is_confirmed ? "" : "about ";
  if (uncertainty.kind == kSpeed) {
    return fmt::format("the {} proves {}{} {} than predicted", uncertainty.items[0]->device, about,
                       whole_percent(std::abs(flip.value / one.value - 1)),
                       flip.value < one.value ? "slower" : "faster");
  }
  return fmt::format("the {} {} from {} to {}{}{}", subject_of(market, uncertainty),
                     flip.value < one.value ? "falls" : "rises", value_text(uncertainty, one.value), about,
                     value_text(uncertainty, flip.value),
                     flip.is_over_budget           ? ", which is over the budget"
                     : uncertainty.kind == kGrowth ? ", and perhaps sooner"
                                                   : "");
}

std::string undone_text(const Value& value) { return percent(significant(1 - value.work / value.asked_work, 2)); }

int nodes_bought_by(const Bid& bid) {
  int count = 0;
  for (const Bid::Nodes& nodes : bid.added) count += nodes.item->is_bought() ? nodes.count : 0;
  return count;
}

/// Bytes a second, of the accelerators or else the CPUs that a bid adds.
double bandwidth_of(const Bid& bid) {
  double total = 0;
  for (const auto& [item, count] : bid.added) {
    const NodeType& type = item->type;
    total += count * (type.accelerators.empty() ? type.sockets * type.cpu.bandwidth
                                                : type.accelerators[0].count * type.accelerators[0].device.bandwidth);
  }
  return total;
}

std::set<std::string> devices_added_by(const Bid& bid) {
  std::set<std::string> devices;
  for (const Bid::Nodes& nodes : bid.added) devices.insert(nodes.item->device);
  return devices;
}

/// What rules out a larger offer of the same devices, as a clause; empty if there is none.
std::string bar_to_more(const Procurement& procurement, const Appraisal& offer) {
  for (const Appraisal& other : procurement.offers) {
    if (!other.is_feasible() && other.standing.value.capital > offer.standing.value.capital &&
        devices_added_by(other.bid) == devices_added_by(offer.bid))
      return ", and with more of those nodes " + reason_of(other.standing.breaches);
  }
  return {};
}

}  // namespace

std::string reason_of(std::span<const Breach> breaches) {
  std::vector<std::string> reasons(breaches.size());
  std::ranges::transform(breaches, reasons.begin(), [](const Breach& breach) { return text_of(breach.reason); });
  return fmt::format("{}", fmt::join(reasons, "; "));
}

std::string label_of(const Market& market, const Uncertainty& uncertainty) {
  using enum Uncertainty::Kind;
  static const std::map<std::string, std::string> kCosts{{"price_per_kwh", "Price of a kWh"},
                                                         {"pue", "PUE"},
                                                         {"discount_rate", "Discount rate"},
                                                         {"maintenance_share", "Maintenance, as a share of price"},
                                                         {"space_per_rack_year", "Space for a rack, each year"},
                                                         {"staff_per_node_year", "Staff for a node, each year"},
                                                         {"network_per_nic", "Network for each card"}};
  const Item* item = uncertainty.items.empty() ? nullptr : uncertainty.items[0];
  const std::string when =
      item != nullptr && item->years.from >= 1 ? " in year " + readable(std::floor(item->years.from) + 1) : "";
  switch (uncertainty.kind) {
    case kPrice:
      return "Node price of " + (item->offer->nodes_size() > 1 ? item->type.name + " in " : "") + item->offer->name() +
             when;
    case kRentalRate:
      return "Rent of " + item->offer->name() + when;
    case kSpeed:
      return "Relative speed of " + item->device;
    case kGrowth:
      return "Yearly growth of demand";
    case kLife:
      return "Service life (years)";
    case kPortedShare:
      return "Share of users who port";
    case kPortingCost:
      return "Cost of porting";
    case kTimeouts:
      return "Timed-out jobs speed up";
    case kNetworkShare:
      return "Share of time in messages";
    case kCost:
      return kCosts.at(uncertainty.field->name());
    case kWeight:
      return "Weight of work on " + market.weights()[uncertainty.recorded_type].first;
  }
  return {};
}

std::string value_text(const Uncertainty& uncertainty, double value) {
  using enum Uncertainty::Kind;
  switch (uncertainty.kind) {
    case kPrice:
    case kRentalRate:
    case kPortingCost:
    case kWeight:
      return exact_dollars(value);
    case kLife:
      return counted(value, "year");
    case kTimeouts:
      return value > 0.5 ? "yes" : "no";
    case kCost:
      if (uncertainty.field->name() == "pue") return fmt::format("{:.4g}", value);
      return uncertainty.field->name() == "discount_rate" || uncertainty.field->name() == "maintenance_share"
                 ? percent(value)
                 : exact_dollars(value);
    default:
      return percent(value);
  }
}

double gain_over(const Standing& today, double added_work) {
  return (added_work - today.added_work) / today.value.work;
}

std::string row_name_of(const Procurement& procurement, const Appraisal& offer) {
  return &offer == &procurement.unchanged ? "(buy nothing)" : offer.bid.name;
}

ProcureWords::ProcureWords(const Procurement& procurement) : procurement_(procurement), market_(*procurement.market) {
  // It must not depend on the replays, so that two runs can be compared.
  double most = -1;
  for (const auto& [type, weight] : market_.weights()) {
    const int own = find_named(market_.site().node_types, type);
    const double worth = weight * (own >= 0 ? market_.site().node_types[own].count : 1);
    if (weight > 0 && worth > most) std::tie(most, unit_type_, unit_weight_) = std::tuple(worth, type, weight);
  }
}

double ProcureWords::gain_of(double added_work) const { return gain_over(procurement_.unchanged.standing, added_work); }

std::string ProcureWords::work_text(double work) const {
  const double hours = in_unit(work);
  return !std::isfinite(hours)    ? ""
         : std::abs(hours) >= 1e7 ? readable(hours / 1e6) + "M"
         : std::abs(hours) >= 1e6 ? fmt::format("{:.2f}M", hours / 1e6)
                                  : readable(significant(hours, 3));
}

std::string ProcureWords::cost_per_work_text(double cost_per_work) const {
  return std::isfinite(cost_per_work) ? dollars(cost_per_work * unit_weight_) : "";
}

std::string ProcureWords::name_of(size_t offer) const {
  return offer < procurement_.offers.size() ? in_quotes(procurement_.offers[offer].bid.name) : "buying nothing";
}

std::string ProcureWords::winner_of(const Sensitivity::Flip& flip) const {
  return flip.misses_targets ? "no offer meets the targets" : name_of(flip.winner);
}

std::string ProcureWords::headroom_text(const Standing& standing) const {
  const double most = procurement_.contest.most_headroom;
  if (std::isnan(standing.headroom)) return "";
  if (standing.headroom < 1) return "none";
  return standing.headroom >= most ? readable(most) + "+ years" : counted(std::floor(standing.headroom), "year");
}

std::string ProcureWords::grounds() const {
  if (procurement_.buys_nothing()) return "";
  const Appraisal& leader = procurement_.at(procurement_.leader());
  const Standing& standing = leader.standing;
  const std::string name = in_quotes(leader.bid.name);
  const double gain = gain_of(standing.added_work);
  switch (procurement_.contest.by) {
    case Contest::By::kWork:
      return fmt::format("With {}, the site does {} {} work in {} than today's machine would.", name,
                         signed_percent(std::abs(gain)).substr(signed_percent(gain) == "0%" ? 0 : 1),
                         gain < 0 ? "less" : "more", counted(procurement_.stated.years(), "year"));
    case Contest::By::kWaits:
      return fmt::format("With {}, jobs queue for {} on average.", name,
                         readable_seconds(standing.value.queued_seconds));
    case Contest::By::kCost:
      return name + " is the cheapest that meets the targets in every year.";
    default:
      return fmt::format("{} does its work at {} for what one of today's {} nodes does in an hour.", name,
                         cost_per_work_text(standing.cost_per_work()), unit_type_);
  }
}

std::string ProcureWords::on_demand() const {
  if (!procurement_.contest.is_demand_met || !procurement_.at(procurement_.leader()).standing.meets_demand) return "";
  if (procurement_.unchanged.standing.meets_demand) return "The site as it is meets all the expected demand. ";
  const auto count = std::ranges::count_if(
      procurement_.offers, [](const Appraisal& offer) { return offer.is_feasible() && offer.standing.meets_demand; });
  return fmt::format("{} offers meet all the expected demand. ", count);
}

std::string ProcureWords::on_buying_nothing() const {
  const Standing& site = procurement_.unchanged.standing;
  const std::string waits = "jobs queue for " + readable_seconds(site.value.queued_seconds) + " on average";
  if (!site.breaches.empty()) return "If nothing is bought, then " + reason_of(site.breaches) + ".";
  if (site.meets_demand) return "If nothing is bought, all the work is done and " + waits + ".";
  return fmt::format("If nothing is bought, {} of the work is not done, and {}.", undone_text(site.value), waits);
}

std::string ProcureWords::headline() const {
  std::vector<std::string> unjudged;
  for (const Appraisal& offer : procurement_.offers) {
    const auto has_failed = [](const Breach& breach) { return breach.reason.code == Finding::Code::kReplayFailed; };
    if (std::ranges::any_of(offer.standing.breaches, has_failed)) unjudged.push_back(in_quotes(offer.bid.name));
  }
  if (unjudged.empty()) return verdict();
  return fmt::format("{} could not be judged; the warning below says why. Of the others: {}", fmt::join(unjudged, ", "),
                     verdict());
}

std::string ProcureWords::verdict() const {
  const std::string leader = name_of(procurement_.leader());
  const Findings& findings = procurement_.findings;
  if (findings.has(Finding::Code::kNoOfferFeasible)) return "Buy none of these: no offer is feasible.";
  if (findings.has(Finding::Code::kLeadersTie))
    return fmt::format("{}Choose {} or {}: they tie.", on_demand(), leader, name_of(*procurement_.rival));
  const std::string subject = on_demand() + (procurement_.buys_nothing() ? "Buying nothing" : leader);
  if (procurement_.rival)
    return fmt::format("{} leads, but cannot be told apart from {}.", subject, name_of(*procurement_.rival));
  const auto turns_on_rule = [](const Finding& finding) {
    return finding.code == Finding::Code::kTurnsOnUnknownWork && finding.severity != Severity::kNote;
  };
  if (std::ranges::any_of(findings, turns_on_rule) || findings.has(Finding::Code::kTurnsOnTimeouts))
    return subject + " leads, but that rests on an assumption.";
  if (procurement_.buys_nothing() && procurement_.contest.by == Contest::By::kCost)
    return "Buy nothing: the site as it is meets the targets.";
  if (procurement_.buys_nothing()) return on_demand() + "Buy nothing: no offer adds work or shortens the waits.";
  const Appraisal& offer = procurement_.at(procurement_.leader());
  const int nodes = nodes_bought_by(offer.bid);
  return fmt::format(
      "{}Choose {}{}{}.", on_demand(), leader,
      procurement_.contest.by == Contest::By::kWaits && procurement_.contest.is_demand_met
          ? ", by waits, headroom and cost"
          : "",
      nodes > 0 ? fmt::format(": {} for {}", counted(nodes, "new node"), dollars(offer.standing.value.capital)) : "");
}

/// Why the leader comes first, where the next does as well or better with everything as stated.
std::string ProcureWords::on_runner_up() const {
  const Contest& contest = procurement_.contest;
  if (procurement_.ranking.size() < 2 || procurement_.findings.has(Finding::Code::kLeadersTie) ||
      !std::ranges::binary_search(contest.contenders, procurement_.ranking[1]))
    return "";
  const Standing& own = procurement_.at(procurement_.leader()).standing;
  const Standing& next = procurement_.at(procurement_.ranking[1]).standing;
  if (contest.shortfall(next, own) > 0) return "";
  const std::string name = name_of(procurement_.ranking[1]);
  if (contest.shortfall(own, next) > 0)
    return fmt::format(
        " With everything as stated, {} does a little better{}, but it loses more where the assumptions are wrong.",
        name,
        next.lifetime_cost < own.lifetime_cost && contest.by != Contest::By::kCost
            ? " and costs " + dollars(own.lifetime_cost - next.lifetime_cost) + " less in all"
            : "");
  const std::string alike = contest.by == Contest::By::kWaits  ? "the waits are about as long"
                            : contest.by == Contest::By::kCost ? "the targets are met too"
                                                               : "the work is about the same";
  if (next.lifetime_cost > own.lifetime_cost)
    return fmt::format(" With {} {}, and it costs {} more.", name, alike,
                       dollars(next.lifetime_cost - own.lifetime_cost));
  if (headroom_text(next) != headroom_text(own) && next.headroom < own.headroom)
    return fmt::format(" With {} {}, but its headroom is {}, against {}.", name, alike, headroom_text(next),
                       headroom_text(own));
  return "";
}

std::string ProcureWords::on_targets() const {
  const Appraisal& leader = procurement_.at(procurement_.leader());
  if (std::isnan(leader.target_chance) || !leader.is_feasible()) return "";
  std::vector<std::string> targets;
  for (const config::Target& target : market_.targets()) targets.push_back(target_text(target));
  return fmt::format(" The chance is {} that in every year {}.", whole_percent(leader.target_chance),
                     fmt::join(targets, ", and "));
}

std::string ProcureWords::on_steps() const {
  const auto steps_of = [&](size_t offer) { return plan_text(market_, procurement_.at(offer).bid); };
  if (procurement_.findings.has(Finding::Code::kNoOfferFeasible))
    return "Ask for other offers, or relax the limits. The list below says what rules each one out.";
  if (!procurement_.rival) return steps_of(procurement_.leader());
  std::string text;
  for (const size_t offer : {procurement_.leader(), *procurement_.rival})
    text += fmt::format("For {}: {} ", name_of(offer), steps_of(offer));
  return text;
}

std::string ProcureWords::on_cost() const {
  const Appraisal& leader = procurement_.at(procurement_.leader());
  const Standing& standing = leader.standing;
  const std::string years = counted(procurement_.stated.years(), "year");
  if (leader.bid.is_like(procurement_.unchanged.bid) && standing.value.capital == 0)
    return fmt::format("Nothing more. The site goes on costing {} a year to run.",
                       dollars(significant(standing.value.yearly_cost, 3)));
  const config::PurchaseLimits& limits = market_.purchase().limits();
  return fmt::format(
      "{} costs {} to buy{}. Over {}, with power, upkeep{} and staff, {} {} in today's money.",
      name_of(procurement_.leader()), standing.value.capital > 0 ? dollars(standing.value.capital) : "nothing",
      limits.has_capital() && standing.value.capital > 0 ? ", of a budget of " + dollars(limits.capital()) : "", years,
      standing.value.costs[kRent] > 0 ? ", " + dollars(significant(standing.value.costs[kRent], 3)) + " of rent" : "",
      market_.keeping() != nullptr ? "the whole site then costs"
      : standing.lifetime_cost < 0 ? "it cuts the site's costs by"
                                   : "it adds",
      dollars(std::abs(standing.lifetime_cost)) +
          (market_.keeping() == nullptr && standing.lifetime_cost >= 0 ? " to the site's costs," : ","));
}

std::string ProcureWords::on_users() const {
  const Appraisal& leader = procurement_.at(procurement_.leader());
  const Appraisal& today = procurement_.unchanged;
  if (leader.bid.is_like(today.bid)) return on_buying_nothing();
  std::string text;
  if (const double more = leader.saturated_work / today.saturated_work - 1;
      std::isfinite(more) && more > -1 && std::abs(more) >= 0.005)
    text = fmt::format(
        "Over the service life, the site has {} {} capacity than today's machine{}. ", whole_percent(std::abs(more)),
        more < 0 ? "less" : "more",
        more > 0.05 && gain_of(leader.standing.added_work) < 0.75 * more ? ", not all of which is used" : "");
  text += fmt::format("Jobs queue for {} on average", readable_seconds(leader.standing.value.queued_seconds));
  if (const Value& value = leader.standing.value; !value.meets_demand)
    text += fmt::format(", and {} of the work is not done", undone_text(value));
  return text + ". " + on_buying_nothing();
}

std::string ProcureWords::on_chances() const {
  const std::vector<size_t>& ranking = procurement_.ranking;
  std::string text;
  // The draws vary how well each choice does, and not which choices meet the limits and the demand.
  const auto is_near = [](const Sensitivity& one) { return !one.uncertainty.draw_key.empty() && one.distance() < 1; };
  const auto near = std::ranges::find_if(procurement_.flips.sensitivities, is_near);
  if (near != procurement_.flips.sensitivities.end() && procurement_.at(ranking[0]).chance > 0.9) {
    text = fmt::format(
        "It is not sure. {} is clearly the best as things are expected to be, but not throughout the likely range of "
        "one figure: the {}.",
        capitalised(name_of(ranking[0])), subject_of(market_, near->uncertainty));
  } else if (procurement_.contest.contenders.size() > 1) {
    const size_t next =
        std::ranges::max(std::span(ranking).subspan(1), {}, [&](size_t i) { return procurement_.at(i).chance; });
    const double other = procurement_.at(next).chance;
    // Equal offers share their chance, so one of them alone would look further behind than it is.
    std::vector<std::string> equals;
    for (const size_t i : std::span(ranking).subspan(1)) {
      if (procurement_.at(i).chance == other) equals.push_back(name_of(i));
    }
    text = fmt::format("{}, the chance that {} is the best is {}{}.",
                       market_.targets().empty() ? "Given what is uncertain"
                                                 : "Among the choices that are expected to meet the targets",
                       name_of(ranking[0]), whole_percent(procurement_.at(ranking[0]).chance),
                       other > 0 ? fmt::format(", against {} for {}{}", whole_percent(other),
                                               equals.size() > 1 ? "each of " : "", fmt::join(equals, " and "))
                                 : "");
  } else if (!procurement_.buys_nothing()) {
    text = "No other choice meets the limits and the demand.";
  }
  return text + on_runner_up() + on_targets() +
         (procurement_.findings.has(Finding::Code::kPricesEstimated) ? " Some prices are estimates, not quotes." : "");
}

std::string ProcureWords::flip_text(const Sensitivity& sensitivity, int side) const {
  const std::optional<Sensitivity::Flip>& flip = sensitivity.flips.at(side);
  if (!flip) return "";
  return fmt::format("{}{}: {}", flip->is_confirmed ? "" : "about ", value_text(sensitivity.uncertainty, flip->value),
                     (flip->is_over_budget ? "over budget; " : "") + winner_of(*flip));
}

std::string ProcureWords::on_flips() const {
  constexpr size_t kMostShown = 3;
  if (procurement_.findings.has(Finding::Code::kNoOfferFeasible)) return "";
  // By what follows, in the order of the nearest.
  std::vector<std::pair<std::string, std::vector<std::string>>> outcomes;
  size_t shown = 0;
  for (const Sensitivity& one : procurement_.flips.sensitivities) {
    // A warning tells of timeouts.
    if (shown == kMostShown || (!one.flips[0] && !one.flips[1]) || one.uncertainty.kind == Uncertainty::Kind::kTimeouts)
      continue;
    const auto away = [&](int side) {
      return one.flips.at(side) ? std::abs(one.flips.at(side)->value - one.value) : kUnlimited;
    };
    const Sensitivity::Flip& flip = *one.flips.at(away(0) <= away(1) ? 0 : 1);
    const std::string outcome = capitalised(winner_of(flip)) + (flip.misses_targets ? "" : " is better");
    auto same = std::ranges::find(outcomes, outcome, [](const auto& other) { return other.first; });
    if (same == outcomes.end()) same = outcomes.insert(same, {outcome, {}});
    same->second.push_back(flip_clause(market_, one, flip));
    ++shown;
  }
  std::string text;
  for (const auto& [outcome, clauses] : outcomes)
    text += fmt::format("{} if {}. ", outcome, fmt::join(clauses, "; or if "));
  if (shown == 0) {
    text = procurement_.findings.has(Finding::Code::kLeadersTie)
               ? "The leaders tie, so whichever of them is offered for less is better. "
               : "No one price, cost, speed or rate of growth, within the ranges that were searched, makes another "
                 "offer clearly better. ";
  }
  const double growth = procurement_.stated.growth;
  return text + "The study assumes that demand " +
         (growth > 0 ? "grows " + percent(growth) + " a year." : "does not grow.");
}

Brief ProcureWords::brief(const std::string& evidence) const {
  return {on_steps(), on_cost(), on_users(), on_chances() + " " + evidence, on_flips()};
}

std::string ProcureWords::on_peak() const {
  if (!procurement_.by_peak || !procurement_.recommended() || procurement_.contest.by == Contest::By::kCost) return "";
  const std::string opening =
      fmt::format("Peak {} FLOPS per dollar would have picked ", market_.purchase().peak_precision());
  if (procurement_.by_peak == procurement_.leader()) return opening + "the same.";
  const std::string name = name_of(*procurement_.by_peak);
  const Appraisal& picked = procurement_.at(*procurement_.by_peak);
  const Appraisal& best = procurement_.at(procurement_.leader());
  if (best.standing.value.capital == 0)
    return fmt::format("{}{}, since it takes no account of {}, which needs no capital.", opening, name,
                       name_of(procurement_.leader()));
  const double capital = picked.standing.value.capital / best.standing.value.capital;
  const double peak = picked.peak / best.peak / capital;
  // Each of these is measured. Which of them decided is not.
  std::vector<std::string> differences;
  if (best.standing.added_work > 0)
    differences.push_back(fmt::format("for a dollar of capital it adds {} times the leader's work",
                                      readable(picked.standing.added_work / best.standing.added_work / capital)));
  if (procurement_.contest.by == Contest::By::kWaits)
    differences.push_back(fmt::format("jobs queue for {}, against {}", readable_seconds(picked.queued_seconds.value),
                                      readable_seconds(best.queued_seconds.value)));
  if (const double bandwidth = bandwidth_of(picked.bid) / bandwidth_of(best.bid) / capital; bandwidth < 0.95 * peak)
    differences.push_back(
        fmt::format("its memory bandwidth for a dollar is {} times the leader's", readable(bandwidth)));
  if (picked.new_utilisation < best.new_utilisation - 0.05)
    differences.push_back(fmt::format("the site's jobs keep its nodes {} busy, against {}",
                                      percent(picked.new_utilisation), percent(best.new_utilisation)));
  if (capital < 0.9)
    differences.push_back(fmt::format("it spends only {} as much{}", percent(significant(capital, 2)),
                                      bar_to_more(procurement_, picked)));
  return fmt::format("{}{}, which has {} times the leader's peak for a dollar{}.", opening, name, readable(peak),
                     differences.empty() ? "" : fmt::format(". In the replays, {}", fmt::join(differences, "; ")));
}

void ProcureWords::add_paybacks(std::vector<std::string>& items) const {
  const double bill = procurement_.unchanged.standing.value.yearly_energy_cost;
  for (const Appraisal& offer : procurement_.offers) {
    if (!offer.is_feasible() || !(offer.energy_payback < 100)) continue;
    items.push_back(fmt::format(
        "{} cuts the power bill from {} to {} a year, which alone repays it in {} years{}.", in_quotes(offer.bid.name),
        dollars(bill), dollars(offer.standing.value.yearly_energy_cost), readable(offer.energy_payback),
        std::isfinite(offer.payback) ? "; all its savings together repay it in " + readable(offer.payback) + " years"
                                     : ""));
  }
  const Appraisal& best = procurement_.at(procurement_.leader());
  if (std::isnan(best.break_even_utilisation)) return;
  const std::string rented = name_of(*procurement_.cheapest_rented);
  items.push_back(best.break_even_utilisation > 1
                      ? fmt::format("Renting {} is cheaper for the same work at any utilisation.", rented)
                      : fmt::format("Owning it beats renting {} above a utilisation of {}; {} is expected.", rented,
                                    percent(best.break_even_utilisation), percent(best.new_utilisation)));
}

std::vector<std::string> ProcureWords::conditions() const {
  const Assumptions& stated = procurement_.stated;
  std::vector<std::string> items;
  if (!procurement_.findings.has(Severity::kStop) && !procurement_.findings.has(Finding::Code::kNoOfferFeasible)) {
    if (std::string peak = on_peak(); !peak.empty()) items.push_back(std::move(peak));
    add_paybacks(items);
    std::ranges::move(timing_texts(procurement_, *this), std::back_inserter(items));
  }
  std::map<std::string, std::vector<std::string>> ruled_out;
  bool needs_port = false;
  for (const Appraisal& offer : procurement_.offers) {
    if (!offer.is_feasible()) ruled_out[reason_of(offer.standing.breaches)].push_back(in_quotes(offer.bid.name));
    needs_port = needs_port || (offer.standing.value.costs[kPorting] > 0 && offer.is_feasible());
  }
  for (const auto& [reason, names] : ruled_out)
    items.push_back(fmt::format("Ruled out: {}. {}{}.", fmt::join(names, ", "),
                                names.size() > 1 ? "For each, " : "The reason: ", reason));
  std::string& assumed = items.emplace_back(
      fmt::format("Assumed: demand grows {} a year for {}", percent(stated.growth), counted(stated.years(), "year")));
  if (needs_port)
    assumed +=
        fmt::format(", and {} of the users port their codes to a second architecture", percent(stated.ported_share));
  assumed += ".";
  if (const auto trend = std::ranges::find(procurement_.findings, Finding::Code::kGrowthLearned, &Finding::code);
      trend != procurement_.findings.end())
    assumed += fmt::format(" The trace's own trend is {} a year.", signed_percent(trend->figures.at(0)));
  if (procurement_.unmodelled_share > 0)
    assumed +=
        fmt::format(" We could not identify the application for {} of the work. On other hardware, that work {}.",
                    percent(procurement_.unmodelled_share), kUnknownWorkPhrases.at(stated.unknown_work));
  return items;
}

}  // namespace tercel
