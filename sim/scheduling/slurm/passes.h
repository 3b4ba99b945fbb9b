#pragma once

#include <vector>

#include "sim/scheduling/queue.h"
#include "sim/scheduling/regions.h"
#include "sim/scheduling/slurm/plan.h"

namespace tercel {

/// Slurm's two ways to walk the queue. docs/slurm.md states them.
class Passes {
 public:
  struct Parts {
    const Placement& placement;
    Queue& queue;
    Preemption& preemption;
    const Consecutive& choice;
  };
  Passes(const Platform& platform, const Requests& requests, const Parts& parts);

  void note_start(const Cluster& cluster, const Attempt& attempt) {
    ++started_;
    forecast_.note_start(cluster, attempt);
  }
  void note_release(const Attempt& attempt) { forecast_.note_release(attempt); }

  /// Starts jobs in order. One that does not fit closes its partition's nodes.
  void run_main(const Cluster& cluster, Decisions& decisions, size_t depth);

  /// The plan is forgotten afterwards, so only starts matter: a job is planned only when one behind it, on linked
  /// nodes, could otherwise start. True if the plan kept such a job waiting, which time alone may change.
  bool run_backfill(const Cluster& cluster, Decisions& decisions);

  Hindrance hindrance_to(const Cluster& cluster, OptionId wanted);

 private:
  using Waiting = Queue::Waiting;
  enum class Fit { kNo, kNow, kByPreemption };
  /// What a backfill pass has tested so far.
  struct Tested {
    size_t all = 0;
    bool has_plan_refused = false;
    std::map<NameId, size_t> by_user;
    std::map<int, size_t> by_partition;
  };

  /// An option that a backfill pass has gone by, and how many jobs it had started by then.
  struct Passed {
    OptionId option;
    Queue::Kind* kind;
    Need need;
    size_t starts;
  };
  /// The most that a job ahead could find on a node, and for how long before it is reserved.
  struct Room {
    NodeId node;
    Duration length;
    Resources free;
  };
  struct Ahead {
    std::vector<Passed> options;
    size_t planned = 0;
  };

  /// Leaves in `holders_` the nodes that it could have, once `close` has taken out others.
  template <class Close>
  Fit fit_of(const Cluster& cluster, const Shape& shape, Duration length, Close close);
  /// The same for a shape that may be split, without preemption.
  template <class Close>
  bool fits_in_parts(const Cluster& cluster, const Shape& shape, Duration length, Close close);
  /// Whether one of its kind that needs no more has been refused in this pass.
  [[nodiscard]] bool is_refused(const Queue::Kind& kind, const Need& need) const;
  Fit fit_in_plan(const Cluster& cluster, Queue::Kind& kind, const Need& need);
  void start(const Cluster& cluster, Decisions& decisions, OptionId option);

  /// Drops kinds whose smallest option `cannot_start`, until it finds one that might. Without preemption, a pass is
  /// over when no kind is left.
  template <class CannotStart>
  bool has_candidate(CannotStart cannot_start);

  void begin_backfill();
  size_t& planned_of(NameId array);
  /// Counts it against its user and partition. True if one of those, or its array, has had its share of the pass.
  bool is_past_share(const Cluster& cluster, const Waiting& waiting);
  const Waiting* next_to_test(const Cluster& cluster);
  /// Finds the last unplanned option before `end` that could be planned on one of `holders_` to begin within `length`,
  /// and returns the index after it.
  size_t end_of_competitors(const Cluster& cluster, const Ahead& ahead, size_t end, Duration length);
  /// Plans the jobs that are ahead of the option, and stops as soon as they leave it no room.
  Fit fit_after_those_ahead(const Cluster& cluster, const Waiting& waiting);
  void leave_waiting(const Cluster& cluster, const Waiting& waiting);

  const SlurmSettings& settings_;
  Parts parts_;
  Forecast forecast_;
  BackfillPlan plan_;
  NodeSet holders_;
  NodeSet closed_;
  std::vector<NodeId> chosen_;
  std::vector<Room> rooms_;

  /// Shapes of different regions cannot affect each other's plans.
  Regions regions_;
  /// By region.
  std::vector<Ahead> ahead_;
  /// Since the pass began.
  size_t started_ = 0;
  /// By kind, in this pass.
  std::vector<std::vector<Need>> refused_;
  std::vector<uint32_t> kinds_refused_;
  Queue::Kinds candidates_;
  Tested tested_;
  /// By array: the last pass that left any of its tasks waiting, and how many.
  std::vector<std::pair<uint64_t, size_t>> planned_by_array_;
  uint64_t passes_ = 0;
};

}  // namespace tercel
