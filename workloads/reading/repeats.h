#pragma once

#include <span>
#include <vector>

#include "workloads/trace.h"

namespace tercel {

/// The jobs that one file gave.
struct SourceSpan {
  /// The index of its first.
  size_t begin = 0;
  bool has_ids = false;
  /// As in `RowSource`.
  bool has_attempts = false;
};

/// The indices, in order, of the jobs that only repeat another, which is the fuller record of the two.
/// A scheduler records each attempt once, so its rows repeat by id and start, even within a file. Elsewhere equal rows
/// may be an array's tasks, and only those that another file has too are repeats. The pieces that
/// `sacct -T` cuts a job into are joined in the first. It is O(n log n).
std::vector<uint32_t> find_repeats(Trace& trace, std::span<const SourceSpan> sources);

}  // namespace tercel
