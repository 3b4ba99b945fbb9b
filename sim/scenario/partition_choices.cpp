#include "sim/scenario/partition_choices.h"

#include <set>

#include "base/text.h"

namespace tercel {
namespace {

bool is_preemptible(const Partition& partition, const Platform& platform) {
  return partition.preemptible.mode != Preemptible::Mode::kOff &&
         std::ranges::any_of(platform.partitions, [&](const Partition& other) {
           return other.tier > partition.tier && other.nodes.intersects(partition.nodes);
         });
}

/// By their hosts, or else by their places in their types.
std::set<std::string> node_names_in(const Partition& partition, const Platform& platform) {
  std::set<std::string> names;
  for (const auto& [host, node] : platform.hosts) {
    if (partition.nodes.contains(node)) names.insert(host);
  }
  if (!names.empty()) return names;
  partition.nodes.for_each([&](NodeId node) {
    names.insert(platform.type_of(node).name + " " + std::to_string(node - platform.type_of(node).first));
  });
  return names;
}

std::set<std::string, std::less<>> partitions_asked_for(const Trace& trace) {
  std::set<NameId> lists;
  for (const Ask& ask : trace.asks) lists.insert(ask.partition);
  std::set<std::string, std::less<>> names;
  for (const NameId list : lists) {
    for (const std::string_view name : split(trace.names[list], ',')) names.emplace(trim(name));
  }
  return names;
}

}  // namespace

void follow_renamed_partitions(Prepared& prepared, ProjectionSettings& settings) {
  const Platform& before = prepared.site_of_record();
  const std::vector<Partition>& partitions = prepared.platform.partitions;
  const auto asked = partitions_asked_for(prepared.trace);
  for (const Partition& old : before.partitions) {
    if (!asked.contains(old.name) || find_named(partitions, old.name) >= 0 || settings.partitions.contains(old.name))
      continue;
    const std::set<std::string> nodes = node_names_in(old, before);
    // The nodes that both have, over those that either has.
    std::pair<double, int> most_alike{0, 0};
    for (int i = 0; i < std::ssize(partitions); ++i) {
      if (find_named(before.partitions, partitions[i].name) >= 0) continue;
      const std::set<std::string> others = node_names_in(partitions[i], prepared.platform);
      const auto common = static_cast<double>(
          std::ranges::count_if(others, [&](const std::string& node) { return nodes.contains(node); }));
      most_alike = std::max(most_alike, {common / (static_cast<double>(nodes.size() + others.size()) - common), -i});
    }
    if (most_alike.first > 0.5) {
      settings.partitions[old.name] = {-most_alike.second};
      prepared.trace.findings.note(Finding::Code::kPartitionRenamed, {},
                                   {old.name, partitions[-most_alike.second].name});
    } else {
      prepared.trace.findings.warn(Finding::Code::kPartitionGone, {}, {old.name});
    }
  }
}

std::vector<int> new_partitions_of(const Prepared& prepared, const ProjectionSettings& settings) {
  const std::vector<Partition>& partitions = prepared.platform.partitions;
  std::set<int> in_use;
  for (const std::string& name : partitions_asked_for(prepared.trace)) in_use.insert(find_named(partitions, name));
  for (const auto& [name, to] : settings.partitions) in_use.insert(to.begin(), to.end());
  for (const Reroute& reroute : settings.reroutes) in_use.insert(reroute.partitions.begin(), reroute.partitions.end());
  for (const Move& move : settings.moves) in_use.insert(move.partitions.begin(), move.partitions.end());
  std::vector<int> added;
  for (int i = 0; i < std::ssize(partitions) && settings.response == nullptr; ++i) {
    if (!in_use.contains(i) && find_named(prepared.site_of_record().partitions, partitions[i].name) < 0)
      added.push_back(i);
  }
  return added;
}

PartitionChoices::PartitionChoices(Prepared& prepared, const ProjectionSettings& settings)
    : prepared_(prepared),
      trace_(prepared.trace),
      platform_(prepared.platform),
      shapes_(trace_, prepared.site_of_record()),
      interactive_(trace_.names, settings.interactive_names) {
  for (const Partition& partition : platform_.partitions) {
    Names own;
    const NameId name = own.intern(partition.name);
    is_interactive_[&partition] = NameMatcher(own, settings.interactive_names).matches(name);
  }
}

NodeSet PartitionChoices::nodes_asked_by(const Job& job) const {
  NodeSet nodes(platform_.node_count());
  for (const std::string_view name : split(trace_.names[trace_.ask_of(job).partition], ',')) {
    if (const int partition = find_named(platform_.partitions, trim(name)); partition >= 0)
      nodes |= platform_.partitions[partition].nodes;
  }
  if (!nodes.empty()) return nodes;
  for (const int partition : platform_.default_partitions) nodes |= platform_.partitions[partition].nodes;
  return nodes;
}

bool PartitionChoices::has_cpu_node(const NodeSet& nodes) const {
  return std::ranges::any_of(
      platform_.node_types, [&](const NodeType& type) { return type.accelerators.empty() && type.has_node_in(nodes); });
}

bool PartitionChoices::suits(const Job& job, const Partition& partition, const NodeSet& own) {
  const Ask& ask = trace_.ask_of(job);
  const bool is_interactive = interactive_.matches(trace_.real(job.name)) || interactive_.matches(ask.partition);
  if (is_interactive ? is_preemptible(partition, platform_) : is_interactive_.at(&partition)) return false;
  return ask.accelerators != 0 || has_cpu_node(partition.nodes) || !has_cpu_node(own);
}

std::vector<int> PartitionChoices::to_move_to(const Job& job) {
  const NodeSet own = nodes_asked_by(job);
  std::vector<int> choices;
  for (int i = 0; i < std::ssize(platform_.partitions); ++i) {
    if (suits(job, platform_.partitions[i], own)) choices.push_back(i);
  }
  std::ranges::stable_sort(choices, {}, [&](int i) {
    const Partition& partition = platform_.partitions[i];
    return std::tuple(is_preemptible(partition, platform_), -partition.nodes.count_common(own),
                      -partition.nodes.count());
  });
  return choices;
}

std::vector<int> PartitionChoices::to_take_up(const Job& job, std::span<const int> own) {
  NodeSet nodes(platform_.node_count());
  for (const int partition : own) nodes |= platform_.partitions[partition].nodes;
  std::vector<int> choices = prepared_.new_partitions;
  std::erase_if(choices, [&](int i) {
    const Partition& partition = platform_.partitions[i];
    return partition.nodes.count_common(nodes) == partition.nodes.count() || !suits(job, partition, nodes);
  });
  return choices;
}

Job PartitionChoices::sent_to(Job job, std::span<const int> partitions) {
  const Platform& recorded_on = prepared_.site_of_record();
  const std::vector<NodeId> recorded = recorded_nodes(trace_, job, recorded_on);
  const int ran_on = recorded.empty() ? -1 : recorded_on.node_type_indices[recorded[0]];
  const auto [known, is_new] =
      asks_.try_emplace({job.ask, {partitions.begin(), partitions.end()}, ran_on}, trace_.asks.size());
  if (is_new) {
    Ask ask = trace_.ask_of(job);
    std::string names;
    NodeSet there(platform_.node_count());
    for (const int partition : partitions) {
      names += (names.empty() ? "" : ",") + platform_.partitions[partition].name;
      there |= platform_.partitions[partition].nodes;
    }
    const NodeSet own = nodes_asked_by(job);
    const bool is_other = std::ranges::any_of(platform_.node_types, [&](const NodeType& type) {
      return type.has_node_in(there) && std::ranges::none_of(platform_.node_types, [&](const NodeType& other) {
               return other.has_node_in(own) && has_same_hardware(type, other);
             });
    });
    if (const std::optional<Shape> shape = shapes_.of(ask).value; is_other && shape && ask.node_type == kNoName) {
      const NodeType& type =
          ran_on >= 0 ? recorded_on.node_types[ran_on] : recorded_on.type_of(shape->eligible.first());
      ask.node_type = trace_.names.intern(type.name);
    }
    ask.sent_to = trace_.names.intern(names);
    trace_.asks.push_back(ask);
  }
  job.ask = known->second;
  return job;
}

}  // namespace tercel
