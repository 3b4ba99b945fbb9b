#include "sim/scheduling/slurm/forecast.h"

#include <utility>

namespace tercel {

using namespace std::chrono_literals;

Forecast::Forecast(const Platform& platform, const Consecutive& choice, const Preemption& preemption)
    : choice_(choice), preemption_(preemption), vacated_(platform.node_count()), returned_(platform.node_count()) {
  for (NodeId node = 0; node < platform.node_count(); ++node) cores_.push_back(platform.type_of(node).capacity[kCores]);
}

void Forecast::give_back_part(const NodePool& pool, const Shape& shape, const Resources& part, NodeId node) {
  touched_.push_back(node);
  returned_[node] += part;
  if (holders_.contains(node) || !(pool.free(node) + returned_[node]).covers(pool.held(shape, node))) return;
  holders_.set(node);
  --missing_;
}

Forecast::Releases& Forecast::releases_for(const Cluster& cluster, const Shape& shape) {
  if (!regions_) releases_.resize(regions_.emplace(cluster.requests.shapes).size());
  const uint32_t region = regions_->of(&shape - cluster.requests.shapes.data());
  Releases& releases = releases_[region];
  if (std::exchange(releases.version, version_) != version_) {
    releases.listed.clear();
    releases.next = cluster.running.begin();
    releases.region = region;
  }
  return releases;
}

bool Forecast::list_more(const Cluster& cluster, Releases& releases) {
  for (const auto end = cluster.running.end(); releases.next != end;) {
    const RunningJob& job = *releases.next++;
    if (regions_->of(job.shape - cluster.requests.shapes.data()) != releases.region) continue;
    for (const NodeId node : job.attempt->nodes)
      releases.listed.push_back({job.expected_end, node, job.shape, job.attempt, releases.next});
    return true;
  }
  return false;
}

Time Forecast::earliest(const Cluster& cluster, const Shape& shape, const NodeSet& allowed, Time latest,
                        Starts undone) {
  for (const NodeId node : touched_) returned_[node] = {};
  touched_.clear();
  vacated_.clear();
  if (std::exchange(free_for_, &shape) != &shape) cluster.nodes.find_holders(shape, free_);
  holders_.assign_common(free_, allowed);
  missing_ = shape.nodes - holders_.count();
  for (const Attempt* attempt : undone) {
    for (const NodeId node : attempt->nodes) {
      if (allowed.contains(node))
        give_back(cluster.nodes, shape, cluster.requests.shape_of(attempt->option), *attempt, node);
    }
  }
  if (missing_ <= 0) return cluster.now;
  Releases& releases = releases_for(cluster, shape);
  const auto is_undone = [&](const Attempt* attempt) {
    return attempt->start == cluster.now && std::ranges::find(undone, attempt) != undone.end();
  };
  const auto is_in_the_way = [&](const Release& release) {
    return allowed.contains(release.node) && !is_undone(release.attempt);
  };
  const bool has_prey = preemption_.has_prey(shape);
  const auto is_prey = [&](const Attempt* attempt) {
    return has_prey && preemption_.may_displace(shape, *attempt, cluster.now);
  };
  for (size_t i = 0; has_prey && has_release(cluster, releases, i); ++i) {
    const Release& release = releases.listed[i];
    if (is_in_the_way(release) && is_prey(release.attempt))
      give_back(cluster.nodes, shape, *release.shape, *release.attempt, release.node);
  }
  if (missing_ <= 0) return cluster.now;

  constexpr Duration kFirstBatch = 30s;
  Time base = kNever;
  Duration batch = kFirstBatch;
  Time last_end;
  const Attempt* last = nullptr;
  bool ends_batch = false;
  for (size_t i = 0; has_release(cluster, releases, i); ++i) {
    // Most are of nodes that are reserved already.
    while (i + 1 < releases.listed.size() && !allowed.contains(releases.listed[i].node)) ++i;
    const Release& release = releases.listed[i];
    if (release.attempt != last && ends_batch && missing_ <= 0) break;
    if (missing_ > 0 && release.end > latest) return kNever;
    if (!is_in_the_way(release) || is_prey(release.attempt)) continue;
    give_back(cluster.nodes, shape, *release.shape, *release.attempt, release.node);
    if (std::exchange(last, release.attempt) == release.attempt) continue;
    last_end = release.end;
    if (base == kNever) base = round_down(last_end, kFirstBatch, cluster.requests.origin) + kFirstBatch;
    // Slurm looks at the next end anywhere. If that is in the batch, so is the next on these nodes, however late.
    const auto next = std::find_if(release.next, cluster.running.end(), [&](const RunningJob& job) {
      return !is_undone(job.attempt) && !is_prey(job.attempt);
    });
    ends_batch = next == cluster.running.end() || next->expected_end > base + batch;
    while (next != cluster.running.end() && next->expected_end > base + batch) batch *= 2;
  }
  if (missing_ > 0) return kNever;
  const Time start = last_end > cluster.now
                         ? last_end
                         : std::max(last_end + cluster.platform.scheduler.slurm.overrun, cluster.now + 1s);
  return start <= latest ? start : kNever;
}

void Forecast::choose_nodes(const Cluster& cluster, const Shape& shape, std::vector<NodeId>& chosen) const {
  chosen.clear();
  const auto free_cores = [&](NodeId node) {
    return vacated_.contains(node) ? cores_[node] : cluster.nodes.free(node)[kCores] + returned_[node][kCores];
  };
  choice_.pick_by(free_cores, shape, holders_, shape.nodes, chosen);
}

}  // namespace tercel
