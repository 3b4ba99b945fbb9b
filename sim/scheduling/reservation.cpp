#include "sim/scheduling/reservation.h"

namespace tercel {

Resources& Reservation::returning_to(NodeId node) {
  if (returning_[node][kCores] == 0) touched_.push_back(node);
  return returning_[node];
}

void Reservation::set_room(NodeId node, const Resources& free_at_shadow, const NodePool& pool) {
  const bool has_room =
      free_at_shadow.covers(pool.held(*head_, node)) && (other_users_.empty() || other_users_[node] == 0);
  spare_ += static_cast<int>(has_room) - static_cast<int>(holders_.contains(node));
  holders_.set(node, has_room);
}

void Reservation::expect_back(const NodePool& pool, const RunningJob& job, bool is_expected) {
  for (const NodeId node : job.attempt->nodes) {
    if (!usable_.contains(node)) continue;
    Resources& returning = returning_to(node);
    const Resources& held = pool.held(*job.attempt, *job.shape, node);
    if (is_expected) {
      returning += held;
    } else {
      returning -= held;
    }
    if (excludes_head(*job.shape)) other_users_[node] += is_expected ? -1 : 1;
    set_room(node, pool.free(node) + returning, pool);
  }
}

void Reservation::make(const Cluster& cluster, const Shape& head, Duration length) {
  returning_.resize(cluster.nodes.size());
  for (const NodeId node : touched_) returning_[node] = {};
  touched_.clear();
  head_ = &head;
  other_users_.assign(head.user == kNoName ? 0 : cluster.nodes.size(), 0);
  for (auto job = cluster.running.begin(); !other_users_.empty() && job != cluster.running.end(); ++job) {
    for (const NodeId node : job->attempt->nodes) other_users_[node] += excludes_head(*job->shape) ? 1 : 0;
  }
  shadow_ = cluster.now;
  usable_ = head.eligible;
  cluster.availability.close(head, cluster.now, length, usable_);
  cluster.nodes.find_holders(head, holders_);
  holders_ &= usable_;
  spare_ = holders_.count() - head.nodes;
  for (const RunningJob& job : cluster.running) {
    if (spare_ >= 0 && job.expected_end > shadow_) break;
    shadow_ = std::max(shadow_, job.expected_end);
    expect_back(cluster.nodes, job, true);
  }
}

void Reservation::split_off_contested(const NodePool& pool, const Shape& shape, NodeSet& nodes,
                                      NodeSet& contested) const {
  contested.assign_common(nodes, holders_);
  if (!shape.whole_nodes && !head_->whole_nodes && !excludes_head(shape)) {
    contested.for_each([&](NodeId node) {
      if ((pool.free(node) + returning_[node] - shape.per_node).covers(head_->per_node)) contested.set(node, false);
    });
  }
  nodes -= contested;
}

void Reservation::admit(const NodePool& pool, const Shape& shape, std::span<const NodeId> nodes, Time expected_end) {
  for (const NodeId node : nodes) {
    if (!usable_.contains(node)) continue;
    if (expected_end <= shadow_) returning_to(node) += pool.held(shape, node);
    if (expected_end > shadow_ && excludes_head(shape)) ++other_users_[node];
    set_room(node, pool.free(node) + returning_[node] - pool.held(shape, node), pool);
  }
}

void Reservation::note_release(const Cluster& cluster, const Attempt& attempt) {
  const NodePool& pool = cluster.nodes;
  const Shape& shape = cluster.requests.shape_of(attempt.option);
  for (const NodeId node : attempt.nodes) {
    if (!usable_.contains(node)) continue;
    if (attempt.expected_end <= shadow_) returning_[node] -= pool.held(shape, node);
    if (attempt.expected_end > shadow_ && excludes_head(shape)) --other_users_[node];
    set_room(node, pool.free(node) + returning_[node], pool);
    may_come_sooner_ = true;
  }
}

void Reservation::bring_forward(const Cluster& cluster) {
  if (!may_come_sooner_) return;
  may_come_sooner_ = false;
  auto last = cluster.running.first_after(shadow_);
  while (shadow_ > cluster.now) {
    auto first = last;
    while (first != cluster.running.begin() && std::prev(first)->expected_end == shadow_) {
      expect_back(cluster.nodes, *--first, false);
    }
    if (spare_ < 0) {
      for (; first != last; ++first) expect_back(cluster.nodes, *first, true);
      return;
    }
    shadow_ = first == cluster.running.begin() ? cluster.now : std::max(cluster.now, std::prev(first)->expected_end);
    last = first;
  }
}

}  // namespace tercel
