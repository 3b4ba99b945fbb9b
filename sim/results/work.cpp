#include "sim/results/work.h"

namespace tercel {
namespace {

void add_hours(const Run& run, JobId job, WorkAccount::Hours& hours) {
  const Projected::AsRecorded& held = run.prepared.projected.as_recorded[job];
  const double length = in_hours(run.prepared.trace.jobs[job].runtime);
  hours = {hours.work + held.weight * length, hours.cores + held.cores * length, hours.gpus + held.gpus * length};
}

bool is_unmodelled(const Run& run, JobId job) {
  const AppSource source = run.prepared.projected.as_recorded[job].source;
  return source == AppSource::kNone || source == AppSource::kMixture;
}

/// `key_of` gives a job's names, or none to leave it out.
template <class Order, class KeyOf>
std::vector<Ranked> rank(const Run& run, size_t most, Order order, KeyOf key_of) {
  std::map<typename decltype(key_of(JobId()))::value_type, WorkAccount::Hours> groups;
  for (JobId job = 0; job < run.prepared.trace.jobs.size(); ++job) {
    if (const auto key = key_of(job)) add_hours(run, job, groups[*key]);
  }
  std::vector<Ranked> ranked;
  for (const auto& [key, hours] : groups) {
    if (order(hours) == 0) continue;
    ranked.push_back({{}, hours});
    for (const NameId name : key) ranked.back().names.push_back(run.prepared.trace.names[name]);
  }
  std::ranges::stable_sort(ranked, std::greater(), [&](const Ranked& one) { return order(one.hours); });
  ranked.resize(std::min(most, ranked.size()));
  return ranked;
}

}  // namespace

WorkAccount::WorkAccount(const Run& run) {
  const Projected& projected = run.prepared.projected;
  std::map<NameId, Change> changes;
  for (const Entry& entry : run.books.entries) {
    if (!entry.is_last || !run.counts(entry)) continue;
    const Projected::AsRecorded& held = projected.as_recorded[entry.job];
    const Job& job = run.job_of(entry);
    add_hours(run, entry.job, all);
    add_hours(run, entry.job, by_source.at(static_cast<size_t>(held.source)));
    if (!entry.ran()) {
      add_hours(run, entry.job, rejected);
      continue;
    }
    work += held.weight * in_hours(job.runtime);
    if (is_unmodelled(run, entry.job)) unmodelled_work += held.weight * in_hours(job.runtime);
    const Record& record = projected.jobs.records[entry.option];
    if (!record.is_projected) continue;
    ++projected_jobs;
    if (record.is_memory_unchecked) unchecked_gpu_hours += entry.held->gpus * in_hours(entry.length);
    kept_length += record.keeps_length ? 1 : 0;
    Change& change = changes[held.source == AppSource::kNone ? kNoName : job.app];
    change = {change.jobs + 1, change.hours_before + in_hours(job.runtime),
              change.hours_after + in_hours(entry.length)};
  }
  for (const auto& [app, change] : changes) by_app[run.prepared.trace.names[app]] = change;
}

std::vector<Ranked> worth_tagging(const Run& run, const WorkAccount& account, size_t most) {
  const auto shares = [&](const WorkAccount::Hours& hours) {
    return hours.cores / std::max(account.all.cores, 1e-9) + hours.gpus / std::max(account.all.gpus, 1e-9);
  };
  return rank(run, most, shares, [&](JobId id) {
    const Job& job = run.prepared.trace.jobs[id];
    const bool has_names = job.user != kNoName || job.name != kNoName;
    return has_names && is_unmodelled(run, id) ? std::optional(std::array{job.user, job.name}) : std::nullopt;
  });
}

std::vector<Ranked> nearly_idle_gpus(const Run& run, size_t most) {
  return rank(
      run, most, [](const WorkAccount::Hours& hours) { return hours.gpus; },
      [&](JobId id) {
        const Job& job = run.prepared.trace.jobs[id];
        return run.prepared.trace.details_of(job).telemetry.gpu_busy_share < kNearlyIdle
                   ? std::optional(std::array{job.account})
                   : std::nullopt;
      });
}

}  // namespace tercel
