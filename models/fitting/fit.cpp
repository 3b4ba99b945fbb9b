#include "models/fitting/fit.h"

#include <set>

#include "models/fitting/solver.h"

namespace tercel {
namespace {

/// By level and knob, how far a factor is expected to stray from 1, in logarithms; 0 holds it at 1.
/// Power differs more between sites than between devices, so it has one factor for a kind.
using Priors = std::array<Knobs, kLevelCount>;
constexpr Priors kKernelPriors{{{1, 0.7, 0.3, 1}, {0.3, 0, 0, 0}, {0.3, 0, 0, 0}}};
/// STREAM's overhead is the launch latency, which differs tenfold between drivers.
constexpr Priors kStreamPriors{{{1, 0.7, 0, 1}, {0.3, 0, 0, 0}, {0.3, 3, 0, 0}}};
/// An application's nominal figures are guesses.
constexpr Priors kApplicationPriors{{{5, 5, 0.5, 1}, {0, 0, 0, 0}, {0.3, 0, 0, 0}}};
/// Where the wider levels are kept, the device's own factors must take up every difference.
constexpr Knobs kLoneDevicePriors{2, 1.5, 0.5, 1};

/// Kernels come before those that build on them, and applications last.
int stage_of(const Measurement& measurement) {
  if (!measurement.app->is_benchmark) return 3;
  const std::string_view kernel = type_of(measurement.app->kernels[0]).name;
  return kernel == "stream" ? 0 : kernel == "gemm" ? 1 : 2;
}

/// Fits one subject on one kind of device.
void fit_group(const Measurements& group, const Calibration& base, Calibration& calibration, ModelLibrary& library) {
  const Measurement& first = *group[0];
  const bool keeps_wider = base.fits.contains(Calibration::name_of(first.subject, kKind, first.hardware.device()));
  Priors priors = stage_of(first) == 0 ? kStreamPriors : first.app->is_benchmark ? kKernelPriors : kApplicationPriors;
  if (keeps_wider) priors = {{{}, {}, kLoneDevicePriors}};

  // Power depends on the share of time that is work, so it is solved after the timings.
  std::array<Solver, 2> solvers;
  const Models models(library.applications, calibration, library.network);
  for (const auto& [name, own] : grouped_by(group, device_of)) {
    const Device& device = own[0]->hardware.device();
    Fit& replaced = calibration.fits[Calibration::name_of(first.subject, kDevice, device)];
    if (distinct_timings(own) > 0) replaced = {.factors = {1, 1, 1, replaced.factors[kPower]}};
    const bool fixes_only_rate = distinct_timings(keeps_wider ? own : group) < 2;
    std::array<std::vector<double*>, 2> timing_and_power;
    for (const Level level : {kKind, kFamily, kDevice}) {
      const std::string fit_name = Calibration::name_of(first.subject, level, device);
      for (const Knob knob : {kRate, kOverhead, kShape, kPower}) {
        if (fit_name.empty() || priors[level][knob] == 0 || (fixes_only_rate && (knob == kOverhead || knob == kShape)))
          continue;
        double& factor = calibration.fits[fit_name].factors[knob];
        solvers[knob == kPower ? 1 : 0].free(factor, priors[level][knob]);
        timing_and_power[knob == kPower ? 1 : 0].push_back(&factor);
      }
    }
    for (const Measurement* measurement : own) {
      const size_t which = measurement->is_power() ? 1 : 0;
      solvers[which].add_residual(timing_and_power[which], [&models, measurement] {
        return std::log(measurement->predicted_by(models) / measurement->value);
      });
    }
  }
  for (Solver& solver : solvers) solver.solve();
  describe_evidence(group, models, base, calibration);
}

}  // namespace

Measurements dependents_of(const Measurements& changed, const Measurements& others) {
  Measurements dependents;
  for (const Measurement* other : others) {
    const auto replaces = [&](const Measurement* m) {
      return m->subject == other->subject && device_of(*m) == device_of(*other);
    };
    const auto unsettles = [&](const Measurement* m) {
      if (other->quantity == Reading::Quantity::kSpeedup && m->subject == other->subject) return true;
      return device_of(*m) == device_of(*other) && stage_of(*m) < stage_of(*other);
    };
    if (!other->is_power() && std::ranges::none_of(changed, replaces) && std::ranges::any_of(changed, unsettles))
      dependents.push_back(other);
  }
  return dependents;
}

size_t distinct_timings(const Measurements& measurements) {
  std::set<std::tuple<double, double, double>> seen;
  for (const Measurement* measurement : measurements) {
    if (!measurement->is_power())
      seen.emplace(measurement->problem.size, measurement->problem.tokens, measurement->hardware.amount);
  }
  return seen.size();
}

Calibration fit(const Measurements& measurements, const Calibration& base, ModelLibrary& library) {
  Calibration calibration = base;
  const auto order = [](const Measurement& measurement) {
    // Speed-ups are over CPUs, so those are fitted first.
    const Device& device = measurement.hardware.device();
    return std::tuple(stage_of(measurement), measurement.subject, !device.is_cpu(), device.kind);
  };
  for (const auto& [key, group] : grouped_by(measurements, order)) fit_group(group, base, calibration, library);
  return calibration;
}

}  // namespace tercel
