#include "workloads/overview.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>
#include <utility>

#include "base/name_matcher.h"
#include "base/text.h"

namespace tercel {
namespace {

using Amounts = TraceOverview::Amounts;
using Share = TraceOverview::Share;

constexpr std::array<std::pair<double, std::string_view>, 8> kLengthClasses{{{60, "under 1 min"},
                                                                             {600, "1 to 10 min"},
                                                                             {3600, "10 min to 1 h"},
                                                                             {4 * 3600, "1 to 4 h"},
                                                                             {12 * 3600, "4 to 12 h"},
                                                                             {86400, "12 h to 1 d"},
                                                                             {4 * 86400, "1 to 4 d"},
                                                                             {1e300, "4 d or more"}}};

std::vector<Amounts> amounts_by_ask(const Trace& trace) {
  std::vector<Amounts> amounts;
  amounts.reserve(trace.asks.size());
  for (const Ask& ask : trace.asks) amounts.push_back({1.0 * ask.nodes, 1.0 * ask.cores, trace.gpus_of(ask)});
  return amounts;
}

void add_times(Amounts& total, const Amounts& amounts, double factor) {
  for (size_t i = 0; i < total.size(); ++i) total[i] += factor * amounts[i];
}

TraceOverview::Resource measure_of(const Trace& trace, const std::vector<Amounts>& amounts) {
  const auto jobs_with = [&](TraceOverview::Resource resource) {
    return std::ranges::count_if(trace.jobs, [&](const Job& job) { return amounts[job.ask][resource] > 0; });
  };
  if (2 * jobs_with(TraceOverview::kGpuCount) > std::ssize(trace.jobs)) return TraceOverview::kGpuCount;
  return jobs_with(TraceOverview::kCoreCount) >= jobs_with(TraceOverview::kNodeCount) ? TraceOverview::kCoreCount
                                                                                      : TraceOverview::kNodeCount;
}

/// The least power of four that is no smaller; 0 for none, and a half for a part of one.
double size_class_of(double size) {
  if (size < 1) return size > 0 ? 0.5 : 0;
  double top = 1;
  while (top < size) top *= 4;
  return top;
}

std::string size_class_name(double top) {
  return top == 0 ? "none" : top < 1 ? "under 1" : top == 1 ? "1" : readable(top / 4 + 1) + " to " + readable(top);
}

void find_load(const Trace& trace, const std::vector<Amounts>& amounts, TraceOverview& overview) {
  struct Stay {
    Time start;
    Time end;
    uint32_t ask = 0;
  };
  std::vector<Stay> stays;
  stays.reserve(trace.jobs.size());
  const Time last = trace.jobs.back().submit;
  for (const Job& job : trace.jobs) {
    const Time start = job.recorded_start == kNever ? job.submit : job.recorded_start;
    if (job.runtime > Duration::zero()) stays.push_back({start, start + job.runtime, job.ask});
    if (start < last)
      add_times(overview.mean_load, amounts[job.ask],
                in_seconds(std::min(job.runtime, last - start)) / in_seconds(last));
  }
  std::ranges::sort(stays, {}, &Stay::start);
  std::priority_queue<std::pair<Time, uint32_t>, std::vector<std::pair<Time, uint32_t>>, std::greater<>> running;
  Amounts load{};
  for (const Stay& stay : stays) {
    for (; !running.empty() && running.top().first <= stay.start; running.pop())
      add_times(load, amounts[running.top().second], -1);
    running.emplace(stay.end, stay.ask);
    add_times(load, amounts[stay.ask], 1);
    for (size_t i = 0; i < load.size(); ++i) overview.peak_load[i] = std::max(overview.peak_load[i], load[i]);
  }
}

void summarise_waits(std::vector<double> waits, TraceOverview& overview) {
  if (waits.empty()) return;
  overview.mean_wait = std::accumulate(waits.begin(), waits.end(), 0.0) / static_cast<double>(waits.size());
  const auto middle = waits.begin() + std::ssize(waits) / 2;
  std::nth_element(waits.begin(), middle, waits.end());
  overview.median_wait = waits.size() % 2 == 1 ? *middle : (*middle + *std::max_element(waits.begin(), middle)) / 2;
}

void rank_users(const Trace& trace, std::vector<Share> by_name, TraceOverview& overview) {
  constexpr size_t kTopUsers = 5;
  for (NameId user = 1; user < by_name.size(); ++user) {
    if (by_name[user].jobs > 0)
      overview.top_users.push_back({trace.names[user], by_name[user].jobs, by_name[user].hours});
  }
  overview.users = overview.top_users.size();
  std::ranges::stable_sort(overview.top_users, std::greater(),
                           [&](const Share& user) { return user.hours[overview.measure]; });
  overview.top_users.resize(std::min(kTopUsers, overview.users));
}

}  // namespace

TraceOverview overview_of(const Trace& trace) {
  const std::vector<Amounts> amounts = amounts_by_ask(trace);
  TraceOverview overview{.measure = measure_of(trace, amounts)};
  std::vector<Share> users(1 + std::ranges::max(trace.jobs, {}, &Job::user).user);
  std::map<double, Share> sizes;
  std::array<Share, kLengthClasses.size()> lengths;
  std::vector<double> waits;
  NameMatcher is_running(trace.names, "running");
  bool is_counted = false;
  Time start;
  for (const Job& job : trace.jobs) {
    const JobDetails& details = trace.details_of(job);
    // A job's attempts are next to one another.
    if (details.attempt == 1) is_counted = false;
    if (details.withdrawn_after) continue;
    const size_t count = std::exchange(is_counted, true) ? 0 : 1;
    overview.jobs_started += count;
    overview.has_all_starts = overview.has_all_starts && job.recorded_start != kNever;
    // A job that is resized goes on running.
    if (count > 0 || trace.names[(&job - 1)->state] != "RESIZING") start = job.recorded_start;
    if (details.is_last_attempt && start != kNever) waits.push_back(in_seconds(start - job.submit));
    if (is_running.matches(job.state) && job.details != 0) {
      ++overview.running.jobs;
      add_times(overview.running.hours, amounts[job.ask], in_hours(job.runtime));
      continue;
    }
    const auto* const length =
        std::ranges::find_if(kLengthClasses, [&](const auto& entry) { return in_seconds(job.runtime) < entry.first; });
    for (Share* const share : {&users[job.user], &sizes[size_class_of(amounts[job.ask][overview.measure])],
                               &lengths[length - kLengthClasses.begin()]}) {
      share->jobs += count;
      add_times(share->hours, amounts[job.ask], in_hours(job.runtime));
    }
    add_times(overview.hours, amounts[job.ask], in_hours(job.runtime));
  }
  for (const auto& [top, share] : sizes) overview.sizes.push_back({size_class_name(top), share.jobs, share.hours});
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i].jobs > 0 || lengths[i].hours != Amounts{})
      overview.lengths.push_back({std::string(kLengthClasses[i].second), lengths[i].jobs, lengths[i].hours});
  }
  summarise_waits(std::move(waits), overview);
  rank_users(trace, std::move(users), overview);
  find_load(trace, amounts, overview);
  return overview;
}

}  // namespace tercel
