#include "base/units.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace tercel {
namespace {

constexpr double kMinute = 60;
constexpr double kHour = 3600;
constexpr double kDay = 86400;
constexpr std::string_view kNumerals = "0123456789.";

std::optional<double> slurm_seconds(std::string_view text) {
  double total = 0;
  const size_t dash = text.find('-');
  const bool has_days = dash != std::string_view::npos;
  if (has_days) {
    const auto days = to_number(text.substr(0, dash));
    if (!days) return std::nullopt;
    total = *days * kDay;
    text.remove_prefix(dash + 1);
  }
  const auto parts = split(text, ':');
  if (parts.size() > 3) return std::nullopt;
  double unit = has_days || parts.size() == 3 ? kHour : kMinute;
  for (const std::string_view part : parts) {
    const auto value = to_number(part);
    if (!value || *value < 0) return std::nullopt;
    total += *value * unit;
    unit /= 60;
  }
  return total;
}

/// `HH:MM:SS`, which most of a trace's lengths are.
std::optional<double> clock_seconds(std::string_view text) {
  if (text.size() != 8 || text[2] != ':' || text[5] != ':') return std::nullopt;
  int seconds = 0;
  for (size_t at = 0; at < 8; at += 3) {
    if (!is_digit(text[at]) || !is_digit(text[at + 1])) return std::nullopt;
    seconds = 60 * seconds + 10 * (text[at] - '0') + text[at + 1] - '0';
  }
  return seconds;
}

std::optional<double> unit_seconds(std::string_view text) {
  static const std::map<std::string, double, std::less<>> kUnits = {
      {"s", 1},         {"sec", 1},          {"second", 1}, {"seconds", 1},       {"m", kMinute},
      {"min", kMinute}, {"minute", kMinute}, {"h", kHour},  {"minutes", kMinute}, {"hour", kHour},
      {"hours", kHour}, {"d", kDay},         {"day", kDay}, {"days", kDay}};
  if (text.empty()) return std::nullopt;
  double total = 0;
  while (!text.empty()) {
    const size_t unit_at = std::min(text.find_first_not_of(kNumerals), text.size());
    const size_t next = std::min(text.find_first_of(kNumerals, unit_at), text.size());
    const auto value = to_number(text.substr(0, unit_at));
    const auto unit = kUnits.find(lower(trim(text.substr(unit_at, next - unit_at))));
    if (!value || unit == kUnits.end()) return std::nullopt;
    total += *value * unit->second;
    text.remove_prefix(next);
  }
  return total;
}

/// ISO 8601's `P1DT2H`. Before the `T`, `M` would be months.
std::optional<double> iso_seconds(std::string_view text) {
  std::string units(text.substr(1));
  if (units.find('M') < units.find('T')) return std::nullopt;
  std::erase(units, 'T');
  return unit_seconds(units);
}

std::optional<double> to_seconds(std::string_view text) {
  if (const auto seconds = clock_seconds(text)) return seconds;
  if (const auto seconds = to_number(text)) return seconds;
  if (text.starts_with('P')) return iso_seconds(text);
  if (text.find_first_of(":-") == std::string_view::npos) return unit_seconds(text);
  const size_t space = text.rfind(' ');
  if (space == std::string_view::npos) return slurm_seconds(text);
  // pandas writes `1 days 02:00:00`, and Python `1 day, 2:00:00`.
  const auto days = unit_seconds(text.substr(0, std::min(space, text.find(','))));
  const auto rest = slurm_seconds("0-" + std::string(text.substr(space + 1)));
  return days && rest ? std::optional(*days + *rest) : std::nullopt;
}

[[gnu::noinline]] Duration parse_unusual_duration(std::string_view text) {
  const auto seconds = to_seconds(text);
  if (!seconds || *seconds < 0) {
    refuse_thousands_separator(text);
    throw InputError(in_quotes(text) + " is not a length of time; write seconds, 90m, 4h or 1-12:00:00");
  }
  if (*seconds > in_seconds(kLongestDuration))
    throw InputError(in_quotes(text) + " is longer than ten years, if it is seconds");
  return from_seconds(*seconds);
}

}  // namespace

Duration from_seconds(double seconds) { return Duration(std::llround(seconds * 1e3)); }

Duration parse_duration(std::string_view text) {
  const int64_t whole = text.size() <= 8 ? to_digits(text) : -1;
  return whole >= 0 ? std::chrono::seconds(whole) : parse_unusual_duration(text);
}

Duration length_at(const FieldPath& path, const std::string& text, Duration least) {
  const std::string field = "`" + path.text().substr(path.text().rfind('.') + 1) + "`";
  if (to_number(text).value_or(0) != 0) path.fail("give " + field + " a unit, as in \"48h\"");
  const Duration length = path.blame([&] { return parse_duration(text); });
  if (length < least) path.fail(field + " must be at least " + readable_seconds(in_seconds(least)));
  return length;
}

double parse_mebibytes(std::string_view text) {
  const size_t unit_at = text.find_last_of(kNumerals) + 1;
  const auto value = to_number(text.substr(0, unit_at));
  const std::string unit = lower(trim(text.substr(unit_at)));
  const size_t power = unit.empty() ? 1 : std::string_view("kmgtp").find(unit[0]);
  // Kubernetes writes `16Gi`.
  const bool is_unit = unit.size() <= 1 || unit.substr(1) == "b" || unit.substr(1) == "ib" || unit.substr(1) == "i";
  if (!value || *value < 0 || power == std::string_view::npos || !is_unit) {
    refuse_thousands_separator(text);
    throw InputError(in_quotes(text) + " is not an amount of memory; write it as 85G or 4000M");
  }
  const double mebibytes = std::ldexp(*value, 10 * (static_cast<int>(power) - 1));
  if (mebibytes > 1e15) throw InputError(in_quotes(text) + " is more memory than any machine has");
  return mebibytes;
}

std::string readable_seconds(double seconds) {
  // Less than this is left by rounding.
  if (std::abs(seconds) < 1e-10) return "0 s";
  if (seconds < 1e-3) return readable(seconds * 1e6) + " µs";
  if (seconds < 1) return readable(seconds * 1e3) + " ms";
  if (seconds < 59.95) return readable(seconds) + " s";
  const auto in_two_units = [](int64_t count, int64_t ratio, std::string_view large, std::string_view small) {
    const std::string head = fmt::format("{} {}", readable(static_cast<double>(count / ratio)), large);  // NOLINT
    return count % ratio == 0 ? head : fmt::format("{} {} {}", head, count % ratio, small);
  };
  if (seconds < kHour - 0.5) return in_two_units(std::llround(seconds), 60, "min", "s");
  if (seconds < kDay - 30) return in_two_units(std::llround(seconds / kMinute), 60, "h", "min");
  return in_two_units(std::llround(seconds / kHour), 24, "d", "h");
}

std::string readable_joules(double joules) {
  const double kwh = joules / kJoulesPerKWh;
  if (kwh < 1) return readable(kwh * 1e3) + " Wh";
  return kwh < 1e3 ? readable(kwh) + " kWh" : readable(kwh / 1e3) + " MWh";
}

}  // namespace tercel
