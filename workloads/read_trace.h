#pragma once

#include <string>

#include "workloads/trace.h"

namespace tercel {

/// Which size a job takes where a trace has both.
enum class Sizes { kRequested, kAllocated };

/// Reads a trace whose format is told by its content. It may be gzipped, and `-` is standard input.
Trace read_trace(const std::string& path, Sizes sizes = Sizes::kRequested);

}  // namespace tercel
