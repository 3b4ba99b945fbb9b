#include "sim/projection/reshape.h"

#include "models/offload.h"

namespace tercel {
namespace {

const char* const kLacksMemory = "it does not fit in memory";

/// Assumed: the 80% interval of unknown work's time on another device is a factor of 1.3 either way.
constexpr double kSpreadOfUnknown = 0.26;

bool is_ported(const Origin& origin, const Device& device) {
  return origin.app != nullptr && std::ranges::count(origin.app->ported_to, device.kind) > 0;
}

double unknown_ratio(UnknownWork rule, const Hardware& from, const Hardware& to) {
  if (rule == UnknownWork::kUnchanged) return 1;
  // FP32 is the one arithmetic rate that every device has.
  const auto speed = rule == UnknownWork::kBandwidth ? &Device::bandwidth : &Device::fp32;
  return from.devices() * (from.device().*speed) / (to.devices() * (to.device().*speed));
}

void note_activity(const Prediction& prediction, Offer& offer) {
  offer.record.network_share = static_cast<float>(prediction.network_share);
  offer.record.host_link_share = static_cast<float>(prediction.host_link_share);
  offer.record.device_watts = static_cast<float>(prediction.device_watts);
}

}  // namespace

Hardware hardware_of(const Platform& platform, const Shape& shape, const NodeType& type) {
  for (const Accelerators& group : type.accelerators) {
    if (shape.asked[group.resource] > 0)
      return {&type, &platform.fabric, &group, shape.nodes, shape.asked[group.resource]};
  }
  return {&type, &platform.fabric, nullptr, shape.nodes, shape.asked[kCores]};
}

Origin Reshaper::origin_of(const Hardware& hardware, double memory, const Application* app, double size) const {
  Origin origin{hardware, memory};
  if (app == nullptr) return origin;
  const Prediction least = models_.predict(*app, {1}, hardware);
  if (!least.is_feasible() && !least.lacks_memory) return origin;
  origin.app = app;
  origin.is_size_inferred = size == 0;
  if (origin.is_size_inferred) {
    const double share_of_nodes =
        hardware.accelerators != nullptr ? 1 : hardware.amount / hardware.nodes / hardware.type->capacity[kCores];
    const double filled = rules_.assumed_memory_share * share_of_nodes * hardware.memory();
    size = break_even(1, 1e15, [&](double tried) {
             return models_.predict(*app, {tried}, hardware).footprint >= filled;
           }).value_or(1);
  }
  origin.size = size;
  origin.prediction = models_.predict(*app, {size}, hardware);
  return origin;
}

void Reshaper::describe(const Origin& origin, Offer& offer) const {
  if (origin.app != nullptr) note_activity(origin.prediction, offer);
}

void Reshaper::check_fit(const Origin& origin, Offer& offer) const {
  if (!offer.shape.value || origin.hardware.accelerators == nullptr) return;
  const NodeType& type = platform_.type_of(admission_.shape(*offer.shape.value).eligible.first());
  if (has_same_hardware(type, *origin.hardware.type)) return;
  const Offer there = timed(origin, offer, type);
  offer.shape = there.shape;
  offer.device_memory = there.device_memory;
}

Demand Reshaper::reshaped(const Origin& origin, Demand demand, const NodeType& type, const Partition& partition) const {
  const Hardware& from = origin.hardware;
  const int resource = from.accelerators != nullptr ? platform_.resource_of(from.device().kind) : kCores;
  demand.memory_scope = origin.memory > 0 ? MemoryScope::kJob : MemoryScope::kUnstated;
  demand.amounts[kMemory] = origin.memory;
  if (from.accelerators == nullptr) {
    demand.nodes = 0;
    if (!origin.held_whole_nodes) return demand;
    const double held = 1.0 * from.nodes * from.type->capacity[kCores];
    demand.nodes = std::max(1, static_cast<int>(std::lround(held / type.capacity[kCores])));
    demand.exclusive = true;
    const double cores = 1.0 * demand.nodes * type.capacity[kCores];
    // Asking for no cores takes the accelerators too. Any that it cannot use stand idle.
    const bool takes_all = !type.accelerators.empty() && is_ported(origin, type.accelerators[0].device);
    demand.amounts[kCores] = takes_all ? 0 : from.amount < held ? std::min(from.amount, cores) : cores;
    return demand;
  }
  const Accelerators* group = resource >= 0 ? type.accelerators_of(resource) : nullptr;
  if (group == nullptr) return demand;
  demand.nodes = 0;
  demand.amounts[resource] = from.amount;
  // Its cores only feed its accelerators, so it takes no more than their share.
  const double share = std::min(1.0 * type.capacity[kCores] / group->count,
                                resource == kGpus ? partition.max_cores_per_gpu : kUnlimited);
  if (demand.amounts[kCores] > share * from.amount) demand.amounts[kCores] = 0;
  return demand;
}

Hardware Reshaper::hardware_for(const Origin& origin, const Shape& shape, const NodeType& type) const {
  const Hardware there = hardware_of(platform_, shape, type);
  const bool can_use_them = origin.hardware.accelerators != nullptr || is_ported(origin, there.device());
  return can_use_them ? there : Hardware{&type, &platform_.fabric, nullptr, shape.nodes, shape.asked[kCores]};
}

Offer Reshaper::timed(const Origin& origin, Offer offer, const NodeType& type) const {
  if (!offer.shape.value) return offer;
  const Hardware& from = origin.hardware;
  const Hardware to = hardware_for(origin, admission_.shape(*offer.shape.value), type);
  if (has_same_hardware(type, *from.type) && to.device() == from.device() && to.amount == from.amount &&
      to.nodes == from.nodes) {
    describe(origin, offer);
    return offer;
  }
  offer.record.is_projected = true;
  if (to.accelerators != nullptr) offer.device_memory = to.device().memory / kBytesPerGiB * kMiBPerGiB;
  const bool is_checked = origin.app != nullptr && !origin.is_size_inferred;
  offer.record.is_memory_unchecked = !is_checked && to.accelerators != nullptr && from.accelerators != nullptr &&
                                     to.device().memory < from.device().memory;
  if (origin.app == nullptr) {
    if (to.device().kind != from.device().kind)
      return {{{}, "its application is unknown, so it cannot move to " + to.device().kind}};
    offer.time_ratio = unknown_ratio(rules_.unknown_work, from, to);
    offer.spread = to.device() == from.device() ? 0 : kSpreadOfUnknown;
    correct_speed(origin, to, offer);
    return offer;
  }
  const Prediction there = models_.predict(*origin.app, {origin.size}, to);
  // If the models' footprint did not fit even at its origin, it is wrong, and only less memory than that is a reason.
  const bool is_too_small = there.lacks_memory && is_checked && to.memory() < from.memory();
  if (is_too_small) return {{{}, kLacksMemory}};
  if (!there.is_feasible() && !there.lacks_memory) return {{{}, there.obstacle}};
  offer.time_ratio = there.seconds / origin.prediction.seconds;
  offer.setup = from_seconds(std::max(0.0, there.setup_seconds - origin.prediction.setup_seconds));
  offer.basis = basis_of_ratio(origin.prediction, there);
  offer.spread = to.device() == from.device() ? 0 : spread_of_ratio(origin.prediction, there);
  correct_speed(origin, to, offer);
  note_activity(there, offer);
  return offer;
}

void Reshaper::correct_speed(const Origin& origin, const Hardware& to, Offer& offer) const {
  const Device& device = to.device();
  for (const Speed& speed : rules_.speeds) {
    if (speed.device != device.name || device == origin.hardware.device() ||
        (speed.app != nullptr && speed.app != origin.app) ||
        (!speed.node_types.empty() && std::ranges::count(speed.node_types, to.type->name) == 0))
      continue;
    offer.time_ratio /= speed.factor;
    offer.basis = speed.is_vendors ? Basis::kVendor : Basis::kAssumed;
  }
}

void Reshaper::add_offers(const Origin& origin, const Demand& demand, bool keeps_shape, int partition,
                          std::vector<Offer>& offers) {
  const auto demand_on = [&](const NodeType& type) {
    const bool is_as_recorded = keeps_shape || has_same_hardware(type, *origin.hardware.type);
    return is_as_recorded ? demand : reshaped(origin, demand, type, platform_.partitions[partition]);
  };
  std::vector<std::pair<double, const NodeType*>> by_pace;
  for (const NodeType* type : admission_.hardware_in(partition)) {
    Demand own = demand_on(*type);
    own.hardware = {type};
    const Offer& offer = offers.emplace_back(timed(origin, admission_.offer_for(own, partition), *type));
    // Too few nodes of this kind may yet be enough with others.
    own.hardware.clear();
    const Offer spanning = offer.shape.value ? offer : timed(origin, admission_.offer_for(own, partition), *type);
    const bool is_several = spanning.shape.value && admission_.shape(*spanning.shape.value).nodes > 1 &&
                            admission_.shape(*spanning.shape.value).eligible.intersects(admission_.nodes_like(*type));
    if (is_several) by_pace.emplace_back(spanning.time_ratio, type);
  }
  std::ranges::stable_sort(by_pace, {}, &std::pair<double, const NodeType*>::first);
  std::vector<const NodeType*> fastest;
  for (const auto& [ratio, type] : by_pace) {
    fastest.push_back(type);
    if (fastest.size() < 2) continue;
    Demand spanning = demand_on(*type);
    spanning.hardware = fastest;
    if (Offer offer = timed(origin, admission_.offer_for(spanning, partition), *type); offer.shape.value)
      offers.push_back(std::move(offer));
  }
}

}  // namespace tercel
