#include "sim/scenario/prepare.h"

#include "models/library.h"
#include "platforms/build.h"
#include "sim/scenario/load.h"
#include "workloads/generator.h"
#include "workloads/read_trace.h"

namespace tercel {
namespace {

Move build_move(const config::Projection::Move& description, const FieldPath& path, const Platform& platform,
                const Models& models) {
  const int app = path.blame([&] { return index_named(models.applications(), description.name(), "application"); });
  Move move{&models.applications()[app], {}, description.share(), description.gpus_per_node()};
  for (const std::string& name : description.partitions()) {
    move.partitions.push_back(
        (path / "partitions").blame([&] { return index_named(platform.partitions, name, "partition"); }));
  }
  if (move.partitions.empty()) path.fail("a move needs `partitions`");
  if (move.share > 1) (path / "share").fail("`share` is at most 1");
  if (move.gpus_per_node == 0) (path / "gpus_per_node").fail("`gpus_per_node` must be above 0");
  return move;
}

Trace load_trace(const LoadedScenario& scenario, Purpose purpose) {
  const config::Workload& workload = scenario.message.workload();
  if (workload.has_profile()) {
    return generate_trace(workload.profile(), FieldPath("workload.profile"), workload.jobs(), scenario.message.seed());
  }
  if (!workload.has_trace()) throw InputError("there are no jobs to replay; give --trace, or `tercel generate` one");
  Trace trace = read_trace(workload.trace(), purpose == Purpose::kBill ? Sizes::kAllocated : Sizes::kRequested);
  if (!scenario.expected_trace_hash.empty() && trace.hash != scenario.expected_trace_hash) {
    throw InputError(
        workload.trace(),
        "has changed since the manifest was written; to replay it as it is, add --set workload.trace=PATH");
  }
  return trace;
}

}  // namespace

Prepared prepare(const LoadedScenario& scenario, Purpose purpose) {
  return scenario.locations.explain([&] {
    const config::Scenario& message = scenario.message;
    Prepared prepared{.platform = build_platform(message.platform(), FieldPath("platform")),
                      .assumed_limit = static_cast<AssumedLimit>(message.workload().assumed_limit())};
    const ModelLibrary library(message.models(), FieldPath("models"));
    const Models& models = library.models;
    ProjectionSettings settings{.rules = {prepared.assumed_limit, purpose == Purpose::kReplay}, .seed = message.seed()};
    for (int i = 0; purpose == Purpose::kReplay && i < message.projection().moves_size(); ++i) {
      const config::Projection::Move& move = message.projection().moves(i);
      settings.moves.push_back(
          build_move(move, FieldPath("projection.moves").element(move.name(), i), prepared.platform, models));
    }
    prepared.trace = load_trace(scenario, purpose);
    prepared.projected = project(prepared.trace, prepared.platform, models, settings);
    return prepared;
  });
}

}  // namespace tercel
