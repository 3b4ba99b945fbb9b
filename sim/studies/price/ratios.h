#pragma once

#include <map>

#include "sim/studies/costs.h"
#include "sim/studies/runner.h"
#include "sim/studies/statistics.h"

namespace tercel {

/// One answer to "what ratio is right?".
struct Ratio : Estimate {
  /// Why it is missing, or is not what its name says.
  std::optional<Finding> flag;
};

/// What the replays at several ratios, with one share of responding users, say of each answer.
class PriceCurve {
 public:
  /// `yearly_costs` is by side, and leaves out energy where it `adds_energy`.
  struct Costing {
    std::array<double, 2> yearly_costs{};
    std::array<bool, 2> adds_energy{};
    config::Costs costs;
  };

  explicit PriceCurve(Costing costing) : costing_(std::move(costing)) {}

  /// A variant that failed is left out.
  void add(const Runner& runner, VariantId id, double ratio);
  /// The ratios that it has so far are the range in which queues are to be balanced.
  void close_range() { range_ = {points_.begin()->first, points_.rbegin()->first}; }
  [[nodiscard]] bool has(double ratio) const { return points_.contains(ratio); }

  /// These require a ratio that it has.
  [[nodiscard]] Ratio equal_work(double ratio) const;
  [[nodiscard]] Ratio energy(double ratio) const;
  [[nodiscard]] double yearly_cost(double ratio, int side, Selection some = {}) const;
  /// Money for a billed hour that recovers the side's cost, given the demand at this ratio.
  [[nodiscard]] double recovering_rate(double ratio, int side, Selection some = {}) const;

  /// These interpolate between the ratios, by their logarithms.
  [[nodiscard]] Ratio cost_recovery() const;
  [[nodiscard]] Ratio balanced_queues() const;

 private:
  /// By key, and then by replicate.
  using Point = std::map<std::string, std::vector<double>, std::less<>>;

  [[nodiscard]] double total(double ratio, std::string_view key, Selection some) const;
  [[nodiscard]] double total(double ratio, int side, const std::string& key, Selection some) const;
  /// Where `excess` first falls to zero as the ratio rises; none if it never does.
  [[nodiscard]] std::optional<double> crossing(const std::function<double(double)>& excess) const;

  Costing costing_;
  std::map<double, Point> points_;
  std::pair<double, double> range_;
  int replicates_ = 0;
  Replicates kind_ = Replicates::kGenerated;
};

}  // namespace tercel
