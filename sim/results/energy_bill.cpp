#include "sim/results/energy_bill.h"

#include "sim/accounting/power.h"

namespace tercel {

std::optional<double> integrate_energy(const Run& run, const TimeSeries& per_kwh) {
  if (per_kwh.empty()) return std::nullopt;
  const Duration phase = TimeSeries::phase_of(run.prepared.projected.jobs.requests.origin);
  const Window window = run.window();
  const auto over = [&](Time start, Duration length) {
    if (run.prepared.window)
      std::tie(start, length) = std::pair(std::max(start, window.from), window.part_of(start, length));
    return per_kwh.value_seconds(phase + start.time_since_epoch(), length);
  };

  const bool counts_idle = run.purpose == Purpose::kReplay;
  double total = counts_idle ? idle_power_of(run.prepared.platform) * over(window.from, window.length()) : 0;
  for (const Unpowered& time : run.unpowered)
    total -=
        time.watts * over(time.span.from, std::max(std::min(time.span.until, window.to) - time.span.from, Duration()));
  for (const Entry& entry : run.books.entries) {
    if (entry.length == Duration::zero()) continue;
    const double watts = entry.joules / in_seconds(entry.length) - (counts_idle ? entry.held->idle_watts : 0);
    total += watts * over(entry.start != kNever ? entry.start : run.job_of(entry).submit, entry.length);
  }
  return total * run.prepared.platform.energy.pue / kJoulesPerKWh;
}

}  // namespace tercel
