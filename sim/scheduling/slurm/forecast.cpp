#include "sim/scheduling/slurm/forecast.h"

namespace tercel {

using namespace std::chrono_literals;

void Forecast::give_back(const NodePool& pool, const Shape& shape, const Release& release) {
  const NodeId node = release.node;
  touched_.push_back(node);
  returned_[node] += pool.held(*release.job->shape, node);
  if (holders_.contains(node) || !(pool.free(node) + returned_[node]).covers(pool.held(shape, node))) return;
  holders_.set(node);
  --missing_;
}

bool Forecast::list_more(const Cluster& cluster) {
  auto next = unlisted_.value_or(cluster.running.begin());
  if (next == cluster.running.end()) return false;
  for (const NodeId node : next->attempt->nodes) releases_.push_back({next->expected_end, node, &*next});
  unlisted_ = ++next;
  return true;
}

Time Forecast::earliest(const Cluster& cluster, const Shape& shape, const NodeSet& allowed, Time latest) {
  for (const NodeId node : touched_) returned_[node] = {};
  touched_.clear();
  cluster.nodes.find_holders(shape, holders_);
  holders_ &= allowed;
  missing_ = shape.nodes - holders_.count();
  if (missing_ <= 0) return cluster.now;
  const bool has_prey = preemption_.has_prey(shape);
  const auto is_prey = [&](const Release& release) {
    return has_prey && preemption_.may_displace(shape, *release.job->attempt, cluster.now);
  };
  for (size_t i = 0; has_prey && has_release(cluster, i); ++i) {
    if (allowed.contains(releases_[i].node) && is_prey(releases_[i])) give_back(cluster.nodes, shape, releases_[i]);
  }
  if (missing_ <= 0) return cluster.now;

  constexpr Duration kFirstBatch = 30s;
  Time base = kNever;
  Duration batch = kFirstBatch;
  Time last_end;
  for (size_t i = 0; has_release(cluster, i); ++i) {
    // Most are of nodes that are reserved already.
    while (i + 1 < releases_.size() && !allowed.contains(releases_[i].node)) ++i;
    const Release& release = releases_[i];
    if (base != kNever && missing_ <= 0 && release.end > base + batch) break;
    if (missing_ > 0 && release.end > latest) return kNever;
    if (!allowed.contains(release.node) || is_prey(release)) continue;
    if (base == kNever) base = round_down(release.end, kFirstBatch, cluster.requests.origin) + kFirstBatch;
    while (release.end > base + batch) batch *= 2;
    give_back(cluster.nodes, shape, release);
    last_end = release.end;
  }
  if (missing_ > 0) return kNever;
  const Time start = last_end > cluster.now
                         ? last_end
                         : std::max(last_end + cluster.platform.scheduler.slurm.overrun, cluster.now + 1s);
  return start <= latest ? start : kNever;
}

void Forecast::choose_nodes(const Cluster& cluster, const Shape& shape, std::vector<NodeId>& chosen) const {
  chosen.clear();
  choice_.pick_by([&](NodeId node) { return cluster.nodes.free(node)[kCores] + returned_[node][kCores]; }, shape,
                  holders_, shape.nodes, chosen);
}

}  // namespace tercel
