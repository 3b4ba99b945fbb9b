#include "sim/scheduling/slurm/plan.h"

namespace tercel {

void BackfillPlan::clear() {
  slots_.clear();
  nodes_.clear();
  reserved_.clear();
  searched_to_.clear();
  forecast_.forget();
}

Time BackfillPlan::find_open(const Shape& shape, Time from, Duration length) {
  allowed_ = shape.eligible;
  calendar_.close(shape, from, length, allowed_);
  Time later = calendar_.next_edge(from);
  for (const Slot& slot : slots_) {
    if (slot.end <= from) continue;
    if (slot.begin <= from + length) {
      for (const NodeId node : nodes_of(slot)) allowed_.set(node, false);
    }
    const auto is_eligible = [&](NodeId node) { return shape.eligible.contains(node); };
    if (slot.end < later && std::ranges::any_of(nodes_of(slot), is_eligible)) later = slot.end;
  }
  return later;
}

bool BackfillPlan::are_chosen_open(const Shape& shape, Time begin, Time end) {
  allowed_.clear();
  for (const NodeId node : chosen_) allowed_.set(node);
  const auto overlaps = [&](const Slot& slot) {
    return slot.end > begin && slot.begin < end &&
           std::ranges::any_of(nodes_of(slot), [&](NodeId node) { return allowed_.contains(node); });
  };
  return std::ranges::none_of(slots_, overlaps) && !calendar_.hindrance_to(shape, begin, end - begin, allowed_);
}

void BackfillPlan::add(JobId job, Time begin, Time end) {
  slots_.push_back({begin, end, nodes_.size(), chosen_.size()});
  for (const NodeId node : chosen_) {
    nodes_.push_back(node);
    if (!reserved_.contains(node) || begin < first_on_[node].first) first_on_[node] = {begin, job};
    reserved_.set(node);
  }
}

bool BackfillPlan::reserve(const Cluster& cluster, OptionId option_id, const NodeSet& watched) {
  const Option& option = cluster.requests.options[option_id];
  const Shape& shape = cluster.requests.shapes[option.shape];
  const Time horizon = cluster.now + settings_.bf_window;
  const auto rounded = [&](Time time) { return round_down(time, settings_.bf_resolution, cluster.requests.origin); };
  for (Time& from = searched_to_.try_emplace({option.shape, option.estimate}, cluster.now).first->second;
       from <= horizon;) {
    const Time later = find_open(shape, from, option.estimate);
    const Time start = allowed_.count() < shape.nodes
                           ? kNever
                           : std::max(from, forecast_.earliest(cluster, shape, allowed_, std::min(later, horizon)));
    if (start == kNever) {
      from = later;
      continue;
    }
    forecast_.choose_nodes(cluster, shape, chosen_);
    const Time end = rounded(start + option.estimate);
    if (start > from && !are_chosen_open(shape, rounded(start), end)) {
      from = start;
      continue;
    }
    if (end > cluster.now) add(option.job, rounded(start), end);
    return std::ranges::any_of(chosen_, [&](NodeId node) { return watched.contains(node); });
  }
  return false;
}

void BackfillPlan::close(Time end, NodeSet& nodes) const {
  common_.assign_common(nodes, reserved_);
  common_.for_each([&](NodeId node) {
    if (first_on_[node].first <= end) nodes.set(node, false);
  });
}

JobId BackfillPlan::first_owner(const NodeSet& nodes) const {
  std::pair<Time, JobId> first(kNever, 0);
  common_.assign_common(nodes, reserved_);
  common_.for_each([&](NodeId node) { first = std::min(first, first_on_[node]); });
  return first.second;
}

}  // namespace tercel
