#include "sim/studies/partition_edits.h"

#include <fmt/core.h>

#include "base/basis.h"
#include "base/host_list.h"
#include "base/protobuf_lists.h"
#include "platforms/build.h"

namespace tercel {
namespace {

void write_nodes(const Platform& platform, const Partition& partition, config::Partition& description) {
  description.clear_nodes();
  withdraw_citation(description, "nodes");
  const bool are_whole = description.sharing() == config::WHOLE_NODES;
  config::Partition::Nodes* range = nullptr;
  partition.nodes.for_each([&](NodeId node) {
    const NodeType& type = platform.type_of(node);
    const bool differs = partition.whole_nodes.contains(node) != are_whole;
    if (range == nullptr || node == type.first || !partition.nodes.contains(node - 1) ||
        range->has_sharing() != differs) {
      range = description.add_nodes();
      range->set_type(type.name);
      range->set_first(node - type.first);
      if (differs) range->set_sharing(are_whole ? config::SHARED : config::WHOLE_NODES);
    }
    range->set_count(range->count() + 1);
  });
}

/// Takes the name out of a rule's partitions, and says whether that leaves a rule which named some with none.
bool is_orphaned(const std::string& name, google::protobuf::RepeatedPtrField<std::string>& partitions) {
  return erase_where(partitions, [&](const std::string& other) { return other == name; }) > 0 && partitions.empty();
}

}  // namespace

void list_nodes(const config::Platform& platform, config::Partition& partition) {
  if (!partition.nodes().empty()) return;
  for (const config::NodeType& type : platform.node_types()) partition.add_nodes()->set_type(type.name());
}

int nodes_in(const config::Platform& platform, const config::NodeType& type) {
  return static_cast<int>(platform.pool() ? type.cores() : type.count());
}

void resize_nodes(const std::string& type, int count, config::Platform& platform) {
  config::NodeType& resized = element_named(*platform.mutable_node_types(), type, "node type");
  if (platform.pool()) return resized.set_cores(count);
  const double factor = 1.0 * count / resized.count();
  const auto scale = [&](auto& rules) {
    for (auto& rule : rules) {
      for (config::Partition::Nodes& range : *rule.mutable_nodes()) {
        if (range.type() != type) continue;
        const int64_t first = std::min<int64_t>(std::llround(factor * range.first()), count - 1);
        if (range.has_count())
          range.set_count(std::max<int64_t>(1, std::llround(factor * (range.first() + range.count())) - first));
        if (range.has_first()) range.set_first(first);
      }
    }
  };
  scale(*platform.mutable_partitions());
  scale(*platform.mutable_reservations());
  scale(*platform.mutable_outages());
  scale(*platform.mutable_power_saving());
  resized.set_count(count);
  withdraw_citation(resized, "count");
  const std::vector<std::string> hosts = expand_hosts(resized.hosts());
  if (std::ssize(hosts) > count) release_hosts({hosts.begin() + count, hosts.end()}, "", platform);
}

void release_hosts(const std::set<std::string>& hosts, const std::string& type, config::Platform& platform) {
  const auto release_from = [&](auto& rules) {
    erase_where(rules, [&](auto& rule) {
      std::vector<std::string> own = expand_hosts(rule.hosts());
      const size_t hosts_gone = std::erase_if(own, [&](const std::string& host) { return hosts.contains(host); });
      const int ranges_gone = erase_where(*rule.mutable_nodes(),
                                          [&](const config::Partition::Nodes& range) { return range.type() == type; });
      if (hosts_gone > 0) rule.set_hosts(compress_hosts(own));
      return hosts_gone + ranges_gone > 0 && own.empty() && rule.nodes().empty();
    });
  };
  release_from(*platform.mutable_reservations());
  release_from(*platform.mutable_outages());
  release_from(*platform.mutable_power_saving());
}

void move_nodes(const config::Edit::NodeMove& move, const FieldPath& path, config::Platform& platform) {
  if (move.from().empty() || move.count() == 0) path.fail("a move needs a `count` and `from`");
  Platform built;
  build_nodes(platform, FieldPath("platform"), built);
  build_partitions(platform, FieldPath("platform"), built);
  const auto named = [&](const char* field, const std::string& name) {
    return (path / field).blame([&] { return index_named(built.partitions, name, "partition"); });
  };
  // One that lists no nodes, as when it is new, has only these.
  for (const std::string& name : move.to()) {
    if (platform.partitions(named("to", name)).nodes().empty()) built.partitions[named("to", name)].nodes.clear();
  }
  NodeSet offered = built.partitions[named("from", move.from(0))].nodes;
  if (!move.to().empty()) offered -= built.partitions[named("to", move.to(0))].nodes;
  const int type = move.has_type()
                       ? (path / "type").blame([&] { return index_named(built.node_types, move.type(), "node type"); })
                       : -1;
  NodeSet moved(built.node_count());
  uint32_t count = 0;
  offered.any_of([&](NodeId node) {
    if (type >= 0 && built.node_type_indices[node] != type) return false;
    moved.set(node);
    return ++count == move.count();
  });
  if (count < move.count())
    (path / "count")
        .fail(fmt::format("partition {} has only {} to give", in_quotes(move.from(0)), counted(count, "node")));

  for (const std::string& name : move.to()) {
    const int index = named("to", name);
    Partition& partition = built.partitions[index];
    partition.nodes |= moved;
    if (platform.partitions(index).sharing() == config::WHOLE_NODES) {
      partition.whole_nodes |= moved;
    } else {
      partition.whole_nodes -= moved;
    }
    write_nodes(built, partition, *platform.mutable_partitions(index));
  }
  for (const std::string& name : move.from()) {
    const int index = named("from", name);
    if ((built.partitions[index].nodes -= moved).empty()) {
      // No nodes would mean all of them.
      platform.mutable_partitions(index)->set_down(true);
    } else {
      write_nodes(built, built.partitions[index], *platform.mutable_partitions(index));
    }
  }
}

void remove_partition(const std::string& name, config::Platform& platform) {
  element_named(platform.partitions(), name, "partition");
  if (platform.partitions_size() == 1) throw InputError("the last partition cannot be removed");
  erase_where(*platform.mutable_partitions(),
              [&](const config::Partition& partition) { return partition.name() == name; });
  is_orphaned(name, *platform.mutable_default_partitions());
  const auto was_its_alone = [&](auto& jobs) { return is_orphaned(name, *jobs.mutable_partitions()); };
  const auto in_scope = [&](auto& rule) {
    erase_where(*rule.mutable_exceptions(), was_its_alone);
    return was_its_alone(rule);
  };
  const auto in_condition = [&](auto& rule) { return rule.has_when() && was_its_alone(*rule.mutable_when()); };
  erase_where(*platform.mutable_limits(), in_scope);
  erase_where(*platform.mutable_budgets(), in_scope);
  erase_where(*platform.mutable_tariff()->mutable_rates(), in_condition);
  erase_where(*platform.mutable_tariff()->mutable_multipliers(), in_condition);
}

}  // namespace tercel
