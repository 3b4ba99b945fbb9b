#include "sim/accounting/bookkeeper.h"

#include "sim/accounting/power.h"
#include "sim/accounting/tariff.h"

namespace tercel {

Bookkeeper::Bookkeeper(const Platform& platform, const Jobs& jobs)
    : platform_(platform), jobs_(jobs), latest_(jobs.requests.jobs.size()) {
  for (JobId job = 0; job < latest_.size(); ++job) latest_[job].job = job;
  for (const auto& [time, job] : jobs.withdrawals) latest_[job].fate = Entry::Fate::kWithdrawn;
}

void Bookkeeper::on_queued(JobId job, Time since) { latest_[job].start = since; }

void Bookkeeper::on_rejected(JobId job, Time /*now*/) {
  if (latest_[job].fate != Entry::Fate::kWithdrawn) latest_[job].fate = Entry::Fate::kRejected;
}

void Bookkeeper::on_start(const Attempt& attempt) {
  Entry& entry = latest_[attempt.job];
  entry.queued += attempt.start - (entry.start == kNever ? jobs_.requests.jobs[attempt.job].eligible : entry.start);
  entry.start = attempt.start;
}

void Bookkeeper::on_end(const Attempt& attempt, Time now, Ending ending) {
  const Record& record = jobs_.records[attempt.option];
  if (record.never_starts) return;
  const Usage usage = usage_of(platform_, jobs_.requests.shape_of(attempt.option), attempt.nodes);
  const Power power = power_of(platform_, usage, record);

  Entry& entry = latest_[attempt.job];
  entry.option = attempt.option;
  entry.fate = ending == Ending::kFinished    ? Entry::Fate::kFinished
               : ending == Ending::kPreempted ? Entry::Fate::kPreempted
                                              : Entry::Fate::kNodeFailed;
  entry.is_last = !attempt.is_followed;
  entry.node_type = static_cast<uint16_t>(usage.parts[0].node_type);
  entry.length = now - attempt.start;
  entry.cores = usage.held(kCores);
  entry.gpus = usage.held(kGpus);
  for (const Usage::Part& part : usage.parts) entry.node_share += node_share(platform_, part);
  entry.joules = (record.watts > 0 ? record.watts : power.busy) * in_seconds(entry.length);
  entry.idle_watts = power.idle;
  entry.charge = charge_for(platform_, usage, entry.metered(phase_));
  if (has_billing_) entry.billing = static_cast<uint32_t>(std::min(billing_of(platform_, usage), 1.0 * UINT32_MAX));
  displaced_idle_joules_ += power.idle * in_seconds(now - std::max(attempt.start, Time()));
  last_end_ = std::max(last_end_, now);
  if (attempt.is_followed) {
    preempted_.push_back(entry);
    entry = {.job = entry.job, .attempt = entry.attempt + 1, .queued = entry.queued};
  }
}

Books Bookkeeper::close() && {
  Books books{std::move(latest_), last_end_.time_since_epoch()};
  if (!jobs_.opening.is_past.empty())
    std::erase_if(books.entries, [&](const Entry& entry) { return jobs_.opening.is_past[entry.job]; });
  if (!preempted_.empty()) {
    books.entries.insert(books.entries.end(), preempted_.begin(), preempted_.end());
    std::ranges::sort(books.entries, {}, [](const Entry& entry) { return std::pair(entry.job, entry.attempt); });
  }
  books.idle_joules = std::max(0.0, idle_power_of(platform_) * in_seconds(books.makespan) - displaced_idle_joules_);
  return books;
}

}  // namespace tercel
