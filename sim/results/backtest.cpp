#include "sim/results/backtest.h"

#include <fmt/core.h>

#include <bit>

#include "base/timestamp.h"
#include "sim/scenario/scenario.pb.h"
#include "sim/scheduling/policies.h"
#include "workloads/time_base.h"

namespace tercel {
namespace {

using namespace std::chrono_literals;
using enum BacktestSlice::Side;

constexpr Duration kWeek = std::chrono::weeks(1);
constexpr JobId kNoJob = UINT32_MAX;

Run replay_with(const Prepared& prepared, const Platform& platform) {
  const SitePolicies site(platform, prepared.projected.jobs.requests, prepared.seed);
  Observer nobody;
  return run_replay(prepared, platform, site.borrow(), nobody);
}

Platform under_plain_fcfs(Platform platform) {
  platform.scheduler = {.kind = "fcfs"};
  platform.limits.clear();
  platform.budgets.clear();
  platform.friction = {};
  return platform;
}

/// 0 for part of a node, 1 for one, and then by powers of four.
size_t size_class(double nodes, double node_share) {
  return nodes > 1 ? 1 + (std::bit_width(static_cast<uint64_t>(nodes) - 1) + 1) / 2 : node_share < 0.999 ? 0 : 1;
}

std::string size_name(size_t size, std::string_view noun) {
  if (size < 2) return fmt::format("{} {}", size == 0 ? "part of a" : "1", noun);
  return fmt::format("{} to {} {}s", (1ULL << 2 * (size - 2)) + 1, 1ULL << 2 * (size - 1), noun);
}

class Comparer {
 public:
  Comparer(const Run& recorded, const Run& simulated, Time to)
      : recorded_(recorded),
        trace_(simulated.prepared.trace),
        platform_(simulated.prepared.platform),
        shift_(trace_.jobs.front().submit - recorded.prepared.trace.jobs.front().submit),
        facts_(trace_.jobs.size()),
        partitions_(platform_.partitions.size()) {
    result_.to = std::min(to, trace_.jobs.back().submit + Duration(1));
    weeks_.resize((result_.to - Time() - Duration(1)) / kWeek + 1);
    match_jobs();
  }

  Backtest compare(const Run& simulated, const Run& baseline) && {
    for (const Run* run : {&simulated, &baseline}) {
      for (const Entry& entry : run->books.entries) facts_[entry.job].sides_started += entry.is_last_run() ? 1 : 0;
    }
    for (size_t i = 0; i < recorded_.books.entries.size(); ++i) {
      Entry entry = recorded_.books.entries[i];
      check_billing(entry);
      if (replayed_as_[i] == kNoJob || entry.start == kNever) continue;
      entry.job = replayed_as_[i];
      entry.start += shift_;
      add(entry, kRecorded);
    }
    for (const Entry& entry : simulated.books.entries) add(entry, kSimulated);
    for (const Entry& entry : baseline.books.entries) add(entry, kBaseline);
    if (result_.overall.jobs == 0)
      throw InputError("no job of the window both has a recorded start and starts in the replay");
    result_.mean_run_seconds /= result_.overall.jobs;
    try_other_phases(simulated.prepared);
    name_groups();
    return std::move(result_);
  }

 private:
  /// Of a job as it was recorded, so that it is in the same groups on every side.
  struct Facts {
    int partition = -1;
    size_t size = 0;
    int sides_started = 0;
  };

  void match_jobs() {
    std::multimap<std::pair<Time, std::string_view>, JobId> unmatched;
    for (JobId job = 0; job < trace_.jobs.size(); ++job)
      unmatched.emplace(std::pair(trace_.jobs[job].submit, trace_.id_of(trace_.jobs[job])), job);
    for (const Entry& entry : recorded_.books.entries) {
      const Job& job = recorded_.job_of(entry);
      const std::pair key(job.submit + shift_, recorded_.prepared.trace.id_of(job));
      const auto found = unmatched.lower_bound(key);
      const JobId id =
          replayed_as_.emplace_back(found != unmatched.end() && found->first == key ? found->second : kNoJob);
      if (id == kNoJob || !entry.is_last) continue;
      unmatched.erase(found);
      if (entry.ran() && entry.start != kNever)
        facts_[id] = {recorded_.shape_of(entry).partition,
                      size_class(recorded_.nodes_of(entry), entry.held->node_share), 1};
    }
  }

  void check_billing(const Entry& entry) {
    const Trace& trace = recorded_.prepared.trace;
    const Job& job = recorded_.job_of(entry);
    const std::optional<double> billing = trace.details_of(job).billing;
    if (!billing || !entry.ran() || !platform_.tariff.is_slurms()) return;
    ++result_.allocations_checked;
    if (*billing != entry.held->billing) result_.misbilled.emplace_back(trace.id_of(job));
  }

  [[nodiscard]] bool is_in_window(JobId job) const {
    return trace_.jobs[job].submit >= Time() && trace_.jobs[job].submit < result_.to;
  }
  [[nodiscard]] bool is_scored(JobId job) const { return is_in_window(job) && facts_[job].sides_started == 3; }

  void add(const Entry& entry, BacktestSlice::Side side) {
    const Facts& facts = facts_[entry.job];
    if (!entry.ran() || facts.partition < 0) return;
    if (facts.size >= sizes_.size()) sizes_.resize(facts.size + 1);
    const Time end = std::min(entry.start + entry.length, result_.to);
    for (Time from = std::max(entry.start, Time()); from < end;) {
      const size_t week = (from - Time()) / kWeek;
      const Time until = std::min(end, Time((week + 1) * kWeek));
      for (BacktestSlice* group : {&result_.overall, &partitions_[facts.partition], &sizes_[facts.size], &weeks_[week]})
        group->sides.at(side).node_hours += entry.held->node_share * in_hours(until - from);
      from = until;
    }
    const bool is_counted = side == kRecorded && entry.is_last;
    if (!is_scored(entry.job)) {
      result_.jobs_left_out += is_counted && is_in_window(entry.job) ? 1 : 0;
      return;
    }
    const Time submit = trace_.jobs[entry.job].submit;
    result_.mean_run_seconds += is_counted ? in_seconds(entry.length) : 0;
    for (BacktestSlice* group :
         {&result_.overall, &partitions_[facts.partition], &sizes_[facts.size], &weeks_[(submit - Time()) / kWeek]}) {
      BacktestSlice::Sums& sums = group->sides.at(side);
      group->jobs += is_counted ? 1 : 0;
      sums.charge += entry.charge;
      if (!entry.is_last) continue;
      sums.queued_seconds += in_seconds(entry.queued);
      sums.wait_seconds += in_seconds(entry.start - submit);
    }
  }

  /// No trace tells when Slurm's timers ticked, and in a short one that alone moves the mean.
  void try_other_phases(const Prepared& prepared) {
    constexpr size_t kMostJobs = 20'000;
    constexpr int kOthers = 4;
    result_.phases = {result_.overall.mean_queued(kSimulated)};
    if (!platform_.scheduler.is_slurm() || trace_.jobs.size() > kMostJobs) return;
    Platform platform = platform_;
    for (int i = 0; i < kOthers; ++i) {
      platform.scheduler.slurm.timer_offset += 67s;
      double seconds = 0;
      const Run run = replay_with(prepared, platform);
      for (const Entry& entry : run.books.entries)
        seconds += entry.is_last_run() && is_scored(entry.job) ? in_seconds(entry.queued) : 0;
      result_.phases.push_back(seconds / result_.overall.jobs);
    }
  }

  void name_groups() {
    using enum Backtest::Breakdown::By;
    const auto offered_by = [&](const NodeSet& nodes) {
      return offered_node_hours(recorded_.prepared, nodes, {Time(), result_.to});
    };
    const double offered = offered_by(platform_.all_nodes());
    result_.overall.name = "all";
    result_.overall.offered_node_hours = offered;
    for (size_t i = 0; i < partitions_.size(); ++i) {
      partitions_[i].name = platform_.partitions[i].name;
      partitions_[i].offered_node_hours = offered_by(platform_.partitions[i].nodes);
    }
    for (size_t i = 0; i < sizes_.size(); ++i) {
      sizes_[i].name = size_name(i, platform_.is_pool ? "processor" : "node");
      sizes_[i].offered_node_hours = offered;
    }
    for (size_t i = 0; i < weeks_.size(); ++i) {
      const Duration begin = static_cast<int64_t>(i) * kWeek;
      weeks_[i].name =
          trace_.origin ? format_date(*trace_.origin + begin).substr(0, 10) : fmt::format("week {}", i + 1);
      weeks_[i].offered_node_hours = offered_node_hours(recorded_.prepared, platform_.all_nodes(),
                                                        {Time(begin), std::min(Time(begin + kWeek), result_.to)});
    }
    result_.breakdowns = {{kPartition, partitions_}, {kSize, sizes_}, {trace_.origin ? kDate : kWeekNumber, weeks_}};
    for (Backtest::Breakdown& breakdown : result_.breakdowns)
      std::erase_if(breakdown.groups, [](const BacktestSlice& group) { return group.jobs == 0; });
  }

  const Run& recorded_;
  const Trace& trace_;
  const Platform& platform_;
  /// From the bill's clock to the replay's.
  Duration shift_;
  /// By entry of the bill.
  std::vector<JobId> replayed_as_;
  std::vector<Facts> facts_;
  std::vector<BacktestSlice> partitions_;
  std::vector<BacktestSlice> sizes_;
  std::vector<BacktestSlice> weeks_;
  Backtest result_;
};

}  // namespace

std::optional<double> BacktestSlice::error(Side side) const {
  const double recorded = sides[kRecorded].queued_seconds;
  return recorded > 0 ? std::optional(sides.at(side).queued_seconds / recorded - 1) : std::nullopt;
}

void open_as_recorded(const Prepared& as_recorded, config::Workload& workload) {
  if (!workload.has_opens_at())
    workload.set_opens_at(fmt::format("{:.3f}s", in_seconds(time_base_of(as_recorded.trace).from)));
}

Backtest compare(const Run& recorded, const Run& simulated, Time to) {
  if (to <= Time() || simulated.prepared.trace.jobs.back().submit < Time())
    throw InputError("no job was submitted within the window");
  const Run baseline = replay_with(simulated.prepared, under_plain_fcfs(simulated.prepared.platform));
  return Comparer(recorded, simulated, to).compare(simulated, baseline);
}

}  // namespace tercel
