#include "sim/accounting/power.h"

namespace tercel {

Power power_of(const Platform& platform, const Usage& usage, const Record& record) {
  Power power;
  for (const Usage::Part& part : usage.parts) {
    const NodeType& type = platform.node_types[part.node_type];
    const double hosts = part.held[kCores] / type.capacity[kCores];
    power.busy += hosts * type.busy_power;
    power.idle += hosts * type.idle_power;
    for (const Accelerators& group : type.accelerators) {
      const double working = part.asked[group.resource] * record.busy_share;
      const double at_work = record.device_watts > 0 ? record.device_watts : group.busy_power;
      power.busy += working * at_work + (part.held[group.resource] - working) * group.device.idle_power;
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
