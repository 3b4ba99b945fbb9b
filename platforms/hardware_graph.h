#pragma once

#include <memory>
#include <span>
#include <vector>

#include "platforms/platform.h"

namespace tercel {

/// Sockets, accelerators, PCIe and peer switches, network cards and switches, joined by links.
/// Building it, and `routes_from`, take time in proportion to the number of parts.
class HardwareGraph {
 public:
  using PartId = size_t;
  using LinkId = uint32_t;
  using Route = std::vector<LinkId>;

  enum class LinkKind { kSocket, kPcie, kPeer, kNetwork, kUplink };
  /// One direction of a connection; the other direction is a link of its own.
  struct Link {
    LinkKind kind;
    double bandwidth;
    double latency;
  };

  HardwareGraph(std::span<const NodeType> types, const Fabric& fabric);
  HardwareGraph(HardwareGraph&&) noexcept;
  ~HardwareGraph();

  [[nodiscard]] PartId socket(NodeId node, int index) const;
  /// Accelerators are numbered within a node in the order of `NodeType::accelerators`.
  [[nodiscard]] PartId accelerator(NodeId node, int index) const;
  /// Leaf switches are numbered from 0, in the order of their first nodes.
  [[nodiscard]] uint32_t leaf_of(NodeId node) const;
  /// How many of its nodes can send through a leaf's uplink at the full speed of their cards.
  [[nodiscard]] double uplink_in_nodes(uint32_t leaf) const;
  [[nodiscard]] const Link& link(LinkId id) const;

  [[nodiscard]] bool connects(const NodeSet& nodes) const;
  /// The route with fewest links to each target. Requires that each can be reached.
  [[nodiscard]] std::vector<Route> routes_from(PartId source, std::span<const PartId> targets) const;

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace tercel
