#include "sim/scheduling/multifactor.h"

#include <utility>

#include "sim/accounting/tariff.h"

namespace tercel {
namespace {

/// `weight` over the highest of the priorities, if it `normalises`.
template <class Items>
double weight_per_unit(double weight, bool normalises, const Items& items) {
  double highest = 0;
  for (size_t i = 0; i < items.size(); ++i) highest = std::max(highest, items[i].priority);
  return !normalises ? weight : highest > 0 ? weight / highest : 0;
}

/// By QOS. Slurm puts a job first only before those that it may itself preempt, which is no order. Here each QOS is
/// above those of its victims that have jobs, and one that is apart from such a pair joins whichever its priority
/// suits.
std::vector<int64_t> preemption_levels(const Platform& platform, const Requests& requests) {
  const std::vector<Qos>& qos = platform.qos;
  std::vector<int64_t> levels(qos.size());
  if (platform.scheduler.slurm.preempt_by != SlurmSettings::PreemptBy::kQos) return levels;
  std::vector<bool> is_used(qos.size());
  for (const Shape& shape : requests.shapes) is_used[shape.qos] = true;
  const auto raise_preemptors = [&] {
    for (bool has_risen = true; std::exchange(has_risen, false);) {
      for (size_t i = 0; i < qos.size(); ++i) {
        for (size_t victim = 0; victim < qos.size(); ++victim) {
          if (!is_used[i] || !is_used[victim] || !qos[i].preempts[victim] || levels[i] > levels[victim]) continue;
          levels[i] = levels[victim] + 1;
          has_risen = true;
        }
      }
    }
  };
  raise_preemptors();
  const std::vector<int64_t> heights = levels;
  for (size_t i = 0; i < qos.size(); ++i) {
    if (std::ranges::any_of(qos, [&](const Qos& other) { return is_used[&other - qos.data()] && other.preempts[i]; }))
      continue;
    for (size_t other = 0; other < qos.size(); ++other) {
      if (qos[other].priority < qos[i].priority || (other == 0 && qos[other].priority == qos[i].priority))
        levels[i] = std::max(levels[i], heights[other]);
    }
  }
  raise_preemptors();
  return levels;
}

/// A partition with all its nodes held whole.
Usage whole_of(const Platform& platform, int partition, const NodeSet& nodes) {
  std::vector<NodeId> all;
  nodes.for_each([&](NodeId node) { all.push_back(node); });
  Usage usage = usage_of(platform, {partition, static_cast<int>(all.size()), {}, true}, all);
  usage.counted = {};
  return usage;
}

/// A waiting job counts for what it asked, even where it will be given whole nodes.
Usage asked_by(const Platform& platform, const Shape& shape) {
  Usage usage = first_usage(platform, shape);
  usage.parts[0].held = shape.asked;
  return usage;
}

}  // namespace

uint32_t Multifactor::Parts::priority() const {
  return static_cast<uint32_t>(
      std::clamp(age + association + fair_share + job_size + partition + qos + resources, 1.0, 1.0 * UINT32_MAX));
}

Multifactor::Multifactor(const Platform& platform, const Requests& requests)
    : platform_(platform),
      requests_(requests),
      weights_(platform.priority),
      fair_share_(requests.associations, weights_, platform.scheduler.slurm.timer_offset, requests.origin),
      weight_per_association_priority_(
          weight_per_unit(weights_.association, weights_.normalises_association, requests.associations)),
      since_(requests.jobs.size(), kNever),
      is_requeued_(requests.jobs.size()),
      waiting_(requests.options.size()) {
  if (weights_.age > 0 && std::ranges::count(platform.limits, Limit::Kind::kAgeing, &Limit::kind) > 0)
    ageing_.emplace(platform, requests, Limit::Kind::kAgeing);
  const double per_partition = weight_per_unit(weights_.partition, weights_.normalises_partition, platform.partitions);
  const double per_qos = weight_per_unit(weights_.qos, weights_.normalises_qos, platform.qos);
  const std::vector<int64_t> levels = preemption_levels(platform, requests);
  const double all_cores = whole_of(platform, 0, platform.all_nodes()).held(kCores);
  std::vector<Usage> partitions;
  for (const Partition& partition : platform.partitions)
    partitions.push_back(whole_of(platform, static_cast<int>(partitions.size()), partition.nodes));

  std::map<FixedFactors, uint32_t> numbers;
  for (const Shape& shape : requests.shapes) {
    const Partition& partition = platform.partitions[shape.partition];
    const Qos& qos = platform.qos[shape.qos];
    const double cores_share = shape.asked[kCores] / all_cores;
    const double size = platform.is_pool ? cores_share
                                         : ((shape.split.units > 0 ? shape.split.fewest_nodes : shape.nodes) /
                                                static_cast<double>(platform.node_count()) +
                                            cores_share) /
                                               2;
    FixedFactors fixed;
    fixed.precedence =
        (levels[shape.qos] * 2 + (shape.reservation >= 0 ? 1 : 0)) << 16 | qos.tier.value_or(partition.tier);
    fixed.parts = {.job_size = weights_.job_size * (weights_.favour_small ? 1 - size : size),
                   .partition = per_partition * partition.priority,
                   .qos = per_qos * qos.priority};
    for (const auto& [measure, weight] : weights_.resources) {
      const double whole =
          weights_.normalises_resources ? amount_of(platform, measure, partitions[shape.partition]) : 1;
      if (whole > 0) fixed.parts.resources += weight * amount_of(platform, measure, asked_by(platform, shape)) / whole;
    }
    fixed_by_shape_.push_back(numbers.try_emplace(fixed, fixed_factors_.size()).first->second);
    if (fixed_by_shape_.back() == fixed_factors_.size()) fixed_factors_.push_back(fixed);
  }
}

double Multifactor::rate_of(const Attempt& attempt) const {
  return usage_rate_of(platform_, usage_of(platform_, requests_.shape_of(attempt.option), attempt));
}

void Multifactor::on_past(const Attempt& attempt, Time end) {
  if (weights_.fair_share > 0)
    fair_share_.add_past(requests_.jobs[attempt.job].association, rate_of(attempt), attempt.start, end);
}

void Multifactor::on_queued(JobId job, Time since) {
  is_requeued_[job] = std::exchange(since_[job], since) != kNever;
  age_from(job, !ageing_ || ageing_->enter(job, since) ? since : kNever);
}

void Multifactor::age_from(JobId job, Time time) {
  const Request request = requests_.jobs[job];
  for (OptionId option = request.first_option; option < request.end_option; ++option)
    waiting_[option] = {fixed_by_shape_[requests_.options[option].shape], request.association, time};
}

void Multifactor::stop_ageing(JobId job, Time now) {
  if (!ageing_) return;
  for (const JobId next : ageing_->leave(job, now)) age_from(next, now);
}

void Multifactor::on_start(const Attempt& attempt) {
  if (since_[attempt.job] == kNever) age_from(attempt.job, since_[attempt.job] = attempt.start);
  stop_ageing(attempt.job, attempt.start);
  if (weights_.fair_share == 0) return;
  if (attempt.start < Time()) on_past(attempt, Time());
  fair_share_.start(requests_.jobs[attempt.job].association, rate_of(attempt), std::max(attempt.start, Time()));
}

void Multifactor::on_end(const Attempt& attempt, Time now, Ending /*ending*/) {
  if (weights_.fair_share > 0)
    fair_share_.stop(requests_.jobs[attempt.job].association, rate_of(attempt), std::max(attempt.start, Time()), now);
}

Time Multifactor::settle(Time now) {
  if (weights_.age == 0 && weights_.fair_share == 0) return kNever;
  fair_share_.advance(now);
  return fair_share_.next();
}

Multifactor::Parts Multifactor::parts_of(OptionId option) const {
  const auto [fixed, association, ages_from] = waiting_[option];
  Parts parts = fixed_factors_[fixed].parts;
  parts.age =
      weights_.age * std::clamp(in_seconds(fair_share_.last() - ages_from) / in_seconds(weights_.max_age), 0.0, 1.0);
  if (weights_.association > 0)
    parts.association = weight_per_association_priority_ * requests_.associations[association].priority;
  if (weights_.fair_share > 0) parts.fair_share = weights_.fair_share * fair_share_.factor(association);
  return parts;
}

int64_t Multifactor::rank(const Requests& /*requests*/, OptionId option) const {
  return -(fixed_factors_[waiting_[option].fixed].precedence << 32 | parts_of(option).priority());
}

uint64_t Multifactor::group_of(const Requests& requests, OptionId option) const {
  const bool goes_by_user = weights_.fair_share > 0 || weights_.association > 0 || ageing_;
  return uint64_t{fixed_by_shape_[requests.options[option].shape]} << 32 |
         (goes_by_user ? requests.request_of(option).association : 0);
}

Time Multifactor::seniority(const Requests& requests, JobId job) const {
  // Slurm gives a requeued job a new submission time.
  return weights_.age > 0 || is_requeued_[job] ? since_[job] : requests.jobs[job].submit;
}

}  // namespace tercel
