#include "sim/accounting/bookkeeper.h"

#include "sim/accounting/power.h"
#include "sim/accounting/tariff.h"

namespace tercel {

[[gnu::flatten]] Bookkeeper::Bookkeeper(const Platform& platform, const Jobs& jobs)
    : platform_(platform), jobs_(jobs), by_shape_(jobs.requests.shapes.size()) {
  latest_.reserve(jobs.requests.jobs.size());
  for (JobId job = 0; job < jobs.requests.jobs.size(); ++job) {
    // One that can run nowhere is rejected, even if a dependency keeps it from ever reaching the queue.
    const Request request = jobs.requests.jobs[job];
    latest_.push_back({.job = job, .fate = request.has_options() ? Entry::Fate::kPending : Entry::Fate::kRejected});
  }
  for (const auto& [time, job] : jobs.withdrawals) latest_.set(job, {.job = job, .fate = Entry::Fate::kWithdrawn});
}

void Bookkeeper::on_queued(JobId job, Time since) {
  if (since != jobs_.requests.jobs[job].eligible || (!waits_.empty() && waits_.contains(job)))
    waits_[job].since = since;
}

Bookkeeper::Wait Bookkeeper::take_wait(JobId job) {
  if (!waits_.empty()) {
    if (const auto taken = waits_.extract(job)) return taken.mapped();
  }
  return {jobs_.requests.jobs[job].eligible};
}

const Bookkeeper::CostedUsage& Bookkeeper::costed_usage_of(const Attempt& attempt) {
  const int type = platform_.node_type_indices[attempt.nodes.front()];
  if (platform_.node_type_indices[attempt.nodes.back()] == type && attempt.parts.empty()) {
    for (const CostedUsage& costed : by_shape_[jobs_.requests.options[attempt.option].shape]) {
      if (costed.usage.parts[0].node_type == type) return costed;
    }
  }
  return add_costed_usage(attempt);
}

[[gnu::noinline]] const Bookkeeper::CostedUsage& Bookkeeper::add_costed_usage(const Attempt& attempt) {
  const ShapeId shape = jobs_.requests.options[attempt.option].shape;
  const Usage usage = usage_of(platform_, jobs_.requests.shapes[shape], attempt);
  const Charger charger(platform_, usage);
  const Power power = power_of(platform_, usage);
  Holding held{.cores = usage.held(kCores), .gpus = usage.held(kGpus), .idle_watts = power.idle, .nodes = usage.nodes};
  for (const Usage::Part& part : usage.parts) held.node_share += node_share(platform_, part);
  if (has_billing_) held.billing = static_cast<uint32_t>(std::min(charger.units(), 1.0 * UINT32_MAX));
  held.node_type = static_cast<uint16_t>(usage.parts[0].node_type);
  const CostedUsage costed{usage, charger, &*holdings_->insert(held).first, power.busy};
  return usage.parts.size() == 1 && attempt.parts.empty() ? by_shape_[shape].emplace_back(costed)
                                                          : mixed_.emplace(costed);
}

double Bookkeeper::watts_of(const CostedUsage& costed, const Record& record) const {
  if (record.watts > 0) return record.watts;
  return record.device_watts == 0 && record.busy_share == 1 ? costed.usual_watts
                                                            : power_of(platform_, costed.usage, record).busy;
}

[[gnu::flatten]] void Bookkeeper::on_end(const Attempt& attempt, Time now, Ending ending) {
  using Fate = Entry::Fate;
  // By ending.
  static constexpr std::array kFates{Fate::kFinished, Fate::kPreempted, Fate::kNodeFailed, Fate::kContinued,
                                     Fate::kSuspended};
  const Wait wait = take_wait(attempt.job);
  const Record record = jobs_.records[attempt.option];
  if (record.never_starts) return;
  const CostedUsage& costed = costed_usage_of(attempt);
  const Time start = std::min(attempt.start + attempt.boot, now);
  Entry entry{.job = attempt.job,
              .option = attempt.option,
              .attempt = wait.attempt,
              .fate = kFates.at(static_cast<size_t>(ending)),
              .is_last = !attempt.is_followed,
              .held = costed.held,
              .start = start,
              .length = now - start,
              .queued = wait.earlier + (start - wait.since)};
  entry.joules = watts_of(costed, record) * in_seconds(entry.length);
  entry.charge = costed.charger.charge(entry.metered(phase_));
  displaced_idle_joules_ += costed.held->idle_watts * in_seconds(now - std::max(start, Time()));
  last_end_ = std::max(last_end_, now);
  if (attempt.is_followed) {
    preempted_.push_back(entry);
    waits_[entry.job] = {now, entry.queued, entry.attempt + 1};
    entry = {.job = entry.job, .attempt = entry.attempt + 1, .queued = entry.queued};
  }
  latest_.set(entry.job, entry);
}

Entries Bookkeeper::take_entries() {
  const std::vector<bool>& is_past = jobs_.opening.is_past;
  if (is_past.empty() && preempted_.empty()) return std::move(latest_);
  std::ranges::stable_sort(preempted_, {}, &Entry::job);
  Entries entries;
  entries.reserve(latest_.size() + preempted_.size());
  auto earlier = preempted_.begin();
  for (const Entry& latest : latest_) {
    for (; earlier != preempted_.end() && earlier->job == latest.job; ++earlier) entries.push_back(*earlier);
    if (is_past.empty() || !is_past[latest.job]) entries.push_back(latest);
  }
  return entries;
}

Books Bookkeeper::close() && {
  Books books{take_entries(), last_end_.time_since_epoch(), 0, holdings_};
  books.idle_joules = std::max(0.0, idle_power_of(platform_) * in_seconds(books.makespan) - displaced_idle_joules_);
  return books;
}

}  // namespace tercel
