#pragma once

#include <chrono>

#include "platforms/accounts.h"

namespace tercel {

/// When usage is forgotten, by the trace's own calendar.
class UsageResets {
 public:
  UsageResets() = default;
  /// `origin` is the calendar time of time zero.
  UsageResets(PriorityWeights::Resets period, Duration origin) : period_(period), origin_(origin) {}

  /// The last at or before `time`, and the first after it; each is out of reach if there are none.
  [[nodiscard]] Time last(Time time) const { return period_ == Period::kNone ? Time(-kForever) : boundary(time, 0); }
  [[nodiscard]] Time next(Time time) const { return period_ == Period::kNone ? kNever : boundary(time, 1); }

 private:
  using Period = PriorityWeights::Resets;

  [[nodiscard]] Time boundary(Time time, int later) const {
    using namespace std::chrono;
    const sys_days today = floor<days>(sys_time<Duration>(origin_ + time.time_since_epoch()));
    const year_month_day date(today);
    const int length = period_ == Period::kMonthly ? 1 : period_ == Period::kQuarterly ? 3 : 12;
    const int month = static_cast<int>(unsigned{date.month()} - 1) / length * length + later * length;
    const sys_days day = period_ == Period::kDaily    ? today + days(later)
                         : period_ == Period::kWeekly ? today - (weekday(today) - Sunday) + weeks(later)
                                                      : sys_days(date.year() / January / 1 + months(month));
    return Time(day.time_since_epoch() - origin_);
  }

  Period period_ = Period::kNone;
  Duration origin_{};
};

}  // namespace tercel
