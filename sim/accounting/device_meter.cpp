#include "sim/accounting/device_meter.h"

namespace tercel {

DeviceMeter::DeviceMeter(const Platform& platform, const Requests& requests, Window window)
    : platform_(platform), requests_(requests), window_(window), nodes_(platform.node_count()) {
  for (const NodeType& type : platform.node_types) {
    for (const Accelerators& group : type.accelerators) hours_[group.device.name].installed += type.count * group.count;
  }
}

void DeviceMeter::change(const Attempt& attempt, Time now, int sign) {
  // Less memory than this share of a node's feeds no accelerator.
  constexpr double kScraps = 0.01;
  const Shape& shape = requests_.shape_of(attempt.option);
  for (const NodeId id : attempt.nodes) {
    const NodeType& type = platform_.type_of(id);
    if (type.accelerators.empty()) continue;
    Node& node = nodes_[id];
    const Resources& held = attempt.held_on(id, shape, type.capacity);
    const Resources free = type.capacity - node.held;
    const bool is_exhausted = free[kCores] == 0 || free[kMemory] < kScraps * type.capacity[kMemory];
    const double elapsed = in_hours(window_.part_of(node.since, now - node.since));
    for (const Accelerators& group : type.accelerators) {
      DeviceHours& hours = hours_[group.device.name];
      double& asked = node.asked[group.resource];
      hours.in_use += asked * elapsed;
      if (is_exhausted) hours.stranded += std::max(0.0, group.count - asked) * elapsed;
      asked += sign * (attempt.parts.empty() ? std::min<double>(shape.asked[group.resource] / shape.nodes, group.count)
                                             : totals_of(held, 1)[group.resource]);
    }
    node.held += held.times(sign);
    node.since = std::max(now, Time());
  }
}

}  // namespace tercel
