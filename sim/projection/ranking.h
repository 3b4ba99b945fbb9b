#pragma once

#include <algorithm>
#include <span>

namespace tercel {

/// What one way of running a job would take.
struct Quote {
  double seconds = 0;
  double charge = 0;
  double joules = 0;
};

enum class Goal { kCharge, kTime, kEnergy };

/// The index of the best. Among those within `tolerance` of the least the fastest wins, or for kTime
/// the cheapest; by default a tenth, which is within the models' error. Requires at least one.
inline size_t best_of(std::span<const Quote> quotes, Goal goal, double tolerance = 0.1) {
  const auto first = goal == Goal::kCharge ? &Quote::charge : goal == Goal::kTime ? &Quote::seconds : &Quote::joules;
  const auto second = goal == Goal::kTime ? &Quote::charge : &Quote::seconds;
  const double near = (1 + tolerance) * std::ranges::min(quotes, {}, first).*first;
  const auto order = [&](const Quote& quote) { return std::pair(quote.*first > near, quote.*second); };
  return std::ranges::min_element(quotes, {}, order) - quotes.begin();
}

}  // namespace tercel
