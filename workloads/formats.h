#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/input_file.h"
#include "workloads/read_trace.h"

namespace tercel {

/// A trace format: a test for the line that opens its jobs, and a reader of that line and the rest.
struct TraceFormat {
  bool (*opens_with)(std::string_view line);
  /// `preamble` holds the lines before `first`: comments or a title.
  Trace (*read)(InputFile& file, std::string_view first, std::span<const std::string> preamble, Sizes sizes);
};

TraceFormat swf_format();
TraceFormat sacct_format();
TraceFormat csv_format();

}  // namespace tercel
