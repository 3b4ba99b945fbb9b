#include "platforms/hardware_graph.h"

#define BOOST_ALLOW_DEPRECATED_HEADERS
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/connected_components.hpp>
#include <map>

namespace tercel {
namespace {

/// An edge's property is the id of its link from the lower-numbered part; the next id runs back.
using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS, boost::no_property,
                                    HardwareGraph::LinkId, boost::no_property, boost::vecS>;

// Assumed for every node: docs/models.md lists them.
constexpr double kInNodeLatency = 0.1e-6;
constexpr double kSwitchLatency = 0.2e-6;
constexpr double kSocketLinkShareOfMemory = 0.25;

}  // namespace

class HardwareGraph::Parts {
 public:
  Parts(std::span<const NodeType> types, const Fabric& fabric) {
    const PartId core = add_part();
    std::map<uint32_t, uint32_t> named;
    for (const NodeType& type : types) {
      int unnamed = 0;
      uint32_t filling = 0;
      for (NodeId node = type.first; node < type.first + type.count; ++node) {
        const uint32_t name = fabric.leaves.empty() ? Fabric::kUnnamed : fabric.leaves[node];
        if (name == Fabric::kUnnamed && unnamed++ % fabric.nodes_per_switch == 0)
          filling = add_leaf(type, fabric, core);
        if (name != Fabric::kUnnamed && !named.contains(name)) named[name] = add_leaf(type, fabric, core);
        add_node(type, fabric, name == Fabric::kUnnamed ? filling : named[name]);
      }
    }
    component.resize(boost::num_vertices(graph));
    boost::connected_components(graph, component.data());
  }

  struct Node {
    PartId first_socket;
    PartId first_accelerator;
    uint32_t leaf;
  };
  struct Leaf {
    PartId part;
    double uplink_in_nodes;
  };
  Graph graph;
  std::vector<Link> links;
  std::vector<Node> nodes;
  std::vector<Leaf> leaves;
  std::vector<int> component;

 private:
  PartId add_part() { return boost::add_vertex(graph); }

  PartId add_parts(int count) {
    const PartId first = boost::num_vertices(graph);
    for (int i = 0; i < count; ++i) add_part();
    return first;
  }

  void join(PartId a, PartId b, const Link& link) {
    boost::add_edge(a, b, static_cast<LinkId>(links.size()), graph);
    links.insert(links.end(), 2, link);
  }

  /// Returns its number. It is built for nodes of the first type that it serves.
  uint32_t add_leaf(const NodeType& type, const Fabric& fabric, PartId core) {
    const PartId leaf = add_part();
    const double bandwidth = fabric.nodes_per_switch * type.nics * type.nic_bandwidth / type.oversubscription;
    // Between leaves, a fat tree passes two more switches and a dragonfly one.
    join(leaf, core, {LinkKind::kUplink, bandwidth, fabric.is_dragonfly ? kSwitchLatency / 2 : kSwitchLatency});
    leaves.push_back({leaf, fabric.nodes_per_switch / type.oversubscription});
    return static_cast<uint32_t>(leaves.size() - 1);
  }

  /// Returns the PCIe switches, one for each link to the host.
  std::vector<PartId> attach(const Accelerators& group, PartId first, const NodeType& type, PartId first_socket) {
    std::vector<PartId> switches;
    const Link pcie{LinkKind::kPcie, group.host_link, kInNodeLatency};
    const bool has_peers = group.device.peer_link > 0 && group.count > 1;
    const PartId peer_switch = has_peers ? add_part() : 0;
    for (int i = 0; i < group.count; ++i) {
      // Of two routes of equal length the first joined is taken, so the faster comes first.
      if (has_peers) join(first + i, peer_switch, {LinkKind::kPeer, group.device.peer_link, kInNodeLatency});
      if (i % group.per_host_link == 0) {
        switches.push_back(add_part());
        join(switches.back(), first_socket + i * type.sockets / group.count, pcie);
      }
      join(first + i, switches.back(), pcie);
    }
    return switches;
  }

  void add_node(const NodeType& type, const Fabric& fabric, uint32_t leaf) {
    int accelerators = 0;
    for (const Accelerators& group : type.accelerators) accelerators += group.count;
    const Node node{add_parts(type.sockets), add_parts(accelerators), leaf};
    nodes.push_back(node);
    const Link between_sockets{LinkKind::kSocket, kSocketLinkShareOfMemory * type.cpu.bandwidth, kInNodeLatency};
    for (int i = 1; i < type.sockets; ++i) join(node.first_socket + i - 1, node.first_socket + i, between_sockets);

    std::vector<PartId> gpu_switches;
    PartId first = node.first_accelerator;
    for (const Accelerators& group : type.accelerators) {
      const auto switches = attach(group, first, type, node.first_socket);
      if (group.resource == kGpus) gpu_switches = switches;
      first += group.count;
    }

    // Where there is a card for each GPU's host link, it sits beside that GPU; otherwise on a socket.
    const bool beside_gpus = !gpu_switches.empty() && type.nics >= std::ssize(gpu_switches);
    const double to_switch = std::max(fabric.latency / 2 - kInNodeLatency, kInNodeLatency);
    for (int i = 0; i < type.nics; ++i) {
      const PartId nic = add_part();
      const PartId owner = beside_gpus ? gpu_switches[i * gpu_switches.size() / type.nics]
                                       : node.first_socket + i * type.sockets / type.nics;
      join(nic, owner, {LinkKind::kPcie, type.nic_bandwidth, kInNodeLatency});
      join(nic, leaves[leaf].part, {LinkKind::kNetwork, type.nic_bandwidth, to_switch});
    }
  }
};

HardwareGraph::HardwareGraph(std::span<const NodeType> types, const Fabric& fabric)
    : parts_(std::make_unique<Parts>(types, fabric)) {}
HardwareGraph::HardwareGraph(HardwareGraph&&) noexcept = default;
HardwareGraph::~HardwareGraph() = default;

HardwareGraph::PartId HardwareGraph::socket(NodeId node, int index) const {
  return parts_->nodes[node].first_socket + index;
}

HardwareGraph::PartId HardwareGraph::accelerator(NodeId node, int index) const {
  return parts_->nodes[node].first_accelerator + index;
}

uint32_t HardwareGraph::leaf_of(NodeId node) const { return parts_->nodes[node].leaf; }

double HardwareGraph::uplink_in_nodes(uint32_t leaf) const { return parts_->leaves[leaf].uplink_in_nodes; }

const HardwareGraph::Link& HardwareGraph::link(LinkId id) const { return parts_->links[id]; }

bool HardwareGraph::connects(const NodeSet& nodes) const {
  const int first = parts_->component[socket(nodes.first(), 0)];
  return !nodes.any_of([&](NodeId node) { return parts_->component[socket(node, 0)] != first; });
}

std::vector<HardwareGraph::Route> HardwareGraph::routes_from(PartId source, std::span<const PartId> targets) const {
  const Graph& graph = parts_->graph;
  std::vector<PartId> previous(boost::num_vertices(graph));
  boost::breadth_first_search(
      graph, source,
      boost::visitor(boost::make_bfs_visitor(boost::record_predecessors(previous.data(), boost::on_tree_edge()))));
  std::vector<Route> routes;
  for (const PartId target : targets) {
    Route& route = routes.emplace_back();
    for (PartId part = target; part != source; part = previous[part]) {
      route.push_back(graph[boost::edge(previous[part], part, graph).first] + (previous[part] < part ? 0 : 1));
    }
    std::ranges::reverse(route);
  }
  return routes;
}

}  // namespace tercel
