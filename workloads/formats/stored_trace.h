#pragma once

#include <functional>
#include <string_view>

#include "base/input_file.h"
#include "workloads/trace.h"

namespace tercel {

/// The text with which a stored trace opens, before its version. stored_trace.proto has the format.
inline constexpr std::string_view kStoredTraceMark = "tercel-trace ";
inline constexpr int kStoredTraceVersion = 1;

/// Names that no job or ask has are left out, so an anonymised history keeps no real one.
void write_stored_trace(const History& history, const std::function<void(std::string_view)>& write);

bool is_stored_trace(InputFile& file);
/// Damage, an early end and a later version are each an InputError.
History read_stored_trace(InputFile& file);

}  // namespace tercel
