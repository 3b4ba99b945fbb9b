#pragma once

#include "sim/studies/procure/ranking.h"

namespace tercel {

// tools/studies/procure/decision.js does the same in a report, from `Prospect` on, and must change with it.

/// Each vector is by prospect, so the last of each is for buying nothing.
struct Decision {
  std::vector<Standing> standings;
  Contest contest;
  /// The share of the draws in which it is best. Those that tie share a draw.
  std::vector<double> chances;
  /// Its mean shortfall from the best prospect of each draw, as a share. It is 1 for a prospect that cannot win.
  std::vector<double> regrets;
  /// The share of the draws in which a contender meets every target in every year.
  std::vector<double> target_chances;
  /// The feasible offers by their regret, with buying nothing if that contends.
  std::vector<size_t> ranking;

  [[nodiscard]] size_t leader() const { return ranking.at(0); }
};

/// One way that things might be.
struct Draw {
  Assumptions assumptions;
  /// By replicate: how far each year moves from the mean toward that replicate's.
  std::vector<double> replicate_weights;
};

/// Draws of every uncertainty, and of how the replicates might have come out, on which prospects are compared.
class Draws {
 public:
  static constexpr int kCount = 400;

  /// It refers to its arguments. The last prospect is the unchanged site's.
  Draws(const Market& market, std::span<const Prospect> prospects, std::span<const Uncertainty> uncertainties,
        Replicates replicates, uint64_t seed);

  /// Ranks the prospects over draws that are centred on `stated`. The uncertainty `held`, if any, keeps its stated
  /// value. If `among` is not empty, only those offers contend.
  [[nodiscard]] Decision decide(const Assumptions& stated, const Uncertainty* held = nullptr,
                                std::span<const size_t> among = {}) const;
  [[nodiscard]] Assumptions drawn(int draw, const Assumptions& stated, const Uncertainty* held = nullptr) const;
  [[nodiscard]] std::vector<Draw> all(const Assumptions& stated) const;

 private:
  [[nodiscard]] Value value_in(int draw, size_t prospect, const Assumptions& assumptions) const;

  const Market& market_;
  std::span<const Prospect> prospects_;
  std::span<const Uncertainty> uncertainties_;
  /// By uncertainty and draw: how far it is along the way to an end of its 80% interval.
  std::vector<std::vector<double>> deviations_;
  /// By draw and replicate.
  std::vector<std::vector<double>> replicate_weights_;
  /// By prospect and draw.
  std::vector<std::vector<Curve>> curves_;
};

}  // namespace tercel
