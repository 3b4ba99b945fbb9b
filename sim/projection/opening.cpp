#include "sim/projection/opening.h"

#include <cmath>
#include <numbers>

#include "sim/accounting/tariff.h"
#include "sim/projection/recorded_nodes.h"
#include "sim/scheduling/placement.h"
#include "workloads/time_base.h"

namespace tercel {
namespace {

class Opener {
 public:
  Opener(const Trace& trace, const Platform& platform, Jobs& jobs)
      : trace_(trace), platform_(platform), jobs_(jobs), pool_(platform) {}

  size_t open() {
    std::vector<JobId> running;
    jobs_.opening.is_past.resize(trace_.jobs.size());
    for (const auto& [time, id] : jobs_.withdrawals) jobs_.opening.is_past[id] = time < Time();
    for (JobId id = 0; id < trace_.jobs.size(); ++id) {
      const Job& job = trace_.jobs[id];
      if (job.recorded_start >= Time()) continue;
      jobs_.opening.is_past[id] = ended_before_zero(job);
      if (!jobs_.requests.jobs[id].has_options()) continue;
      if (jobs_.opening.is_past[id]) {
        jobs_.opening.past.push_back(as_recorded(id));
      } else {
        running.push_back(id);
      }
    }
    // Those that know their nodes go first, and then those with least choice.
    std::erase_if(running, [&](JobId id) { return place(id, true); });
    std::ranges::stable_sort(running, {}, [&](JobId id) { return first_shape(id).eligible.count(); });
    std::erase_if(running, [&](JobId id) { return place(id, false); });
    assume_earlier_usage();
    return running.size();
  }

 private:
  [[nodiscard]] const Shape& first_shape(JobId id) const {
    return jobs_.requests.shape_of(jobs_.requests.jobs[id].first_option);
  }
  [[nodiscard]] EarlierRun as_recorded(JobId id) const {
    const Job& job = trace_.jobs[id];
    return {jobs_.requests.jobs[id].first_option, job.recorded_start,
            likely_nodes(trace_, job, platform_, first_shape(id))};
  }

  bool place(JobId id, bool on_own_nodes) {
    const Request& request = jobs_.requests.jobs[id];
    const std::vector<NodeId> own = recorded_nodes(trace_, trace_.jobs[id], platform_);
    for (OptionId option = request.first_option; option < request.end_option; ++option) {
      const Shape& shape = jobs_.requests.shape_of(option);
      NodeSet holders;
      pool_.find_holders(shape, holders);
      if (on_own_nodes) {
        NodeSet recorded(pool_.size());
        for (const NodeId node : own) recorded.set(node);
        holders &= recorded;
      }
      if (holders.count() < shape.nodes) continue;
      EarlierRun& run = jobs_.opening.running.emplace_back(EarlierRun{option, trace_.jobs[id].recorded_start});
      FirstFit().pick(pool_, shape, holders, shape.nodes, run.nodes);
      for (const NodeId node : run.nodes) pool_.take(shape, node, pool_.held(shape, node));
      return true;
    }
    return false;
  }

  /// A machine that was busy before its trace begins has usage that the trace does not show.
  void assume_earlier_usage() {
    const Time from = time_base_of(trace_).from;
    const double span = in_seconds(trace_.jobs.back().submit - from);
    Associations& associations = jobs_.requests.associations;
    for (AssociationId id = 0; id < associations.size(); ++id) {
      if (associations[id].usage > 0) return;
    }
    if (from == trace_.jobs.front().submit || span <= 0 || platform_.priority.fair_share == 0 ||
        associations.size() <= 2)
      return;
    jobs_.opening.assumes_earlier_usage = true;
    const double mean_life = in_seconds(platform_.priority.half_life) / std::numbers::ln2;
    const double weight = mean_life == 0 ? 1 : mean_life / span * std::exp(std::min(0.0, in_seconds(from)) / mean_life);
    for (JobId id = 0; id < trace_.jobs.size(); ++id) {
      if (!jobs_.requests.jobs[id].has_options() || trace_.jobs[id].submit < from) continue;
      const Shape& shape = first_shape(id);
      const Usage usage = first_usage(platform_, shape);
      associations[jobs_.requests.jobs[id].association].usage +=
          weight * usage_rate_of(platform_.seen_by(Route::kFairShare), usage) * in_seconds(trace_.jobs[id].runtime);
    }
  }

  const Trace& trace_;
  const Platform& platform_;
  Jobs& jobs_;
  NodePool pool_;
};

}  // namespace

size_t open_window(const Trace& trace, const Platform& platform, Jobs& jobs) {
  return Opener(trace, platform, jobs).open();
}

}  // namespace tercel
