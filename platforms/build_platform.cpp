#include <fmt/core.h>

#include "base/text.h"
#include "platforms/build.h"
#include "platforms/hardware_graph.h"
#include "platforms/platform.pb.h"

namespace tercel {
namespace {

void add_nodes(const config::Partition::Nodes& range, config::Sharing sharing, const FieldPath& path,
               const Platform& platform, Partition& partition) {
  const NodeType& type = platform.node_types[(path / "type").blame([&] {
    return index_named(platform.node_types, range.type(), "node type");
  })];
  const int64_t left = int64_t{type.count} - range.first();
  const int64_t count = range.has_count() ? range.count() : left;
  if (count < 1 || count > left) {
    path.fail(fmt::format("partition {} takes {} from number {} of {}, which has {}", in_quotes(partition.name),
                          range.has_count() ? counted(range.count(), "node") : "nodes", range.first(),
                          in_quotes(type.name), readable(type.count)));
  }
  const bool is_whole = (range.has_sharing() ? range.sharing() : sharing) == config::WHOLE_NODES;
  const auto first = static_cast<NodeId>(type.first + (range.from_end() ? left - count : range.first()));
  partition.nodes.set_range(first, count);
  partition.whole_nodes.set_range(first, count, is_whole);
}

Partition build_partition(const config::Partition& description, const FieldPath& path, const Platform& platform) {
  if (description.name().empty()) path.fail("a partition needs a `name`");
  Partition partition{description.name(), NodeSet(platform.node_count()), NodeSet(platform.node_count())};
  if (description.nodes().empty()) {
    partition.nodes = platform.all_nodes();
    if (description.sharing() == config::WHOLE_NODES) partition.whole_nodes = partition.nodes;
  }
  for (int i = 0; i < description.nodes_size(); ++i) {
    add_nodes(description.nodes(i), description.sharing(), (path / "nodes").element("", i), platform, partition);
  }
  const auto memory = [&](std::string_view field, const std::string& text) {
    return (path / field).blame([&] { return parse_mebibytes(text); });
  };
  if (description.has_max_time() && lower(description.max_time()) != "unlimited") {
    // Slurm would read a bare number as minutes and a trace as seconds.
    if (to_number(description.max_time())) (path / "max_time").fail("give `max_time` a unit, as in \"48h\"");
    partition.max_time = (path / "max_time").blame([&] { return parse_duration(description.max_time()); });
  }
  if (description.has_min_nodes()) partition.min_nodes = description.min_nodes();
  if (description.has_max_nodes()) partition.max_nodes = description.max_nodes();
  if (partition.min_nodes > partition.max_nodes) (path / "max_nodes").fail("`max_nodes` is below `min_nodes`");
  if (description.has_default_memory_per_core()) {
    partition.default_memory_per_core = memory("default_memory_per_core", description.default_memory_per_core());
  }
  if (description.has_max_cores_per_gpu()) partition.max_cores_per_gpu = description.max_cores_per_gpu();
  if (description.has_max_memory_per_gpu()) {
    partition.max_memory_per_gpu = memory("max_memory_per_gpu", description.max_memory_per_gpu());
  }
  return partition;
}

void build_partitions(const config::Platform& description, const FieldPath& path, Platform& platform) {
  const HardwareGraph graph(platform.node_types, platform.fabric);
  for (int i = 0; i < description.partitions_size(); ++i) {
    const FieldPath partition_path = (path / "partitions").element(description.partitions(i).name(), i);
    const Partition& partition =
        platform.partitions.emplace_back(build_partition(description.partitions(i), partition_path, platform));
    if (partition.max_nodes > 1 && !graph.connects(partition.nodes)) {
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

}  // namespace

Platform build_platform(const config::Platform& description, const FieldPath& path) {
  Platform platform{.name = description.has_name() ? description.name() : "this site", .is_pool = description.pool()};
  build_nodes(description, path, platform);
  build_partitions(description, path, platform);
  build_policy(description, path, platform);
  return platform;
}

}  // namespace tercel
