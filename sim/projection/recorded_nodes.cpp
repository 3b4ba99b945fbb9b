#include "sim/projection/recorded_nodes.h"

#include "base/error.h"
#include "base/host_list.h"
#include "base/random.h"
#include "base/text.h"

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

/// Gives a job an ask like its own that names a node type.
class Locator {
 public:
  Locator(Trace& trace, const Platform& platform) : trace_(trace), platform_(platform) {}

  void put(Job& job, int type) {
    const auto [located, is_new] = asks_.try_emplace({job.ask, type}, trace_.asks.size());
    if (is_new)
      trace_.asks.emplace_back(Ask(trace_.ask_of(job))).node_type =
          trace_.names.intern(platform_.node_types[type].name);
    job.ask = located->second;
  }

 private:
  Trace& trace_;
  const Platform& platform_;
  std::map<std::pair<uint32_t, int>, uint32_t> asks_;
};

/// By node type, running totals of the GPUs, or else the cores, on which the shape could have run. It is empty unless
/// those are of unlike devices.
std::vector<double> running_capacities(const std::optional<Shape>& shape, const Platform& platform) {
  if (!shape) return {};
  const int resource = shape->asked[kGpus] > 0 ? kGpus : kCores;
  const NodeType& first = platform.type_of(shape->eligible.first());
  std::vector<double> totals(platform.node_types.size());
  shape->eligible.for_each([&](NodeId node) { ++totals[platform.node_type_indices[node]]; });
  double total = 0;
  bool are_unlike = false;
  for (size_t i = 0; i < totals.size(); ++i) {
    const NodeType& type = platform.node_types[i];
    // A job without GPUs is taken to have kept off their nodes if it could.
    const bool is_likely = totals[i] >= shape->nodes && type.accelerators.empty() == first.accelerators.empty();
    are_unlike = are_unlike || (is_likely && !has_same_hardware(type, first));
    totals[i] = total += is_likely ? totals[i] * type.capacity[resource] : 0;
  }
  return are_unlike ? totals : std::vector<double>();
}

}  // namespace

std::vector<std::string> recorded_hosts(const Trace& trace, const Job& job) {
  return at_place([&] { return std::string("the nodes of job ").append(trace.id_of(job)); },
                  [&] { return expand_hosts(trace.names[trace.details_of(job).node_list]); });
}

std::vector<NodeId> recorded_nodes(const Trace& trace, const Job& job, const Platform& platform) {
  if (trace.details_of(job).node_list == kNoName || platform.hosts.empty()) return {};
  std::vector<NodeId> nodes;
  for (const std::string& host : recorded_hosts(trace, job)) {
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
  Locator locator(trace, recorded_on);
  for (Job& job : trace.jobs) {
    const Ask& ask = trace.ask_of(job);
    if (ask.node_type != kNoName || job.details == 0) continue;
    const auto [by_model, is_new_ask] = type_by_ask.try_emplace(job.ask, -1);
    if (is_new_ask && ask.granted_model != kNoName)
      by_model->second = type_with(trace.names[ask.granted_model], trace.names[ask.partition], recorded_on);
    const std::vector<NodeId> nodes = recorded_nodes(trace, job, recorded_on);
    const int type = nodes.empty() ? by_model->second : recorded_on.node_type_indices[nodes[0]];
    if (type >= 0) locator.put(job, type);
  }
}

size_t draw_locations(Trace& trace, const Platform& recorded_on, uint64_t seed) {
  if (!mixes_hardware(recorded_on)) return 0;
  const RecordedShapes shapes(trace, recorded_on);
  std::vector<std::optional<std::vector<double>>> totals_by_ask(trace.asks.size());
  Locator locator(trace, recorded_on);
  seed = stable_hash(seed, "locations");
  size_t drawn = 0;
  for (Job& job : trace.jobs) {
    if (trace.ask_of(job).node_type != kNoName) continue;
    std::optional<std::vector<double>>& totals = totals_by_ask[job.ask];
    if (!totals) totals = running_capacities(shapes.of(trace.ask_of(job)).value, recorded_on);
    if (totals->empty()) continue;
    const double draw = stable_uniform(seed, trace.id_of(job)) * totals->back();
    locator.put(job, static_cast<int>(std::ranges::upper_bound(*totals, draw) - totals->begin()));
    ++drawn;
  }
  return drawn;
}

RecordedShapes::RecordedShapes(const Trace& trace, const Platform& recorded_on)
    : trace_(trace), recorded_on_(recorded_on) {
  for (size_t i = 0; i < recorded_on.partitions.size(); ++i) sizers_.emplace_back(recorded_on, static_cast<int>(i));
}

OrObstacle<Shape> RecordedShapes::of(const Ask& ask) const {
  Ask as_run = ask;
  // A job that asks for accelerators, but was timed on nodes without them, had those nodes whole.
  const int type = find_named(recorded_on_.node_types, trace_.names[ask.node_type]);
  if (type >= 0 && ask.accelerators != 0 && recorded_on_.node_types[type].accelerators.empty()) {
    as_run = {.node_type = ask.node_type, .nodes = std::max(ask.nodes, 1U)};
  }
  const auto demand = demand_of(recorded_on_, trace_, as_run);
  if (!demand.value) return {{}, demand.obstacle};
  std::vector<int> order{find_named(recorded_on_.partitions, trim(split(trace_.names[ask.partition], ',')[0]))};
  order.insert(order.end(), recorded_on_.default_partitions.begin(), recorded_on_.default_partitions.end());
  for (size_t i = 0; i < sizers_.size(); ++i) order.push_back(static_cast<int>(i));
  for (const int partition : order) {
    if (auto shape = partition >= 0 ? sizers_[partition].shape_for(*demand.value) : std::nullopt) return {shape};
  }
  return {{}, "the hardware that it was recorded on could not have held it"};
}

}  // namespace tercel
