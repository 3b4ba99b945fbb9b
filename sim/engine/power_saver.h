#pragma once

#include <set>
#include <vector>

#include "platforms/platform.h"
#include "sim/engine/node_pool.h"

namespace tercel {

/// A time for which a node was powered down.
struct Sleep {
  NodeId node = 0;
  Span span;
};

/// Powers idle nodes down, and up again for jobs. Each change is O(log m) for m nodes.
class PowerSaver {
 public:
  /// Every node is on, and has just become idle, at time zero.
  PowerSaver(const Platform& platform, NodePool& pool)
      : platform_(platform), pool_(pool), nodes_(platform.power_saving.size()) {
    for (NodeId node = 0; node < nodes_.size(); ++node) note_release(node, Time());
  }

  [[nodiscard]] bool is_on() const { return !nodes_.empty(); }

  void advance(Time now) {
    while (!due_.empty() && due_.begin()->first < now)
      pool_.set_asleep(due_.extract(due_.begin()).value().second, true);
  }

  /// How long a job that takes the node now must wait for it.
  Duration wake(NodeId id, Time now) {
    Node& node = nodes_[id];
    due_.erase({node.sleeps_at, id});
    if (pool_.asleep().contains(id)) {
      pool_.set_asleep(id, false);
      sleeps_.push_back({id, {node.sleeps_at, now}});
      const PowerSaving& saving = platform_.power_saving[id];
      node.ready_at = now + saving.boot_time;
      if (const Duration every = saving.check_interval; every > Duration::zero())
        node.ready_at = round_down(node.ready_at - Duration(1), every, platform_.scheduler.slurm.timer_offset) + every;
    }
    return std::max(node.ready_at - now, Duration::zero());
  }

  void note_release(NodeId id, Time now) {
    const Duration idle_time = platform_.power_saving[id].idle_time;
    if (idle_time == kForever || pool_.free(id) != platform_.type_of(id).capacity) return;
    due_.emplace(nodes_[id].sleeps_at = std::max(now, nodes_[id].ready_at) + idle_time, id);
  }

  /// Once nothing runs, every node that may sleep does so for ever.
  std::vector<Sleep> finish() && {
    advance(kNever);
    pool_.asleep().for_each([&](NodeId id) { sleeps_.push_back({id, {nodes_[id].sleeps_at, kNever}}); });
    return std::move(sleeps_);
  }

 private:
  struct Node {
    Time sleeps_at;
    Time ready_at;
  };

  const Platform& platform_;
  NodePool& pool_;
  std::vector<Node> nodes_;
  /// The idle nodes that are still on.
  std::set<std::pair<Time, NodeId>> due_;
  std::vector<Sleep> sleeps_;
};

}  // namespace tercel
