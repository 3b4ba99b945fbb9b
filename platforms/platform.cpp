#include "platforms/platform.h"

namespace tercel {

const Accelerators* NodeType::accelerators_of(int resource) const {
  const auto found = std::ranges::find(accelerators, resource, &Accelerators::resource);
  return found == accelerators.end() ? nullptr : &*found;
}

NodeSet Platform::all_nodes() const {
  NodeSet nodes(node_count());
  nodes.set_range(0, node_count());
  return nodes;
}

int Platform::resource_of(std::string_view kind) const {
  const auto found = std::ranges::find(accelerator_kinds, kind);
  return found == accelerator_kinds.end() ? -1
                                          : kFirstAccelerator + static_cast<int>(found - accelerator_kinds.begin());
}

double Platform::reported_size(const NodeSet& nodes) const {
  return is_pool ? node_types[0].capacity[kCores] : nodes.count();
}

}  // namespace tercel
