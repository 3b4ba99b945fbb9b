#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace tercel {

class FieldPath;

using Duration = std::chrono::milliseconds;

/// Simulated time. Zero is a trace's first submission.
struct ReplayClock {};
using Time = std::chrono::time_point<ReplayClock, Duration>;

/// Beyond any real time, yet safe to add to one.
inline constexpr Duration kForever = Duration::max() / 4;
inline constexpr Time kNever{kForever};
/// The longest run time or limit that is accepted.
inline constexpr Duration kLongestDuration = std::chrono::days(3653);

inline constexpr double kGiga = 1e9;
inline constexpr double kTera = 1e12;
inline constexpr double kBytesPerGiB = 1 << 30;
inline constexpr double kMiBPerGiB = 1024;
inline constexpr double kJoulesPerKWh = 3.6e6;

constexpr double in_seconds(Duration length) { return static_cast<double>(length.count()) / 1e3; }
constexpr double in_hours(Duration length) { return in_seconds(length) / 3600; }
constexpr double in_seconds(Time time) { return in_seconds(time.time_since_epoch()); }
Duration from_seconds(double seconds);
/// To a multiple of `step` on a clock that reads `offset` at time zero.
constexpr Time round_down(Time time, Duration step, Duration offset) {
  return time - ((time.time_since_epoch() + offset) % step + step) % step;
}

/// Reads seconds (`90`), units (`90m`, `1h30m`, `2 days 03:00:00`, `PT4H`) or Slurm's `[D-]HH:MM:SS`, `MM:SS` and
/// `D-HH[:MM]`. Anything else, or more than kLongestDuration, is an InputError.
Duration parse_duration(std::string_view text);

/// The same for a field of a configuration, which needs a unit: Slurm would read a bare number as minutes, and a trace
/// as seconds.
Duration length_at(const FieldPath& path, const std::string& text, Duration least = {});

/// Reads memory as Slurm writes it: `85G`, `270000M`. Units are powers of 1024, and a bare number is MiB.
double parse_mebibytes(std::string_view text);

/// For people: `450 ms`, `12 s`, `3 h 20 min`, `2 d 4 h`.
std::string readable_seconds(double seconds);
/// For people: `12.3 kWh`, `554 MWh`.
std::string readable_joules(double joules);

}  // namespace tercel
