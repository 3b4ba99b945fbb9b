#include "sim/projection/priced_resource.h"

#include "sim/accounting/tariff.h"

namespace tercel {

Usage whole_node(const Platform& platform, const PricedResource& resource, int partition) {
  NodeSet nodes = platform.partitions[partition].nodes;
  const int type = platform.node_type_indices[(nodes &= resource.nodes).first()];
  Totals held = totals_of(platform.node_types[type].capacity, 1);
  // Slurm bills no memory that it does not allocate.
  if (platform.is_imported && platform.partitions[partition].overcommits_memory) held[kMemory] = 0;
  for (int other = kFirstAccelerator; other < kResourceCount && resource.shares_nodes; ++other) {
    if (other != resource.resource) held.at(other) = 0;
  }
  return usage_of_part(partition, type, held);
}

double hourly_price(const Platform& platform, const PricedResource& resource) {
  const Usage node = whole_node(platform, resource, resource.partitions[0]);
  return usage_rate_of(platform, node) /
         resource.units_in(node.parts[0].held, platform.node_types[node.parts[0].node_type]);
}

double price_ratio(const Platform& platform, const Response& response) {
  return hourly_price(platform, response.sides[Response::kPriced]) /
         hourly_price(platform, response.sides[Response::kReference]);
}

}  // namespace tercel
