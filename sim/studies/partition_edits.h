#pragma once

#include "base/error.h"
#include "sim/scenario/study.pb.h"

namespace tercel {

// Edits that touch several parts of a platform, which must have been completed.

void move_nodes(const config::Edit::NodeMove& move, const FieldPath& path, config::Platform& platform);

/// With the limits, budgets, rates and multipliers that applied to it alone. An unknown name is an InputError.
void remove_partition(const std::string& name, config::Platform& platform);

/// Writes out the nodes of a partition that has all of them by default.
void list_nodes(const config::Platform& platform, config::Partition& partition);

}  // namespace tercel
