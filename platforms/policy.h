#pragma once

#include <limits>
#include <string>
#include <vector>

#include "base/units.h"

namespace tercel {

inline constexpr double kUnlimited = std::numeric_limits<double>::infinity();

// These mirror policy.proto, which explains them, with names turned into indices.

struct SchedulerSettings {
  enum class Kind { kEasy, kFcfs, kConservative };
  enum class SameInstant { kTogether, kOneByOne };
  enum class Placement {
    kFirstFit,
    kBestFit,
    kFewestSwitches,
    kLeastFragmentation,
    kFastest,
    kCheapest,
    kEarliestFinish
  };
  Kind kind = Kind::kEasy;
  SameInstant same_instant = SameInstant::kTogether;
  size_t plan_depth = std::numeric_limits<size_t>::max();
  Placement placement = Placement::kFirstFit;
};

struct TimeSeries {
  std::vector<double> values;
  Duration step{};
};

struct Energy {
  double pue = 1;
  std::string currency;
  TimeSeries price;
  TimeSeries carbon;
  /// Watts.
  double power_cap = kUnlimited;
};

struct Limit {
  std::string name;
  bool per_account = false;
  std::vector<bool> partitions;
  double nodes = kUnlimited;
  double gpus = kUnlimited;
  double jobs = kUnlimited;
};

/// Each mask has an entry for every partition, node type or QOS of the platform.
struct Condition {
  std::vector<bool> partitions;
  std::vector<bool> node_types;
  std::vector<bool> qos;
  int min_nodes = 0;
};

struct Term {
  enum class Measure { kResource, kNodes, kNodeShare };
  Measure measure = Measure::kResource;
  int resource = 0;
  /// The node types on which it counts: for a term that names a device, those that have it.
  std::vector<bool> node_types;
  double weight = 1;
  double per = 1;
  bool round_up = false;
};

struct Rate {
  Condition when;
  double price = 1;
  /// Each group is added up, and the greatest counts.
  std::vector<std::vector<Term>> largest;
  std::vector<Term> sum;
  double min_units = 0;
  double max_units_per_node = kUnlimited;
  bool truncate = false;
  Duration min_time{};
  double per_kwh = 0;
};

struct Multiplier {
  Condition when;
  double factor = 1;
};

struct Tariff {
  std::string currency;
  std::vector<Rate> rates;
  std::vector<Multiplier> multipliers;
};

}  // namespace tercel
