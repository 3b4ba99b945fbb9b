#pragma once

#include "sim/studies/procure/trials.h"

namespace tercel {

/// Every mix of a catalogue's lots that meets the limits, by the fluid model.
class Search {
 public:
  static constexpr size_t kMostDesigns = 200'000;

  struct Design {
    /// By lot.
    std::vector<uint32_t> lots;
    double capital = 0;
    double lifetime_cost = 0;
    double work = 0;
    double added_work = 0;
    bool is_feasible = false;
  };

  Search(const Market& market, Trials& trials);

  /// Feasible ones come first, and the best of those first.
  [[nodiscard]] const std::vector<Design>& designs() const { return designs_; }
  [[nodiscard]] Bid bid_of(const Design& design) const;
  /// One of each lot that breaks a limit even alone.
  [[nodiscard]] const std::vector<Bid>& refused() const { return refused_; }

  /// The best, some that spend the money otherwise, and the one that peak FLOPS would choose.
  [[nodiscard]] std::vector<size_t> finalists() const;
  /// The designs with one lot more, or for -1 one fewer.
  [[nodiscard]] std::vector<size_t> one_lot_from(size_t design, int change) const;
  /// Of the designs that one more lot would not improve, and that are nearer to the leader than to any other that has
  /// been `tried`, the farthest from it. None if all are close.
  [[nodiscard]] std::optional<size_t> unexplored_near(size_t leader, std::span<const size_t> tried) const;

 private:
  void enumerate(size_t lot, std::vector<uint32_t>& lots);
  [[nodiscard]] std::optional<size_t> one_lot_from(size_t design, size_t lot, int change) const;
  void screen(Trials& trials);
  /// The share of the larger one's nodes, by price, that differs.
  [[nodiscard]] double distance(const Design& a, const Design& b) const;

  const Market& market_;
  const World& world_;
  std::vector<Design> designs_;
  std::map<std::vector<uint32_t>, size_t> indices_;
  std::vector<Bid> refused_;
  /// By lot.
  std::vector<double> prices_;
};

}  // namespace tercel
