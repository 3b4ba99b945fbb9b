#include "models/kernels/kernel.h"

#include "base/text.h"

namespace tercel {
namespace {

constexpr std::array<std::string_view, kPrecisionCount> kPrecisions{"fp64", "fp32", "fp16", "fp8"};

// Nominal figures, which the fits correct.
constexpr double kTriadShareOfPeak = 0.8;
constexpr double kGemmShareOfPeak = 0.8;
constexpr double kCpuLaunch = 1e-6;
constexpr double kAcceleratorLaunch = 7e-6;

}  // namespace

std::string_view name_of(Precision precision) { return kPrecisions.at(static_cast<size_t>(precision)); }

Precision parse_precision(std::string_view text) {
  const auto* const found = std::ranges::find(kPrecisions, lower(text) == "bf16" ? "fp16" : lower(text));
  if (found == kPrecisions.end())
    throw InputError(unknown_name("precision", text, {kPrecisions.begin(), kPrecisions.end()}));
  return static_cast<Precision>(found - kPrecisions.begin());
}

double vector_peak(const Device& device, Precision precision) {
  return precision == Precision::kFp64 ? device.fp64 : device.fp32;
}

double matrix_peak(const Device& device, Precision precision) {
  if (precision == Precision::kFp8) return device.fp8_matrix;
  const double matrix = precision == Precision::kFp64   ? device.fp64_matrix
                        : precision == Precision::kFp16 ? device.fp16_matrix
                                                        : 0;
  return std::max(matrix, vector_peak(device, precision));
}

double Call::bandwidth() const { return kTriadShareOfPeak * device().bandwidth * stream[kRate]; }

double Call::gemm_rate() const { return kGemmShareOfPeak * matrix_peak(device(), precision) * gemm[kRate]; }

double Call::launch() const {
  return (hardware.accelerators == nullptr ? kCpuLaunch : kAcceleratorLaunch) * stream[kOverhead];
}

const ExchangeTime& Call::exchange(Exchange::Pattern pattern, int stride) const {
  static const ExchangeTime kNoTime;
  return hardware.ranks() == 1 ? kNoTime : network.time_of(hardware.wiring(), {pattern, stride});
}

double Call::all_reduce() const {
  // Recursive doubling, with each of its rounds taken to be as slow as the last.
  const int ranks = hardware.ranks();
  return std::ceil(std::log2(ranks)) * exchange(Exchange::Pattern::kShift, ranks / 2).seconds(8);
}

KernelId kernel_named(std::string_view name) { return index_named(kernel_types(), name, "kernel"); }

std::string subject_of(KernelId type, Precision precision) {
  const KernelType& kernel = kernel_types().at(type);
  std::string subject(kernel.name);
  std::ranges::replace(subject, '_', '-');
  return kernel.is_fitted_by_precision ? subject + "-" + std::string(name_of(precision)) : subject;
}

}  // namespace tercel
