#pragma once

#include <string>

#include "workloads/trace.h"

namespace tercel {

/// A date on the trace's clock, or a length of time from its first submission.
Time time_in(const Trace& trace, const std::string& text);

/// From 1970: in UTC if the trace has a zone, and otherwise as it is written. A trace without dates begins then.
Duration unix_time_of(const Trace& trace, Time time);

/// `2024-09-01 08:30:00` on the trace's clock. Requires that it has an origin.
std::string date_in(const Trace& trace, Time time);

}  // namespace tercel
