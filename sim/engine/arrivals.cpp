#include "sim/engine/arrivals.h"

namespace tercel {

EligibleArrivals::EligibleArrivals(const Jobs& jobs, bool awaits_submissions)
    : jobs_(jobs), is_irregular_(jobs.opening.is_past) {
  const auto& requests = jobs.requests.jobs;
  is_irregular_.resize(requests.size());
  for (const EarlierRun& run : jobs.opening.running) {
    const JobId job = jobs.requests.options[run.option].job;
    is_irregular_[job] = true;
    if (jobs.throttles.contains(requests[job].array)) throttles_[requests[job].array].admitted.insert(job);
  }
  for (const Dependency& dependency : jobs.dependencies) {
    const bool is_over = !jobs.opening.is_past.empty() && jobs.opening.is_past[dependency.after];
    if (is_irregular_[dependency.job] || is_over) continue;
    dependencies_.emplace(dependency.after, dependency);
    ++unmet_[dependency.job];
  }
  for (JobId job = 0; job < requests.size(); ++job) {
    const Request& request = requests[job];
    if (awaits_submissions) ++unmet_[job];
    if (is_irregular_[job] ||
        (request.eligible == request.submit && !unmet_.contains(job) && !jobs.throttles.contains(request.array)))
      continue;
    is_irregular_[job] = true;
    if (!unmet_.contains(job)) make_ready(job, request.eligible);
  }
  skip_irregular();
}

void EligibleArrivals::skip_irregular() {
  while (next_ < is_irregular_.size() && is_irregular_[next_]) ++next_;
  next_submit_ = next_ < is_irregular_.size() ? jobs_.requests.jobs[next_].submit : kNever;
}

JobId EligibleArrivals::take_next() {
  if (!ready_.empty() && *ready_.begin() < std::pair(next_submit_, next_))
    return ready_.extract(ready_.begin()).value().second;
  const JobId job = next_++;
  skip_irregular();
  return job;
}

void EligibleArrivals::make_ready(JobId job, Time now) {
  const Request& request = jobs_.requests.jobs[job];
  unmet_.erase(job);
  const std::pair entry(std::max(now, request.eligible), job);
  if (!jobs_.throttles.contains(request.array)) return static_cast<void>(ready_.insert(entry));
  throttles_[request.array].held.insert(entry);
  let_through(request.array, now);
}

void EligibleArrivals::let_through(NameId array, Time now) {
  auto& [admitted, held] = throttles_[array];
  while (!held.empty() && admitted.size() < jobs_.throttles.at(array)) {
    const auto [eligible, job] = held.extract(held.begin()).value();
    if (ended_.contains(job)) continue;
    admitted.insert(job);
    ready_.emplace(std::max(now, eligible), job);
  }
}

void EligibleArrivals::meet(JobId after, Dependency::On on, Time now) {
  for (auto [entry, end] = dependencies_.equal_range(after); entry != end;) {
    const Dependency dependency = entry->second;
    entry = dependency.on == on ? dependencies_.erase(entry) : std::next(entry);
    if (dependency.on == on && --unmet_[dependency.job] == 0) make_ready(dependency.job, now);
  }
}

void EligibleArrivals::on_start(const Attempt& attempt) { meet(attempt.job, Dependency::On::kStart, attempt.start); }

void EligibleArrivals::on_end(const Attempt& attempt, Time now, Ending ending) {
  if (!attempt.is_followed)
    note_end(attempt.job, now, ending == Ending::kFinished && (jobs_.succeeds.empty() || jobs_.succeeds[attempt.job]));
}

void EligibleArrivals::note_end(JobId job, Time now, bool succeeded) {
  using enum Dependency::On;
  for (const Dependency::On on : {kStart, kEnd, succeeded ? kSuccess : kFailure}) meet(job, on, now);
  const NameId array = jobs_.requests.jobs[job].array;
  if (!jobs_.throttles.contains(array)) return;
  if (throttles_[array].admitted.erase(job) == 0) ended_.insert(job);
  let_through(array, now);
}

}  // namespace tercel
