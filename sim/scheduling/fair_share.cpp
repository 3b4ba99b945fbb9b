#include "sim/scheduling/fair_share.h"

#include <algorithm>
#include <cmath>
#include <limits>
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
    if (id == 0 || (associations[id].shares_parent && !associations[id].user)) continue;
    AssociationId parent = associations[id].parent;
    while (parent != 0 && associations[parent].shares_parent) parent = associations[parent].parent;
    children_[parent].push_back(id);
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
  earlier_usage_ = usage_with_children();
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

/// One walk of the tree.
struct FairShare::Ranking {
  struct Scored {
    double score;
    bool is_user;
    AssociationId id;
  };

  void add_children(AssociationId account, std::vector<Scored>& siblings) const {
    double shares = 0;
    for (const AssociationId child : tree.children_[account])
      shares += all[child].shares_parent ? 0 : all[child].shares;
    for (const AssociationId child : tree.children_[account]) {
      const double score = !all[child].shares_parent && all[child].shares == 0 ? 0
                           : all[child].shares_parent || usage[child] == 0
                               ? std::numeric_limits<double>::infinity()
                               : all[child].shares / shares / (usage[child] / usage[account]);
      siblings.push_back({score, all[child].user.has_value(), child});
    }
  }

  void walk(std::vector<Scored> siblings, bool is_first_tied) {
    std::ranges::sort(siblings, std::greater(), [](const Scored& one) { return std::pair(one.score, one.is_user); });
    for (size_t i = 0; i < siblings.size();) {
      const double score = siblings[i].score;
      const bool is_tied = i == 0 ? is_first_tied : siblings[i - 1].score == score;
      if (siblings[i].is_user) {
        if (!is_tied) number = unranked;
        tree.factors_[siblings[i++].id] = number / users;
        --unranked;
        continue;
      }
      std::vector<Scored> pooled;
      while (i < siblings.size() && siblings[i].score == score) add_children(siblings[i++].id, pooled);
      walk(std::move(pooled), is_tied);
    }
  }

  const FairShare& tree;
  const Associations& all;
  /// With that of all below.
  std::vector<double> usage;
  double users = 0;
  double unranked = 0;
  double number = 0;
};

std::vector<double> FairShare::usage_with_children() const {
  std::vector<double> usage(tallies_.size());
  for (size_t id = tallies_.size(); id-- > 0;) {
    usage[id] += tallies_[id].usage;
    if (id > 0) usage[associations_[id].parent] += usage[id];
  }
  return usage;
}

/// Each one's usage is drawn towards its parent's, by its part of its siblings' shares.
void FairShare::weigh_users() const {
  const std::vector<double> usage = usage_with_children();
  std::vector<double> shares(usage.size(), 1);
  std::vector<double> effective(usage.size());
  factors_.assign(usage.size(), 1);
  for (AssociationId parent = 0; parent < usage.size(); ++parent) {
    double all = 0;
    for (const AssociationId child : children_[parent])
      all += associations_[child].shares_parent ? 0 : associations_[child].shares;
    for (const AssociationId child : children_[parent]) {
      const double part = associations_[child].shares_parent ? 1 : all > 0 ? associations_[child].shares / all : 0;
      const std::vector<double>& seen = associations_[child].user || earlier_usage_.empty() ? usage : earlier_usage_;
      const double own = seen[0] > 0 ? seen[child] / seen[0] : 0;
      shares[child] = shares[parent] * part;
      effective[child] = parent == 0 ? own : own + (effective[parent] - own) * part;
      factors_[child] = shares[child] > 0 ? std::exp2(-effective[child] / shares[child] / dampening_) : 0;
    }
  }
}

void FairShare::rank_users() const {
  Ranking ranking{*this, associations_, usage_with_children()};
  for (AssociationId id = 0; id < tallies_.size(); ++id) ranking.users += associations_[id].user ? 1 : 0;
  ranking.number = ranking.unranked = ranking.users;
  factors_.assign(tallies_.size(), 0);
  std::vector<Ranking::Scored> top;
  ranking.add_children(0, top);
  ranking.walk(std::move(top), false);
}

}  // namespace tercel
