#include "tools/report/procure_words.h"

#include <fmt/format.h>

#include <set>

#include "base/protobuf_lists.h"
#include "platforms/slurm/import.h"
#include "sim/results/notes.h"
#include "tools/report/study_blocks.h"

namespace tercel {
namespace {

std::string exactly(double value) {
  return value >= 1000 && value == std::round(value) ? readable(value) : fmt::format("{}", value);
}

/// Bytes a second, of the accelerators or else the CPUs that a bid adds.
double bandwidth_of(const Market& market, const Bid& bid) {
  double total = 0;
  for (size_t i = market.own_items(); i < bid.counts.size(); ++i) {
    const NodeType& type = market.items()[i].type;
    if (bid.counts[i] == 0) continue;
    total += bid.counts[i] * (type.accelerators.empty()
                                  ? type.sockets * type.cpu.bandwidth
                                  : type.accelerators[0].count * type.accelerators[0].device.bandwidth);
  }
  return total;
}

std::set<std::string> devices_added_by(const Market& market, const Bid& bid) {
  std::set<std::string> devices;
  for (size_t i = market.own_items(); i < bid.counts.size(); ++i) {
    if (bid.counts[i] > 0) devices.insert(market.items()[i].device);
  }
  return devices;
}

/// What rules out a larger offer of the same devices, as a clause; empty if there is none.
std::string bar_to_more(const Procurement& procurement, const Appraisal& offer) {
  for (const Appraisal& other : procurement.offers) {
    if (!other.is_feasible() && other.standing.value.capital > offer.standing.value.capital &&
        devices_added_by(procurement.market, other.bid) == devices_added_by(procurement.market, offer.bid))
      return ", and with more of those nodes " + other.reason();
  }
  return {};
}

}  // namespace

ProcureWords::ProcureWords(const Runner& runner, const Procurement& procurement)
    : runner_(runner), procurement_(procurement) {
  // It must not depend on the replays, so that two runs can be compared.
  double most = -1;
  for (const auto& [type, weight] : procurement.market.weights()) {
    const int own = find_named(procurement.market.site().node_types, type);
    const double worth = weight * (own >= 0 ? procurement.market.site().node_types[own].count : 1);
    if (weight > 0 && worth > most) std::tie(most, unit_type_, unit_weight_) = std::tuple(worth, type, weight);
  }
}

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

std::string ProcureWords::name_of(std::optional<size_t> offer) const {
  return offer ? in_quotes(procurement_.offers[*offer].bid.name) : "no offer";
}

std::string ProcureWords::merit_of(const Appraisal& offer) const {
  const Standing& standing = offer.standing;
  const std::string name = in_quotes(offer.bid.name);
  const int years = procurement_.trials.nominal().years();
  const bool is_whole = procurement_.trials.judge().is_against_nothing();
  const std::string work = fmt::format("{} {} {} of work in {}", is_whole ? "does" : "adds",
                                       work_text(standing.added_work), unit(), counted(years, "year"));
  const std::string cost =
      fmt::format("{} in capital and {} in all", dollars(standing.value.capital), dollars(standing.lifetime_cost));
  switch (procurement_.market.purchase().objective()) {
    case config::Purchase::MOST_WORK:
      return fmt::format("{} {}, the most of any feasible offer, for {}.", name, work, cost);
    case config::Purchase::LEAST_WAIT:
      return fmt::format("With {} jobs queue least, for {} against {} without it. It costs {}.", name,
                         readable_seconds(standing.value.queued_seconds),
                         readable_seconds(procurement_.unchanged.standing.value.queued_seconds), cost);
    default:
      return fmt::format("{} does the cheapest work, at {} per {}. It costs {}.", name,
                         cost_per_work_text(standing.cost_per_work()), one_unit(), cost);
  }
}

std::string ProcureWords::doubts() const {
  const Confidence& confidence = procurement_.confidence;
  std::vector<std::string> doubts;
  if (confidence.rival) {
    const double its = procurement_.offers[*confidence.rival].chance;
    const double own = procurement_.offers[*procurement_.best].chance;
    doubts.push_back(2 * its > own
                         ? fmt::format("Its chance of being best is {:.0f}%, against {:.0f}% for {}.",
                                       std::round(100 * own), std::round(100 * its), name_of(confidence.rival))
                         : "Its lead is within the noise between replicates.");
  }
  std::map<std::string, std::vector<std::string>> treatments;
  for (size_t i = 0; i < kUnknownWorkPhrases.size(); ++i) {
    if (const auto winner = confidence.winners_by_treatment.at(i); winner != procurement_.best)
      treatments[name_of(winner)].emplace_back(kUnknownWorkPhrases.at(i));
  }
  for (const auto& [winner, some] : treatments)
    doubts.push_back(fmt::format("If work of no known application {}, {} wins.", fmt::join(some, " or "), winner));
  return fmt::format("{}", fmt::join(doubts, " "));
}

std::string ProcureWords::headline() const {
  if (!procurement_.best) return "Buy none of these: no offer is feasible.";
  const std::string winner = name_of(procurement_.best);
  const Confidence& confidence = procurement_.confidence;
  if (confidence.rival)
    return fmt::format("{} leads, but cannot be told apart from {}.", winner, name_of(confidence.rival));
  if (!doubts().empty()) return winner + " leads, but that rests on an assumption.";
  return fmt::format("Choose {}.", winner);
}

std::string ProcureWords::grounds() const {
  if (!procurement_.best) {
    const auto nearest = std::ranges::min_element(
        procurement_.offers, {}, [](const Appraisal& offer) { return offer.standing.breaches.size(); });
    return fmt::format("For {}, {}.", in_quotes(nearest->bid.name), nearest->reason());
  }
  const Appraisal& best = procurement_.offers[*procurement_.best];
  std::string text = merit_of(best);
  if (procurement_.confidence.lead < 1e-3 && std::ranges::count_if(procurement_.offers, &Appraisal::is_feasible) > 1)
    text += " It is the cheapest of those that tie.";
  if (const double share = best.standing.value.work / procurement_.unchanged.standing.value.work; share < 0.98)
    text += fmt::format(" But it does only {:.0f}% of the work that the site does now.", 100 * share);
  return text + " " + doubts();
}

std::string ProcureWords::flip_text(const std::optional<Sensitivity::Flip>& flip) const {
  if (!flip) return "";
  return fmt::format("{}{}: {}", flip->is_confirmed ? "" : "about ", exactly(flip->value),
                     (flip->is_over_budget ? "over budget; " : "") + name_of(flip->winner));
}

void ProcureWords::add_flips(std::vector<std::string>& items) const {
  constexpr size_t kMostShown = 3;
  std::vector<std::string> flips;
  for (const Sensitivity& one : procurement_.confidence.sensitivities) {
    if (flips.size() == kMostShown || (!one.flips[0] && !one.flips[1])) continue;
    const auto away = [&](int side) {
      return one.flips.at(side) ? std::abs(one.flips.at(side)->value - one.value) : kUnlimited;
    };
    const int side = away(0) <= away(1) ? 0 : 1;
    const Sensitivity::Flip& flip = *one.flips.at(side);
    flips.push_back(fmt::format("{} {} from {} to {}{} ({})", lower(one.label.substr(0, 1)) + one.label.substr(1),
                                side == 0 ? "falls" : "rises", readable(one.value), flip.is_confirmed ? "" : "about ",
                                exactly(flip.value),
                                (flip.is_over_budget ? "over budget; then " : "") + name_of(flip.winner)));
  }
  const auto& winners = procurement_.confidence.winners_by_treatment;
  const bool has_split = std::ranges::count(winners, procurement_.best) < std::ssize(winners);
  const std::string chance = fmt::format(
      "{}he winner's chance of being best is {:.0f}%",
      has_split
          ? fmt::format("If unknown work {}, t", kUnknownWorkPhrases.at(procurement_.trials.nominal().unknown_work))
          : "T",
      std::round(100 * procurement_.offers[*procurement_.best].chance));
  items.push_back(
      flips.empty()
          ? fmt::format("{}, and no {} assumption alone changes the winner within the ranges that were searched.",
                        chance, has_split ? "other" : "one")
          : fmt::format("{}. Another wins if: {}.", chance, fmt::join(flips, "; or ")));
}

std::string ProcureWords::on_peak() const {
  if (!procurement_.by_peak || !procurement_.best) return "";
  const std::string opening =
      fmt::format("Peak {} FLOPS per dollar would have picked ", procurement_.market.purchase().peak_precision());
  if (procurement_.by_peak == procurement_.best) return opening + "the same.";
  const Appraisal& picked = procurement_.offers[*procurement_.by_peak];
  const Appraisal& best = procurement_.offers[*procurement_.best];
  const double capital = picked.standing.value.capital / best.standing.value.capital;
  if (best.standing.value.capital == 0)
    return fmt::format("{}{}, since it takes no account of {}, which needs no capital.", opening,
                       name_of(procurement_.by_peak), name_of(procurement_.best));
  const double peak = picked.peak / best.peak / capital;
  if (peak < 1.01) return opening + name_of(procurement_.by_peak) + ", though the winner has as many.";
  const double bandwidth =
      bandwidth_of(procurement_.market, picked.bid) / bandwidth_of(procurement_.market, best.bid) / capital;
  const double work = picked.standing.added_work / best.standing.added_work / capital;
  std::vector<std::string> reasons;
  if (bandwidth < 0.95 * peak && work < 0.95 * peak)
    reasons.push_back(
        fmt::format("its memory bandwidth for a dollar is only {} times the winner's{}", readable(bandwidth),
                    bandwidth > 1 && work < 1 ? ", and the site's own mix of work reaches less of that" : ""));
  if (picked.new_utilisation < best.new_utilisation - 0.05) {
    reasons.push_back(
        fmt::format("the site's jobs keep its nodes {} busy, against {}{}", percent(picked.new_utilisation),
                    percent(best.new_utilisation),
                    picked.standing.value.costs[kPorting] > 0 ? ", and only ported codes can use them" : ""));
  }
  if (capital < 0.9)
    reasons.push_back(fmt::format("it spends only {} as much{}", percent(significant(capital, 2)),
                                  bar_to_more(procurement_, picked)));
  if (picked.standing.lifetime_cost / best.standing.lifetime_cost > 1.05 * capital &&
      procurement_.market.purchase().objective() == config::Purchase::LEAST_COST_PER_WORK)
    reasons.emplace_back("it costs more to run");
  if (reasons.empty()) reasons.emplace_back("the site's own mix of work reaches less of its peak");
  return fmt::format(
      "{}{}, which for a dollar of capital has {} times the winner's peak and does {} times its work. It loses because "
      "{}.",
      opening, name_of(procurement_.by_peak), readable(peak), readable(work), fmt::join(reasons, "; "));
}

void ProcureWords::add_paybacks(std::vector<std::string>& items) const {
  const double bill = procurement_.unchanged.standing.value.yearly_energy_cost;
  for (const Appraisal& offer : procurement_.offers) {
    if (!offer.is_feasible() || !std::isfinite(offer.energy_payback)) continue;
    items.push_back(fmt::format(
        "{} cuts the power bill from {} to {} a year, which alone repays it in {} years{}.", in_quotes(offer.bid.name),
        dollars(bill), dollars(offer.standing.value.yearly_energy_cost), readable(offer.energy_payback),
        std::isfinite(offer.payback) ? "; all that it saves does in " + readable(offer.payback) : ""));
  }
  const Appraisal& best = procurement_.offers[*procurement_.best];
  if (std::isnan(best.break_even_utilisation)) return;
  items.push_back(best.break_even_utilisation > 1
                      ? fmt::format("Renting {} is cheaper for the same work at any utilisation.",
                                    name_of(procurement_.cheapest_rented))
                      : fmt::format("Owning it beats renting {} above a utilisation of {}; {} is expected.",
                                    name_of(procurement_.cheapest_rented), percent(best.break_even_utilisation),
                                    percent(best.new_utilisation)));
}

std::string ProcureWords::on_estimates() const {
  const Market& market = procurement_.market;
  const config::PurchaseLimits& limits = market.purchase().limits();
  std::set<std::string> unquoted;
  std::set<std::string> unrated;
  for (const Item& item : std::span(market.items()).subspan(market.own_items())) {
    if (!item.is_quoted && !item.is_rented() && !item.offer->donated()) unquoted.insert(in_quotes(item.offer->name()));
    const auto is_default = [](const config::Citation& citation) {
      return lists(citation.of(), "tdp_watts") && citation.source().starts_with("default");
    };
    if ((limits.has_power_kw() || limits.has_cooling_kw()) &&
        std::ranges::any_of(find_element(market.description().devices(), item.device)->cite(), is_default))
      unrated.insert(item.device);
  }
  const bool are_all =
      std::ssize(unquoted) == market.purchase().offers_size() + market.purchase().catalogue().lots_size();
  return (unquoted.empty() ? ""
          : are_all        ? "Prices are estimates, not quotes. "
                           : fmt::format("The prices of {} are estimates, not quotes. ", fmt::join(unquoted, ", "))) +
         (unrated.empty() ? ""
                          : fmt::format("The power of {} is a guess; give its `tdp_watts`.", fmt::join(unrated, ", ")));
}

std::vector<std::string> ProcureWords::conditions() const {
  const World& world = procurement_.trials.nominal();
  std::vector<std::string> items;
  if (procurement_.best) add_flips(items);
  if (std::string peak = on_peak(); !peak.empty()) items.push_back(std::move(peak));
  if (procurement_.best) add_paybacks(items);
  std::map<std::string, std::vector<std::string>> ruled_out;
  std::vector<std::string> idle;
  bool needs_port = false;
  for (const Appraisal& offer : procurement_.offers) {
    if (!offer.is_feasible()) ruled_out[offer.reason()].push_back(in_quotes(offer.bid.name));
    if (offer.idles_while_jobs_wait()) {
      idle.push_back(fmt::format("{} ({} of their time; {} of the work can run there)", in_quotes(offer.bid.name),
                                 percent((*offer.last_year)["new_idle_while_jobs_wait"].own.mean()),
                                 percent(offer.reach)));
    }
    needs_port = needs_port || (offer.standing.value.costs[kPorting] > 0 && offer.is_feasible());
  }
  for (const auto& [reason, names] : ruled_out)
    items.push_back(fmt::format("Ruled out: {}. {}{}.", fmt::join(names, ", "),
                                names.size() > 1 ? "For each, " : "The reason: ", reason));
  if (!idle.empty()) {
    items.push_back(fmt::format(
        "Warning: in the last year new nodes idle while jobs wait, with {}. Jobs may be kept off them by `joins`, "
        "`movers`, porting, their size, a time limit that they would pass there, or limits that do not grow.",
        fmt::join(idle, ", ")));
  }
  items.push_back(fmt::format(
      "Assumed: demand grows {} a year for {}{}. {}{}", percent(world.growth), counted(world.years(), "year"),
      needs_port
          ? fmt::format(", and {} of the users port their codes to a second architecture", percent(world.ported_share))
          : "",
      procurement_.unmodelled_share > 0
          ? fmt::format("{} of the work is of no known application, and {}. ", percent(procurement_.unmodelled_share),
                        kUnknownWorkPhrases.at(world.unknown_work))
          : "",
      on_estimates()));
  items.back().resize(trim(items.back()).size());
  if (std::ranges::any_of(procurement_.market.items(),
                          [](const Item& item) { return item.offer == nullptr && is_stand_in(item.device); })) {
    items.emplace_back(
        "Warning: some of the site's own devices are stand-ins, so speed-ups over them, their power and their weights "
        "are guesses. `tercel show slurm.conf` prints a site file in which to name them.");
  }
  if (procurement_.fixed_share > 0.05) {
    items.push_back(percent(procurement_.fixed_share) +
                    " of the work timed out, was cancelled or was interactive, and so is no shorter on faster nodes. "
                    "If it would be, set `projection.fixed_states` to \"none\".");
  }
  items.insert(items.end(), procurement_.notes.begin(), procurement_.notes.end());
  std::vector<const Comparison*> shown{&*procurement_.unchanged.last_year};
  if (procurement_.best && procurement_.offers[*procurement_.best].last_year->id != shown[0]->id)
    shown.push_back(&*procurement_.offers[*procurement_.best].last_year);
  for (std::string& warning : warnings_on(runner_, shown)) items.push_back(std::move(warning));
  return items;
}

}  // namespace tercel
