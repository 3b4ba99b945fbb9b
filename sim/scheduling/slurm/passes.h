#pragma once

#include <vector>

#include "sim/scheduling/regions.h"
#include "sim/scheduling/slurm/lanes.h"
#include "sim/scheduling/slurm/plan.h"

namespace tercel {

/// Slurm's two ways to walk the queue. docs/slurm.md states them.
class Passes {
 public:
  struct Parts {
    const Placement& placement;
    Lanes& lanes;
    Preemption& preemption;
    const Consecutive& choice;
  };
  Passes(const Platform& platform, const Requests& requests, const Parts& parts);

  void note_start(ShapeId shape, const Attempt& attempt) {
    regions_.note_start(shape);
    started_.push_back(&attempt);
  }
  void note_release(ShapeId shape) { regions_.note_release(shape); }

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
    bool has_plan_refused = false;
    std::map<NameId, size_t> by_user;
    std::map<int, size_t> by_partition;
    std::map<NameId, size_t> planned_by_array;
  };

  /// An option that a backfill pass has gone by, and how many jobs it had started by then.
  struct Passed {
    Passed(const Waiting& waiting, size_t started)
        : option(waiting.option), shape(waiting.shape), length(waiting.length), starts(started) {}
    OptionId option;
    ShapeId shape;
    Duration length;
    size_t starts;
  };
  struct Ahead {
    std::vector<Passed> options;
    size_t planned = 0;
  };

  /// Leaves in `holders_` the nodes that it could have, once `close` has taken out others.
  template <class Close>
  Fit fit_of(const Cluster& cluster, ShapeId shape, Duration length, Close close);
  /// The same for a shape that may be split, without preemption.
  template <class Close>
  bool fits_in_parts(const Cluster& cluster, const Shape& shape, Duration length, Close close);
  [[nodiscard]] bool is_refused(ShapeId shape, Duration length) const {
    return refused_[shape].first == pass_ && refused_[shape].second <= length;
  }
  Fit fit_in_plan(const Cluster& cluster, ShapeId shape, Duration length);
  void start(const Cluster& cluster, Decisions& decisions, OptionId option);

  /// Without preemption a pass is over, or need not begin, when no waiting shape that fits is left.
  bool find_hopefuls(const Cluster& cluster);
  /// Drops those that are `hopeless`, until it comes to one that is not.
  template <class Hopeless>
  bool has_hopeful(Hopeless hopeless);

  void begin_backfill();
  /// Counts it against its user and partition. True if one of those, or its array, has had its share of the pass.
  bool is_past_share(const Cluster& cluster, const Waiting& waiting);
  const Waiting* next_to_test(const Cluster& cluster);
  /// The index after the last unplanned option before `end` that could be planned on any of `holders_` sooner than
  /// they are reserved already.
  size_t end_of_rivals(const Cluster& cluster, const Ahead& ahead, size_t end);
  /// Plans the jobs ahead for as long as the option would still fit.
  Fit fit_after_those_ahead(const Cluster& cluster, const Waiting& waiting);
  void leave_waiting(const Cluster& cluster, const Waiting& waiting);

  const SlurmSettings& settings_;
  Parts parts_;
  Forecast forecast_;
  BackfillPlan plan_;
  NodeSet holders_;
  NodeSet closed_;
  std::vector<NodeId> chosen_;

  /// Shapes of different regions cannot affect each other's plans.
  Regions regions_;
  /// By region.
  std::vector<Ahead> ahead_;
  /// Since the pass began.
  std::vector<const Attempt*> started_;
  /// By shape: the pass in which it was last refused, and the shortest length that was.
  std::vector<std::pair<uint64_t, Duration>> refused_;
  /// Each with its least estimate.
  std::vector<std::pair<ShapeId, Duration>> hopefuls_;
  uint64_t pass_ = 0;
  Tested tested_;
};

}  // namespace tercel
