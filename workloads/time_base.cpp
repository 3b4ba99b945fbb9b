#include "workloads/time_base.h"

#include <span>

namespace tercel {
namespace {

/// A lull has under one in this many of the usual times with a submission.
constexpr int kThinning = 20;
/// Strays, and the jobs within one lull, are at most one in this many.
constexpr size_t kJobsForEachStray = 25;
/// Fewer jobs have no usual pace.
constexpr size_t kFewestJobs = 20;

/// Jobs that were submitted at about one time, as indices. An array of any size is one.
struct Burst {
  size_t begin = 0;
  size_t end = 0;
};

/// Time in which almost nothing was submitted: between the jobs `before` and `after`, which are not part of it.
struct Lull {
  size_t before = 0;
  size_t after = 0;
};

class LullFinder {
 public:
  LullFinder(std::span<const Job> jobs, Duration bulk) : jobs_(jobs) {
    const Duration grain = std::min<Duration>(std::chrono::hours(1), bulk / 100 + Duration(1));
    std::vector<Duration> steps{grain};
    for (size_t i = 0; i < jobs.size(); ++i) {
      const Duration step = bursts_.empty() ? grain : jobs[i].submit - jobs[bursts_.back().begin].submit;
      if (step >= grain) {
        bursts_.push_back({i});
        steps.push_back(step);
      }
      bursts_.back().end = i + 1;
    }
    std::ranges::nth_element(steps, steps.begin() + std::ssize(steps) / 2);
    allowance_ = kThinning * steps[steps.size() / 2];
  }

  [[nodiscard]] size_t most_strays() const { return std::max<size_t>(1, jobs_.size() / kJobsForEachStray); }
  [[nodiscard]] Duration length_of(const Lull& lull) const {
    return jobs_[lull.after].submit - jobs_[lull.before].submit;
  }

  /// In order, and each as long as it can be.
  [[nodiscard]] std::vector<Lull> longer_than(Duration least) const {
    std::vector<Lull> lulls;
    for (size_t first = 0; first + 1 < bursts_.size();) {
      const size_t last = end_of_lull(first);
      const Lull lull{bursts_[first].end - 1, bursts_[last].begin};
      if (length_of(lull) > std::max(least, allowance_)) lulls.push_back(lull);
      first = last;
    }
    return lulls;
  }

 private:
  /// Passing a burst costs the allowance. The lull ends where its length is furthest above those costs.
  [[nodiscard]] size_t end_of_lull(size_t first) const {
    size_t best = first + 1;
    Duration most{};
    Duration surplus{};
    for (size_t next = first + 1; next < bursts_.size(); ++next) {
      surplus += length_of({bursts_[next - 1].end - 1, bursts_[next].begin});
      if (surplus > most) std::tie(best, most) = std::pair(next, surplus);
      surplus -= allowance_;
      if (surplus <= Duration() || bursts_[next].end - bursts_[first].end > most_strays()) break;
    }
    return best;
  }

  std::span<const Job> jobs_;
  std::vector<Burst> bursts_;
  Duration allowance_{};
};

/// How many jobs at one end are strays: as many as leave most time beyond what each would take at a tenth of the usual
/// pace. `distance(i)` is from that end to the job that is `i` from it.
template <class Distance>
size_t count_strays(size_t jobs, Duration bulk, Duration least, Distance distance) {
  const Duration allowance = kThinning / 2 * bulk / static_cast<int64_t>(jobs);
  const auto surplus = [&](size_t count) { return distance(count) - static_cast<int64_t>(count) * allowance; };
  size_t best = 0;
  for (size_t count = 1; count <= std::max<size_t>(1, jobs / kJobsForEachStray); ++count) {
    if (surplus(count) > surplus(best)) best = count;
  }
  return distance(best) > least && surplus(best) > allowance ? best : 0;
}

void remove_jobs(Trace& trace, const std::vector<bool>& goes) {
  std::vector<uint32_t> kept;
  for (uint32_t i = 0; i < goes.size(); ++i) {
    if (!goes[i]) kept.push_back(i);
  }
  if (kept.size() < goes.size()) trace.keep_jobs(kept);
}

/// Moves the jobs after each gap earlier, by whole days if little is then left, so that they keep their time of day.
void close_gaps(std::span<Job> jobs, std::span<const Lull> gaps, Duration occupied, Findings& findings) {
  const Time first_gap = jobs[gaps[0].before].submit - jobs[0].submit.time_since_epoch();
  Duration closed{};
  for (size_t i = 0; i < gaps.size(); ++i) {
    const Duration length = jobs[gaps[i].after].submit - closed - jobs[gaps[i].before].submit;
    const Duration rest = length % std::chrono::days(1);
    closed += 20 * rest < occupied ? length - rest : length;
    const size_t end = i + 1 < gaps.size() ? gaps[i + 1].before + 1 : jobs.size();
    for (Job& job : jobs.first(end).subspan(gaps[i].after)) {
      job.submit -= closed;
      if (job.recorded_start != kNever) job.recorded_start -= closed;
    }
  }
  findings.warn(Finding::Code::kGapsClosed,
                {static_cast<double>(gaps.size()), in_seconds(closed), in_seconds(first_gap)});
}

}  // namespace

TimeBase time_base_of(const Trace& trace) {
  const Time first = trace.jobs.front().submit;
  const Time last = trace.jobs.back().submit;
  Time earliest_end = kNever;
  std::vector<Duration> stays;
  for (const Job& job : trace.jobs) {
    if (job.recorded_start == kNever) continue;
    earliest_end = std::min(earliest_end, job.recorded_start + job.runtime);
    stays.push_back(job.recorded_start + job.runtime - job.submit);
  }
  if (stays.empty()) return {first, last};
  const auto median = stays.begin() + std::ssize(stays) / 2;
  std::ranges::nth_element(stays, median);
  return {earliest_end - first <= *median ? first : earliest_end, last};
}

void remove_strays_and_gaps(Trace& trace) {
  using std::chrono::days;
  const size_t offset = std::ranges::lower_bound(trace.jobs, Time(), {}, &Job::submit) - trace.jobs.begin();
  const std::span<Job> jobs = std::span(trace.jobs).subspan(offset);
  if (jobs.size() < kFewestJobs) return;
  const Duration bulk = jobs[jobs.size() - 1 - jobs.size() / 20].submit - jobs[jobs.size() / 20].submit;
  if (bulk == Duration()) return;
  const LullFinder finder(jobs, bulk);
  // A shorter lull may be a weekend, unless the whole trace is short.
  const Duration shortest_gap = std::clamp<Duration>(bulk / 20, days(3), days(5));
  const Duration shortest_lull = std::min({bulk, std::max<Duration>(bulk / 4, days(1)), shortest_gap});

  // The jobs from `first` to `last` are the trace proper.
  const size_t end = jobs.size() - 1;
  const size_t first = count_strays(jobs.size(), bulk, shortest_lull, [&](size_t i) {
    return finder.length_of({0, i});
  });
  const size_t last = end - count_strays(jobs.size(), bulk, shortest_lull, [&](size_t i) {
                        return finder.length_of({end - i, end});
                      });
  std::vector<Lull> gaps = finder.longer_than(shortest_gap);
  std::erase_if(gaps, [&](const Lull& lull) { return lull.before < first || lull.after > last; });
  Duration occupied = finder.length_of({first, last});
  for (const Lull& gap : gaps) occupied -= finder.length_of(gap);
  // Many gaps between short spells are the rhythm of the work itself.
  if (std::ssize(gaps) > std::max<int64_t>(2, occupied / days(2))) gaps.clear();

  std::vector<bool> goes(trace.jobs.size());
  for (size_t i = 0; i < first; ++i) {
    // One that was still there when the trace proper began is part of how it opens.
    goes[offset + i] =
        jobs[i].recorded_start == kNever || jobs[i].recorded_start + jobs[i].runtime < jobs[first].submit;
  }
  for (size_t i = last + 1; i < jobs.size(); ++i) goes[offset + i] = true;
  for (const Lull& gap : gaps) {
    for (size_t i = gap.before + 1; i < gap.after; ++i) goes[offset + i] = true;
  }
  const auto stray = std::ranges::find(goes, true);
  if (stray != goes.end()) {
    const Duration away = finder.length_of({0, first}) + finder.length_of({last, jobs.size() - 1});
    if (away > Duration())
      trace.findings.warn(Finding::Code::kStrayJobs,
                          {static_cast<double>(std::ranges::count(goes, true)), in_seconds(away)},
                          {std::string(trace.id_of(trace.jobs[stray - goes.begin()]))});
  }
  if (!gaps.empty()) close_gaps(jobs, gaps, occupied, trace.findings);
  remove_jobs(trace, goes);
  if (offset == 0 && first > 0) trace.move_zero_to(trace.jobs.front().submit);
}

}  // namespace tercel
