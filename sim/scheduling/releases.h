#pragma once

#include <map>
#include <vector>

#include "sim/engine/scheduler.h"

namespace tercel {

/// What the running jobs are expected to give back, node by node. Every plan of future room on shared nodes begins
/// here, so that it looks only at the nodes that could have room soonest.
class Releases {
 public:
  /// In order of end, and then of start.
  using Moment = std::pair<Time, uint64_t>;
  struct Release {
    Moment moment;
    const Attempt* attempt;
    Resources held;
  };
  struct End {
    Moment moment;
    NodeId node;
    const Attempt* attempt;
  };
  /// The busy nodes, each with a time before which it cannot hold some shape, earliest first.
  using Order = std::vector<std::pair<Time, NodeId>>;

  /// It must hear of every attempt on its nodes.
  void note_start(const Cluster& cluster, const Attempt& attempt);
  void note_release(const Attempt& attempt);

  [[nodiscard]] std::span<const Release> on(NodeId node) const {
    return node < on_.size() ? on_[node] : std::span<const Release>();
  }
  /// The order is fixed at the first call after `begin_pass`. That call costs O(m) for m nodes, if any has changed.
  const Order& in_order(const Cluster& cluster, const Shape& shape);
  /// Each node of each running job, in order. It is O(n) for n of them, if any has come or gone.
  std::span<const End> ends();
  /// How many starts it has heard of, which is also the number of the last.
  [[nodiscard]] uint64_t starts() const { return starts_; }
  void begin_pass() { ++passes_; }

 private:
  /// By when each node has some amount of one resource, which shapes within twice each other's size share.
  struct Ranking {
    Order order;
    NodeSet changed;
    uint64_t made_in = 0;
  };

  void note_change(NodeId node);

  std::vector<std::vector<Release>> on_;
  std::map<std::pair<int, int32_t>, Ranking> rankings_;
  /// Once asked for: those that were in order then, and after them any that have started since.
  std::vector<End> ends_;
  std::optional<size_t> ordered_;
  /// Of the jobs that have ended since.
  std::vector<Moment> ended_;
  uint64_t starts_ = 0;
  uint64_t passes_ = 1;
};

}  // namespace tercel
