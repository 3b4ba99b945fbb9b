#pragma once

#include <string>
#include <string_view>

#include "base/units.h"

namespace tercel {

struct Timestamp {
  /// Times on different clocks cannot be compared.
  enum class Clock { kSeconds, kLocal, kUtc };
  /// From 1970, or for kSeconds from wherever the trace counts.
  Duration since_zero{};
  Clock clock = Clock::kSeconds;
};

/// Reads seconds, or a date with the year first: `2024-09-01T08:30:00`, `2024/09/01 8:30`, with an
/// optional fraction and `Z` or offset. Anything else is an InputError.
Timestamp parse_timestamp(std::string_view text);

/// Tells a date from a length of time such as `1-12:00:00`.
bool is_date(std::string_view text);

/// `2024-09-01 08:30:00`
std::string format_date(std::chrono::sys_time<Duration> time);

}  // namespace tercel
