#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <vector>

namespace tercel {

inline constexpr double kDeviationsIn95Percent = 1.96;

/// Where a study's replicates come from, which decides what an interval means.
enum class Replicates {
  /// Each is generated afresh, so more of them know the mean better. An interval is for that mean.
  kGenerated,
  /// The first is a recorded trace, and the others resample it. More of them add no knowledge of the site, so an
  /// interval says where the figure would lie for another period of the same workload.
  kResampled,
  /// Each is generated afresh, with its own draw of the speed-ups. More of them do not make those better known, so an
  /// interval says where the figure would lie in another.
  kDrawn,
};

/// A figure with its 95% interval, which needs at least two replicates.
struct Estimate {
  double value = NAN;
  double low = NAN;
  double high = NAN;
  /// What the recorded trace itself gave, if there is one.
  double recorded = NAN;

  [[nodiscard]] bool exists() const { return std::isfinite(value); }
  [[nodiscard]] bool has_interval() const { return std::isfinite(low) && std::isfinite(high); }
  /// For a difference: its interval includes zero, or it has no interval.
  [[nodiscard]] bool is_within_noise() const { return !has_interval() || (low <= 0 && high >= 0); }
  /// Requires a factor above zero.
  [[nodiscard]] Estimate times(double factor) const {
    return {value * factor, low * factor, high * factor, recorded * factor};
  }
};

/// One value from each replicate, in order and in constant memory. NaN stands for no value, and is left out.
class Sample {
 public:
  /// The interval of an amount is never below zero, unless one of its values is.
  enum class Kind { kAmount, kDifference };

  explicit Sample(Replicates replicates = Replicates::kGenerated, Kind kind = Kind::kAmount)
      : replicates_(replicates), kind_(kind) {}

  void add(double value);
  /// The values may all be off by this factor either way, which widens `estimate`. Requires amounts.
  void allow_error(double factor) { error_ = std::log(factor); }
  [[nodiscard]] int count() const { return values_.count; }
  [[nodiscard]] double mean() const { return count() > 0 ? values_.mean : NAN; }
  /// Whether its interval is that of its mean, and narrows with more replicates.
  [[nodiscard]] bool is_of_mean() const { return replicates_ == Replicates::kGenerated; }
  /// NaN for generated replicates.
  [[nodiscard]] double recorded() const { return replicates_ == Replicates::kResampled ? first_ : NAN; }
  /// Of the mean; 0 for one value.
  [[nodiscard]] double standard_error() const;
  /// The mean of these very replicates by Student's t, which tells a real difference between replays from noise.
  [[nodiscard]] Estimate of_mean() const;
  /// The mean, with the interval that its replicates call for. docs/studies.md has the method.
  [[nodiscard]] Estimate estimate() const;

 private:
  struct Moments {
    int count = 0;
    double mean = 0;
    double squares = 0;

    void add(double value);
    [[nodiscard]] double deviation() const { return count > 1 ? std::sqrt(squares / (count - 1)) : 0; }
  };
  [[nodiscard]] Estimate for_another_period() const;

  Replicates replicates_;
  Kind kind_;
  bool is_empty_ = true;
  double first_ = NAN;
  double error_ = 0;
  Moments values_;
  Moments roots_;
  /// The logarithms of the magnitudes of the negative values, and of the positive ones.
  std::array<Moments, 2> logarithms_;
};

/// The mean of `top` over that of `bottom`, whose generated values came in pairs that differed by `differences`. The
/// interval is Fieller's, so it holds 1 just when that of the difference holds 0. There is none if `bottom` may be 0.
Estimate ratio_of(const Sample& top, const Sample& bottom, const Sample& differences);

/// The 10th and 90th percentiles of pairs of a value and a weight. They are NaN if there is no weight.
std::array<double, 2> middle_four_fifths(std::vector<std::pair<double, double>> weighted);

/// Which replicates to use: all, all but one, or only one.
struct Selection {
  int without = -1;
  int only = -1;

  [[nodiscard]] bool has(int replicate) const { return replicate != without && (only < 0 || replicate == only); }
};

/// A ratio above 0 that is worked out from all `count` replicates together. The interval is on its logarithm: by the
/// jackknife if they are generated, and otherwise from each alone. An independent `deviation` of that widens it.
Estimate pooled_ratio(Replicates replicates, int count, const std::function<double(Selection)>& ratio,
                      double deviation = 0);

}  // namespace tercel
