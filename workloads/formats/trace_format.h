#pragma once

#include <string_view>
#include <vector>

#include "base/input_file.h"
#include "workloads/reading/job_builder.h"

namespace tercel {

/// A format with a mark of its own, which gives one of these two pairs. Tables and SWF are tried where none fits.
struct TraceFormat {
  /// By the file's first 1,000 bytes.
  bool (*opens)(std::string_view bytes) = nullptr;
  void (*read)(InputFile& file, JobBuilder& builder) = nullptr;

  /// By a line, which others may precede. `first` is that line, and the file's latest.
  bool (*is_record)(std::string_view line) = nullptr;
  void (*read_from)(InputFile& file, std::string_view first, JobBuilder& builder) = nullptr;

  /// The table sets it.
  std::string_view name;
};

/// One for each name in workloads/CMakeLists.txt. That of `pbs` is what `TraceFormat pbs_format()` returns.
const std::vector<TraceFormat>& trace_formats();

}  // namespace tercel
