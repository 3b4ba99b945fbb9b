#include "sim/studies/price/resource_figures.h"

#include <cmath>

namespace tercel {
namespace {

using enum Unit;

struct SideSums {
  /// Of the jobs that are submitted in the window, in the resource's units.
  double hours = 0;
  double queued_by_hours = 0;
  /// Within the window.
  Totals held_hours{};
  double charge = 0;
  double joules_above_idle = 0;
};

void add_side(const Run& run, Response::Side side, const SideSums& sums, StudyRow& row) {
  const Platform& platform = run.prepared.platform;
  const PricedResource& resource = run.prepared.response->sides.at(side);
  Totals capacity{};
  double idle_watts = 0;
  for (size_t i = 0; i < platform.node_types.size(); ++i) {
    const NodeType& type = platform.node_types[i];
    if (!resource.node_types[i]) continue;
    std::ranges::transform(capacity, totals_of(type.capacity, type.count), capacity.begin(), std::plus());
    idle_watts += type.count * type.idle_power * share_of_node(resource, type);
    for (const Accelerators& group : type.accelerators) {
      if (!resource.shares_nodes || group.resource == resource.resource)
        idle_watts += type.count * group.count * group.device.idle_power;
    }
  }
  const Duration length = run.window().length();
  const auto share_held = [&](int part) { return sums.held_hours.at(part) / capacity.at(part) / in_hours(length); };
  // Jobs that share a node may each hold most of a different part, so their shares of it cannot be added.
  const double utilisation = resource.resource < 0 ? share_held(kCores)
                             : resource.per == PricedResource::Per::kDevice
                                 ? share_held(resource.resource)
                                 : std::max(share_held(kCores), share_held(resource.resource));
  const auto add = [&](const std::string& key, const std::string& label, Unit unit, double value) {
    add_figure(row, kSidePrefixes.at(side) + key, resource.label + ": " + label, unit, value);
  };
  add("hours", "hours", kHours, sums.hours);
  add("queued_s", "wait", kSeconds, sums.queued_by_hours / sums.hours);
  add("utilisation", "utilisation", kShare, utilisation);
  add("revenue", "revenue", kCharge, sums.charge);
  add("billed_hours", "billed hours", kHours, sums.charge / hourly_price(platform, resource));
  double idle_joules = idle_watts * in_seconds(length);
  for (const Unpowered& time : run.unpowered) {
    if (resource.node_types[time.type - platform.node_types.data()])
      idle_joules -= time.joules_in(run.window()) * share_of_node(resource, *time.type);
  }
  add("energy_j", "energy", kJoules, sums.joules_above_idle + std::max(0.0, idle_joules));
}

void add_comparisons(const Run& run, StudyRow& row) {
  const Projected& projected = run.prepared.projected;
  std::array<double, 2> hours{};
  double guessed = 0;
  // The models err alike for the jobs of one application, and independently for different ones.
  std::map<NameId, double> error_by_app;
  for (const Projected::Comparison& comparison : projected.comparisons) {
    if (!run.counts({.job = comparison.job})) continue;
    for (const int side : {0, 1}) hours.at(side) += comparison.hours.at(side);
    const AppSource source = projected.as_recorded[comparison.job].source;
    const double own = comparison.hours[Response::kReference];
    guessed += is_guess(source) ? own : 0;
    error_by_app[source == AppSource::kLeaning ? kNoName : run.prepared.trace.jobs[comparison.job].app] +=
        own * comparison.spread;
  }
  double error = 0;
  for (const auto& [app, part] : error_by_app) error = std::hypot(error, part);
  add_figure(row, "both_priced_hours", "Priced hours of jobs that can run on both", kHours, hours[Response::kPriced]);
  add_figure(row, "both_reference_hours", "Their reference hours", kHours, hours[Response::kReference]);
  add_figure(row, "both_guessed_share", "Of those, by a guess at the application", kShare,
             guessed / hours[Response::kReference]);
  add_figure(row, "both_spread", "The models' spread for them", kRatio, error / hours[Response::kReference]);
}

}  // namespace

double share_of_node(const PricedResource& resource, const NodeType& type) {
  if (!resource.shares_nodes) return 1;
  double all = 0;
  for (const Accelerators& group : type.accelerators) all += group.count * group.device.tdp;
  const Accelerators& own = *type.accelerators_of(resource.resource);
  return own.count * own.device.tdp / all;
}

void ResourceMeter::add_figures(const Run& run, StudyRow& row) {
  const Response& response = run.prepared.response.value();
  std::array<SideSums, 2> sides;
  double moved = 0;
  double billed_zero = 0;
  for (const Entry& entry : run.books.entries) {
    const auto side = entry.ran() ? response.side_of(run.shape_of(entry), entry.held->node_type) : std::nullopt;
    if (!side) continue;
    SideSums& sums = sides.at(*side);
    const Shape& shape = run.shape_of(entry);
    const NodeType& type = run.prepared.platform.node_types[entry.held->node_type];
    const double hours = in_hours(entry.length) * response.sides.at(*side).units_of(shape, type);
    const double share = run.share_in_window(entry);
    const Totals held = shape.total_on(type.capacity);
    for (int i = 0; i < kResourceCount; ++i) sums.held_hours.at(i) += share * in_hours(entry.length) * held.at(i);
    sums.charge += share * entry.charge;
    sums.joules_above_idle += share * (entry.joules - entry.held->idle_watts * in_seconds(entry.length));
    if (!run.counts(entry)) continue;
    sums.hours += hours;
    sums.queued_by_hours += hours * in_seconds(entry.queued);
    billed_zero += entry.held->billing == 0 && run.prepared.platform.tariff.is_slurms() ? 1 : 0;
    moved += entry.is_last && shape.is_elsewhere ? 1 : 0;
  }
  for (const Response::Side side : {Response::kPriced, Response::kReference}) add_side(run, side, sides.at(side), row);
  add_comparisons(run, row);
  add_figure(row, "jobs_billed_zero", "Jobs that Slurm bills zero", kCount, billed_zero);
  add_figure(row, "jobs_moved", "Jobs that moved", kCount, moved);
  add_figure(row, "budgets_run_out", "Budgets that ran out", kCount, static_cast<double>(run.exhausted_budgets.size()));
}

}  // namespace tercel
