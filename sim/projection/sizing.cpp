#include "sim/projection/sizing.h"

#include <cmath>

#include "base/text.h"
#include "sim/projection/features.h"

namespace tercel {
namespace {

bool suits(const NodeType& type, const Demand& demand) {
  const auto is_alike = [&](const NodeType* other) { return has_same_pace(type, *other); };
  if (!demand.hardware.empty() && std::ranges::none_of(demand.hardware, is_alike)) return false;
  if (!type.stands_in && std::ranges::count(demand.unfit, &type) > 0) return false;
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

/// A job that was given more cores than it asked for was exclusive, or else is rounded up as it was.
void heed_grant(const Platform& platform, const Ask& ask, Demand& demand) {
  const auto is_filled = [&](const NodeType& type) {
    return int64_t{type.capacity[kCores]} * ask.nodes == ask.granted_cores;
  };
  if (std::ranges::any_of(platform.node_types, is_filled)) {
    demand.exclusive = true;
    if (demand.memory_scope != MemoryScope::kCore) return;
  }
  demand.amounts[kCores] = ask.granted_cores;
}

}  // namespace

bool has_same_nodes(const Platform& a, const Platform& b) {
  return std::ranges::equal(a.node_types, b.node_types, [](const NodeType& x, const NodeType& y) {
    return has_same_hardware(x, y) && x.capacity == y.capacity;
  });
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
  if (ask.granted_cores > 0) heed_grant(platform, ask, demand);
  for (const AcceleratorAsk& accelerator : accelerators) {
    const int resource = platform.resource_of(accelerator.kind);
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
    : partition_index_(partition),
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
  if (auto shape = first_shape(demand); shape || demand.wording != Wording::kRequest || most_nodes(demand) == 0)
    return shape;
  Demand spread = demand;
  spread.nodes = 0;
  auto shape = first_shape(spread);
  return shape && shape->nodes > demand.nodes ? shape : std::nullopt;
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
  Shape shape{partition_index_, nodes, {{1}}, false, no_nodes_, with_defaults(demand, type, nodes, false)};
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
      if (auto shape = shape_on(section, demand, may_spread)) return shape;
    }
  }
  return std::nullopt;
}

Totals Sizer::with_defaults(const Demand& demand, const NodeType& type, int nodes, bool whole_nodes) const {
  Totals asked = demand.amounts;
  const double share = accelerator_share(demand, type);
  const auto share_of = [&](int resource, double nodes_worth, double most_per_gpu) {
    const double most = asked[kGpus] > 0 ? most_per_gpu * asked[kGpus] : kUnlimited;
    return nodes * std::floor(std::min(nodes_worth * type.capacity[resource], most) / nodes + 1e-9);
  };
  if (asked[kCores] == 0 && share == 0) asked = totals_of(type.capacity, nodes);
  if (asked[kCores] == 0) asked[kCores] = share_of(kCores, share, partition_.max_cores_per_gpu);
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
      if (whole_nodes) {
        asked[kMemory] = 0;
      } else if (share == 0 && partition_.default_memory_per_core > 0) {
        asked[kMemory] = partition_.default_memory_per_core * asked[kCores];
      } else {
        const double nodes_worth = share > 0 ? share : asked[kCores] / type.capacity[kCores];
        asked[kMemory] = share_of(kMemory, nodes_worth, partition_.max_memory_per_gpu);
      }
  }
  return asked;
}

std::optional<Shape> Sizer::shape_on(const Section& section, const Demand& demand, bool may_spread) const {
  const NodeType& type = *section.type;
  const bool gives_only_nodes = most_nodes(demand) == 0;
  const bool whole_nodes = section.whole_nodes || demand.exclusive || gives_only_nodes;
  const int available = partition_.nodes.count();

  double nodes = demand.nodes;
  if (nodes == 0) {
    nodes = std::ceil(std::max(demand.amounts[kCores] / type.capacity[kCores], accelerator_share(demand, type)));
    if (may_spread && nodes <= available) {
      const double memory = with_defaults(demand, type, static_cast<int>(nodes), whole_nodes)[kMemory];
      nodes = std::max(nodes, std::min(std::ceil(memory / std::max(type.capacity[kMemory], 1)), most_nodes(demand)));
    }
  }
  if (nodes > available) return std::nullopt;

  Shape shape{partition_index_, static_cast<int>(nodes), {}, whole_nodes, no_nodes_};
  shape.asked = with_defaults(demand, type, shape.nodes, whole_nodes);
  Totals held = shape.asked;
  if (partition_.overcommits_memory) held[kMemory] = 0;
  const auto part = equal_part(held, shape.nodes, type.capacity);
  if (!part) return std::nullopt;
  shape.per_node = gives_only_nodes ? Resources{{1, (*part)[kMemory]}} : *part;
  if ((section.whole_nodes || gives_only_nodes) && !bills_asked_memory_) shape.asked[kMemory] = 0;
  for (const Section& other : sections_) {
    if (other.whole_nodes == section.whole_nodes && suits(*other.type, demand) &&
        other.type->capacity.covers(shape.per_node)) {
      shape.eligible |= other.nodes;
    }
  }
  if (shape.eligible.count() < shape.nodes) return std::nullopt;
  return shape;
}

}  // namespace tercel
