// tercel-probe: times the CPUs that this process may use, as one device.

#include <cblas.h>
#include <fftw3.h>
#include <fmt/core.h>

#include <complex>
#include <fstream>
#include <memory>
#include <thread>

#include "base/input_file.h"
#include "base/text.h"
#include "tools/probe/probing.h"

namespace tercel {
namespace {

int threads() { return openblas_get_num_procs(); }

/// The cache that the first core shares. In a virtual machine sysconf gives the whole host's.
double cache_bytes() {
  double kibibytes = 0;
  std::ifstream("/sys/devices/system/cpu/cpu0/cache/index3/size") >> kibibytes;
  return 1024 * kibibytes;
}

/// Each thread gets the same part every time, so its pages stay near it.
void in_parts(size_t size, const std::function<void(size_t, size_t)>& work) {
  std::vector<std::jthread> workers;
  workers.reserve(threads());
  for (int i = 0; i < threads(); ++i) workers.emplace_back(work, size * i / threads(), size * (i + 1) / threads());
}

double time_triad(size_t size) {
  const auto memory = std::make_unique_for_overwrite<double[]>(3 * size);
  double* const a = memory.get();
  double* const b = a + size;
  double* const c = b + size;
  in_parts(size, [=](size_t from, size_t to) {
    for (size_t i = from; i < to; ++i) a[i] = b[i] = c[i] = 1;
  });
  return best_seconds([=] {
    in_parts(size, [=](size_t from, size_t to) {
      for (size_t i = from; i < to; ++i) a[i] = b[i] + 3 * c[i];
    });
  });
}

template <class Real, auto kGemm>
double time_gemm(size_t order) {
  const std::vector<Real> a(order * order, 0.5);
  const std::vector<Real> b(order * order, 0.25);
  std::vector<Real> c(order * order);
  const int n = static_cast<int>(order);
  return best_seconds(
      [&] { kGemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data(), n, b.data(), n, 0, c.data(), n); });
}

template <class Real, auto kPlan, auto kExecute, auto kDestroy>
double time_fft(size_t points) {
  std::vector<std::complex<Real>> in(points);
  std::vector<std::complex<Real>> out(points);
  using Pair = Real[2];
  const auto plan = kPlan(static_cast<int>(points), reinterpret_cast<Pair*>(in.data()),
                          reinterpret_cast<Pair*>(out.data()), FFTW_FORWARD, FFTW_MEASURE);
  std::ranges::fill(in, Real(1));
  const double seconds = best_seconds([&] { kExecute(plan); });
  kDestroy(plan);
  return seconds;
}

std::string describe_cpu() {
  double megahertz = 2500;
  bool has_wide_vectors = false;
  InputFile info("/proc/cpuinfo");
  while (const auto line = info.next_line()) {
    if (line->starts_with("cpu MHz")) megahertz = to_number(trim(split(*line, ':').back())).value_or(megahertz);
    has_wide_vectors = has_wide_vectors || line->find("avx512f") != std::string_view::npos;
  }
  const int per_cycle = has_wide_vectors ? 32 : 16;
  return fmt::format(
      "cores: {}\ncache_mib: {}\nclock_ghz: {:.3g}\nfp64_tflops: {:.4g}\n"
      "cite {{ of: [\"clock_ghz\", \"fp64_tflops\"] basis: ASSUMED source: \"{} operations a cycle; the fits correct "
      "it\" }}\n",
      threads(), cache_bytes() / (1 << 20), megahertz / 1e3, threads() * megahertz * per_cycle / 1e6, per_cycle);
}

Probe open_cpu() {
  constexpr double kSecondsToPlan = 1;
  fftw_init_threads();
  fftwf_init_threads();
  fftw_plan_with_nthreads(threads());
  fftwf_plan_with_nthreads(threads());
  fftw_set_timelimit(kSecondsToPlan);
  fftwf_set_timelimit(kSecondsToPlan);
  // STREAM's rule: each array is well beyond the caches.
  const double least = std::max(2e7, cache_bytes() * std::ceil(threads() / 8.0) / 2);
  const std::vector<double> orders{256, 512, 1024, 2048, 3072};
  const std::vector<double> points{1 << 14, 1 << 16, 1 << 18, 1 << 20, 1 << 22, 1 << 24};
  return {describe_cpu(),
          {{"stream", "fp64", {least, 2 * least, 3 * least}, time_triad},
           {"gemm", "fp64", orders, time_gemm<double, cblas_dgemm>},
           {"gemm", "fp32", orders, time_gemm<float, cblas_sgemm>},
           {"fft", "fp64", points, time_fft<double, fftw_plan_dft_1d, fftw_execute, fftw_destroy_plan>},
           {"fft", "fp32", points, time_fft<float, fftwf_plan_dft_1d, fftwf_execute, fftwf_destroy_plan>}}};
}

}  // namespace
}  // namespace tercel

int main(int argc, char** argv) { return tercel::run_probe(argc, argv, tercel::open_cpu); }
