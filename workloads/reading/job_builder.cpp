#include "workloads/reading/job_builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/fresh_pages.h"
#include "base/text.h"
#include "workloads/dependencies.h"
#include "workloads/reading/clusters.h"
#include "workloads/reading/merge.h"
#include "workloads/reading/values.h"

namespace tercel {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kStepReason = "a step of a job";

/// Few jobs run for over a month, so a log whose run times are days has hardly any number above this.
constexpr Duration kLongestInDays = 31s;

/// Finer than a clock would give, as `0.104166667` is.
bool is_long_fraction(std::string_view text) {
  const size_t point = text.find('.');
  return point != std::string_view::npos && text.find_last_not_of('0') > point + 3 && to_number(text);
}

bool is_state_before_start(std::string_view state) {
  const std::string word = lower(state);
  return word.starts_with("cancel") || word == "pending";
}

double parse_watts(std::string_view text) {
  constexpr double kMostWatts = 1e6;
  const double watts = parse_amount(text);
  if (watts > kMostWatts) throw InputError(in_quotes(text) + " is over 1,000,000 watts for one node");
  return watts;
}

/// Room that is never used costs nothing, but each move to more touches fresh pages.
void make_room(std::vector<Job>& jobs) {
  constexpr size_t kStep = 1 << 13;
  if (jobs.size() == 1U << 10 || jobs.size() == 1U << 15) jobs.reserve(32 * jobs.size());
  if (jobs.size() % kStep == 0 && jobs.size() + kStep <= jobs.capacity()) reserve_to_fill(jobs, jobs.size() + kStep);
}

void add_once(std::vector<std::string>& list, const std::string& text) {
  if (std::ranges::count(list, text) == 0) list.push_back(text);
}

}  // namespace

void JobBuilder::begin(RowSource source) {
  release_held_rows();
  source_ = std::move(source);
  sources_.push_back({trace_.jobs.size(), source_.has[Column::kJobId], source_.has_attempts, source_.name});
  asks_.begin(source_);
  clock_.begin(source_);
  steps_ = {};
}

void JobBuilder::describe(const std::string& format, const std::vector<std::string>& unused_columns) {
  add_once(trace_.rows.formats, format);
  for (const std::string& heading : unused_columns) add_once(trace_.rows.ignored_columns, heading);
}

void JobBuilder::name_cluster(std::string_view name) { meet_cluster(name, cluster_, trace_.findings); }

std::string JobBuilder::place_of(size_t line, size_t source) const {
  if (!has_several_files_) return fmt::format("line {}", line);
  return fmt::format("line {} of {}", line, std::filesystem::path(sources_[source].name).filename().string());
}

[[gnu::flatten]] void JobBuilder::add(const Row& row, size_t line, std::span<const std::string> repairs) {
  if (steps_.is_step(row, source_, line)) return add_step(row, line);
  for (const std::string& what : repairs) repair(what, line);
  if (clock_.awaits_order(row)) return hold(row, line, false);
  if (!held_.empty() && clock_.knows_order()) release_held_rows();
  add_now(row, line);
}

[[gnu::noinline]] void JobBuilder::add_step(const Row& row, size_t line) {
  pass_over(kStepReason, line);
  if (held_.empty()) return insides_.read_step(row);
  hold(row, line, true);
}

[[gnu::noinline]] void JobBuilder::hold(const Row& row, size_t line, bool is_step) {
  std::ranges::copy(row.values, held_.emplace_back(HeldRow{.line = line, .is_step = is_step}).row.values.begin());
}

[[gnu::noinline]] void JobBuilder::read_insides(const Row& row, size_t line) {
  if (!insides_.read_job(row)) repair("its Jobstats comment is cut short or damaged, and is not used", line);
}

[[gnu::noinline]] void JobBuilder::release_held_rows() {
  for (const HeldRow& held : std::exchange(held_, {})) {
    if (held.is_step) {
      insides_.read_step(held.row.view());
    } else {
      add_now(held.row.view(), held.line);
    }
  }
}

void JobBuilder::add_now(const Row& row, size_t line) {
  const auto place = [&] { return fmt::format("{}:{}", source_.name, line); };
  if (trace_.rows.used == kMostJobs || trace_.ids.size() > UINT32_MAX)
    throw InputError(place(), "a trace may hold at most 50,000,000 jobs, with 4 GiB of ids");
  if (const std::string_view cluster = row[Column::kCluster]; !cluster.empty() && cluster != cluster_) {
    if (source_.is_slurm && !cluster_.empty()) {
      throw InputError(place(), fmt::format("the jobs are of several clusters, {} and {}; choose one with `sacct -M`",
                                            in_quotes(cluster_), in_quotes(cluster)));
    }
    name_cluster(cluster);
  }
  try {
    if (const char* const reason = try_add(row, line)) return drop(reason, line);
    ++trace_.rows.used;
  } catch (const ColumnError& error) {
    const std::string& own = source_.headings[error.column];
    if (!own.empty() && std::ranges::count(source_.headings.values, row[error.column]) > 0)
      throw InputError(place(), "another header begins here; give each dump as a file of its own");
    throw InputError(place(),
                     fmt::format("{}: {}", own.empty() ? heading_of(error.column) : printable(own), error.what()));
  } catch (const InputError& error) {
    throw InputError(place(), error.what());
  }
}

const char* JobBuilder::try_add(const Row& row, size_t line) {
  std::optional<Duration> runtime;
  if (!is_absent(row[Column::kRuntime]))
    runtime = parse_value(row[Column::kRuntime], Column::kRuntime, source_.is_slurm ? parse_elapsed : parse_duration);
  if (source_.is_slurm && row[Column::kRuntime].size() == 5 && row[Column::kRuntime][2] == ':')
    repair("its run time is taken for minutes and seconds, but a spreadsheet may have written hours and minutes", line);
  if (runtime && *runtime < kLongestInDays)
    has_long_fractions_ = has_long_fractions_ || is_long_fraction(row[Column::kRuntime]);
  RowTimes times = clock_.read(row, runtime);
  const Duration wait = read_value_or(row, Column::kWait, parse_duration, kForever);
  // As in Slurm, a limit of zero is no limit.
  Duration limit = read_value_or(row, Column::kTimeLimit, parse_limit, kForever);
  if (limit == Duration::zero()) limit = kForever;
  const bool started = !source_.is_slurm || has_started(row, source_);
  const AskReader::Sized& sized = asks_.read(row, started);

  if (read_value_or(row, Column::kAlternative, parse_flag, false)) return add_alternative(row, sized, runtime, limit);
  if (!times.submit) return "no submission time";
  if (!times.start && wait != kForever) times.start = *times.submit + wait;
  if (!runtime && times.start && times.end) runtime = *times.end - *times.start;
  if (!started) runtime = Duration::zero();
  if (!runtime) return "no run time";
  if (started && !times.start && *runtime == Duration::zero() && is_state_before_start(row[Column::kState]))
    return "never started";
  if (*runtime < Duration::zero()) return "ends before it starts";
  if (*runtime > kLongestDuration) return "runs for over ten years";
  if (sized.is_empty) return "no nodes, cores or GPUs";

  if (sized.repair != nullptr) repair(sized.repair, line);
  if (started) check_times(times, wait, *runtime, line);
  make_room(trace_.jobs);
  Job& job = trace_.jobs.emplace_back();
  job.submit = *times.submit;
  if (started && times.start && *times.start >= job.submit) job.recorded_start = *times.start;
  job.runtime = *runtime;
  job.limit = limit;
  job.ask = sized.ask;
  job.allocation = sized.allocation;
  job.id = static_cast<uint32_t>(trace_.ids.size());
  job.user = trace_.names.intern(row[Column::kUser]);
  job.account = trace_.names.intern(row[Column::kAccount]);
  job.name = trace_.names.intern(row[Column::kName]);
  job.state = trace_.names.intern(row[Column::kState]);
  job.watts_per_node = static_cast<float>(read_value_or(row, Column::kWattsPerNode, parse_watts, 0.0));
  lines_.push_back(static_cast<uint32_t>(line));
  read_details(row, times, started, sized.billing);
  const std::string_view id = job_id_in(row);
  if (id.ends_with(']') && source_.is_slurm) repair("it is a range of an array's tasks, which counts as one job", line);
  has_ids_ = has_ids_ || !id.empty();
  if (id.empty()) trace_.ids += std::to_string(trace_.rows.used + trace_.rows.dropped.total() + 1);
  trace_.ids.append(id.substr(0, id.find('\0'))).push_back('\0');
  if (source_.is_slurm || source_.may_have_steps) read_insides(row, line);
  trace_.is_synthetic = trace_.is_synthetic || read_value_or(row, Column::kSynthetic, parse_flag, false);
  return nullptr;
}

const char* JobBuilder::add_alternative(const Row& row, const AskReader::Sized& sized, std::optional<Duration> runtime,
                                        Duration limit) {
  if (trace_.jobs.empty() || job_id_in(row) != trace_.id_of(trace_.jobs.back()))
    return "an alternative that does not follow its job";
  if (!runtime || sized.is_empty) return "an alternative without a run time or size";
  trace_.alternatives.emplace(
      trace_.jobs.back().id,
      Job{.runtime = *runtime, .limit = limit, .ask = sized.ask, .allocation = sized.allocation});
  return nullptr;
}

void JobBuilder::read_details(const Row& row, const RowTimes& times, bool has_started,
                              const std::optional<double>& billing) {
  const uint32_t throttle = read_value_or(row, Column::kArrayThrottle, parse_count, 0U);
  if (!times.eligible && throttle == 0 && !source_.has_attempts && row[Column::kDependency].empty() &&
      row[Column::kNodeList].empty())
    return;
  Job& job = trace_.jobs.back();
  JobDetails& details = trace_.edit_details(job);
  // An administrator may reset a job's eligible time after its start.
  if (times.eligible && *times.eligible <= job.recorded_start)
    details.unqueued = details.hold = std::max(*times.eligible - job.submit, Duration::zero());
  if (!has_started)
    details.withdrawn_after = !times.eligible ? Duration::zero()
                              : times.end     ? std::max(*times.end - job.submit, Duration::zero())
                                              : kForever;
  details.billing = billing;
  if (has_started && !is_absent(row[Column::kNodeList]))
    details.node_list = trace_.names.intern(row[Column::kNodeList]);
  if (!is_absent(row[Column::kDependency])) details.dependency = trace_.names.intern(row[Column::kDependency]);
  details.array = trace_.names.intern(array_of(row[Column::kJobId]));
  details.array_throttle = throttle;
  if (details.array_throttle > 0 && details.array == kNoName)
    throw ColumnError(Column::kArrayThrottle, "it needs the id of an array's task, such as 59_3");
}

void JobBuilder::check_times(const RowTimes& times, Duration wait, Duration runtime, size_t line) {
  // A spreadsheet may have dropped the seconds.
  constexpr Duration kSlack = 60s;
  if (times.is_in_repeated_hour)
    repair("it has a time in the hour that the clocks repeated, which its other times and the file's order settled",
           line);
  if (!times.start || !times.submit) return;
  if (*times.start < *times.submit) {
    repair("it starts before its submission, so its wait is unknown", line);
  } else if (wait != kForever && std::chrono::abs(*times.start - *times.submit - wait) > kSlack) {
    repair("its wait is not the time from submission to start, which is used", line);
  }
  if (!times.end) return;
  const Duration span = *times.end - *times.start;
  const Duration gap = std::chrono::abs(span - runtime);
  if (span > 4 * kSlack) {
    ++timed_twice_;
    if (runtime < span / 20 || runtime > 20 * span) ++timed_apart_;
  }
  if (gap <= kSlack) return;
  repair(clock_.lacks_zone() && std::chrono::abs(gap - 1h) <= kSlack
             ? "it seems to span a change of daylight saving, across which waits are an hour off without --timezone"
             : "its run time, which is used, is not the time from start to end",
         line);
}

void JobBuilder::refuse_for_lack_of_jobs() const {
  const RowLedger& rows = trace_.rows;
  if (rows.dropped.total() + rows.passed_over.total() == 0) throw InputError("the file has no jobs");
  const Ledger::Entry& first = (rows.dropped.total() > 0 ? rows.dropped : rows.passed_over).entries().front();
  if (first.reason == kStepReason)
    throw InputError(fmt::format("it has the steps of jobs, but not the jobs; `{}` gives those", kSacctCommand));
  throw InputError(fmt::format("no row can be replayed: {}: {}", first.examples.front(), first.reason));
}

/// A length in minutes, hours or days that is read as seconds gives no error of its own.
void JobBuilder::check_units() {
  constexpr size_t kEnoughToTell = 10;
  if (timed_twice_ >= kEnoughToTell && 2 * timed_apart_ > timed_twice_) {
    throw InputError(
        "most run times are far from the time between start and end. A bare number is seconds, and 12:30 is "
        "minutes and seconds; for another unit give the column a `scale` with --mapping");
  }
  const auto is_brief = [](const Job& job) { return job.runtime < kLongestInDays; };
  if (has_long_fractions_ && std::ranges::all_of(trace_.jobs, is_brief))
    trace_.findings.warn(Finding::Code::kRunTimesInDays);
  const auto is_far_over = [](const Job& job) { return job.runtime / 2 > job.limit; };
  if (4 * static_cast<size_t>(std::ranges::count_if(trace_.jobs, is_far_over)) > trace_.jobs.size() &&
      trace_.jobs.size() >= kEnoughToTell) {
    trace_.findings.warn(Finding::Code::kLimitsNotInSeconds);
  }
}

History JobBuilder::finish() && {
  release_held_rows();
  const bool has_attempts = std::ranges::any_of(sources_, &SourceSpan::has_attempts);
  std::string name =
      sources_.front().name + (sources_.back().name != sources_.front().name ? " and the files after it" : "");
  std::optional<Duration> undated_zero;
  at_place([&] { return name; },
           [&] {
             if (trace_.jobs.empty()) refuse_for_lack_of_jobs();
             merge_sources(trace_, sources_, [&](size_t job, size_t source) { return place_of(lines_[job], source); });
             const Time first = trace_.jobs.front().submit;
             clock_.finish(trace_);
             if (!trace_.origin) undated_zero = first.time_since_epoch();
             check_units();
             drop_unmeasured_peaks(trace_);
           });
  RowLedger& rows = trace_.rows;
  rows.read = rows.used + rows.dropped.total() + rows.passed_over.total();
  return {std::move(trace_), has_attempts, std::move(name), has_ids_, cluster_, undated_zero};
}

}  // namespace tercel
