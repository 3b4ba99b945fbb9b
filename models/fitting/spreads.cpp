#include "base/random.h"
#include "base/square.h"
#include "models/fitting/fit.h"

namespace tercel {
namespace {

// What is assumed until data outweighs it: between runs on one device, between devices of a
// family, and between families. Each counts as two points.
constexpr double kAssumedScatter = 0.1;
constexpr double kAssumedBetweenDevices = 0.2;
constexpr double kAssumedBetweenFamilies = 0.3;
constexpr double kAssumedPoints = 2;
/// A seller's best case, or a rule of thumb, is less sure than a timing.
constexpr double kLeastSpreadOfHearsay = 0.2;

/// The half-width that holds 80% of what was seen, drawn towards `assumed` where little was.
double blended(double seen, double degrees_of_freedom, double assumed) {
  const double weight = std::max(degrees_of_freedom, 0.0);
  return std::sqrt((weight * seen * seen + kAssumedPoints * assumed * assumed) / (weight + kAssumedPoints));
}

/// Scatter about each device's own fit. Residuals are scaled up for the factors that were fitted to them.
double scatter_of(const Measurements& timings, const Models& models, double assumed) {
  const double fitted = timings[0]->app->is_benchmark ? 1 : 2;
  std::vector<double> errors;
  double freedom = 0;
  for (const auto& [name, own] : grouped_by(timings, device_of)) {
    const auto count = static_cast<double>(own.size());
    if (count <= fitted) continue;
    freedom += count - fitted;
    for (const Measurement* timing : own) {
      errors.push_back(std::abs(std::log(timing->predicted_by(models) / timing->value)) *
                       std::sqrt(count / (count - fitted)));
    }
  }
  std::ranges::sort(errors);
  return blended(errors.empty() ? 0 : errors[errors.size() * 4 / 5], freedom, assumed);
}

/// How far the fits at one level differ, about `means` averages that were fitted above them.
double spread_between(const std::map<std::string, Measurements>& groups, double means, const Calibration& calibration,
                      double assumed) {
  double squares = 0;
  for (const auto& [name, timings] : groups) {
    if (const auto fit = calibration.fits.find(name); fit != calibration.fits.end()) {
      squares += square(std::log(fit->second.factors[kRate]));
    }
  }
  const double freedom = static_cast<double>(groups.size()) - means;
  return blended(freedom > 0 ? kDeviationsIn80Percent * std::sqrt(squares / freedom) : 0, freedom, assumed);
}

void record(const Measurements& timings, const Models& models, double spread, Level level, Fit& fit) {
  fit.points = static_cast<int>(timings.size());
  // A group is as well known as its best member, but one device's answer rests on all of its timings.
  const auto [strongest, weakest_one] = std::ranges::minmax(timings, {}, &Measurement::basis);
  fit.basis = (level == kDevice ? weakest_one : strongest)->basis;
  fit.is_relative = std::ranges::all_of(
      timings, [](const Measurement* timing) { return timing->quantity == Reading::Quantity::kSpeedup; });
  fit.spread = fit.basis >= Basis::kVendor ? std::max(spread, kLeastSpreadOfHearsay) : spread;
  fit.most_overhead = fit.most_devices = 0;
  for (const Measurement* timing : timings) {
    fit.most_devices = std::max(fit.most_devices, timing->hardware.devices());
    fit.most_overhead =
        std::max(fit.most_overhead, models.predict(*timing->app, timing->problem, timing->hardware).overhead_share);
  }
  if (!timings[0]->app->is_benchmark && !fit.is_relative) {
    const auto [least, most] =
        std::ranges::minmax(timings, {}, [](const Measurement* timing) { return timing->problem.size; });
    fit.least_size = least->problem.size;
    fit.most_size = most->problem.size;
  }
  if (level == kDevice) fit.datasheet = Calibration::datasheet_of(timings[0]->hardware.device());
}

}  // namespace

void describe_evidence(const Measurements& measurements, const Models& models, const Calibration& base,
                       Calibration& calibration) {
  Measurements timings = measurements;
  std::erase_if(timings, [](const Measurement* measurement) { return measurement->is_power(); });
  if (timings.empty()) return;
  const auto at = [&](Level level) {
    return grouped_by(timings, [&](const Measurement& timing) {
      return Calibration::name_of(timing.subject, level, timing.hardware.device());
    });
  };
  const auto devices = at(kDevice);
  const auto families = at(kFamily);
  const double scatter = scatter_of(timings, models, kAssumedScatter);
  for (const auto& [name, own] : devices) {
    // Few points leave the device's own mean unsure.
    record(own, models, scatter * std::sqrt(1 + 1 / static_cast<double>(own.size())), kDevice, calibration.fits[name]);
  }

  const std::string kind = at(kKind).begin()->first;
  if (base.fits.contains(kind)) return;
  const auto family_count = static_cast<double>(families.size());
  const double between_devices = spread_between(devices, family_count, calibration, kAssumedBetweenDevices);
  for (const auto& [name, members] : families) {
    if (!calibration.fits.contains(name)) continue;
    const auto relatives = static_cast<double>(grouped_by(members, device_of).size());
    record(members, models, std::hypot(scatter, between_devices * std::sqrt(1 + 1 / relatives)), kFamily,
           calibration.fits[name]);
  }
  const double between_families = spread_between(families, 1, calibration, kAssumedBetweenFamilies);
  record(timings, models, std::hypot(scatter, between_devices * std::sqrt(2), between_families), kKind,
         calibration.fits[kind]);
}

}  // namespace tercel
