#include "workloads/attempts.h"

#include <fmt/core.h>

#include <unordered_map>

#include "base/name_matcher.h"
#include "base/text.h"
#include "workloads/dependencies.h"

namespace tercel {
namespace {

/// Any other row with the same id is a later job that the id came round to.
constexpr std::string_view kStatesBeforeAnotherAttempt = "preempted,requeued,node_fail,resizing,boot_fail";

/// A replay has one size for a job, so it runs at its first for as long as does the same work.
void join_resized(Trace& trace, const Job& earlier, Job& later) {
  const auto cores_of = [&](const Job& job) { return std::max(1.0, 1.0 * trace.asks[job.allocation].cores); };
  later.runtime = earlier.runtime + from_seconds(in_seconds(later.runtime) * cores_of(later) / cores_of(earlier));
  later.submit = earlier.submit;
  later.recorded_start = earlier.recorded_start;
  later.ask = earlier.ask;
  later.allocation = earlier.allocation;
  JobDetails& details = trace.edit_details(later);
  details = trace.details_of(earlier);
  details.is_last_attempt = true;
  ++details.attempt;
}

void follow(Trace& trace, Job& earlier, Job& later, Sizes sizes) {
  const bool is_resized = lower(trace.names[earlier.state]) == "resizing";
  // A bill keeps each piece of a resized job, and takes its wait from the first.
  trace.edit_details(is_resized && sizes == Sizes::kAllocated ? later : earlier).is_last_attempt = false;
  if (is_resized && sizes == Sizes::kRequested) return join_resized(trace, earlier, later);
  JobDetails& details = trace.edit_details(later);
  const JobDetails& before = trace.details_of(earlier);
  // PBS repeats the first submission in every record, where Slurm gives the time of the requeue.
  if (later.submit == earlier.submit && earlier.recorded_start != kNever) {
    later.submit = std::min(earlier.recorded_start + earlier.runtime, later.recorded_start);
    details.hold = details.unqueued = {};
  }
  const Duration since_first = later.submit - earlier.submit;
  const Duration queued_before =
      earlier.recorded_start == kNever ? Duration::zero() : earlier.recorded_start - earlier.submit - before.unqueued;
  details.unqueued += since_first - queued_before;
  if (sizes == Sizes::kRequested) {
    while (trace.earlier_attempts.contains(earlier.details)) {
      auto moved = trace.earlier_attempts.extract(trace.earlier_attempts.lower_bound(earlier.details));
      trace.earlier_attempts.emplace(later.details, moved.mapped());
    }
    const Duration start = earlier.recorded_start - earlier.submit;
    if (earlier.recorded_start != kNever)
      trace.earlier_attempts.emplace(
          later.details, EarlierAttempt{start, start + earlier.runtime, details.hold + since_first, before.node_list});
  }
  details.hold = sizes == Sizes::kAllocated ? details.hold + since_first : before.hold;
  if (details.withdrawn_after) *details.withdrawn_after += since_first;
  details.attempt = before.attempt + 1;
  later.submit = earlier.submit;
}

/// A replay makes its own preemptions, but nothing makes up for the other attempts.
void note_lost_work(Trace& trace) {
  double attempts = 0;
  double lost = 0;
  double all = 0;
  for (const Job& job : trace.jobs) {
    const Ask& ask = trace.ask_of(job);
    const double work = in_hours(job.runtime) * std::max({ask.cores, ask.granted_cores, ask.nodes});
    all += work;
    const std::string state = lower(trace.names[job.state]);
    if (trace.details_of(job).is_last_attempt || state == "preempted" || state == "resizing") continue;
    ++attempts;
    lost += work;
  }
  if (lost == 0) return;
  trace.findings.note(Finding::Code::kAttemptsNotReplayed, {static_cast<double>(attempts), lost / all});
}

/// Requires jobs in order of submission, and leaves them so.
void join_attempts(Trace& trace, Sizes sizes) {
  std::vector<Job>& jobs = trace.jobs;
  NameMatcher may_run_again(trace.names, kStatesBeforeAnotherAttempt);
  std::unordered_map<std::string_view, size_t> unfinished;
  /// The rows that follow another attempt, by the row of their job's first.
  std::multimap<size_t, size_t> followers;
  std::unordered_map<size_t, size_t> first_of;
  for (size_t row = 0; row < jobs.size(); ++row) {
    const auto earlier = unfinished.empty() ? unfinished.end() : unfinished.find(trace.id_of(jobs[row]));
    if (earlier != unfinished.end()) {
      const size_t before = unfinished.extract(earlier).mapped();
      if (jobs[before].user == jobs[row].user) {
        follow(trace, jobs[before], jobs[row], sizes);
        const size_t first = first_of.contains(before) ? first_of[before] : before;
        followers.emplace(first_of[row] = first, row);
      }
    }
    if (may_run_again.matches(jobs[row].state)) unfinished[trace.id_of(jobs[row])] = row;
  }
  if (followers.empty()) return;
  if (sizes == Sizes::kRequested) note_lost_work(trace);
  std::vector<Job> joined;
  joined.reserve(jobs.size());
  const auto keep = [&](const Job& job) {
    if (sizes == Sizes::kAllocated || trace.details_of(job).is_last_attempt) joined.push_back(job);
  };
  auto follower = followers.begin();
  for (size_t row = 0; row < jobs.size(); ++row) {
    if (trace.details_of(jobs[row]).attempt == 1) keep(jobs[row]);
    for (; follower != followers.end() && follower->first == row; ++follower) keep(jobs[follower->second]);
  }
  jobs = std::move(joined);
  if (sizes == Sizes::kAllocated) return;
  for (JobDetails& details : trace.details) details.is_last_attempt = true;
}

void note_what_records_hide(Trace& trace, Sizes sizes) {
  NameMatcher is_running(trace.names, "running");
  const auto running = std::ranges::count_if(trace.jobs, [&](const Job& job) { return is_running.matches(job.state); });
  if (running > 0) trace.findings.note(Finding::Code::kJobsStillRunning, {static_cast<double>(running)});
  if (sizes != Sizes::kRequested || trace.ids.find('+') == std::string::npos) return;
  const auto is_component = [&](const Job& job) { return trace.id_of(job).find('+') != std::string_view::npos; };
  trace.findings.note(Finding::Code::kHeterogeneousJobs,
                      {static_cast<double>(std::ranges::count_if(trace.jobs, is_component))});
}

/// Leaves only the asks of these sizes.
void keep_asks(Trace& trace, Sizes sizes) {
  constexpr uint32_t kUnused = UINT32_MAX;
  std::vector<uint32_t> indices(trace.asks.size(), kUnused);
  std::vector<Ask> kept;
  const auto keep = [&](Job& job) {
    const uint32_t old = sizes == Sizes::kAllocated ? job.allocation : job.ask;
    if (indices[old] == kUnused) {
      indices[old] = static_cast<uint32_t>(kept.size());
      kept.push_back(trace.asks[old]);
    }
    job.ask = job.allocation = indices[old];
  };
  for (Job& job : trace.jobs) keep(job);
  for (auto& [id, alternative] : trace.alternatives) keep(alternative);
  trace.asks = std::move(kept);
}

}  // namespace

void open_attempts_at_zero(Trace& trace) {
  for (Job& job : trace.jobs) {
    if (job.submit >= Time()) return;
    for (auto [entry, end] = trace.earlier_attempts.equal_range(job.details);
         entry != end && job.recorded_start >= Time(); ++entry) {
      const EarlierAttempt& attempt = entry->second;
      JobDetails& details = trace.edit_details(job);
      if (job.submit + attempt.end <= Time()) {
        details.hold = attempt.next_hold;
      } else if (job.submit + attempt.start < Time() && !details.withdrawn_after) {
        job.recorded_start = std::max(job.submit + attempt.start, Time(Duration(1) - job.runtime));
        details.node_list = attempt.node_list;
      }
    }
  }
}

Trace settle(History history, Sizes sizes) {
  Trace& trace = history.trace;
  if (history.has_attempts) {
    join_attempts(trace, sizes);
    note_what_records_hide(trace, sizes);
  }
  keep_asks(trace, sizes);
  link_dependencies(trace, history.name);
  return std::move(trace);
}

}  // namespace tercel
