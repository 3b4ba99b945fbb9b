#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "sim/engine/arrivals.h"
#include "sim/engine/jobs.h"
#include "sim/engine/pacer.h"
#include "sim/engine/power_saver.h"
#include "sim/engine/scheduler.h"

namespace tercel {

/// Borrowed for one replay, which uses up their state.
struct Policies {
  Scheduler& scheduler;
  std::vector<Gate*> gates;
  /// By default jobs arrive when they are eligible.
  Arrivals* arrivals = nullptr;
  /// By default they take their recorded time.
  Pacer* pacer = nullptr;
  /// Another policy that follows the replay, such as the priority.
  Observer* follower = nullptr;
  /// Called when all of an instant is done.
  std::function<void(const Cluster&)> after_instant;
  /// Decides when nodes fail.
  uint64_t seed = 0;
};

struct Outcome {
  size_t finished = 0;
  size_t rejected = 0;
  /// Still waiting when nothing more could happen, each with the objection of a gate, if one held it.
  std::map<JobId, std::string> stranded;
  std::vector<Sleep> sleeps;
};

/// Runs the jobs on the platform. It does no I/O and keeps no global state.
Outcome replay(const Platform& platform, const Jobs& jobs, const Policies& policies, Observer& observer);

}  // namespace tercel
