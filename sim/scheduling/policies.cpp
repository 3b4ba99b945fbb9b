#include "sim/scheduling/policies.h"

#include "sim/scheduling/earliest_finish.h"
#include "sim/scheduling/limit_gate.h"
#include "sim/scheduling/power_cap.h"
#include "sim/scheduling/schedulers.h"

namespace tercel {

SitePolicies::SitePolicies(const Platform& platform, const Requests& requests)
    : priority_(std::make_unique<SubmissionOrder>()), placement_(make_placement(platform)) {
  switch (platform.scheduler.kind) {
    case SchedulerSettings::Kind::kFcfs:
      scheduler_ = make_fcfs(*priority_, *placement_);
      break;
    case SchedulerSettings::Kind::kEasy:
      scheduler_ = make_easy(*priority_, *placement_);
      break;
    case SchedulerSettings::Kind::kConservative:
      scheduler_ = make_conservative(*priority_, *placement_, platform.scheduler.plan_depth);
      break;
  }
  if (!platform.limits.empty()) gates_.push_back(std::make_unique<LimitGate>(platform, requests));
  if (platform.energy.power_cap != kUnlimited) gates_.push_back(std::make_unique<PowerCap>(platform, requests));
  if (platform.scheduler.placement == SchedulerSettings::Placement::kEarliestFinish)
    gates_.push_back(std::make_unique<EarliestFinish>());
}

Policies SitePolicies::borrow() const {
  Policies policies{*scheduler_};
  for (const auto& gate : gates_) policies.gates.push_back(gate.get());
  return policies;
}

std::string_view name_of(SchedulerSettings::Kind kind) {
  constexpr std::array<std::string_view, 3> kNames{"easy", "fcfs", "conservative"};
  return kNames.at(static_cast<size_t>(kind));
}

}  // namespace tercel
