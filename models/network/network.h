#pragma once

#include <array>
#include <map>
#include <memory>
#include <unordered_map>

#include "base/child_process.h"
#include "models/network/exchange.h"

namespace tercel {

namespace network {
class Question;
}

/// An exchange's time against the size of one message, from a grid of sizes.
class ExchangeTime {
 public:
  static constexpr std::array<double, 7> kSizes{1, 1 << 10, 1 << 14, 1 << 17, 1 << 20, 1 << 24, 1 << 30};

  /// Linear between the grid's sizes and beyond them.
  [[nodiscard]] double seconds(double bytes) const;

 private:
  friend class Network;
  std::array<double, kSizes.size()> seconds_{};
};

/// A job's steady load on some links: each one's number, and the share of its capacity.
using LinkLoads = std::vector<std::pair<uint32_t, double>>;

/// Times exchanges with SimGrid, in the companion program `tercel-network`, which starts on first
/// need. Each wiring and exchange is simulated once.
class Network {
 public:
  const ExchangeTime& time_of(const Wiring& wiring, const Exchange& exchange);

  /// Each job's share of its full speed, with loads taken to the nearest thousandth.
  const std::vector<double>& speeds_of(const std::vector<LinkLoads>& jobs);

 private:
  std::vector<double> ask(const network::Question& question, size_t values);
  ExchangeTime simulate(const Wiring& wiring, const Exchange& exchange);

  using Key = std::pair<Wiring, Exchange>;
  struct KeyHash {
    size_t operator()(const Key& key) const;
  };
  std::unordered_map<Key, ExchangeTime, KeyHash> times_;
  std::map<std::vector<LinkLoads>, std::vector<double>> speeds_;
  std::unique_ptr<ChildProcess> simgrid_;
};

}  // namespace tercel
