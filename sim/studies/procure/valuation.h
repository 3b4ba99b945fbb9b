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

/// Of its new nodes, in operations a second at the study's precision.
double peak_of(const Market& market, const Bid& bid);

}  // namespace tercel
