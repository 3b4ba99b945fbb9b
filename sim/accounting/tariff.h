#pragma once

#include <cmath>
#include <vector>

#include "sim/accounting/usage.h"

namespace tercel {

/// What a tariff reads of one run.
struct Metered {
  Duration length{};
  /// By default, what the platform's busy figures come to.
  std::optional<double> joules;
  /// Its start, counted from the beginning of the platform's time series. Without it, each series counts as its mean.
  std::optional<Duration> start;
};

/// How one rate arrives at its charge. Parts of an allocation that fall under different rates are charged apart.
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

/// The tariff for one allocation, worked out as far as it can be without a run. The platform must outlive it.
class Charger {  // NOLINT(bugprone-exception-escape): as for Usage
 public:
  /// `items`, if given, are told each rate's terms.
  Charger(const Platform& platform, const Usage& usage, std::vector<ChargeItem>* items = nullptr);

  [[nodiscard]] double charge(const Metered& run) const;
  /// Completes the items that it was made with.
  void itemise(const Metered& run, std::vector<ChargeItem>& items) const;
  [[nodiscard]] double units() const;
  /// The charge for an hour, ignoring any minimum time that a rate bills.
  [[nodiscard]] double hourly_charge(bool is_truncated) const;

 private:
  /// One rate, for the parts that it covers.
  struct Share {  // NOLINT(bugprone-exception-escape): as for Usage
    const Rate* rate = nullptr;
    double nodes = 0;
    double exact_units = 0;
    boost::container::small_vector<const Multiplier*, 2> multipliers;
    /// Slurm truncates the binary sum, with no slack: 0.29 x 100 gives 28.
    [[nodiscard]] double units() const { return rate->truncate ? std::floor(exact_units) : exact_units; }
  };
  [[nodiscard]] double kwh(const Share& share, const Metered& run) const;
  [[nodiscard]] double kilograms(const Share& share, const Metered& run) const;
  [[nodiscard]] double charge(const Share& share, double units, const Metered& run, Duration least) const;

  const Platform* platform_;
  int nodes_;
  double busy_watts_ = 0;
  boost::container::small_vector<Share, 1> shares_;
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
