#include <fmt/core.h>

#include "base/host_list.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "platforms/build.h"
#include "platforms/hardware_graph.h"
#include "platforms/platform.pb.h"

namespace tercel {
namespace {

/// The first node of a range, and how many it has.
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
  const auto memory = [&](std::string_view field, const std::string& text) {
    return (path / field).blame([&] { return parse_mebibytes(text); });
  };
  if (description.has_max_time() && lower(description.max_time()) != "unlimited") {
    partition.max_time = length_at(path / "max_time", description.max_time());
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
  read_access(description, path, partition);
  return partition;
}

AdvanceReservation build_reservation(const config::Reservation& description, const FieldPath& path,
                                     const Platform& platform) {
  if (description.name().empty() || !description.has_start() || !description.has_length())
    path.fail("a reservation needs a `name`, a `start` and a `length`");
  const std::string& start = description.start();
  AdvanceReservation reservation{.name = description.name(),
                                 .is_dated = is_date(start),
                                 .length = length_at(path / "length", description.length(), std::chrono::seconds(1)),
                                 .nodes = NodeSet(platform.node_count())};
  reservation.start = reservation.is_dated ? (path / "start").blame([&] { return parse_timestamp(start).since_zero; })
                                           : length_at(path / "start", start);
  if (description.has_every()) reservation.every = length_at(path / "every", description.every());
  if (reservation.every <= reservation.length) (path / "every").fail("`every` must be longer than `length`");
  if (description.nodes().empty() && !description.has_hosts()) reservation.nodes = platform.all_nodes();
  for (int i = 0; i < description.nodes_size(); ++i) {
    const auto [first, count] = nodes_of(description.nodes(i), "reservation " + in_quotes(reservation.name),
                                         (path / "nodes").element("", i), platform);
    reservation.nodes.set_range(first, count);
  }
  for (const std::string& host : (path / "hosts").blame([&] { return expand_hosts(description.hosts()); })) {
    if (!platform.hosts.contains(host)) (path / "hosts").fail("no node is called " + in_quotes(host));
    reservation.nodes.set(platform.hosts.at(host));
  }
  return reservation;
}

}  // namespace

void build_partitions(const config::Platform& description, const FieldPath& path, Platform& platform) {
  const HardwareGraph graph(platform.node_types, platform.fabric);
  for (int i = 0; i < description.partitions_size(); ++i) {
    const FieldPath partition_path = (path / "partitions").element(description.partitions(i).name(), i);
    const Partition& partition =
        platform.partitions.emplace_back(build_partition(description.partitions(i), partition_path, platform));
    if (partition.max_nodes > 1 && !platform.is_pool && !graph.connects(partition.nodes)) {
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
  for (int i = 0; i < description.reservations_size(); ++i) {
    const config::Reservation& reservation = description.reservations(i);
    platform.reservations.push_back(
        build_reservation(reservation, (path / "reservations").element(reservation.name(), i), platform));
  }
}

}  // namespace tercel
