#include "sim/scheduling/fair_share.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tercel {

FairShare::FairShare(const Associations& associations, const PriorityWeights& weights, Duration offset, Duration origin)
    : associations_(associations),
      log_decay_(weights.half_life == Duration::zero() ? 0 : std::log1p(-0.693 / in_seconds(weights.half_life))),
      period_(weights.period),
      last_(-(offset % weights.period)),
      is_classic_(weights.is_classic),
      dampening_(weights.dampening),
      resets_(weights.resets, origin),
      tallies_(associations.size()),
      children_(associations.size()) {
  for (AssociationId id = 0; id < associations.size(); ++id) {
    tallies_[id].usage = associations[id].usage;
    tallies_[id].parent = associations[id].parent;
    if (id == 0 || (associations[id].shares_parent && !associations[id].user)) continue;
    AssociationId parent = associations[id].parent;
    while (parent != 0 && associations[parent].shares_parent) parent = associations[parent].parent;
    children_[parent].push_back({.id = id, .is_user = associations[id].user.has_value()});
    users_ += associations[id].user ? 1 : 0;
  }
  for (std::vector<Child>& children : children_) {
    double all = 0;
    for (const Child& child : children) all += associations[child.id].shares_parent ? 0 : associations[child.id].shares;
    for (Child& child : children)
      child.part = associations[child.id].shares_parent ? kUnlimited
                   : all > 0                            ? associations[child.id].shares / all
                                                        : 0;
  }
}

double FairShare::decay_over(Duration length) const { return std::exp(log_decay_ * in_seconds(length)); }

void FairShare::add_past(AssociationId id, double rate, Time from, Time to) {
  from = std::min(std::max(from, resets_.last(Time())), to);
  tallies_[id].usage += rate * (log_decay_ == 0 ? in_seconds(to - from)
                                                : (decay_over(Time() - from) - decay_over(Time() - to)) / log_decay_);
  factors_.clear();
}

void FairShare::start(AssociationId id, double rate, Time now) {
  advance(now);
  Tally& tally = tallies_[id];
  tally.running_rate += rate;
  ++tally.running_jobs;
  tally.correction += rate * (charged_for(next() - now) - charged_for(period_));
}

void FairShare::stop(AssociationId id, double rate, Time start, Time now) {
  advance(now);
  Tally& tally = tallies_[id];
  const Time from = std::max(start, last_);
  tally.running_rate = --tally.running_jobs == 0 ? 0 : tally.running_rate - rate;
  tally.correction -= rate * (charged_for(next() - from) - charged_for(period_));
  tally.correction += rate * charged_for(now - from) * decay_over(period_);
}

void FairShare::advance(Time now) {
  if (now < next()) return;
  if (const Time reset = resets_.last(now - (now - last_) % period_); reset > std::max(last_, Time())) {
    run_to(reset);
    for (Tally& tally : tallies_) tally.usage = 0;
  }
  run_to(now);
}

void FairShare::run_to(Time now) {
  const int64_t periods = (now - last_) / period_;
  if (!is_classic_ || periods <= 0) return run_for(periods);
  run_for(periods - 1);
  add_up_usage();
  earlier_usage_ = usage_;
  run_for(1);
}

void FairShare::run_for(int64_t periods) {
  if (periods <= 0) return;
  const double once = decay_over(period_);
  const double later = decay_over((periods - 1) * period_);
  const double added =
      charged_for(period_) * (once == 1 ? static_cast<double>(periods) : (1 - once * later) / (1 - once));
  for (Tally& tally : tallies_)
    tally.usage =
        std::max(0.0, (tally.usage * once + std::exchange(tally.correction, 0)) * later + tally.running_rate * added);
  last_ += periods * period_;
  factors_.clear();
}

void FairShare::score_children(AssociationId account) const {
  const double all_usage = usage_[account];
  std::vector<Child>& children = children_[account];
  for (auto child = children.begin(); child != children.end(); ++child) {
    const double usage = usage_[child->id];
    child->score = child->part == 0                        ? 0
                   : std::isinf(child->part) || usage == 0 ? kUnlimited
                                                           : child->part / (usage / all_usage);
    // Few change places in one period.
    if (child != children.begin() && *child < child[-1])
      std::rotate(std::upper_bound(children.begin(), child, *child), child, child + 1);
  }
}

void FairShare::rank(std::span<const Child> siblings, bool is_first_tied, Count& count) const {
  for (size_t i = 0; i < siblings.size();) {
    const double score = siblings[i].score;
    const bool is_tied = i == 0 ? is_first_tied : siblings[i - 1].score == score;
    if (siblings[i].is_user) {
      if (!is_tied) count.number = count.unranked;
      factors_[siblings[i++].id] = count.number / users_;
      --count.unranked;
      continue;
    }
    const size_t first = i;
    while (i < siblings.size() && siblings[i].score == score) score_children(siblings[i++].id);
    if (i == first + 1) {
      rank(children_[siblings[first].id], is_tied, count);
      continue;
    }
    // The children of accounts that tie are ranked together.
    std::vector<Child> pooled;
    for (const Child& account : siblings.subspan(first, i - first))
      pooled.insert(pooled.end(), children_[account.id].begin(), children_[account.id].end());
    if (!std::ranges::is_sorted(pooled, std::less())) std::ranges::sort(pooled, std::less());
    rank(pooled, is_tied, count);
  }
}

void FairShare::add_up_usage() const {
  usage_.assign(tallies_.size(), 0);
  for (size_t id = tallies_.size(); id-- > 0;) {
    usage_[id] += tallies_[id].usage;
    if (id > 0) usage_[tallies_[id].parent] += usage_[id];
  }
}

/// Each one's usage is drawn towards its parent's, by its part of its siblings' shares.
void FairShare::weigh_users() const {
  add_up_usage();
  const std::vector<double>& usage = usage_;
  std::vector<double> shares(usage.size(), 1);
  std::vector<double> effective(usage.size());
  factors_.assign(usage.size(), 1);
  for (AssociationId parent = 0; parent < usage.size(); ++parent) {
    for (const Child& one : children_[parent]) {
      const AssociationId child = one.id;
      const double part = std::min(one.part, 1.0);
      const std::vector<double>& seen = associations_[child].user || earlier_usage_.empty() ? usage : earlier_usage_;
      const double own = seen[0] > 0 ? seen[child] / seen[0] : 0;
      shares[child] = shares[parent] * part;
      effective[child] = parent == 0 ? own : own + (effective[parent] - own) * part;
      factors_[child] = shares[child] > 0 ? std::exp2(-effective[child] / shares[child] / dampening_) : 0;
    }
  }
}

void FairShare::rank_users() const {
  add_up_usage();
  factors_.assign(tallies_.size(), 0);
  score_children(0);
  Count count{users_, users_};
  rank(children_[0], false, count);
}

}  // namespace tercel
