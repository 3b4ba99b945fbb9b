#include "base/timestamp.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace tercel {
namespace {

using namespace std::chrono;

/// Takes pieces off the front of a text. Stream parsing would cost more than the rest of a replay.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool skip(std::string_view any_of) {
    const bool found = !rest_.empty() && any_of.find(rest_[0]) != std::string_view::npos;
    if (found) rest_.remove_prefix(1);
    return found;
  }

  int number(int least_digits, int most_digits, int largest) {
    int value = 0;
    int digits = 0;
    for (; digits < most_digits && at_digit(); ++digits) value = 10 * value + take_digit();
    is_sound_ = is_sound_ && digits >= least_digits && value <= largest;
    return value;
  }

  double fraction() {
    double value = 0;
    double scale = 1;
    while (at_digit()) value += take_digit() * (scale /= 10);
    return value;
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool is_sound() const { return is_sound_; }

 private:
  [[nodiscard]] bool at_digit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }
  int take_digit() {
    const int digit = rest_[0] - '0';
    rest_.remove_prefix(1);
    return digit;
  }

  std::string_view rest_;
  bool is_sound_ = true;
};

std::optional<Timestamp> to_date(std::string_view text) {
  Scanner scan(text);
  const year its_year(scan.number(4, 4, 9999));
  if (!scan.skip("-/.")) return std::nullopt;
  const month its_month(scan.number(1, 2, 12));
  if (!scan.skip("-/.")) return std::nullopt;
  const year_month_day date = its_year / its_month / day(scan.number(1, 2, 31));
  if (!date.ok()) return std::nullopt;
  Timestamp time{sys_days(date).time_since_epoch(), Timestamp::Clock::kLocal};
  if (scan.skip("T ")) {
    time.since_zero += hours(scan.number(1, 2, 24));
    if (!scan.skip(":")) return std::nullopt;
    time.since_zero += minutes(scan.number(2, 2, 59));
    if (scan.skip(":")) time.since_zero += seconds(scan.number(2, 2, 60));
    if (scan.skip(".")) time.since_zero += from_seconds(scan.fraction());
    scan.skip(" ");
    if (scan.rest() == "Z" || scan.rest() == "UTC") {
      return scan.is_sound() ? std::optional(Timestamp{time.since_zero, Timestamp::Clock::kUtc}) : std::nullopt;
    }
    const int sign = scan.rest().starts_with('-') ? -1 : 1;
    if (scan.skip("+-")) {
      time.clock = Timestamp::Clock::kUtc;
      time.since_zero -= sign * hours(scan.number(2, 2, 14));
      scan.skip(":");
      time.since_zero -= sign * minutes(scan.number(0, 2, 59));
    }
  }
  return scan.is_sound() && scan.rest().empty() ? std::optional(time) : std::nullopt;
}

}  // namespace

Timestamp parse_timestamp(std::string_view text) {
  if (text.size() >= 8 && (text[4] < '0' || text[4] > '9')) {
    if (const auto date = to_date(text)) return *date;
  }
  const auto count = to_number(text);
  if (!count) {
    throw InputError(in_quotes(text) +
                     " is not a time; write seconds, or a date with the year first, as 2024-09-01T08:30:00, since "
                     "other orders of day and month are ambiguous");
  }
  if (std::abs(*count) > 1e11) throw InputError(in_quotes(text) + " is too large for seconds; is it in milliseconds?");
  return {from_seconds(*count)};
}

bool is_date(std::string_view text) { return std::ranges::count(text, '-') + std::ranges::count(text, '/') >= 2; }

std::string format_date(sys_time<Duration> time) {
  return fmt::format("{:%Y-%m-%d %H:%M:%S}", fmt::gmtime(floor<seconds>(time).time_since_epoch().count()));
}

}  // namespace tercel
