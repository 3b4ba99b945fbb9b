#include "sim/studies/statistics.h"

#include "base/random.h"
#include "tests/support/support.h"

using namespace tercel;

namespace {

Sample resampled(const std::vector<double>& values, Sample::Kind kind = Sample::Kind::kAmount) {
  Sample sample(Replicates::kResampled, kind);
  for (const double value : values) sample.add(value);
  return sample;
}

}  // namespace

TEST_CASE("an interval for another period lies about the recorded value, on the scale of square roots") {
  // The roots are 100, 101 and 99, with a deviation of 1. From tables, t is 4.303 for two degrees of freedom.
  const Estimate estimate = resampled({10000, 10201, 9801}).estimate();
  CHECK(estimate.recorded == 10000);
  CHECK(estimate.low == Approx(std::pow(100 - 4.303 * std::sqrt(2), 2)).epsilon(1e-4));
  CHECK(estimate.high == Approx(std::pow(100 + 4.303 * std::sqrt(2), 2)).epsilon(1e-4));
}

TEST_CASE("more resamples do not narrow an interval, and a wait's is never below zero") {
  Random random(1, "waits");
  std::vector<double> waits{1000};
  while (waits.size() < 4000) waits.push_back(random.log_normal(1000, 1));
  const Estimate few = resampled({waits.begin(), waits.begin() + 100}).estimate();
  const Estimate many = resampled(waits).estimate();
  CHECK(many.high - many.low == Approx(few.high - few.low).epsilon(0.3));
  CHECK(many.low > 0);
  CHECK(resampled({1, 900, 30}).estimate().low == 0);
  Sample generated;
  for (const double wait : {1, 900, 30}) generated.add(wait);
  CHECK(generated.estimate().low == 0);
}

TEST_CASE("a change that has one sign in six replicates is more than noise, however its size varies") {
  std::vector<double> changes{-50, -2, -900, -10, -3000, -400};
  CHECK(resampled(changes, Sample::Kind::kDifference).estimate().high < 0);
  changes[3] = 10;
  CHECK(resampled(changes, Sample::Kind::kDifference).estimate().is_within_noise());
  CHECK(resampled({-50, -2, -900}, Sample::Kind::kDifference).estimate().is_within_noise());
}

TEST_CASE("a pooled ratio's interval is for another period if its replicates are resampled") {
  // The logarithms are 0, 0.1 and -0.1.
  const std::array ratios{1.0, std::exp(0.1), std::exp(-0.1)};
  const Estimate estimate = pooled_ratio(Replicates::kResampled, 3,
                                         [&](Selection some) { return some.only >= 0 ? ratios.at(some.only) : 1.01; });
  CHECK(estimate.value == 1.01);
  CHECK(estimate.recorded == 1);
  CHECK(estimate.high == Approx(std::exp(0.1 * 4.303 * std::sqrt(2))).epsilon(1e-4));
}
