#include "models/calibration.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "models/models.pb.h"

namespace tercel {

Calibration Calibration::from(const config::Models& models, const FieldPath& path) {
  Calibration calibration;
  for (const config::Fit& fit : models.fits()) {
    const Knobs factors{fit.rate(), fit.overhead(), fit.shape(), fit.power()};
    if (std::ranges::min(factors) == 0) (path / "fits" / fit.name()).fail("a fit's factors must be above 0");
    calibration.fits[fit.name()] = {factors,
                                    static_cast<int>(fit.points()),
                                    static_cast<Basis>(fit.basis()),
                                    fit.relative(),
                                    fit.spread(),
                                    fit.most_overhead(),
                                    fit.datasheet(),
                                    fit.least_size(),
                                    fit.most_size(),
                                    fit.most_devices()};
  }
  return calibration;
}

void Calibration::write_to(config::Models& models, const Calibration& base) const {
  for (const auto& [name, fit] : fits) {
    const auto old = base.fits.find(name);
    if (old != base.fits.end() && old->second.factors == fit.factors && old->second.points == fit.points) continue;
    config::Fit& written = *models.add_fits();
    written.set_name(name);
    constexpr std::array kSetters{&config::Fit::set_rate, &config::Fit::set_overhead, &config::Fit::set_shape,
                                  &config::Fit::set_power};
    for (int knob = 0; knob < kKnobCount; ++knob) {
      if (const double factor = significant(fit.factors[knob], 4); factor != 1) (written.*kSetters[knob])(factor);
    }
    written.set_points(fit.points);
    written.set_basis(static_cast<config::Citation::Basis>(fit.basis));
    if (fit.is_relative) written.set_relative(true);
    written.set_spread(significant(fit.spread, 3));
    written.set_most_overhead(significant(fit.most_overhead, 2));
    if (fit.most_devices > 0) written.set_most_devices(fit.most_devices);
    if (fit.most_size > 0) {
      written.set_least_size(fit.least_size);
      written.set_most_size(fit.most_size);
    }
    if (!fit.datasheet.empty()) written.set_datasheet(fit.datasheet);
  }
}

std::string Calibration::name_of(const std::string& subject, Level level, const Device& device) {
  if (level == kFamily) return device.family.empty() ? "" : subject + "/family/" + device.family;
  return level == kKind ? subject + "/kind/" + device.kind : subject + "/device/" + device.name;
}

std::string Calibration::datasheet_of(const Device& device) {
  return fmt::format("{:.4g} and {:.4g} TFLOP/s, {:.4g} GB/s", std::max(device.fp64, device.fp64_matrix) / kTera,
                     device.fp32 / kTera, device.bandwidth / kGiga);
}

Lineage Calibration::lineage(const std::string& subject, const Device& device) const {
  Lineage lineage;
  for (const Level level : {kKind, kFamily, kDevice}) {
    if (const auto found = fits.find(name_of(subject, level, device)); found != fits.end())
      lineage.fits[level] = &found->second;
  }
  return lineage;
}

}  // namespace tercel
