#include "sim/studies/statistics.h"

#include <boost/math/distributions/students_t.hpp>

namespace tercel {
namespace {

constexpr double kDeviationsIn95Percent = 1.96;

double t_for(int count) { return quantile(boost::math::students_t(count - 1), 0.975); }

}  // namespace

void Sample::add(double value) {
  if (std::isnan(value)) return;
  const double step = value - mean_;
  mean_ += step / ++count_;
  squares_ += step * (value - mean_);
}

double Sample::standard_error() const { return count_ > 1 ? std::sqrt(squares_ / (count_ - 1) / count_) : 0; }

Estimate Sample::estimate() const {
  if (count_ < 2) return {mean()};
  const double half = t_for(count_) * standard_error();
  return {mean_, mean_ - half, mean_ + half};
}

Estimate ratio_of(const Sample& top, const Sample& bottom, const Sample& differences) {
  const double value = 1 + differences.mean() / bottom.mean();
  if (differences.count() < 2 || top.count() != differences.count() || bottom.count() != differences.count())
    return {value};
  const auto margin = [&](const Sample& sample) {
    return std::pow(t_for(sample.count()) * sample.standard_error(), 2);
  };
  const double a = bottom.mean() * bottom.mean() - margin(bottom);
  const double b = top.mean() * bottom.mean() - (margin(top) + margin(bottom) - margin(differences)) / 2;
  const double root = std::sqrt(std::max(0.0, b * b - a * (top.mean() * top.mean() - margin(top))));
  return a > 0 ? Estimate{value, std::max(0.0, (b - root) / a), (b + root) / a} : Estimate{value};
}

Estimate jackknife(int replicates, const std::function<double(int)>& without, double deviation) {
  const double value = without(-1);
  if (!std::isfinite(value) || value <= 0) return {};
  Sample logarithms;
  for (int i = 0; i < replicates && replicates > 1; ++i) logarithms.add(std::log(without(i)));
  if (logarithms.count() < 2) return {value};
  const double sampling = t_for(logarithms.count()) * logarithms.standard_error() * (logarithms.count() - 1);
  const double factor = std::exp(std::hypot(sampling, kDeviationsIn95Percent * deviation));
  return {value, value / factor, value * factor};
}

}  // namespace tercel
