#include <fmt/core.h>

#include "base/text.h"
#include "platforms/build.h"
#include "platforms/hardware_graph.h"
#include "platforms/platform.pb.h"

namespace tercel {
namespace {

void read_sizes(const config::Partition& description, const FieldPath& path, Partition& partition) {
  const auto read_memory = [&](std::string_view field, const std::string& text, double& mebibytes) {
    if (!text.empty()) mebibytes = (path / field).blame([&] { return parse_mebibytes(text); });
  };
  read_memory("default_memory_per_core", description.default_memory_per_core(), partition.default_memory_per_core);
  read_memory("default_memory_per_node", description.default_memory_per_node(), partition.default_memory_per_node);
  read_memory("default_memory_per_gpu", description.default_memory_per_gpu(), partition.default_memory_per_gpu);
  read_memory("max_memory_per_core", description.max_memory_per_core(), partition.max_memory_per_core);
  read_memory("max_memory_per_node", description.max_memory_per_node(), partition.max_memory_per_node);
  read_memory("max_memory_per_gpu", description.max_memory_per_gpu(), partition.max_memory_per_gpu);
  if (partition.max_memory_per_core == 0) (path / "max_memory_per_core").fail("it must be above 0");
  partition.default_cores_per_gpu = description.default_cores_per_gpu();
  if (description.has_max_cores_per_gpu()) partition.max_cores_per_gpu = description.max_cores_per_gpu();
  if (description.has_max_cores_per_node())
    partition.max_cores_per_node = static_cast<int>(std::min<uint32_t>(description.max_cores_per_node(), INT32_MAX));
  if (partition.max_cores_per_node == 0) (path / "max_cores_per_node").fail("it must be above 0");
}

void read_access(const config::Partition& description, const FieldPath& path, Partition& partition) {
  partition.tier = static_cast<int>(std::min(description.tier(), kHighestTier));
  partition.priority = description.priority();
  partition.preemptible = build_preemptible(description.preemptible(), path / "preemptible");
  partition.allow_accounts = in_lower_case(description.allow_accounts());
  partition.deny_accounts = in_lower_case(description.deny_accounts());
  partition.allow_qos = in_lower_case(description.allow_qos());
  partition.deny_qos = in_lower_case(description.deny_qos());
  partition.is_down = description.down();
  partition.overcommits_memory = description.overcommits_memory();
  partition.has_one_user_per_node = description.one_user_per_node();
  partition.takes_least_loaded = description.least_loaded_first();
}

Partition build_partition(const config::Partition& description, const FieldPath& path, const Platform& platform) {
  if (description.name().empty()) path.fail("a partition needs a `name`");
  Partition partition{description.name(), NodeSet(platform.node_count()), NodeSet(platform.node_count())};
  if (description.nodes().empty()) {
    partition.nodes = platform.all_nodes();
    if (description.sharing() == config::WHOLE_NODES) partition.whole_nodes = partition.nodes;
  }
  for (int i = 0; i < description.nodes_size(); ++i) {
    const config::Partition::Nodes& range = description.nodes(i);
    const auto [first, count] =
        nodes_of(range, "partition " + in_quotes(partition.name), (path / "nodes").element("", i), platform);
    partition.nodes.set_range(first, count);
    partition.whole_nodes.set_range(
        first, count, (range.has_sharing() ? range.sharing() : description.sharing()) == config::WHOLE_NODES);
  }
  if (description.has_max_time() && lower(description.max_time()) != "unlimited") {
    partition.max_time = length_at(path / "max_time", description.max_time());
  }
  if (description.has_min_nodes()) partition.min_nodes = description.min_nodes();
  if (description.has_max_nodes()) partition.max_nodes = description.max_nodes();
  if (partition.min_nodes > partition.max_nodes) (path / "max_nodes").fail("`max_nodes` is below `min_nodes`");
  read_sizes(description, path, partition);
  read_access(description, path, partition);
  return partition;
}

}  // namespace

std::pair<NodeId, size_t> nodes_of(const config::Partition::Nodes& range, const std::string& owner,
                                   const FieldPath& path, const Platform& platform) {
  const NodeType& type = platform.node_types[(path / "type").blame([&] {
    return index_named(platform.node_types, range.type(), "node type");
  })];
  const int64_t left = int64_t{type.count} - range.first();
  const int64_t count = range.has_count() ? range.count() : left;
  if (count < 1 || count > left) {
    path.fail(fmt::format("{} takes {} from number {} of {}, which has {}", owner,
                          range.has_count() ? counted(range.count(), "node") : "nodes", range.first(),
                          in_quotes(type.name), readable(type.count)));
  }
  return {static_cast<NodeId>(type.first + (range.from_end() ? left - count : range.first())), count};
}

void build_partitions(const config::Platform& description, const FieldPath& path, Platform& platform) {
  for (int i = 0; i < description.partitions_size(); ++i) {
    const FieldPath partition_path = (path / "partitions").element(description.partitions(i).name(), i);
    const Partition& partition =
        platform.partitions.emplace_back(build_partition(description.partitions(i), partition_path, platform));
    if (partition.max_nodes > 1 && !platform.is_pool && !platform.graph->connects(partition.nodes)) {
      partition_path.fail(
          fmt::format("no network joins the nodes of partition {}; give them `nics`, or set `max_nodes: 1`",
                      in_quotes(partition.name)));
    }
    if (description.default_partitions().empty()) platform.default_partitions.push_back(i);
  }
  for (const std::string& name : description.default_partitions()) {
    platform.default_partitions.push_back(
        (path / "default_partitions").blame([&] { return index_named(platform.partitions, name, "partition"); }));
  }
}

}  // namespace tercel
