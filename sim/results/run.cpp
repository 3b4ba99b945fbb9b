#include "sim/results/run.h"

#include <fmt/core.h>

#include "base/text.h"
#include "sim/accounting/overlap_meter.h"
#include "sim/accounting/tariff.h"
#include "sim/projection/recorded_nodes.h"
#include "sim/scheduling/policies.h"

namespace tercel {

namespace {

/// By job, for times that were taken alone and on one switch.
std::vector<RecordedPace> paces_alone(const Prepared& prepared) {
  std::vector<RecordedPace> paces(prepared.trace.jobs.size());
  for (JobId job = 0; job < paces.size(); ++job) {
    const Projected::AsRecorded& recorded = prepared.projected.as_recorded[job];
    const NodeType& type = prepared.site_of_record().node_types[recorded.node_type];
    if (recorded.weight > 1 && type.nics > 0) paces[job].seconds_per_byte = 1 / (type.nics * type.nic_bandwidth);
  }
  return paces;
}

/// By job. It is found by a replay where the jobs were recorded, in which their times stand.
std::vector<RecordedPace> recorded_paces(const Prepared& prepared, Network& network) {
  if (!prepared.contention->records_hold_contention) return paces_alone(prepared);
  const Platform& platform = prepared.recorded_on ? *prepared.recorded_on : prepared.platform;
  Contention contention(platform, prepared.recorded_jobs, *prepared.contention, network, nullptr);
  const SitePolicies site(platform, prepared.recorded_jobs.requests, prepared.seed);
  Policies policies = site.borrow();
  policies.pacer = &contention;
  Observer nobody;
  replay(platform, prepared.recorded_jobs, policies, nobody);
  return contention.measured();
}

/// No built-in scheduler leaves such a job, unless closed nodes are in its way.
void refuse_idle_queue(const Outcome& outcome) {
  const auto is_unheld = [](const auto& entry) { return entry.second.empty(); };
  const auto first = std::ranges::find_if(outcome.stranded, is_unheld);
  if (first == outcome.stranded.end()) return;
  throw InputError(
      fmt::format("the policy left {} waiting on an idle machine, with nothing more to come; the first is job {}",
                  counted(std::ranges::count_if(outcome.stranded, is_unheld), "job"), first->first + 1));
}

}  // namespace

double offered_node_hours(const Prepared& prepared, const NodeSet& nodes, const Window& window) {
  const Platform& platform = prepared.platform;
  double hours = 0;
  nodes.for_each([&](NodeId node) {
    const auto [from, until] = prepared.projected.jobs.requests.span_of(platform.type_of(node).dates);
    hours += in_hours(window.part_of(from, until - from));
  });
  return hours * (platform.is_pool ? platform.node_types[0].capacity[kCores] : 1);
}

std::optional<double> Run::utilisation(double node_hours, const NodeSet& nodes) const {
  const double offered = offered_node_hours(prepared, nodes, window());
  return offered > 0 ? std::optional(std::min(node_hours / offered, 1.0)) : std::nullopt;
}

Run run_replay(const Prepared& prepared, Observer& also) {
  const SitePolicies site(prepared.platform, prepared.projected.jobs.requests, prepared.seed);
  Run run = run_replay(prepared, prepared.platform, site.borrow(), also);
  run.exhausted_budgets = site.exhausted_budgets();
  return run;
}

Run run_replay(const Prepared& prepared, const Platform& platform, Policies policies, Observer& also) {
  const Jobs& jobs = prepared.projected.jobs;
  Bookkeeper bookkeeper(prepared.platform, jobs);
  const Window window = prepared.window.value_or(Window{Time(), kNever});
  DeviceMeter meter(prepared.platform, jobs.requests, window);
  OverlapMeter overlaps(prepared.platform, jobs.requests, window);
  FairnessMeter fairness(prepared.platform, jobs, window);
  Observers observers;
  observers.add(bookkeeper);
  observers.add(fairness);
  if (!meter.hours().empty()) observers.add(meter);
  if (!platform.is_pool) observers.add(overlaps);
  observers.add(also);

  Network network;
  std::vector<RecordedPace> paces;
  std::optional<Contention> contention;
  if (prepared.contention) {
    paces = recorded_paces(prepared, network);
    policies.pacer = &contention.emplace(prepared.platform, jobs, *prepared.contention, network, &paces);
  }
  const Outcome outcome = replay(platform, jobs, policies, observers);
  if (platform.scheduler.is_custom() && !platform.has_closures()) refuse_idle_queue(outcome);
  Run run{prepared, Purpose::kReplay, std::move(bookkeeper).close(), meter.hours()};
  run.overlap_hours = overlaps.hours();
  run.fairness = fairness.fairness();
  run.unpowered = unpowered_times(prepared.platform, jobs.requests, outcome.sleeps);
  for (const Unpowered& time : run.unpowered)
    run.books.idle_joules = std::max(0.0, run.books.idle_joules - time.joules_in({Time(), Time(run.books.makespan)}));
  for (const Entry& entry : run.books.entries) {
    if (entry.fate != Entry::Fate::kPending) continue;
    const auto waiting = outcome.stranded.find(entry.job);
    run.stranded.add(waiting == outcome.stranded.end() ? "a dependency was never met"
                     : waiting->second.empty()         ? "closed nodes never left it room"
                                                       : "held by " + waiting->second,
                     prepared.trace.id_of(run.job_of(entry)));
  }
  return run;
}

Run run_bill(const Prepared& prepared) {
  const Jobs& jobs = prepared.projected.jobs;
  Bookkeeper bookkeeper(prepared.platform, jobs);
  for (JobId id = 0; id < jobs.requests.jobs.size(); ++id) {
    const Request& request = jobs.requests.jobs[id];
    if (!request.has_options()) continue;
    const Job& job = prepared.trace.jobs[id];
    Attempt attempt{id, request.first_option, 1, job.recorded_start != kNever ? job.recorded_start : job.submit};
    attempt.nodes = likely_nodes(prepared.trace, job, prepared.platform, jobs.requests.shape_of(attempt.option));
    if (jobs.records[attempt.option].never_starts) continue;
    bookkeeper.on_end(attempt, attempt.start + job.runtime, Ending::kFinished);
  }
  Run run{prepared, Purpose::kBill, std::move(bookkeeper).close()};
  for (size_t i = 0; i < run.books.entries.size(); ++i) {
    Entry entry = run.books.entries[i];
    const Job& job = run.job_of(entry);
    const JobDetails& details = prepared.trace.details_of(job);
    entry.start = job.recorded_start;
    entry.queued = entry.start == kNever ? Duration::zero() : entry.start - job.submit - details.unqueued;
    entry.attempt = details.attempt;
    entry.is_last = details.is_last_attempt;
    // The weights of a partition that has gone are not known, but what they came to is.
    const std::string& partition = prepared.trace.names[prepared.trace.ask_of(job).partition];
    if (entry.ran() && details.billing && prepared.platform.tariff.is_slurms() && !partition.empty() &&
        partition.find(',') == std::string::npos && find_named(prepared.platform.partitions, partition) < 0) {
      entry.charge = *details.billing * in_hours(entry.length) *
                     multiplier_of(prepared.platform, first_usage(prepared.platform, run.shape_of(entry)));
    }
    run.books.entries.set(i, entry);
  }
  // A history may hold any part of the machine's work, so it does not tell how long nodes stood idle.
  run.books.idle_joules = 0;
  return run;
}

}  // namespace tercel
