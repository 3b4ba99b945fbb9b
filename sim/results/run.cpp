#include "sim/results/run.h"

#include "sim/scheduling/policies.h"

namespace tercel {

Run run_replay(const Prepared& prepared, Observer& also) {
  const Jobs& jobs = prepared.projected.jobs;
  Bookkeeper bookkeeper(prepared.platform, jobs);
  Observers observers;
  observers.add(bookkeeper);
  observers.add(also);
  const SitePolicies policies(prepared.platform, jobs.requests);
  replay(prepared.platform, jobs, policies.borrow(), observers);
  return {prepared, Purpose::kReplay, std::move(bookkeeper).close()};
}

Run run_bill(const Prepared& prepared) {
  const Jobs& jobs = prepared.projected.jobs;
  Bookkeeper bookkeeper(prepared.platform, jobs);
  const NodePool idle(prepared.platform);
  for (JobId id = 0; id < jobs.requests.jobs.size(); ++id) {
    const Request& request = jobs.requests.jobs[id];
    if (request.first_option == request.end_option) {
      bookkeeper.on_rejected(id, request.submit);
      continue;
    }
    const Job& job = prepared.trace.jobs[id];
    const Shape& shape = jobs.requests.shape_of(request.first_option);
    Attempt attempt{id, request.first_option, 1, job.recorded_start != kNever ? job.recorded_start : job.submit};
    FirstFit().pick(idle, shape, shape.eligible, shape.nodes, attempt.nodes);
    bookkeeper.on_start(attempt);
    bookkeeper.on_end(attempt, attempt.start + job.runtime, Ending::kFinished);
  }
  Run run{prepared, Purpose::kBill, std::move(bookkeeper).close()};
  for (Entry& entry : run.books.entries) entry.start = run.job_of(entry).recorded_start;
  // A history may hold any part of the machine's work, so it does not tell how long nodes stood idle.
  run.books.idle_joules = 0;
  return run;
}

}  // namespace tercel
