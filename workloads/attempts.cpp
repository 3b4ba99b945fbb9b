#include "workloads/attempts.h"

#include <fmt/core.h>

#include <unordered_map>

#include "base/text.h"

namespace tercel {
namespace {

/// Any other row with the same id is a later job that the id came round to.
bool may_run_again(std::string_view state) {
  const std::string word = lower(state);
  return word == "preempted" || word == "requeued" || word == "node_fail" || word == "resizing" || word == "boot_fail";
}

void follow(Trace& trace, Job& earlier, Job& later, Sizes sizes) {
  trace.edit_details(earlier).is_last_attempt = false;
  JobDetails& details = trace.edit_details(later);
  const JobDetails& before = trace.details_of(earlier);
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
    const double work = in_hours(job.runtime) * std::max(ask.cores, ask.granted_cores);
    all += work;
    if (trace.details_of(job).is_last_attempt || lower(trace.names[job.state]) == "preempted") continue;
    ++attempts;
    lost += work;
  }
  if (lost == 0) return;
  trace.notes.push_back(fmt::format(
      "Not replayed: {} before a requeue or resize that was no preemption, with {} of the trace's core-hours.",
      counted(attempts, "attempt"), percent(lost / all)));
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

void join_attempts(Trace& trace, Sizes sizes) {
  std::vector<Job>& jobs = trace.jobs;
  std::unordered_map<std::string_view, size_t> unfinished;
  /// By row: the row of its job's first attempt, and then itself.
  std::vector<std::pair<size_t, size_t>> order;
  for (size_t row = 0; row < jobs.size(); ++row) {
    order.emplace_back(row, row);
    if (const auto earlier = unfinished.extract(trace.id_of(jobs[row]));
        earlier && jobs[earlier.mapped()].user == jobs[row].user) {
      follow(trace, jobs[earlier.mapped()], jobs[row], sizes);
      order[row].first = order[earlier.mapped()].first;
    }
    if (may_run_again(trace.names[jobs[row].state])) unfinished[trace.id_of(jobs[row])] = row;
  }
  if (sizes == Sizes::kRequested) note_lost_work(trace);
  std::ranges::sort(order);
  std::vector<Job> joined;
  joined.reserve(jobs.size());
  for (const auto& [first, row] : order) {
    if (sizes == Sizes::kAllocated || trace.details_of(jobs[row]).is_last_attempt) joined.push_back(jobs[row]);
  }
  jobs = std::move(joined);
  if (sizes == Sizes::kAllocated) return;
  for (JobDetails& details : trace.details) details.is_last_attempt = true;
}

}  // namespace tercel
