#include "models/network/network.h"

#include "tests/support/support.h"

using namespace tercel;
using namespace tercel::test;
using enum Exchange::Pattern;

namespace {

/// Four GPUs on 300 GB/s peer links and 50 GB/s PCIe, with one 25 GB/s card; 16 nodes on a switch, tapered 2:1.
Wiring gpus(int ranks) {
  return {.ranks = ranks,
          .ranks_per_node = std::min(ranks, 4),
          .sockets = 1,
          .accelerators = 4,
          .nics = 1,
          .nodes_per_switch = 16,
          .host_link = 50e9,
          .peer_link = 300e9,
          .nic_bandwidth = 25e9,
          .oversubscription = 2,
          .latency = 2e-6};
}

double seconds(const Wiring& wiring, const Exchange& exchange, double bytes) {
  return Network().time_of(wiring, exchange).seconds(bytes);
}

}  // namespace

TEST_CASE("an exchange takes as long as its busiest link") {
  constexpr double kBytes = 1e8;
  // Four messages leave each GPU over its peer link.
  CHECK(seconds(gpus(4), {kHalo}, kBytes) == Approx(4 * kBytes / 300e9).epsilon(0.01));
  // In a ring only the last GPU of a node sends beyond it.
  CHECK(seconds(gpus(8), {kShift, 1}, kBytes) == Approx(kBytes / 25e9).epsilon(0.01));
  // Each of four GPUs sends to the four of the other node through one card.
  CHECK(seconds(gpus(8), {kAllToAll}, kBytes) == Approx(16 * kBytes / 25e9).epsilon(0.01));
  // All 64 GPUs of a switch send through its uplink of 16 x 25 / 2 GB/s.
  CHECK(seconds(gpus(40000), {kShift, 64}, kBytes) == Approx(64 * kBytes / 200e9).epsilon(0.01));
}

TEST_CASE("a short message between sockets of two nodes takes the fabric's latency") {
  const Wiring sockets{.ranks = 2, .nics = 1, .nodes_per_switch = 2, .nic_bandwidth = 25e9, .latency = 2e-6};
  CHECK(seconds(sockets, {kShift, 1}, 8) == Approx(2e-6).epsilon(0.01));
}

TEST_CASE("one rank exchanges nothing") { CHECK(seconds(gpus(1), {kHalo}, 1e6) == 0); }
