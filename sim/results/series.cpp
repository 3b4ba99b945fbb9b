#include "sim/results/series.h"

#include "sim/accounting/power.h"

namespace tercel {
namespace {

/// Adds amounts over intervals into equal steps, in constant time for each.
class StepMeans {
 public:
  StepMeans(Duration span, size_t steps)
      : steps_per_tick_(static_cast<double>(steps) / static_cast<double>(std::max(span, Duration(1)).count())),
        within_(steps + 1),
        after_(steps + 1) {}

  void add(Time from, Time to, double amount) {
    if (from == to) return;
    change(from, amount);
    change(to, -amount);
  }

  void add(const StepMeans& other) {
    for (size_t i = 0; i < within_.size(); ++i) {
      within_[i] += other.within_[i];
      after_[i] += other.after_[i];
    }
  }

  [[nodiscard]] std::vector<double> means(double divisor) const {
    std::vector<double> result(within_.size() - 1);
    double level = 0;
    for (size_t i = 0; i < result.size(); level += after_[i++]) result[i] = std::max(0.0, level + within_[i]) / divisor;
    return result;
  }

 private:
  void change(Time time, double amount) {
    const double position = std::max(0.0, static_cast<double>(time.time_since_epoch().count()) * steps_per_tick_);
    const auto index = static_cast<int64_t>(std::min(position, static_cast<double>(std::ssize(within_) - 1)));
    within_[index] += amount * (static_cast<double>(index) + 1 - position);
    after_[index] += amount;
  }

  double steps_per_tick_;
  std::vector<double> within_;
  std::vector<double> after_;
};

template <class IndexOf>
void add_entries(const Run& run, std::vector<Group>& groups, IndexOf index_of, double Tally::*order) {
  for (const Entry& entry : run.books.entries) {
    if (!entry.ran()) continue;
    const size_t index = index_of(entry);
    groups[index].add(run, entry);
  }
  std::erase_if(groups, [](const Group& group) { return group.started == 0; });
  std::ranges::stable_sort(groups, std::greater(), order);
}

}  // namespace

std::vector<Group> groups_by_partition(const Run& run) {
  std::vector<Group> groups;
  for (const Partition& partition : run.prepared.platform.partitions) groups.emplace_back().name = partition.name;
  add_entries(
      run, groups, [&](const Entry& entry) { return run.shape_of(entry).partition; }, &Tally::held_hours);
  return groups;
}

std::vector<Group> groups_by_account(const Run& run) {
  std::vector<Group> groups;
  // By name, as there may be far more of those than of accounts.
  std::vector<int> indices(run.prepared.trace.names.size(), -1);
  const auto index_of = [&](const Entry& entry) {
    const NameId account = run.request_of(entry).account;
    if (indices[account] < 0) {
      indices[account] = static_cast<int>(groups.size());
      groups.emplace_back().name = run.prepared.trace.names[account];
    }
    return indices[account];
  };
  add_entries(run, groups, index_of, &Tally::charge);
  return groups;
}

std::vector<Series> series_by_partition(const Run& run, size_t steps) {
  const Platform& platform = run.prepared.platform;
  const size_t machine = platform.partitions.size();
  std::vector<StepMeans> busy(machine + 1, StepMeans(run.books.makespan, steps));
  std::vector<StepMeans> waiting = busy;
  Duration queued_before{};
  for (const Entry& entry : run.books.entries) {
    if (!entry.ran()) continue;
    const Time since = entry.start - entry.queued + (entry.attempt > 1 ? queued_before : Duration::zero());
    const int partition = run.shape_of(entry).partition;
    busy[partition].add(entry.start, entry.start + entry.length, entry.held->node_share);
    waiting[partition].add(since, entry.start, 1);
    queued_before = entry.queued;
  }
  for (size_t i = 0; i < machine; ++i) {
    busy[machine].add(busy[i]);
    waiting[machine].add(waiting[i]);
  }
  std::vector<Series> series;
  for (size_t i = 0; i <= machine; ++i) {
    const NodeSet nodes = i < machine ? platform.partitions[i].nodes : platform.all_nodes();
    series.push_back({busy[i].means(platform.reported_size(nodes)), waiting[i].means(1)});
    for (double& share : series.back().utilisation) share = std::min(share, 1.0);
  }
  return series;
}

std::vector<double> power_series(const Run& run, size_t steps) {
  StepMeans watts(run.books.makespan, steps);
  watts.add(Time(), Time(run.books.makespan), idle_power_of(run.prepared.platform));
  for (const Unpowered& time : run.unpowered)
    watts.add(time.span.from, std::min(time.span.until, std::max(time.span.from, Time(run.books.makespan))),
              -time.watts);
  for (const Entry& entry : run.books.entries) {
    if (entry.length == Duration::zero()) continue;
    watts.add(entry.start, entry.start + entry.length,
              entry.joules / in_seconds(entry.length) - entry.held->idle_watts);
  }
  return watts.means(1);
}

std::vector<double> queued_histogram(const Run& run) {
  std::vector<double> counts(kQueuedBinSeconds.size() + 1);
  for (const Entry& entry : run.books.entries) {
    if (!entry.is_last_run()) continue;
    const double queued = in_seconds(entry.queued);
    ++counts[std::ranges::find_if(kQueuedBinSeconds, [&](double edge) { return queued <= edge; }) -
             kQueuedBinSeconds.begin()];
  }
  return counts;
}

}  // namespace tercel
