#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "platforms/platform.h"

namespace tercel {

/// What a job's `--constraint` means on a platform.
struct Constraint {
  /// The node types that do not meet it.
  std::vector<const NodeType*> unfit;
  /// A feature that no node has, and that is therefore taken to be met.
  std::string unknown;
  /// It counts nodes, or wants them all alike, which is taken as a choice among the features.
  bool is_simplified = false;
};

/// Reads `&` or `,`, `|`, and brackets. Like Slurm it goes from left to right, with no precedence.
Constraint constraint_of(const Platform& platform, std::string_view expression);

}  // namespace tercel
