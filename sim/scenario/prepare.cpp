#include "sim/scenario/prepare.h"

#include "base/basis.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "models/library.h"
#include "platforms/build.h"
#include "sim/accounting/power.h"
#include "sim/projection/grants.h"
#include "sim/projection/known_work.h"
#include "sim/projection/recorded_nodes.h"
#include "sim/projection/site_speeds.h"
#include "sim/scenario/adaptation.h"
#include "sim/scenario/feedback.h"
#include "sim/scenario/latest_site.h"
#include "sim/scenario/load.h"
#include "sim/scenario/own_timings.h"
#include "sim/scenario/projection_settings.h"
#include "sim/scenario/remedies.h"
#include "sim/scheduling/policies.h"
#include "workloads/anonymise.h"
#include "workloads/attempts.h"
#include "workloads/calendar.h"
#include "workloads/checkpoints.h"
#include "workloads/formats/read_trace.h"
#include "workloads/generator.h"
#include "workloads/owners.h"
#include "workloads/resampling.h"
#include "workloads/tagging.h"
#include "workloads/telemetry.h"
#include "workloads/time_base.h"

namespace tercel {
namespace {

void note_unused_mappings(const ProjectionSettings& settings, Trace& trace) {
  for (const auto& [name, partitions] : settings.partitions) {
    const auto names_it = [&, &wanted = name](const Ask& ask) {
      return std::ranges::count(split(trace.names[ask.partition], ','), wanted, trim) > 0;
    };
    if (std::ranges::none_of(trace.asks, names_it)) trace.findings.warn(Finding::Code::kMappingUnused, {}, {name});
  }
}

void prepare_contention(const config::Contention& description, const Models& models, ProjectionSettings settings,
                        Prepared& prepared) {
  if (description.unknown_network_share() > 1 || description.unknown_host_link_share() > 1)
    FieldPath("contention").fail("a share is at most 1");
  prepared.contention = {description.already_in_recorded_times(), description.unknown_network_share(),
                         description.unknown_host_link_share(), description.times_messages()};
  if (!description.already_in_recorded_times()) return;
  settings.recorded_on = nullptr;
  settings.is_within_site = false;
  if (prepared.recorded_on) settings.partitions.clear();
  prepared.recorded_jobs = project(prepared.trace, prepared.site_of_record(), models, std::move(settings)).jobs;
}

Trace read_jobs(const LoadedScenario& scenario, Purpose purpose, std::optional<History>& history) {
  const config::Workload& workload = scenario.message.workload();
  if (!workload.has_profile())
    return settle(history ? std::move(*history) : load_history(scenario),
                  purpose == Purpose::kBill ? Sizes::kAllocated : Sizes::kRequested);
  Trace trace =
      generate_trace(workload.profile(), FieldPath("workload.profile"), workload.jobs(), scenario.message.seed());
  if (scenario.message.anonymise()) anonymise(trace, scenario.key.pseudonyms());
  return trace;
}

/// A length of time, or a percentage of `whole`.
Duration part_at(const FieldPath& path, const std::string& text, Duration whole) {
  if (!text.ends_with('%')) return text == "0" ? Duration() : length_at(path, text);
  const double share = path.blame([&] { return parse_share(text); });
  if (share < 0 || share > 1) path.fail("a share is from 0% to 100%");
  return from_seconds(share * in_seconds(whole));
}

Window build_window(const config::Window& description, Time from, Time to) {
  const FieldPath path("window");
  const Window window{from + part_at(path / "warm_up", description.warm_up(), to - from),
                      to - part_at(path / "cool_down", description.cool_down(), to - from)};
  if (window.to < window.from) {
    path.fail("`warm_up` and `cool_down` leave nothing of the " + readable_seconds(in_seconds(to - from)) +
              " over which the jobs are submitted");
  }
  return window;
}

/// Whether any figure depends on how long the trace is.
bool has_time_base(const config::Scenario& scenario) {
  const config::Workload& workload = scenario.workload();
  return scenario.has_window() || workload.resample() || workload.load() != 1 || !workload.loads().empty() ||
         workload.compress() != 1;
}

/// By ask, or empty.
std::vector<double> load_factors(const config::Workload& workload, const Trace& trace) {
  std::vector<double> factors;
  if (workload.loads().empty()) return factors;
  for (const Ask& ask : trace.asks) {
    const auto load = std::ranges::find_if(workload.loads(), [&](const config::Workload::Load& one) {
      return (!one.has_partition() || one.partition() == trace.names[ask.partition]) &&
             (!one.has_accelerated() || one.accelerated() == (ask.accelerators != 0));
    });
    if (factors.emplace_back(load != workload.loads().end() ? load->factor() : 1) * workload.load() > kMostLoad)
      FieldPath("workload.loads").fail("a `factor` times `load` is at most 1,000");
  }
  return factors;
}

/// Resamples and grows the jobs, and finds the window on them.
void shape_demand(const config::Scenario& scenario, Prepared& prepared) {
  const config::Workload& workload = scenario.workload();
  if (workload.load() == 0 || workload.load() > kMostLoad)
    FieldPath("workload.load").fail("`load` is above 0, and at most 1,000");
  if (workload.compress() < 1) FieldPath("workload.compress").fail("`compress` is at least 1");
  if (!has_time_base(scenario)) return;
  Trace& trace = prepared.trace;
  const auto [complete, last] = time_base_of(trace);
  const Time from = complete < last ? std::max(complete, Time()) : Time();
  const Resampling resampling{workload.resample(), workload.load(), scenario.seed(), load_factors(workload, trace)};
  FieldPath("workload.load").blame([&] { resample(trace, from, resampling); });
  compress_arrivals(trace, from, workload.compress());
  if (scenario.has_window())
    prepared.window =
        build_window(scenario.window(), from, from + from_seconds(in_seconds(last - from) / workload.compress()));
}

/// What the site has recorded is simply out of reach of a trace without dates, but a date that was typed is a mistake.
void refuse_dates(const config::Platform& platform) {
  const auto refuse = [](const FieldPath& path, const std::string& text) {
    if (is_date(text)) path.fail("the trace has no dates; give a length of time, such as \"3d\"");
  };
  const auto refuse_either = [&](const FieldPath& path, const auto& dated) {
    if (!platform.has_learned() || !has_learned_from(dated)) refuse(path / "from", dated.from());
    if (!platform.has_learned() || !has_learned_until(dated)) refuse(path / "until", dated.until());
  };
  for (const config::Reservation& reservation : platform.reservations()) {
    if (!reservation.recorded())
      refuse(FieldPath("platform.reservations") / reservation.name() / "start", reservation.start());
  }
  for (int i = 0; i < platform.outages_size(); ++i) {
    if (!platform.outages(i).recorded())
      refuse_either(FieldPath("platform.outages").element("", i), platform.outages(i));
  }
  for (const config::NodeType& type : platform.node_types())
    refuse_either(FieldPath("platform.node_types") / type.name(), type);
  for (const config::Limit& limit : platform.limits())
    refuse_either(FieldPath("platform.limits") / limit.name(), limit);
}

/// Requires that the jobs are tagged.
void use_timings(const config::Projection& description, const Models& models, Prepared& prepared) {
  Trace& trace = prepared.trace;
  std::vector<const Platform*> sites{&prepared.platform};
  if (prepared.recorded_on) sites.push_back(&*prepared.recorded_on);
  prepared.own_speedups = speedups_in(description, sites, models, trace.findings);
  for (const std::string& code : timed_codes(description, models)) {
    const NameId app = trace.names.intern(code);
    if (std::ranges::none_of(trace.jobs, [&](const Job& job) { return job.app == app; }))
      trace.findings.warn(Finding::Code::kTimingsUnused, {}, {code});
  }
}

/// Finds where each job ran, and what that shows of the site's own GPUs.
void locate(const config::Scenario& scenario, const Models& models, const Platform& recorded_on, Prepared& prepared) {
  Trace& trace = prepared.trace;
  locate_jobs(trace, recorded_on);
  if (scenario.projection().site_speeds()) {
    std::ranges::move(speedups_at_site(trace, recorded_on, models, trace.findings),
                      std::back_inserter(prepared.own_speedups));
  }
  const size_t drawn = scenario.projection().draws_origins() ? draw_locations(trace, recorded_on, scenario.seed()) : 0;
  if (drawn > 0) trace.findings.note(Finding::Code::kOriginsDrawn, {static_cast<double>(drawn)});
}

/// Readies the trace for projection.
void annotate(const config::Scenario& scenario, const Models& models, Purpose purpose, Prepared& prepared) {
  const config::Workload& workload = scenario.workload();
  Trace& trace = prepared.trace;
  const Platform& recorded_on = prepared.site_of_record();
  const bool is_replay = purpose == Purpose::kReplay;
  if (is_replay && workload.has_opens_at()) {
    trace.move_zero_to(FieldPath("workload.opens_at").blame([&] { return time_in(trace, workload.opens_at()); }));
    open_attempts_at_zero(trace);
  }
  if (!workload.has_profile()) {
    if (is_replay && has_time_base(scenario) && !workload.keep_gaps()) {
      // Every variant of a study must have the same jobs, so this goes by the site that they were recorded on.
      const config::Platform& own = prepared.recorded_on ? workload.recorded_on() : scenario.platform();
      if (own.has_learned() && trace.origin && !workload.has_opens_at())
        keep_jobs_of_latest_site(own, recorded_on, trace);
      remove_strays_and_gaps(trace);
    }
    key_owners(trace);
  }
  if (scenario.platform().has_learned() && (!trace.origin || (is_replay && has_time_base(scenario))))
    take_latest_site(scenario.platform(), prepared.platform, trace.findings);
  KnownApplications known{names_of(models.applications()), timed_codes(scenario.projection(), models)};
  if (const auto& classes = workload.tagging().draw().classes(); workload.tagging().has_draw())
    known.drawn = FieldPath("workload.tagging.draw").blame([&] {
      return measured_gpu_codes({classes.begin(), classes.end()});
    });
  tag_jobs(trace, workload.tagging(), FieldPath("workload.tagging"), known, scenario.seed());
  name_granted_models(trace, recorded_on);
  if (!is_replay) return;
  give_checkpoints(trace, workload.checkpoints(), FieldPath("workload.checkpoints"));
  read_grants(trace, recorded_on);
  use_timings(scenario.projection(), models, prepared);
  if (changes_pace(scenario.projection(), prepared.platform, recorded_on))
    locate(scenario, models, recorded_on, prepared);
  shape_demand(scenario, prepared);
  if (trace.origin) return;
  refuse_dates(scenario.platform());
  if (std::ranges::any_of(scenario.platform().outages(), &config::Outage::recorded) ||
      std::ranges::any_of(scenario.platform().reservations(), &config::Reservation::recorded))
    prepared.platform.unmodelled.emplace_back("the recorded events and reservations, as the trace has no dates");
}

/// Finds the jobs that really ran and that their own site refuses, and projects again with those let through.
void excuse_jobs_that_ran(const Models& models, ProjectionSettings settings, Prepared& prepared) {
  const Trace& trace = prepared.trace;
  const auto has_run = [&](const auto& rejection) {
    const Job& job = trace.jobs[rejection.first];
    return job.recorded_start != kNever && trace.ask_of(job).wording != Wording::kPlain;
  };
  const Platform& own_site = prepared.site_of_record();
  if (!own_site.is_imported || std::ranges::none_of(prepared.projected.rejections, has_run)) return;
  const Projected refused = prepared.recorded_on ? project(trace, own_site, models, {.admission = settings.admission})
                                                 : std::move(prepared.projected);
  for (const auto& rejection : refused.rejections) {
    if (has_run(rejection)) settings.excused.push_back(rejection.first);
  }
  if (prepared.recorded_on && settings.excused.empty()) return;
  prepared.projected = project(trace, prepared.platform, models, std::move(settings));
  const Requests& requests = prepared.projected.jobs.requests;
  for (const auto& rejection : refused.rejections) {
    if (has_run(rejection) && requests.jobs[rejection.first].has_options())
      prepared.projected.excused.add(refused.reasons[rejection.second], trace.id_of(trace.jobs[rejection.first]));
  }
}

Prepared prepare_platforms(const config::Scenario& message) {
  const config::Workload& workload = message.workload();
  const std::optional<config::Platform> remedied = remedied_site(message);
  Prepared prepared{.platform = build_platform(remedied ? *remedied : message.platform(), FieldPath("platform")),
                    .assumed_limit = static_cast<AssumedLimit>(workload.assumed_limit()),
                    .unknown_work = static_cast<UnknownWork>(message.projection().unknown_work()),
                    .seed = message.seed()};
  for (const double percentile : message.percentiles()) {
    if (percentile == 0 || percentile > 100) FieldPath("percentiles").fail("a percentile is above 0, and at most 100");
    if (std::ranges::count(prepared.percentiles, percentile) > 0) FieldPath("percentiles").fail("one is given twice");
    prepared.percentiles.push_back(percentile);
  }
  refuse_unheeded(prepared.platform.scheduler, FieldPath("platform.scheduler"));
  if (workload.has_recorded_on()) {
    prepared.recorded_on = build_platform(workload.recorded_on(), FieldPath("workload.recorded_on"));
    if (prepared.recorded_on->is_pool != prepared.platform.is_pool)
      throw InputError("a pool has no hardware to project from or to");
  }
  if (const double idle = idle_power_of(prepared.platform); prepared.platform.energy.power_cap <= idle) {
    FieldPath("platform.energy.power_cap_kw")
        .fail("the cap is below the " + readable(idle / 1e3) + " kW that the nodes draw when idle");
  }
  group_by_speed(message.projection(), prepared.platform);
  if (message.projection().has_response())
    prepared.response =
        build_response(message.projection().response(), FieldPath("projection.response"), prepared.platform);
  return prepared;
}

}  // namespace

History load_history(const LoadedScenario& scenario) {
  const config::Workload& workload = scenario.message.workload();
  if (workload.trace().empty()) throw InputError("there are no jobs to replay; give --trace, or `tercel generate` one");
  History history = scenario.locations.explain([&] {
    return read_history({workload.trace().begin(), workload.trace().end()}, workload.reading(),
                        FieldPath("workload.reading"),
                        scenario.message.anonymise() ? &scenario.key.pseudonyms() : nullptr);
  });
  const std::vector<std::string>& hashes = history.trace.hashes;
  if (!scenario.expected_trace_hashes.empty() && hashes != scenario.expected_trace_hashes) {
    const auto changed = std::ranges::mismatch(hashes, scenario.expected_trace_hashes).in1 - hashes.begin();
    throw InputError(
        workload.trace(std::min(static_cast<int>(changed), workload.trace_size() - 1)),
        "has changed since the manifest was written; to replay it as it is, add --set workload.trace=PATH");
  }
  return history;
}

Trace load_trace(const LoadedScenario& scenario, Purpose purpose, std::optional<History> history) {
  Trace trace = scenario.locations.explain([&] { return read_jobs(scenario, purpose, history); });
  const config::Workload& workload = scenario.message.workload();
  if (!workload.has_telemetry()) return trace;
  trace.telemetry_hash = join_telemetry(trace, workload.telemetry());
  if (!scenario.expected_telemetry_hash.empty() && trace.telemetry_hash != scenario.expected_telemetry_hash) {
    throw InputError(workload.telemetry(),
                     "has changed since the manifest was written; to use it, add --set workload.telemetry=PATH");
  }
  return trace;
}

Prepared prepare(const LoadedScenario& scenario, Purpose purpose, std::optional<History> history) {
  return scenario.locations.explain([&] {
    const ModelLibrary library(scenario.message.models(), FieldPath("models"));
    return prepare(scenario, purpose, library.models,
                   [&] { return load_trace(scenario, purpose, std::move(history)); });
  });
}

Prepared prepare(const LoadedScenario& scenario, Purpose purpose, const Models& models,
                 const std::function<Trace()>& trace) {
  return scenario.locations.explain([&] {
    const config::Scenario& message = scenario.message;
    const bool is_replay = purpose == Purpose::kReplay;
    Prepared prepared = prepare_platforms(message);
    ProjectionSettings settings{.admission = {prepared.assumed_limit, is_replay},
                                .recorded_on = prepared.recorded_on ? &*prepared.recorded_on : nullptr,
                                .seed = message.seed(),
                                .has_opening = message.workload().has_opens_at() && is_replay};
    read_mappings(message.projection(), prepared.platform, settings);
    prepared.trace = trace();
    if (!prepared.trace.anonymised_with.empty() && !message.anonymise() && !message.platform().accounts().empty())
      throw InputError("the trace is anonymised, so its names match none of the platform's accounts; add --anonymise");
    annotate(message, models, purpose, prepared);
    if (is_replay) apply_remedies(message.workload(), prepared);
    settings.is_within_site = changes_pace(message.projection(), prepared.platform, prepared.site_of_record());
    settings.knows_built_in_codes = message.workload().tagging().built_in();
    settings.reshaping.own_speedups = prepared.own_speedups;
    note_unused_mappings(settings, prepared.trace);
    if (message.contention().enabled() && is_replay)
      prepare_contention(message.contention(), models, settings, prepared);
    if (is_replay) read_changes(message.projection(), prepared.platform, models, prepared.trace, settings);
    if (is_replay && prepared.response) settings.response = &*prepared.response;
    if (is_replay && message.workload().has_adaptation())
      adapt_users(message.workload().adaptation(), models, settings, prepared);
    if (is_replay && message.workload().feedback()) {
      prepared.projected = project(prepared.trace, prepared.platform, models, settings);
      apply_feedback(prepared);
    }
    prepared.projected = project(prepared.trace, prepared.platform, models, settings);
    if (message.workload().excuse_jobs_that_ran()) excuse_jobs_that_ran(models, std::move(settings), prepared);
    return prepared;
  });
}

}  // namespace tercel
