#include "sim/studies/tariff/same_work.h"

#include "base/random.h"

namespace tercel {
namespace {

/// The site with one partition, of that class alone, and no rule that would refuse a job.
LoadedScenario site_of_one(const LoadedScenario& site, const PriceClass& hardware) {
  LoadedScenario scenario = site;
  const config::Platform& whole = site.message.platform();
  config::Workload& workload = *scenario.message.mutable_workload();
  if (!workload.has_recorded_on()) *workload.mutable_recorded_on() = whole;
  workload.set_excuse_jobs_that_ran(false);
  workload.set_keep_gaps(true);
  workload.clear_feedback();
  workload.clear_adaptation();
  scenario.message.clear_contention();
  config::Platform& platform = *scenario.message.mutable_platform() = {};
  *platform.mutable_devices() = whole.devices();
  *platform.mutable_node_types() = whole.node_types();
  *platform.mutable_qos() = whole.qos();
  *platform.mutable_fabric() = whole.fabric();
  for (config::Qos& qos : *platform.mutable_qos()) {
    qos.clear_preempts();
    qos.clear_preemptible();
  }
  config::Partition& partition = *platform.add_partitions();
  partition.set_name("any");
  partition.add_nodes()->set_type(whole.node_types(hardware.node_type).name());
  platform.mutable_node_types(hardware.node_type)->set_stands_in(true);
  config::Projection& projection = *scenario.message.mutable_projection();
  projection.clear_partitions();
  projection.clear_moves();
  projection.clear_reroutes();
  projection.clear_restrictions();
  projection.clear_response();
  projection.set_within_site(true);
  // A job that would keep its length does more work on faster hardware, so here it counts at that speed too.
  projection.set_fixed_states("");
  projection.set_interactive("");
  complete(scenario);
  return scenario;
}

/// As it would be billed in the class's main partition.
Usage usage_in(const Prepared& prepared, OptionId option, const PriceClass& hardware) {
  Usage usage = first_usage(prepared.platform, prepared.projected.jobs.requests.shape_of(option));
  for (Usage::Part& part : usage.parts) part.held[kGpus] *= std::exchange(part.gpu_size, 1);
  return {.partition = hardware.partition, .nodes = usage.nodes, .parts = usage.parts};
}

std::optional<OptionId> option_of(const Prepared& prepared, JobId job) {
  const Request request = prepared.projected.jobs.requests.jobs[job];
  if (!request.has_options() || prepared.projected.jobs.records[request.first_option].never_starts) return std::nullopt;
  return request.first_option;
}

double spread_at(const Prepared& prepared, OptionId option) {
  const Speedup* speedup = prepared.speedup_of(option);
  return speedup != nullptr ? speedup->spread : 0;
}

}  // namespace

SameWork::SameWork(const LoadedScenario& site, const BilledHistory& history, Runner& runner)
    : pairs_(history.classes.size()), speeds_(history.classes.size()), evidence_(history.classes.size()) {
  const std::vector<PriceClass>& classes = history.classes;
  for (const PriceClass& hardware : classes) {
    const auto use_of = [&](const PriceClass& other) {
      return other.has_gpus == hardware.has_gpus ? other.held_hours : -1;
    };
    references_.push_back(std::ranges::max_element(classes, {}, use_of)->leader);
  }
  const auto projected_on = [&](const PriceClass& hardware) {
    const LoadedScenario scenario = site_of_one(site, hardware);
    return prepare(scenario, Purpose::kReplay, runner.models_of(site), [&] { return runner.trace_of(site); });
  };
  std::map<int, Prepared> on_references;
  double compared = 0;
  for (int i = 0; i < std::ssize(classes); ++i) {
    const int reference = references_[i];
    if (i == reference) speeds_[i] = {1};
    if (i == reference || classes[i].leader != i || classes[i].partition < 0 || classes[reference].partition < 0)
      continue;
    if (!on_references.contains(reference)) on_references.emplace(reference, projected_on(classes[reference]));
    const Prepared& there = on_references.at(reference);
    const Prepared here = projected_on(classes[i]);
    std::map<std::tuple<ShapeId, ShapeId, NameId>, size_t> known;
    // The models err alike for the jobs of one application, and independently for different ones.
    std::map<NameId, double> error_by_app;
    std::array<double, 2> unit_hours{};
    std::map<SpeedEvidence, double> by_evidence{{SpeedEvidence::kRule, 0}};
    for (JobId job = 0; job < here.trace.jobs.size(); ++job) {
      const auto own = option_of(here, job);
      const auto other = option_of(there, job);
      const Projected::AsRecorded& recorded = here.projected.as_recorded[job];
      if (!own || !other || (recorded.gpus > 0) != classes[i].has_gpus) continue;
      const NameId app = is_guess(recorded.source) ? kNoName : here.trace.jobs[job].app;
      const auto [index, is_new] = known.try_emplace(
          {here.projected.jobs.requests.options[*own].shape, there.projected.jobs.requests.options[*other].shape, app},
          pairs_[i].size());
      if (is_new)
        pairs_[i].push_back({{usage_in(here, *own, classes[i]), usage_in(there, *other, classes[reference])}});
      Pair& pair = pairs_[i][index->second];
      const std::array lengths{in_hours(here.projected.jobs.records[*own].runtime),
                               in_hours(there.projected.jobs.records[*other].runtime)};
      for (const int side : {0, 1}) {
        pair.hours.at(side) += lengths.at(side);
        unit_hours.at(side) += lengths.at(side) * classes[i].units_in(pair.usages.at(side));
      }
      const double weight = lengths[1] * classes[i].units_in(pair.usages[1]);
      for (const Speedup* speedup : {here.speedup_of(*own), there.speedup_of(*other)}) {
        if (speedup != nullptr) by_evidence[speedup->evidence] += weight;
      }
      error_by_app[app] += weight * std::max(spread_at(here, *own), spread_at(there, *other));
      guessed_share += app == kNoName ? in_hours(here.trace.jobs[job].runtime) * recorded.weight : 0;
      compared += in_hours(here.trace.jobs[job].runtime) * recorded.weight;
    }
    evidence_[i] = std::ranges::max_element(by_evidence, {}, [](const auto& one) { return one.second; })->first;
    double error = 0;
    for (const auto& [app, part] : error_by_app) error = std::hypot(error, part);
    const double speed = unit_hours[1] / unit_hours[0];
    const double factor = std::exp(kDeviationsIn95Percent * error / unit_hours[1] / kDeviationsIn80Percent);
    speeds_[i] = {speed, speed / factor, speed * factor};
  }
  if (compared > 0) guessed_share /= compared;
}

double SameWork::bill_ratio(int price_class, const Platform& platform, bool is_exact) const {
  if (price_class == references_[price_class]) return 1;
  std::array<double, 2> totals{};
  for (const Pair& pair : pairs_[price_class]) {
    for (const int side : {0, 1})
      totals.at(side) += pair.hours.at(side) * Charger(platform, pair.usages.at(side)).hourly_charge(!is_exact);
  }
  return totals[0] / totals[1];
}

std::array<double, 2> SameWork::spread_of(int price_class, const Platform& platform) const {
  std::vector<std::pair<double, double>> ratios;
  for (const Pair& pair : pairs_[price_class]) {
    const auto bill = [&](int side) {
      return pair.hours.at(side) * Charger(platform, pair.usages.at(side)).hourly_charge(true);
    };
    ratios.emplace_back(bill(0) / bill(1), bill(1));
  }
  return middle_four_fifths(std::move(ratios));
}

}  // namespace tercel
