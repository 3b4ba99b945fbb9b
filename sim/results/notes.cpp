#include "sim/results/notes.h"

#include <fmt/format.h>

#include "base/text.h"

namespace tercel {
namespace {

void add_entries(std::vector<std::string>& notes, const Ledger& ledger, std::string_view noun, std::string_view verb) {
  for (const Ledger::Entry& entry : ledger.entries()) {
    const std::string examples = printable(fmt::format("{}", fmt::join(entry.examples, ", ")));
    notes.push_back(fmt::format("{} {}{} [{}{}{}]", counted(static_cast<double>(entry.count), noun), verb, entry.reason,
                                noun == "job" ? "job " : "", examples,
                                entry.count > entry.examples.size() ? ", ..." : ""));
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

template <class Predicate>
double count_jobs(const Trace& trace, Predicate holds) {
  return static_cast<double>(std::ranges::count_if(trace.jobs, holds));
}

void add_assumptions(std::vector<std::string>& notes, const Run& run) {
  const Trace& trace = run.prepared.trace;
  const Platform& platform = run.prepared.platform;
  const double unlimited = count_jobs(trace, [](const Job& job) { return job.limit == kForever; });
  if (unlimited > 0 && run.purpose == Purpose::kReplay && platform.scheduler.kind != SchedulerSettings::Kind::kFcfs) {
    notes.push_back(fmt::format("{} gave no time limit; each is assumed to be {}.", counted(unlimited, "job"),
                                describe(run.prepared.assumed_limit)));
  }
  const double routed = count_jobs(trace, [&](const Job& job) { return trace.ask_of(job).partition == kNoName; });
  if (routed > 0 && platform.partitions.size() > 1) {
    notes.push_back(counted(routed, "job") + " named no partition; each went to the first default one that admits it.");
  }
  if (!trace.ignored_columns.empty()) {
    notes.push_back(printable(fmt::format("Columns not used: {}.", fmt::join(trace.ignored_columns, ", "))));
  }
}

}  // namespace

std::vector<std::string> notes_on(const Run& run) {
  const Projected& projected = run.prepared.projected;
  std::vector<std::string> notes;
  if (run.prepared.trace.is_synthetic) notes.emplace_back("The jobs are synthetic, not a site's history.");
  add_entries(notes, run.prepared.trace.dropped, "row", "dropped: ");
  add_entries(notes, projected.rejected, "job", "rejected: ");
  add_entries(notes, projected.assumed, "job", "");
  if (projected.moved > 0) {
    notes.push_back(fmt::format("{} moved from CPUs to GPUs, where by the models they take {} h in place of {} h.",
                                counted(static_cast<double>(projected.moved), "job"),
                                readable(projected.moved_hours_after), readable(projected.moved_hours_before)));
  }
  add_entries(notes, projected.stayed, "job", "could not move: ");
  add_assumptions(notes, run);
  return notes;
}

}  // namespace tercel
