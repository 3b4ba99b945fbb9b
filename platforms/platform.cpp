#include "platforms/platform.h"

#include <fnmatch.h>

#include "platforms/device_names.h"

namespace tercel {

bool Accelerators::answers_to(const std::string& model) const {
  if (device.name == model) return true;
  if (!gres_types.empty()) return std::ranges::count(gres_types, model) > 0;
  const auto matches = [&](const std::string& pattern) { return fnmatch(pattern.c_str(), model.c_str(), 0) == 0; };
  // Sites write `h100` for `h100-sxm`.
  return device.name.starts_with(model + "-") || std::ranges::any_of(device.gres_patterns, matches) ||
         std::ranges::count(devices_known_as(model, device.kind, OtherWords::kIgnored), device.name,
                            &CatalogueRow::name) > 0;
}

double Accelerators::size_of(const std::string& model) const {
  const size_t index = std::ranges::find(gres_types, model) - gres_types.begin();
  return index < gres_sizes.size() ? gres_sizes[index] : 1;
}

double NodeType::idle_draw() const {
  double watts = idle_power;
  for (const Accelerators& group : accelerators) watts += group.count * group.device.idle_power;
  return watts;
}

bool Platform::has_closures() const {
  return !reservations.empty() || !outages.empty() || failures.mean_time_between != kForever ||
         std::ranges::any_of(node_types, [](const NodeType& type) { return type.dates.are_given(); });
}

NodeSet Platform::reserved_as(int reservation) const {
  NodeSet nodes(node_count());
  for (const AdvanceReservation& one : reservations) {
    if (one.first_of_name == reservation) nodes |= one.nodes;
  }
  return nodes;
}

const Accelerators* NodeType::accelerators_of(int resource) const {
  const auto found = std::ranges::find(accelerators, resource, &Accelerators::resource);
  return found == accelerators.end() ? nullptr : &*found;
}

NodeSet Platform::all_nodes() const {
  NodeSet nodes(node_count());
  nodes.set_range(0, node_count());
  return nodes;
}

NodeSet Platform::nodes_of(const NodeType& type) const {
  NodeSet nodes(node_count());
  nodes.set_range(type.first, type.count);
  return nodes;
}

int Platform::resource_of(std::string_view kind) const {
  const auto found = std::ranges::find(accelerator_kinds, kind);
  return found == accelerator_kinds.end() ? -1
                                          : kFirstAccelerator + static_cast<int>(found - accelerator_kinds.begin());
}

double Platform::capacity(int resource) const {
  double total = 0;
  for (const NodeType& type : node_types) total += 1.0 * type.capacity[resource] * type.count;
  return total;
}

double Platform::reported_size(const NodeSet& nodes) const {
  return nodes.count() * (is_pool ? node_types[0].capacity[kCores] : 1.0);
}

}  // namespace tercel
