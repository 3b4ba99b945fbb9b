#pragma once

#include <string>

namespace tercel {

// A configuration's fields, for readers who have never seen one. A `path` is as `--set` writes it.

/// `Idle power of a node (gpu)` for `platform.node_types.gpu.idle_watts`.
std::string label_of_field(const std::string& path);
/// `350 W` for that and `350`.
std::string value_with_unit(const std::string& path, const std::string& value);

}  // namespace tercel
