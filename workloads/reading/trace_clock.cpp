#include "workloads/reading/trace_clock.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "workloads/reading/values.h"

namespace tercel {
namespace {

constexpr std::array kTimeColumns{std::pair(Column::kSubmit, &RowTimes::submit),
                                  std::pair(Column::kEligible, &RowTimes::eligible),
                                  std::pair(Column::kStart, &RowTimes::start), std::pair(Column::kEnd, &RowTimes::end)};

bool is_compact_date(const Job& job) {
  const auto digits = static_cast<int>(std::clamp(in_seconds(job.submit), 0.0, 1e9));
  using namespace std::chrono;
  return digits > 19900000 && digits < 21000000 && (year(digits / 10000) / (digits / 100 % 100) / (digits % 100)).ok();
}

/// How badly these times fit one another, and the file's order.
int oddness_of(const RowTimes& times, std::optional<Duration> runtime, std::optional<Time> last_submit) {
  const auto is_before = [](std::optional<Time> a, std::optional<Time> b) { return a && b && *a < *b; };
  const bool misses_runtime = runtime && times.start && times.end &&
                              std::chrono::abs(*times.end - *times.start - *runtime) > std::chrono::minutes(15);
  const std::array faults{is_before(times.start, times.submit), is_before(times.eligible, times.submit),
                          is_before(times.start, times.eligible), is_before(times.end, times.start), misses_runtime};
  return 2 * static_cast<int>(std::ranges::count(faults, true)) + (is_before(times.submit, last_submit) ? 1 : 0);
}

/// Each time is as in `first`, or else `later`.
[[gnu::noinline]] RowTimes least_odd(const RowTimes& first, const std::array<Time, kTimeColumns.size()>& later,
                                     std::optional<Duration> runtime, std::optional<Time> last_submit) {
  RowTimes best = first;
  for (unsigned choice = 1; choice < 1U << kTimeColumns.size(); ++choice) {
    RowTimes times = first;
    for (size_t i = 0; i < kTimeColumns.size(); ++i) {
      std::optional<Time>& time = times.*kTimeColumns[i].second;
      if (time && (choice >> i & 1U) != 0) time = later[i];
    }
    if (oddness_of(times, runtime, last_submit) < oddness_of(best, runtime, last_submit)) best = times;
  }
  return best;
}

}  // namespace

TraceClock::TraceClock(const std::string& zone, DateOrder order) : zone_name_(zone), given_order_(order) {
  if (!zone.empty()) zone_.emplace(zone);
}

void TraceClock::begin(const RowSource& source) {
  zero_ = source.zero;
  order_ = given_order_;
  last_submit_.reset();
}

bool TraceClock::awaits_order(const Row& row) {
  if (clock_ == Timestamp::Clock::kSeconds) return false;
  bool needs_order = false;
  for (const auto& [column, member] : kTimeColumns) {
    const std::string_view text = row[column];
    if (order_ != DateOrder::kUnknown || text.size() < 6 || (is_digit(text[1]) && is_digit(text[2]))) continue;
    const std::optional<DateOrder> shown = order_shown_by(text);
    needs_order = needs_order || shown.has_value();
    order_ = shown.value_or(DateOrder::kUnknown);
  }
  return needs_order && order_ == DateOrder::kUnknown;
}

std::array<Time, 2> TraceClock::instants_of(std::string_view text) {
  const auto [written, written_clock] = parse_timestamp(text, order_);
  if (text.size() < 14 && text.ends_with("E+09"))
    throw InputError(in_quotes(text) + " has lost digits in a spreadsheet; use the file as it was first written");
  Timestamp::Clock clock = written_clock;
  std::array instants{written, written};
  if (clock == Timestamp::Clock::kSeconds && zero_) {
    instants.fill(written + *zero_);
    clock = Timestamp::Clock::kUtc;
  } else if (clock == Timestamp::Clock::kLocal && zone_) {
    instants = zone_->instants_of(written);
    clock = Timestamp::Clock::kUtc;
  }
  if (clock_.value_or(clock) != clock) {
    throw InputError(in_quotes(text) +
                     " is not written like the times before it; use seconds, local dates or dates "
                     "with a zone throughout, or give the zone of the local ones with --timezone");
  }
  clock_ = clock;
  has_fine_fractions_ = has_fine_fractions_ || (text.size() > 9 && text[5] == '.');
  return {Time(instants[0]), Time(instants[1])};
}

RowTimes TraceClock::read(const Row& row, const std::optional<Duration>& runtime) {
  RowTimes best;
  std::array<Time, kTimeColumns.size()> later{};
#pragma GCC unroll 4
  for (size_t i = 0; i < kTimeColumns.size(); ++i) {
    const auto& [column, member] = kTimeColumns[i];
    if (is_absent(row[column])) continue;
    const auto [first, last] =
        parse_value(row[column], column, [&](std::string_view text) { return instants_of(text); });
    best.*member = first;
    later[i] = last;
    best.is_in_repeated_hour = best.is_in_repeated_hour || first != last;
  }
  if (best.is_in_repeated_hour) best = least_odd(best, later, runtime, last_submit_);
  if (zone_) last_submit_ = best.submit;
  return best;
}

void TraceClock::refuse_dates_as_numbers(const Trace& trace) const {
  // Spreadsheets count days from 1900, so these are the years 1982 to 2091.
  const bool are_days = has_fine_fractions_ && in_seconds(trace.jobs.front().submit) > 30000 &&
                        in_seconds(trace.jobs.back().submit) < 70000;
  if (!are_days && !std::ranges::all_of(trace.jobs, is_compact_date)) return;
  throw InputError(
      fmt::format("its times look like {}, but a bare number is seconds; write dates as "
                  "2024-09-01T08:30:00, or count seconds from 0",
                  are_days ? "a spreadsheet's day numbers" : "dates without dashes"));
}

void TraceClock::finish(Trace& trace) const {
  constexpr double kYear1990 = 631152000;
  refuse_dates_as_numbers(trace);
  const Time first = trace.jobs.front().submit;
  if (clock_ != Timestamp::Clock::kSeconds || in_seconds(first) >= kYear1990) {
    if (zone_) trace.utc_offset = zone_->local_of(first.time_since_epoch()) - first.time_since_epoch();
    trace.origin = std::chrono::sys_time<Duration>(trace.utc_offset);
    trace.time_zone = zone_ ? zone_name_ : lacks_zone() ? "" : "UTC";
  }
  trace.move_zero_to(first);
}

}  // namespace tercel
