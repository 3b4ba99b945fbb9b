#pragma once

#include "sim/studies/procure/fluid.h"
#include "sim/studies/procure/judge.h"

namespace tercel {

/// One bid's replays in one world.
struct BidTrial {
  Bid bid;
  /// Of the years that were replayed, in order. The others are interpolated by their loads.
  std::vector<VariantId> variants;
  /// By replicate, and then by year.
  std::vector<std::vector<Yearly>> replicates;
  std::vector<Yearly> years;
  /// By variant and replicate: the mean over the jobs that every bid ran.
  std::map<std::pair<VariantId, int>, double> waits;
  /// Why its replays failed, or that they rejected too much.
  std::vector<Breach> breaches;
};

/// Replays bids, and estimates how they would do in other worlds.
class Trials {
 public:
  Trials(const Market& market, Runner& runner, World nominal);

  [[nodiscard]] const World& nominal() const { return nominal_; }
  [[nodiscard]] const Judge& judge() const { return judge_; }

  /// The unchanged site comes last. Waits are over the jobs that all of them ran.
  std::vector<BidTrial> replay(std::vector<Bid> bids, const World& world, const std::string& label);
  /// Adds the replays of a bid whose queue never empties, to be run with the next batch.
  VariantId saturate(const Bid& bid);
  [[nodiscard]] Variant variant_of(const Bid& bid, const World& world, double load) const;

  /// For all but the last, which is the unchanged site. `years_of` gives a trial's years in that world.
  [[nodiscard]] std::vector<Standing> standings_of(
      std::span<const BidTrial> trials, const World& world,
      const std::function<std::vector<Yearly>(const BidTrial&)>& years_of = {}) const;

  /// From now on one model, which is made from `bid`, stands for every bid that has only its items.
  void share_fluid(const Bid& bid) { shared_ = bid; }
  const Fluid& fluid_of(const Bid& bid, config::Projection::UnknownWork treatment);
  [[nodiscard]] std::vector<Yearly> screened(const Bid& bid, const World& world);
  /// `years` were replayed for `trial` in the nominal world. It moves them by as much as the fluid model moves.
  std::vector<Yearly> estimated(const BidTrial& trial, std::span<const Yearly> years, const Bid& bid,
                                const World& world);

 private:
  void read_rows(std::vector<BidTrial>& trials, std::span<const int> replayed_years, const World& world);
  [[nodiscard]] std::vector<Breach> rejections_of(const BidTrial& trial, const BidTrial& unchanged) const;

  const Market& market_;
  Runner& runner_;
  World nominal_;
  Judge judge_;
  std::optional<Bid> shared_;
  std::map<std::pair<std::vector<double>, int>, Fluid> fluids_;
  std::map<std::string, std::vector<Yearly>> nominal_screens_;
};

}  // namespace tercel
