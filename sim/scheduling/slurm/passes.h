#pragma once

#include <vector>

#include "sim/scheduling/slurm/lanes.h"
#include "sim/scheduling/slurm/plan.h"

namespace tercel {

/// Slurm's two ways to walk the queue. docs/slurm.md states them.
class Passes {
 public:
  struct Parts {
    const Placement& placement;
    Lanes& lanes;
    Calendar& calendar;
    Preemption& preemption;
    const Consecutive& choice;
  };
  Passes(const Platform& platform, const Requests& requests, const Parts& parts);

  /// Starts jobs in order. One that does not fit closes its partition's nodes.
  void run_main(const Cluster& cluster, Decisions& decisions, size_t depth);

  /// The plan is forgotten afterwards, so only starts matter: a job is planned only when one behind it, on linked
  /// nodes, could otherwise start. True if the plan kept such a job waiting, which time alone may change.
  bool run_backfill(const Cluster& cluster, Decisions& decisions);

  Hindrance hindrance_to(const Cluster& cluster, OptionId wanted);

 private:
  enum class Fit { kNo, kNow, kByPreemption };
  /// What a backfill pass has tested so far.
  struct Tested {
    size_t all = 0;
    size_t started = 0;
    bool has_plan_refused = false;
    std::map<NameId, size_t> by_user;
    std::map<int, size_t> by_partition;
    std::map<NameId, size_t> planned_by_array;
  };

  /// Leaves in `holders_` the nodes that it could have, once `close` has taken out others.
  template <class Close>
  Fit fit_of(const Cluster& cluster, OptionId option, Close close);
  Fit fit_in_plan(const Cluster& cluster, OptionId option);
  void start(const Cluster& cluster, Decisions& decisions, OptionId option);

  /// Without preemption a pass is over, or need not begin, when no waiting shape that fits is left.
  bool find_hopefuls(const Cluster& cluster);
  /// Drops those that no longer fit or that are `hopeless`, until it comes to one that is neither.
  template <class Hopeless>
  bool has_hopeful(const Cluster& cluster, Hopeless hopeless);

  void begin_backfill();
  std::optional<OptionId> next_to_test(const Cluster& cluster);
  /// Plans the jobs ahead for as long as the option would still fit.
  Fit fit_after_those_ahead(const Cluster& cluster, OptionId option);
  void leave_waiting(const Cluster& cluster, OptionId option);

  const SlurmSettings& settings_;
  Parts parts_;
  Forecast forecast_;
  BackfillPlan plan_;
  NodeSet holders_;
  NodeSet closed_;
  std::vector<NodeId> chosen_;

  /// By shape: shapes that no chain of common nodes links cannot affect each other's plans.
  std::vector<uint32_t> regions_;
  /// By region: the options that this pass has gone by, and how many of them are planned.
  std::vector<std::pair<std::vector<OptionId>, size_t>> ahead_;
  /// By shape: the pass in which it was last refused, and the shortest length that was.
  std::vector<std::pair<uint64_t, Duration>> refused_;
  /// Each with its least estimate.
  std::vector<std::pair<ShapeId, Duration>> hopefuls_;
  uint64_t pass_ = 0;
  Tested tested_;
};

}  // namespace tercel
