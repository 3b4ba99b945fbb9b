#pragma once

#include <map>
#include <set>
#include <vector>

#include <boost/container/flat_map.hpp>
#include <boost/container_hash/hash.hpp>
#include <unordered_map>
#include "models/network/network.h"
#include "sim/engine/jobs.h"
#include "sim/engine/pacer.h"

namespace tercel {

/// Mirrors `Contention` of scenario.proto.
struct ContentionSettings {
  bool records_hold_contention = true;
  double unknown_network_share = 0;
  double unknown_host_link_share = 0;
  bool times_messages = false;
};

/// What a job's recorded time owes to the network that it was recorded on.
struct RecordedPace {
  /// The share of that time that it would have taken alone.
  double own_work = 1;
  /// What one byte from each of its nodes took; 0 if it had only one node.
  double seconds_per_byte = 0;
};

/// Slows running jobs that together ask more of a switch's uplink or a shared host link than it
/// carries. SimGrid decides how they share it, and is asked only when a link is over its capacity.
class Contention : public Pacer {
 public:
  /// `recorded` is by job. If it is null, the replay only measures: no end is moved, and `measured()` afterwards gives
  /// what a later replay passes here.
  Contention(const Platform& platform, const Jobs& jobs, const ContentionSettings& settings, Network& network,
             const std::vector<RecordedPace>* recorded);

  std::vector<Move> on_start(const Attempt& attempt, Time end) override;
  std::vector<Move> on_end(const Attempt& attempt, Time now) override;

  [[nodiscard]] const std::vector<RecordedPace>& measured() const { return measured_; }

 private:
  /// An uplink by its switch's number, or a host link by its node, resource and number.
  using Link = std::array<uint32_t, 3>;
  using Loads = boost::container::flat_map<Link, double>;
  struct Users {
    boost::container::flat_map<JobId, double> loads;
    bool is_overloaded = false;
  };
  // NOLINTNEXTLINE(bugprone-exception-escape): moving a flat_map allocates nothing
  struct PacedJob {
    /// Shares of each link's capacity, at most 1 so that a job alone is never slowed.
    Loads loads;
    /// The accelerators that it was given, as (node, resource, number).
    std::vector<Link> devices;
    Time since;
    double speed = 1;
    /// Seconds of work at full speed.
    double done = 0;
    double needed = 0;
    /// Its end does not move, but it still loads its links.
    bool keeps_length = false;
  };

  /// By uplink: its load while each of the attempt's nodes sends at its cards' speed, evenly to the others.
  [[nodiscard]] Loads uplink_loads(const Attempt& attempt) const;
  [[nodiscard]] double slowest_link(const Attempt& attempt) const;
  /// Loads its uplinks. Returns how many times as long as its record it takes, for its messages alone.
  double add_messages(const Attempt& attempt, const Record& record, PacedJob& paced);
  void add_host_links(const Attempt& attempt, double share, PacedJob& paced);
  /// Gives new speeds to the jobs that these links join through overloaded ones.
  std::vector<Move> share_out(const Loads& changed, Time now);

  const Platform& platform_;
  const Jobs& jobs_;
  ContentionSettings settings_;
  Network& network_;
  const std::vector<RecordedPace>* recorded_;
  std::vector<RecordedPace> measured_;
  std::unordered_map<JobId, PacedJob> paced_jobs_;
  std::unordered_map<Link, Users, boost::hash<Link>> users_;
  std::multiset<Link> busy_devices_;
};

}  // namespace tercel
