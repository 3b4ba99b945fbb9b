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
      const double size = group.resource == kGpus ? part.gpu_size : 1;
      const double held = part.held[group.resource] * size;
      const double working = part.asked[group.resource] * size * record.busy_share;
      const double at_work = record.device_watts > 0 ? record.device_watts : group.busy_power;
      power.busy += working * at_work + (held - working) * group.device.idle_power;
      power.idle += held * group.device.idle_power;
    }
  }
  return power;
}

std::vector<Unpowered> unpowered_times(const Platform& platform, const Requests& requests,
                                       std::span<const Sleep> sleeps) {
  std::vector<Unpowered> times;
  for (const NodeType& type : platform.node_types) {
    if (!type.dates.are_given()) continue;
    const auto [from, until] = requests.span_of(type.dates);
    times.push_back({{Time(), from}, type.count * type.idle_draw(), &type});
    times.push_back({{std::max(until, Time()), kNever}, type.count * type.idle_draw(), &type});
  }
  for (const auto& [node, span] : sleeps) {
    const NodeType& type = platform.type_of(node);
    const auto [from, until] = requests.span_of(type.dates);
    times.push_back({{std::max(span.from, from), std::min(span.until, until)},
                     type.idle_draw() - platform.power_saving[node].off_watts,
                     &type,
                     true});
  }
  std::erase_if(times, [](const Unpowered& one) { return one.span.from >= one.span.until; });
  return times;
}

double idle_power_of(const Platform& platform) {
  double watts = 0;
  for (const NodeType& type : platform.node_types) watts += type.count * type.idle_draw();
  return watts;
}

}  // namespace tercel
