#include "sim/projection/sizing.h"

#include <cmath>

#include "base/text.h"
#include "sim/projection/features.h"

namespace tercel {
namespace {

double shards_per_gpu(const NodeType& type) {
  const Accelerators* gpus = type.accelerators_of(kGpus);
  return gpus == nullptr ? 0 : 1.0 * gpus->shards / gpus->count;
}

/// With its shards as that type's share of a GPU.
Demand on_type(Demand demand, const NodeType& type) {
  if (demand.shards > 0 && shards_per_gpu(type) > 0) demand.amounts[kGpus] = demand.shards / shards_per_gpu(type);
  return demand;
}

double shards_in(std::string_view counted) {
  const size_t name = counted.find("gres/shard");
  if (name == std::string_view::npos) return 0;
  const std::string_view amount = counted.substr(counted.find('=', name) + 1);
  return to_number(amount.substr(0, amount.find(','))).value_or(0);
}

/// sacct may round memory, so this much of a core more than it has raises no job's cores.
constexpr double kRoundedMemory = 0.01;

/// As much of `wanted` as a limit for each GPU allows, and as the nodes divide.
double equal_share(double wanted, double most_per_gpu, double gpus, int nodes) {
  return nodes * std::floor(std::min(wanted, gpus > 0 ? most_per_gpu * gpus : kUnlimited) / nodes + 1e-9);
}

double round_up_to(double amount, int step) { return std::ceil(amount / step) * step; }

bool suits(const NodeType& type, const Demand& demand) {
  const auto is_alike = [&](const NodeType* other) { return has_same_pace(type, *other); };
  if (!demand.hardware.empty() && std::ranges::none_of(demand.hardware, is_alike)) return false;
  if (!type.stands_in && std::ranges::count(demand.unfit, &type) > 0) return false;
  if (demand.shards > 0 && shards_per_gpu(type) == 0) return false;
  for (int i = kFirstAccelerator; i < kResourceCount; ++i) {
    if (demand.amounts[i] == 0) continue;
    const Accelerators* group = type.accelerators_of(i);
    if (group == nullptr || (!demand.models[i].empty() && !type.stands_in && !group->answers_to(demand.models[i])))
      return false;
  }
  return true;
}

/// The nodes' worth of accelerators in the demand.
double accelerator_share(const Demand& demand, const NodeType& type) {
  Totals accelerators = demand.amounts;
  accelerators[kCores] = accelerators[kMemory] = 0;
  return largest_share(accelerators, type.capacity);
}

/// The most nodes that the demand could be spread over: one for each accelerator, or else each core.
double most_nodes(const Demand& demand) {
  const double devices = *std::max_element(demand.amounts.begin() + kFirstAccelerator, demand.amounts.end());
  return devices > 0 ? std::ceil(devices) : demand.amounts[kCores];
}

/// None if an equal part of `asked` is more than a node has.
std::optional<Resources> equal_part(const Totals& asked, int nodes, const Resources& capacity) {
  Resources part;
  for (int i = 0; i < kResourceCount; ++i) {
    const double unit = i >= kFirstAccelerator ? kSharesPerDevice : 1;
    const double each = asked[i] / nodes;
    const bool is_part_of_one_device = i >= kFirstAccelerator && asked[i] < 1;
    // A slice holds what is left for each when as many as fit share one device.
    const double amount = is_part_of_one_device && each > 0
                              ? std::max(1.0, std::floor(unit / std::floor(1 / each + 1e-9)))
                              : std::ceil(each) * unit;
    if (amount > capacity[i]) return std::nullopt;
    part[i] = static_cast<int32_t>(amount);
  }
  return part;
}

}  // namespace

bool has_same_nodes(const Platform& a, const Platform& b) {
  return std::ranges::equal(a.node_types, b.node_types, [](const NodeType& x, const NodeType& y) {
    return has_same_hardware(x, y) && totals_of(x.capacity, 1) == totals_of(y.capacity, 1);
  });
}

bool mixes_hardware(const Platform& platform) {
  return std::ranges::any_of(platform.partitions, [&](const Partition& partition) {
    return std::ranges::any_of(platform.node_types, [&](const NodeType& type) {
      return type.has_node_in(partition.nodes) && !has_same_hardware(type, platform.type_of(partition.nodes.first()));
    });
  });
}

bool has_other_mix(const Platform& a, const Platform& b) {
  return !std::ranges::equal(a.node_types, b.node_types, {}, &NodeType::count, &NodeType::count) && mixes_hardware(a);
}

bool has_same_hardware(const NodeType& a, const NodeType& b) {
  return a.cpu == b.cpu &&
         std::ranges::equal(a.accelerators, b.accelerators, {}, &Accelerators::device, &Accelerators::device);
}

bool has_cpu_nodes(const Platform& platform) {
  return std::ranges::any_of(platform.node_types, [](const NodeType& type) { return type.accelerators.empty(); });
}

OrObstacle<Demand> demand_of(const Platform& platform, const Trace& trace, const Ask& ask, DeviceModels models) {
  const std::vector<AcceleratorAsk>& accelerators = trace.accelerator_lists[ask.accelerators];
  if (platform.is_pool) {
    const double processors = ask.cores > 0 ? ask.cores : ask.nodes > 0 ? ask.nodes : std::ceil(accelerators[0].count);
    return {Demand{.amounts = {processors}}};
  }
  Demand demand{static_cast<int>(ask.nodes), {1.0 * ask.cores, ask.memory}, ask.memory_scope, ask.exclusive};
  demand.wording = ask.wording;
  demand.may_be_split = ask.may_be_split;
  // An exclusive job keeps the cores that it asked for, unless its memory goes by them.
  if (ask.granted_cores > 0 && (!ask.exclusive || ask.memory_scope == MemoryScope::kCore))
    demand.amounts[kCores] = ask.granted_cores;
  const auto has_shards = [](const NodeType& type) { return shards_per_gpu(type) > 0; };
  if (accelerators.empty() && ask.counted != kNoName && std::ranges::any_of(platform.node_types, has_shards))
    demand.shards = shards_in(trace.names[ask.counted]);
  for (const AcceleratorAsk& accelerator : accelerators) {
    const int resource = platform.resource_of(accelerator.kind);
    if (resource < 0 && accelerator.kind == "shard") {
      demand.shards = accelerator.count;
      continue;
    }
    if (resource < 0) return {{}, unknown_name("kind of accelerator", accelerator.kind, platform.accelerator_kinds)};
    demand.amounts[resource] += accelerator.count;
    if (models == DeviceModels::kAsNamed) demand.models[resource] = accelerator.model;
  }
  if (ask.wording != Wording::kAllocation &&
      std::ranges::none_of(platform.node_types, [&](const NodeType& type) { return suits(type, demand); })) {
    std::string wanted;
    for (const AcceleratorAsk& accelerator : accelerators) {
      wanted +=
          (wanted.empty() ? "" : ",") + accelerator.kind + (accelerator.model.empty() ? "" : ":" + accelerator.model);
    }
    return {{}, "no node has " + in_quotes(wanted)};
  }
  if (ask.features != kNoName) demand.unfit = constraint_of(platform, trace.names[ask.features]).unfit;
  if (ask.node_type != kNoName) {
    const int type = find_named(platform.node_types, trace.names[ask.node_type]);
    if (type < 0) return {{}, unknown_name("node type", trace.names[ask.node_type], names_of(platform.node_types))};
    demand.hardware = {&platform.node_types[type]};
  }
  return {demand};
}

Sizer::Sizer(const Platform& platform, int partition)
    : platform_(platform),
      partition_index_(partition),
      partition_(platform.partitions[partition]),
      no_nodes_(platform.node_count()),
      bills_asked_memory_(platform.tariff.is_slurms()) {
  for (const NodeType& type : platform.node_types) {
    for (const bool whole_nodes : {true, false}) {
      Section section{&type, whole_nodes, no_nodes_};
      for (NodeId node = type.first; node < type.first + type.count; ++node) {
        section.nodes.set(node,
                          partition_.nodes.contains(node) && partition_.whole_nodes.contains(node) == whole_nodes);
      }
      if (!section.nodes.empty()) sections_.push_back(std::move(section));
    }
  }
}

std::optional<Shape> Sizer::shape_for(const Demand& demand) const {
  if (demand.wording == Wording::kAllocation) return as_allocated(demand);
  if (auto split = demand.may_be_split && !demand.exclusive ? on_usual_nodes(demand) : std::nullopt) return split;
  std::optional<Shape> shape = first_shape(demand);
  if (demand.wording != Wording::kRequest || most_nodes(demand) == 0) return shape;
  if (shape) {
    const auto are_shared_out = [&](double devices) { return std::fmod(devices, shape->nodes) == 0 || devices < 1; };
    if (demand.may_be_split || !are_shared_out(demand.amounts[kGpus])) allow_split(demand, *shape);
    return shape;
  }
  // Slurm's request has the fewest nodes that the job would take.
  Demand spread = demand;
  spread.nodes = 0;
  shape = first_shape(spread);
  if (!shape || shape->nodes <= demand.nodes) return on_unlike_nodes(demand);
  allow_split(demand, *shape);
  return shape;
}

std::optional<Shape> Sizer::on_usual_nodes(Demand demand) const {
  const auto usual = std::ranges::min_element(sections_, {}, [&](const Section& one) {
    return std::tuple(!suits(*one.type, demand), one.type->weight, -one.nodes.count());
  });
  const int fewest = std::exchange(demand.nodes, 0);
  if (most_nodes(demand) == 0 || !suits(*usual->type, demand)) return std::nullopt;
  std::optional<Shape> shape = shape_on(*usual, on_type(demand, *usual->type), true);
  demand.nodes = fewest;
  if (!shape || shape->nodes <= fewest) return std::nullopt;
  allow_split(demand, *shape);
  return shape;
}

Resources Sizer::room_in(const NodeType& type) const {
  Resources room = type.capacity;
  room[kCores] = std::min(room[kCores], partition_.max_cores_per_node);
  return room;
}

void Sizer::draw_on_quotas(const Demand& demand, Resources& part) const {
  if (partition_.core_quota >= 0) part[partition_.core_quota] = part[kCores];
  for (const auto& [model, slot] : platform_.model_quotas) {
    if (slot >= 0 && demand.models[model.first] == model.second) part[slot] = part[model.first];
  }
}

std::string Sizer::mixed_model(const Demand& demand) const {
  return platform_.model_quotas.contains({kGpus, demand.models[kGpus]}) ? demand.models[kGpus] : "";
}

void Sizer::allow_split(const Demand& demand, Shape& shape) const {
  if (shape.whole_nodes || demand.shards > 0) return;
  const int threads = platform_.type_of(shape.eligible.first()).threads_per_core;
  // A unit is one GPU, or else one core, with its part of the rest.
  const double units = std::ceil(shape.asked[kGpus] > 0 ? shape.asked[kGpus] : shape.asked[kCores] / threads);
  Split split{static_cast<int>(units), {}, std::max(demand.nodes, 1)};
  if (split.units < std::max(2, shape.nodes)) return;
  for (int i = 0; i < kResourceCount; ++i)
    split.unit[i] = static_cast<int32_t>(shape.asked[i] * (i >= kFirstAccelerator ? kSharesPerDevice : 1) / units);
  split.unit[kCores] = static_cast<int32_t>(round_up_to(std::max(split.unit[kCores], 1), threads));
  draw_on_quotas(demand, split.unit);
  int64_t room = 0;
  const bool has_small_node = shape.eligible.any_of([&](NodeId node) {
    room += platform_.type_of(node).capacity.room_for(split.unit);
    return !platform_.type_of(node).capacity.covers(split.unit);
  });
  if (!has_small_node && room >= split.units) shape.split = split;
}

std::optional<Shape> Sizer::on_unlike_nodes(const Demand& demand) const {
  std::vector<const Section*> largest;
  for (const Section& section : sections_) {
    if (suits(*section.type, demand)) largest.push_back(&section);
  }
  if (largest.size() < 2) return std::nullopt;
  std::ranges::stable_sort(largest, std::greater(), [](const Section* one) {
    return std::pair(one->type->capacity[kGpus], one->type->capacity[kCores]);
  });
  const bool holds_all = demand.exclusive || largest[0]->whole_nodes;
  Shape shape{partition_index_,
              0,
              {{1}},
              false,
              no_nodes_,
              with_defaults(demand, *largest[0]->type, std::max(demand.nodes, 1), holds_all)};
  if (partition_.overcommits_memory) shape.asked[kMemory] = 0;
  Totals missing = shape.asked;
  const auto is_met = [&] { return shape.nodes >= demand.nodes && std::ranges::max(missing) <= 0; };
  for (const Section* section : largest) {
    section->nodes.any_of([&](NodeId node) {
      if (is_met()) return true;
      shape.eligible.set(node);
      ++shape.nodes;
      std::ranges::transform(missing, totals_of(room_in(*section->type), 1), missing.begin(), std::minus());
      return false;
    });
  }
  if (!is_met() || shape.nodes > most_nodes(demand)) return std::nullopt;
  if (!holds_all) allow_split(demand, shape);
  // It is planned on all of each, and the other schedulers start it so.
  shape.whole_nodes = true;
  return shape;
}

Shape Sizer::as_allocated(const Demand& demand) const {
  const bool does_any_suit =
      std::ranges::any_of(sections_, [&](const Section& section) { return suits(*section.type, demand); });
  std::vector<const Section*> likely;
  for (const Section& section : sections_) {
    if (!does_any_suit || suits(*section.type, demand)) likely.push_back(&section);
  }
  const NodeType& type = *likely[0]->type;
  const int nodes = std::max(
      1, demand.nodes > 0 ? demand.nodes : static_cast<int>(std::ceil(demand.amounts[kCores] / type.capacity[kCores])));
  Shape shape{
      partition_index_, nodes, {{1}}, false, no_nodes_, with_defaults(on_type(demand, type), type, nodes, false)};
  shape.holds_shards = demand.shards > 0;
  shape.gpu_model = mixed_model(demand);
  if (demand.memory_scope == MemoryScope::kUnstated) shape.asked[kMemory] = 0;
  for (const Section* section : likely) {
    if (equal_part(shape.asked, nodes, section->type->capacity)) shape.eligible |= section->nodes;
  }
  if (shape.eligible.empty()) shape.eligible = likely[0]->nodes;
  return shape;
}

std::optional<Shape> Sizer::first_shape(const Demand& demand) const {
  // Nodes with enough memory come before more nodes.
  for (const bool may_spread : {false, true}) {
    for (const Section& section : sections_) {
      if (!suits(*section.type, demand)) continue;
      if (auto shape = shape_on(section, on_type(demand, *section.type), may_spread)) return shape;
    }
  }
  return std::nullopt;
}

double Sizer::default_memory(const Totals& asked, const NodeType& type, int nodes, bool whole_nodes,
                             double share) const {
  if (whole_nodes) return 0;
  if (asked[kGpus] > 0 && partition_.default_memory_per_gpu > 0)
    return partition_.default_memory_per_gpu * asked[kGpus];
  if (partition_.default_memory_per_node > 0) return partition_.default_memory_per_node * nodes;
  if ((share == 0 || platform_.is_imported) && partition_.default_memory_per_core > 0)
    return partition_.default_memory_per_core * asked[kCores];
  const double nodes_worth = share > 0 ? share : asked[kCores] / type.capacity[kCores];
  return equal_share(std::min(nodes_worth * type.capacity[kMemory], partition_.max_memory_per_core * asked[kCores]),
                     partition_.max_memory_per_gpu, asked[kGpus], nodes);
}

Totals Sizer::with_defaults(const Demand& demand, const NodeType& type, int nodes, bool whole_nodes) const {
  Totals asked = demand.amounts;
  const double share = accelerator_share(demand, type);
  if (asked[kCores] == 0 && share == 0) asked = totals_of(type.capacity, nodes);
  if (asked[kCores] == 0) asked[kCores] = std::ceil(partition_.default_cores_per_gpu * asked[kGpus]);
  if (asked[kCores] == 0)
    asked[kCores] = equal_share(share * type.capacity[kCores], partition_.max_cores_per_gpu, asked[kGpus], nodes);
  asked[kCores] = std::max<double>(asked[kCores], nodes);
  const double memory = demand.amounts[kMemory];
  switch (demand.memory_scope) {
    case MemoryScope::kJob:
      asked[kMemory] = memory;
      break;
    case MemoryScope::kNode:
      asked[kMemory] = memory * nodes;
      break;
    case MemoryScope::kCore:
      asked[kMemory] = memory * asked[kCores];
      break;
    case MemoryScope::kAll:
      asked[kMemory] = whole_nodes ? 0 : 1.0 * nodes * type.capacity[kMemory];
      break;
    case MemoryScope::kUnstated:
      asked[kMemory] = default_memory(asked, type, nodes, whole_nodes, share);
  }
  if (demand.wording == Wording::kAllocation || whole_nodes) return asked;
  if (!partition_.overcommits_memory)
    asked[kCores] =
        std::max(asked[kCores], std::ceil(asked[kMemory] / partition_.max_memory_per_core - kRoundedMemory));
  if (demand.wording == Wording::kPlain)
    asked[kCores] =
        std::max<double>(round_up_to(asked[kCores], type.threads_per_core), 1.0 * nodes * type.threads_per_core);
  return asked;
}

std::optional<Shape> Sizer::shape_on(const Section& section, const Demand& demand, bool may_spread) const {
  const NodeType& type = *section.type;
  const bool gives_only_nodes = most_nodes(demand) == 0;
  const bool whole_nodes = section.whole_nodes || demand.exclusive || gives_only_nodes;
  const int available = partition_.nodes.count();

  double nodes = demand.nodes;
  if (nodes == 0) {
    nodes = std::ceil(std::max(demand.amounts[kCores] / room_in(type)[kCores], accelerator_share(demand, type)));
    if (may_spread && nodes <= available) {
      const double memory = with_defaults(demand, type, static_cast<int>(nodes), whole_nodes)[kMemory];
      nodes = std::max(nodes, std::min(std::ceil(memory / std::max(type.capacity[kMemory], 1)), most_nodes(demand)));
    }
  }
  if (nodes > available) return std::nullopt;

  Shape shape{partition_index_, static_cast<int>(nodes), {}, whole_nodes, no_nodes_};
  shape.asked = with_defaults(demand, type, shape.nodes, whole_nodes);
  Totals held = shape.asked;
  double least_memory = 0;
  if (partition_.overcommits_memory) {
    // A node must still have what the job names. One that names none is recorded as asking for all of some node's.
    const double each = std::exchange(held[kMemory], 0) / shape.nodes;
    const auto is_all_of = [&](const NodeType& one) { return std::abs(each / one.capacity[kMemory] - 1) < 0.005; };
    if (platform_.is_imported && demand.wording == Wording::kRequest && shape.nodes == demand.nodes &&
        std::ranges::none_of(platform_.node_types, is_all_of))
      least_memory = each;
  }
  // Slurm then gives it no memory.
  if (platform_.is_imported) shape.asked[kMemory] = held[kMemory];
  auto part = equal_part(held, shape.nodes, whole_nodes ? type.capacity : room_in(type));
  if (!part) return std::nullopt;
  (*part)[kCores] = static_cast<int32_t>(std::min<double>(round_up_to((*part)[kCores], type.threads_per_core),
                                                          (whole_nodes ? type.capacity : room_in(type))[kCores]));
  if (demand.shards > 0) (*part)[kGpus] = static_cast<int32_t>(held[kGpus] * kSharesPerDevice / shape.nodes);
  if (!whole_nodes) draw_on_quotas(demand, *part);
  shape.holds_shards = demand.shards > 0 && !whole_nodes;
  shape.gpu_model = mixed_model(demand);
  shape.per_node = gives_only_nodes ? Resources{{1, (*part)[kMemory]}} : *part;
  if ((section.whole_nodes || gives_only_nodes) && !bills_asked_memory_) shape.asked[kMemory] = 0;
  for (const Section& other : sections_) {
    if (other.whole_nodes == section.whole_nodes && suits(*other.type, demand) &&
        other.type->capacity[kMemory] >= least_memory && other.type->capacity.covers(shape.per_node) &&
        (demand.shards == 0 || shards_per_gpu(*other.type) == shards_per_gpu(type))) {
      shape.eligible |= other.nodes;
    }
  }
  if (shape.eligible.count() < shape.nodes) return std::nullopt;
  return shape;
}

}  // namespace tercel
