#include "sim/results/run_findings.h"

#include <set>

#include "base/text.h"
#include "sim/accounting/tariff.h"
#include "sim/scheduling/policies.h"
#include "workloads/device_speeds.h"

namespace tercel {
namespace {

using enum Finding::Code;

void add_entries(Findings& findings, Finding::Code code, const Ledger& ledger) {
  for (const Ledger::Entry& entry : ledger.entries())
    findings.note(code, {static_cast<double>(entry.count)}, {entry.reason, entry.examples_text()});
}

void add_rows(Findings& findings, const Trace& trace) {
  if (const auto dropped = static_cast<double>(trace.rows.dropped.total());
      dropped > 0.05 * static_cast<double>(trace.rows.used))
    findings.warn(kManyRowsDropped, {dropped / (dropped + static_cast<double>(trace.rows.used))});
  add_entries(findings, kRowsDropped, trace.rows.dropped);
  add_entries(findings, kRowsRepaired, trace.rows.repaired);
}

/// How many of a trace's jobs lack something, or are odd.
struct Oddities {
  double unlimited = 0;
  double nameless = 0;
  double routed = 0;
  double overruns = 0;
  double unstarted = 0;

  explicit Oddities(const Trace& trace) {
    for (const Job& job : trace.jobs) {
      const Ask& ask = trace.ask_of(job);
      if (job.limit == kForever && !ask.has_partition_limit) ++unlimited;
      if (job.user == kNoName) ++nameless;
      if (ask.partition == kNoName) ++routed;
      if (job.runtime > 2 * job.limit + std::chrono::minutes(15) && !trace.details_of(job).checkpoints.is_chain)
        ++overruns;
      if (job.recorded_start == kNever && !trace.details_of(job).withdrawn_after) ++unstarted;
    }
  }
};

void add_assumptions(Findings& findings, const Run& run, const Oddities& odd) {
  const Trace& trace = run.prepared.trace;
  const Platform& platform = run.prepared.platform;
  if (odd.unlimited > 0 && run.purpose == Purpose::kReplay && platform.scheduler.kind != "fcfs")
    findings.note(kNoTimeLimit, {odd.unlimited, static_cast<double>(run.prepared.assumed_limit)});
  if (platform.scheduler.estimate == SchedulerSettings::Estimate::kClairvoyant && run.purpose == Purpose::kReplay)
    findings.warn(kClairvoyant);
  if (platform.scheduler.estimate == SchedulerSettings::Estimate::kLastTwo && odd.nameless > 0)
    findings.note(kNoUserToPredictFrom, {odd.nameless});
  if (odd.routed > 0 && platform.partitions.size() > 1) findings.note(kNoPartition, {odd.routed});
  if (platform.is_pool) findings.note(kPoolEnergy);
  if (platform.friction.delays_jobs()) findings.note(kFriction);
  if (!trace.rows.ignored_columns.empty()) findings.note(kColumnsUnused, {}, trace.rows.ignored_columns);
}

void add_tagging(Findings& findings, const Run& run, const WorkAccount& work) {
  constexpr size_t kMostUsers = 3;
  WorkAccount::Hours known;
  for (const AppSource source : {AppSource::kColumn, AppSource::kRule, AppSource::kRecognised}) {
    known.cores += work.by_source.at(static_cast<size_t>(source)).cores;
    known.gpus += work.by_source.at(static_cast<size_t>(source)).gpus;
  }
  std::vector<std::string> users;
  for (const Ranked& user : worth_tagging(run, work, kMostUsers, ByName::kNo)) users.push_back(user.names[0]);
  if (work.all.cores > 0) findings.note(kWorkTagged, {known.cores / work.all.cores, 0});
  if (work.all.gpus > 0) findings.note(kWorkTagged, {known.gpus / work.all.gpus, 1});
  if (!users.empty()) findings.note(kWorthTagging, {users.size() > 1 ? 1.0 : 0.0}, users);
}

void add_unused_speeds(Findings& findings, const Prepared& prepared) {
  std::set<NameId> texts;
  for (const Ask& ask : prepared.trace.asks) texts.insert(ask.speeds);
  std::set<std::string> names;
  for (const NameId text : texts) {
    for (const auto& [name, speed] : parse_speeds(prepared.trace.names[text])) names.insert(name);
  }
  for (const std::string& name : names) {
    const auto answers = [&](const NodeType& type) {
      return Hardware{&type}.answers_to(name) ||
             std::ranges::any_of(type.accelerators, [&](const Accelerators& group) { return group.answers_to(name); });
    };
    if (std::ranges::none_of(prepared.platform.node_types, answers))
      findings.warn(kTimingsUnmatched, {},
                    {name, "the trace's `speeds` name it, but the platform has no such device or node type"});
  }
}

void add_devices(Findings& findings, const Run& run, const WorkAccount& work) {
  // Of the GPU-hours. Less than this hardly moves an answer.
  constexpr double kMuch = 0.05;
  for (const auto& [device, hours] : work.gpu_hours_without_fp64) {
    const double share = hours / work.all.gpus;
    findings.add({kMayNeedFp64, share > kMuch ? Severity::kWarning : Severity::kNote, {share}, {device}});
  }
  for (const Platform* site : {&run.prepared.site_of_record(), &run.prepared.platform}) {
    for (const auto& [text, device, is_guess] : site->matches) {
      if (run.purpose == Purpose::kReplay) findings.note(kDevicesMatched, {is_guess ? 1.0 : 0.0}, {text, device});
    }
  }
  for (const auto& [app, change] : work.by_app) {
    if (change.evidence == SpeedEvidence::kTimings)
      findings.note(kTimingsUsed, {change.jobs, significant(change.hours_before / change.hours_after, 3)},
                    {app.empty() ? "no named code" : app});
  }
  if (run.purpose == Purpose::kReplay) add_unused_speeds(findings, run.prepared);
}

void add_projection(Findings& findings, const Run& run, const WorkAccount& work) {
  add_devices(findings, run, work);
  if (work.projected_jobs > 0) add_tagging(findings, run, work);
  if (work.by_app.contains("")) findings.note(kUnknownWork, {static_cast<double>(run.prepared.unknown_work)});
  if (work.kept_length > 0) findings.note(kKeptLength, {work.kept_length});
  if (work.rejected.work > 0.001 * work.all.work) findings.warn(kWorkNotRun, {work.rejected.work / work.all.work});
}

void add_adaptation(Findings& findings, const Run& run, const WorkAccount& work) {
  for (size_t way = 0; way < work.adapted.size(); ++way) {
    if (const auto [jobs, hours] = work.adapted.at(way); jobs > 0)
      findings.note(kUsersAdapted, {jobs, hours / work.all.work, static_cast<double>(way)});
  }
  for (const int partition : run.prepared.new_partitions) {
    const std::string& name = run.prepared.platform.partitions[partition].name;
    const auto used = work.by_partition.find(partition);
    if (used == work.by_partition.end()) {
      findings.warn(kNewPartitionUnused, {}, {name});
    } else {
      findings.note(kNewPartitionTaken, {used->second / work.all.work}, {name});
    }
  }
}

/// Telemetry for a few jobs, or GPUs that are busy half of the time, say nothing of the site.
void add_idle_gpus(Findings& findings, const Run& run) {
  constexpr double kLeastCover = 0.05;
  constexpr double kMostlyIdle = 0.5;
  const Trace& trace = run.prepared.trace;
  if (!trace.has_gpu_telemetry()) return;
  double all = 0;
  double covered = 0;
  double busy = 0;
  for (JobId id = 0; id < trace.jobs.size(); ++id) {
    const double hours = run.prepared.projected.as_recorded[id].gpus * in_hours(trace.jobs[id].runtime);
    const Telemetry& telemetry = trace.details_of(trace.jobs[id]).telemetry;
    all += hours;
    covered += telemetry.has_busy_share ? hours : 0;
    busy += telemetry.has_busy_share ? hours * telemetry.gpu_busy_share : 0;
  }
  if (covered > kLeastCover * all && busy < kMostlyIdle * covered)
    findings.warn(kIdleGpus, {busy / covered, covered / all});
}

void add_site_effects(Findings& findings, const Run& run) {
  if (const double cap = run.prepared.platform.energy.power_cap; cap != kUnlimited && run.purpose == Purpose::kReplay)
    findings.note(kPowerCap, {cap / 1e3});
  Duration boot_time(-1);
  for (const PowerSaving& node : run.prepared.platform.power_saving) {
    if (node.idle_time != kForever) boot_time = std::max(boot_time, node.boot_time);
  }
  if (boot_time >= Duration::zero() && run.purpose == Purpose::kReplay) {
    double joules = 0;
    for (const Unpowered& time : run.unpowered) joules += time.is_asleep ? time.joules_in(run.window()) : 0;
    findings.note(kPowerSaving, {joules / kJoulesPerKWh, in_seconds(boot_time)});
  }
  if (!run.prepared.contention) return;
  double changed = 0;
  double hours = 0;
  for (const Entry& entry : run.books.entries) {
    const Duration change = entry.fate == Entry::Fate::kFinished && entry.attempt == 1
                                ? entry.length - run.prepared.projected.jobs.records[entry.option].runtime
                                : Duration();
    changed += std::chrono::abs(change) >= std::chrono::seconds(1) ? 1 : 0;
    hours += in_hours(change);
  }
  findings.note(changed == 0 ? kNoContention : kContention, {changed, hours});
}

/// What the record of a Slurm site cannot show, or shows to have been otherwise.
void add_record(Findings& findings, const Run& run) {
  const Trace& trace = run.prepared.trace;
  const Platform& site = run.prepared.site_of_record();
  const auto holds_gpus = [&](const Ask& ask) {
    return ask.accelerators != 0 || trace.names[ask.counted].find("gres/shard") != std::string::npos;
  };
  const auto is_slurms = [](const Ask& ask) { return ask.wording != Wording::kPlain; };
  if (site.lacks_gpu_accounting && std::ranges::any_of(trace.asks, is_slurms) &&
      std::ranges::none_of(trace.asks, holds_gpus))
    findings.warn(kGpusNotRecorded);
  if (!site.unseen.empty()) findings.warn(kPartlyCollected, {}, site.unseen);
  const Ledger& excused = run.prepared.projected.excused;
  for (const Ledger::Entry& entry : excused.entries()) {
    findings.add({kJobsExcused,
                  100 * excused.total() > trace.jobs.size() ? Severity::kWarning : Severity::kNote,
                  {static_cast<double>(entry.count), entry.count == 1 ? 0.0 : 1.0},
                  {entry.reason, entry.examples_text()}});
  }
}

void add_recorded_billing(Findings& findings, const Run& run) {
  if (run.purpose != Purpose::kBill || !run.prepared.platform.tariff.is_slurms()) return;
  Finding differs{kBillingDiffers, Severity::kNote, {0, 0, 0}};
  for (const Entry& entry : run.books.entries) {
    if (!entry.ran()) continue;
    const std::optional<double>& billing = run.prepared.trace.details_of(run.job_of(entry)).billing;
    const double factor =
        billing && *billing != entry.held->billing
            ? multiplier_of(run.prepared.platform, first_usage(run.prepared.platform, run.shape_of(entry)))
            : NAN;
    const double recorded = std::isnan(factor) ? entry.charge : *billing * in_hours(entry.length) * factor;
    differs.figures[1] += recorded;
    differs.figures[2] += entry.charge;
    if (recorded != entry.charge && ++differs.figures[0] == 1)
      differs.names.emplace_back(run.prepared.trace.id_of(run.job_of(entry)));
  }
  if (!differs.names.empty()) findings.add(differs);
}

/// What the site describes, but this run does not heed.
void add_unheeded(Findings& findings, const Run& run) {
  const Platform& platform = run.prepared.platform;
  if (run.purpose == Purpose::kBill) return;
  if (!platform.unmodelled.empty()) findings.note(kNotModelled, {}, platform.unmodelled);
  if (platform.scheduler.is_by_priority() && platform.priority.fair_share > 0) {
    if (std::ranges::all_of(run.prepared.trace.jobs,
                            [](const Job& job) { return job.user == kNoName && job.account == kNoName; })) {
      findings.note(kNoUsers);
    } else if (platform.associations.size() == 1) {
      findings.note(kNoAccounts);
    }
  }
  const Associations& met = run.prepared.projected.jobs.requests.associations;
  double strangers = 0;
  for (size_t id = platform.associations.size(); id < met.size() && platform.associations.size() > 1; ++id)
    strangers += met[id].user ? 1 : 0;
  if (strangers > 0) findings.note(kAssociationsMissing, {strangers});
  if (!platform.budgets.empty() && std::ranges::none_of(platform.budgets, &Budget::spent)) findings.note(kBudgetsFull);
  if (std::vector<std::string> ignored = ignored_by_scheduler(platform); !ignored.empty())
    findings.note(kOnlySlurmHeeds, {}, std::move(ignored));
}

void add_opening(Findings& findings, const Run& run) {
  const Projected& projected = run.prepared.projected;
  const Opening& opening = projected.jobs.opening;
  if (opening.running.empty() && opening.past.empty()) return;
  findings.note(kOpening, {static_cast<double>(opening.running.size()),
                           static_cast<double>(std::ranges::count(opening.is_past, true))});
  if (projected.left_waiting > 0) findings.note(kOpeningLacksRoom, {static_cast<double>(projected.left_waiting)});
  if (opening.assumes_earlier_usage) findings.note(kEarlierUsageAssumed);
}

/// Signs that the inputs are not what their author meant.
void add_warnings(Findings& findings, const Run& run, const Oddities& odd) {
  const Trace& trace = run.prepared.trace;
  const Platform& platform = run.prepared.platform;
  if (odd.overruns > 0) {
    const bool are_many = 20 * odd.overruns > static_cast<double>(trace.jobs.size());
    findings.add({kOverruns, are_many ? Severity::kWarning : Severity::kNote, {odd.overruns}});
  }
  if (run.purpose == Purpose::kBill) {
    if (odd.unstarted > 0) findings.note(kNoStarts, {odd.unstarted});
    return;
  }
  NodeSet reachable(platform.node_count());
  for (const Partition& partition : platform.partitions) reachable |= partition.nodes;
  if (const double stray = static_cast<double>(platform.node_count()) - reachable.count(); stray > 0)
    findings.warn(kNodesUnreachable, {stray});
  const Duration busy = trace.jobs[trace.jobs.size() * 19 / 20].submit - trace.jobs[trace.jobs.size() / 20].submit;
  if (!run.prepared.window && trace.jobs.size() >= 1000 && 2 * busy < run.books.makespan)
    findings.warn(kUnevenArrivals, {in_seconds(busy), in_seconds(run.books.makespan)});
}

}  // namespace

Findings findings_on(const Trace& trace) {
  Findings findings;
  if (trace.is_synthetic) findings.note(kSynthetic);
  add_rows(findings, trace);
  findings.add(trace.findings);
  return findings;
}

Findings findings_on(const Run& run, const WorkAccount& work) {
  const Trace& trace = run.prepared.trace;
  const Projected& projected = run.prepared.projected;
  Findings findings;
  if (trace.is_synthetic) findings.note(kSynthetic);
  add_idle_gpus(findings, run);
  add_record(findings, run);
  add_recorded_billing(findings, run);
  add_rows(findings, trace);
  add_entries(findings, kJobsRejected, projected.rejected);
  add_entries(findings, kJobsNeverStarted, run.stranded);
  add_entries(findings, kJobsAssumed, projected.assumed);
  findings.add(trace.findings);
  findings.add(projected.findings);
  if (const auto& window = run.prepared.window)
    findings.note(kWindow, {in_seconds(window->length()), in_seconds(window->from)});
  add_projection(findings, run, work);
  add_adaptation(findings, run, work);
  if (work.has_suspensions) findings.note(kJobsSuspended, {in_seconds(run.prepared.platform.scheduler.resume_time)});
  add_entries(findings, kJobsStayed, projected.stayed);
  add_site_effects(findings, run);
  add_opening(findings, run);
  add_unheeded(findings, run);
  const Oddities odd(trace);
  add_warnings(findings, run, odd);
  add_assumptions(findings, run, odd);
  return findings;
}

}  // namespace tercel
