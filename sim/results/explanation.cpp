#include "sim/results/explanation.h"

#include <fmt/format.h>

#include <cmath>

#include "base/host_list.h"
#include "base/text.h"
#include "sim/accounting/tariff.h"
#include "sim/results/wait_watcher.h"
#include "sim/scheduling/policies.h"
#include "workloads/calendar.h"

namespace tercel {
namespace {

std::string length_text(Duration length) { return readable_seconds(in_seconds(length)); }

std::string time_text(const Trace& trace, Time time) {
  return trace.origin ? date_in(trace, time) : readable(in_seconds(time)) + " s";
}

std::string asked_text(const Prepared& prepared, JobId id) {
  const Trace& trace = prepared.trace;
  const Job& job = trace.jobs[id];
  std::string text = fmt::format("Job {}", trace.id_of(job));
  if (job.user != kNoName) text += " of " + trace.names[job.user];
  if (job.account != kNoName) text += " in account " + trace.names[job.account];
  text += " was submitted at " + time_text(trace, job.submit) + ".";
  const Requests& requests = prepared.projected.jobs.requests;
  const Request& request = requests.jobs[id];
  if (!request.has_options()) return text;
  const Shape& shape = requests.shape_of(request.first_option);
  text += " It needs " + (prepared.platform.is_pool ? counted(shape.asked[kCores], "processor")
                          : shape.whole_nodes
                              ? counted(shape.nodes, "whole node")
                              : fmt::format("{} and {} GiB on {}", counted(shape.asked[kCores], "core"),
                                            readable(shape.asked[kMemory] / kMiBPerGiB), counted(shape.nodes, "node")));
  if (shape.asked[kGpus] > 0) text += ", with " + counted(shape.asked[kGpus], "GPU");
  return text + fmt::format(", for at most {}{}.", length_text(requests.limit_of(request.first_option)),
                            job.limit == kForever ? " (assumed)" : "");
}

std::string nodes_text(const Platform& platform, const std::vector<NodeId>& nodes) {
  std::map<NodeId, std::string> names;
  for (const auto& [name, node] : platform.hosts) {
    if (std::ranges::binary_search(nodes, node)) names[node] = name;
  }
  std::vector<std::string> parts;
  parts.reserve(names.size());
  for (const auto& [node, name] : names) parts.push_back(name);
  if (names.size() == nodes.size()) return compress_hosts(parts);
  parts.clear();
  for (const NodeType& type : platform.node_types) {
    const auto count = std::ranges::count_if(nodes, [&](NodeId node) { return &platform.type_of(node) == &type; });
    if (count > 0) parts.push_back(counted(static_cast<double>(count), type.name + " node"));
  }
  return fmt::format("{}", fmt::join(parts, " and "));
}

std::string priority_text(const Multifactor::Parts& parts) {
  std::vector<std::string> terms;
  for (const auto& [name, value] : {std::pair("fair-share", parts.fair_share),
                                    {"age", parts.age},
                                    {"size", parts.job_size},
                                    {"QOS", parts.qos},
                                    {"partition", parts.partition},
                                    {"association", parts.association},
                                    {"resources", parts.resources}}) {
    if (value > 0) terms.push_back(fmt::format("{} {}", name, readable(std::round(value))));
  }
  return terms.empty()
             ? ""
             : fmt::format("Its priority was then {}: {}.", readable(parts.priority()), fmt::join(terms, ", "));
}

std::string evidence_text(const Prepared& prepared, const Entry& entry) {
  const Speedup* speedup = prepared.speedup_of(entry.option);
  const std::string& app = prepared.trace.names[prepared.trace.jobs[entry.job].app];
  const AppSource source = prepared.projected.as_recorded[entry.job].source;
  constexpr std::array kRules{"is scaled by memory bandwidth", "is scaled by arithmetic rate", "keeps its time", ""};
  const std::string leaning = source == AppSource::kLeaning ? ", and halfway to " + app + ", which its user runs" : "";
  switch (speedup != nullptr ? speedup->evidence : SpeedEvidence::kRule) {
    case SpeedEvidence::kTimings:
      return prepared.trace.ask_of(prepared.trace.jobs[entry.job]).speeds != kNoName ? "by its `speeds`"
                                                                                     : "by your timings of " + app;
    case SpeedEvidence::kSiteJobs:
      return "by the jobs that the site's users repeated on its GPUs" + leaning;
    case SpeedEvidence::kKernelModel:
      return fmt::format("by the model of {}, whose weakest basis is {}", app, name_of(speedup->basis));
    case SpeedEvidence::kApplication:
      return "by published runs of " + app;
    case SpeedEvidence::kClass:
      return "by published runs of codes like " + app;
    case SpeedEvidence::kAllWork:
      return "by published runs of all kinds of work" + leaning;
    case SpeedEvidence::kRule:
      break;
  }
  return fmt::format("by the assumption that unknown work {}", kRules.at(static_cast<size_t>(prepared.unknown_work)));
}

std::string projection_text(const Prepared& prepared, const Entry& entry, const NodeType& type) {
  const Job& job = prepared.trace.jobs[entry.job];
  const Record& record = prepared.projected.jobs.records[entry.option];
  const std::string recorded = length_text(job.runtime);
  if (!record.is_projected)
    return "It needs its recorded run time, " + recorded + ", as it is not projected to other hardware.";
  if (record.keeps_length)
    return "It keeps its recorded " + recorded + " on this other hardware, as a clock or a person ended it.";
  const NameId recorded_type = prepared.trace.ask_of(job).node_type;
  const std::string from = (recorded_type != kNoName ? prepared.trace.names[recorded_type] + " nodes of " : "") +
                           (prepared.recorded_on ? prepared.recorded_on->name : prepared.platform.name);
  return fmt::format(
      "It was recorded for {} on {}, and needs {} on {} with {}: {} times as long, {}{}.", recorded, from,
      length_text(record.runtime), type.name,
      type.accelerators.empty() || entry.held->gpus == 0 ? type.cpu.name : type.accelerators[0].device.name,
      readable(job.runtime > Duration::zero() ? in_seconds(record.runtime) / in_seconds(job.runtime) : 1),
      evidence_text(prepared, entry),
      prepared.trace.details_of(job).telemetry.gpu_busy_share < 1
          ? ", for the " + percent(prepared.trace.details_of(job).telemetry.gpu_busy_share) +
                " of its time in which its GPUs worked"
          : "");
}

std::string run_time_text(const Prepared& prepared, const Entry& entry, const NodeType& type, bool was_suspended) {
  std::string text = projection_text(prepared, entry, type);
  if (entry.fate == Entry::Fate::kContinued)
    return text + fmt::format(" After {} it saved its work, to go on in another run.", length_text(entry.length));
  if (entry.fate == Entry::Fate::kSuspended)
    return text + fmt::format(" It was suspended after {}, and kept its work.", length_text(entry.length));
  if (entry.was_stopped())
    return text + fmt::format(" {} after {}.",
                              entry.fate == Entry::Fate::kPreempted ? "It was preempted" : "A node failed",
                              length_text(entry.length));
  if (entry.length == prepared.projected.jobs.records[entry.option].runtime) return text;
  const bool has_resumed = entry.attempt > 1 && !prepared.projected.jobs.checkpoints.empty();
  return text + fmt::format(" It took {}, {}.", length_text(entry.length),
                            was_suspended          ? "to resume and do the work that was left"
                            : has_resumed          ? "resuming from a checkpoint"
                            : entry.start < Time() ? "to the replay's opening"
                                                   : "under contention");
}

void add_item(const Platform& platform, const ChargeItem& item, const Entry& entry,
              std::vector<std::vector<std::string>>& rows) {
  const Rate& rate = *item.rate;
  const size_t compared = item.lines.size() - rate.sum.size();
  for (size_t i = 0; i < item.lines.size(); ++i) {
    const auto& [term, amount, units] = item.lines[i];
    const Measure& measure = platform.measures[term->measure];
    const bool is_memory = measure.kind == Measure::Kind::kResource && measure.resource == kMemory;
    rows.push_back(
        {fmt::format("{}{}: {}{}{}{} x {}", i < compared ? "the largest of " : "", measure.name, readable(amount),
                     is_memory ? " MiB" : "", term->per != 1 ? " / " + readable(term->per) : "",
                     term->round_up ? ", rounded up," : "", term->weight),
         readable(units)});
  }
  rows.push_back(
      {rate.name.empty() ? "units" : "units at rate " + in_quotes(rate.name),
       readable(item.exact_units) + (item.units != item.exact_units ? ", truncated to " + readable(item.units) : "")});
  if (rate.price != 1) rows.push_back({"x the price for an hour", readable(rate.price)});
  rows.push_back({entry.length < rate.min_time ? "x hours, at the least" : "x hours",
                  readable(in_hours(std::max(entry.length, rate.min_time)))});
  if (rate.per_kwh > 0)
    rows.push_back({fmt::format("+ kWh x {}", rate.per_kwh), readable(entry.joules / kJoulesPerKWh)});
  if (rate.per_kg_co2 > 0) rows.push_back({fmt::format("+ kg of CO2 x {}", rate.per_kg_co2), readable(item.kilograms)});
  for (const auto& [multiplier, factor] : item.multipliers)
    rows.push_back({"x multiplier " + in_quotes(multiplier->name), readable(factor)});
  rows.push_back({"= charge", readable(item.charge) + " " + platform.tariff.currency});
}

Explanation::Part part_for(const Prepared& prepared, const Entry& entry, const WaitWatcher::Try& tried,
                           bool was_suspended) {
  const Platform& platform = prepared.platform;
  const Shape& shape = prepared.projected.jobs.requests.shape_of(entry.option);
  const std::vector<NodeId>& nodes = tried.attempt.nodes;
  Explanation::Part part{entry,
                         fmt::format("It started at {} in partition {}{}{}.", time_text(prepared.trace, entry.start),
                                     in_quotes(platform.partitions[shape.partition].name),
                                     platform.is_pool ? "" : ", on " + nodes_text(platform, nodes),
                                     shape.is_fallback ? ", under QOS " + in_quotes(platform.qos[shape.qos].name) +
                                                             " as its budget had run out"
                                                       : ""),
                         tried.priority ? priority_text(*tried.priority) : "",
                         run_time_text(prepared, entry, platform.type_of(nodes[0]), was_suspended)};
  const Metered metered = entry.metered(TimeSeries::phase_of(prepared.projected.jobs.requests.origin));
  for (const ChargeItem& item : itemise(platform, usage_of(platform, shape, tried.attempt), metered))
    add_item(platform, item, entry, part.charge);
  if (part.charge.empty()) part.charge.push_back({"no rate applies", "0"});
  return part;
}

std::string outcome_text(const Projected& projected, const Entry& last, const WaitWatcher& watcher) {
  if (last.fate == Entry::Fate::kRejected)
    return "It was rejected: " +
           projected
               .reasons[std::ranges::find(projected.rejections, last.job, &std::pair<JobId, NameId>::first)->second] +
           ".";
  if (last.fate == Entry::Fate::kWithdrawn)
    return "It never started in the trace, so here it only took a place in the queue.";
  if (last.fate == Entry::Fate::kPending)
    return "It was still waiting when nothing more could happen: " +
           watcher.last_reason().value_or(WaitWatcher::Reason()).second + ".";
  return last.fate == Entry::Fate::kFinished ? "" : "It was stopped, and not requeued.";
}

}  // namespace

Explanation explain(const Prepared& prepared, JobId job) {
  const Jobs& jobs = prepared.projected.jobs;
  Explanation explanation{asked_text(prepared, job)};
  if (!jobs.opening.is_past.empty() && jobs.opening.is_past[job]) {
    explanation.outcome = "It had ended before the replay opens, and counts only as past usage.";
    return explanation;
  }
  const SitePolicies site(prepared.platform, jobs.requests, prepared.seed);
  Policies policies = site.borrow();
  WaitWatcher watcher(job, prepared.trace, jobs, policies.scheduler, site.priority());
  policies.after_instant = [&](const Cluster& cluster) { watcher.after_instant(cluster); };
  const Run run = run_replay(prepared, prepared.platform, policies, watcher);

  for (const auto& [reason, length] : watcher.waits())
    explanation.waits.push_back({reason.first, reason.second, length});
  std::ranges::stable_sort(explanation.waits, std::greater(), &Explanation::Wait::length);
  bool was_suspended = false;
  for (const Entry& entry : run.books.entries) {
    if (entry.job != job) continue;
    if (entry.ran())
      explanation.attempts.push_back(part_for(prepared, entry, watcher.tries()[entry.attempt - 1], was_suspended));
    was_suspended = was_suspended || entry.fate == Entry::Fate::kSuspended;
    if (entry.is_last) explanation.outcome = outcome_text(prepared.projected, entry, watcher);
  }
  return explanation;
}

}  // namespace tercel
