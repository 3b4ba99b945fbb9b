#include "sim/scheduling/slurm/plan.h"

#include <utility>

namespace tercel {

void BackfillPlan::clear() {
  slots_.clear();
  holds_.clear();
  reserved_.clear();
  search_numbers_.clear();
  forecast_.forget();
}

BackfillPlan::Search& BackfillPlan::search_for(const Cluster& cluster, const Option& option) {
  const auto [number, is_new] = search_numbers_.try_emplace({option.shape, option.estimate}, search_numbers_.size());
  if (number->second == searches_.size()) searches_.emplace_back();
  Search& search = searches_[number->second];
  if (is_new) move_to(cluster, search, cluster.requests.shapes[option.shape], cluster.now, option.estimate);
  return search;
}

void BackfillPlan::move_to(const Cluster& cluster, Search& search, const Shape& shape, Time from, Duration length) {
  search.from = from;
  // A search that has run out of times is never taken up again.
  if (from == kNever) return;
  search.seen = 0;
  search.open = shape.eligible;
  cluster.availability.close(shape, from, length, search.open);
  // Slurm plans nothing on a node that is kept for another user.
  if (shape.user != kNoName)
    search.open.for_each([&](NodeId node) { search.open.set(node, cluster.nodes.admits(shape, node)); });
  search.later = cluster.availability.next_edge(from);
}

void BackfillPlan::catch_up(Search& search, const Shape& shape, Duration length) const {
  for (const Slot& slot : std::span(slots_).subspan(std::exchange(search.seen, slots_.size()))) {
    if (slot.end <= search.from) continue;
    if (slot.begin <= search.from + length) {
      for (const Hold& hold : holds_of(slot)) search.open.set(hold.node, false);
    }
    const auto is_eligible = [&](const Hold& hold) { return shape.eligible.contains(hold.node); };
    if (slot.end < search.later && std::ranges::any_of(holds_of(slot), is_eligible)) search.later = slot.end;
  }
}

bool BackfillPlan::are_chosen_open(const Cluster& cluster, const Shape& shape, Time begin, Time end) {
  common_.clear();
  for (const NodeId node : chosen_) {
    common_.set(node);
    for (uint32_t hold = last_hold_on(node); hold != kNoHold; hold = holds_[hold].previous) {
      const Slot& slot = slots_[holds_[hold].slot];
      if (slot.end > begin && slot.begin < end) return false;
    }
  }
  cluster.availability.close(shape, begin, end - begin, common_);
  return common_.count() == shape.nodes;
}

void BackfillPlan::add(JobId job, Time begin, Time end) {
  const auto slot = static_cast<uint32_t>(slots_.size());
  slots_.push_back({begin, end, holds_.size(), chosen_.size()});
  for (const NodeId node : chosen_) {
    holds_.push_back({node, slot, last_hold_on(node)});
    last_on_[node] = holds_.size() - 1;
    if (!reserved_.contains(node) || begin < first_on_[node].first) first_on_[node] = {begin, job};
    reserved_.set(node);
  }
}

bool BackfillPlan::reserve(const Cluster& cluster, OptionId option_id, const NodeSet& watched,
                           Forecast::Starts undone) {
  const Option& option = cluster.requests.options[option_id];
  const Shape& shape = cluster.requests.shapes[option.shape];
  const Time horizon = cluster.now + settings_.bf_window;
  const auto rounded = [&](Time time) { return round_down(time, settings_.bf_resolution, cluster.requests.origin); };
  for (Search& search = search_for(cluster, option); search.from <= horizon;) {
    catch_up(search, shape, option.estimate);
    const Time latest = std::min(search.later, horizon);
    const Time start = search.open.count_common(search.open, shape.nodes) < shape.nodes
                           ? kNever
                           : std::max(search.from, forecast_.earliest(cluster, shape, search.open, latest, undone));
    if (start == kNever) {
      move_to(cluster, search, shape, search.later, option.estimate);
      continue;
    }
    forecast_.choose_nodes(cluster, shape, chosen_);
    const Time end = rounded(start + option.estimate);
    if (start > search.from && !are_chosen_open(cluster, shape, rounded(start), end)) {
      move_to(cluster, search, shape, start, option.estimate);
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

Time BackfillPlan::open_until(const NodeSet& nodes) const {
  Time last = Time::min();
  nodes.any_of([&](NodeId node) {
    last = std::max(last, reserved_.contains(node) ? first_on_[node].first : kNever);
    return last == kNever;
  });
  return last;
}

JobId BackfillPlan::first_owner(const NodeSet& nodes) const {
  std::pair<Time, JobId> first(kNever, 0);
  common_.assign_common(nodes, reserved_);
  common_.for_each([&](NodeId node) { first = std::min(first, first_on_[node]); });
  return first.second;
}

}  // namespace tercel
