#include "sim/scheduling/conservative/gap_lists.h"

#include <functional>
#include <map>
#include <utility>

namespace tercel {

GapLists::GapLists(const Cluster& cluster, const std::vector<bool>& is_served)
    : shapes_(cluster.requests.shapes),
      pool_(cluster.nodes),
      kinds_(shapes_.size()),
      nodes_(pool_.size()),
      reserved_(pool_.size()),
      first_reserved_(pool_.size()),
      wanted_(pool_.size()) {
  std::map<NodeSet, uint32_t> kinds;
  for (ShapeId shape = 0; shape < shapes_.size(); ++shape) {
    if (is_served[shape]) kinds_[shape] = kinds.try_emplace(shapes_[shape].eligible, kinds.size()).first->second;
  }
  lists_by_kind_.resize(kinds.size());
  std::map<std::vector<uint32_t>, uint32_t> lists;
  std::vector<uint32_t> its_kinds;
  for (NodeId node = 0; node < pool_.size(); ++node) {
    its_kinds.clear();
    for (const auto& [eligible, kind] : kinds) {
      if (eligible.contains(node)) its_kinds.push_back(kind);
    }
    if (its_kinds.empty()) continue;
    const auto [list, is_new] = lists.try_emplace(its_kinds, lists.size());
    if (is_new) {
      lists_.emplace_back();
      for (const uint32_t kind : its_kinds) lists_by_kind_[kind].push_back(list->second);
    }
    nodes_[node] = {.list = list->second, .has_changed = true};
    lists_[list->second].changed.push_back(node);
  }
}

void GapLists::note(const Attempt& attempt, Time busy_until) {
  for (const NodeId id : attempt.nodes) {
    Node& node = nodes_[id];
    node.busy_until = busy_until;
    if (!std::exchange(node.has_changed, true)) lists_[node.list].changed.push_back(id);
  }
}

void GapLists::reset(const Cluster& cluster) {
  now_ = cluster.now;
  ++resets_;
  reserved_.clear();
}

void GapLists::merge_into(Gaps& gaps) {
  std::sort(added_.begin(), added_.end());
  gaps.resize(gaps.size() + added_.size());
  for (auto end = gaps.end() - std::ssize(added_); !added_.empty(); added_.pop_back()) {
    // Nodes that are freed together need only one search.
    const bool is_next = end == gaps.begin() || end[-1] < added_.back();
    const auto place = is_next ? end : std::upper_bound(gaps.begin(), end, added_.back());
    std::move_backward(place, end, end + std::ssize(added_));
    place[std::ssize(added_) - 1] = added_.back();
    end = place;
  }
}

void GapLists::bring_up_to_date(List& list) {
  if (list.changed.empty()) return;
  std::erase_if(list.unplanned, [&](const Gap& gap) { return nodes_[gap.node].has_changed; });
  for (const NodeId node : list.changed) {
    added_.push_back({nodes_[node].busy_until, kNever, node});
    nodes_[node].has_changed = false;
  }
  list.changed.clear();
  merge_into(list.unplanned);
}

GapLists::Gaps& GapLists::gaps_of(uint32_t list_number) {
  List& list = lists_[list_number];
  if (std::exchange(list.made_in, resets_) == resets_) return list.gaps;
  bring_up_to_date(list);
  list.gaps = list.unplanned;
  auto gap = list.gaps.rbegin();
  for (; gap != list.gaps.rend() && gap->from == kIdle; ++gap) gap->from = now_;
  const auto overrun_end = gap.base();
  for (; gap != list.gaps.rend() && gap->from <= now_ + Duration(1); ++gap) gap->from = now_ + Duration(1);
  std::sort(gap.base(), overrun_end);
  return list.gaps;
}

const Outlook::Slot& GapLists::earliest_fit(const Shape& shape, Duration length) {
  sweeps_.clear();
  for (const uint32_t list : lists_of(shape)) {
    const Gaps& gaps = gaps_of(list);
    sweeps_.push_back({gaps.rbegin(), gaps.rend()});
  }
  const size_t needed = shape.nodes;
  slot_.nodes.clear();
  holes_.clear();
  while (slot_.nodes.size() + holes_.size() < needed) {
    Time start = kNever;
    for (auto& [at, end] : sweeps_) {
      while (at != end && at->until < at->from + length) ++at;
      if (at != end) start = std::min(start, at->from);
    }
    slot_.start = start;
    for (; !holes_.empty() && holes_.front().first < start + length; holes_.pop_back())
      std::ranges::pop_heap(holes_, std::greater());
    for (auto& [at, end] : sweeps_) {
      // Gaps that begin together are in order of their nodes, so those after the first `needed` cannot be chosen.
      for (size_t taken = 0; at != end && at->from == start && taken < needed; ++at) {
        if (at->until < start + length) continue;
        ++taken;
        if (at->until == kNever) {
          slot_.nodes.push_back(at->node);
        } else {
          holes_.emplace_back(at->until, at->node);
          std::ranges::push_heap(holes_, std::greater());
        }
      }
    }
  }
  for (const auto& [until, node] : holes_) slot_.nodes.push_back(node);
  std::ranges::nth_element(slot_.nodes, slot_.nodes.begin() + shape.nodes);
  slot_.nodes.resize(needed);
  return slot_;
}

void GapLists::find_holders_now(const Shape& shape, Duration length, NodeSet& holders) {
  pool_.find_holders(shape, holders);
  holders_.assign_common(holders, reserved_);
  holders_.for_each([&](NodeId node) { holders.set(node, first_reserved_[node] >= now_ + length); });
}

Duration GapLists::longest_fit_now(const Shape& shape) {
  pool_.find_holders(shape, holders_);
  const int missing = shape.nodes - (holders_.count() - holders_.count_common(reserved_));
  if (missing <= 0) return kForever;
  room_ends_.clear();
  (holders_ &= reserved_).for_each([&](NodeId node) { room_ends_.push_back(first_reserved_[node]); });
  if (std::ssize(room_ends_) < missing) return Duration::zero();
  const auto last_needed = room_ends_.begin() + missing - 1;
  std::ranges::nth_element(room_ends_, last_needed, std::greater());
  return *last_needed - now_;
}

Duration GapLists::longest_room(const Shape& shape, const NodeSet& nodes, Time from, Time before) {
  Duration longest{};
  if (from >= before) return longest;
  for (const uint32_t list : lists_of(shape)) {
    const Gaps& gaps = gaps_of(list);
    for (auto gap = gaps.rbegin(); gap != gaps.rend() && gap->from < before; ++gap) {
      if (!nodes.contains(gap->node)) continue;
      if (gap->until == kNever) return kForever;
      longest = std::max(longest, gap->until - std::max(from, gap->from));
    }
  }
  return longest;
}

void GapLists::cut(Gaps& gaps, size_t count, Time start, Time end) {
  auto gap = gaps.end();
  while (count > 0) {
    --gap;
    if (!wanted_.contains(gap->node) || gap->until < end) continue;
    if (gap->until > end) added_.push_back({end, gap->until, gap->node});
    gap->until = start;
    --count;
  }
  gaps.erase(std::remove_if(gap, gaps.end(), [](const Gap& one) { return one.from == one.until; }), gaps.end());
  merge_into(gaps);
}

void GapLists::reserve(const Shape& shape, std::span<const NodeId> nodes, Time start, Duration length) {
  wanted_.clear();
  for (const NodeId node : nodes) {
    wanted_.set(node);
    if (!reserved_.contains(node) || start < first_reserved_[node]) first_reserved_[node] = start;
    reserved_.set(node);
  }
  for (const uint32_t list : lists_of(shape)) {
    const size_t count = std::ranges::count(nodes, list, [&](NodeId node) { return nodes_[node].list; });
    if (count > 0) cut(gaps_of(list), count, start, start + length);
  }
}

void GapLists::reserve_to_start(const Shape& shape, std::span<const NodeId> nodes, Duration length) {
  // A list that is laid out later will find the job running.
  const auto is_laid_out = [&](NodeId node) { return lists_[nodes_[node].list].made_in == resets_; };
  if (std::ranges::any_of(nodes, is_laid_out)) reserve(shape, nodes, now_, length);
}

}  // namespace tercel
