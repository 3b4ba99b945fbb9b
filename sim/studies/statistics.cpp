#include "sim/studies/statistics.h"

#include <boost/math/distributions/students_t.hpp>
#include <numbers>
#include "base/square.h"

namespace tercel {
namespace {

double t_for(int count) { return quantile(boost::math::students_t(count - 1), 0.975); }

/// The recorded period and another each lie a deviation from the workload's mean, and so further from each other.
/// All resamples draw on the same few weeks, so beyond a handful they tell that deviation no better.
double deviations_to_another_period(int count) {
  constexpr int kMostIndependent = 6;
  return std::numbers::sqrt2 * t_for(std::min(count, kMostIndependent));
}

double signed_root(double value) { return std::copysign(std::sqrt(std::abs(value)), value); }

}  // namespace

void Sample::Moments::add(double value) {
  const double step = value - mean;
  mean += step / ++count;
  squares += step * (value - mean);
}

void Sample::add(double value) {
  if (std::exchange(is_empty_, false)) first_ = value;
  if (std::isnan(value)) return;
  values_.add(value);
  if (value != 0) logarithms_.at(value > 0 ? 1 : 0).add(std::log(std::abs(value)));
  roots_.add(signed_root(value));
}

double Sample::standard_error() const { return count() > 1 ? values_.deviation() / std::sqrt(count()) : 0; }

Estimate Sample::of_mean() const {
  if (count() < 2) return {mean()};
  const double half = t_for(count()) * standard_error();
  return {mean(), mean() - half, mean() + half};
}

Estimate Sample::for_another_period() const {
  // So many of one sign are no accident: by chance, six agree once in 32 times.
  constexpr int kFewestToShowSign = 6;
  const double centre = std::isnan(recorded()) ? mean() : recorded();
  const double reach = deviations_to_another_period(count());
  const double sign = logarithms_[1].count >= logarithms_[0].count ? 1 : -1;
  const Moments& usual = logarithms_.at(sign > 0 ? 1 : 0);
  const Moments& others = logarithms_.at(sign > 0 ? 0 : 1);
  double near = centre - sign * reach * values_.deviation();
  double far = centre + sign * reach * values_.deviation();
  // Waits, and changes in them, have a long tail away from zero.
  if (10 * others.count <= count() && values_.deviation() > 0) {
    const auto squared = [](double root) { return root * std::abs(root); };
    near = squared(signed_root(centre) - sign * reach * roots_.deviation());
    far = squared(signed_root(centre) + sign * reach * roots_.deviation());
  }
  if (sign * near <= 0 && sign * centre > 0 && count() >= kFewestToShowSign && 20 * usual.count >= 19 * count())
    near = centre * std::exp(-reach * usual.deviation());
  return {mean(), std::min({near, far, mean()}), std::max({near, far, mean()})};
}

Estimate Sample::estimate() const {
  Estimate estimate = !is_of_mean() && count() > 1 ? for_another_period() : of_mean();
  if (kind_ == Kind::kAmount && logarithms_[0].count == 0 && estimate.low < 0) estimate.low = 0;
  if (error_ > 0 && estimate.has_interval() && estimate.value > 0) {
    const auto reach = [&](double end) { return std::exp(std::hypot(std::log(end / estimate.value), error_)); };
    estimate = {estimate.value, estimate.value / reach(estimate.low), estimate.value * reach(estimate.high)};
  }
  estimate.recorded = recorded();
  return estimate;
}

Estimate ratio_of(const Sample& top, const Sample& bottom, const Sample& differences) {
  const double value = 1 + differences.mean() / bottom.mean();
  if (differences.count() < 2 || top.count() != differences.count() || bottom.count() != differences.count())
    return {value};
  const auto margin = [&](const Sample& sample) { return square(t_for(sample.count()) * sample.standard_error()); };
  const double a = bottom.mean() * bottom.mean() - margin(bottom);
  const double b = top.mean() * bottom.mean() - (margin(top) + margin(bottom) - margin(differences)) / 2;
  const double root = std::sqrt(std::max(0.0, b * b - a * (top.mean() * top.mean() - margin(top))));
  return a > 0 ? Estimate{value, std::max(0.0, (b - root) / a), (b + root) / a} : Estimate{value};
}

std::array<double, 2> middle_four_fifths(std::vector<std::pair<double, double>> weighted) {
  std::erase_if(weighted, [](const auto& one) { return !std::isfinite(one.first) || one.second <= 0; });
  std::ranges::sort(weighted);
  double all = 0;
  for (const auto& [value, weight] : weighted) all += weight;
  std::array<double, 2> ends{NAN, NAN};
  double below = 0;
  for (const auto& [value, weight] : weighted) {
    if (below <= 0.1 * all) ends[0] = value;
    if (below < 0.9 * all) ends[1] = value;
    below += weight;
  }
  return ends;
}

Estimate pooled_ratio(Replicates replicates, int count, const std::function<double(Selection)>& ratio,
                      double deviation) {
  const double value = ratio({});
  if (!std::isfinite(value) || value <= 0) return {};
  const bool is_resampled = replicates == Replicates::kResampled;
  Sample logarithms(replicates);
  for (int i = 0; i < count; ++i) {
    const double logarithm = std::log(ratio(is_resampled ? Selection{.only = i} : Selection{.without = i}));
    logarithms.add(std::isfinite(logarithm) ? logarithm : NAN);
  }
  const double recorded = std::exp(logarithms.recorded());
  const int known = logarithms.count();
  if (known < 2) return {.value = value, .recorded = recorded};
  const double sampling =
      logarithms.standard_error() *
      (is_resampled ? deviations_to_another_period(known) * std::sqrt(known) : t_for(known) * (known - 1));
  const double factor = std::exp(std::hypot(sampling, kDeviationsIn95Percent * deviation));
  const double centre = std::isnan(recorded) ? value : recorded;
  return {value, std::min(value, centre / factor), std::max(value, centre * factor), recorded};
}

}  // namespace tercel
