#pragma once

#include <span>

#include "sim/engine/availability.h"
#include "sim/engine/gate.h"
#include "sim/engine/node_pool.h"
#include "sim/engine/running_jobs.h"

namespace tercel {

/// The state of a replay, as a scheduler may read it.
struct Cluster {
  const Platform& platform;
  const Requests& requests;
  std::span<Gate* const> gates;
  NodePool nodes;
  Availability availability;
  RunningJobs running;
  Time now;
  /// Counts the times at which a gate may have opened by itself, or nodes have opened or closed.
  uint64_t gate_openings = 0;

  /// Sets `holders` to the nodes that have room for a part of the option now, and are open for its estimate.
  void find_holders(OptionId option, NodeSet& holders) const {
    nodes.find_holders(requests.shape_of(option), holders);
    availability.close(requests.shape_of(option), now, requests.options[option].estimate, holders);
  }

  /// False once nothing runs, and the calendar has shown all its openings since the queue last changed at `since`.
  /// Asking to be woken after that would keep a replay with a recurring reservation going for ever.
  [[nodiscard]] bool may_yet_start(Time since) const {
    return !running.empty() || now <= availability.search_horizon(since);
  }
  /// The first gate's objection to starting the option now, if any has one.
  [[nodiscard]] std::optional<std::string_view> objection(OptionId option) const {
    for (const Gate* gate : gates) {
      if (const auto reason = gate->objection(option)) return reason;
    }
    return std::nullopt;
  }
};

struct Eviction {
  Ending ending = Ending::kPreempted;
  /// Until the job is queued again, which is after this pass at the soonest. None if it is lost.
  std::optional<Duration> requeue_after = Duration::zero();
};

/// Why a scheduler has not started an option that no gate holds. If the option lacks free nodes, the only cause that is
/// named is a reservation.
struct Hindrance {
  enum class Kind { kJobAhead, kPlannedJob, kReservation, kClosedNodes, kDepth, kTimer };
  Kind kind = Kind::kJobAhead;
  /// The planned job, or the reservation's index.
  uint32_t which = 0;
};

/// The units of a shape's `split` that one node is to hold.
struct UnequalPart {
  NodeId node = 0;
  int units = 0;
};

/// A scheduler's answers. Each is checked, then shows in the Cluster at once; an illegal one throws std::logic_error.
class Decisions {
 public:
  virtual void start(OptionId option, std::span<const NodeId> nodes) = 0;
  virtual void start_in_parts(OptionId option, std::vector<UnequalPart> parts) = 0;
  /// Ends a job that started before this instant. It loses the work since its last checkpoint, or all of it.
  virtual void preempt(JobId job, const Eviction& eviction) = 0;
  /// The same, but it keeps all its work, and is queued again after this pass. Wherever it next starts, it first spends
  /// the platform's `resume_time`.
  virtual void suspend(JobId job) = 0;
  /// Queues at once a job that would be queued after this pass, so that the pass can move it. False for any other.
  virtual bool recall(JobId job) = 0;
  /// Asks for a pass at a later time, which is skipped if no job is waiting or running by then.
  virtual void wake_at(Time time) = 0;

 protected:
  ~Decisions() = default;
};

/// Decides when jobs start. It is told an instant's events, then asked to decide.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  virtual void on_queued(const Cluster& cluster, JobId job) = 0;
  virtual void on_withdrawn(const Cluster& cluster, JobId job) = 0;
  /// The attempt stays where it is until it is released.
  virtual void on_started(const Cluster& /*cluster*/, const Attempt& /*attempt*/) {}
  /// It has outlived its estimate, and has a later `expected_end`.
  virtual void on_extended(const Cluster& /*cluster*/, const Attempt& /*attempt*/) {}
  /// The attempt's resources are free again.
  virtual void on_released(const Cluster& cluster, const Attempt& attempt) = 0;
  virtual void decide(const Cluster& cluster, Decisions& decisions) = 0;

  /// Asked between passes, for `explain`. It changes no decision.
  virtual Hindrance hindrance_to(const Cluster& /*cluster*/, OptionId /*option*/) { return {}; }
};

}  // namespace tercel
