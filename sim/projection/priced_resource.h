#pragma once

#include "sim/accounting/usage.h"

namespace tercel {

/// Mirrors `Resource` of scenario.proto.
struct PricedResource {
  enum class Per { kNode, kDevice, kCore };

  std::string label;
  /// By node type.
  std::vector<bool> node_types;
  NodeSet nodes;
  Per per = Per::kNode;
  /// Of its accelerators, or -1.
  int resource = -1;
  /// Its nodes have other accelerators too, so it covers only jobs that ask for its own.
  bool shares_nodes = false;
  /// At least one.
  std::vector<int> partitions;

  [[nodiscard]] bool covers(const Shape& shape, int node_type) const {
    return node_types[node_type] && (!shares_nodes || shape.asked[resource] > 0);
  }
  /// How many of its units some amounts on one type of node come to.
  [[nodiscard]] double units_in(const Totals& held, const NodeType& type) const {
    return per == Per::kNode ? largest_share(held, type.capacity) : held[per == Per::kCore ? kCores : resource];
  }
  [[nodiscard]] double units_of(const Shape& shape, const NodeType& type) const {
    return units_in(shape.total_on(type.capacity), type);
  }
};

/// Mirrors `Response` of scenario.proto.
struct Response {
  enum Side { kPriced, kReference };

  std::array<PricedResource, 2> sides;
  double share = 0;
  /// 0 for least charge, and 1 for soonest finish.
  double time_weight = 0;
  double devices_per_node = 1;

  [[nodiscard]] std::optional<Side> side_of(const Shape& shape, int node_type) const {
    if (sides[kPriced].covers(shape, node_type)) return kPriced;
    return sides[kReference].covers(shape, node_type) ? std::optional(kReference) : std::nullopt;
  }
};

/// One of its nodes in that partition, held whole but for accelerators of other kinds.
Usage whole_node(const Platform& platform, const PricedResource& resource, int partition);
/// The charge for an hour of one unit, in a whole node of the resource's first partition, before any truncation.
double hourly_price(const Platform& platform, const PricedResource& resource);
double price_ratio(const Platform& platform, const Response& response);

}  // namespace tercel
