#include "sim/projection/admission.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "sim/scheduling/limit_gate.h"

namespace tercel {
namespace {

using std::chrono::hours;

/// Slurm lets a job run a little past its limit, so that much says nothing of its partition.
constexpr Duration kForgivenOverrun = std::chrono::minutes(15);

Duration rounded_up(Duration runtime) {
  for (const int step : {1, 4, 12, 24, 48, 96}) {
    if (runtime <= hours(step)) return hours(step);
  }
  return hours(240) * ((runtime - Duration(1)) / hours(240) + 1);
}

Duration scaled(Duration length, double ratio) {
  if (ratio == 1 || length == kForever) return length;
  return from_seconds(std::min(in_seconds(length) * ratio, 100 * in_seconds(kLongestDuration)));
}

}  // namespace

Admission::Admission(const Platform& platform, Rules rules, Jobs& jobs)
    : platform_(platform), rules_(rules), jobs_(jobs) {
  for (const Partition& partition : platform.partitions) {
    sizers_.emplace_back(platform, static_cast<int>(sizers_.size()));
    too_long_.push_back(fmt::format("longer than the {} that partition {} allows",
                                    readable_seconds(in_seconds(partition.max_time)), in_quotes(partition.name)));
  }
}

std::string Admission::obstacle_to(const Shape& shape) const {
  const Partition& partition = platform_.partitions[shape.partition];
  const double gpus = shape.whole_nodes || shape.asked[kGpus] == 0 ? kUnlimited : shape.asked[kGpus];
  const char* const breach = shape.nodes < partition.min_nodes   ? "fewer nodes"
                             : shape.nodes > partition.max_nodes ? "more nodes"
                             : shape.asked[kCores] > std::ceil(partition.max_cores_per_gpu * gpus)
                                 ? "more cores for each GPU"
                             : shape.asked[kMemory] > partition.max_memory_per_gpu * gpus ? "more memory for each GPU"
                                                                                          : nullptr;
  return breach == nullptr ? "" : fmt::format("{} than partition {} allows", breach, in_quotes(partition.name));
}

Offer Admission::offer_for(const Demand& demand, int partition) {
  auto shape = sizers_[partition].shape_for(demand);
  if (!shape) {
    if (platform_.is_pool) return {{{}, "more processors than the pool has"}};
    return {{{},
             fmt::format("partition {} has too few nodes that could hold it",
                         in_quotes(platform_.partitions[partition].name))}};
  }
  if (std::string obstacle = obstacle_to(*shape); rules_.enforces_limits && !obstacle.empty()) return {{{}, obstacle}};
  std::vector<Shape>& shapes = jobs_.requests.shapes;
  const auto [entry, is_new] = shape_ids_.try_emplace(
      {partition, shape->nodes, shape->per_node, shape->whole_nodes, shape->asked, shape->eligible}, shapes.size());
  if (is_new) shapes.push_back(std::move(*shape));
  return {{entry->second}};
}

Duration Admission::assumed_limit(Duration runtime, const Partition& partition) const {
  if (rules_.assumed_limit == AssumedLimit::kPartition && partition.max_time != kForever) return partition.max_time;
  return std::min(rules_.assumed_limit == AssumedLimit::kRuntime ? runtime : rounded_up(runtime), partition.max_time);
}

std::string Admission::try_option(const Job& job, const Offer& offer, bool is_routed) {
  const Shape& its_shape = shape(*offer.shape.value);
  const Partition& partition = platform_.partitions[its_shape.partition];
  const Duration runtime = scaled(job.runtime, offer.time_ratio);
  Duration limit = scaled(job.limit, offer.time_ratio);
  const bool is_too_long =
      limit != kForever ? limit > partition.max_time : is_routed && runtime > partition.max_time + kForgivenOverrun;
  if (is_too_long && (rules_.enforces_limits || is_routed)) return too_long_[its_shape.partition];
  if (const Limit* passed = LimitGate::limit_passed_alone(platform_, its_shape, job.user, job.account);
      passed != nullptr && rules_.enforces_limits) {
    return "larger than the limit " + in_quotes(passed->name) + " allows";
  }
  if (limit == kForever) limit = assumed_limit(runtime, partition);
  jobs_.requests.options.push_back(
      {static_cast<JobId>(jobs_.requests.jobs.size()), *offer.shape.value, limit, std::max(limit, Duration(1))});
  jobs_.records.push_back({runtime, offer.time_ratio == 1 ? job.watts_per_node : 0});
  return {};
}

std::string Admission::add_options(const Job& job, std::span<const Offer> offers, bool takes_first) {
  const size_t before = jobs_.records.size();
  std::string obstacle;
  Duration longest(-1);
  const Offer* first_that_holds = nullptr;
  for (const Offer& offer : offers) {
    if (!offer.shape.value) continue;
    if (first_that_holds == nullptr) first_that_holds = &offer;
    std::string refusal = try_option(job, offer, takes_first);
    if (refusal.empty() && takes_first) break;
    // The partition that allows longest came nearest to taking it.
    const Duration max_time = platform_.partitions[shape(*offer.shape.value).partition].max_time;
    if (max_time > longest) std::tie(longest, obstacle) = std::pair(max_time, std::move(refusal));
  }
  if (jobs_.records.size() == before && first_that_holds != nullptr && !rules_.enforces_limits) {
    obstacle = try_option(job, *first_that_holds, false);
  }
  if (jobs_.records.size() > before) return {};
  if (first_that_holds != nullptr) return obstacle;
  return takes_first && offers.size() > 1 ? "no default partition could hold it" : offers.front().shape.obstacle;
}

void Admission::add_job(const Job& job, int qos) {
  std::vector<Request>& requests = jobs_.requests.jobs;
  requests.push_back({job.submit, job.user, job.account, requests.empty() ? 0 : requests.back().end_option,
                      static_cast<OptionId>(jobs_.records.size()), qos});
}

}  // namespace tercel
