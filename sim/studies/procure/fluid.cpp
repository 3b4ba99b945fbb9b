#include "sim/studies/procure/fluid.h"

#include "sim/studies/costs.h"

namespace tercel {
namespace {

/// Assumed: what backfilling keeps busy of a machine that has a queue.
constexpr double kUsableShare = 0.92;
/// Assumed: waits go as this power of the load.
constexpr double kWaitExponent = 4;

}  // namespace

Fluid::Fluid(const Market& market, const Bid& bid, const Prepared& prepared) : market_(market) {
  // The platform has the bid's items in their order.
  std::vector<size_t> items;
  for (size_t i = 0; i < bid.counts.size(); ++i) {
    if (bid.counts[i] > 0) items.push_back(i);
  }
  const Jobs& jobs = prepared.projected.jobs;
  std::map<std::tuple<ShapeId, ShapeId, OptionId, NameId, int>, Class> by_shapes;
  for (JobId id = 0; id < jobs.requests.jobs.size(); ++id) {
    const Request& request = jobs.requests.jobs[id];
    if (request.first_option == request.end_option || !prepared.window->contains(request.submit) ||
        jobs.records[request.first_option].never_starts)
      continue;
    add_job(prepared, id, items,
            by_shapes[{jobs.requests.options[request.first_option].shape,
                       jobs.requests.options[request.end_option - 1].shape, request.end_option - request.first_option,
                       prepared.trace.jobs[id].app, prepared.projected.as_recorded[id].node_type}]);
  }
  for (const auto& [place, spread] : prepared.projected.spreads)
    projects_unknown_work_ = projects_unknown_work_ || (place.first == kNoName && spread > 0);
  std::map<std::pair<int, std::vector<size_t>>, Class> merged;
  for (const auto& [key, one] : by_shapes) {
    applications_.insert(prepared.trace.names[std::get<3>(key)]);
    std::vector<size_t> places(one.places.size());
    std::ranges::transform(one.places, places.begin(), &Place::item);
    const auto [found, is_new] = merged.try_emplace({one.recorded_type, places}, one);
    for (size_t i = 0; i < places.size() && !is_new; ++i) {
      for (const auto part : {&Place::as_recorded, &Place::projected, &Place::spread})
        found->second.places[i].*part += one.places[i].*part;
    }
    found->second.work += is_new ? 0 : one.work;
    found->second.fixed_work += is_new ? 0 : one.fixed_work;
  }
  for (auto& [key, one] : merged) classes_.push_back(std::move(one));
}

void Fluid::add_job(const Prepared& prepared, JobId id, std::span<const size_t> items, Class& to) const {
  const Projected& projected = prepared.projected;
  const Projected::AsRecorded& recorded = projected.as_recorded[id];
  const Job& job = prepared.trace.jobs[id];
  const double window = in_hours(prepared.window->length());
  to.recorded_type = recorded.node_type;
  to.work += recorded.weight * in_hours(job.runtime) / window;
  const Request& request = projected.jobs.requests.jobs[id];
  if (projected.jobs.records[request.first_option].keeps_length)
    to.fixed_work += recorded.weight * in_hours(job.runtime) / window;
  for (size_t index = 0; index < items.size(); ++index) {
    const NodeType& type = prepared.platform.node_types[index];
    for (OptionId option = request.first_option; option < request.end_option; ++option) {
      const Shape& shape = projected.jobs.requests.shape_of(option);
      if (!shape.eligible.has_any_of(type.first, type.count)) continue;
      auto place = std::ranges::find(to.places, items[index], &Place::item);
      if (place == to.places.end()) place = to.places.insert(place, {items[index]});
      const Record& record = projected.jobs.records[option];
      const double nodes = largest_share(totals_of(shape.held_on(type.capacity), shape.nodes), type.capacity) *
                           in_hours(record.runtime) / window;
      const auto spread =
          projected.spreads.find({recorded.source != AppSource::kNone ? job.app : kNoName, static_cast<int>(index)});
      const bool follows_speed =
          record.is_projected && !record.keeps_length && market_.items()[items[index]].offer != nullptr;
      (follows_speed ? place->projected : place->as_recorded) += nodes;
      if (follows_speed && spread != projected.spreads.end()) place->spread += nodes * spread->second;
      break;
    }
  }
}

Fluid::Flow Fluid::flow(const Bid& bid, const World& world, double load) const {
  const size_t items = bid.counts.size();
  Flow flow{std::vector<double>(world.weights.size()), std::vector<double>(items)};
  // Each class is there twice: its users who have ported, and the others.
  std::vector<double> left(2 * classes_.size());
  for (size_t i = 0; i < left.size(); ++i) left[i] = load * (i % 2 == 0 ? world.ported_share : 1 - world.ported_share);
  std::vector<double> room(items);
  for (size_t i = 0; i < items; ++i) room[i] = kUsableShare * bid.counts[i];
  const auto nodes_for = [&](const Place& place) {
    return std::max(place.as_recorded + place.projected / world.speeds[place.item], 1e-12);
  };
  // Calls `visit` with each place that has room, and the share of what is left of the class that is offered to it.
  const auto offer = [&](size_t i, auto visit) {
    const auto pull = [&](const Place& place) {
      return i % 2 == 1 && market_.items()[place.item].needs_port ? 0 : room[place.item] / nodes_for(place);
    };
    double all = 0;
    for (const Place& place : classes_[i / 2].places) all += pull(place);
    for (const Place& place : classes_[i / 2].places) {
      if (pull(place) > 0) visit(place, pull(place) / all);
    }
  };
  // Each round fills a node type, or is the last.
  for (bool has_filled = true; std::exchange(has_filled, false);) {
    std::vector<double> wanted(items);
    for (size_t i = 0; i < left.size(); ++i)
      offer(i, [&](const Place& place, double share) { wanted[place.item] += left[i] * share * nodes_for(place); });
    for (size_t i = 0; i < left.size(); ++i) {
      double served = 0;
      offer(i, [&](const Place& place, double share) {
        served += left[i] * share * (wanted[place.item] > room[place.item] ? room[place.item] / wanted[place.item] : 1);
      });
      flow.work[classes_[i / 2].recorded_type] += served * classes_[i / 2].work;
      left[i] = std::max(0.0, left[i] - served);
    }
    for (size_t i = 0; i < items; ++i) {
      has_filled = has_filled || wanted[i] > room[i];
      flow.busy[i] += std::min(wanted[i], room[i]);
      room[i] -= std::min(wanted[i], room[i]);
    }
  }
  for (const Class& one : classes_) flow.asked += load * one.work * world.weights[one.recorded_type];
  for (size_t i = 0; i < flow.work.size(); ++i) flow.done += flow.work[i] * world.weights[i];
  return flow;
}

Yearly Fluid::yearly(const Bid& bid, const World& world, double load) const {
  const Flow now = flow(bid, world, load);
  Yearly yearly(kFirstHours + now.work.size());
  for (size_t i = 0; i < bid.counts.size(); ++i) {
    const Item& item = market_.items()[i];
    const double joules =
        (bid.counts[i] * item.idle_watts + now.busy[i] * (item.modelled_watts - item.idle_watts)) * kHoursInYear * 3600;
    yearly[kSiteJoules] += joules;
    if (item.offer == nullptr) continue;
    yearly[kNewJoules] += joules;
    yearly[kNewNodeHours] += now.busy[i] * kHoursInYear;
  }
  for (size_t i = 0; i < now.work.size(); ++i) yearly[kFirstHours + i] = now.work[i] * kHoursInYear;
  yearly[kUnmetShare] = now.asked > 0 ? 1 - now.done / now.asked : 0;
  if (market_.purchase().objective() == config::Purchase::LEAST_WAIT)
    yearly[kQueuedSeconds] = std::pow(now.asked / flow(bid, world, 1000 * load).done, kWaitExponent);
  return yearly;
}

double Fluid::saturating_load(const Bid& bid, const World& world) const {
  constexpr double kMostLoad = 1000;
  const double most = flow(bid, world, kMostLoad).done;
  double load = 1;
  while (load < kMostLoad && flow(bid, world, load).done < 0.9 * most) load *= 1.25;
  return load;
}

double Fluid::share_of(const std::function<double(const Class&)>& part) const {
  double all = 0;
  double some = 0;
  for (const Class& one : classes_) {
    all += one.work * market_.weights()[one.recorded_type].second;
    some += part(one) * market_.weights()[one.recorded_type].second;
  }
  return some / all;
}

double Fluid::reach_of(const Bid& bid) const {
  const auto is_new = [&](const Place& place) {
    return place.item >= market_.own_items() && bid.counts[place.item] > 0;
  };
  return share_of([&](const Class& one) { return std::ranges::any_of(one.places, is_new) ? one.work : 0; });
}

double Fluid::fixed_share() const { return share_of(&Class::fixed_work); }

double Fluid::spread_of(size_t item) const {
  double nodes = 0;
  double spread = 0;
  for (const Class& one : classes_) {
    for (const Place& place : one.places) {
      nodes += place.item == item ? place.projected : 0;
      spread += place.item == item ? place.spread : 0;
    }
  }
  return nodes > 0 ? spread / nodes : 0;
}

}  // namespace tercel
