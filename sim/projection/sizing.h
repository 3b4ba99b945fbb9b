#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/engine/requests.h"
#include "workloads/trace.h"

namespace tercel {

/// A job's ask in a platform's terms. 0 is "not stated".
struct Demand {
  int nodes = 0;
  /// Cores and accelerators in total, and memory for each `memory_scope`.
  Totals amounts{};
  MemoryScope memory_scope = MemoryScope::kUnstated;
  bool exclusive = false;
  /// The model that each kind of accelerator must be, if any.
  std::array<std::string, kResourceCount> models;
  /// If there are any, only nodes with the CPU and accelerators of one of these will do.
  std::vector<const NodeType*> hardware;
  /// Those that lack the features that it asks for.
  std::vector<const NodeType*> unfit;
  Wording wording = Wording::kPlain;
  bool may_be_split = false;
  /// Slurm's parts of a GPU, if it has no whole one.
  double shards = 0;
};

/// A value, or why there is none. Reasons name no job, so that equal ones can be counted.
template <class Value>
struct OrObstacle {
  std::optional<Value> value;
  std::string obstacle;
};

enum class DeviceModels { kAsNamed, kAny };
OrObstacle<Demand> demand_of(const Platform& platform, const Trace& trace, const Ask& ask,
                             DeviceModels models = DeviceModels::kAsNamed);

/// Whether jobs would run at the same speed on both.
bool has_same_hardware(const NodeType& a, const NodeType& b);
/// The same hardware, and also the same stated speed, wait before bursting, and use as a last resort.
inline bool has_same_pace(const NodeType& a, const NodeType& b) {
  return a.speed_group == b.speed_group && a.burst_after == b.burst_after &&
         (a.weight == kLastWeight) == (b.weight == kLastWeight) && has_same_hardware(a, b);
}

/// Whether each node type of one is as it is in the other, but for its count.
bool has_same_nodes(const Platform& a, const Platform& b);
/// Whether some partition has nodes of unlike hardware, so that the scheduler decides a job's pace.
bool mixes_hardware(const Platform& platform);
/// Whether the same nodes are there in other numbers, on a site where that changes the pace of jobs.
bool has_other_mix(const Platform& a, const Platform& b);

/// Whether any of its nodes has no accelerators.
bool has_cpu_nodes(const Platform& platform);

/// Turns demands into shapes on one partition, as docs/scheduling.md describes.
class Sizer {
 public:
  Sizer(const Platform& platform, int partition);

  /// Spreads the demand evenly over the fewest nodes of the first node type that can take it, or else unevenly.
  [[nodiscard]] std::optional<Shape> shape_for(const Demand& demand) const;

 private:
  /// The partition's nodes of one type and one way of sharing.
  struct Section {
    const NodeType* type;
    bool whole_nodes;
    NodeSet nodes;
  };

  [[nodiscard]] std::optional<Shape> first_shape(const Demand& demand) const;
  [[nodiscard]] Shape as_allocated(const Demand& demand) const;
  [[nodiscard]] std::optional<Shape> shape_on(const Section& section, const Demand& demand, bool may_spread) const;
  /// Spread over the kind of node that Slurm would take first, if it needs more of those than it asked for.
  [[nodiscard]] std::optional<Shape> on_usual_nodes(Demand demand) const;
  /// On as few of the largest nodes as hold it together.
  [[nodiscard]] std::optional<Shape> on_unlike_nodes(const Demand& demand) const;
  /// Lets the shape be split, if its idle nodes could hold it so.
  void allow_split(const Demand& demand, Shape& shape) const;
  [[nodiscard]] double default_memory(const Totals& asked, const NodeType& type, int nodes, bool whole_nodes,
                                      double share) const;
  /// What a job of the partition may have of one such node.
  [[nodiscard]] Resources room_in(const NodeType& type) const;
  /// Adds what holding that much takes from the quotas.
  void draw_on_quotas(const Demand& demand, Resources& part) const;
  [[nodiscard]] std::string mixed_model(const Demand& demand) const;
  [[nodiscard]] Totals with_defaults(const Demand& demand, const NodeType& type, int nodes, bool whole_nodes) const;

  const Platform& platform_;
  int partition_index_;
  const Partition& partition_;
  NodeSet no_nodes_;
  /// Slurm bills a job that is given whole nodes only for the memory that it asked for.
  bool bills_asked_memory_;
  std::vector<Section> sections_;
};

}  // namespace tercel
