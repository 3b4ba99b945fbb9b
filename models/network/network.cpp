#include "models/network/network.h"

#include <cmath>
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

std::vector<double> Network::ask(const network::Question& question, size_t values) {
  if (!simgrid_) simgrid_ = std::make_unique<ChildProcess>(std::vector{companion_path("tercel-network")});
  network::Answer answer;
  std::string bytes;
  try {
    bytes = simgrid_->ask(question.SerializeAsString());
  } catch (const ChildError& error) {
    throw std::runtime_error(std::string("tercel-network ") + error.what());
  }
  if (!answer.ParseFromString(bytes) || static_cast<size_t>(answer.values_size()) != values) {
    throw std::runtime_error("SimGrid could not simulate the network");
  }
  return {answer.values().begin(), answer.values().end()};
}

ExchangeTime Network::simulate(const Wiring& wiring, const Exchange& exchange) {
  ExchangeTime time;
  network::Question question;
  network::Flows& flows = *question.mutable_flows() = flows_of(wiring, exchange);
  if (flows.flows().empty()) return time;
  flows.mutable_sizes()->Add(ExchangeTime::kSizes.begin(), ExchangeTime::kSizes.end());
  std::ranges::copy(ask(question, ExchangeTime::kSizes.size()), time.seconds_.begin());
  return time;
}

const std::vector<double>& Network::speeds_of(const std::vector<LinkLoads>& jobs) {
  std::vector<LinkLoads> rounded = jobs;
  network::Question question;
  for (LinkLoads& job : rounded) {
    network::Sharing::Job& added = *question.mutable_sharing()->add_jobs();
    for (auto& [link, load] : job) {
      added.add_links(link);
      added.add_loads(load = std::max(1.0, std::round(1e3 * load)) / 1e3);
    }
  }
  if (const auto known = speeds_.find(rounded); known != speeds_.end()) return known->second;
  std::vector<double> speeds = ask(question, jobs.size());
  // SimGrid's rounding must not make a job faster than it is alone, or slow one that it leaves be.
  for (double& speed : speeds) speed = speed > 1 - 1e-6 ? 1 : speed;
  return speeds_[rounded] = speeds;
}

}  // namespace tercel
