#include "models/network/exchange.h"

#include <cmath>
#include <map>

#include "models/network/flows.pb.h"
#include "platforms/hardware_graph.h"

namespace tercel {
namespace {

/// Three nodes stand for all: the sender, one on its switch and one on another.
enum StandIn : NodeId { kSender, kNeighbour, kStranger, kStandInCount };

/// How far on, around the ring of ranks, each of a rank's messages goes.
std::vector<int> offsets_of(const Exchange& exchange, int ranks) {
  std::vector<int> offsets;
  if (exchange.pattern == Exchange::Pattern::kShift) {
    if (exchange.stride % ranks != 0) offsets.push_back(exchange.stride % ranks);
  } else if (exchange.pattern == Exchange::Pattern::kAllToAll) {
    for (int offset = 1; offset < ranks; ++offset) offsets.push_back(offset);
  } else {
    const int side = std::max(2, static_cast<int>(std::lround(std::cbrt(ranks))));
    for (const int stride : {1, side, side * side}) {
      if (2 * stride <= ranks) offsets.insert(offsets.end(), {stride, ranks - stride});
    }
  }
  return offsets;
}

HardwareGraph stand_in_graph(const Wiring& wiring) {
  NodeType type{.count = kStandInCount,
                .cpu = {.bandwidth = wiring.cpu_bandwidth},
                .sockets = wiring.sockets,
                .nics = wiring.nics,
                .nic_bandwidth = wiring.nic_bandwidth};
  if (wiring.accelerators > 0) {
    type.accelerators.push_back({.device = {.peer_link = wiring.peer_link},
                                 .count = wiring.accelerators,
                                 .per_host_link = wiring.per_host_link,
                                 .host_link = wiring.host_link});
  }
  return {std::span(&type, 1), Fabric{wiring.is_dragonfly, kStranger, wiring.latency}};
}

/// How many of the first `block` ranks send beyond that block at this offset.
int leaving(int block, int offset, int ranks) {
  return block >= ranks ? 0 : block - std::max(0, block - offset) - std::max(0, block - (ranks - offset));
}

}  // namespace

Wiring Wiring::of(const NodeType& type, const Fabric& fabric, const Accelerators* group, int ranks, int nodes) {
  const bool spans_nodes = nodes > 1;
  return {
      .ranks = ranks,
      .ranks_per_node = (ranks + nodes - 1) / nodes,
      .sockets = type.sockets,
      .accelerators = group != nullptr ? group->count : 0,
      .per_host_link = group != nullptr ? group->per_host_link : 1,
      .nics = spans_nodes ? type.nics : 0,
      .nodes_per_switch = fabric.nodes_per_switch,
      .is_dragonfly = fabric.is_dragonfly,
      .cpu_bandwidth = type.cpu.bandwidth,
      .host_link = group != nullptr ? group->host_link : 0,
      .peer_link = group != nullptr ? group->device.peer_link : 0,
      .nic_bandwidth = type.nic_bandwidth,
      .oversubscription = type.oversubscription,
      .latency = fabric.latency,
  };
}

network::Flows flows_of(const Wiring& wiring, const Exchange& exchange) {
  const int per_node = wiring.ranks_per_node;
  const int per_switch = static_cast<int>(std::min<int64_t>(int64_t{per_node} * wiring.nodes_per_switch, wiring.ranks));
  const HardwareGraph graph = stand_in_graph(wiring);
  const auto part_of = [&](NodeId node, int rank) {
    return wiring.accelerators > 0 ? graph.accelerator(node, rank % per_node) : graph.socket(node, rank % per_node);
  };

  // Messages between the same two parts travel as one flow.
  std::map<std::pair<HardwareGraph::PartId, HardwareGraph::PartId>, double> messages;
  double leaving_from_node = 0;
  double leaving_from_switch = 0;
  for (const int offset : offsets_of(exchange, wiring.ranks)) {
    leaving_from_switch += leaving(per_switch, offset, wiring.ranks);
    for (int rank = 0; rank < per_node; ++rank) {
      const int to = (rank + offset) % wiring.ranks;
      const StandIn node = to < per_node ? kSender : to < per_switch ? kNeighbour : kStranger;
      ++messages[{part_of(kSender, rank), part_of(node, to)}];
      leaving_from_node += node == kStranger ? 1 : 0;
    }
  }

  network::Flows flows;
  std::map<HardwareGraph::LinkId, uint32_t> link_numbers;
  for (const auto& [ends, count] : messages) {
    network::Flows::Flow& flow = *flows.add_flows();
    flow.set_weight(count);
    const auto routes = graph.routes_from(ends.first, std::span(&ends.second, 1));
    for (const HardwareGraph::LinkId id : routes[0]) {
      const auto [number, is_new] = link_numbers.try_emplace(id, flows.links_size());
      flow.add_route(number->second);
      if (!is_new) continue;
      const HardwareGraph::Link& link = graph.link(id);
      const double uplink = wiring.nodes_per_switch * wiring.nics * wiring.nic_bandwidth / wiring.oversubscription;
      network::Flows::Link& added = *flows.add_links();
      added.set_latency(link.latency);
      added.set_bandwidth(link.kind == HardwareGraph::LinkKind::kUplink
                              ? uplink * leaving_from_node / leaving_from_switch
                              : link.bandwidth);
    }
  }
  return flows;
}

}  // namespace tercel
