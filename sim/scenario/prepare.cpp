#include "sim/scenario/prepare.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "models/library.h"
#include "platforms/build.h"
#include "sim/accounting/power.h"
#include "sim/projection/recorded_nodes.h"
#include "sim/scenario/load.h"
#include "workloads/attempts.h"
#include "workloads/checkpoints.h"
#include "workloads/generator.h"
#include "workloads/read_trace.h"
#include "workloads/tagging.h"
#include "workloads/telemetry.h"

namespace tercel {
namespace {

std::vector<int> partitions_named(const google::protobuf::RepeatedPtrField<std::string>& names, const FieldPath& path,
                                  const Platform& platform) {
  if (names.empty()) path.fail("name at least one partition");
  std::vector<int> partitions;
  for (const std::string& name : names)
    partitions.push_back(path.blame([&] { return index_named(platform.partitions, name, "partition"); }));
  return partitions;
}

Move build_move(const config::Projection::Move& description, const FieldPath& path, const Platform& platform,
                const Models& models) {
  const int app = path.blame([&] { return index_named(models.applications(), description.name(), "application"); });
  Move move{&models.applications()[app], partitions_named(description.partitions(), path / "partitions", platform),
            description.share(), description.gpus_per_node()};
  if (move.share > 1) (path / "share").fail("`share` is at most 1");
  if (move.gpus_per_node == 0) (path / "gpus_per_node").fail("`gpus_per_node` must be above 0");
  return move;
}

std::vector<std::string> patterns_of(const std::string& text) {
  std::vector<std::string> patterns;
  for (const std::string_view part : split(text, ',')) {
    if (!trim(part).empty()) patterns.emplace_back(trim(part));
  }
  return patterns;
}

ProjectionSettings build_projection(const config::Scenario& scenario, const Prepared& prepared, const Models& models,
                                    Purpose purpose) {
  const FieldPath path("projection");
  const config::Projection& description = scenario.projection();
  if (description.assumed_memory_share() == 0 || description.assumed_memory_share() > 1) {
    (path / "assumed_memory_share").fail("must be above 0 and at most 1");
  }
  ProjectionSettings settings{.admission = {prepared.assumed_limit, purpose == Purpose::kReplay},
                              .reshaping = {prepared.unknown_work, description.assumed_memory_share()},
                              .recorded_on = prepared.recorded_on ? &*prepared.recorded_on : nullptr,
                              .fixed_states = patterns_of(description.fixed_states()),
                              .interactive_names = patterns_of(description.interactive()),
                              .seed = scenario.seed(),
                              .has_opening = scenario.workload().has_opens_at() && purpose == Purpose::kReplay};
  for (const config::Projection::Partition& mapped : description.partitions()) {
    settings.partitions[mapped.name()] =
        partitions_named(mapped.to(), path / "partitions" / mapped.name() / "to", prepared.platform);
  }
  for (int i = 0; purpose == Purpose::kReplay && i < description.moves_size(); ++i) {
    settings.moves.push_back(build_move(description.moves(i), (path / "moves").element(description.moves(i).name(), i),
                                        prepared.platform, models));
  }
  return settings;
}

void note_unused_mappings(const ProjectionSettings& settings, Trace& trace) {
  for (const auto& [name, partitions] : settings.partitions) {
    const auto names_it = [&, &wanted = name](const Ask& ask) {
      return std::ranges::count(split(trace.names[ask.partition], ','), wanted, trim) > 0;
    };
    if (std::ranges::none_of(trace.asks, names_it))
      trace.notes.push_back("No job is in partition " + in_quotes(name) + ", which is mapped.");
  }
}

void prepare_contention(const config::Contention& description, const Models& models, ProjectionSettings settings,
                        Prepared& prepared) {
  if (description.unknown_network_share() > 1 || description.unknown_host_link_share() > 1)
    FieldPath("contention").fail("a share is at most 1");
  prepared.contention = {description.already_in_recorded_times(), description.unknown_network_share(),
                         description.unknown_host_link_share()};
  if (!description.already_in_recorded_times()) return;
  settings.recorded_on = nullptr;
  settings.moves.clear();
  if (prepared.recorded_on) settings.partitions.clear();
  prepared.recorded_jobs =
      project(prepared.trace, prepared.recorded_on ? *prepared.recorded_on : prepared.platform, models, settings).jobs;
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

/// Readies the trace for projection.
void annotate(const config::Scenario& scenario, const Models& models, Purpose purpose, Prepared& prepared) {
  const config::Workload& workload = scenario.workload();
  Trace& trace = prepared.trace;
  tag_jobs(trace, workload.tagging(), FieldPath("workload.tagging"), names_of(models.applications()), scenario.seed());
  if (purpose == Purpose::kBill) return;
  give_checkpoints(trace, workload.checkpoints(), FieldPath("workload.checkpoints"));
  if (workload.has_opens_at()) {
    trace.move_zero_to(FieldPath("workload.opens_at").blame([&] { return time_in(trace, workload.opens_at()); }));
    open_attempts_at_zero(trace);
  }
  const Platform& recorded_on = prepared.recorded_on ? *prepared.recorded_on : prepared.platform;
  if (scenario.projection().within_site() || !has_same_nodes(recorded_on, prepared.platform))
    locate_jobs(trace, recorded_on);
  for (const AdvanceReservation& reservation : prepared.platform.reservations) {
    if (reservation.is_dated && !trace.origin)
      (FieldPath("platform.reservations") / reservation.name / "start")
          .fail("the trace has no dates; give a length of time, such as \"3d\"");
  }
}

}  // namespace

Time time_in(const Trace& trace, const std::string& text) {
  if (!is_date(text)) return trace.jobs.front().submit + parse_duration(text);
  if (!trace.origin)
    throw InputError("the trace has no dates; give a length of time from its first submission, such as 3d");
  return Time(parse_timestamp(text).since_zero - trace.origin->time_since_epoch());
}

Prepared prepare(const LoadedScenario& scenario, Purpose purpose) {
  return scenario.locations.explain([&] {
    const config::Scenario& message = scenario.message;
    Prepared prepared{.platform = build_platform(message.platform(), FieldPath("platform")),
                      .assumed_limit = static_cast<AssumedLimit>(message.workload().assumed_limit()),
                      .seed = message.seed()};
    const ModelLibrary library(message.models(), FieldPath("models"));
    const Models& models = library.models;
    const config::Workload& workload = message.workload();
    prepared.unknown_work = static_cast<UnknownWork>(message.projection().unknown_work());
    if (workload.has_recorded_on()) {
      prepared.recorded_on = build_platform(workload.recorded_on(), FieldPath("workload.recorded_on"));
      if (prepared.recorded_on->is_pool != prepared.platform.is_pool)
        throw InputError("a pool has no hardware to project from or to");
    }
    if (const double idle = idle_power_of(prepared.platform); prepared.platform.energy.power_cap <= idle) {
      FieldPath("platform.energy.power_cap_kw")
          .fail("the cap is below the " + readable(idle / 1e3) + " kW that the nodes draw when idle");
    }
    const ProjectionSettings settings = build_projection(message, prepared, models, purpose);

    prepared.trace = load_trace(scenario, purpose);
    if (workload.has_telemetry()) prepared.telemetry_hash = join_telemetry(prepared.trace, workload.telemetry());
    if (workload.has_telemetry() && !scenario.expected_telemetry_hash.empty() &&
        prepared.telemetry_hash != scenario.expected_telemetry_hash) {
      throw InputError(workload.telemetry(),
                       "has changed since the manifest was written; to use it, add --set workload.telemetry=PATH");
    }
    annotate(message, models, purpose, prepared);
    note_unused_mappings(settings, prepared.trace);
    prepared.projected = project(prepared.trace, prepared.platform, models, settings);
    if (message.contention().enabled() && purpose == Purpose::kReplay)
      prepare_contention(message.contention(), models, settings, prepared);
    return prepared;
  });
}

}  // namespace tercel
