// tercel-probe-cuda: times the first CUDA device.

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cufft.h>

#include <algorithm>
#include <memory>
#include <sstream>
#include <stdexcept>

#include "tools/probe/probing.h"

namespace tercel {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}
void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error("cuBLAS failed with status " + std::to_string(status));
}
void check(cufftResult status) {
  if (status != CUFFT_SUCCESS) throw std::runtime_error("cuFFT failed with status " + std::to_string(status));
}

using Memory = std::unique_ptr<void, cudaError_t (*)(void*)>;

/// Bytes of 0x20 to 0x3F are small positive numbers in every precision. They vary, since a device
/// that multiplies equal numbers draws less power and holds a higher clock.
__global__ void fill(unsigned char* bytes, size_t count) {
  for (size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x; i < count; i += size_t{gridDim.x} * blockDim.x) {
    bytes[i] = 0x20 + (i * 0x9E3779B97F4A7C15 >> 59);
  }
}

Memory on_device(size_t bytes) {
  void* data = nullptr;
  check(cudaMalloc(&data, bytes));
  fill<<<1024, 256>>>(static_cast<unsigned char*>(data), bytes);
  return {data, cudaFree};
}

/// As a host sees it: from the launch until it hears of the end.
double time_on_device(const std::function<void()>& launch) {
  return best_seconds([&] {
    launch();
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
  });
}

__global__ void triad(double* a, const double* b, const double* c, size_t size) {
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  if (i < size) a[i] = b[i] + 3 * c[i];
}

double time_triad(size_t size) {
  const Memory memory = on_device(3 * size * sizeof(double));
  auto* const a = static_cast<double*>(memory.get());
  return time_on_device([&] { triad<<<(size + 255) / 256, 256>>>(a, a + size, a + 2 * size, size); });
}

double time_transfer(size_t bytes) {
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, bytes));
  const Memory host(pinned, cudaFreeHost);
  const Memory device = on_device(bytes);
  return time_on_device([&] { check(cudaMemcpy(device.get(), host.get(), bytes, cudaMemcpyHostToDevice)); });
}

template <class Scalar, size_t kBytes, cudaDataType kType, cublasComputeType_t kCompute>
double time_gemm(size_t order) {
  const Memory a = on_device(order * order * kBytes);
  const Memory b = on_device(order * order * kBytes);
  const Memory c = on_device(order * order * kBytes);
  const int n = static_cast<int>(order);
  const Scalar one = 1;
  const Scalar zero = 0;
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  const double seconds = time_on_device([&] {
    check(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a.get(), kType, n, b.get(), kType, n, &zero,
                       c.get(), kType, n, kCompute, CUBLAS_GEMM_DEFAULT));
  });
  check(cublasDestroy(handle));
  return seconds;
}

template <class Complex, cufftType kType, auto kExecute>
double time_fft(size_t points) {
  const Memory in = on_device(points * sizeof(Complex));
  const Memory out = on_device(points * sizeof(Complex));
  cufftHandle plan = 0;
  check(cufftPlan1d(&plan, static_cast<int>(points), kType, 1));
  const double seconds = time_on_device(
      [&] { check(kExecute(plan, static_cast<Complex*>(in.get()), static_cast<Complex*>(out.get()), CUFFT_FORWARD)); });
  check(cufftDestroy(plan));
  return seconds;
}

Probe open_device() {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0));
  const auto memory = static_cast<double>(properties.totalGlobalMem);
  const auto gemm_fp64 = time_gemm<double, 8, CUDA_R_64F, CUBLAS_COMPUTE_64F>;
  const auto gemm_fp32 = time_gemm<float, 4, CUDA_R_32F, CUBLAS_COMPUTE_32F>;
  const auto gemm_fp16 = time_gemm<float, 2, CUDA_R_16F, CUBLAS_COMPUTE_32F>;

  // CUDA does not tell a device's peaks, so large calls stand for 80% of them.
  const auto peak_tflops = [](double seconds) { return 2.0 * 4096 * 4096 * 4096 / seconds / 0.8 / 1e12; };
  std::ostringstream device;
  device << "description: \"" << properties.name
         << "\"\nkind: \"gpu\"\nfamily: \"nvidia\"\nmemory_gib: " << memory / (1 << 30)
         << "\nfp64_tflops: " << peak_tflops(gemm_fp64(4096)) << "\nfp32_tflops: " << peak_tflops(gemm_fp32(4096))
         << "\nfp16_matrix_tflops: " << peak_tflops(gemm_fp16(4096))
         << "\nhost_link_gb_s: " << (1 << 28) / time_transfer(1 << 28) / 0.8 / 1e9
         << "\ncite { of: [\"fp64_tflops\", \"fp32_tflops\", \"fp16_matrix_tflops\", \"host_link_gb_s\"] basis: DERIVED"
            " source: \"a large call, as 80% of peak\" }\n";

  const double largest = std::min<size_t>(500'000'000, properties.totalGlobalMem / 48);
  const std::vector<double> orders{256, 1024, 2048, 4096, 8192};
  const std::vector<double> points{1 << 12, 1 << 16, 1 << 20, 1 << 22, 1 << 24};
  // A triad of two elements times the launch.
  return {device.str(),
          {{"stream", "fp64", {2, 2e7, largest}, time_triad},
           {"transfer", "fp32", {1 << 10, 1 << 20, 1 << 24, 1 << 28}, time_transfer},
           {"gemm", "fp64", orders, gemm_fp64},
           {"gemm", "fp32", orders, gemm_fp32},
           {"gemm", "fp16", orders, gemm_fp16},
           {"fft", "fp64", points, time_fft<cufftDoubleComplex, CUFFT_Z2Z, cufftExecZ2Z>},
           {"fft", "fp32", points, time_fft<cufftComplex, CUFFT_C2C, cufftExecC2C>}}};
}

}  // namespace
}  // namespace tercel

int main(int argc, char** argv) { return tercel::run_probe(argc, argv, tercel::open_device); }
