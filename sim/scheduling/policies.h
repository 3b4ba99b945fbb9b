#pragma once

#include <memory>

#include "sim/engine/replay.h"
#include "sim/scheduling/placement.h"
#include "sim/scheduling/priority.h"

namespace tercel {

class BudgetGate;
class FieldPath;

/// Owns the policies that a platform describes, for one replay.
class SitePolicies {
 public:
  SitePolicies(const Platform& platform, const Requests& requests, uint64_t seed = 0);
  [[nodiscard]] Policies borrow() const;
  [[nodiscard]] const Priority& priority() const { return *priority_; }
  /// After the replay: when each account whose budget ran out first met that. Names are in lower case.
  [[nodiscard]] std::map<std::string, Time> exhausted_budgets() const;

 private:
  std::unique_ptr<Priority> priority_;
  std::unique_ptr<Placement> placement_;
  uint64_t seed_;
  std::unique_ptr<Scheduler> scheduler_;
  std::vector<std::unique_ptr<Gate>> gates_;
  const BudgetGate* budgets_ = nullptr;
};

/// Fails at a setting that the scheduler would ignore, with which a study would compare it with itself.
void refuse_unheeded(const SchedulerSettings& settings, const FieldPath& path);

/// For a title: `easy`, `clairvoyant SJF fcfs`.
std::string name_of(const SchedulerSettings& settings);

/// What the site describes, but only Slurm's scheduler would heed, if it has another.
std::vector<std::string> ignored_by_scheduler(const Platform& platform);

}  // namespace tercel
