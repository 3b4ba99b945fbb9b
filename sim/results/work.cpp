#include "sim/results/work.h"

#include <unordered_map>

namespace tercel {
namespace {

inline WorkAccount::Hours hours_of(const Run& run, JobId job) {
  const Projected::AsRecorded& held = run.prepared.projected.as_recorded[job];
  const double length = in_hours(run.prepared.trace.jobs[job].runtime);
  return {held.weight * length, held.cores * length, held.gpus * length};
}

void operator+=(WorkAccount::Hours& total, const WorkAccount::Hours& more) {
  total.work += more.work;
  total.cores += more.cores;
  total.gpus += more.gpus;
}

bool is_unmodelled(const Run& run, JobId job) {
  const AppSource source = run.prepared.projected.as_recorded[job].source;
  return source == AppSource::kNone || source == AppSource::kMixture;
}

/// `key_of` gives a job's one or two names, or none to leave it out.
template <class Order, class KeyOf>
std::vector<Ranked> rank(const Run& run, size_t most, Order order, KeyOf key_of) {
  std::vector<std::pair<typename decltype(key_of(JobId()))::value_type, WorkAccount::Hours>> groups;
  std::unordered_map<uint64_t, size_t> numbers;
  size_t index = 0;
  for (JobId job = 0; job < run.prepared.trace.jobs.size(); ++job) {
    const auto key = key_of(job);
    if (!key) continue;
    if (groups.empty() || groups[index].first != *key)
      index = numbers.try_emplace(uint64_t{key->front()} << 32 | key->back(), groups.size()).first->second;
    if (index == groups.size()) groups.emplace_back(*key, WorkAccount::Hours());
    groups[index].second += hours_of(run, job);
  }
  std::ranges::sort(groups, {}, [](const auto& group) { return group.first; });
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
    const Hours hours = hours_of(run, entry.job);
    all += hours;
    by_source.at(static_cast<size_t>(held.source)) += hours;
    if (!entry.ran()) {
      rejected += hours;
      continue;
    }
    work += hours.work;
    if (is_unmodelled(run, entry.job)) unmodelled_work += hours.work;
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
  if (run.prepared.trace.telemetry_hash.empty()) return {};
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
