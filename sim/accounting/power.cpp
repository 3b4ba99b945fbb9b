#include "sim/accounting/power.h"

namespace tercel {

Power power_of(const Platform& platform, const Usage& usage) {
  Power power;
  for (const Usage::Part& part : usage.parts) {
    const NodeType& type = platform.node_types[part.node_type];
    const double hosts = part.held[kCores] / type.capacity[kCores];
    power.busy += hosts * type.busy_power;
    power.idle += hosts * type.idle_power;
    for (const Accelerators& group : type.accelerators) {
      const double working = part.asked[group.resource];
      power.busy += working * group.busy_power + (part.held[group.resource] - working) * group.device.idle_power;
      power.idle += part.held[group.resource] * group.device.idle_power;
    }
  }
  return power;
}

double idle_power_of(const Platform& platform) {
  double watts = 0;
  for (const NodeType& type : platform.node_types) {
    watts += type.count * type.idle_power;
    for (const Accelerators& group : type.accelerators) watts += type.count * group.count * group.device.idle_power;
  }
  return watts;
}

}  // namespace tercel
