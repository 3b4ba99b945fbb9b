#include "sim/projection/recorded_nodes.h"

#include "base/error.h"
#include "base/host_list.h"

namespace tercel {
namespace {

/// -1 if no type of the job's partition has that model.
int type_with(const std::string& model, const std::string& partition_name, const Platform& platform) {
  const int partition = find_named(platform.partitions, partition_name);
  int found = -1;
  (partition >= 0 ? platform.partitions[partition].nodes : platform.all_nodes()).any_of([&](NodeId node) {
    const auto is_it = [&](const Accelerators& group) { return group.answers_to(model); };
    if (std::ranges::any_of(platform.type_of(node).accelerators, is_it)) found = platform.node_type_indices[node];
    return found >= 0;
  });
  return found;
}

}  // namespace

std::vector<NodeId> recorded_nodes(const Trace& trace, const Job& job, const Platform& platform) {
  const NameId list = trace.details_of(job).node_list;
  if (list == kNoName || platform.hosts.empty()) return {};
  std::vector<std::string> hosts;
  try {
    hosts = expand_hosts(trace.names[list]);
  } catch (const InputError& error) {
    throw InputError(std::string("the nodes of job ").append(trace.id_of(job)), error.what());
  }
  std::vector<NodeId> nodes;
  for (const std::string& host : hosts) {
    const auto node = platform.hosts.find(host);
    if (node == platform.hosts.end()) return {};
    nodes.push_back(node->second);
  }
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

std::vector<NodeId> likely_nodes(const Trace& trace, const Job& job, const Platform& platform, const Shape& shape) {
  std::vector<NodeId> nodes = recorded_nodes(trace, job, platform);
  if (std::ssize(nodes) == shape.nodes) return nodes;
  nodes.clear();
  shape.eligible.any_of([&](NodeId node) {
    nodes.push_back(node);
    return std::ssize(nodes) == shape.nodes;
  });
  nodes.resize(shape.nodes, nodes.back());
  return nodes;
}

void locate_jobs(Trace& trace, const Platform& recorded_on) {
  std::map<uint32_t, int> type_by_ask;
  std::map<std::pair<uint32_t, int>, uint32_t> located_asks;
  for (Job& job : trace.jobs) {
    Ask ask = trace.ask_of(job);
    if (ask.node_type != kNoName || job.details == 0) continue;
    const auto [by_model, is_new_ask] = type_by_ask.try_emplace(job.ask, -1);
    if (is_new_ask && ask.granted_model != kNoName)
      by_model->second = type_with(trace.names[ask.granted_model], trace.names[ask.partition], recorded_on);
    const std::vector<NodeId> nodes = recorded_nodes(trace, job, recorded_on);
    const int type = nodes.empty() ? by_model->second : recorded_on.node_type_indices[nodes[0]];
    if (type < 0) continue;
    const auto [located, is_new] = located_asks.try_emplace({job.ask, type}, trace.asks.size());
    ask.node_type = trace.names.intern(recorded_on.node_types[type].name);
    if (is_new) trace.asks.push_back(ask);
    job.ask = located->second;
  }
}

}  // namespace tercel
