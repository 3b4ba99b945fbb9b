#include "sim/scheduling/slurm/plan.h"

#include <utility>

namespace tercel {

void BackfillPlan::clear() {
  slots_.clear();
  nodes_.clear();
  by_end_.clear();
  reserved_.for_each([&](NodeId node) { on_[node].clear(); });
  reserved_.clear();
  search_numbers_.clear();
  forecast_.begin_pass();
}

BackfillPlan::Search& BackfillPlan::search_for(const Cluster& cluster, const Option& option) {
  const auto [number, is_new] = search_numbers_.try_emplace({option.shape, option.estimate}, search_numbers_.size());
  if (number->second == searches_.size()) searches_.emplace_back();
  Search& search = searches_[number->second];
  const Shape& shape = cluster.requests.shapes[option.shape];
  if (is_new || search.from <= cluster.now + settings_.bf_window) forecast_.ask_about(cluster, shape, reserved_);
  if (is_new) move_to(cluster, search, shape, next_try(cluster, shape, cluster.now, option.estimate), option.estimate);
  return search;
}

void BackfillPlan::move_to(const Cluster& cluster, Search& search, const Shape& shape, Time from,
                           Duration length) const {
  search.from = from;
  // A search that has run out of times is never taken up again.
  if (from == kNever) return;
  search.seen = slots_.size();
  search.open = shape.eligible;
  const auto later = std::ranges::upper_bound(by_end_, from, {}, &Slot::end);
  for (auto slot = later; slot != by_end_.end(); ++slot) {
    if (slot->begin > from + length) continue;
    for (const NodeId node : nodes_of(*slot)) search.open.set(node, false);
  }
  cluster.availability.close(shape, from, length, search.open);
  // Slurm plans nothing on a node that is kept for another user.
  if (shape.user != kNoName)
    search.open.for_each([&](NodeId node) { search.open.set(node, cluster.nodes.admits(shape, node)); });
  const auto next = std::find_if(later, by_end_.end(), [&](const Slot& slot) { return has_any(slot, shape.eligible); });
  search.later = std::min(cluster.availability.next_edge(from), next == by_end_.end() ? kNever : next->end);
}

void BackfillPlan::catch_up(Search& search, const Shape& shape, Duration length) const {
  for (const Slot& slot : std::span(slots_).subspan(std::exchange(search.seen, slots_.size()))) {
    if (slot.end <= search.from) continue;
    if (slot.begin <= search.from + length) {
      for (const NodeId node : nodes_of(slot)) search.open.set(node, false);
    }
    if (slot.end < search.later && has_any(slot, shape.eligible)) search.later = slot.end;
  }
}

inline Time BackfillPlan::first_open(NodeId node, Time from, Duration length) const {
  const Extent& all = extents_[node];
  if (all.longest_gap <= length) return std::max(from, all.begin > from + length ? from : all.end);
  for (const Slot& slot : on_[node]) {
    if (slot.begin > from + length) break;
    from = std::max(from, slot.end);
  }
  return from;
}

Time BackfillPlan::next_try(const Cluster& cluster, const Shape& shape, Time from, Duration length) {
  const Time horizon = cluster.now + settings_.bf_window;
  if (from > horizon || slots_.empty() || !cluster.availability.is_constant()) return from;
  // A heap of the earliest tries in which one node each could serve.
  tries_.clear();
  auto slot = std::ranges::upper_bound(by_end_, from, {}, &Slot::end);
  forecast_.any_by_answer(cluster, [&](NodeId node, Time room) {
    for (; slot != by_end_.end() && slot->end < room; ++slot) {
      if (has_any(*slot, shape.eligible)) from = slot->end;
    }
    if (room > horizon || (std::ssize(tries_) == shape.nodes && tries_.front() <= from)) return true;
    const Time open = reserved_.contains(node) ? first_open(node, from, length) : from;
    if (std::ssize(tries_) == shape.nodes) {
      if (open >= tries_.front()) return false;
      std::ranges::pop_heap(tries_);
      tries_.pop_back();
    }
    tries_.push_back(open);
    std::ranges::push_heap(tries_);
    return false;
  });
  return std::ssize(tries_) == shape.nodes ? tries_.front() : kNever;
}

bool BackfillPlan::are_chosen_open(const Cluster& cluster, const Shape& shape, Time begin, Time end) {
  common_.clear();
  for (const NodeId node : chosen_) {
    common_.set(node);
    if (std::ranges::any_of(on_[node], [&](const Slot& slot) { return slot.end > begin && slot.begin < end; }))
      return false;
  }
  cluster.availability.close(shape, begin, end - begin, common_);
  return common_.count() == shape.nodes;
}

void BackfillPlan::add(JobId job, Time begin, Time end) {
  const Slot slot = slots_.emplace_back(
      Slot{begin, end, job, static_cast<uint32_t>(nodes_.size()), static_cast<uint32_t>(chosen_.size())});
  by_end_.insert(std::ranges::upper_bound(by_end_, end, {}, &Slot::end), slot);
  for (const NodeId node : chosen_) {
    nodes_.push_back(node);
    on_[node].insert(std::ranges::upper_bound(on_[node], begin, {}, &Slot::begin), slot);
    reserved_.set(node);
    Extent& all = extents_[node] = {on_[node][0].begin, on_[node][0].begin, {}};
    for (const Slot& one : on_[node])
      all = {all.begin, std::max(all.end, one.end), std::max(all.longest_gap, one.begin - all.end)};
  }
}

bool BackfillPlan::reserve(const Cluster& cluster, OptionId option_id, const NodeSet& watched, size_t undone) {
  const Option& option = cluster.requests.options[option_id];
  const Shape& shape = cluster.requests.shapes[option.shape];
  const Time horizon = cluster.now + settings_.bf_window;
  const auto rounded = [&](Time time) { return round_down(time, settings_.bf_resolution, cluster.requests.origin); };
  for (Search& search = search_for(cluster, option); search.from <= horizon;) {
    catch_up(search, shape, option.estimate);
    const Time latest = std::min(search.later, horizon);
    const Time start = search.open.count_common(search.open, shape.nodes) < shape.nodes
                           ? kNever
                           : std::max(search.from, forecast_.earliest(cluster, search.open, latest, undone));
    if (start == kNever) {
      move_to(cluster, search, shape, next_try(cluster, shape, search.later, option.estimate), option.estimate);
      continue;
    }
    forecast_.choose_nodes(cluster, chosen_);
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
    if (extents_[node].begin <= end) nodes.set(node, false);
  });
}

JobId BackfillPlan::first_owner(const NodeSet& nodes) const {
  std::pair<Time, JobId> first(kNever, 0);
  common_.assign_common(nodes, reserved_);
  common_.for_each([&](NodeId node) { first = std::min(first, std::pair(on_[node][0].begin, on_[node][0].job)); });
  return first.second;
}

}  // namespace tercel
