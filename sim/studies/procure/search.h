#pragma once

#include "sim/studies/procure/ranking.h"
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
    bool meets_demand = false;
    double headroom = NAN;
    /// The mean over the work of the logarithm of what it could do over what is asked.
    double log_capacity = 0;
  };

  explicit Search(const Trials& trials);

  /// Feasible ones come first, and the best of those first.
  [[nodiscard]] const std::vector<Design>& designs() const { return designs_; }
  [[nodiscard]] Bid bid_of(const Design& design) const;
  [[nodiscard]] std::optional<size_t> find(const std::vector<uint32_t>& lots) const;
  /// One of each lot that breaks a limit even alone.
  [[nodiscard]] const std::vector<Bid>& refused() const { return refused_; }

  /// Replays the screen's best designs and then, round by round, designs near the best so far. Returns the best of
  /// those, and the design that peak FLOPS would choose. These replays use seeds of their own, so that the study's
  /// seeds can score the finalists fairly.
  [[nodiscard]] std::vector<size_t> finalists(Trials& trials) const;

 private:
  /// The screen's best, and some that spend the money otherwise.
  [[nodiscard]] std::vector<size_t> first_to_replay() const;
  [[nodiscard]] std::vector<size_t> next_to_replay(size_t leader, const Standing& standing, int round,
                                                   std::span<const size_t> tried) const;
  /// The designs with one lot more, or for -1 one fewer.
  [[nodiscard]] std::vector<size_t> one_lot_from(size_t design, int change) const;
  /// An untried design from the widest gap around the leader: the farthest from it, among those that are nearer to it
  /// than to any other `tried` design and that one more lot would not improve. None if all of those are close to it.
  [[nodiscard]] std::optional<size_t> unexplored_near(size_t leader, std::span<const size_t> tried) const;
  void bound_lots(const Trials& trials);
  /// `room` is the share of the lots' bounds that is left.
  void enumerate(size_t lot, std::vector<uint32_t>& lots, double room);
  void screen(const Trials& trials);
  /// The share of the larger one's nodes, by price, that differs.
  [[nodiscard]] double distance(const Design& a, const Design& b) const;

  const Market* market_;
  Assumptions stated_;
  std::vector<Design> designs_;
  std::map<std::vector<uint32_t>, size_t> indices_;
  std::vector<Bid> refused_;
  /// By lot.
  std::vector<double> prices_;
  /// By lot: a count that could do several times all the work that the lot can take. It is empty unless the objective
  /// is least cost.
  std::vector<double> bounds_;
};

}  // namespace tercel
