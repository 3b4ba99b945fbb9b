#include "sim/scheduling/releases.h"

#include <bit>
#include <utility>

namespace tercel {

void Releases::note_change(NodeId node) {
  for (auto& [amount, ranking] : rankings_) ranking.changed.set(node);
}

void Releases::note_start(const Cluster& cluster, const Attempt& attempt) {
  on_.resize(cluster.nodes.size());
  const Moment moment(attempt.expected_end, ++starts_);
  const Shape& shape = cluster.requests.shape_of(attempt.option);
  for (const NodeId node : attempt.nodes) {
    on_[node].insert(std::ranges::upper_bound(on_[node], moment, {}, &Release::moment),
                     {moment, &attempt, cluster.nodes.held(attempt, shape, node)});
    if (ordered_) ends_.push_back({moment, node, &attempt});
    note_change(node);
  }
}

void Releases::note_release(const Attempt& attempt) {
  if (ordered_) ended_.push_back(std::ranges::find(on_[attempt.nodes[0]], &attempt, &Release::attempt)->moment);
  for (const NodeId node : attempt.nodes) {
    on_[node].erase(std::ranges::find(on_[node], &attempt, &Release::attempt));
    note_change(node);
  }
}

std::span<const Releases::End> Releases::ends() {
  for (NodeId node = 0; node < on_.size() && !ordered_; ++node) {
    for (const Release& release : on_[node]) ends_.push_back({release.moment, node, release.attempt});
  }
  if (ordered_ == ends_.size() && ended_.empty()) return ends_;
  const auto is_earlier = [](const End& a, const End& b) { return a.moment < b.moment; };
  const auto added = ends_.begin() + static_cast<ptrdiff_t>(ordered_.value_or(0));
  std::sort(added, ends_.end(), is_earlier);
  if (added != ends_.end())
    std::inplace_merge(std::upper_bound(ends_.begin(), added, *added, is_earlier), added, ends_.end(), is_earlier);
  std::ranges::sort(ended_);
  auto kept = ended_.empty() ? ends_.end() : std::ranges::lower_bound(ends_, ended_[0], {}, &End::moment);
  auto rest = kept;
  for (const Moment& moment : ended_) {
    const auto gone = std::ranges::lower_bound(rest, ends_.end(), moment, {}, &End::moment);
    kept = std::move(rest, gone, kept);
    rest = std::find_if(gone, ends_.end(), [&](const End& end) { return end.moment != moment; });
  }
  ends_.erase(kept, rest);
  ended_.clear();
  ordered_ = ends_.size();
  return ends_;
}

const Releases::Order& Releases::in_order(const Cluster& cluster, const Shape& shape) {
  const int resource = !shape.whole_nodes && shape.per_node[kGpus] >= kSharesPerDevice ? kGpus : kCores;
  const int32_t unit = resource == kGpus ? kSharesPerDevice : 1;
  const int32_t amount = shape.whole_nodes
                             ? INT32_MAX
                             : unit * static_cast<int32_t>(std::bit_floor<uint32_t>(shape.per_node[resource] / unit));
  const auto [known, is_new] = rankings_.try_emplace({resource, amount});
  auto& [order, changed, made_in] = known->second;
  if (is_new) changed = cluster.platform.all_nodes();
  if (std::exchange(made_in, passes_) == passes_ || changed.empty()) return order;

  std::erase_if(order, [&changed = changed](const auto& entry) { return changed.contains(entry.second); });
  const auto kept = std::ssize(order);
  changed.for_each([&, &order = order](NodeId node) {
    Time time = Time::min();
    int32_t free = cluster.nodes.free(node)[resource];
    for (auto release = on(node).begin(); release != on(node).end() && free < amount; ++release) {
      time = release->moment.first;
      free += release->held[resource];
    }
    if (!on(node).empty() && (free >= amount || shape.whole_nodes)) order.emplace_back(time, node);
  });
  changed.clear();
  std::sort(order.begin() + kept, order.end());
  std::inplace_merge(order.begin(), order.begin() + kept, order.end());
  return order;
}

}  // namespace tercel
