// Kernels on grids, which memory bandwidth bounds.

#include "base/square.h"
#include "models/kernels/kernel.h"

namespace tercel {
namespace {

using enum Exchange::Pattern;

/// Cells on one face of one rank's box.
double face_of(const Call& call) { return std::pow(call.size / call.hardware.ranks(), 2.0 / 3); }

Cost hpcg_cost(const Call& call) {
  constexpr double kOperationsPerPoint = 372;
  constexpr double kOperationsPerByte = 0.17;
  // Kempner's runs use 14,040 MiB for 256^3 points.
  constexpr double kBytesPerPoint = 877;
  // Splitting an axis weakens the preconditioner, so more iterations are needed, until all three are split.
  constexpr double kLossWhenSplit = 0.08;
  constexpr double kLaunches = 60;
  // Four on the finest level, and the coarser levels' as one more.
  constexpr double kHalos = 5;
  constexpr double kDotProducts = 3;
  const double operations = kOperationsPerPoint * call.size;
  const double split = std::min(std::log2(call.hardware.ranks()), 3.0) / 3;
  const double rate =
      kOperationsPerByte * call.bandwidth() * call.fit[kRate] / (1 + kLossWhenSplit * call.fit[kShape] * split);
  const double messages = kHalos * call.exchange(kHalo).seconds(8 * face_of(call)) + kDotProducts * call.all_reduce();
  return {.busy = operations / call.devices() / rate,
          .overhead = (kLaunches * call.launch() + messages) * call.fit[kOverhead],
          // Each pair of operations reads at least an eight-byte matrix entry.
          .least_seconds = 4 * operations / call.devices() / call.device().bandwidth,
          .operations = operations,
          .footprint = kBytesPerPoint * call.size};
}

Cost stencil_cost(const Call& call) {
  const double operations = call.kernel.flops_per_cell * call.size;
  const double bytes = call.kernel.bytes_per_cell * call.size;
  const double arithmetic = operations / vector_peak(call.device(), call.precision);
  const double halo = call.exchange(kHalo).seconds(call.kernel.halo_bytes_per_cell * face_of(call));
  return {.busy = std::max(arithmetic, bytes / (call.bandwidth() * call.fit[kRate])) / call.devices(),
          .overhead = call.launch() + halo,
          .least_seconds = std::max(arithmetic, bytes / call.device().bandwidth) / call.devices(),
          .operations = operations,
          .bytes = bytes,
          .footprint = bytes / 2};
}

Cost fft_cost(const Call& call) {
  constexpr double kShareOfPeak = 0.25;
  // A pass over memory does this many of the log2(n) stages.
  constexpr double kStagesPerPass = 10;
  const double stages = std::max(1.0, std::log2(call.size));
  const double operations = 5 * call.size * stages;
  const double data = 2 * bytes_of(call.precision) * call.size;
  const double peak = vector_peak(call.device(), call.precision);
  // Passes reach memory once the input and output together fill about half of the cache.
  const double missed = 1 / (1 + square(call.device().cache * call.devices() / (4 * data)));
  const double passes = missed * 2 * data * stages / kStagesPerPass / call.bandwidth();
  const double ranks = call.hardware.ranks();
  return {.busy = (operations / (kShareOfPeak * peak) + passes * call.fit[kShape]) / call.devices() / call.fit[kRate],
          .overhead = call.launch() * call.fit[kOverhead] + 2 * call.exchange(kAllToAll).seconds(data / ranks / ranks),
          .least_seconds = operations / call.devices() / peak,
          .operations = operations,
          .footprint = 2 * data};
}

}  // namespace

KernelType hpcg_kernel() { return {.cost = hpcg_cost, .is_size_per_device = true}; }
KernelType stencil_kernel() { return {.cost = stencil_cost, .is_size_per_device = true}; }
KernelType fft_kernel() {
  return {.cost = fft_cost, .is_fitted_by_precision = true, .narrowest = Precision::kFp32, .is_size_per_device = true};
}

}  // namespace tercel
