#pragma once

#include <cstdint>

#include "platforms/platform.h"

namespace tercel {

namespace network {
class Flows;
}

/// How a job's ranks are wired: everything that the time of an exchange depends on. A rank is one
/// accelerator, or one CPU socket, and ranks fill nodes and switches in order.
struct Wiring {
  int ranks = 1;
  int ranks_per_node = 1;
  int sockets = 1;
  /// 0 where the ranks are sockets.
  int accelerators = 0;
  int per_host_link = 1;
  int nics = 0;
  int nodes_per_switch = 1;
  bool is_dragonfly = false;
  double cpu_bandwidth = 0;
  double host_link = 0;
  double peer_link = 0;
  double nic_bandwidth = 0;
  double oversubscription = 1;
  double latency = 0;

  /// `group` is null where the ranks are sockets.
  static Wiring of(const NodeType& type, const Fabric& fabric, const Accelerators* group, int ranks, int nodes);
  bool operator==(const Wiring&) const = default;
};

/// One step of communication in which every rank sends alike.
struct Exchange {
  enum class Pattern {
    /// To both neighbours along each axis of a periodic 3D grid that is split.
    kHalo,
    /// To the rank `stride` further on: a step of a ring or of recursive doubling.
    kShift,
    /// To every other rank.
    kAllToAll,
  };
  Pattern pattern = Pattern::kHalo;
  int stride = 1;

  bool operator==(const Exchange&) const = default;
};

/// The exchange as flows over the hardware graph's routes. By symmetry only the first node's are
/// needed, with its share of the uplink, so their number does not grow with the job.
network::Flows flows_of(const Wiring& wiring, const Exchange& exchange);

}  // namespace tercel
