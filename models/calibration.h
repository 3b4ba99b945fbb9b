#pragma once

#include <array>
#include <map>
#include <string>

#include "platforms/device.h"

namespace tercel {

namespace config {
class Models;
}

enum Knob { kRate, kOverhead, kShape, kPower, kKnobCount };
using Knobs = std::array<double, kKnobCount>;

/// Mirrors `Fit` of models.proto.
struct Fit {
  Knobs factors{1, 1, 1, 1};
  int points = 0;
  Basis basis = Basis::kMeasured;
  bool is_relative = false;
  double spread = 0;
  double most_overhead = 0;
  std::string datasheet;
  double least_size = 0;
  double most_size = 0;
  double most_devices = 0;
};

/// From the widest group of devices to one device.
enum Level { kKind, kFamily, kDevice, kLevelCount };

/// The fits that bear on one subject on one device. Each is null where there is none.
struct Lineage {
  std::array<const Fit*, kLevelCount> fits{};

  [[nodiscard]] double factor(Knob knob, Level level) const {
    return fits[level] != nullptr ? fits[level]->factors[knob] : 1;
  }
  [[nodiscard]] double operator[](Knob knob) const {
    return factor(knob, kKind) * factor(knob, kFamily) * factor(knob, kDevice);
  }
};

/// Every fit, by name. A Lineage stays valid while fits are added or changed.
struct Calibration {
  std::map<std::string, Fit> fits;

  static Calibration from(const config::Models& models, const FieldPath& path);
  /// Adds the fits that differ from those of `base`.
  void write_to(config::Models& models, const Calibration& base) const;

  /// Empty for the family of a device that has none.
  static std::string name_of(const std::string& subject, Level level, const Device& device);
  static std::string datasheet_of(const Device& device);
  [[nodiscard]] Lineage lineage(const std::string& subject, const Device& device) const;
};

}  // namespace tercel
