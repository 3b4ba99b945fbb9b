#pragma once

#include <string>
#include <vector>

#include "models/pooled/uncertain.h"
#include "platforms/device.h"

namespace tercel {

/// Whether a rate is that of a GPU, a node or a core. Each is fitted separately.
enum class Scale { kGpu, kNode, kCore };
inline constexpr int kScaleCount = 3;

/// One input of one code, as one source ran it. Rates can be compared only within a benchmark.
struct Benchmark {
  std::string source;
  std::string code;
  std::string work_class;
  std::string name;
  bool is_fp64 = false;

  auto operator<=>(const Benchmark&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// The logarithm of a benchmark's rate on a device is the sum of these, each times a weight that is standard normal
/// before the fit, and of noise. docs/speedup.md gives the model.
std::vector<Uncertain::Part> terms_of(Scale scale, const Benchmark& benchmark, const Device& device, double sockets);
/// The standard deviation of that noise.
double noise_of(Scale scale);

/// The term that a scale has only if the code, or the class, was measured on it.
uint64_t term_of_code(const std::string& code);
uint64_t term_of_class(const std::string& work_class);

/// Whether its FP64 is only there for compatibility, at a small part of its FP32 rate.
inline bool is_weak_in_fp64(const Device& device) { return !device.is_cpu() && 8 * device.fp64 < device.fp32; }

}  // namespace tercel
