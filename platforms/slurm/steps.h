#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "platforms/slurm/values.h"

namespace tercel::slurm {

// The steps of an import, which share these.

struct Layout {
  struct Host {
    int type = 0;
    uint32_t index = 0;
    bool is_usable = true;
  };
  std::map<std::string, Host> hosts;
  std::map<std::string, std::vector<std::string>> node_sets;

  /// The hosts of a list, which may name node sets, or be `ALL`. Throws InputError.
  [[nodiscard]] std::vector<std::string> hosts_in(const std::string& list) const;
};

/// Adds a node type for each set of nodes that are alike, and a device for what the catalogue lacks.
Layout import_nodes(const std::vector<Settings>& lines, const std::filesystem::path& folder,
                    config::Platform& platform);

/// What the whole cluster's settings say of each partition.
struct PartitionDefaults {
  enum class Billing { kSum, kMax, kMaxPlusGres };
  Settings settings;
  Billing billing = Billing::kSum;
  bool whole_nodes = false;
  bool counts_memory = true;
  bool takes_least_loaded = false;
};
void import_partitions(const std::vector<Settings>& lines, const Layout& layout, const PartitionDefaults& defaults,
                       config::Platform& platform);

void import_power_saving(Settings globals, const std::vector<Settings>& lines, const Layout& layout,
                         config::Platform& platform);

/// The cluster's terms for victims, with a partition's or QOS's own `PreemptMode` and `GraceTime` taken from `line`.
config::Preemptible take_preemptible(Settings& line, config::Platform& platform);

/// One limit of a QOS or association, on one resource.
struct Cap {
  /// As a QOS's column is headed.
  std::string column;
  std::string resource;
  double most = 0;

  [[nodiscard]] bool is_like(const Cap& other) const { return column == other.column && resource == other.resource; }
};
struct QosCaps {
  std::string name;
  std::vector<Cap> caps;
  bool is_over_partitions = false;
  bool decays = true;
  /// Its amounts are percentages of what its partition, or else the cluster, has.
  bool is_relative = false;
  std::optional<double> limit_factor;
};
struct AssociationCaps {
  std::string account;
  std::string user;
  std::string partition;
  std::vector<Cap> caps;
};
/// Takes the limits that are modelled out of a row of sacctmgr's.
std::vector<Cap> take_caps(Settings& row);
/// Adds limits and budgets. Where several set the same one, a partition's QOS hides a job's, and both an association. A
/// job still counts towards those that are hidden.
void import_limits(const std::vector<QosCaps>& qos, const std::vector<AssociationCaps>& associations,
                   config::Platform& platform);

}  // namespace tercel::slurm
