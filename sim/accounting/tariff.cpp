#include "sim/accounting/tariff.h"

#include <cmath>

#include "sim/accounting/power.h"

namespace tercel {
namespace {

using Parts = boost::container::small_vector<const Usage::Part*, 2>;

/// Keeps an amount that is whole on paper from being rounded the wrong way in binary.
constexpr double kRoundingSlack = 1e-9;

constexpr Metered kAnHour{std::chrono::hours(1)};

Parts parts_of(const Usage& usage) {
  Parts parts;
  for (const Usage::Part& part : usage.parts) parts.push_back(&part);
  return parts;
}

double nodes_in(const Parts& parts) {
  double nodes = 0;
  for (const Usage::Part* part : parts) nodes += part->nodes;
  return nodes;
}

bool applies(const Condition& when, const Usage& usage, const Usage::Part& part) {
  return when.partitions[usage.partition] && when.qos[usage.qos] && when.node_types[part.node_type] &&
         usage.nodes >= when.min_nodes && (when.holding < 0 || part.asked[when.holding] > 0);
}

bool applies(const Multiplier& multiplier, const Usage& usage, const Parts& parts) {
  return std::ranges::any_of(parts, [&](const Usage::Part* part) { return applies(multiplier.when, usage, *part); });
}

double factor_of(const Multiplier& multiplier, const Metered& run) {
  return multiplier.factor * (multiplier.by_time.empty() ? 1 : multiplier.by_time.mean(run.start, run.length));
}

double amount_in(const Usage::Part& part, const Measure& measure, const Platform& platform) {
  switch (measure.kind) {
    case Measure::Kind::kNodes:
      return part.nodes;
    case Measure::Kind::kNodeShare:
      return node_share(platform, part);
    case Measure::Kind::kPackedNodes:
      return part.nodes / std::max(1.0, std::floor(part.nodes / node_share(platform, part) + kRoundingSlack));
    default:
      return part.held[measure.resource];
  }
}

double amount_in(const Parts& parts, const Measure& measure, const Platform& platform, const Usage& usage) {
  if (measure.kind == Measure::Kind::kJobs) return nodes_in(parts) / usage.nodes;
  if (measure.kind == Measure::Kind::kCounted || (measure.counted >= 0 && usage.states_models))
    return usage.counted.empty() ? 0 : usage.counted[measure.counted] * (nodes_in(parts) / usage.nodes);
  if (usage.holds_shards && measure.is_gres && measure.resource == kGpus) return 0;
  double amount = 0;
  for (const Usage::Part* part : parts) amount += measure.shares[part->node_type] * amount_in(*part, measure, platform);
  // Thirds of a whole amount must add up to it again.
  return (parts.size() > 1 || measure.counted >= 0) && std::abs(amount - std::round(amount)) < kRoundingSlack * amount
             ? std::round(amount)
             : amount;
}

double total_of(std::span<const Term> terms, const Parts& parts, const Platform& platform, const Usage& usage,
                ChargeItem* item) {
  double total = 0;
  for (const Term& term : terms) {
    const double amount = amount_in(parts, platform.measures[term.measure], platform, usage);
    const double units =
        term.weight * (term.round_up ? std::ceil(amount / term.per - kRoundingSlack) : amount / term.per);
    if (item != nullptr) item->lines.push_back({&term, amount, units});
    total += units;
  }
  return total;
}

/// The one tariff rule, for the parts that a rate covers.
double exact_units_of(const Rate& rate, const Parts& parts, const Platform& platform, const Usage& usage,
                      ChargeItem* item) {
  double units = 0;
  for (const std::vector<Term>& group : rate.largest)
    units = std::max(units, total_of(group, parts, platform, usage, item));
  units += total_of(rate.sum, parts, platform, usage, item);
  return std::min(std::max(units, rate.min_units), rate.max_units_per_node * nodes_in(parts));
}

bool goes_by_energy(const Rate& rate) { return rate.per_kwh != 0 || rate.per_kg_co2 != 0; }

}  // namespace

Charger::Charger(const Platform& platform, const Usage& usage, std::vector<ChargeItem>* items)
    : platform_(&platform), nodes_(usage.nodes) {
  // Each part falls under the last rate that applies to it.
  Parts uncharged = parts_of(usage);
  for (size_t i = platform.tariff.rates.size(); i-- > 0 && !uncharged.empty();) {
    const Rate& rate = platform.tariff.rates[i];
    const auto first = std::partition(uncharged.begin(), uncharged.end(),
                                      [&](const Usage::Part* part) { return !applies(rate.when, usage, *part); });
    if (first == uncharged.end()) continue;
    const Parts covered(first, uncharged.end());
    uncharged.erase(first, uncharged.end());
    Share& share = shares_.emplace_back();
    share.rate = &rate;
    share.nodes = nodes_in(covered);
    share.exact_units = exact_units_of(rate, covered, platform, usage,
                                       items != nullptr ? &items->emplace_back(ChargeItem{&rate}) : nullptr);
    for (const Multiplier& multiplier : platform.tariff.multipliers) {
      if (applies(multiplier, usage, covered)) share.multipliers.push_back(&multiplier);
    }
    if (goes_by_energy(rate)) busy_watts_ = power_of(platform, usage).busy;
  }
}

double Charger::kwh(const Share& share, const Metered& run) const {
  if (!goes_by_energy(*share.rate)) return 0;
  return run.joules.value_or(busy_watts_ * in_seconds(run.length)) / kJoulesPerKWh * share.nodes / nodes_;
}

double Charger::kilograms(const Share& share, const Metered& run) const {
  if (share.rate->per_kg_co2 == 0) return 0;
  return kwh(share, run) * platform_->energy.pue * platform_->energy.carbon.mean(run.start, run.length);
}

double Charger::charge(const Share& share, double units, const Metered& run, Duration least) const {
  const Rate& rate = *share.rate;
  double factor = 1;
  for (const Multiplier* multiplier : share.multipliers) factor *= factor_of(*multiplier, run);
  return rate.price * units * factor * in_hours(std::max(run.length, least)) +
         factor * (rate.per_kwh * kwh(share, run) + rate.per_kg_co2 * kilograms(share, run));
}

double Charger::charge(const Metered& run) const {
  double total = 0;
  for (const Share& share : shares_) total += charge(share, share.units(), run, share.rate->min_time);
  return total;
}

void Charger::itemise(const Metered& run, std::vector<ChargeItem>& items) const {
  for (size_t i = 0; i < shares_.size(); ++i) {
    const Share& share = shares_[i];
    ChargeItem& item = items[i];
    item.exact_units = share.exact_units;
    item.units = share.units();
    item.kilograms = kilograms(share, run);
    for (const Multiplier* multiplier : share.multipliers)
      item.multipliers.emplace_back(multiplier, factor_of(*multiplier, run));
    item.charge = charge(share, item.units, run, share.rate->min_time);
  }
}

double Charger::units() const {
  double total = 0;
  for (const Share& share : shares_) total += share.units();
  return total;
}

double Charger::hourly_charge(bool is_truncated) const {
  double total = 0;
  for (const Share& share : shares_)
    total += charge(share, is_truncated ? share.units() : share.exact_units, kAnHour, {});
  return total;
}

double charge_for(const Platform& platform, const Usage& usage, const Metered& run) {
  return Charger(platform, usage).charge(run);
}

std::vector<ChargeItem> itemise(const Platform& platform, const Usage& usage, const Metered& run) {
  std::vector<ChargeItem> items;
  Charger(platform, usage, &items).itemise(run, items);
  return items;
}

double billing_of(const Platform& platform, const Usage& usage) { return Charger(platform, usage).units(); }

double usage_rate_of(const Platform& platform, const Usage& usage) {
  return Charger(platform, usage).hourly_charge(false);
}

double multiplier_of(const Platform& platform, const Usage& usage) {
  double factor = 1;
  for (const Multiplier& multiplier : platform.tariff.multipliers)
    factor *= applies(multiplier, usage, parts_of(usage)) ? factor_of(multiplier, kAnHour) : 1;
  return factor;
}

double amount_of(const Platform& platform, int measure, const Usage& usage) {
  switch (platform.measures[measure].kind) {
    case Measure::Kind::kBilling:
      return billing_of(platform, usage);
    case Measure::Kind::kCharge:
      return Charger(platform, usage).hourly_charge(true);
    default:
      return amount_in(parts_of(usage), platform.measures[measure], platform, usage);
  }
}

}  // namespace tercel
