#pragma once

#include <string>
#include <vector>

#include "base/embedded.h"
#include "base/input_file.h"
#include "models/library.h"
#include "models/machines.h"

namespace tercel {

EmbeddedFiles built_in_measurements();

/// One figure as a file gives it.
struct Reading {
  enum class Quantity { kSeconds, kRate, kWatts, kSpeedup };

  /// `FILE:LINE`
  std::string where;
  std::string app;
  Problem problem;
  HardwareName hardware;
  Quantity quantity = Quantity::kSeconds;
  double value = 0;
  Basis basis = Basis::kMeasured;
  /// The machine that it was measured on, if that is known.
  std::string system;
  /// Then `hardware.devices` counts its MPI ranks.
  bool is_benchmark_output = false;
  /// Given beside a time, with which it must agree.
  double rate_too = 0;
};

/// Reads a CSV of measurements, or the output of HPL, HPL-MxP, HPCG, STREAM or HPC Challenge, told by content.
std::vector<Reading> read_measurements(InputFile& file);

/// A reading that has been checked, with a rate turned into seconds.
struct Measurement {
  /// The name of its file.
  std::string set;
  std::string system;
  const Application* app = nullptr;
  std::string subject;
  Problem problem;
  Hardware hardware;
  /// For a speed-up, as many nodes of the platform's first type.
  Hardware reference;
  Reading::Quantity quantity = Reading::Quantity::kSeconds;
  double value = 0;
  Basis basis = Basis::kMeasured;
  std::string where;

  [[nodiscard]] bool is_power() const { return quantity == Reading::Quantity::kWatts; }
  /// The application, with its precision where that is fitted apart, and "power" if it is.
  [[nodiscard]] std::string label() const {
    return (subject.starts_with(app->name) ? subject : app->name) + (is_power() ? " power" : "");
  }
  /// What the models give for the same quantity.
  [[nodiscard]] double predicted_by(const Models& models) const;
};

/// Refuses, by line, what is unknown, cannot run there, or is far beyond the device's peak.
Measurement check_reading(const Reading& reading, const std::string& set, const ModelLibrary& library,
                          Machines& machines);

}  // namespace tercel
