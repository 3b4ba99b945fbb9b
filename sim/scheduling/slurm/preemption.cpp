#include "sim/scheduling/slurm/preemption.h"

namespace tercel {
namespace {

using namespace std::chrono_literals;
using By = SlurmSettings::PreemptBy;

/// From the end of a victim's grace until its nodes are free; it took 0 to 2 s in recordings of Slurm.
constexpr Duration kCleanUp = 1s;
/// While its victims may still be exiting, a job preempts no others. This is `KillWait` plus `MessageTimeout`.
constexpr Duration kTimeBetweenTries = 40s;

}  // namespace

Preemption::Preemption(const Platform& platform, const Requests& requests, const Consecutive& choice)
    : platform_(platform), requests_(requests), choice_(choice), returned_(platform.node_count()) {}

Preemptible Preemption::terms_of(const Shape& victim) const {
  const By by = platform_.scheduler.slurm.preempt_by;
  const Preemptible& of_qos = platform_.qos[victim.qos].preemptible;
  Preemptible terms = by == By::kNone  ? Preemptible()
                      : by == By::kQos ? of_qos
                                       : platform_.partitions[victim.partition].preemptible;
  terms.exempt_time = std::max(terms.exempt_time, of_qos.exempt_time);
  return terms;
}

Preemption::Order Preemption::order_of(const Attempt& attempt) const {
  const Shape& shape = requests_.shape_of(attempt.option);
  const bool is_by_qos = platform_.scheduler.slurm.preempt_by == By::kQos;
  return {is_by_qos ? platform_.qos[shape.qos].priority : platform_.partitions[shape.partition].tier, shape.nodes,
          attempt.job};
}

void Preemption::note_start(const Attempt& attempt) {
  next_tries_.erase(attempt.job);
  const Preemptible terms = terms_of(requests_.shape_of(attempt.option));
  if (terms.mode == Preemptible::Mode::kOff) return;
  preemptible_[order_of(attempt)] = &attempt;
  if (terms.exempt_time > 0s) changes_.insert(attempt.start + terms.exempt_time);
}

void Preemption::note_release(const Attempt& attempt) {
  if (preemptible_.empty()) return;
  preemptible_.erase(order_of(attempt));
  notified_.erase(attempt.job);
}

bool Preemption::can_preempt(const Shape& shape) const {
  if (preemptible_.empty()) return false;
  if (platform_.scheduler.slurm.preempt_by == By::kQos)
    return std::ranges::count(platform_.qos[shape.qos].preempts, true) > 0;
  return std::get<0>(preemptible_.begin()->first) < platform_.partitions[shape.partition].tier;
}

bool Preemption::may_displace(const Shape& shape, const Attempt& running, Time now) const {
  const Shape& victim = requests_.shape_of(running.option);
  const Preemptible terms = terms_of(victim);
  if (terms.mode == Preemptible::Mode::kOff || now < running.start + terms.exempt_time) return false;
  return platform_.scheduler.slurm.preempt_by == By::kQos
             ? platform_.qos[shape.qos].preempts[victim.qos]
             : platform_.partitions[shape.partition].tier > platform_.partitions[victim.partition].tier;
}

void Preemption::clear_trial() {
  for (const NodeId node : touched_) returned_[node] = {};
  touched_.clear();
}

bool Preemption::give_back(const NodePool& pool, const Shape& shape, const Attempt& victim, NodeId node) {
  touched_.push_back(node);
  returned_[node] += pool.held(victim, requests_.shape_of(victim.option), node);
  return (pool.free(node) + returned_[node]).covers(pool.held(shape, node));
}

void Preemption::find_holders(const Cluster& cluster, const Shape& shape, NodeSet& holders) {
  cluster.nodes.find_holders(shape, holders);
  clear_trial();
  for (const auto& [order, victim] : preemptible_) {
    if (!may_displace(shape, *victim, cluster.now)) continue;
    for (const NodeId node : victim->nodes) {
      // Slurm preempts nobody to take a node from its one user.
      if (shape.eligible.contains(node) && cluster.nodes.admits(shape, node) &&
          give_back(cluster.nodes, shape, *victim, node))
        holders.set(node);
    }
  }
}

size_t Preemption::try_in_order(const Cluster& cluster, const Shape& shape, const NodeSet& allowed,
                                const std::vector<const Attempt*>& victims) {
  cluster.nodes.find_holders(shape, holders_);
  holders_ &= allowed;
  clear_trial();
  size_t tried = 0;
  for (; holders_.count() < shape.nodes; ++tried) {
    for (const NodeId node : victims[tried]->nodes) {
      if (allowed.contains(node) && give_back(cluster.nodes, shape, *victims[tried], node)) holders_.set(node);
    }
  }
  chosen_.clear();
  choice_.pick_by([&](NodeId node) { return cluster.nodes.free(node)[kCores] + returned_[node][kCores]; }, shape,
                  holders_, shape.nodes, chosen_);
  return tried;
}

void Preemption::make_room(const Cluster& cluster, OptionId option, const NodeSet& allowed) {
  constexpr int kSearches = 3;
  const Shape& shape = requests_.shape_of(option);
  Time& next_try = next_tries_.try_emplace(requests_.options[option].job, cluster.now).first->second;
  if (cluster.now < next_try) return static_cast<void>(changes_.insert(next_try));
  next_try = cluster.now + kTimeBetweenTries;

  std::vector<const Attempt*> victims;
  for (const auto& [order, victim] : preemptible_) {
    if (may_displace(shape, *victim, cluster.now)) victims.push_back(victim);
  }
  // Those that have had notice cost nothing more.
  std::stable_partition(victims.begin(), victims.end(),
                        [&](const Attempt* victim) { return notified_.contains(victim->job); });
  const auto nodes_in_common = [&](const Attempt* victim) {
    return std::ranges::count_if(chosen_, [&](NodeId node) { return std::ranges::binary_search(victim->nodes, node); });
  };
  auto tried = std::span(victims).first(try_in_order(cluster, shape, allowed, victims));
  for (int search = 1; search < kSearches && tried.size() > 1; ++search) {
    std::rotate(tried.begin(), tried.end() - 1, tried.end());
    std::ranges::stable_sort(tried.subspan(1), std::greater(), nodes_in_common);
    tried = std::span(victims).first(try_in_order(cluster, shape, allowed, victims));
  }
  for (const Attempt* victim : tried) {
    if (nodes_in_common(victim) == 0) continue;
    const Time end = cluster.now + terms_of(requests_.shape_of(victim->option)).grace_time + kCleanUp;
    if (notified_.try_emplace(victim->job, end, victim).second) changes_.insert(end);
  }
}

void Preemption::stop_due(const Cluster& cluster, Decisions& decisions) {
  std::vector<const Attempt*> due;
  for (const auto& [job, notice] : notified_) {
    if (notice.first <= cluster.now) due.push_back(notice.second);
  }
  for (const Attempt* victim : due) {
    const bool requeues = terms_of(requests_.shape_of(victim->option)).mode == Preemptible::Mode::kRequeue;
    decisions.preempt(victim->job, {Ending::kPreempted,
                                    requeues ? std::optional(platform_.scheduler.slurm.requeue_delay) : std::nullopt});
  }
}

Time Preemption::next_change(Time now) {
  changes_.erase(changes_.begin(), changes_.upper_bound(now));
  return changes_.empty() ? kNever : *changes_.begin();
}

}  // namespace tercel
