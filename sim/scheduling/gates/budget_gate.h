#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/accounting/usage.h"
#include "sim/engine/scheduler.h"
#include "sim/scheduling/gates/tallies.h"
#include "sim/scheduling/usage_resets.h"

namespace tercel {

/// Follows what is spent from each budget. Once a budget has run out, it holds that budget's jobs. If the budget falls
/// back to another QOS, it holds only the usual options of jobs that are queued from then on, and lets in their
/// fallbacks.
class BudgetGate : public Gate {
 public:
  BudgetGate(const Platform& platform, const Requests& requests);

  void on_open(const Cluster& cluster) override { cluster_ = &cluster; }
  void on_past(const Attempt& attempt, Time end) override;
  void on_queued(JobId job, Time since) override;
  void on_start(const Attempt& attempt) override;
  void on_end(const Attempt& attempt, Time now, Ending ending) override;

  [[nodiscard]] std::optional<std::string_view> objection(OptionId option) const override;
  [[nodiscard]] uint64_t group_of(OptionId option) const override;
  [[nodiscard]] bool drifts() const override {
    return std::ranges::any_of(platform_.budgets, [&](const Budget& budget) { return can_decay(budget); });
  }
  Time next_opening() override;

  /// By account, in lower case: when a budget of its own first ran out, or was too short for a job.
  [[nodiscard]] std::map<std::string, Time> exhausted() const;

 private:
  struct Balance {
    double amount = 0;
    /// As of `since`.
    double spent = 0;
    Time since;
    /// For each hour, over the running jobs; and the same times each one's expected end, in hours.
    double rate = 0;
    double rate_times_end = 0;
    int running_jobs = 0;
    Time exhausted = kNever;
  };

  [[nodiscard]] bool can_decay(const Budget& budget) const {
    return budget.decays && (budget.amount > 0 || budget.of_use > 0) && platform_.priority.half_life > Duration::zero();
  }
  [[nodiscard]] double hourly(const Budget& budget, const Usage& usage) const;
  /// What is left at its end of a unit rate spent over `length`, and of what was spent before it.
  [[nodiscard]] std::pair<double, double> fading(const Budget& budget, Duration length) const;
  [[nodiscard]] double spent_now(uint32_t tally) const;
  [[nodiscard]] bool is_safe(const Budget& budget, OptionId option) const {
    return budget.is_safe || platform_.qos[requests_.shape_of(option).qos].is_safe;
  }
  [[nodiscard]] bool is_short(const Tallies::Entry& entry, OptionId option) const;
  [[nodiscard]] bool is_passed_over(OptionId option) const;
  void count(const Attempt& attempt, int sign);

  const Platform& platform_;
  const Requests& requests_;
  const Cluster* cluster_ = nullptr;
  UsageResets resets_{platform_.priority.resets, requests_.origin};
  Tallies tallies_;
  std::vector<uint32_t> groups_;
  std::vector<Balance> balances_;
  std::vector<std::string> reasons_;
  std::vector<bool> has_fallen_back_;
  /// By shape and budget: the least for an hour, on any nodes that it could get.
  mutable std::map<std::pair<ShapeId, uint32_t>, double> least_hourly_;
  /// Some budget has enough spent from it that decay may let a job in.
  bool is_decaying_ = false;
  Time opening_;
  /// The last time that anything was spent from a budget that resets.
  Time last_spending_;
};

}  // namespace tercel
