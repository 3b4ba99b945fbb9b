#include "models/kernels/kernel.h"

#include "base/text.h"

namespace tercel {
namespace {

struct Definition {
  std::string_view name;
  Cost (*cost)(const Call&);
  /// Its efficiency differs enough between precisions to be fitted for each.
  bool is_by_precision = false;
};

constexpr std::array<Definition, kKernelTypeCount> kKernels{{
    {"stream", stream_cost},
    {"gemm", gemm_cost, true},
    {"hpl", hpl_cost},
    {"hpl-mxp", hpl_mxp_cost},
    {"hpl-mxp-refinement", hpl_mxp_refinement_cost},
    {"hpcg", hpcg_cost},
    {"stencil", stencil_cost},
    {"fft", fft_cost, true},
    {"transformer", transformer_cost},
    {"transfer", transfer_cost},
}};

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

Cost cost_of(const Call& call) { return kKernels[static_cast<size_t>(call.kernel.type)].cost(call); }

std::string subject_of(KernelType type, Precision precision) {
  const Definition& kernel = kKernels.at(static_cast<size_t>(type));
  return std::string(kernel.name) + (kernel.is_by_precision ? "-" + std::string(name_of(precision)) : "");
}

}  // namespace tercel
