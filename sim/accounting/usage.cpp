#include "sim/accounting/usage.h"

namespace tercel {

double Usage::held(int resource) const {
  double total = 0;
  for (const Part& part : parts) total += part.held[resource];
  return total;
}

namespace {

/// `weight_of(i)` is in proportion to what the shape has on `nodes[i]`.
template <class WeightOf>
Usage usage_on(const Platform& platform, const Shape& shape, std::span<const NodeId> nodes, WeightOf weight_of) {
  Usage usage{shape.partition,   shape.qos, static_cast<int>(nodes.size()), shape.counted, shape.states_models, {},
              shape.holds_shards};
  boost::container::small_vector<double, 2> weights;
  double all = 0;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const int type = platform.node_type_indices[nodes[i]];
    if (usage.parts.empty() || usage.parts.back().node_type != type) {
      usage.parts.push_back({type});
      weights.push_back(0);
    }
    ++usage.parts.back().nodes;
    weights.back() += weight_of(i);
    all += weight_of(i);
  }
  const bool holds_all = shape.whole_nodes && shape.split.units == 0;
  const bool is_given_no_memory = platform.is_imported && platform.partitions[shape.partition].overcommits_memory;
  auto weight = weights.begin();
  for (Usage::Part& part : usage.parts) {
    const NodeType& type = platform.node_types[part.node_type];
    for (int i = 0; i < kResourceCount; ++i) part.asked[i] = shape.asked[i] * *weight / all;
    ++weight;
    part.held = holds_all ? totals_of(type.capacity, part.nodes) : part.asked;
    for (int i = 0; i < kResourceCount; ++i) part.asked[i] = std::min(part.asked[i], part.held[i]);
    // As in Slurm, an exclusive job is given every core and accelerator but only the memory that it asked for.
    if (part.asked[kMemory] > 0 || is_given_no_memory) part.held[kMemory] = part.asked[kMemory];
    if (const Accelerators* gpus = holds_all || shape.gpu_model.empty() ? nullptr : type.accelerators_of(kGpus))
      part.gpu_size = gpus->size_of(shape.gpu_model);
  }
  return usage;
}

}  // namespace

Usage usage_of(const Platform& platform, const Shape& shape, std::span<const NodeId> nodes) {
  // Whole nodes that stand in for unequal parts are each about full.
  const bool goes_by_size = shape.whole_nodes && shape.split.units > 0;
  return usage_on(platform, shape, nodes,
                  [&](size_t i) { return goes_by_size ? platform.type_of(nodes[i]).capacity[kCores] : 1; });
}

Usage usage_of(const Platform& platform, const Shape& shape, const Attempt& attempt) {
  if (attempt.parts.empty()) return usage_of(platform, shape, attempt.nodes);
  return usage_on(platform, shape, attempt.nodes, [&](size_t i) { return attempt.parts[i][kCores]; });
}

Usage first_usage(const Platform& platform, const Shape& shape) {
  return usage_of(platform, shape, std::vector(shape.nodes, shape.eligible.first()));
}

std::vector<Usage> possible_usages(const Platform& platform, const Shape& shape) {
  std::vector<Usage> usages;
  for (const NodeType& type : platform.node_types) {
    if (type.has_node_in(shape.eligible))
      usages.push_back(usage_of(platform, shape, std::vector(shape.nodes, type.first)));
  }
  return usages;
}

double node_share(const Platform& platform, const Usage::Part& part) {
  if (platform.is_pool) return part.held[kCores];
  Totals held = part.held;
  held[kGpus] *= part.gpu_size;
  return largest_share(held, platform.node_types[part.node_type].capacity);
}

}  // namespace tercel
