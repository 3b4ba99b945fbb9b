#include "sim/studies/targets.h"

#include "base/random.h"
#include "sim/projection/recorded_nodes.h"

namespace tercel {
namespace {

/// Whether a job could have run on the site of record, and there on `type` if that is given.
bool could_run_on(const NodeType* type, Ask ask, const RecordedShapes& shapes, const Platform& site) {
  ask.node_type = kNoName;
  const std::optional<Shape> shape = shapes.of(ask).value;
  if (!shape || type == nullptr) return shape.has_value();
  const auto may_use = [&](const NodeType& one) { return one.has_node_in(shape->eligible); };
  const bool needs_no_accelerator = std::ranges::any_of(
      site.node_types, [&](const NodeType& one) { return one.accelerators.empty() && may_use(one); });
  return may_use(*type) && (type->accelerators.empty() || !needs_no_accelerator);
}

}  // namespace

double log_odds(double share) {
  share = std::clamp(share, 0.0, 1.0);
  return std::log((share + kLeastOdds) / (1 - share + kLeastOdds));
}

double share_of_log_odds(double logarithm) { return (1 + 2 * kLeastOdds) / (1 + std::exp(-logarithm)) - kLeastOdds; }

void complete_targets(config::Study& study) {
  for (int i = 0; i < study.targets_size(); ++i) {
    config::Target& target = *study.mutable_targets(i);
    const FieldPath path = FieldPath("targets").element(target.name(), i);
    if (target.share() == 0 || target.share() > 1) (path / "share").fail("a target needs a `share` such as 0.9");
    if (!target.has_wait()) path.fail("a target needs a `wait` such as \"4h\"");
    length_at(path / "wait", target.wait());
    if (target.name().empty()) target.set_name(study.targets_size() > 1 ? "target " + std::to_string(i + 1) : "target");
  }
}

std::vector<double> weights_in(const config::Target& target, const Prepared& prepared) {
  const FieldPath path = FieldPath("targets") / target.name();
  const Trace& trace = prepared.trace;
  const Platform& site = prepared.site_of_record();
  const NodeType* type = target.has_node_type() ? &site.node_types[(path / "node_type").blame([&] {
    return index_named(site.node_types, target.node_type(), "node type");
  })]
                                                : nullptr;
  JobFilter filter(target.jobs(), path / "jobs", trace, stable_hash(prepared.seed, target.name()));
  const RecordedShapes shapes(trace, site);
  std::vector<std::optional<bool>> could_run(trace.asks.size());
  std::vector<double> weights(trace.jobs.size());
  for (JobId id = 0; id < weights.size(); ++id) {
    const Job& job = trace.jobs[id];
    if ((prepared.window && !prepared.window->contains(job.submit)) || !filter.picks(job)) continue;
    if (!could_run[job.ask]) could_run[job.ask] = could_run_on(type, trace.ask_of(job), shapes, site);
    if (*could_run[job.ask] && !trace.details_of(job).withdrawn_after)
      weights[id] = target.by() == config::Target::HOURS ? prepared.work_of(id) : 1;
  }
  return weights;
}

double share_in_time(const config::Target& target, const Run& run) {
  const std::vector<double> weights = weights_in(target, run.prepared);
  const Duration wait = wait_of(target);
  double all = 0;
  double in_time = 0;
  for (const Entry& entry : run.books.entries) {
    if (!entry.is_last || entry.fate == Entry::Fate::kWithdrawn) continue;
    all += weights[entry.job];
    in_time += starts_within(wait, entry) ? weights[entry.job] : 0;
  }
  return all > 0 ? in_time / all : NAN;
}

}  // namespace tercel
