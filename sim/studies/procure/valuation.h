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
  kCostPartCount
};
inline constexpr std::array<const char*, kCostPartCount> kCostKeys{
    "hardware", "network", "porting", "idle_energy", "busy_energy", "maintenance", "space", "staff", "rent", "other"};

/// What a whole site costs and does over the service life. `costs` are discounted to its start.
struct Value {
  std::array<double, kCostPartCount> costs{};
  double capital = 0;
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
  double new_node_hours = 0;

  [[nodiscard]] double lifetime_cost() const;
};

/// Without any `years`, only what is paid at the start is filled in. `size` is the share of its new nodes that is
/// bought.
Value value_of(const Bid& bid, const Assumptions& assumptions, std::span<const Yearly> years, double size = 1);
/// Those that it buys, with their network.
double price_of_nodes(const Bid& bid, const Assumptions& assumptions);

/// Of its new nodes, in operations a second at the study's precision.
double peak_of(const Market& market, const Bid& bid);

}  // namespace tercel
