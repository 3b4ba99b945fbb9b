#include "sim/results/energy_bill.h"

#include <cmath>
#include <numeric>

#include "sim/accounting/power.h"

namespace tercel {
namespace {

/// Seconds from where a series begins to time zero.
double phase_of(const Trace& trace) {
  using namespace std::chrono;
  if (!trace.origin) return 0;
  const sys_days day = floor<days>(*trace.origin);
  return in_seconds(*trace.origin - (day - (weekday(day) - Monday)));
}

}  // namespace

std::optional<double> integrate_energy(const Run& run, const TimeSeries& per_kwh) {
  const std::vector<double>& values = per_kwh.values;
  if (values.empty()) return std::nullopt;
  std::vector<double> totals(values.size() + 1);
  std::partial_sum(values.begin(), values.end(), totals.begin() + 1);
  const double step = in_seconds(per_kwh.step);
  const double phase = phase_of(run.prepared.trace);
  const auto up_to = [&](Time time) {
    const double steps = (phase + in_seconds(time)) / step;
    const double cycles = std::floor(steps / static_cast<double>(values.size()));
    const double within = steps - cycles * static_cast<double>(values.size());
    const size_t index = std::min(static_cast<size_t>(within), values.size() - 1);
    return step * (cycles * totals.back() + totals[index] + (within - static_cast<double>(index)) * values[index]);
  };

  const bool counts_idle = run.purpose == Purpose::kReplay;
  double total =
      counts_idle ? idle_power_of(run.prepared.platform) * (up_to(Time(run.books.makespan)) - up_to(Time())) : 0;
  for (const Entry& entry : run.books.entries) {
    if (entry.length == Duration::zero()) continue;
    const Time start = entry.start != kNever ? entry.start : run.job_of(entry).submit;
    const double watts = entry.joules / in_seconds(entry.length) - (counts_idle ? entry.idle_watts : 0);
    total += watts * (up_to(start + entry.length) - up_to(start));
  }
  return total * run.prepared.platform.energy.pue / kJoulesPerKWh;
}

}  // namespace tercel
