#include "base/random.h"

#include <xxhash.h>

#include <algorithm>
#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <cmath>

namespace tercel {
namespace {

double to_unit(uint64_t bits) { return static_cast<double>(bits >> 11) * 0x1p-53; }

}  // namespace

uint64_t stable_hash(uint64_t seed, std::string_view key) { return XXH64(key.data(), key.size(), seed); }

Random::Random(uint64_t seed, std::string_view purpose) : engine_(stable_hash(seed, purpose)) {}

double Random::uniform() { return to_unit(engine_()); }

double Random::exponential(double mean) { return mean * boost::random::exponential_distribution<>()(engine_); }

double Random::normal() { return boost::random::normal_distribution<>()(engine_); }

double Random::log_normal(double median, double spread) { return median * std::exp(spread * normal()); }

size_t Random::pick(std::span<const double> running_totals) {
  const auto found = std::ranges::upper_bound(running_totals, uniform() * running_totals.back());
  return std::min<size_t>(found - running_totals.begin(), running_totals.size() - 1);
}

double stable_uniform(uint64_t seed, std::string_view key) { return to_unit(stable_hash(seed, key)); }

}  // namespace tercel
