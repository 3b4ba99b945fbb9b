#include "sim/projection/admission.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "base/text.h"
#include "sim/accounting/tariff.h"
#include "sim/scheduling/gates/power_cap.h"

namespace tercel {
namespace {

using std::chrono::hours;

/// Slurm lets a job run a little past its limit, so that much says nothing of its partition.
constexpr Duration kForgivenOverrun = std::chrono::minutes(15);

/// What Slurm plans with for a job that has no limit at all.
constexpr Duration kYear = std::chrono::days(365);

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
    : platform_(platform),
      rules_(rules),
      jobs_(jobs),
      limits_(platform.seen_by(Route::kBudgets), jobs.requests),
      budgets_(platform.budgets, jobs.requests.associations) {
  jobs.requests.associations = platform.associations;
  NodeSet new_nodes(platform.node_count());
  for (const NodeType& type : platform.node_types) {
    if (type.stands_in) new_nodes.set_range(type.first, type.count);
  }
  for (const Partition& partition : platform.partitions) {
    sizers_.emplace_back(platform, static_cast<int>(sizers_.size()));
    if (partition.has_one_user_per_node) one_user_nodes_ |= partition.nodes;
    NodeSet older = partition.nodes;
    older -= new_nodes;
    characteristic_nodes_.push_back(older.empty() ? partition.nodes : older);
    std::vector<const NodeType*>& kinds = hardware_.emplace_back();
    const NodeType* last = nullptr;
    partition.nodes.for_each([&](NodeId node) {
      const NodeType* type = &platform.type_of(node);
      const auto is_alike = [&](const NodeType* other) { return has_same_pace(*type, *other); };
      if (std::exchange(last, type) != type && std::ranges::none_of(kinds, is_alike)) kinds.push_back(type);
    });
    too_long_.push_back(fmt::format("longer than the {} that partition {} allows",
                                    readable_seconds(in_seconds(partition.max_time)), in_quotes(partition.name)));
  }
}

NodeSet Admission::nodes_like(const NodeType& type) const {
  NodeSet nodes(platform_.node_count());
  for (const NodeType& other : platform_.node_types) {
    if (has_same_pace(type, other)) nodes.set_range(other.first, other.count);
  }
  return nodes;
}

std::string Admission::obstacle_to(const Shape& shape) const {
  if (PowerCap::is_passed_alone(platform_, shape)) return "it would pass the power cap even alone";
  const Partition& partition = platform_.partitions[shape.partition];
  if (partition.is_down) return fmt::format("partition {} is down", in_quotes(partition.name));
  const double gpus = shape.whole_nodes || shape.asked[kGpus] == 0 ? kUnlimited : shape.asked[kGpus];
  const Qos& qos = platform_.qos[qos_];
  const char* const breach =
      shape.nodes < partition.min_nodes && !qos.lifts_min_nodes             ? "fewer nodes"
      : shape.nodes > partition.max_nodes && !qos.lifts_max_nodes           ? "more nodes"
      : shape.asked[kCores] > std::ceil(partition.max_cores_per_gpu * gpus) ? "more cores for each GPU"
      : shape.asked[kMemory] > partition.max_memory_per_gpu * gpus          ? "more memory for each GPU"
      : shape.asked[kMemory] > partition.max_memory_per_node * shape.nodes  ? "more memory on each node"
                                                                            : nullptr;
  return breach == nullptr ? "" : fmt::format("{} than partition {} allows", breach, in_quotes(partition.name));
}

DraftOption Admission::draft_for(const Demand& demand, int partition) {
  auto shape = sizers_[partition].shape_for(demand);
  if (!shape) {
    if (platform_.is_pool) return {{{}, "more processors than the pool has"}};
    return {.shape = {{},
                      fmt::format("partition {} has too few nodes that could hold it",
                                  in_quotes(platform_.partitions[partition].name))},
            .lacks_nodes = true};
  }
  if (std::string obstacle = obstacle_to(*shape); enforces_limits() && !obstacle.empty()) return {{{}, obstacle}};
  return {{id_of(std::move(*shape))}};
}

ShapeId Admission::id_of(Shape shape) {
  std::vector<Shape>& shapes = jobs_.requests.shapes;
  uint64_t hash =
      hash_of_fields(shape.partition, shape.nodes, shape.qos, shape.user, shape.reservation, shape.eligible.first());
  for (const double amount : shape.asked) hash = hash_of_fields(hash, amount);
  for (auto [known, end] = shape_ids_.equal_range(hash); known != end; ++known) {
    if (shapes[known->second] == shape) return known->second;
  }
  shapes.push_back(std::move(shape));
  return shape_ids_.emplace(hash, shapes.size() - 1)->second;
}

[[gnu::noinline]] ShapeId Admission::for_user(ShapeId id) {
  const auto [known, is_new] = by_user_.try_emplace({id, open_.user}, id);
  if (!is_new || shape(id).whole_nodes || !shape(id).eligible.intersects(one_user_nodes_)) return known->second;
  Shape own = shape(id);
  own.user = open_.user;
  own.keeps_others_out = platform_.partitions[own.partition].has_one_user_per_node;
  return known->second = id_of(std::move(own));
}

void Admission::apply(const Terms& terms, DraftOption& draft) {
  if (!draft.shape.value) return;
  Shape changed = shape(*draft.shape.value);
  const Partition& partition = platform_.partitions[changed.partition];
  const auto names_it = [&](const std::vector<std::string>& list) {
    return std::ranges::count(list, terms.qos_name) > 0;
  };
  if (enforces_limits() && !terms.qos_name.empty() &&
      (partition.allow_qos.empty() ? names_it(partition.deny_qos) : !names_it(partition.allow_qos))) {
    draft.shape = {
        {}, fmt::format("partition {} does not allow QOS {}", in_quotes(partition.name), in_quotes(terms.qos_name))};
    return;
  }
  if (enforces_limits() && platform_.qos[terms.qos].needs_reservation && !terms.names_reservation) {
    draft.shape = {{}, fmt::format("QOS {} needs a reservation", in_quotes(platform_.qos[terms.qos].name))};
    return;
  }
  changed.is_excused = is_excused_;
  changed.qos = terms.qos;
  changed.counted = terms.counted;
  changed.states_models = terms.states_models && !changed.whole_nodes;
  changed.is_elsewhere = terms.is_elsewhere;
  // One that was in a reservation too small for it queues like any other.
  changed.reservation = terms.reservation;
  if (is_excused_ && terms.reservation >= 0 &&
      changed.eligible.count_common(platform_.reserved_as(terms.reservation)) < changed.nodes)
    changed.reservation = -1;
  if (changed.reservation >= 0 &&
      (changed.eligible &= platform_.reserved_as(terms.reservation)).count() < changed.nodes) {
    draft.shape = {{},
                   fmt::format("reservation {} has too few nodes that could hold it",
                               in_quotes(platform_.reservations[terms.reservation].name))};
    return;
  }
  draft.shape.value = id_of(std::move(changed));
}

void Admission::confine(const NodeSet& nodes, std::string_view reason, DraftOption& draft) {
  if (!draft.shape.value) return;
  Shape changed = shape(*draft.shape.value);
  draft.shape = (changed.eligible &= nodes).count() < changed.nodes ? OrObstacle<ShapeId>{{}, std::string(reason)}
                                                                    : OrObstacle<ShapeId>{id_of(std::move(changed))};
}

Duration Admission::assumed_limit(const Job& job, const DraftOption& draft, double ratio) const {
  const Duration longest = platform_.partitions[shape(*draft.shape.value).partition].max_time;
  if (draft.has_partition_limit) return longest != kForever ? longest : kYear;
  if (rules_.assumed_limit == AssumedLimit::kPartition && longest != kForever) return longest;
  return scaled(rules_.assumed_limit == AssumedLimit::kRuntime ? job.runtime : rounded_up(job.runtime), ratio);
}

std::string Admission::settle_limit(const Job& job, const DraftOption& draft, const Record& record, bool is_routed,
                                    Duration& limit) {
  const int partition = shape(*draft.shape.value).partition;
  const Limit* tightest =
      enforces_limits() ? limits_.on_time(*draft.shape.value, open_.association, open_.submit) : nullptr;
  const bool is_lifted = job.limit != kForever && platform_.qos[shape(*draft.shape.value).qos].lifts_max_time;
  const Duration of_partition = is_lifted ? kForever : platform_.partitions[partition].max_time;
  const Duration longest =
      tightest != nullptr ? std::min(of_partition, from_seconds(3600 * tightest->most)) : of_partition;
  // A limit that is only assumed or projected is cut to the partition's, as its user would. Then the run time decides.
  const bool is_stated = job.limit != kForever && !record.is_projected;
  const bool outruns = record.runtime > longest + kForgivenOverrun && (is_routed || record.is_projected) &&
                       !trace_->details_of(job).checkpoints.is_chain;
  if ((is_stated ? limit > longest : outruns) && (enforces_limits() || is_routed))
    return longest == of_partition ? too_long_[partition]
                                   : "longer than the limit " + in_quotes(tightest->name) + " allows";
  if (!is_stated) limit = std::min(limit, longest);
  return {};
}

std::string Admission::refusal_of_account(const Partition& partition) const {
  const Associations& tree = jobs_.requests.associations;
  const AssociationId association = open_.association;
  const auto covers_it = [&](const std::vector<std::string>& accounts) {
    return std::ranges::any_of(accounts,
                               [&](const std::string& account) { return tree.is_within(association, account); });
  };
  if (open_.account == kNoName ||
      (partition.allow_accounts.empty() ? !covers_it(partition.deny_accounts) : covers_it(partition.allow_accounts)))
    return {};
  return fmt::format("partition {} does not allow its account", in_quotes(partition.name));
}

std::string Admission::try_option(const Job& job, const DraftOption& draft, bool is_routed, double most_work) {
  const Shape& its_shape = shape(*draft.shape.value);
  const Telemetry& telemetry = trace_->details_of(job).telemetry;
  Record record = draft.record;
  if (telemetry.gpu_memory > 0 && telemetry.gpu_memory > draft.device_memory * std::min(1.0, its_shape.asked[kGpus])) {
    return "its peak GPU memory does not fit";
  }
  // Only the time in which its GPUs worked follows their speed.
  const double busy_share = its_shape.asked[kGpus] > 0 ? telemetry.gpu_busy_share : 1;
  double ratio = draft.time_ratio() == 1 ? 1 : 1 + busy_share * (draft.time_ratio() - 1);
  const bool keeps_length = most_work > 1 && most_work * ratio >= 1;
  ratio = keeps_length ? 1 : most_work * ratio;
  record.runtime = scaled(job.runtime, ratio) + (keeps_length ? Duration::zero() : draft.setup);
  Duration limit = job.limit != kForever ? scaled(job.limit, ratio) : assumed_limit(job, draft, ratio);
  if (std::string refusal = settle_limit(job, draft, record, is_routed, limit); !refusal.empty()) return refusal;
  if (enforces_limits()) {
    if (std::string refusal = refusal_of_account(platform_.partitions[its_shape.partition]); !refusal.empty())
      return refusal;
    if (const Limit* passed = limits_.passed_alone(*draft.shape.value, open_.association, limit, open_.submit))
      return "larger than the limit " + in_quotes(passed->name) + " allows";
  }

  record.keeps_length = keeps_length;
  if (ratio != 1) record.speed = static_cast<float>(1 / ratio);
  record.busy_share =
      static_cast<float>(keeps_length || ratio == 1 ? busy_share : busy_share * draft.time_ratio() * most_work / ratio);
  record.is_memory_unchecked = record.is_memory_unchecked && telemetry.gpu_memory == 0;
  if (!record.is_projected) {
    // A node's meter tells a job's power only if the job had the node to itself.
    record.watts = telemetry.watts > 0     ? telemetry.watts
                   : its_shape.whole_nodes ? job.watts_per_node * static_cast<float>(its_shape.nodes)
                                           : 0;
    // That mean already has the idle time in it.
    if (telemetry.gpu_watts > 0)
      std::tie(record.device_watts, record.busy_share) = std::pair(telemetry.gpu_watts, 1.0F);
  }
  jobs_.requests.options.push_back({open_id(),
                                    one_user_nodes_.empty() ? *draft.shape.value : for_user(*draft.shape.value),
                                    std::max(limit, Duration(1))});
  jobs_.records.push_back(record);
  return {};
}

bool Admission::adds_hardware(const DraftOption& draft, size_t first_option) const {
  const Shape& drafted = shape(*draft.shape.value);
  const auto taken = std::span(jobs_.requests.options).subspan(first_option);
  if (taken.empty() || shape(taken.back().shape).partition == drafted.partition) return true;
  const auto has_accelerators = [&](const Shape& of) {
    return !platform_.type_of(of.eligible.first()).accelerators.empty();
  };
  return draft.record.is_projected && std::ranges::none_of(taken, [&](const Option& option) {
           const Shape& other = shape(option.shape);
           return has_accelerators(other) != has_accelerators(drafted) ||
                  platform_.partitions[other.partition].nodes.intersects(characteristic_nodes_[drafted.partition]);
         });
}

std::string Admission::add_options(const Job& job, std::span<const DraftOption> drafts, bool takes_first,
                                   double most_work) {
  const size_t before = jobs_.records.size();
  std::string obstacle;
  Duration longest(-1);
  const DraftOption* first_that_holds = nullptr;
  for (const DraftOption& draft : drafts) {
    if (!draft.shape.value) continue;
    const int partition = shape(*draft.shape.value).partition;
    if (takes_first && !adds_hardware(draft, before)) continue;
    if (first_that_holds == nullptr) first_that_holds = &draft;
    std::string refusal = try_option(job, draft, takes_first, most_work);
    // The partition that allows longest came nearest to taking it.
    const Duration max_time = platform_.partitions[partition].max_time;
    if (!refusal.empty() && max_time > longest) std::tie(longest, obstacle) = std::pair(max_time, std::move(refusal));
  }
  if (jobs_.records.size() == before && first_that_holds != nullptr && !enforces_limits()) {
    obstacle = try_option(job, *first_that_holds, false, most_work);
  }
  if (jobs_.records.size() > before) return {};
  if (first_that_holds != nullptr) return obstacle;
  const auto telling = std::ranges::find(drafts, false, &DraftOption::lacks_nodes);
  if (telling != drafts.end()) return telling->shape.obstacle;
  return takes_first && drafts.size() > 1 ? "no default partition could hold it" : drafts.front().shape.obstacle;
}

void Admission::drop_options(OptionId from, OptionId to) {
  jobs_.requests.options.erase(jobs_.requests.options.begin() + from, jobs_.requests.options.begin() + to);
  jobs_.records.erase(from, to);
}

double Admission::quote(const Platform& priced, OptionId option, Duration length) const {
  return charge_for(priced, first_usage(priced, jobs_.requests.shape_of(option)), {length});
}

[[gnu::noinline]] void Admission::order_options(const Request& request, Goal goal) {
  std::vector<Option>& options = jobs_.requests.options;
  std::vector<Quote> quotes;
  for (OptionId id = request.first_option; id < request.end_option; ++id)
    quotes.push_back(
        {in_seconds(options[id].estimate), quote(platform_.seen_by(Route::kChoices), id, options[id].estimate)});
  for (size_t i = 0; i + 1 < quotes.size(); ++i) {
    const size_t best = i + best_of(std::span(quotes).subspan(i), goal, 0);
    std::swap(quotes[i], quotes[best]);
    std::swap(options[request.first_option + i], options[request.first_option + best]);
    jobs_.records.swap(request.first_option + i, request.first_option + best);
  }
}

[[gnu::noinline]] void Admission::add_fallbacks(const Request& request) {
  for (const Tallies::Entry& entry :
       budgets_[budgets_.group_of(jobs_.requests.shape_of(request.first_option), request.association)]) {
    if (platform_.budgets[entry.rule].then_qos < 0) continue;
    for (OptionId id = request.first_option; id < request.end_option; ++id) {
      Option option = jobs_.requests.options[id];
      Shape fallback = shape(option.shape);
      fallback.qos = platform_.budgets[entry.rule].then_qos;
      fallback.is_fallback = true;
      option.shape = id_of(std::move(fallback));
      jobs_.requests.options.push_back(option);
      jobs_.records.push_back(jobs_.records[id]);
    }
    return;
  }
}

AssociationId Admission::association_of(const Job& job) {
  const auto [entry, is_new] = association_ids_.try_emplace(uint64_t{job.user} << 32 | job.account);
  if (is_new)
    entry->second =
        jobs_.requests.associations.of_job(lower(trace_->names[job.user]), lower(trace_->names[job.account]));
  return entry->second;
}

void Admission::open_job(const Job& job, const Trace& trace) {
  trace_ = &trace;
  const bool is_as_last = open_id() > 0 && open_.user == job.user && open_.account == job.account;
  const AssociationId association = is_as_last ? open_.association : association_of(job);
  const JobDetails& details = trace.details_of(job);
  const auto first = static_cast<OptionId>(jobs_.records.size());
  open_ = {job.submit, job.submit + details.hold, job.user, job.account, first, first, association, details.array};
}

void Admission::close_job() {
  open_.end_option = static_cast<OptionId>(jobs_.records.size());
  if (open_.end_option - open_.first_option > 1) {
    if (platform_.scheduler.placement == SchedulerSettings::Placement::kFastest) order_options(open_, Goal::kTime);
    if (platform_.scheduler.placement == SchedulerSettings::Placement::kCheapest) order_options(open_, Goal::kCharge);
  }
  if (!platform_.budgets.empty() && enforces_limits() && open_.has_options()) {
    add_fallbacks(open_);
    open_.end_option = static_cast<OptionId>(jobs_.records.size());
  }
  jobs_.requests.jobs.push_back(open_);
}

}  // namespace tercel
