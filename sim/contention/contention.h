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
};

/// Slows running jobs that together ask more of a switch's uplink or a shared host link than it
/// carries. SimGrid decides how they share it, and is asked only when a link is over its capacity.
class Contention : public Pacer {
 public:
  /// `own_work` gives, by job, the share of its recorded time that it would have taken alone.
  /// Without it no end is moved, and `own_work()` then gives those shares.
  Contention(const Platform& platform, const Jobs& jobs, const ContentionSettings& settings, Network& network,
             const std::vector<double>* own_work);

  std::vector<Move> on_start(const Attempt& attempt, Time end) override;
  std::vector<Move> on_end(const Attempt& attempt, Time now) override;

  [[nodiscard]] const std::vector<double>& own_work() const { return measured_; }

 private:
  /// An uplink by its switch's number, or a host link by its node, resource and number.
  using Link = std::array<uint32_t, 3>;
  using Loads = boost::container::flat_map<Link, double>;
  struct Users {
    boost::container::flat_map<JobId, double> loads;
    bool is_overloaded = false;
  };
  // NOLINTNEXTLINE(bugprone-exception-escape): moving a flat_map allocates nothing
  struct Runner {
    /// Shares of each link's capacity, at most 1 so that a job alone is never slowed.
    Loads loads;
    /// The accelerators that it was given, as (node, resource, number).
    std::vector<Link> devices;
    Time since;
    double speed = 1;
    /// Seconds of work at full speed.
    double done = 0;
    double needed = 0;
    /// It loads its links all the same.
    bool keeps_length = false;
  };

  void add_uplinks(const Attempt& attempt, double share, Runner& runner) const;
  void add_host_links(const Attempt& attempt, double share, Runner& runner);
  /// Gives new speeds to the jobs that these links join through overloaded ones.
  std::vector<Move> share_out(const Loads& changed, Time now);

  const Platform& platform_;
  const Jobs& jobs_;
  ContentionSettings settings_;
  Network& network_;
  const std::vector<double>* own_work_;
  std::vector<double> measured_;
  std::unordered_map<JobId, Runner> runners_;
  std::unordered_map<Link, Users, boost::hash<Link>> users_;
  std::multiset<Link> busy_devices_;
};

}  // namespace tercel
