#include "models/pooled/pooled_model.h"

#include <fmt/core.h>

#include <cmath>

#include "models/pooled/pooled.pb.h"

namespace tercel {

PooledModel::PooledModel(fitted::Pooled fit) : fit_(std::make_shared<fitted::Pooled>(std::move(fit))) {
  for (int scale = 0; scale < fit_->scales_size(); ++scale) {
    for (int i = 0; i < fit_->scales(scale).terms_size(); ++i)
      term_indices_.at(scale).emplace(fit_->scales(scale).terms(i), i);
  }
}

Uncertain PooledModel::log_rate(Scale scale, const Benchmark& benchmark, const Device& device, double sockets) const {
  const auto number = static_cast<int>(scale);
  const fitted::Pooled::Posterior& posterior = fit_->scales(number);
  // Each scale has errors of its own.
  const auto error_of = [&](uint64_t term) { return term + number; };
  std::vector<Uncertain::Part> parts{
      {error_of(Uncertain::error_named(fmt::format("noise {} {} {}", benchmark.code, benchmark.name, device.name))),
       noise_of(scale)}};
  double mean = 0;
  std::vector<double> sizes(posterior.terms_size());
  for (const auto& [term, size] : terms_of(scale, benchmark, device, sockets)) {
    if (const auto place = term_indices_.at(number).find(term); place != term_indices_.at(number).end()) {
      mean += size * posterior.means(place->second);
      sizes[place->second] = size;
    } else {
      parts.push_back({error_of(term), size});
    }
  }
  // Solving with the factor turns the fitted weights' correlated errors into independent ones.
  for (int column = 0; column < posterior.terms_size(); ++column) {
    if (sizes[column] == 0) continue;
    const auto first = static_cast<int>(posterior.column_starts(column));
    const double size = sizes[column] / posterior.values(first);
    for (int i = first + 1; std::cmp_less(i, posterior.column_starts(column + 1)); ++i)
      sizes[posterior.rows(i)] -= size * posterior.values(i);
    parts.push_back({error_of(posterior.terms(column)), size});
  }
  return Uncertain(mean, std::move(parts));
}

Uncertain PooledModel::log_rate_on_gpu(Benchmark benchmark, double chance_of_fp64, const Device& device) const {
  const auto rate_if = [&](bool is_fp64) {
    benchmark.is_fp64 = is_fp64;
    Uncertain rate = log_rate(Scale::kGpu, benchmark, device);
    if (!is_fp64 || !is_weak_in_fp64(device) || device.fp64 == 0) return rate;
    // Assumed, since few such runs are published: it is at most as fast as a card built for FP64 with four times its
    // rate.
    constexpr double kOfFewRuns = 0.25;
    Device balanced = device;
    balanced.fp64 = 4 * device.fp64;
    balanced.fp32 = 2 * balanced.fp64;
    balanced.bandwidth = balanced.fp64 / 8;
    rate.mean = std::min(rate.mean, log_rate(Scale::kGpu, benchmark, balanced).mean);
    return rate.add(Uncertain::error("fp64 on " + device.name, kOfFewRuns));
  };
  if (chance_of_fp64 == 0 || chance_of_fp64 == 1) return rate_if(chance_of_fp64 == 1);
  const Uncertain in_fp64 = rate_if(true);
  return either(in_fp64, rate_if(false), chance_of_fp64, "fp64 of " + benchmark.code);
}

Uncertain PooledModel::log_rate_of_slice(double share) const {
  return Uncertain(fit_->slice_exponent() * std::log(share),
                   {{Uncertain::error_named("slices"), fit_->slice_deviation() * std::log(share)}});
}

double most_speedup_in_fp64(const Device& from, const Device& to) {
  return is_weak_in_fp64(to) && from.fp64 > 0 ? std::max(1.0, to.fp64 / from.fp64) : INFINITY;
}

void keep_to_fp64(const Device& from, const Device& to, Uncertain& log_ratio) {
  // NOLINTNEXTLINE(readability-suspicious-call-argument): the way back
  const double least = -std::log(most_speedup_in_fp64(to, from));
  log_ratio.mean = std::clamp(log_ratio.mean, least, std::log(most_speedup_in_fp64(from, to)));
}

}  // namespace tercel
