#pragma once

#include "base/text.h"
#include "sim/studies/procure/market.h"

namespace tercel {

/// A value for each thing that a purchase assumes.
struct World {
  /// As the study has them.
  explicit World(const Market& market, config::Projection::UnknownWork treatment);

  config::Costs costs;
  double growth = 0;
  double ported_share = 0;
  double porting_cost = 0;
  config::Projection::UnknownWork unknown_work;
  /// By item: its price, or its rent for an hour; and how many times as fast its device is as the models say.
  std::vector<double> prices;
  std::vector<double> speeds;
  /// By the node types that the jobs were recorded on.
  std::vector<double> weights;

  [[nodiscard]] int years() const { return static_cast<int>(costs.life_years()); }
  /// Years count from 0.
  [[nodiscard]] double load_in(int year) const { return significant(std::pow(1 + growth, year), 4); }
};

/// One of those things, which can be turned.
struct Dial {
  std::string label;
  /// The `--set` that gives it this value is these two with the value between.
  std::string setting;
  std::string setting_end;
  /// The range in which a flip is looked for, and an 80% interval.
  double least = 0;
  double most = 0;
  double low = 0;
  double high = 0;
  std::function<double(const World&)> get;
  std::function<void(World&, double)> set;
  /// Its effect can be known exactly only by replaying.
  bool needs_replays = false;
  /// It is drawn from its interval to find each offer's chance. Those of one name move together.
  std::string draw;
  bool is_whole = false;
};

/// `spreads` is by item: the models', for the work that it would run. Only items that some bid has get dials.
std::vector<Dial> dials_of(const Market& market, const World& world, std::span<const Bid> bids,
                           std::span<const double> spreads);

}  // namespace tercel
