#pragma once

#include <cmath>
#include <functional>
#include <optional>

namespace tercel {

/// A figure with its 95% interval, which needs at least two replicates.
struct Estimate {
  double value = NAN;
  double low = NAN;
  double high = NAN;

  [[nodiscard]] bool exists() const { return std::isfinite(value); }
  [[nodiscard]] bool has_interval() const { return std::isfinite(low) && std::isfinite(high); }
  /// Of a difference: nothing shows that it is not zero.
  [[nodiscard]] bool is_within_noise() const { return !has_interval() || (low <= 0 && high >= 0); }
  [[nodiscard]] Estimate times(double factor) const { return {value * factor, low * factor, high * factor}; }
};

/// Independent values, in constant memory. NaN stands for no value, and is left out.
class Sample {
 public:
  void add(double value);
  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] double mean() const { return count_ > 0 ? mean_ : NAN; }
  /// Of the mean; 0 for one value.
  [[nodiscard]] double standard_error() const;
  /// The mean, by Student's t.
  [[nodiscard]] Estimate estimate() const;

 private:
  int count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

/// The mean of `top` over that of `bottom`, whose values came in pairs that differed by `differences`. The interval is
/// Fieller's, so it holds 1 just when that of the difference holds 0. There is none if `bottom` may be 0.
Estimate ratio_of(const Sample& top, const Sample& bottom, const Sample& differences);

/// A ratio above 0 that is worked out from all replicates together. `without` gives it with one left out, or none
/// for -1. The interval is the jackknife's on its logarithm, widened by an independent `deviation` of that.
Estimate jackknife(int replicates, const std::function<double(int)>& without, double deviation = 0);

}  // namespace tercel
