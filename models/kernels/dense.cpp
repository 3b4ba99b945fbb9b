// Kernels that multiply dense matrices.

#include "models/kernels/kernel.h"

namespace tercel {
namespace {

using enum Exchange::Pattern;

/// The P x Q grid of ranks, numbered down its columns, and the block size.
class Grid {
 public:
  explicit Grid(const Call& call)
      : block(std::min<double>(call.size, call.problem.block > 0 ? call.problem.block : default_block(call))),
        rows(call.problem.grid_rows > 0 ? call.problem.grid_rows : squarest_rows(call.hardware.ranks())),
        columns(call.hardware.ranks() / rows),
        along_row_(columns > 1 ? &call.exchange(kShift, static_cast<int>(rows)) : nullptr),
        along_column_(rows > 1 ? &call.exchange(kShift, 1) : nullptr) {}

  /// Seconds to pass a block column along the rows and a block row down the columns, each as a pipelined ring.
  [[nodiscard]] double broadcasts(double bytes_of_each) const {
    return (along_row_ != nullptr ? along_row_->seconds(bytes_of_each / rows) : 0) +
           (along_column_ != nullptr ? along_column_->seconds(bytes_of_each / columns) : 0);
  }

  /// Seconds for a column's ranks to agree on one pivot.
  [[nodiscard]] double pivot_search() const {
    return along_column_ != nullptr ? std::log2(rows) * along_column_->seconds(8) : 0;
  }

  double block;
  double rows;
  double columns;

 private:
  static int default_block(const Call& call) { return call.hardware.accelerators != nullptr ? 1024 : 384; }

  /// A count with no near-square grid is treated as if it had one, since users leave a rank or two idle instead.
  static double squarest_rows(int ranks) {
    const double side = std::sqrt(ranks);
    for (int rows = static_cast<int>(std::ceil(side)); rows <= 2 * side; ++rows) {
      if (ranks % rows == 0) return rows;
    }
    return std::round(side);
  }

  const ExchangeTime* along_row_;
  const ExchangeTime* along_column_;
};

/// Sums `panel_seconds(rows left)` over the panels of an LU factorisation, from evenly spaced samples.
template <class PanelSeconds>
double over_panels(double order, double block, PanelSeconds panel_seconds) {
  constexpr int kSamples = 64;
  double total = 0;
  for (int i = 0; i < kSamples; ++i) total += panel_seconds(order * (i + 0.5) / kSamples);
  return total / kSamples * order / block;
}

double lu_operations(double order) { return order * order * (2.0 / 3 * order + 1.5); }

/// Seconds in a step for `split` devices that share each layer to sum their activations, four times a layer.
double activation_sums(const Call& call, int split, double tokens) {
  if (split == 1) return 0;
  // Parameters = 12 x layers x width^2, and models are usually 128 times as wide as they are deep.
  const double width = std::cbrt(call.size * 128 / 12);
  Hardware group = call.hardware;
  group.amount = split;
  group.nodes = static_cast<int>(std::ceil(1.0 * split * call.hardware.nodes / call.hardware.ranks()));
  const double step =
      call.network.time_of(group.wiring(), {kShift}).seconds(bytes_of(call.precision) * tokens * width / split);
  return 4 * (width / 128) * 2 * (split - 1) * step;
}

/// Operations per second of one device's updates.
double hpl_rate(const Call& call) {
  if (call.hardware.accelerators == nullptr) return call.gemm_rate() * call.fit[kRate];
  // Fast matrix units are starved by memory and power, so a share of peak alone misses by up to half.
  constexpr double kBytesPerOperation = 0.043;
  constexpr double kMostUnmeasured = 0.92;
  const double peak = matrix_peak(call.device(), Precision::kFp64);
  const double nominal = 1 / (0.93 / peak + kBytesPerOperation / call.bandwidth());
  return std::min(nominal * call.fit.factor(kRate, kKind) * call.fit.factor(kRate, kFamily), kMostUnmeasured * peak) *
         call.fit.factor(kRate, kDevice);
}

Cost gemm_cost(const Call& call) {
  const double operations = 2 * call.size * call.size * call.size;
  const double matrix_bytes = bytes_of(call.precision) * call.size * call.size;
  // Passing over the matrices does not overlap with arithmetic, which is what small ones lose.
  const double passes = 3 * matrix_bytes / call.devices() / call.bandwidth();
  return {.busy = operations / call.devices() / call.gemm_rate(),
          .overhead = (passes + call.launch()) * call.fit[kOverhead] + Grid(call).broadcasts(matrix_bytes),
          .least_seconds = operations / call.devices() / matrix_peak(call.device(), call.precision),
          .operations = operations,
          .footprint = 3 * matrix_bytes};
}

Cost hpl_cost(const Call& call) {
  // From the self-tests of Kempner's runs: a panel of 1,024 columns takes 12 ms, and then runs at 16% of the update's
  // rate.
  constexpr double kLaunchesPerColumn = 1.7;
  constexpr double kPanelShareOfRate = 0.16;
  const Grid grid(call);
  const double rate = hpl_rate(call);
  const double update = 2 * grid.block / (call.devices() * rate);
  // An update of a narrow block reads and writes the matrix for few operations, so memory bounds it.
  const double slowed_update = std::max(update, 16 / (call.devices() * call.bandwidth()));
  const bool is_cpu = call.hardware.accelerators == nullptr;
  const double pivots = grid.block * (kLaunchesPerColumn * call.launch() + (is_cpu ? grid.pivot_search() : 0));
  const double factorise = grid.block * grid.block / (grid.rows * kPanelShareOfRate * rate);
  const double slowness = call.fit[kOverhead];
  const double seconds = over_panels(call.size, grid.block, [&](double left) {
    const double updating = slowed_update * left * left;
    const double messages = grid.broadcasts(8 * grid.block * left);
    // Look-ahead hides the next panel behind this update, but a CPU's cores cannot do both at once.
    if (is_cpu) return std::max(updating, slowness * (pivots + messages)) + slowness * factorise * left;
    return std::max(updating, slowness * (pivots + factorise * left + messages));
  });
  const double busy = std::min(seconds, update * std::pow(call.size, 3) / 3 / grid.block);
  return {.busy = busy,
          .overhead = seconds - busy,
          .least_seconds = lu_operations(call.size) / call.devices() / matrix_peak(call.device(), Precision::kFp64),
          .operations = lu_operations(call.size),
          .footprint = 8 * call.size * call.size};
}

Cost hpl_mxp_cost(const Call& call) {
  // Updates of one block accumulate in FP32, and reach about half the rate of a square GEMM.
  constexpr double kShareOfGemm = 0.5;
  constexpr double kLaunchesPerColumn = 1.2;
  const Grid grid(call);
  const double update = lu_operations(call.size) / call.devices();
  const double pivots = kLaunchesPerColumn * call.size * call.launch();
  const double busy = update / (kShareOfGemm * call.gemm_rate() * call.fit[kRate]);
  const double messages =
      over_panels(call.size, grid.block, [&](double left) { return grid.broadcasts(2 * grid.block * left); });
  return {.busy = busy,
          .overhead = pivots * call.fit[kOverhead] + std::max(0.0, messages - busy),
          .least_seconds = update / matrix_peak(call.device(), call.precision),
          .operations = lu_operations(call.size),
          .footprint = 4 * call.size * call.size};
}

Cost hpl_mxp_refinement_cost(const Call& call) {
  // The host keeps the FP64 matrix, and each rank passes over its part with one core's share of the bandwidth.
  constexpr double kPasses = 3;
  constexpr double kShareOfSocket = 0.04;
  const double bytes = kPasses * 8 * call.size * call.size;
  const double socket = call.hardware.type->cpu.bandwidth;
  return {.busy = bytes / call.hardware.ranks() / (kShareOfSocket * socket * call.fit[kRate]),
          .overhead = kPasses * call.all_reduce(),
          .least_seconds = bytes / kPasses / call.devices() / std::max(socket, call.device().bandwidth),
          .operations = bytes / 4,
          .bytes = bytes,
          .footprint = 4 * call.size * call.size};
}

Cost transformer_cost(const Call& call) {
  constexpr double kTokensPerDevice = 16384;
  // Six for each parameter and token, and the rest for attention and what is not a GEMM.
  constexpr double kOperationsPerParameter = 8.8;
  constexpr double kTensorParallelSlowdown = 1.5;
  // Weights, gradients, and Adam's FP32 copy and moments.
  constexpr double kBytesPerParameter = 16;
  constexpr double kLaunches = 2000;
  const double tokens = call.problem.tokens > 0 ? call.problem.tokens : kTokensPerDevice * call.devices();
  const int split = std::clamp(call.problem.tensor_parallel, 1, call.hardware.ranks());
  const double replicas = 1.0 * call.hardware.ranks() / split;
  // Sharded data parallelism gathers the weights twice and scatters the gradients once, each around a ring.
  const double shard = bytes_of(call.precision) * call.size / call.hardware.ranks();
  const double rings = 3 * (replicas - 1) * call.exchange(kShift, split).seconds(shard);
  const double busy =
      kOperationsPerParameter * call.size * tokens / call.devices() / (call.gemm_rate() * call.fit[kRate]);
  return {.busy = busy * (split > 1 ? kTensorParallelSlowdown * call.fit[kShape] : 1),
          .overhead =
              rings * call.fit[kOverhead] + activation_sums(call, split, tokens / replicas) + kLaunches * call.launch(),
          .least_seconds = 6 * call.size * tokens / call.devices() / matrix_peak(call.device(), call.precision),
          .operations = 6 * call.size * tokens,
          .tokens = tokens,
          .footprint = kBytesPerParameter * call.size};
}

}  // namespace

KernelType gemm_kernel() { return {.cost = gemm_cost, .is_fitted_by_precision = true, .narrowest = Precision::kFp8}; }
KernelType hpl_kernel() { return {.cost = hpl_cost}; }
KernelType hpl_mxp_kernel() { return {.cost = hpl_mxp_cost}; }
KernelType hpl_mxp_refinement_kernel() { return {.cost = hpl_mxp_refinement_cost}; }
KernelType transformer_kernel() { return {.cost = transformer_cost, .is_size_per_device = true}; }

}  // namespace tercel
