#include "sim/results/wait_watcher.h"

#include <fmt/core.h>

#include "base/text.h"

namespace tercel {

WaitWatcher::WaitWatcher(JobId job, const Trace& trace, const Jobs& jobs, Scheduler& scheduler,
                         const Priority& priority)
    : job_(job), trace_(trace), scheduler_(scheduler), priority_(priority) {
  const Request& request = jobs.requests.jobs[job];
  const NameId dependency = trace.details_of(trace.jobs[job]).dependency;
  change_reason(request.submit,
                Reason("not eligible", "until its recorded eligible time: a hold, begin time, dependency or throttle"));
  if (request.eligible < Time())
    change_reason(request.eligible, Reason("before the replay", "queued when the replay opens"));
  if (!jobs.delays.empty() && (jobs.delays[job].hold > Duration() || jobs.delays[job].after != job)) {
    change_reason(std::max(request.eligible, Time()),
                  Reason("hold", jobs.delays[job].after != job
                                     ? "one of the site's `chains`, after " + name_of(jobs.delays[job].after)
                                     : "one of the site's `holds`"));
  }
  if (dependency == kNoName && !jobs.throttles.contains(request.array)) return;
  change_reason(std::max(request.eligible, Time()),
                Reason("not eligible", dependency != kNoName ? "its dependency " + in_quotes(trace.names[dependency])
                                                             : "its array's throttle"));
}

void WaitWatcher::change_reason(Time now, std::optional<Reason> reason) {
  if (reason_ && now > since_) waits_[*reason_] += now - since_;
  reason_ = std::move(reason);
  since_ = now;
}

void WaitWatcher::on_queued(JobId job, Time /*since*/) { waiting_.insert(job); }

void WaitWatcher::on_withdrawn(JobId job, Time now) {
  waiting_.erase(job);
  if (job == job_) change_reason(now, std::nullopt);
}

void WaitWatcher::on_start(const Attempt& attempt) {
  const bool was_waiting = waiting_.erase(attempt.job) > 0;
  if (attempt.job != job_) return;
  change_reason(attempt.start, Reason("resources", "its nodes were booting"));
  change_reason(attempt.start + attempt.boot, std::nullopt);
  const auto* multifactor = dynamic_cast<const Multifactor*>(&priority_);
  tries_.push_back({attempt, multifactor != nullptr && was_waiting
                                 ? std::optional(multifactor->parts_of(attempt.option))
                                 : std::nullopt});
}

void WaitWatcher::on_end(const Attempt& attempt, Time now, Ending /*ending*/) {
  if (attempt.job == job_ && attempt.is_followed)
    change_reason(now, Reason("not eligible", "the delay after it was requeued"));
}

std::string WaitWatcher::name_of(JobId job) const {
  const Job& its = trace_.jobs[job];
  return printable(
      fmt::format("job {}{}", trace_.id_of(its), its.user == kNoName ? "" : " of " + trace_.names[its.user]));
}

std::optional<JobId> WaitWatcher::job_ahead(const Cluster& cluster, OptionId option) {
  const Requests& requests = cluster.requests;
  std::pair best(priority_.rank(requests, option), option);
  const auto improves = [&](JobId job) {
    for (OptionId other = requests.jobs[job].first_option; job != job_ && other < requests.jobs[job].end_option;
         ++other) {
      const std::pair place(priority_.rank(requests, other), other);
      if (place < best && requests.shape_of(other).eligible.intersects(requests.shape_of(option).eligible) &&
          !cluster.objection(other)) {
        best = place;
        return true;
      }
    }
    return false;
  };
  // Searching a deep queue after every instant would be slow, so one that is still ahead stands.
  if (ahead_ && waiting_.contains(*ahead_) && improves(*ahead_)) return ahead_;
  ahead_.reset();
  for (const JobId job : waiting_) {
    if (improves(job)) ahead_ = job;
  }
  return ahead_;
}

WaitWatcher::Reason WaitWatcher::reason_for(const Cluster& cluster, OptionId option) {
  if (const auto objection = cluster.objection(option)) return {"limit", std::string(*objection)};
  const Shape& shape = cluster.requests.shape_of(option);
  const Hindrance hindrance = scheduler_.hindrance_to(cluster, option);
  if (hindrance.kind == Hindrance::Kind::kJobAhead && !cluster.nodes.fits(shape)) {
    if (const auto ahead = job_ahead(cluster, option))
      return {"priority", "nodes were busy, and it was behind " + name_of(*ahead)};
    return {"resources", fmt::format("first in line, but partition {} lacked room",
                                     in_quotes(cluster.platform.partitions[shape.partition].name))};
  }
  switch (hindrance.kind) {
    case Hindrance::Kind::kPlannedJob:
      return {"reservation", "free nodes were kept for " + name_of(hindrance.which)};
    case Hindrance::Kind::kReservation:
      return {"reservation",
              "the advance reservation " + in_quotes(cluster.platform.reservations[hindrance.which].known_as)};
    case Hindrance::Kind::kClosedNodes:
      return {"resources", "nodes were down or absent"};
    case Hindrance::Kind::kDepth:
      return {"priority", "nodes were free, but it was deeper in the queue than backfill looks"};
    case Hindrance::Kind::kTimer:
      return {"scheduler", "nodes were free, until the next pass that could start it"};
    default:
      const auto ahead = job_ahead(cluster, option);
      if (!ahead) return {"scheduler", "nodes were free, until the next pass that could start it"};
      return {"reservation", "free nodes were kept for " + name_of(*ahead)};
  }
}

void WaitWatcher::after_instant(const Cluster& cluster) {
  if (!waiting_.contains(job_)) return;
  // Of several options, the one that came nearest to starting tells most.
  const Request& request = cluster.requests.jobs[job_];
  OptionId nearest = request.first_option;
  const auto nearness = [&](OptionId option) {
    const auto objection = cluster.objection(option);
    return objection ? (*objection == kAnotherOption ? 0 : 1)
                     : (cluster.nodes.fits(cluster.requests.shape_of(option)) ? 3 : 2);
  };
  for (OptionId option = nearest + 1; option < request.end_option; ++option) {
    if (nearness(option) > nearness(nearest)) nearest = option;
  }
  change_reason(cluster.now, reason_for(cluster, nearest));
}

}  // namespace tercel
