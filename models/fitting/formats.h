#pragma once

#include "models/fitting/measurement.h"

namespace tercel {

bool is_measurement_header(std::string_view line);
/// `header` is the line of `file` that was read last.
std::vector<Reading> read_measurement_csv(InputFile& file, std::string_view header);

/// Takes a benchmark's output line by line. Its readings name no device.
class BenchmarkOutput {
 public:
  void read(std::string_view line, const std::string& where);
  [[nodiscard]] const std::vector<Reading>& readings() const { return readings_; }

 private:
  using Words = std::vector<std::string_view>;

  void read_hpl(const Words& words);
  void read_hpl_mxp(std::string_view line);
  void read_hpcg(std::string_view line);
  void read_stream(std::string_view line, const Words& words);
  void read_hpc_challenge(std::string_view line);
  /// Keeps the number after `label` in `line`, if it is there, and says whether it was.
  bool keep(std::string_view line, std::string_view label, double& value);
  /// `ranks` is 0 where the output does not say.
  void add(const std::string& app, const Problem& problem, double ranks, double rate);

  std::vector<Reading> readings_;
  std::string where_;
  /// From earlier lines.
  double size_ = 0;
  double block_ = 0;
  double rows_ = 0;
  double columns_ = 0;
  double ranks_ = 0;
  double element_bytes_ = 8;
  bool is_hpc_challenge_ = false;
  size_t before_last_run_ = 0;
};

}  // namespace tercel
