#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <map>
#include "platforms/accounts.h"
#include "platforms/device.h"
#include "platforms/friction.h"
#include "platforms/node_set.h"
#include "platforms/policy.h"
#include "platforms/resources.h"

namespace tercel {

/// The accelerators of one kind in a node.
struct Accelerators {
  /// Where cards are cut into slices, the mean slice.
  Device device;
  int resource = kGpus;
  int count = 0;
  int per_host_link = 1;
  double host_link = 0;
  double busy_power = 0;
  std::vector<std::string> gres_types;
  /// By type, or empty if all answer to each.
  std::vector<uint32_t> gres_counts;
  /// By type, if they are slices: its size over the mean.
  std::vector<double> gres_sizes;
  int shards = 0;

  /// Whether a job that asks for this model, in lower case, means them.
  [[nodiscard]] bool answers_to(const std::string& model) const;
  [[nodiscard]] bool mixes(const std::string& model) const {
    return !gres_counts.empty() && std::ranges::count(gres_types, model) > 0;
  }
  /// The share of `device` that one of that model is.
  [[nodiscard]] double size_of(const std::string& model) const;
};

/// Of nodes that a job takes only if no others of its partition are free.
inline constexpr uint32_t kLastWeight = UINT32_MAX;

struct NodeType {
  std::string name;
  NodeId first = 0;
  int count = 0;
  Device cpu;
  int sockets = 1;
  Resources capacity;
  std::vector<Accelerators> accelerators;
  int nics = 0;
  double nic_bandwidth = 0;
  double oversubscription = 1;
  /// Watts, without the accelerators.
  double idle_power = 0;
  double busy_power = 0;
  bool is_unmeasured = false;
  bool stands_in = false;
  /// Types with the same devices run a job at the same pace only if this is equal too.
  int speed_group = 0;
  std::vector<std::string> features;
  uint32_t weight = 1;
  std::optional<double> price;
  Dates dates;
  int threads_per_core = 1;
  Duration burst_after{};

  [[nodiscard]] bool has_node_in(const NodeSet& nodes) const { return nodes.has_any_of(first, count); }
  /// Null if it has none of that kind.
  [[nodiscard]] const Accelerators* accelerators_of(int resource) const;
  /// Watts of one node, with its accelerators.
  [[nodiscard]] double idle_draw() const;
};

struct Fabric {
  bool is_dragonfly = false;
  int nodes_per_switch = 1;
  /// Seconds.
  double latency = 0;
  /// By node: the leaf switch that the site names for it, or else kUnnamed. It is empty if the site names none.
  static constexpr uint32_t kUnnamed = UINT32_MAX;
  std::vector<uint32_t> leaves;
};

struct Partition {
  std::string name;
  NodeSet nodes;
  /// Those of its nodes that jobs must take whole.
  NodeSet whole_nodes;
  Duration max_time = kForever;
  double min_nodes = 1;
  double max_nodes = kUnlimited;
  /// MiB; 0 means the cores' share of the node.
  double default_memory_per_core = 0;
  double max_cores_per_gpu = kUnlimited;
  double max_memory_per_gpu = kUnlimited;
  int tier = 1;
  double priority = 1;
  Preemptible preemptible;
  std::vector<std::string> allow_accounts;
  std::vector<std::string> deny_accounts;
  std::vector<std::string> allow_qos;
  std::vector<std::string> deny_qos;
  bool is_down = false;
  bool overcommits_memory = false;
  /// 0 where there is none.
  double default_memory_per_node = 0;
  double default_memory_per_gpu = 0;
  double default_cores_per_gpu = 0;
  double max_memory_per_core = kUnlimited;
  double max_memory_per_node = kUnlimited;
  int max_cores_per_node = INT32_MAX;
  /// The slot of `Resources` that keeps to that, or -1.
  int core_quota = -1;
  bool has_one_user_per_node = false;
  bool takes_least_loaded = false;
};

struct AdvanceReservation {
  std::string name;
  Timestamp start;
  Duration length{};
  Duration every = kForever;
  NodeSet nodes;
  /// What jobs call it, and the index of the first that they call so.
  std::string known_as;
  int first_of_name = 0;
};

struct Outage {
  Dates dates;
  /// A site's records may hold thousands of outages of one node each.
  std::vector<NodeId> nodes;
};

struct PowerSaving {
  Duration idle_time = kForever;
  Duration boot_time{};
  double off_watts = 0;
  Duration check_interval{};
};

class HardwareGraph;

/// The ways in which a price reaches the schedule.
enum class Route { kFairShare, kBudgets, kChoices };

/// A site, validated: every index is in range, and the nodes that a job may span are connected.
struct Platform {
  std::string name;
  bool is_pool = false;
  /// It comes from Slurm's own configuration.
  bool is_imported = false;
  /// Which leaves GPUs out of `AccountingStorageTRES`.
  bool lacks_gpu_accounting = false;
  /// Its `PriorityFlags` has `MAX_TRES_GRES`, which no rate shows until one weighs a GRES.
  bool adds_gres_to_largest = false;
  /// The names of the resources from kFirstAccelerator on.
  std::vector<std::string> accelerator_kinds{"gpu"};
  std::vector<NodeType> node_types;
  /// For each node, an index into `node_types`.
  std::vector<uint16_t> node_type_indices;
  Fabric fabric;
  std::shared_ptr<const HardwareGraph> graph;
  /// By resource and model, for those that some node has beside another: its slot of `Resources`.
  std::map<std::pair<int, std::string>, int> model_quotas;
  std::vector<Partition> partitions;
  std::vector<int> default_partitions;
  /// By host name, for those that have one.
  std::unordered_map<std::string, NodeId> hosts;
  std::vector<Qos> qos;
  Associations associations;
  PriorityWeights priority;
  /// All that its tariff, limits, budgets and priority name.
  std::vector<Measure> measures;
  /// Slurm's names for those that a job states and no node holds, such as licences, and for typed GRES.
  std::vector<std::string> counted;
  std::vector<Limit> limits;
  std::vector<Budget> budgets;
  std::vector<AdvanceReservation> reservations;
  Failures failures;
  Friction friction;
  std::vector<Outage> outages;
  /// By node, or empty.
  std::vector<PowerSaving> power_saving;
  std::vector<std::string> unmodelled;
  /// Mirrors `DeviceMatch`, for the devices that its nodes have.
  struct Match {
    std::string text;
    std::string device;
    bool is_guess = false;
  };
  std::vector<Match> matches;
  /// What `collect` was not allowed to see.
  std::vector<std::string> unseen;
  Tariff tariff;
  SchedulerSettings scheduler;
  Energy energy;
  /// The same site under its former tariff, if it has one, and the routes that follow that.
  std::shared_ptr<const Platform> former;
  std::array<bool, 3> follows_former{};

  [[nodiscard]] const Platform& seen_by(Route route) const {
    return follows_former.at(static_cast<size_t>(route)) ? *former : *this;
  }
  [[nodiscard]] size_t node_count() const { return node_type_indices.size(); }
  [[nodiscard]] const NodeType& type_of(NodeId node) const { return node_types[node_type_indices[node]]; }
  [[nodiscard]] NodeSet all_nodes() const;
  [[nodiscard]] NodeSet nodes_of(const NodeType& type) const;
  /// Whether reservations, outages, failures or dates ever close a node.
  [[nodiscard]] bool has_closures() const;
  [[nodiscard]] bool has_bursts() const {
    return std::ranges::any_of(node_types, [](const NodeType& type) { return type.burst_after > Duration(); });
  }
  /// The nodes of every reservation that jobs know by the same name as that one.
  [[nodiscard]] NodeSet reserved_as(int reservation) const;
  /// The resource number of an accelerator kind, or -1.
  [[nodiscard]] int resource_of(std::string_view kind) const;
  /// Of one resource over all nodes, in the units of `Resources`.
  [[nodiscard]] double capacity(int resource) const;
  /// The size of `nodes` as results count it: a pool's processors are its nodes.
  [[nodiscard]] double reported_size(const NodeSet& nodes) const;
};

}  // namespace tercel
