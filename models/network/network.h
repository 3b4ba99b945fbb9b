#pragma once

#include <array>
#include <memory>
#include <unordered_map>

#include "base/child_process.h"
#include "models/network/exchange.h"

namespace tercel {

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

/// Times exchanges with SimGrid, in the companion program `tercel-network`, which starts on first
/// need. Each wiring and exchange is simulated once.
class Network {
 public:
  const ExchangeTime& time_of(const Wiring& wiring, const Exchange& exchange);

 private:
  ExchangeTime simulate(const Wiring& wiring, const Exchange& exchange);

  using Key = std::pair<Wiring, Exchange>;
  struct KeyHash {
    size_t operator()(const Key& key) const;
  };
  std::unordered_map<Key, ExchangeTime, KeyHash> times_;
  std::unique_ptr<ChildProcess> simgrid_;
};

}  // namespace tercel
