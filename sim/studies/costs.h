#pragma once

#include "base/error.h"
#include "sim/scenario/study.pb.h"

namespace tercel {

inline constexpr double kHoursInYear = 8760;
inline constexpr double kUnitsInRack = 42;

/// Writes each default in, from the platform's `energy` or else as an assumption. A fault is a FieldError.
void complete(config::Costs& costs, const config::Platform& platform);

// These require completed costs and a completed platform.

/// The present value of a payment of 1 at the end of each year of the service life.
double annuity_of(const config::Costs& costs);
double price_of(const config::Device& device, const config::Costs& costs);
/// Its `price_usd`, or else an estimate from its parts.
double price_of(const config::NodeType& type, const config::Platform& platform, const config::Costs& costs);
double rack_units_of(const config::NodeType& type);
/// The idle power of one node, with its accelerators.
double idle_watts_of(const config::NodeType& type, const config::Platform& platform);

struct Upkeep {
  double maintenance = 0;
  double space = 0;
  double staff = 0;

  [[nodiscard]] double total() const { return maintenance + space + staff; }
};
/// Of one node.
Upkeep yearly_upkeep(const config::NodeType& type, double price, const config::Costs& costs);
/// The cost of owning one node for a year, with its network ports and its upkeep, and without its energy.
double yearly_cost_of(const config::NodeType& type, const config::Platform& platform, const config::Costs& costs);
/// The same without its network ports, and with the energy that it draws when idle.
double yearly_idle_cost(const config::NodeType& type, double price, double idle_watts, const config::Costs& costs);
/// The cost of this much energy at the nodes, with cooling and losses.
double energy_cost(double joules, const config::Costs& costs);

}  // namespace tercel
