#include <fmt/format.h>

#include <map>
#include <utility>

#include "base/text.h"
#include "sim/exports/exports.h"
#include "workloads/calendar.h"
#include "workloads/dependencies.h"

namespace tercel {
namespace {

int64_t swf_seconds(Duration length) { return std::chrono::round<std::chrono::seconds>(length).count(); }

bool is_swf_number(std::string_view text) {
  return !text.empty() && text.size() < 16 && std::ranges::all_of(text, is_digit);
}

/// SWF has only numbers. Names stay if all are numbers, and are otherwise counted from 1.
class SwfNumbers {
 public:
  SwfNumbers(const Trace& trace, NameId Job::*member) : member_(member) {
    const bool are_numbers = std::ranges::all_of(
        trace.jobs, [&](const Job& job) { return job.*member == kNoName || is_swf_number(trace.names[job.*member]); });
    for (const Job& job : trace.jobs) {
      if (!texts_.contains(job.*member))
        texts_.emplace(job.*member, are_numbers ? trace.names[job.*member] : std::to_string(texts_.size()));
    }
  }
  const std::string& operator()(const Job& job) const { return texts_.at(job.*member_); }

 private:
  NameId Job::*member_;
  std::map<NameId, std::string> texts_{{kNoName, "-1"}};
};

}  // namespace

void export_swf(const Schedule& schedule, const TextSink& write) {
  const Trace& trace = schedule.trace();
  const Platform& platform = schedule.platform();
  // A replay that opens in the middle has jobs from before its time zero.
  const Time zero = std::min(Time(), trace.jobs[schedule.run.books.entries[0].job].submit);
  write(fmt::format("; Version: 2.2\n; Computer: {}\n; Note: Simulated by Tercel{}\n; MaxProcs: {:.0f}\n",
                    printable(platform.name), trace.is_synthetic ? ", from synthetic jobs" : "",
                    platform.capacity(kCores)));
  if (trace.origin) write(fmt::format("; UnixStartTime: {}\n", swf_seconds(unix_time_of(trace, zero))));
  for (size_t i = 0; i < platform.partitions.size(); ++i)
    write(fmt::format("; Partition: {} {}\n", i + 1, printable(platform.partitions[i].name)));
  const SwfNumbers user(trace, &Job::user);
  const SwfNumbers group(trace, &Job::account);
  const bool has_numbers =
      std::ranges::all_of(trace.jobs, [&](const Job& job) { return is_swf_number(trace.id_of(job)); });
  // SWF has one run for a job, so the runs whose work it kept are moved up against its last.
  Duration kept{};
  for (const Entry& entry : schedule.run.books.entries) {
    if (entry.was_paused()) kept += entry.length;
    if (!entry.is_last) continue;
    const Duration earlier = std::exchange(kept, {});
    const Job& job = schedule.run.job_of(entry);
    const std::string id = has_numbers ? std::string(trace.id_of(job)) : std::to_string(entry.job + 1);
    const int64_t submit = swf_seconds(job.submit - zero);
    if (!entry.ran()) {
      const uint32_t cores = trace.ask_of(job).cores;
      write(fmt::format("{} {} -1 -1 -1 -1 -1 {} -1 -1 5 {} {} -1 -1 -1 -1 -1\n", id, submit,
                        cores > 0 ? int64_t{cores} : -1, user(job), group(job)));
      continue;
    }
    const std::string state = lower(trace.names[job.state]);
    const int status = entry.fate != Entry::Fate::kFinished ? 0
                       : is_success(state)                  ? 1
                       : state.starts_with("cancel")        ? 5
                                                            : 0;
    write(fmt::format("{0} {1} {2} {3} {4:.0f} -1 -1 {4:.0f} {5} -1 {6} {7} {8} -1 -1 {9} -1 -1\n", id, submit,
                      swf_seconds(entry.start - earlier - zero) - submit, swf_seconds(earlier + entry.length),
                      entry.held->cores, swf_seconds(schedule.requests().limit_of(entry.option)), status, user(job),
                      group(job), schedule.run.shape_of(entry).partition + 1));
  }
}

}  // namespace tercel
