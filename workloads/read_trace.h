#pragma once

#include <string>

#include "workloads/trace.h"

namespace tercel {

/// Reads a trace whose format is told by its content. It may be gzipped, and `-` is standard input.
Trace read_trace(const std::string& path);

}  // namespace tercel
