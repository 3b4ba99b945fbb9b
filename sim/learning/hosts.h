#pragma once

#include <map>
#include <set>
#include <string>

#include "sim/engine/requests.h"
#include "workloads/trace.h"

namespace tercel {

/// What a log shows of one node.
struct Host {
  /// The most of something that it held at once, which it must have at least, and how often it came near that.
  struct Peak {
    double most = 0;
    int times = 0;
  };

  std::string name;
  size_t jobs = 0;
  Peak cores;
  Peak memory;
  /// By kind and model, as in `gpu:a100`.
  std::map<std::string, Peak> accelerators;
  std::set<std::string> partitions;
  /// Those that some job on it insisted on.
  std::set<std::string> features;
  /// From its first start to its last end.
  Span in_use{kNever, Time::min()};
  Duration busy{};
  Duration longest_rest{};
  /// Times of two days or more in which it ran nothing, though jobs of one of its partitions mostly waited.
  std::vector<Span> outages;
};

/// In the order of their names, with numbers by value; none unless nearly every job that ran names its nodes. `log` has
/// allocated sizes.
std::vector<Host> hosts_of(const Trace& log);

/// Nodes that are taken to be alike.
struct HostType {
  std::vector<const Host*> hosts;
  double cores = 0;
  double memory = 0;
  std::map<std::string, double> accelerators;
  std::set<std::string> features;
  /// Whole days on the log's clock, or without end.
  Span in_service{Time::min(), kNever};
};

/// A node that was never full is taken to be like the others of its name and partitions that were.
std::vector<HostType> types_of(const std::vector<Host>& hosts, const Trace& log);

}  // namespace tercel
