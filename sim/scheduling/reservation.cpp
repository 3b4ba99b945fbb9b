#include "sim/scheduling/reservation.h"

namespace tercel {

void Reservation::expect_back(NodeId node, const Resources& amount) {
  if (returning_[node][kCores] == 0) touched_.push_back(node);
  returning_[node] += amount;
}

void Reservation::make(const Cluster& cluster, const Shape& head) {
  const NodePool& pool = cluster.nodes;
  returning_.resize(pool.size());
  for (const NodeId node : touched_) returning_[node] = {};
  touched_.clear();
  head_ = &head;
  shadow_ = cluster.now;
  pool.find_holders(head, holders_);
  spare_ = static_cast<int>(holders_.count()) - head.nodes;
  for (const RunningJob& job : cluster.running) {
    if (spare_ >= 0 && job.expected_end > shadow_) break;
    shadow_ = std::max(shadow_, job.expected_end);
    for (const NodeId node : job.attempt->nodes) {
      if (!head.eligible[node]) continue;
      expect_back(node, pool.held(*job.shape, node));
      if (!holders_[node] && (pool.free(node) + returning_[node]).covers(pool.held(head, node))) {
        holders_[node] = true;
        ++spare_;
      }
    }
  }
}

bool Reservation::is_spoilt_by(const NodePool& pool, const Shape& shape, NodeId node) const {
  return holders_[node] &&
         !(pool.free(node) + returning_[node] - pool.held(shape, node)).covers(pool.held(*head_, node));
}

void Reservation::admit(const NodePool& pool, const Shape& shape, std::span<const NodeId> nodes, Time expected_end) {
  for (const NodeId node : nodes) {
    if (expected_end <= shadow_) {
      expect_back(node, pool.held(shape, node));
    } else if (is_spoilt_by(pool, shape, node)) {
      holders_[node] = false;
      --spare_;
    }
  }
}

}  // namespace tercel
