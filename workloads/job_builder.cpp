#include "workloads/job_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "workloads/attempts.h"
#include "workloads/dependencies.h"
#include "workloads/values.h"

namespace tercel {
namespace {

bool is_state_before_start(std::string_view state) {
  const std::string word = lower(state);
  return word.starts_with("cancel") || word == "pending";
}

bool is_compact_date(const Job& job) {
  const auto digits = static_cast<int>(std::clamp(in_seconds(job.submit), 0.0, 1e9));
  using namespace std::chrono;
  return digits > 19900000 && digits < 21000000 && (year(digits / 10000) / (digits / 100 % 100) / (digits % 100)).ok();
}

}  // namespace

size_t JobBuilder::AskHash::operator()(const Ask& ask) const {
  size_t hash = 0;
  for (const uint32_t part : {ask.partition, ask.qos, ask.app, ask.node_type, ask.accelerators, ask.nodes, ask.cores,
                              ask.features, ask.counted}) {
    hash = hash * 1'000'003 + part;
  }
  if (ask.memory != 0) boost::hash_combine(hash, ask.memory);
  if (ask.size != 0) boost::hash_combine(hash, ask.size);
  return hash;
}

template <class Parse>
auto JobBuilder::read(const Row& row, Column column, Parse parse)
    -> std::optional<decltype(parse(std::string_view()))> {
  if (is_absent(row[column])) return std::nullopt;
  column_ = column;
  return parse(row[column]);
}

std::optional<Time> JobBuilder::read_time(const Row& row, Column column) {
  const auto time = read(row, column, parse_timestamp);
  if (!time) return std::nullopt;
  if (clock_.value_or(time->clock) != time->clock) {
    throw InputError(in_quotes(row[column]) +
                     " is not written like the times before it; use seconds, local dates "
                     "or dates with a zone throughout");
  }
  clock_ = time->clock;
  has_fine_fractions_ = has_fine_fractions_ || (row[column].size() > 9 && row[column][5] == '.');
  return Time(time->since_zero);
}

void JobBuilder::read_memory(const Row& row, Ask& ask) {
  if (const auto per_core = read(row, Column::kMemoryPerCore, parse_mebibytes); per_core && *per_core > 0) {
    if (!is_absent(row[Column::kMemory])) throw InputError("give this or `memory`, not both");
    ask.memory = *per_core;
    ask.memory_scope = MemoryScope::kCore;
    return;
  }
  const auto memory = read(row, Column::kMemory, [&](std::string_view text) {
    ask.memory_scope = text.ends_with('n')   ? MemoryScope::kNode
                       : text.ends_with('c') ? MemoryScope::kCore
                                             : MemoryScope::kJob;
    return parse_mebibytes(ask.memory_scope == MemoryScope::kJob ? text : text.substr(0, text.size() - 1));
  });
  ask.memory = memory.value_or(0);
  if (memory == 0) ask.memory_scope = MemoryScope::kAll;
}

uint32_t JobBuilder::read_accelerators(const Row& row) {
  if (row[Column::kGpus].empty() && row[Column::kGres].empty()) return 0;
  const auto [entry, is_new] =
      accelerator_list_ids_.try_emplace(fmt::format("{} {}", row[Column::kGpus], row[Column::kGres]), 0);
  if (!is_new) return entry->second;
  const double gpus = read(row, Column::kGpus, parse_amount).value_or(0);
  auto list = read(row, Column::kGres, [&](std::string_view text) {
                return parse_gres(text, accounting_ != nullptr ? Slices::kAsDevices : Slices::kAsShares);
              }).value_or(std::vector<AcceleratorAsk>());
  const auto listed_gpus = std::ranges::find(list, "gpu", &AcceleratorAsk::kind);
  if (gpus > 0 && listed_gpus == list.end()) {
    list.push_back({"gpu", "", gpus});
  } else if (gpus > 0 && listed_gpus->count != gpus) {
    throw InputError("its count of GPUs differs from the one in `gpus`");
  }
  if (list.empty()) return 0;
  entry->second = static_cast<uint32_t>(trace_.accelerator_lists.size());
  trace_.accelerator_lists.push_back(std::move(list));
  return entry->second;
}

Ask JobBuilder::read_ask(const Row& row) {
  Ask ask{
      .partition = trace_.names.intern(row[Column::kPartition]),
      .qos = trace_.names.intern(row[Column::kQos]),
      .app = trace_.names.intern(row[Column::kApp]),
      .node_type = trace_.names.intern(row[Column::kNodeType]),
      .accelerators = read_accelerators(row),
      .nodes = read(row, Column::kNodes, parse_count).value_or(0),
      .cores = read(row, Column::kCores, parse_count).value_or(0),
      .exclusive = read(row, Column::kExclusive, parse_flag).value_or(false),
      .size = read(row, Column::kSize, parse_amount).value_or(0),
  };
  read_memory(row, ask);
  read_demands(row, ask);
  return ask;
}

void JobBuilder::read_demands(const Row& row, Ask& ask) {
  const auto intern = [&](std::string_view text) { return trace_.names.intern(text); };
  ask.features = read(row, Column::kFeatures, intern).value_or(kNoName);
  ask.reservation = read(row, Column::kReservation, intern).value_or(kNoName);
  if (const auto licences = read(row, Column::kLicences, parse_licences)) ask.counted = intern(*licences);
  if (accounting_ == nullptr) return;
  ask.wording = accounting_->wording;
  ask.has_partition_limit = accounting_->has_partition_limit;
  ask.granted_model = intern(accounting_->granted_model);
  ask.counted = intern(accounting_->counted);
  column_ = Column::kCores;
  if (!accounting_->granted_cores.empty()) ask.granted_cores = parse_count(accounting_->granted_cores);
}

void JobBuilder::read_details(const Row& row, Job& job, bool has_started, std::optional<Time> end) {
  const auto eligible = read_time(row, Column::kEligible);
  const auto throttle = read(row, Column::kArrayThrottle, parse_count);
  if (!eligible && !throttle && accounting_ == nullptr && row[Column::kDependency].empty() &&
      row[Column::kNodeList].empty())
    return;
  JobDetails& details = trace_.edit_details(job);
  // An administrator may reset a job's eligible time after its start.
  if (eligible && *eligible <= job.recorded_start)
    details.unqueued = details.hold = std::max(*eligible - job.submit, Duration::zero());
  if (!has_started) details.withdrawn_after = !eligible ? Duration::zero() : end ? *end - job.submit : kForever;
  if (accounting_ != nullptr) details.billing = to_number(accounting_->billing);
  if (has_started && !is_absent(row[Column::kNodeList]))
    details.node_list = trace_.names.intern(row[Column::kNodeList]);
  if (!is_absent(row[Column::kDependency])) details.dependency = trace_.names.intern(row[Column::kDependency]);
  details.array = trace_.names.intern(array_of(row[Column::kJobId]));
  details.array_throttle = throttle.value_or(0);
  if (details.array_throttle > 0 && details.array == kNoName) {
    column_ = Column::kArrayThrottle;
    throw InputError("it needs the id of an array's task, such as 59_3");
  }
}

uint32_t JobBuilder::id_of(const Ask& ask) {
  const auto [known, is_new] = ask_ids_.try_emplace(ask, static_cast<uint32_t>(trace_.asks.size()));
  if (is_new) trace_.asks.push_back(ask);
  return known->second;
}

const char* JobBuilder::add_alternative(std::string_view id, const Ask& ask, std::optional<Duration> runtime,
                                        Duration limit) {
  if (trace_.jobs.empty() || id != trace_.id_of(trace_.jobs.back()))
    return "an alternative that does not follow its job";
  if (!runtime || (ask.nodes == 0 && ask.cores == 0 && ask.accelerators == 0))
    return "an alternative without a run time or size";
  trace_.alternatives.emplace(
      trace_.jobs.back().id,
      Job{.runtime = *runtime, .limit = limit > Duration::zero() ? limit : kForever, .ask = id_of(ask)});
  return nullptr;
}

const char* JobBuilder::try_add(const Row& row) {
  const auto submit = read_time(row, Column::kSubmit);
  auto start = read_time(row, Column::kStart);
  const auto end = read_time(row, Column::kEnd);
  auto runtime = read(row, Column::kRuntime, parse_duration);
  const auto wait = read(row, Column::kWait, parse_duration);
  const Duration limit = read(row, Column::kTimeLimit, parse_limit).value_or(Duration::zero());
  const Ask ask = read_ask(row);

  const std::string_view id = row[Column::kJobId];
  if (const size_t dot = id.find('.');
      dot != std::string_view::npos && !trace_.jobs.empty() && id.substr(0, dot) == trace_.id_of(trace_.jobs.back())) {
    return "a step of the job before it";
  }
  const bool is_alternative = read(row, Column::kAlternative, parse_flag).value_or(false);
  if (is_alternative) return add_alternative(id, ask, runtime, limit);
  if (!submit) return "no submission time";
  if (!start && wait) start = *submit + *wait;
  if (!runtime && start && end) runtime = *end - *start;
  const bool has_started = accounting_ == nullptr || accounting_->has_started;
  if (!has_started) runtime = Duration::zero();
  if (!runtime) return "no run time";
  if (has_started && !start && *runtime == Duration::zero() && is_state_before_start(row[Column::kState]))
    return "never started";
  if (*runtime < Duration::zero()) return "ends before it starts";
  if (*runtime > kLongestDuration) return "runs for over ten years";
  if (ask.nodes == 0 && ask.cores == 0 && ask.accelerators == 0) return "no nodes, cores or GPUs";

  trace_.jobs.push_back({
      .submit = *submit,
      .recorded_start = has_started && start >= submit ? start.value_or(kNever) : kNever,
      .runtime = *runtime,
      // As in Slurm, a limit of zero is no limit.
      .limit = limit > Duration::zero() ? limit : kForever,
      .ask = id_of(ask),
      .id = static_cast<uint32_t>(trace_.ids.size()),
      .user = trace_.names.intern(row[Column::kUser]),
      .account = trace_.names.intern(row[Column::kAccount]),
      .name = trace_.names.intern(row[Column::kName]),
      .state = trace_.names.intern(row[Column::kState]),
      .watts_per_node = static_cast<float>(read(row, Column::kWattsPerNode, parse_amount).value_or(0)),
  });
  read_details(row, trace_.jobs.back(), has_started, end);
  if (id.empty()) trace_.ids += std::to_string(rows_);
  trace_.ids.append(id).push_back('\0');
  trace_.is_synthetic = trace_.is_synthetic || read(row, Column::kSynthetic, parse_flag).value_or(false);
  return nullptr;
}

void JobBuilder::add(const Row& row, size_t line, const Accounting* accounting) {
  accounting_ = accounting;
  has_accounting_ = accounting != nullptr;
  if (++rows_ > kMostJobs || trace_.ids.size() > UINT32_MAX) {
    throw InputError(source_, "a trace may hold at most 50,000,000 jobs, with 4 GiB of ids");
  }
  try {
    if (const char* reason = try_add(row)) trace_.dropped.add(reason, fmt::format("line {}", line));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}:{}", source_, line), fmt::format("{}: {}", heading_of(column_), error.what()));
  }
}

void JobBuilder::refuse_dates_as_numbers() const {
  // Spreadsheets count days from 1900, so these are the years 1982 to 2091.
  const bool are_days = has_fine_fractions_ && in_seconds(trace_.jobs.front().submit) > 30000 &&
                        in_seconds(trace_.jobs.back().submit) < 70000;
  if (!are_days && !std::ranges::all_of(trace_.jobs, is_compact_date)) return;
  throw InputError(source_, fmt::format("its times look like {}, but a bare number is seconds; write dates as "
                                        "2024-09-01T08:30:00, or count seconds from 0",
                                        are_days ? "a spreadsheet's day numbers" : "dates without dashes"));
}

Trace JobBuilder::finish(Sizes sizes) && {
  if (trace_.jobs.empty()) {
    if (rows_ == 0) throw InputError(source_, "the file has no jobs");
    const Ledger::Entry& first = trace_.dropped.entries().front();
    throw InputError(source_, fmt::format("no row can be replayed: {}: {}", first.examples.front(), first.reason));
  }
  if (!std::ranges::is_sorted(trace_.jobs, {}, &Job::submit)) std::ranges::stable_sort(trace_.jobs, {}, &Job::submit);
  if (clock_ == Timestamp::Clock::kSeconds) refuse_dates_as_numbers();
  if (has_accounting_) join_attempts(trace_, sizes);
  link_dependencies(trace_, source_);
  if (clock_ != Timestamp::Clock::kSeconds || zero_) {
    trace_.origin = std::chrono::sys_time<Duration>(zero_.value_or(Duration::zero()));
    trace_.time_zone = clock_ == Timestamp::Clock::kLocal ? "" : "UTC";
  }
  trace_.move_zero_to(trace_.jobs.front().submit);
  return std::move(trace_);
}

}  // namespace tercel
