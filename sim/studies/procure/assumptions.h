#pragma once

#include "sim/studies/procure/market.h"

namespace tercel {

/// A value for each thing that a purchase assumes.
struct Assumptions {
  /// As the study states them.
  explicit Assumptions(const Market& market);

  config::Costs costs;
  double growth = 0;
  /// From `growth` to either end of its 80% interval.
  double growth_margin = 0;
  double ported_share = 0;
  double porting_cost = 0;
  config::Projection::UnknownWork unknown_work;
  bool timeouts_speed_up = false;
  double network_share = 0;
  /// Plans need each year to be replayed.
  bool is_by_year = false;
  /// The share that each of the study's targets asks for.
  std::vector<double> targets;
  /// By item: its price, or its rent for an hour; and how many times as fast it is as the models say.
  std::vector<double> prices;
  std::vector<double> speeds;
  /// By the node types that the jobs were recorded on.
  std::vector<double> weights;

  [[nodiscard]] int years() const { return static_cast<int>(costs.life_years()); }
  /// Demand over the trace's. Years count from 0.
  [[nodiscard]] double load_in(int year) const { return std::pow(1 + growth, year); }
};

/// The study's `fixed_states`, with or without the jobs that timed out.
std::string fixed_states_with(const Market& market, bool timeouts_speed_up);

/// One of the `Assumptions`, and how far from its stated value the truth may be.
struct Uncertainty {
  enum class Kind {
    kPrice,
    kRentalRate,
    kSpeed,
    kGrowth,
    kLife,
    kPortedShare,
    kPortingCost,
    kTimeouts,
    kNetworkShare,
    kCost,
    kWeight
  };
  /// Draws go at most this many times as far as the end of the 80% interval, which is about the 95% interval.
  static constexpr double kFurthest = 1.5;

  Kind kind = Kind::kGrowth;
  /// For a price or a rent its item, and for a speed every offered item with that device.
  std::vector<const Item*> items;
  /// For a cost.
  const google::protobuf::FieldDescriptor* field = nullptr;
  /// For a weight.
  size_t recorded_type = 0;
  /// The range in which a flip is looked for.
  double least = 0;
  double most = 0;
  /// The 80% interval is this factor either way, or this margin, for the kinds that have one.
  double factor = 1;
  double margin = 0;
  /// Seeds its draws, and is empty if the user gave the value, which is then not drawn. Uncertainties with one key move
  /// together. No key depends on an offer's name, so renaming an offer changes no result.
  std::string draw_key;
  /// For a speed. What the errors of two devices have in common moves them together.
  Uncertain error;

  [[nodiscard]] double get(const Assumptions& assumptions) const;
  void set(Assumptions& assumptions, double value) const;
  /// `value`, moved within its 80% interval: `along` is -1 at the lower end and 1 at the upper.
  [[nodiscard]] double moved(double value, double along) const;
  /// True if its effect cannot be worked out from replays at the stated value, as that of a price can.
  [[nodiscard]] bool needs_replays() const;
  /// The `--set` that gives it this value.
  [[nodiscard]] std::string setting(const Market& market, double value) const;
};

/// What the jobs tell of which uncertainties matter.
struct UncertaintyScope {
  /// By device: the error in the logarithm of its speed, over the work that would be projected onto it.
  std::map<std::string, Uncertain> errors;
  /// Jobs that timed out would run on other hardware.
  bool has_timeouts = false;
  /// The highest demand that will be replayed, as a multiple of the trace's.
  double most_load = 1;
};

/// The uncertainties that bear on a choice among these bids.
std::vector<Uncertainty> uncertainties_of(const Market& market, const Assumptions& stated, std::span<const Bid> bids,
                                          const UncertaintyScope& scope);

/// The growth at the far end of its draws.
double most_growth(const Assumptions& stated);

}  // namespace tercel
