#include "sim/scenario/remedies.h"

#include <set>

#include "base/protobuf_lists.h"
#include "base/random.h"
#include "sim/projection/recorded_nodes.h"
#include "sim/scenario/job_edits.h"
#include "sim/scenario/scenario.pb.h"
#include "workloads/job_filter.h"

namespace tercel {
namespace {

/// Applies remedies to one job after another.
class RemedyApplier {
 public:
  explicit RemedyApplier(Prepared& prepared)
      : prepared_(prepared),
        trace_(prepared.trace),
        shapes_(trace_, prepared.site_of_record()),
        has_failed_(trace_.names, kFailedStates) {}

  /// Returns whether it changed the job.
  bool apply(const config::Remedy& remedy, JobId id) {
    Job& job = trace_.jobs[id];
    const std::optional<Shape>& shape = shape_of(job.ask);
    if (!shape || job.runtime == Duration()) return false;
    const NodeType& type = prepared_.site_of_record().type_of(shape->eligible.first());
    const Job before = job;
    shorten(remedy, job);
    if (shape->nodes == 1 && !shape->whole_nodes && !prepared_.platform.is_pool) {
      if (const Totals fitted = needs_of(remedy, job, shape->asked, type); fitted != shape->asked)
        job.ask = ask_for(job.ask, fitted);
    }
    if (job.ask == before.ask && job.runtime == before.runtime) return job.limit != before.limit;
    Job recorded = before;
    keep_recorded_work(trace_, recorded, prepared_.site_of_record(), *shape);
    job.details = recorded.details;
    return true;
  }

 private:
  const std::optional<Shape>& shape_of(uint32_t ask) {
    const auto [known, is_new] = shapes_by_ask_.try_emplace(ask);
    if (is_new) known->second = shapes_.of(trace_.asks[ask]).value;
    return known->second;
  }

  void shorten(const config::Remedy& remedy, Job& job) {
    using std::chrono::hours, std::chrono::minutes;
    constexpr float kHardlyBusy = 0.01F;
    const Telemetry& telemetry = trace_.details_of(job).telemetry;
    if (remedy.kind() == config::Remedy::IDLE_GPUS && telemetry.gpu_busy_share <= kHardlyBusy &&
        trace_.gpus_of(trace_.ask_of(job)) > 0)
      job.runtime = std::min<Duration>(job.runtime, hours(2));
    if (remedy.kind() == config::Remedy::FAILED_WORK && has_failed_.matches(job.state))
      job.runtime = std::min<Duration>(job.runtime, minutes(10));
    if (remedy.kind() == config::Remedy::LONG_LIMITS && job.limit != kForever)
      job.limit = std::min(job.limit, std::max<Duration>(2 * job.runtime, hours(1)));
  }

  [[nodiscard]] Totals needs_of(const config::Remedy& remedy, const Job& job, Totals asked,
                                const NodeType& type) const {
    const Telemetry& used = trace_.details_of(job).telemetry;
    // Whole GiB keep the number of different requests small.
    const double memory = std::ceil(remedy.margin() * used.peak_memory / kMiBPerGiB) * kMiBPerGiB;
    const double cores = std::max(1.0, std::ceil(remedy.margin() * used.busy_cores));
    const auto cut = [&](int resource, double most) { asked[resource] = std::min(asked[resource], most); };
    if (remedy.kind() == config::Remedy::IDLE_GPUS && used.has_busy_share)
      cut(kGpus, std::max(1.0, std::ceil(remedy.margin() * used.gpu_busy_share * asked[kGpus])));
    if (remedy.kind() == config::Remedy::IDLE_CORES && used.busy_cores >= 0) cut(kCores, cores);
    if (remedy.kind() == config::Remedy::IDLE_MEMORY && used.peak_memory > 0) cut(kMemory, memory);
    if (remedy.kind() == config::Remedy::STRANDED_GPUS && asked[kGpus] > 0) {
      const Totals node = totals_of(type.capacity, 1);
      cut(kCores, std::max(cores, std::floor(node[kCores] * asked[kGpus] / node[kGpus])));
      cut(kMemory, std::max(memory, std::floor(node[kMemory] * asked[kGpus] / node[kGpus])));
    }
    return asked;
  }

  /// One like `old`, but of these amounts.
  uint32_t ask_for(uint32_t old, const Totals& amounts) {
    const auto [known, is_new] = fitted_asks_.try_emplace({old, amounts}, trace_.asks.size());
    if (!is_new) return known->second;
    Ask ask = trace_.asks[old];
    ask.cores = static_cast<uint32_t>(amounts[kCores]);
    ask.granted_cores = 0;
    ask.memory = amounts[kMemory];
    ask.memory_scope = MemoryScope::kJob;
    if (const double gpus = trace_.gpus_of(ask); amounts[kGpus] < gpus)
      scale_accelerators(trace_, ask, amounts[kGpus] / gpus);
    trace_.asks.push_back(ask);
    return known->second;
  }

  Prepared& prepared_;
  Trace& trace_;
  RecordedShapes shapes_;
  NameMatcher has_failed_;
  std::map<uint32_t, std::optional<Shape>> shapes_by_ask_;
  std::map<std::pair<uint32_t, Totals>, uint32_t> fitted_asks_;
};

}  // namespace

std::optional<config::Platform> remedied_site(const config::Scenario& scenario) {
  if (std::ranges::count(scenario.workload().remedies(), config::Remedy::IDLE_NODES, &config::Remedy::kind) == 0)
    return std::nullopt;
  config::Platform site = scenario.platform();
  erase_where(*site.mutable_limits(), [](const config::Limit& limit) { return limit.per() != config::JOB; });
  for (config::Partition& partition : *site.mutable_partitions()) {
    std::set<std::string> types;
    erase_where(*partition.mutable_nodes(), [&](config::Partition::Nodes& range) {
      range.clear_first();
      range.clear_count();
      range.clear_from_end();
      return !types.insert(range.type()).second;
    });
  }
  return site;
}

void apply_remedies(const config::Workload& workload, Prepared& prepared) {
  if (workload.remedies().empty()) return;
  RemedyApplier applier(prepared);
  for (int i = 0; i < workload.remedies_size(); ++i) {
    const config::Remedy& remedy = workload.remedies(i);
    const FieldPath path = FieldPath("workload.remedies").element("", i);
    if (!remedy.has_kind()) path.fail("a remedy needs a `kind`");
    if (remedy.margin() < 1) (path / "margin").fail("`margin` is at least 1");
    if (remedy.kind() == config::Remedy::IDLE_NODES) continue;
    JobFilter filter(remedy.jobs(), path / "jobs", prepared.trace, stable_hash(prepared.seed, "remedies"));
    double changed = 0;
    for (JobId id = 0; id < prepared.trace.jobs.size(); ++id)
      changed += filter.picks(prepared.trace.jobs[id]) && applier.apply(remedy, id) ? 1 : 0;
    prepared.trace.findings.add({Finding::Code::kRemedyApplied,
                                 changed > 0 ? Severity::kNote : Severity::kWarning,
                                 {changed},
                                 {config::Remedy::Kind_Name(remedy.kind())}});
  }
}

}  // namespace tercel
