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
  double amount = 0;
  for (const Usage::Part* part : parts) amount += measure.shares[part->node_type] * amount_in(*part, measure, platform);
  // Thirds of a whole amount must add up to it again.
  return (parts.size() > 1 || measure.counted >= 0) && std::abs(amount - std::round(amount)) < kRoundingSlack * amount
             ? std::round(amount)
             : amount;
}

/// The one tariff rule, for the parts that a rate covers.
class Reckoning {
 public:
  /// `item`, if given, is told the terms.
  Reckoning(const Platform& platform, const Usage& usage, const Rate& rate, const Parts& parts, const Metered& run,
            ChargeItem* item)
      : platform_(platform), usage_(usage), rate_(rate), parts_(parts), run_(run), item_(item) {
    for (const std::vector<Term>& group : rate.largest) exact_units_ = std::max(exact_units_, total_of(group));
    exact_units_ += total_of(rate.sum);
    exact_units_ = std::min(std::max(exact_units_, rate.min_units), rate.max_units_per_node * nodes_in(parts));
    for (const Multiplier& multiplier : platform.tariff.multipliers) {
      if (!applies(multiplier, usage, parts)) continue;
      const double factor = factor_of(multiplier, run);
      factor_ *= factor;
      if (item != nullptr) item->multipliers.emplace_back(&multiplier, factor);
    }
  }

  [[nodiscard]] double exact_units() const { return exact_units_; }
  /// Slurm truncates the binary sum, with no slack: 0.29 x 100 gives 28.
  [[nodiscard]] double units() const { return rate_.truncate ? std::floor(exact_units_) : exact_units_; }
  [[nodiscard]] double kilograms() const {
    return rate_.per_kg_co2 == 0 ? 0
                                 : kwh() * platform_.energy.pue * platform_.energy.carbon.mean(run_.start, run_.length);
  }
  [[nodiscard]] double charge(double units, Duration least = {}) const {
    return rate_.price * units * factor_ * in_hours(std::max(run_.length, least)) +
           factor_ * (rate_.per_kwh * kwh() + rate_.per_kg_co2 * kilograms());
  }
  [[nodiscard]] double charge() const { return charge(units(), rate_.min_time); }

 private:
  [[nodiscard]] double kwh() const {
    if (rate_.per_kwh == 0 && rate_.per_kg_co2 == 0) return 0;
    const double joules = run_.joules ? *run_.joules : power_of(platform_, usage_).busy * in_seconds(run_.length);
    return joules / kJoulesPerKWh * nodes_in(parts_) / usage_.nodes;
  }

  [[nodiscard]] double total_of(std::span<const Term> terms) const {
    double total = 0;
    for (const Term& term : terms) {
      const double amount = amount_in(parts_, platform_.measures[term.measure], platform_, usage_);
      const double units =
          term.weight * (term.round_up ? std::ceil(amount / term.per - kRoundingSlack) : amount / term.per);
      if (item_ != nullptr) item_->lines.push_back({&term, amount, units});
      total += units;
    }
    return total;
  }

  const Platform& platform_;
  const Usage& usage_;
  const Rate& rate_;
  const Parts& parts_;
  const Metered& run_;
  ChargeItem* item_;
  double exact_units_ = 0;
  double factor_ = 1;
};

/// Calls `visit` with each rate that applies, and the parts for which it is the last to.
template <class Visit>
void for_each_rate(const Platform& platform, const Usage& usage, Visit visit) {
  Parts uncharged = parts_of(usage);
  for (size_t i = platform.tariff.rates.size(); i-- > 0 && !uncharged.empty();) {
    const Rate& rate = platform.tariff.rates[i];
    const auto covered = std::partition(uncharged.begin(), uncharged.end(),
                                        [&](const Usage::Part* part) { return !applies(rate.when, usage, *part); });
    if (covered == uncharged.end()) continue;
    visit(rate, Parts(covered, uncharged.end()));
    uncharged.erase(covered, uncharged.end());
  }
}

template <class Figure>
double total_over_rates(const Platform& platform, const Usage& usage, const Metered& run, Figure figure) {
  double total = 0;
  for_each_rate(platform, usage, [&](const Rate& rate, const Parts& parts) {
    total += figure(Reckoning(platform, usage, rate, parts, run, nullptr));
  });
  return total;
}

}  // namespace

double charge_for(const Platform& platform, const Usage& usage, const Metered& run) {
  return total_over_rates(platform, usage, run, [](const Reckoning& one) { return one.charge(); });
}

std::vector<ChargeItem> itemise(const Platform& platform, const Usage& usage, const Metered& run) {
  std::vector<ChargeItem> items;
  for_each_rate(platform, usage, [&](const Rate& rate, const Parts& parts) {
    ChargeItem& item = items.emplace_back(ChargeItem{&rate});
    const Reckoning reckoning(platform, usage, rate, parts, run, &item);
    item.exact_units = reckoning.exact_units();
    item.units = reckoning.units();
    item.kilograms = reckoning.kilograms();
    item.charge = reckoning.charge();
  });
  return items;
}

double billing_of(const Platform& platform, const Usage& usage) {
  return total_over_rates(platform, usage, kAnHour, [](const Reckoning& one) { return one.units(); });
}

double usage_rate_of(const Platform& platform, const Usage& usage) {
  return total_over_rates(platform, usage, kAnHour, [](const Reckoning& one) { return one.charge(one.exact_units()); });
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
      return total_over_rates(platform, usage, kAnHour, [](const Reckoning& one) { return one.charge(one.units()); });
    default:
      return amount_in(parts_of(usage), platform.measures[measure], platform, usage);
  }
}

}  // namespace tercel
