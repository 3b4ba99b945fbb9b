#pragma once

#include "sim/studies/procure/prospect.h"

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
  /// Below zero: what is bought later has some of its life left at the end.
  kValueLeft,
  kCostPartCount
};
inline constexpr std::array<const char*, kCostPartCount> kCostKeys{
    "hardware", "network", "porting", "idle_energy", "busy_energy", "maintenance",
    "space",    "staff",   "rent",    "other",       "value_left"};

/// A site that leaves less than this undone meets its demand; the rest is jobs that straddle the window's ends.
inline constexpr double kMostUnmet = 0.02;

/// What a whole site costs and does over the service life. `costs` are discounted to its start.
struct Value {
  std::array<double, kCostPartCount> costs{};
  /// As it is paid, and the part of it that is for nodes and their network.
  double capital = 0;
  double price_of_nodes = 0;
  /// Undiscounted means over the years.
  double yearly_cost = 0;
  double yearly_energy_cost = 0;
  double running_kg = 0;
  double embodied_kg = 0;
  double work = 0;
  /// Each year's is discounted as its costs are.
  double discounted_work = 0;
  double asked_work = 0;
  double queued_seconds = 0;
  /// In every year, and for how many from the first, it does nearly all that is asked.
  bool meets_demand = false;
  int years_met = 0;
  bool meets_targets = false;
  double new_node_hours = 0;

  [[nodiscard]] double lifetime_cost() const;
};

/// Without any `years`, only what is bought is filled in. `size` is the share of its new nodes that is
/// bought.
Value value_of(const Bid& bid, const Assumptions& assumptions, std::span<const Yearly> years, double size = 1);

/// One year of a whole site. Nothing is discounted.
struct PlanYear {  // NOLINT(bugprone-exception-escape): as for Usage
  /// On average over the year.
  double owned_nodes = 0;
  double rented_nodes = 0;
  double capital = 0;
  double rent = 0;
  /// All else that is paid.
  double running_cost = 0;
  double work = NAN;
  double asked_work = NAN;
  double queued_seconds = NAN;
  Yearly::ByType in_time;
};
/// Without any `years`, only nodes and capital are filled in.
std::vector<PlanYear> year_by_year(const Bid& bid, const Assumptions& assumptions, std::span<const Yearly> years);

/// Of one node, with its network.
double price_with_network(const Item& item, double price, const config::Costs& costs);

/// Of all its new nodes, in operations a second at the study's precision.
double peak_of(const Market& market, const Bid& bid);

}  // namespace tercel
