#pragma once

#include <array>
#include <memory>
#include <unordered_map>

#include "models/pooled/terms.h"

namespace tercel {

namespace fitted {
class Pooled;
}

/// Assumed: the chance that GPU work of no known code needs FP64. It is about the share of the measured codes that do.
inline constexpr double kUsualChanceOfFp64 = 0.2;

/// What all the published runs together say of the speed of any work on any device. It is a Gaussian process.
class PooledModel {
 public:
  explicit PooledModel(fitted::Pooled fit);

  /// The logarithm of the benchmark's rate, up to a level that cancels between two devices.
  [[nodiscard]] Uncertain log_rate(Scale scale, const Benchmark& benchmark, const Device& device,
                                   double sockets = 1) const;
  /// The same where the benchmark needs FP64 only with some chance.
  [[nodiscard]] Uncertain log_rate_on_gpu(Benchmark benchmark, double chance_of_fp64, const Device& device) const;
  /// The logarithm of a MIG slice's rate over its card's.
  [[nodiscard]] Uncertain log_rate_of_slice(double share) const;

  [[nodiscard]] bool has_code(Scale scale, const std::string& code) const { return has(scale, term_of_code(code)); }
  [[nodiscard]] bool has_class(Scale scale, const std::string& name) const { return has(scale, term_of_class(name)); }

 private:
  [[nodiscard]] bool has(Scale scale, uint64_t term) const {
    return term_indices_.at(static_cast<int>(scale)).contains(term);
  }

  std::shared_ptr<const fitted::Pooled> fit_;
  /// By scale: where each term is in its posterior.
  std::array<std::unordered_map<uint64_t, int>, kScaleCount> term_indices_;
};

/// How many times as fast as on `from` a code that needs FP64 can at most be on `to`. It is infinite if `to` has FP64
/// to speak of.
double most_speedup_in_fp64(const Device& from, const Device& to);
/// Keeps the mean of the logarithm of a speed-up within that, in either direction.
void keep_to_fp64(const Device& from, const Device& to, Uncertain& log_ratio);

}  // namespace tercel
