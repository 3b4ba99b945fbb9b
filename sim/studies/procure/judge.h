#pragma once

#include "sim/studies/procure/limits.h"

namespace tercel {

/// One bid against the unchanged site, or against nothing where keeping the site is itself an offer.
struct Standing {
  Value value;
  double lifetime_cost = 0;
  double added_work = 0;
  /// Empty if it is feasible.
  std::vector<Breach> breaches;

  [[nodiscard]] double cost_per_work() const { return added_work > 0 ? lifetime_cost / added_work : NAN; }
};

class Judge {
 public:
  explicit Judge(const Market& market);

  [[nodiscard]] bool is_against_nothing() const { return is_against_nothing_; }
  [[nodiscard]] Standing standing_of(const Bid& bid, const World& world, const Value& value,
                                     const Value& unchanged) const;
  /// By the objective; more is better.
  [[nodiscard]] double score_of(const Standing& standing) const;
  /// The feasible ones, best first. Of those within a thousandth of the best score, the cheapest leads.
  [[nodiscard]] std::vector<size_t> ranking_of(std::span<const Standing> standings) const;

 private:
  const Market& market_;
  bool is_against_nothing_ = false;
};

}  // namespace tercel
