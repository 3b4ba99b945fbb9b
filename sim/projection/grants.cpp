#include "sim/projection/grants.h"

#include <cmath>
#include "sim/projection/recorded_nodes.h"

namespace tercel {
namespace {

/// Whether a job was given all the cores of its nodes, and all their GPUs if it asked for any.
enum class Filled { kNo, kYes, kOnSomeNodes };

Filled filled_by(const Trace& trace, const Ask& ask, const Platform& platform) {
  if (ask.granted_cores == 0 || ask.exclusive || ask.nodes == 0) return Filled::kNo;
  const int partition = find_named(platform.partitions, trace.names[ask.partition]);
  const double gpus = trace.gpus_of(ask);
  bool is_any = false;
  bool is_each = true;
  for (const NodeType& type : platform.node_types) {
    const Totals all = totals_of(type.capacity, ask.nodes);
    if ((partition >= 0 && !type.has_node_in(platform.partitions[partition].nodes)) || (gpus > 0 && all[kGpus] == 0))
      continue;
    const bool is_filled = all[kCores] == ask.granted_cores && (gpus == 0 || gpus == all[kGpus]);
    // Several nodes may have been of different types.
    is_any = is_any || is_filled || (ask.nodes > 1 && all[kCores] < ask.granted_cores);
    is_each = is_each && is_filled;
  }
  return !is_any ? Filled::kNo : is_each ? Filled::kYes : Filled::kOnSomeNodes;
}

bool fills_own_nodes(const Trace& trace, const Job& job, const Platform& platform) {
  const Ask& ask = trace.ask_of(job);
  const std::vector<NodeId> nodes = recorded_nodes(trace, job, platform);
  // Rounding up to whole cores gives at most twice as many.
  if (nodes.empty()) return ask.granted_cores > 2 * ask.cores;
  int64_t cores = 0;
  int64_t gpus = 0;
  for (const NodeId node : nodes) {
    cores += platform.type_of(node).capacity[kCores];
    gpus += platform.type_of(node).capacity[kGpus] / kSharesPerDevice;
  }
  return cores == ask.granted_cores && (trace.gpus_of(ask) == 0 || trace.gpus_of(ask) == static_cast<double>(gpus));
}

bool has_slices_of(const Platform& platform, const std::string& model) {
  return std::ranges::any_of(platform.node_types, [&](const NodeType& type) {
    const Accelerators* gpus = type.accelerators_of(kGpus);
    return gpus != nullptr && std::ranges::count(gpus->gres_types, model) > 0;
  });
}

}  // namespace

void name_granted_models(Trace& trace, const Platform& platform) {
  for (Ask& ask : trace.asks) {
    if (ask.granted_model == kNoName) continue;
    std::vector<AcceleratorAsk> list = trace.accelerator_lists[ask.accelerators];
    const std::string& model = trace.names[ask.granted_model];
    if (list.size() != 1 || !list[0].model.empty()) continue;
    // A plain table's slice, such as 3g.40gb, was read as that many sevenths of a GPU.
    const bool is_slice = ask.wording == Wording::kPlain && has_slices_of(platform, model);
    if (!is_slice && !platform.model_quotas.contains({platform.resource_of(list[0].kind), model})) continue;
    if (is_slice) list[0].count = std::round(list[0].count * 7 / (model[0] - '0'));
    list[0].model = model;
    ask.accelerators = static_cast<uint32_t>(trace.accelerator_lists.size());
    trace.accelerator_lists.push_back(std::move(list));
  }
}

void read_grants(Trace& trace, const Platform& recorded_on) {
  // By ask that only its nodes can tell of: the same as an exclusive one, or 0.
  std::vector<uint32_t> exclusive(trace.asks.size());
  for (uint32_t id = 0; id < exclusive.size(); ++id) {
    const Filled filled = filled_by(trace, trace.asks[id], recorded_on);
    if (filled == Filled::kYes) trace.asks[id].exclusive = true;
    if (filled != Filled::kOnSomeNodes) continue;
    exclusive[id] = static_cast<uint32_t>(trace.asks.size());
    trace.asks.emplace_back(Ask(trace.asks[id])).exclusive = true;
  }
  if (trace.asks.size() == exclusive.size()) return;
  for (Job& job : trace.jobs) {
    if (exclusive[job.ask] != 0 && fills_own_nodes(trace, job, recorded_on)) job.ask = exclusive[job.ask];
  }
}

}  // namespace tercel
