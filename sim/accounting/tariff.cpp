#include "sim/accounting/tariff.h"

#include <cmath>

namespace tercel {
namespace {

using Parts = boost::container::small_vector<const Usage::Part*, 2>;

/// Keeps an amount that is whole on paper from being rounded the wrong way in binary.
constexpr double kRoundingSlack = 1e-9;

bool applies(const Condition& when, const Usage& usage, const Usage::Part& part) {
  return when.partitions[usage.partition] && when.qos[usage.qos] && when.node_types[part.node_type] &&
         usage.nodes >= when.min_nodes;
}

double total_of(std::span<const Term> terms, const Platform& platform, const Parts& parts) {
  double total = 0;
  for (const Term& term : terms) {
    double amount = 0;
    for (const Usage::Part* part : parts) {
      if (!term.node_types[part->node_type]) continue;
      amount += term.measure == Term::Measure::kNodes       ? part->nodes
                : term.measure == Term::Measure::kNodeShare ? node_share(platform, *part)
                                                            : part->held[term.resource];
    }
    total += term.weight * (term.round_up ? std::ceil(amount / term.per - kRoundingSlack) : amount / term.per);
  }
  return total;
}

double charge_at(const Rate& rate, const Platform& platform, const Usage& usage, const Parts& parts, Duration length,
                 double joules) {
  double units = 0;
  for (const std::vector<Term>& group : rate.largest) units = std::max(units, total_of(group, platform, parts));
  units += total_of(rate.sum, platform, parts);
  double nodes = 0;
  for (const Usage::Part* part : parts) nodes += part->nodes;
  units = std::min(std::max(units, rate.min_units), rate.max_units_per_node * nodes);
  if (rate.truncate) units = std::floor(units + kRoundingSlack);

  double charge = rate.price * units * in_hours(std::max(length, rate.min_time)) +
                  rate.per_kwh * joules / kJoulesPerKWh * nodes / usage.nodes;
  for (const Multiplier& multiplier : platform.tariff.multipliers) {
    const auto is_covered = [&](const Usage::Part* part) { return applies(multiplier.when, usage, *part); };
    if (std::ranges::any_of(parts, is_covered)) charge *= multiplier.factor;
  }
  return charge;
}

}  // namespace

double charge_for(const Platform& platform, const Usage& usage, Duration length, double joules) {
  Parts uncharged;
  for (const Usage::Part& part : usage.parts) uncharged.push_back(&part);
  double charge = 0;
  for (size_t i = platform.tariff.rates.size(); i-- > 0;) {
    const Rate& rate = platform.tariff.rates[i];
    const auto covered = std::partition(uncharged.begin(), uncharged.end(),
                                        [&](const Usage::Part* part) { return !applies(rate.when, usage, *part); });
    if (covered == uncharged.end()) continue;
    charge += charge_at(rate, platform, usage, Parts(covered, uncharged.end()), length, joules);
    uncharged.erase(covered, uncharged.end());
  }
  return charge;
}

}  // namespace tercel
