#include "sim/projection/admission.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "base/text.h"
#include "sim/accounting/tariff.h"
#include "sim/scheduling/limit_gate.h"
#include "sim/scheduling/power_cap.h"

namespace tercel {
namespace {

using std::chrono::hours;

/// Slurm lets a job run a little past its limit, so that much says nothing of its partition.
constexpr Duration kForgivenOverrun = std::chrono::minutes(15);

constexpr std::string_view kTooFewNodes = "has too few nodes that could hold it";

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
    std::vector<const NodeType*>& kinds = hardware_.emplace_back();
    const NodeType* last = nullptr;
    partition.nodes.for_each([&](NodeId node) {
      const NodeType* type = &platform.type_of(node);
      const auto is_alike = [&](const NodeType* other) { return has_same_hardware(*type, *other); };
      if (std::exchange(last, type) != type && std::ranges::none_of(kinds, is_alike)) kinds.push_back(type);
    });
    too_long_.push_back(fmt::format("longer than the {} that partition {} allows",
                                    readable_seconds(in_seconds(partition.max_time)), in_quotes(partition.name)));
  }
}

NodeSet Admission::nodes_like(const NodeType& type) const {
  NodeSet nodes(platform_.node_count());
  for (const NodeType& other : platform_.node_types) {
    if (has_same_hardware(type, other)) nodes.set_range(other.first, other.count);
  }
  return nodes;
}

std::string Admission::obstacle_to(const Shape& shape) const {
  if (PowerCap::is_passed_alone(platform_, shape)) return "it would pass the power cap even alone";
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
    return {{{}, fmt::format("partition {} {}", in_quotes(platform_.partitions[partition].name), kTooFewNodes)}};
  }
  if (std::string obstacle = obstacle_to(*shape); rules_.enforces_limits && !obstacle.empty()) return {{{}, obstacle}};
  std::vector<Shape>& shapes = jobs_.requests.shapes;
  const auto [entry, is_new] = shape_ids_.try_emplace(
      {partition, shape->nodes, shape->per_node, shape->whole_nodes, shape->asked, shape->eligible}, shapes.size());
  if (is_new) shapes.push_back(std::move(*shape));
  return {{entry->second}};
}

Duration Admission::assumed_limit(Duration recorded, double ratio, const Partition& partition) const {
  if (rules_.assumed_limit == AssumedLimit::kPartition && partition.max_time != kForever) return partition.max_time;
  return scaled(rules_.assumed_limit == AssumedLimit::kRuntime ? recorded : rounded_up(recorded), ratio);
}

std::string Admission::try_option(const Job& job, const Offer& offer, bool is_routed, bool keeps_length) {
  const Shape& its_shape = shape(*offer.shape.value);
  const Partition& partition = platform_.partitions[its_shape.partition];
  const Telemetry& telemetry = job.telemetry;
  Record record = offer.record;
  if (telemetry.gpu_memory > 0 && telemetry.gpu_memory > offer.device_memory * std::min(1.0, its_shape.asked[kGpus])) {
    return "its peak GPU memory does not fit";
  }
  // Only the time in which its GPUs worked follows their speed.
  const double busy_share = its_shape.asked[kGpus] > 0 ? telemetry.gpu_busy_share : 1;
  const double ratio = keeps_length || offer.time_ratio == 1 ? 1 : 1 + busy_share * (offer.time_ratio - 1);
  record.runtime = scaled(job.runtime, ratio) + (keeps_length ? Duration::zero() : offer.setup);
  Duration limit = job.limit != kForever ? scaled(job.limit, ratio) : assumed_limit(job.runtime, ratio, partition);
  // A limit that is only assumed or projected is cut to the partition's, as its user would. Then the run time decides.
  const bool is_limit_stated = job.limit != kForever && !record.is_projected;
  const bool outruns = record.runtime > partition.max_time + kForgivenOverrun && (is_routed || record.is_projected);
  const bool is_too_long = is_limit_stated ? limit > partition.max_time : outruns;
  if (is_too_long && (rules_.enforces_limits || is_routed)) return too_long_[its_shape.partition];
  if (const Limit* passed = LimitGate::limit_passed_alone(platform_, its_shape, job.user, job.account);
      passed != nullptr && rules_.enforces_limits) {
    return "larger than the limit " + in_quotes(passed->name) + " allows";
  }
  if (!is_limit_stated) limit = std::min(limit, partition.max_time);

  record.keeps_length = keeps_length;
  record.busy_share =
      static_cast<float>(keeps_length || ratio == 1 ? busy_share : busy_share * offer.time_ratio / ratio);
  record.is_memory_unchecked = record.is_memory_unchecked && telemetry.gpu_memory == 0;
  if (!record.is_projected) {
    // A node's meter tells a job's power only if the job had the node to itself.
    record.watts = telemetry.watts > 0     ? telemetry.watts
                   : its_shape.whole_nodes ? job.watts_per_node * static_cast<float>(its_shape.nodes)
                                           : 0;
  }
  jobs_.requests.options.push_back(
      {static_cast<JobId>(jobs_.requests.jobs.size()), *offer.shape.value, limit, std::max(limit, Duration(1))});
  jobs_.records.push_back(record);
  return {};
}

bool Admission::adds_hardware(const Offer& offer, size_t first_option) const {
  const Shape& offered = shape(*offer.shape.value);
  const auto taken = std::span(jobs_.requests.options).subspan(first_option);
  if (taken.empty() || shape(taken.back().shape).partition == offered.partition) return true;
  const auto has_accelerators = [&](const Shape& of) {
    return !platform_.type_of(of.eligible.first()).accelerators.empty();
  };
  return offer.record.is_projected && std::ranges::none_of(taken, [&](const Option& option) {
           const Shape& other = shape(option.shape);
           return has_accelerators(other) != has_accelerators(offered) ||
                  platform_.partitions[other.partition].nodes.intersects(platform_.partitions[offered.partition].nodes);
         });
}

std::string Admission::add_options(const Job& job, std::span<const Offer> offers, bool takes_first, bool keeps_length) {
  const size_t before = jobs_.records.size();
  std::string obstacle;
  Duration longest(-1);
  const Offer* first_that_holds = nullptr;
  for (const Offer& offer : offers) {
    if (!offer.shape.value) continue;
    const int partition = shape(*offer.shape.value).partition;
    if (takes_first && !adds_hardware(offer, before)) continue;
    if (first_that_holds == nullptr) first_that_holds = &offer;
    std::string refusal = try_option(job, offer, takes_first, keeps_length);
    // The partition that allows longest came nearest to taking it.
    const Duration max_time = platform_.partitions[partition].max_time;
    if (!refusal.empty() && max_time > longest) std::tie(longest, obstacle) = std::pair(max_time, std::move(refusal));
  }
  if (jobs_.records.size() == before && first_that_holds != nullptr && !rules_.enforces_limits) {
    obstacle = try_option(job, *first_that_holds, false, keeps_length);
  }
  if (jobs_.records.size() > before) return {};
  if (first_that_holds != nullptr) return obstacle;
  // A want of nodes is the least telling reason.
  const auto telling =
      std::ranges::find_if(offers, [](const Offer& offer) { return !offer.shape.obstacle.ends_with(kTooFewNodes); });
  if (telling != offers.end()) return telling->shape.obstacle;
  return takes_first && offers.size() > 1 ? "no default partition could hold it" : offers.front().shape.obstacle;
}

void Admission::order_options(const Request& request, Goal goal) {
  std::vector<Option>& options = jobs_.requests.options;
  std::vector<Quote> quotes;
  for (OptionId id = request.first_option; id < request.end_option; ++id) {
    const Shape& its_shape = shape(options[id].shape);
    const Usage usage =
        usage_of(platform_, its_shape, request.qos, std::vector(its_shape.nodes, its_shape.eligible.first()));
    quotes.push_back({in_seconds(options[id].estimate), charge_for(platform_, usage, options[id].estimate, 0)});
  }
  for (size_t i = 0; i + 1 < quotes.size(); ++i) {
    const size_t best = i + best_of(std::span(quotes).subspan(i), goal, 0);
    std::swap(quotes[i], quotes[best]);
    std::swap(options[request.first_option + i], options[request.first_option + best]);
    std::swap(jobs_.records[request.first_option + i], jobs_.records[request.first_option + best]);
  }
}

void Admission::add_job(const Job& job, int qos) {
  std::vector<Request>& requests = jobs_.requests.jobs;
  const Request request{job.submit,
                        job.user,
                        job.account,
                        requests.empty() ? 0 : requests.back().end_option,
                        static_cast<OptionId>(jobs_.records.size()),
                        qos};
  requests.push_back(request);
  if (request.end_option - request.first_option < 2) return;
  if (platform_.scheduler.placement == SchedulerSettings::Placement::kFastest) order_options(request, Goal::kTime);
  if (platform_.scheduler.placement == SchedulerSettings::Placement::kCheapest) order_options(request, Goal::kCharge);
}

}  // namespace tercel
