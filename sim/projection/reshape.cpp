#include "sim/projection/reshape.h"

#include "base/random.h"
#include "base/text.h"

namespace tercel {
namespace {

const char* const kLacksMemory = "it does not fit in memory";

Speedup by_rule(UnknownWork rule, const Hardware& from, const Hardware& to) {
  // Assumed: the 80% interval on another device is a factor of 1.3 either way.
  constexpr double kSpread = 0.26;
  // FP32 is the one arithmetic rate that every device has.
  const auto speed = rule == UnknownWork::kBandwidth ? &Device::bandwidth : &Device::fp32;
  Speedup speedup{rule == UnknownWork::kUnchanged
                      ? 1
                      : to.devices() * (to.device().*speed) / (from.devices() * (from.device().*speed))};
  if (to.device() == from.device()) return speedup;
  speedup.spread = kSpread;
  speedup.error =
      std::make_shared<Uncertain>(Uncertain::error("rule on " + to.device().name, kSpread / kDeviationsIn80Percent));
  return speedup;
}

DraftOption at_stated_speed(const DeviceSpeeds& speeds, const Hardware& hardware, DraftOption draft) {
  const auto stated = std::ranges::find_if(speeds, [&](const auto& speed) { return hardware.answers_to(speed.first); });
  if (stated == speeds.end() || stated->second == 0)
    return {{{}, "its `speeds` have none for " + hardware.device().name}};
  draft.record.is_projected = true;
  draft.speedup = {.ratio = stated->second, .evidence = SpeedEvidence::kTimings, .basis = Basis::kMeasured};
  return draft;
}

void note_activity(const Prediction& prediction, DraftOption& draft) {
  draft.record.network_share = static_cast<float>(prediction.network_share);
  draft.record.host_link_share = static_cast<float>(prediction.host_link_share);
  draft.record.device_watts = static_cast<float>(prediction.device_watts);
}

}  // namespace

Hardware hardware_of(const Platform& platform, const Shape& shape, const NodeType& type) {
  for (const Accelerators& group : type.accelerators) {
    if (shape.asked[group.resource] > 0)
      return {
          &type, &platform.fabric, &group, shape.nodes, shape.asked[group.resource], group.size_of(shape.gpu_model)};
  }
  return {&type, &platform.fabric, nullptr, shape.nodes, shape.asked[kCores]};
}

Origin Reshaper::origin_of(const Hardware& hardware, double memory, const Work& work) const {
  if (work.needs_fp64() && hardware.device().fp64 == 0) return {hardware, memory};
  Origin origin{hardware, memory, work};
  if (work.app == nullptr) return origin;
  const Prediction least = models_.predict(*work.app, {1}, hardware);
  if (!least.is_feasible() && !least.lacks_memory) return {hardware, memory};
  origin.is_size_inferred = work.size == 0;
  if (origin.is_size_inferred)
    origin.work.size = size_that_fills(models_, *work.app, hardware, rules_.assumed_memory_share);
  origin.prediction = models_.predict(*work.app, {origin.work.size}, hardware);
  return origin;
}

bool Reshaper::is_ported(const Origin& origin, const Device& device) const {
  const Device& own = origin.hardware.device();
  return (origin.work.app != nullptr && std::ranges::count(origin.work.app->ported_to, device.kind) > 0) ||
         (device.kind != own.kind && speeds_.links(origin.work, own, device));
}

void Reshaper::describe(const Origin& origin, DraftOption& draft) const {
  if (origin.work.app != nullptr) note_activity(origin.prediction, draft);
}

void Reshaper::check_fit(const Origin& origin, DraftOption& draft) const {
  if (!draft.shape.value || origin.hardware.accelerators == nullptr) return;
  const NodeType& type = platform_.type_of(admission_.shape(*draft.shape.value).eligible.first());
  if (has_same_hardware(type, *origin.hardware.type)) return;
  const DraftOption there = timed(origin, draft, type);
  draft.shape = there.shape;
  draft.device_memory = there.device_memory;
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
    const bool takes_all =
        !type.accelerators.empty() && !origin.is_recognised && is_ported(origin, type.accelerators[0].device);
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

std::string Reshaper::obstacle_to(const Origin& origin, const Hardware& to, DraftOption& draft) const {
  const Hardware& from = origin.hardware;
  const Work& work = origin.work;
  const bool is_checked = work.app != nullptr && !origin.is_size_inferred;
  if (to.accelerators != nullptr) draft.device_memory = to.device().memory / kBytesPerGiB * kMiBPerGiB * to.slice_size;
  draft.record.is_memory_unchecked = !is_checked && to.accelerators != nullptr && from.accelerators != nullptr &&
                                     to.device().memory < from.device().memory;
  const bool is_timed_there = to.device().kind != from.device().kind && speeds_.links(work, from.device(), to.device());
  if (work.app == nullptr || is_timed_there) {
    if (to.device().kind != from.device().kind && !is_timed_there)
      return (work.is_known() ? "nothing tells the speed of " + work.code + " there" : "its application is unknown") +
             ", so it cannot move to " + to.device().kind;
    return work.needs_fp64() && to.device().fp64 == 0 ? to.device().name + " has no FP64" : "";
  }
  const Prediction there = models_.predict(*work.app, {work.size}, to);
  // If the models' footprint did not fit even at its origin, it is wrong, and only less memory than that is a reason.
  if (there.lacks_memory && is_checked && to.memory() < from.memory()) return kLacksMemory;
  if (!there.is_feasible() && !there.lacks_memory) return there.obstacle;
  draft.setup = from_seconds(std::max(0.0, there.setup_seconds - origin.prediction.setup_seconds));
  note_activity(there, draft);
  return {};
}

Speedup Reshaper::speedup_of(const Origin& origin, const Hardware& to) const {
  const bool follows_rule = !origin.work.is_known() && rules_.unknown_work != UnknownWork::kMeasured;
  Speedup speedup = follows_rule ? by_rule(rules_.unknown_work, origin.hardware, to)
                                 : speeds_.between(origin.work, origin.hardware, to);
  const Device& device = to.device();
  for (const Speed& speed : rules_.speeds) {
    if (speed.device != device.name || device == origin.hardware.device() ||
        (!speed.app.empty() && (speed.app != origin.work.code || !origin.work.is_known())) ||
        (!speed.node_types.empty() && std::ranges::count(speed.node_types, to.type->name) == 0))
      continue;
    speedup.ratio *= speed.factor;
    speedup.basis = speed.is_vendors ? Basis::kVendor : Basis::kAssumed;
  }
  return speedup;
}

DraftOption Reshaper::timed(const Origin& origin, DraftOption draft, const NodeType& type) const {
  if (!draft.shape.value) return draft;
  const Hardware& from = origin.hardware;
  const Hardware to = hardware_for(origin, admission_.shape(*draft.shape.value), type);
  if (!origin.speeds.empty()) return at_stated_speed(origin.speeds, to, std::move(draft));
  if (has_same_hardware(type, *from.type) && to.device() == from.device() && to.amount == from.amount &&
      to.nodes == from.nodes && !speeds_.is_own(origin.work, from, to)) {
    describe(origin, draft);
    return draft;
  }
  draft.record.is_projected = true;
  if (std::string obstacle = obstacle_to(origin, to, draft); !obstacle.empty()) return {{{}, std::move(obstacle)}};
  draft.speedup = speedup_of(origin, to);
  return draft;
}

void Reshaper::add_drafts(const Origin& origin, const Demand& demand, bool keeps_shape, int partition,
                          std::vector<DraftOption>& drafts) {
  const auto demand_on = [&](const NodeType& type) {
    const bool is_as_recorded = keeps_shape || has_same_hardware(type, *origin.hardware.type);
    return is_as_recorded ? demand : reshaped(origin, demand, type, platform_.partitions[partition]);
  };
  std::vector<std::pair<double, const NodeType*>> by_pace;
  for (const NodeType* type : admission_.hardware_in(partition)) {
    Demand own = demand_on(*type);
    own.hardware = {type};
    const DraftOption& draft = drafts.emplace_back(timed(origin, admission_.draft_for(own, partition), *type));
    // Too few nodes of this kind may yet be enough with others.
    own.hardware.clear();
    const DraftOption spanning = draft.shape.value ? draft : timed(origin, admission_.draft_for(own, partition), *type);
    const bool is_several = spanning.shape.value && admission_.shape(*spanning.shape.value).nodes > 1 &&
                            admission_.shape(*spanning.shape.value).eligible.intersects(admission_.nodes_like(*type));
    if (is_several) by_pace.emplace_back(spanning.time_ratio(), type);
  }
  std::ranges::stable_sort(by_pace, {}, &std::pair<double, const NodeType*>::first);
  std::vector<const NodeType*> fastest;
  for (const auto& [ratio, type] : by_pace) {
    fastest.push_back(type);
    if (fastest.size() < 2) continue;
    Demand spanning = demand_on(*type);
    spanning.hardware = fastest;
    if (DraftOption draft = timed(origin, admission_.draft_for(spanning, partition), *type); draft.shape.value)
      drafts.push_back(std::move(draft));
  }
}

}  // namespace tercel
