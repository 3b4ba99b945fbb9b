#include "sim/accounting/bookkeeper.h"

#include "sim/accounting/power.h"
#include "sim/accounting/tariff.h"

namespace tercel {

Bookkeeper::Bookkeeper(const Platform& platform, const Jobs& jobs)
    : platform_(platform), jobs_(jobs), workings_(jobs.requests.shapes.size()) {
  latest_.reserve(jobs.requests.jobs.size());
  for (JobId job = 0; job < jobs.requests.jobs.size(); ++job) latest_.push_back({job});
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

const Bookkeeper::Working& Bookkeeper::working_for(const Attempt& attempt) {
  std::unique_ptr<Working>& last = workings_[jobs_.requests.options[attempt.option].shape];
  const auto is_as_last = [&](NodeId node) { return platform_.node_type_indices[node] == last->held->node_type; };
  if (last && last->usage.parts.size() == 1 && is_as_last(attempt.nodes.front()) && is_as_last(attempt.nodes.back()))
    return *last;

  const Usage usage = usage_of(platform_, jobs_.requests.shape_of(attempt.option), attempt.nodes);
  Holding& held = holdings_->emplace_back(Holding{usage.held(kCores), usage.held(kGpus)});
  for (const Usage::Part& part : usage.parts) held.node_share += node_share(platform_, part);
  held.idle_watts = power_of(platform_, usage).idle;
  if (has_billing_) held.billing = static_cast<uint32_t>(std::min(billing_of(platform_, usage), 1.0 * UINT32_MAX));
  held.node_type = static_cast<uint16_t>(usage.parts[0].node_type);
  last = std::make_unique<Working>(Working{usage, Charger(platform_, usage), &held});
  return *last;
}

void Bookkeeper::on_end(const Attempt& attempt, Time now, Ending ending) {
  const Record& record = jobs_.records[attempt.option];
  if (record.never_starts) return;
  const auto& [usage, charger, held] = working_for(attempt);
  Entry& entry = latest_[attempt.job];
  entry.option = attempt.option;
  entry.fate = ending == Ending::kFinished    ? Entry::Fate::kFinished
               : ending == Ending::kPreempted ? Entry::Fate::kPreempted
                                              : Entry::Fate::kNodeFailed;
  entry.is_last = !attempt.is_followed;
  entry.held = held;
  entry.length = now - attempt.start;
  entry.joules = (record.watts > 0 ? record.watts : power_of(platform_, usage, record).busy) * in_seconds(entry.length);
  entry.charge = charger.charge(entry.metered(phase_));
  displaced_idle_joules_ += held->idle_watts * in_seconds(now - std::max(attempt.start, Time()));
  last_end_ = std::max(last_end_, now);
  if (attempt.is_followed) {
    preempted_.push_back(entry);
    entry = {.job = entry.job, .attempt = entry.attempt + 1, .queued = entry.queued};
  }
}

Books Bookkeeper::close() && {
  Books books{std::move(latest_), last_end_.time_since_epoch(), 0, holdings_};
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
