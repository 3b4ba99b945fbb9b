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

}  // namespace

Duration from_seconds(double seconds) { return Duration(std::llround(seconds * 1e3)); }

Duration parse_duration(std::string_view text) {
  auto seconds = to_number(text);
  if (!seconds) seconds = text.find_first_of(":-") == std::string_view::npos ? unit_seconds(text) : slurm_seconds(text);
  if (!seconds || *seconds < 0) {
    throw InputError(in_quotes(text) + " is not a length of time; write seconds, 90m, 4h or 1-12:00:00");
  }
  if (*seconds > in_seconds(kLongestDuration)) throw InputError(in_quotes(text) + " is longer than ten years");
  return from_seconds(*seconds);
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
  const bool is_unit = unit.size() <= 1 || unit.substr(1) == "b" || unit.substr(1) == "ib";
  if (!value || *value < 0 || power == std::string_view::npos || !is_unit) {
    throw InputError(in_quotes(text) + " is not an amount of memory; write it as 85G or 4000M");
  }
  return std::ldexp(*value, 10 * (static_cast<int>(power) - 1));
}

std::string readable_seconds(double seconds) {
  if (seconds == 0) return "0 s";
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
