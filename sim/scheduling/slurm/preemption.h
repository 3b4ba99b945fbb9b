#pragma once

#include <map>
#include <set>
#include <vector>

#include "sim/engine/scheduler.h"
#include "sim/scheduling/consecutive.h"

namespace tercel {

/// Chooses victims as Slurm does, and stops them when their grace is over.
class Preemption {
 public:
  Preemption(const Platform& platform, const Requests& requests, const Consecutive& choice);

  void note_start(const Attempt& attempt);
  void note_release(const Attempt& attempt);

  /// Whether any job is running that one of this shape might preempt.
  [[nodiscard]] bool can_preempt(const Shape& shape) const;
  [[nodiscard]] bool may_displace(const Shape& shape, const Attempt& running, Time now) const;
  /// Sets `holders` to the nodes that would have room for the shape if all that it may displace were gone.
  void find_holders(const Cluster& cluster, const Shape& shape, NodeSet& holders);

  /// Gives notice to the victims that make room for the option on `allowed`, which is enough of those holders.
  void make_room(const Cluster& cluster, OptionId option, const NodeSet& allowed);
  /// Stops the victims whose time is up.
  void stop_due(const Cluster& cluster, Decisions& decisions);
  /// When that is next, or else when a job's exemption ends or a preemptor may try again.
  Time next_change(Time now);

 private:
  /// Victims are tried in this order.
  using Order = std::tuple<double, int, JobId>;

  [[nodiscard]] Preemptible terms_of(const Shape& victim) const;
  [[nodiscard]] Order order_of(const Attempt& attempt) const;
  /// Removes victims on trial until the shape fits, chooses its nodes, and returns how many that took.
  size_t try_in_order(const Cluster& cluster, const Shape& shape, const NodeSet& allowed,
                      const std::vector<const Attempt*>& victims);
  void clear_trial();
  /// True if the node has room for the shape once the victim's part is back.
  bool give_back(const NodePool& pool, const Shape& shape, const Attempt& victim, NodeId node);

  const Platform& platform_;
  const Requests& requests_;
  const Consecutive& choice_;
  std::map<Order, const Attempt*> preemptible_;
  /// The victims that have had notice, with when they must stop; and when each preemptor may next choose victims.
  std::map<JobId, std::pair<Time, const Attempt*>> notified_;
  std::map<JobId, Time> next_tries_;
  std::set<Time> changes_;

  std::vector<Resources> returned_;
  std::vector<NodeId> touched_;
  NodeSet holders_;
  std::vector<NodeId> chosen_;
};

}  // namespace tercel
