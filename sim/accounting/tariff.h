#pragma once

#include <vector>

#include "sim/accounting/usage.h"

namespace tercel {

/// What a tariff reads of one run.
struct Metered {
  Duration length{};
  /// By default, what the platform's busy figures come to.
  std::optional<double> joules;
  /// From where series begin. By default each has its mean.
  std::optional<Duration> start;
};

/// The working of one rate. Parts of an allocation that fall under different rates are charged apart.
struct ChargeItem {
  const Rate* rate = nullptr;
  /// Each of the rate's terms, those of `largest` first, with its amount and what it comes to.
  struct Line {
    const Term* term;
    double amount;
    double units;
  };
  std::vector<Line> lines;
  /// Before and after truncation.
  double exact_units = 0;
  double units = 0;
  /// Of CO2, if the rate charges for it.
  double kilograms = 0;
  /// Each with its factor for this run.
  std::vector<std::pair<const Multiplier*, double>> multipliers;
  double charge = 0;
};

/// What the platform's tariff charges, and how.
double charge_for(const Platform& platform, const Usage& usage, const Metered& run);
std::vector<ChargeItem> itemise(const Platform& platform, const Usage& usage, const Metered& run);

/// The units of every rate that applies: what `sacct` shows as `billing`.
double billing_of(const Platform& platform, const Usage& usage);
/// What fair-share counts for each second: the hourly charge, with no fraction dropped.
double usage_rate_of(const Platform& platform, const Usage& usage);
/// The product of the multipliers that apply.
double multiplier_of(const Platform& platform, const Usage& usage);
/// The allocation's amount of one of the platform's measures. That of the charge is for an hour.
double amount_of(const Platform& platform, int measure, const Usage& usage);

}  // namespace tercel
