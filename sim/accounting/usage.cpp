#include "sim/accounting/usage.h"

namespace tercel {

double Usage::held(int resource) const {
  double total = 0;
  for (const Part& part : parts) total += part.held[resource];
  return total;
}

Usage usage_of(const Platform& platform, const Shape& shape, std::span<const NodeId> nodes) {
  Usage usage{shape.partition, shape.qos, shape.nodes, shape.counted, shape.states_models};
  for (const NodeId node : nodes) {
    const int type = platform.node_type_indices[node];
    if (usage.parts.empty() || usage.parts.back().node_type != type) usage.parts.push_back({type});
    ++usage.parts.back().nodes;
  }
  for (Usage::Part& part : usage.parts) {
    for (int i = 0; i < kResourceCount; ++i) part.asked[i] = shape.asked[i] * part.nodes / shape.nodes;
    part.held = shape.whole_nodes ? totals_of(platform.node_types[part.node_type].capacity, part.nodes) : part.asked;
    for (int i = 0; i < kResourceCount; ++i) part.asked[i] = std::min(part.asked[i], part.held[i]);
    // As in Slurm, an exclusive job is given every core and accelerator but only the memory that it asked for.
    if (part.asked[kMemory] > 0) part.held[kMemory] = part.asked[kMemory];
  }
  return usage;
}

Usage first_usage(const Platform& platform, const Shape& shape) {
  return usage_of(platform, shape, std::vector(shape.nodes, shape.eligible.first()));
}

std::vector<Usage> possible_usages(const Platform& platform, const Shape& shape) {
  std::vector<Usage> usages;
  shape.eligible.for_each([&](NodeId node) {
    if (usages.empty() || usages.back().parts[0].node_type != platform.node_type_indices[node])
      usages.push_back(usage_of(platform, shape, std::vector(shape.nodes, node)));
  });
  return usages;
}

double node_share(const Platform& platform, const Usage::Part& part) {
  return platform.is_pool ? part.held[kCores] : largest_share(part.held, platform.node_types[part.node_type].capacity);
}

}  // namespace tercel
