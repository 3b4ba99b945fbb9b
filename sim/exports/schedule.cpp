#include "sim/exports/schedule.h"

#include <fmt/core.h>

#include <cctype>

namespace tercel {

std::vector<std::string> Schedule::host_names() const {
  std::vector<std::string> names(platform().node_count());
  for (const auto& [name, node] : platform().hosts) names[node] = name;
  for (NodeId node = 0; node < names.size(); ++node) {
    if (!names[node].empty()) continue;
    const NodeType& type = platform().type_of(node);
    names[node] = fmt::format("{}-{}", type.name, node - type.first + 1);
    std::ranges::replace_if(
        names[node], [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  }
  return names;
}

}  // namespace tercel
