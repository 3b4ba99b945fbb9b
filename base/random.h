#pragma once

#include <boost/random/mersenne_twister.hpp>
#include <cstdint>
#include <span>
#include <string_view>

namespace tercel {

/// Four in five normal draws fall within this many standard deviations of their mean.
inline constexpr double kDeviationsIn80Percent = 1.2816;

/// A stream of random numbers that is the same on every standard library. Streams with different
/// purposes are independent, so drawing more from one never disturbs another.
class Random {
 public:
  Random(uint64_t seed, std::string_view purpose);

  /// In [0, 1).
  double uniform();
  bool chance(double probability) { return uniform() < probability; }
  double exponential(double mean);
  double normal();
  /// `spread` is the standard deviation of the natural logarithm.
  double log_normal(double median, double spread);
  /// An index drawn in proportion to the weights, given as their running totals.
  size_t pick(std::span<const double> running_totals);

 private:
  boost::random::mt19937_64 engine_;
};

/// The same on every machine.
uint64_t stable_hash(uint64_t seed, std::string_view key);
/// A number in [0, 1) that depends only on its arguments: a draw that stays with a job or a user.
double stable_uniform(uint64_t seed, std::string_view key);

}  // namespace tercel
