#pragma once

#include "sim/studies/runner.h"

namespace tercel {

/// How users answer a change of capacity. docs/demand.md explains each.
enum class DemandScenario { kSameJobs, kUsersWait, kFillsCapacity };
inline constexpr std::array kDemandScenarios{DemandScenario::kSameJobs, DemandScenario::kUsersWait,
                                             DemandScenario::kFillsCapacity};

/// As results name it, such as `users_wait`.
std::string_view key_of(DemandScenario scenario);

/// Whether the study's jobs can wait for each other's results; if not, a finding says why.
bool can_have_feedback(const Prepared& prepared, const config::Workload& workload, Findings& findings);

/// The work that a site could do for each group of jobs: those of one partition, with accelerators or without. Each
/// node counts at its speed for the job, and is shared among all the work that can use it.
class CapacityByGroup {
 public:
  explicit CapacityByGroup(const Prepared& prepared);

  /// By group, the factor on demand that would load this site as heavily as `today`'s is loaded. Groups whose capacity
  /// differs by under 1% are left out.
  [[nodiscard]] std::vector<config::Workload::Load> loads_over(const CapacityByGroup& today) const;

 private:
  std::map<std::pair<std::string, bool>, double> capacities_;
};

/// The variant under that scenario, with a name of its own. `loads` are those that fill its capacity.
Variant variant_under(DemandScenario scenario, Variant variant, const std::vector<config::Workload::Load>& loads);

}  // namespace tercel
