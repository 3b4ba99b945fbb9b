#include "sim/results/notes.h"

#include <fmt/format.h>

#include "base/text.h"

namespace tercel {
namespace {

void add_entries(std::vector<std::string>& notes, const Ledger& ledger, std::string_view noun, std::string_view verb) {
  for (const Ledger::Entry& entry : ledger.entries()) {
    notes.push_back(printable(fmt::format("{} {}{} [{}{}]", counted(static_cast<double>(entry.count), noun), verb,
                                          entry.reason, noun == "job" ? "job " : "", entry.examples_text())));
  }
}

std::string_view describe(AssumedLimit limit) {
  switch (limit) {
    case AssumedLimit::kRuntime:
      return "its run time";
    case AssumedLimit::kPartition:
      return "its partition's";
    default:
      return "the next of 1, 4, 12, 24, 48, 96 or 240 h from its run time";
  }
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
      if (job.runtime > 2 * job.limit + std::chrono::minutes(15)) ++overruns;
      if (job.recorded_start == kNever && !trace.details_of(job).withdrawn_after) ++unstarted;
    }
  }
};

void add_assumptions(std::vector<std::string>& notes, const Run& run, const Oddities& odd) {
  const Trace& trace = run.prepared.trace;
  const Platform& platform = run.prepared.platform;
  if (odd.unlimited > 0 && run.purpose == Purpose::kReplay && platform.scheduler.kind != "fcfs") {
    notes.push_back(fmt::format("{} gave no time limit; each is assumed to be {}.", counted(odd.unlimited, "job"),
                                describe(run.prepared.assumed_limit)));
  }
  if (platform.scheduler.estimate == SchedulerSettings::Estimate::kClairvoyant && run.purpose == Purpose::kReplay)
    notes.emplace_back(kClairvoyanceNote);
  if (platform.scheduler.estimate == SchedulerSettings::Estimate::kLastTwo) {
    if (odd.nameless > 0)
      notes.push_back(counted(odd.nameless, "job") +
                      " had no user to predict from, and so kept their limits as estimates.");
  }
  if (odd.routed > 0 && platform.partitions.size() > 1) {
    notes.push_back(counted(odd.routed, "job") +
                    " named no partition; each went to the first default one that admits it.");
  }
  if (platform.is_pool) notes.emplace_back("A pool's energy rests on an assumed power for each processor.");
  if (!trace.rows.ignored_columns.empty()) {
    notes.push_back(printable(fmt::format("Columns not used: {}.", fmt::join(trace.rows.ignored_columns, ", "))));
  }
}

void add_projection(std::vector<std::string>& notes, const Run& run, const WorkAccount& work) {
  if (work.by_app.contains("")) {
    notes.push_back(fmt::format("Unknown work {}, which is an assumption; try the others of projection.unknown_work.",
                                kUnknownWorkPhrases.at(static_cast<size_t>(run.prepared.unknown_work))));
  }
  if (work.kept_length > 0)
    notes.push_back(counted(work.kept_length, "job") +
                    " that timed out, were cancelled or were interactive kept their length.");
  if (work.rejected.work > 0.001 * work.all.work) {
    notes.push_back(percent(work.rejected.work / work.all.work) +
                    " of the work did not run, which flatters the waits, charges and energy.");
  }
}

void add_site_effects(std::vector<std::string>& notes, const Run& run) {
  if (const double cap = run.prepared.platform.energy.power_cap; cap != kUnlimited && run.purpose == Purpose::kReplay) {
    notes.push_back(fmt::format("Waits include those for the power cap of {} kW.", readable(cap / 1e3)));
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
  notes.push_back(changed == 0
                      ? "Contention changed no job's time: no link was over its capacity, or only as when recorded."
                      : fmt::format("Contention changed the time of {}, by {} h in all.", counted(changed, "job"),
                                    readable(hours)));
}

/// What the site describes, but this run does not heed.
void add_unheeded(std::vector<std::string>& notes, const Run& run) {
  const Platform& platform = run.prepared.platform;
  if (run.purpose == Purpose::kBill) return;
  if (!platform.unmodelled.empty())
    notes.push_back(fmt::format("Not modelled: {}.", fmt::join(platform.unmodelled, "; ")));
  if (platform.scheduler.is_by_priority() && platform.priority.fair_share > 0) {
    if (std::ranges::all_of(run.prepared.trace.jobs,
                            [](const Job& job) { return job.user == kNoName && job.account == kNoName; })) {
      notes.emplace_back("The jobs have no users or accounts, so neither fair-share nor their limits can act.");
    } else if (platform.associations.size() == 1) {
      notes.emplace_back(
          "No accounts are described, so fair-share gives each account, and each user in it, an equal share.");
    }
  }
  const Associations& met = run.prepared.projected.jobs.requests.associations;
  double strangers = 0;
  for (size_t id = platform.associations.size(); id < met.size() && platform.associations.size() > 1; ++id)
    strangers += met[id].user ? 1 : 0;
  if (strangers > 0)
    notes.push_back("The site's accounts lack " + counted(strangers, "association") +
                    " of the trace's; each has one share, and no limits of its own.");
  if (!platform.budgets.empty() && std::ranges::none_of(platform.budgets, &Budget::spent))
    notes.emplace_back("Budgets are full when the trace begins; give what had been `spent` if they were not.");
  std::vector<std::string_view> ignored;
  if (platform.scheduler.slurm.preempt_by != SlurmSettings::PreemptBy::kNone) ignored.emplace_back("preemption");
  if (!platform.reservations.empty()) ignored.emplace_back("reservations");
  if (platform.failures.mean_time_between != kForever) ignored.emplace_back("node failures");
  if (!ignored.empty() && !platform.scheduler.is_slurm())
    notes.push_back(fmt::format("Only the slurm scheduler heeds the site's {}.", fmt::join(ignored, " and ")));
}

void add_opening(std::vector<std::string>& notes, const Run& run) {
  const Projected& projected = run.prepared.projected;
  const Opening& opening = projected.jobs.opening;
  if (opening.running.empty() && opening.past.empty()) return;
  notes.push_back(fmt::format("The replay opens with {} running; {} had ended, and count only as past usage.",
                              counted(static_cast<double>(opening.running.size()), "job"),
                              readable(static_cast<double>(std::ranges::count(opening.is_past, true)))));
  if (projected.left_waiting > 0)
    notes.push_back(counted(static_cast<double>(projected.left_waiting), "job") +
                    " that were running then found no room, and wait.");
  if (opening.assumes_earlier_usage)
    notes.emplace_back(
        "Fair-share takes each user's usage before the trace to have been at their mean rate within it.");
}

/// Signs that the inputs are not what their author meant.
void add_warnings(std::vector<std::string>& notes, const Run& run, const Oddities& odd) {
  const Trace& trace = run.prepared.trace;
  const Platform& platform = run.prepared.platform;
  if (odd.overruns > 0)
    notes.push_back(counted(odd.overruns, "job") +
                    " ran for over twice the limit; a bare limit is seconds, not minutes.");
  if (run.purpose == Purpose::kBill) {
    if (odd.unstarted > 0)
      notes.push_back(counted(odd.unstarted, "job") + " had no start, or one before submission, and so no wait.");
    return;
  }
  NodeSet reachable(platform.node_count());
  for (const Partition& partition : platform.partitions) reachable |= partition.nodes;
  if (const double stray = static_cast<double>(platform.node_count()) - reachable.count(); stray > 0) {
    notes.push_back("No partition has " + counted(stray, "node") + " of the platform's, so no job can use them.");
  }
  const Duration busy = trace.jobs[trace.jobs.size() * 19 / 20].submit - trace.jobs[trace.jobs.size() / 20].submit;
  if (!run.prepared.window && trace.jobs.size() >= 1000 && 2 * busy < run.books.makespan) {
    notes.push_back(
        fmt::format("90% of the jobs arrive within {} of the replay's {}, so its utilisation and idle energy "
                    "are not those of a usual day.",
                    readable_seconds(in_seconds(busy)), readable_seconds(in_seconds(run.books.makespan))));
  }
}

}  // namespace

std::vector<std::string> notes_on(const Run& run, const WorkAccount& work) {
  const Projected& projected = run.prepared.projected;
  std::vector<std::string> notes;
  if (run.prepared.trace.is_synthetic) notes.emplace_back(kSyntheticNote);
  add_entries(notes, run.prepared.trace.rows.dropped, "row", "dropped: ");
  add_entries(notes, run.prepared.trace.rows.repaired, "row", "used, though ");
  add_entries(notes, projected.rejected, "job", "rejected: ");
  add_entries(notes, run.stranded, "job", "never started: ");
  add_entries(notes, projected.assumed, "job", "");
  notes.insert(notes.end(), run.prepared.trace.notes.begin(), run.prepared.trace.notes.end());
  notes.insert(notes.end(), projected.notes.begin(), projected.notes.end());
  if (const auto& window = run.prepared.window) {
    notes.push_back(
        fmt::format("Metrics leave out the warm-up and the drain: they cover the {} that begin {} into the replay.",
                    readable_seconds(in_seconds(window->length())), readable_seconds(in_seconds(window->from))));
  }
  add_projection(notes, run, work);
  add_entries(notes, projected.stayed, "job", "could not move: ");
  add_site_effects(notes, run);
  add_opening(notes, run);
  add_unheeded(notes, run);
  const Oddities odd(run.prepared.trace);
  add_warnings(notes, run, odd);
  add_assumptions(notes, run, odd);
  return notes;
}

}  // namespace tercel
