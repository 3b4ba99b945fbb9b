#include "sim/scheduling/suspending/reshuffle.h"

namespace tercel {

void Reshuffle::begin(const Cluster& cluster, const std::vector<const Attempt*>& running) {
  cluster_ = &cluster;
  after_assigned_ = idle_;
  after_all_ = cluster.nodes;
  incumbents_.clear();
  rank_of_job_.clear();
  starts_.clear();
  for (const Attempt* attempt : running) {
    rank_of_job_.emplace(attempt->job, incumbents_.size());
    // The engine does not stop a job in the instant that it started.
    if (incumbents_.emplace_back(Incumbent{attempt, true, attempt->start == cluster.now}).stays)
      change(after_assigned_, *attempt, -1);
  }
}

void Reshuffle::change(NodePool& pool, const Attempt& attempt, int sign) const {
  const Shape& shape = cluster_->requests.shape_of(attempt.option);
  for (const NodeId node : attempt.nodes) {
    const Resources& held = pool.held(attempt, shape, node);
    if (sign > 0) {
      pool.release(shape, node, held);
    } else {
      pool.take(shape, node, held);
    }
  }
}

bool Reshuffle::has_its_nodes_free(const NodePool& pool, const Attempt& attempt) const {
  const Shape& shape = cluster_->requests.shape_of(attempt.option);
  return std::ranges::all_of(attempt.nodes, [&](NodeId node) { return pool.can_hold(shape, node); });
}

void Reshuffle::set_in_place(Incumbent& incumbent, bool is_in_place) {
  if (std::exchange(incumbent.is_in_place, is_in_place) != is_in_place)
    change(after_all_, *incumbent.attempt, is_in_place ? -1 : 1);
}

bool Reshuffle::find_holders(const NodePool& pool, OptionId option) {
  const Shape& shape = cluster_->requests.shape_of(option);
  if (!pool.fits(shape)) return false;
  pool.find_holders(shape, holders_);
  cluster_->availability.close(shape, cluster_->now, cluster_->requests.options[option].estimate, holders_);
  return holders_.count() >= shape.nodes;
}

template <class Holds, class Take>
void Reshuffle::make_room(const Shape& shape, Holds holds, Take take) {
  size_t first_out = incumbents_.size();
  for (bool has_changed = true; (!has_changed || !holds()) && first_out > 0;) {
    Incumbent& incumbent = incumbents_[--first_out];
    has_changed =
        incumbent.is_in_place && !incumbent.stays &&
        std::ranges::any_of(incumbent.attempt->nodes, [&](NodeId node) { return shape.eligible.contains(node); });
    if (has_changed) set_in_place(incumbent, false);
  }
  take();
  for (Incumbent& incumbent : std::span(incumbents_).subspan(first_out)) {
    if (!incumbent.is_in_place && !incumbent.is_leaving && has_its_nodes_free(after_all_, *incumbent.attempt))
      set_in_place(incumbent, true);
  }
}

bool Reshuffle::assign(OptionId first, OptionId end) {
  for (OptionId option = first; option < end && end - first > 1; ++option) {
    if (after_all_.fits(cluster_->requests.shape_of(option)) && assign(option)) return true;
  }
  for (OptionId option = first; option < end; ++option) {
    if (assign(option)) return true;
  }
  return false;
}

bool Reshuffle::assign(OptionId option) {
  const Shape& shape = cluster_->requests.shape_of(option);
  const auto rank = rank_of_job_.find(cluster_->requests.options[option].job);
  Incumbent* const own = rank != rank_of_job_.end() ? &incumbents_[rank->second] : nullptr;
  if (own != nullptr && own->stays) return true;
  if (own != nullptr && own->attempt->option == option && has_its_nodes_free(after_assigned_, *own->attempt)) {
    own->stays = true;
    change(after_assigned_, *own->attempt, -1);
    if (!own->is_in_place)
      make_room(
          shape, [&] { return has_its_nodes_free(after_all_, *own->attempt); }, [&] { set_in_place(*own, true); });
    return true;
  }
  // A gate counts what a running job holds now, so it is asked about that one only once it has been suspended.
  if (!find_holders(after_assigned_, option) || (own == nullptr && cluster_->objection(option))) return false;
  if (own != nullptr) {
    own->is_leaving = true;
    set_in_place(*own, false);
  }
  make_room(
      shape, [&] { return find_holders(after_all_, option); },
      [&] {
        std::vector<NodeId>& nodes = starts_.emplace_back(option, std::vector<NodeId>()).second;
        find_holders(after_all_, option);
        placement_.pick(after_all_, shape, holders_, shape.nodes, nodes);
        for (const NodeId node : nodes) {
          for (NodePool* pool : {&after_assigned_, &after_all_}) pool->take(shape, node, pool->held(shape, node));
        }
      });
  return true;
}

bool Reshuffle::carry_out(Decisions& decisions) {
  // Lowest in rank first. A null one has been suspended, and its attempt may be another job's by now.
  std::vector<const Attempt*> displaced;
  for (size_t i = incumbents_.size(); i-- > 0;) {
    if (!incumbents_[i].is_in_place) displaced.push_back(incumbents_[i].attempt);
  }
  std::vector<JobId> suspended;
  const auto suspend = [&](const Attempt*& attempt) {
    decisions.suspend(suspended.emplace_back(std::exchange(attempt, nullptr)->job));
  };
  for (const auto& start : starts_) {
    const OptionId option = start.first;
    const std::vector<NodeId>& nodes = start.second;
    const JobId job = cluster_->requests.options[option].job;
    for (const Attempt*& attempt : displaced) {
      if (attempt != nullptr && attempt->job == job) suspend(attempt);
    }
    // A job that ends in this very instant cannot be suspended, and keeps its nodes until the next pass.
    if (rank_of_job_.contains(job) && !decisions.recall(job)) continue;
    if (cluster_->objection(option)) {
      for (const JobId other : suspended) decisions.recall(other);
      return false;
    }
    const auto is_in_the_way = [&](NodeId node) {
      return !cluster_->nodes.can_hold(cluster_->requests.shape_of(option), node) &&
             std::ranges::count(nodes, node) > 0;
    };
    for (const Attempt*& attempt : displaced) {
      if (attempt != nullptr && std::ranges::any_of(attempt->nodes, is_in_the_way)) suspend(attempt);
    }
    if (std::ranges::none_of(nodes, is_in_the_way)) decisions.start(option, nodes);
  }
  return true;
}

}  // namespace tercel
