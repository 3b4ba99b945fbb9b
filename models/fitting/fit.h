#pragma once

#include "models/fitting/measurement.h"

namespace tercel {

using Measurements = std::vector<const Measurement*>;

/// Fits each subject that the measurements have, on top of `base`. A measured device's fit is
/// replaced. What `base` knows of kinds and families is kept, so a few points cannot unsettle it.
Calibration fit(const Measurements& measurements, const Calibration& base, ModelLibrary& library);

/// Those of `others` whose fits would be put out by fitting `changed`: what builds on a changed
/// kernel of their device, and speed-ups of a changed application.
Measurements dependents_of(const Measurements& changed, const Measurements& others);

/// How many different problems or amounts of hardware were timed. One fixes only a rate.
size_t distinct_timings(const Measurements& measurements);

/// Fills in the spreads and the rest of the evidence of one subject's fits on one kind of device.
/// Fits that `base` has for kinds and families are left as they are.
void describe_evidence(const Measurements& measurements, const Models& models, const Calibration& base,
                       Calibration& calibration);

/// The measurements by some key, in its order.
template <class Key>
auto grouped_by(const Measurements& measurements, Key key) {
  std::map<decltype(key(*measurements[0])), Measurements> groups;
  for (const Measurement* measurement : measurements) groups[key(*measurement)].push_back(measurement);
  return groups;
}

inline std::string device_of(const Measurement& measurement) { return measurement.hardware.device().name; }

}  // namespace tercel
