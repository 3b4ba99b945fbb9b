#include "models/fitting/measurement.h"

#include <fmt/core.h>

#include "base/text.h"
#include "models/fitting/formats.h"

namespace tercel {
namespace {

constexpr size_t kMostReadings = 10'000;

/// A CPU's peak is at its base clock, and often at an assumed width, so real ones pass it.
double tolerated_over_peak(const Device& device) { return device.is_cpu() ? 3 : 1.25; }

void check_plausible(const Measurement& measurement, const Prediction& prediction) {
  const Device& device = measurement.hardware.device();
  if (measurement.is_power()) {
    const double ratio = measurement.value / prediction.watts;
    if (ratio > 5 || ratio < 0.05) {
      throw InputError(fmt::format("{} W is implausible for this hardware, which should draw about {} W",
                                   readable(measurement.value), readable(prediction.watts)));
    }
  }
  // An application's own count of operations is a guess, so only a benchmark has a peak to pass.
  if (measurement.quantity != Reading::Quantity::kSeconds || !measurement.app->is_benchmark) return;
  if (const double slower = measurement.value / prediction.seconds; slower > 300 && prediction.overhead_share < 0.5) {
    throw InputError(fmt::format("this is {} times slower than {} should be; rates are in {}", readable(slower),
                                 device.name, measurement.app->rate_unit()));
  }
  if (const double over = prediction.least_seconds / measurement.value; over > tolerated_over_peak(device)) {
    throw InputError(
        fmt::format("this is {} times the peak of {}; check the unit (rates are in {}), the count of devices, "
                    "and that the data did not fit in a cache",
                    readable(over), device.name, measurement.app->rate_unit()));
  }
}

}  // namespace

std::vector<Reading> read_measurements(InputFile& file) {
  BenchmarkOutput output;
  std::vector<Reading> readings;
  bool is_csv = false;
  while (const auto line = file.next_line()) {
    if (is_measurement_header(*line)) {
      is_csv = true;
      readings = read_measurement_csv(file, *line);
    } else {
      output.read(*line, file.where());
    }
  }
  if (!is_csv) readings = output.readings();
  if (readings.size() > kMostReadings) throw InputError(file.name(), "a file may hold at most 10,000 measurements");
  if (!readings.empty()) return readings;
  throw InputError(file.name(), is_csv
                                    ? "has no measurements: too few points for a fit"
                                    : "holds no valid result of HPL, HPL-MxP, HPCG or STREAM, and no CSV header such "
                                      "as `app,size,device,seconds`");
}

double Measurement::predicted_by(const Models& models) const {
  const Prediction prediction = models.predict(*app, problem, hardware);
  if (quantity == Reading::Quantity::kSpeedup)
    return models.predict(*app, problem, reference).seconds / prediction.seconds;
  return is_power() ? prediction.watts : prediction.seconds;
}

Measurement check_reading(const Reading& reading, const std::string& set, const ModelLibrary& library,
                          Machines& machines) try {
  Measurement measurement{set,
                          reading.system,
                          &library.application(reading.app),
                          "",
                          reading.problem,
                          machines.find(reading.hardware),
                          {},
                          reading.quantity,
                          reading.value,
                          reading.basis,
                          reading.where};
  if (reading.problem.size < 1) throw InputError("a measurement needs a `size` of at least 1");
  if (const std::string obstacle = measurement.app->obstacle_to(reading.problem); !obstacle.empty())
    throw InputError(obstacle);
  if (reading.value <= 0) throw InputError("the result is zero or negative");
  // Ranks that share a CPU socket are timed as one, so their grid does not apply.
  if (measurement.hardware.accelerators == nullptr) measurement.problem.grid_rows = 0;
  if (const int rows = measurement.problem.grid_rows; rows > 0 && measurement.hardware.ranks() % rows != 0) {
    throw InputError(fmt::format("P is {}, which does not divide {} devices", rows, measurement.hardware.ranks()));
  }
  measurement.subject = Models::subject_of(*measurement.app, reading.problem);
  const Prediction prediction = library.models.predict(*measurement.app, measurement.problem, measurement.hardware);
  if (!prediction.is_feasible() && !prediction.lacks_memory) throw InputError(prediction.obstacle);

  if (prediction.footprint > 2 * measurement.hardware.memory() && measurement.app->is_benchmark) {
    throw InputError(prediction.obstacle + "; check the size and the count of devices");
  }
  if (const double implied = prediction.rate * prediction.seconds / reading.value;
      reading.quantity == Reading::Quantity::kSeconds && reading.rate_too > 0 &&
      std::abs(implied / reading.rate_too - 1) > 0.05) {
    throw InputError(fmt::format("that time is a rate of {} {}, not {}", readable(implied),
                                 measurement.app->rate_unit(), readable(reading.rate_too)));
  }

  if (reading.quantity == Reading::Quantity::kRate) {
    measurement.quantity = Reading::Quantity::kSeconds;
    measurement.value = prediction.rate * prediction.seconds / reading.value;
  } else if (reading.quantity == Reading::Quantity::kSpeedup) {
    if (reading.hardware.platform.empty())
      throw InputError("a speed-up needs a `platform`, over whose first node type it is");
    const Platform& platform = machines.platform(reading.hardware.platform);
    measurement.reference = machines.find(
        {reading.hardware.platform, platform.node_types[0].name, "cpu", 1.0 * measurement.hardware.nodes});
    if (std::ranges::count(measurement.app->ported_to, "cpu") == 0) throw InputError("a speed-up needs a port to cpu");
  }
  check_plausible(measurement, prediction);
  return measurement;
} catch (const InputError& error) {
  throw InputError(reading.where, error.what());
}

}  // namespace tercel
