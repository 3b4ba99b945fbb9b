#include <algorithm>

#include "base/text.h"
#include "models/fitting/formats.h"

namespace tercel {
namespace {}  // namespace

bool BenchmarkOutput::keep(std::string_view line, std::string_view label, double& value) {
  const size_t at = line.find(label);
  if (at == std::string_view::npos) return false;
  std::string_view rest = line.substr(at + label.size());
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t=:"), rest.size()));
  const auto number = to_number(rest.substr(0, rest.find_first_not_of("0123456789.eE+-")));
  if (number) value = *number;
  return number.has_value();
}

void BenchmarkOutput::add(const std::string& app, const Problem& problem, double ranks, double rate) {
  readings_.push_back({.where = where_,
                       .app = app,
                       .problem = problem,
                       .hardware = {.devices = ranks},
                       .quantity = Reading::Quantity::kRate,
                       .value = rate,
                       .is_benchmark_output = true});
}

// WR11C2R4  2000  80  1  2  0.25  2.136e+01
void BenchmarkOutput::read_hpl(const Words& words) {
  const auto is_number = [](std::string_view word) { return to_number(word).has_value(); };
  if (words.size() >= 2 && words[0].starts_with("||Ax-b||") && words.back() == "FAILED")
    readings_.resize(before_last_run_);
  if (words.size() < 7 || !(words[0].starts_with("WR") || words[0].starts_with("WC"))) return;
  if (!std::all_of(words.begin() + 1, words.begin() + 7, is_number)) return;
  const auto count = [&](size_t i) { return static_cast<int>(std::clamp(parse_number(words[i]), 0.0, 1e9)); };
  before_last_run_ = readings_.size();
  add("hpl", {.size = parse_number(words[1]), .block = count(2), .grid_rows = count(3)}, 1.0 * count(3) * count(4),
      parse_number(words[6]));
}

void BenchmarkOutput::read_hpl_mxp(std::string_view line) {
  keep(line, "--nprow ", rows_);
  keep(line, "--npcol ", columns_);
  keep(line, "--n ", size_);
  keep(line, "--nb ", block_);
  if (double rate = 0; keep(line, "LU GFLOPS", rate)) {
    add("hpl-mxp", {.size = size_, .block = static_cast<int>(block_), .grid_rows = static_cast<int>(rows_)},
        rows_ * columns_, rate);
  }
  if (double seconds = 0; keep(line, "Iterative Solver seconds: AVG", seconds)) {
    add("hpl-mxp-refinement", {.size = size_}, rows_ * columns_, seconds);
    readings_.back().quantity = Reading::Quantity::kSeconds;
  }
}

void BenchmarkOutput::read_hpcg(std::string_view line) {
  keep(line, "Distributed Processes", ranks_);
  // The coarser grids' lines follow the finest's.
  if (line.find("Multigrid") == std::string_view::npos) keep(line, "Number of Equations", size_);
  if (double rate = 0; keep(line, "is VALID with a GFLOP/s rating of", rate))
    add("hpcg", {.size = size_}, ranks_, rate);
}

void BenchmarkOutput::read_stream(std::string_view line, const Words& words) {
  keep(line, "This system uses", element_bytes_);
  if (keep(line, "Array size (float)", size_)) element_bytes_ = 4;
  if (!keep(line, "Array size (double)", size_)) keep(line, "Array size", size_);
  if (words.size() >= 2 && words[0] == "Triad:" && to_number(words[1])) {
    add("stream", {size_, element_bytes_ == 4 ? Precision::kFp32 : Precision::kFp64}, 0, parse_number(words[1]) / 1e3);
  }
}

// Its summary gives the mean over ranks that all run at once.
void BenchmarkOutput::read_hpc_challenge(std::string_view line) {
  keep(line, "CommWorldProcs=", ranks_);
  keep(line, "STREAM_VectorSize=", size_);
  if (double rate = 0; keep(line, "StarSTREAM_Triad=", rate)) add("stream", {size_ * ranks_}, ranks_, rate * ranks_);
}

void BenchmarkOutput::read(std::string_view line, const std::string& where) {
  where_ = where;
  const Words words = words_of(line);
  is_hpc_challenge_ = is_hpc_challenge_ || line.find("HPC Challenge") != std::string_view::npos;
  read_hpl(words);
  if (is_hpc_challenge_) return read_hpc_challenge(line);
  read_hpl_mxp(line);
  read_hpcg(line);
  read_stream(line, words);
}

}  // namespace tercel
