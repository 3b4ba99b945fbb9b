#include "workloads/calendar.h"

#include "base/error.h"
#include "base/time_zone.h"
#include "base/timestamp.h"

namespace tercel {

Time time_in(const Trace& trace, const std::string& text) {
  if (!is_date(text)) return trace.jobs.front().submit + parse_duration(text);
  if (!trace.origin)
    throw InputError("the trace has no dates; give a length of time from its first submission, such as 3d");
  const Timestamp date = parse_timestamp(text);
  const bool is_local = date.clock == Timestamp::Clock::kLocal && !trace.time_zone.empty();
  const Duration instant = is_local ? TimeZone(trace.time_zone).instants_of(date.since_zero)[0] : date.since_zero;
  return Time(instant + trace.utc_offset - trace.origin->time_since_epoch());
}

Duration unix_time_of(const Trace& trace, Time time) {
  return (trace.origin ? trace.origin->time_since_epoch() - trace.utc_offset : Duration()) + time.time_since_epoch();
}

std::string date_in(const Trace& trace, Time time) {
  const Duration instant = unix_time_of(trace, time);
  return format_date(
      std::chrono::sys_time<Duration>(trace.time_zone.empty() ? instant : TimeZone(trace.time_zone).local_of(instant)));
}

}  // namespace tercel
