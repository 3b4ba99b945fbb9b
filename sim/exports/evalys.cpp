#include <fmt/format.h>

#include <map>
#include <utility>

#include "base/csv.h"
#include "sim/exports/exports.h"
#include "workloads/dependencies.h"

namespace tercel {
namespace {

/// From the first to just past the last.
using IdRange = std::pair<int64_t, int64_t>;

/// Numbers the cores, node after node, and gives each attempt the lowest that are free.
class CoreNumbers {
 public:
  explicit CoreNumbers(const Platform& platform) : free_(platform.node_count()) {
    int64_t first = 0;
    for (NodeId node = 0; node < free_.size(); ++node) {
      const int64_t end = first + platform.type_of(node).capacity[kCores];
      free_[node].emplace(std::exchange(first, end), end);
    }
  }

  /// Requires attempts in order of start.
  std::vector<IdRange> take(const Schedule& schedule, const Placed& placed) {
    for (; !held_.empty() && held_.begin()->first <= placed.attempt.start; held_.erase(held_.begin()))
      give_back(free_[held_.begin()->second.first], held_.begin()->second.second);
    std::vector<IdRange> ranges;
    for (const NodeId node : placed.attempt.nodes) {
      for (int64_t missing = schedule.held_on(placed, node)[kCores]; missing > 0 && !free_[node].empty();) {
        const auto [first, end] = *free_[node].begin();
        free_[node].erase(first);
        const IdRange& range = ranges.emplace_back(first, std::min(end, first + missing));
        if (range.second < end) free_[node].emplace(range.second, end);
        missing -= range.second - first;
        held_.emplace(placed.end, std::pair(node, range));
      }
    }
    return ranges;
  }

 private:
  static void give_back(std::map<int64_t, int64_t>& free, IdRange range) {
    if (auto after = free.extract(range.second)) range.second = after.mapped();
    const auto next = free.lower_bound(range.first);
    if (next != free.begin() && std::prev(next)->second == range.first) range.first = std::prev(next)->first;
    free[range.first] = range.second;
  }

  std::vector<std::map<int64_t, int64_t>> free_;
  std::multimap<Time, std::pair<NodeId, IdRange>> held_;
};

/// `1-2 5 10-50`
std::string evalys_ranges(const std::vector<IdRange>& ranges) {
  std::string text;
  for (size_t i = 0; i < ranges.size(); ++i) {
    const int64_t first = ranges[i].first;
    while (i + 1 < ranges.size() && ranges[i + 1].first == ranges[i].second) ++i;
    text += fmt::format("{}{}", text.empty() ? "" : " ", first);
    if (ranges[i].second - 1 > first) text += fmt::format("-{}", ranges[i].second - 1);
  }
  return text;
}

}  // namespace

void export_evalys(const Schedule& schedule, const TextSink& write) {
  write(
      "job_id,workload_name,submission_time,requested_number_of_resources,requested_time,success,starting_time,"
      "execution_time,finish_time,waiting_time,turnaround_time,stretch,allocated_resources\n");
  const bool counts_nodes =
      !schedule.platform().is_pool && std::ranges::all_of(schedule.attempts, [&](const Placed& placed) {
        return schedule.shape_of(placed).whole_nodes;
      });
  CoreNumbers cores(schedule.platform());
  for (const Placed& placed : schedule.attempts) {
    const Attempt& attempt = placed.attempt;
    std::vector<IdRange> ranges;
    if (counts_nodes) {
      for (const NodeId node : attempt.nodes) ranges.emplace_back(node, node + 1);
    } else {
      ranges = cores.take(schedule, placed);
    }
    int64_t count = 0;
    for (const auto& [first, end] : ranges) count += end - first;
    const Job& job = schedule.job_of(placed);
    const double length = in_seconds(placed.end - attempt.start);
    const double turnaround = in_seconds(placed.end - job.submit);
    std::string row;
    append_csv_text(row, fmt::format("{}{}", schedule.trace().id_of(job),
                                     attempt.number > 1 ? fmt::format("#{}", attempt.number) : ""));
    row += ',';
    append_csv_text(row, schedule.platform().name);
    write(row + fmt::format(",{},{},{},{:d},{},{},{},{},{},{},{}\n", in_seconds(job.submit), count,
                            in_seconds(schedule.requests().limit_of(attempt.option)),
                            placed.ending == Ending::kFinished && is_success(schedule.trace().names[job.state]),
                            in_seconds(attempt.start), length, in_seconds(placed.end),
                            in_seconds(attempt.start - job.submit), turnaround,
                            length > 0 ? fmt::to_string(turnaround / length) : "", evalys_ranges(ranges)));
  }
}

}  // namespace tercel
