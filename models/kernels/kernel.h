#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/calibration.h"
#include "models/hardware.h"
#include "models/network/network.h"

namespace tercel {

/// An index into `kernel_types()`.
using KernelId = size_t;

// These two mirror application.proto.
enum class Precision { kFp64, kFp32, kFp16, kFp8 };
struct Kernel {
  KernelId type = 0;
  double calls = 1;
  double size_scale = 1;
  double size_exponent = 1;
  bool is_offloaded = false;
  double flops_per_cell = 0;
  double bytes_per_cell = 0;
  double halo_bytes_per_cell = 0;
};
inline constexpr int kPrecisionCount = 4;

std::string_view name_of(Precision precision);
Precision parse_precision(std::string_view text);
constexpr double bytes_of(Precision precision) { return 8 >> static_cast<int>(precision); }

/// Operations per second without and with matrix units; 0 if the device lacks that precision.
double vector_peak(const Device& device, Precision precision);
double matrix_peak(const Device& device, Precision precision);

/// One problem for an application. A 0 takes the kernel's default.
struct Problem {
  double size = 0;
  std::optional<Precision> precision;
  /// HPL's NB and P.
  int block = 0;
  int grid_rows = 0;
  /// A transformer's tokens in one step, over all devices.
  double tokens = 0;
  int tensor_parallel = 0;
};

/// All that a kernel's formula may depend on.
struct Call {
  const Kernel& kernel;
  const Problem& problem;
  /// The kernel's own.
  double size;
  Precision precision;
  const Hardware& hardware;
  /// This kernel's fits, and those of STREAM and GEMM, on which others build.
  const Lineage& fit;
  const Lineage& stream;
  const Lineage& gemm;
  Network& network;

  [[nodiscard]] const Device& device() const { return hardware.device(); }
  [[nodiscard]] double devices() const { return hardware.devices(); }
  /// What one device sustains: bytes per second of a triad, and operations per second of a large GEMM.
  [[nodiscard]] double bandwidth() const;
  [[nodiscard]] double gemm_rate() const;
  /// Seconds to start a kernel and hear that it has ended.
  [[nodiscard]] double launch() const;

  [[nodiscard]] const ExchangeTime& exchange(Exchange::Pattern pattern, int stride = 1) const;
  /// Seconds to sum one number over all ranks.
  [[nodiscard]] double all_reduce() const;
};

/// One call, on all of the hardware.
struct Cost {
  /// Seconds in which the devices work at their full rate, and seconds lost to launches, messages and small sizes.
  double busy = 0;
  double overhead = 0;
  /// The part of the overhead that is copies to and from the host.
  double transfers = 0;
  /// What the datasheet allows at best.
  double least_seconds = 0;
  /// The nominal work, by which rates are quoted.
  double operations = 0;
  double bytes = 0;
  double tokens = 0;
  /// Bytes of memory, which an offloaded call also moves.
  double footprint = 0;
};

/// A kind of kernel. docs/models.md explains each one's formula.
struct KernelType {
  Cost (*cost)(const Call&) = nullptr;
  /// Its efficiency differs enough between precisions to be fitted for each.
  bool is_fitted_by_precision = false;
  /// It runs in any precision down to this. None if it is defined, or was timed, in one.
  std::optional<Precision> narrowest;
  /// Its size can be quoted for each device, as a count of cells can and a matrix's order cannot.
  bool is_size_per_device = false;
  /// The table sets it.
  std::string_view name;
};

/// One for each `Kernel.Type` in application.proto. That of HPL is what `KernelType hpl_kernel()` returns.
const std::vector<KernelType>& kernel_types();
inline const KernelType& type_of(const Kernel& kernel) { return kernel_types()[kernel.type]; }
KernelId kernel_named(std::string_view name);

/// What the kernel's fits are filed under: `hpl-mxp`, `gemm-fp16`.
std::string subject_of(KernelId type, Precision precision);

}  // namespace tercel
