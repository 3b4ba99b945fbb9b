#include "sim/scheduling/policies.h"

#include "sim/custom/custom.h"
#include "sim/scheduling/budget_gate.h"
#include "sim/scheduling/chooser.h"
#include "sim/scheduling/limit_gate.h"
#include "sim/scheduling/multifactor.h"
#include "sim/scheduling/orders.h"
#include "sim/scheduling/power_cap.h"
#include "sim/scheduling/schedulers.h"

namespace tercel {

SitePolicies::SitePolicies(const Platform& platform, const Requests& requests, uint64_t seed)
    : priority_(std::make_unique<SubmissionOrder>()), placement_(make_placement(platform)) {
  if (platform.scheduler.is_by_priority()) {
    priority_ = std::make_unique<Multifactor>(platform.seen_by(Route::kFairShare), requests);
  } else if (platform.scheduler.order != SchedulerSettings::Order::kSubmission) {
    priority_ = std::make_unique<ScoredOrder>(platform);
  }
  if (!platform.budgets.empty()) {
    auto budgets = std::make_unique<BudgetGate>(platform.seen_by(Route::kBudgets), requests);
    budgets_ = budgets.get();
    gates_.push_back(std::move(budgets));
  }
  if (!platform.limits.empty())
    gates_.push_back(std::make_unique<LimitGate>(platform.seen_by(Route::kBudgets), requests));
  if (platform.energy.power_cap != kUnlimited) gates_.push_back(std::make_unique<PowerCap>(platform, requests));
  const bool picks_earliest = platform.scheduler.placement == SchedulerSettings::Placement::kEarliestFinish;
  if (picks_earliest || !requests.charge_elsewhere.empty()) gates_.push_back(std::make_unique<Chooser>(picks_earliest));
  const bool is_plain = gates_.empty() && !platform.scheduler.is_by_priority() &&
                        platform.scheduler.order == SchedulerSettings::Order::kSubmission &&
                        !platform.scheduler.backfills_shortest_first;
  switch (platform.scheduler.kind) {
    case SchedulerSettings::Kind::kFcfs:
      scheduler_ = make_fcfs(*priority_, *placement_);
      break;
    case SchedulerSettings::Kind::kEasy:
      scheduler_ = is_plain && only_counts_cores(platform, requests)
                       ? make_pool_easy()
                       : make_easy(*priority_, *placement_, platform.scheduler.backfills_shortest_first);
      break;
    case SchedulerSettings::Kind::kConservative:
      scheduler_ = make_conservative(*priority_, *placement_, platform.scheduler.plan_depth);
      break;
    case SchedulerSettings::Kind::kClassicalConservative:
      scheduler_ = make_classical_conservative();
      break;
    case SchedulerSettings::Kind::kCustom:
      scheduler_ = make_custom(platform.scheduler.custom, *placement_, seed);
      break;
    case SchedulerSettings::Kind::kSlurm:
      scheduler_ = make_slurm(platform, requests, *priority_, *placement_, seed);
      break;
  }
}

std::map<std::string, Time> SitePolicies::exhausted_budgets() const {
  return budgets_ != nullptr ? budgets_->exhausted() : std::map<std::string, Time>();
}

Policies SitePolicies::borrow() const {
  Policies policies{.scheduler = *scheduler_, .follower = priority_->listens() ? priority_.get() : nullptr};
  for (const auto& gate : gates_) policies.gates.push_back(gate.get());
  return policies;
}

std::string name_of(const SchedulerSettings& settings) {
  constexpr std::array kKinds{"easy", "fcfs", "conservative", "slurm", "classical_conservative", "custom"};
  constexpr std::array kOrders{"", "", "SJF ", "smallest-area ", "WFP3 "};
  constexpr std::array kEstimates{"", "predicting ", "clairvoyant "};
  return std::string(kEstimates.at(static_cast<size_t>(settings.estimate))) +
         kOrders.at(static_cast<size_t>(settings.order)) +
         (settings.custom.policy.empty() ? kKinds.at(static_cast<size_t>(settings.kind)) : settings.custom.policy) +
         (settings.backfills_shortest_first ? "-SJBF" : "");
}

}  // namespace tercel
