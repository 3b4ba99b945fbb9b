#pragma once

#include "sim/studies/procure/work_meter.h"
#include "sim/studies/procure/world.h"

namespace tercel {

enum CostPart {
  kHardware,
  kNetwork,
  kPorting,
  kIdleEnergy,
  kBusyEnergy,
  kMaintenance,
  kSpace,
  kStaff,
  kRent,
  kOtherCosts,
  kCostPartCount
};
inline constexpr std::array<const char*, kCostPartCount> kCostKeys{
    "hardware", "network", "porting", "idle_energy", "busy_energy", "maintenance", "space", "staff", "rent", "other"};

/// What a whole site costs and does over the service life. Money is discounted to its start.
struct Value {
  std::array<double, kCostPartCount> costs{};
  double capital = 0;
  /// Undiscounted means over the years.
  double yearly_cost = 0;
  double yearly_energy_cost = 0;
  double running_kg = 0;
  double embodied_kg = 0;
  double work = 0;
  double queued_seconds = 0;
  double most_unmet_share = 0;
  double new_node_hours = 0;

  [[nodiscard]] double lifetime_cost() const;
};

/// There is one of `years` for each of the world's. Without any, only what is paid at the start is filled in.
Value value_of(const Market& market, const Bid& bid, const World& world, std::span<const Yearly> years);

/// A limit that is not met.
struct Breach {
  std::string reason;
  /// What is asked for over what is allowed; infinite where that has no meaning.
  double excess = kUnlimited;
};

/// What a bid's nodes take of the machine room, in the limits' scope and on their basis.
struct Footprint {
  double power_kw = 0;
  double heat_kw = 0;
  double racks = 0;
};
Footprint footprint_of(const Market& market, const Bid& bid);

/// Those that no replay is needed to find.
std::vector<Breach> breaches_of(const Market& market, const Bid& bid, const World& world);

/// Of its new nodes, in operations a second at the study's precision.
double peak_of(const Market& market, const Bid& bid);

/// One bid against the unchanged site, or against nothing where keeping the site is itself an offer.
struct Standing {
  Value value;
  double lifetime_cost = 0;
  double added_work = 0;
  /// Empty if it is feasible.
  std::vector<Breach> breaches;

  [[nodiscard]] double cost_per_work() const { return added_work > 0 ? lifetime_cost / added_work : NAN; }
};

class Judge {
 public:
  explicit Judge(const Market& market);

  [[nodiscard]] bool is_against_nothing() const { return is_against_nothing_; }
  [[nodiscard]] Standing standing_of(const Bid& bid, const World& world, const Value& value,
                                     const Value& unchanged) const;
  /// By the objective; more is better.
  [[nodiscard]] double score_of(const Standing& standing) const;
  /// The feasible ones, best first. Of those within a thousandth of the best score, the cheapest leads.
  [[nodiscard]] std::vector<size_t> ranking_of(std::span<const Standing> standings) const;

 private:
  const Market& market_;
  bool is_against_nothing_ = false;
};

}  // namespace tercel
