#include "models/network/network.h"

#include <stdexcept>

#include "models/network/flows.pb.h"

namespace tercel {

double ExchangeTime::seconds(double bytes) const {
  size_t upper = 1;
  while (upper + 1 < kSizes.size() && kSizes[upper] < bytes) ++upper;
  const double along = (bytes - kSizes[upper - 1]) / (kSizes[upper] - kSizes[upper - 1]);
  return seconds_[upper - 1] + along * (seconds_[upper] - seconds_[upper - 1]);
}

size_t Network::KeyHash::operator()(const Key& key) const {
  const auto& [wiring, exchange] = key;
  size_t hash = 0;
  for (const int part : {wiring.ranks, wiring.ranks_per_node, wiring.accelerators, wiring.nics, exchange.stride,
                         static_cast<int>(exchange.pattern)}) {
    hash = hash * 1'000'003 + part;
  }
  return hash;
}

const ExchangeTime& Network::time_of(const Wiring& wiring, const Exchange& exchange) {
  const Key key(wiring, exchange);
  const auto found = times_.find(key);
  return found != times_.end() ? found->second : times_[key] = simulate(wiring, exchange);
}

ExchangeTime Network::simulate(const Wiring& wiring, const Exchange& exchange) {
  ExchangeTime time;
  network::Flows flows = flows_of(wiring, exchange);
  if (flows.flows().empty()) return time;
  flows.mutable_sizes()->Add(ExchangeTime::kSizes.begin(), ExchangeTime::kSizes.end());
  if (!simgrid_) simgrid_ = std::make_unique<ChildProcess>(companion_path("tercel-network"));
  network::Times answer;
  if (!answer.ParseFromString(simgrid_->ask(flows.SerializeAsString())) ||
      answer.seconds_size() != flows.sizes_size()) {
    throw std::runtime_error("SimGrid could not time an exchange of messages");
  }
  std::ranges::copy(answer.seconds(), time.seconds_.begin());
  return time;
}

}  // namespace tercel
