#pragma once

#include <optional>
#include <string>

#include "base/time_zone.h"
#include "base/timestamp.h"
#include "workloads/reading/row_source.h"
#include "workloads/trace.h"

namespace tercel {

struct RowTimes {
  std::optional<Time> submit;
  std::optional<Time> eligible;
  std::optional<Time> start;
  std::optional<Time> end;
  /// One of them is in the hour that the clocks repeated.
  bool is_in_repeated_hour = false;
};

/// Puts the times of all rows on one clock.
class TraceClock {
 public:
  /// Without a zone, local times are taken as written.
  TraceClock(const std::string& zone, DateOrder order);

  void begin(const RowSource& source);
  /// Whether the row has a date whose order of day and month no row of this source has yet shown.
  bool awaits_order(const Row& row);
  [[nodiscard]] bool knows_order() const { return order_ != DateOrder::kUnknown; }
  /// A time that cannot be read is a ColumnError.
  RowTimes read(const Row& row, const std::optional<Duration>& runtime);
  [[nodiscard]] bool lacks_zone() const { return clock_ == Timestamp::Clock::kLocal; }

  /// Moves the first submission to time zero, and gives the trace its calendar. Requires jobs, in order.
  void finish(Trace& trace) const;

 private:
  /// The first and last instants that it may mean.
  std::array<Time, 2> instants_of(std::string_view text);
  void refuse_dates_as_numbers(const Trace& trace) const;

  std::string zone_name_;
  std::optional<TimeZone> zone_;
  DateOrder given_order_;
  DateOrder order_ = DateOrder::kUnknown;
  std::optional<Duration> zero_;
  std::optional<Timestamp::Clock> clock_;
  std::optional<Time> last_submit_;
  /// Some time has five digits and then more decimals than a millisecond needs.
  bool has_fine_fractions_ = false;
};

}  // namespace tercel
