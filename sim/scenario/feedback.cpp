#include "sim/scenario/feedback.h"

#include <numeric>
#include <queue>

#include "sim/engine/replay.h"
#include "sim/scheduling/policies.h"

namespace tercel {
namespace {

constexpr JobId kNobody = UINT32_MAX;

/// A user's jobs arrive in their recorded order. Each follows the user's last recorded event before it.
class FeedbackArrivals final : public EligibleArrivals {
 public:
  FeedbackArrivals(const Trace& trace, Jobs& jobs)
      : EligibleArrivals(jobs, true), requests_(jobs.requests), links_(trace.jobs.size()) {
    using End = std::pair<Time, JobId>;
    struct User {
      JobId last = kNobody;
      std::priority_queue<End, std::vector<End>, std::greater<>> ends;
    };
    std::vector<JobId> firsts;
    std::vector<User> users(trace.names.size());
    for (JobId id = 0; id < trace.jobs.size(); ++id) {
      const Job& job = trace.jobs[id];
      Link& link = links_[id];
      link.submit = job.submit;
      User& user = users[job.user];
      const bool takes_part = job.user != kNoName && !trace.details_of(job).withdrawn_after;
      if (!takes_part || user.last == kNobody) {
        firsts.push_back(id);
      } else {
        links_[user.last].next = id;
        link.previous = user.last;
        Time cause = trace.jobs[user.last].submit;
        for (; !user.ends.empty() && user.ends.top().first <= job.submit; user.ends.pop())
          std::tie(cause, link.awaited) = user.ends.top();
        link.think_time = job.submit - cause;
        if (link.awaited != kNobody) links_[link.awaited].awaiter = id;
      }
      if (!takes_part) continue;
      user.last = id;
      user.ends.emplace((job.recorded_start == kNever ? job.submit : job.recorded_start) + job.runtime, id);
    }
    for (const JobId id : firsts) submit(id, links_[id].submit);
  }

  [[nodiscard]] bool listens() const override { return true; }
  void on_end(const Attempt& attempt, Time now, Ending ending) override {
    EligibleArrivals::on_end(attempt, now, ending);
    if (!attempt.is_followed) note_result(attempt.job, now);
  }
  void on_rejected(JobId job, Time now) override {
    EligibleArrivals::on_rejected(job, now);
    note_result(job, now);
  }

  /// By job. One whose cause never came keeps its distance from its user's last.
  [[nodiscard]] std::vector<Time> submissions(const Trace& trace) const {
    std::vector<Time> times;
    for (const Link& link : links_) {
      const Job& job = trace.jobs[times.size()];
      times.push_back(link.is_submitted ? link.submit
                                        : times[link.previous] + (job.submit - trace.jobs[link.previous].submit));
    }
    return times;
  }

 private:
  struct Link {
    /// Of the same user.
    JobId previous = kNobody;
    JobId next = kNobody;
    /// The job whose end it follows, if any, and the one that follows its own.
    JobId awaited = kNobody;
    JobId awaiter = kNobody;
    Duration think_time{};
    bool is_submitted = false;
    Time submit;
    Time end = kNever;
  };

  /// And each later job of its user whose time is now known.
  void submit(JobId id, Time time) {
    while (time != kNever) {
      Request request = requests_.jobs[id];
      request.eligible += time - request.submit;
      request.submit = links_[id].submit = time;
      requests_.jobs.set(id, request);
      links_[id].is_submitted = true;
      note_submission(id, time);
      id = links_[id].next;
      time = id == kNobody ? kNever : time_for(links_[id]);
    }
  }

  [[nodiscard]] Time time_for(const Link& link) const {
    const Link& previous = links_[link.previous];
    const Time cause = link.awaited == kNobody ? previous.submit : links_[link.awaited].end;
    return !previous.is_submitted || cause == kNever ? kNever : std::max(previous.submit, cause + link.think_time);
  }

  void note_result(JobId job, Time now) {
    links_[job].end = now;
    if (const JobId awaiter = links_[job].awaiter; awaiter != kNobody) submit(awaiter, time_for(links_[awaiter]));
  }

  Requests& requests_;
  std::vector<Link> links_;
};

}  // namespace

void apply_feedback(Prepared& prepared) {
  Trace& trace = prepared.trace;
  Jobs& jobs = prepared.projected.jobs;
  const FieldPath path("workload.feedback");
  if (prepared.contention || trace.jobs.front().submit < Time())
    path.fail("feedback cannot be combined with contention or `opens_at`");
  if (std::ranges::all_of(trace.jobs, [](const Job& job) { return job.user == kNoName; }))
    path.fail("feedback needs the jobs' users, which this trace lacks");

  FeedbackArrivals arrivals(trace, jobs);
  const SitePolicies site(prepared.platform, jobs.requests, prepared.seed);
  Policies policies = site.borrow();
  policies.arrivals = &arrivals;
  Observer nobody;
  replay(prepared.platform, jobs, policies, nobody);

  const std::vector<Time> times = arrivals.submissions(trace);
  double moved = 0;
  for (size_t i = 0; i < times.size(); ++i) {
    Job& job = trace.jobs[i];
    moved += in_seconds(times[i] - job.submit) / static_cast<double>(times.size());
    if (job.recorded_start != kNever) job.recorded_start += times[i] - job.submit;
    job.submit = times[i];
  }
  std::vector<uint32_t> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](uint32_t job) { return times[job]; });
  trace.keep_jobs(order);
  const bool has_starts = std::ranges::any_of(trace.jobs, [](const Job& job) { return job.recorded_start != kNever; });
  trace.findings.note(Finding::Code::kFeedback, {std::abs(moved), moved < 0 ? 0.0 : 1.0, has_starts ? 1.0 : 0.0});
}

}  // namespace tercel
