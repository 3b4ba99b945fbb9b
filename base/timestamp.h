#pragma once

#include <optional>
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

/// Of the numbers in a date such as `01/02/2024`.
enum class DateOrder { kUnknown, kDayFirst, kMonthFirst, kYearFirst };

/// Reads seconds, or a date: `2024-09-01T08:30:00.5-07:00`, `20240901T083000Z`, `Sun Sep 1 08:30:00 2024`, `1.9.2024`,
/// or with an `order`, `9/1/24 8:30 AM`. Anything else is an InputError.
Timestamp parse_timestamp(std::string_view text, DateOrder order = DateOrder::kUnknown);

/// None unless the date needs an order. Then the only one in which it can be read, or kUnknown.
std::optional<DateOrder> order_shown_by(std::string_view text);

/// Tells a date from a length of time such as `1-12:00:00`.
bool is_date(std::string_view text);

/// `2024-09-01 08:30:00`
std::string format_date(std::chrono::sys_time<Duration> time);

}  // namespace tercel
