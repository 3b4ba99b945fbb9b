#pragma once

#include "sim/studies/comparison.h"
#include "sim/studies/price/equal_work.h"
#include "sim/studies/price/slurm_lines.h"

namespace tercel {

/// The four answers, in the order of `Price.Goal`.
inline constexpr std::array<const char*, 4> kRatioKeys{"equal_work", "cost_recovery", "balanced_queues", "energy"};

struct PriceStudy {
  /// The replays in which one share of the users responds.
  struct Share {
    double share = 0;
    /// By ratio, each against today's.
    std::map<double, Comparison> points;
    std::array<Ratio, 4> ratios;
  };
  struct Route {
    std::string name;
    /// None if the site, or the study, has no such route.
    std::optional<Comparison> effect;
  };
  struct Candidate {
    std::string name;
    double scale = 1;
    Comparison comparison;
    std::map<std::string, GroupComparison> accounts;
    /// No scale was found that brings in today's revenue.
    bool misses_revenue = false;
  };

  std::string site;
  std::string currency;
  /// By side.
  std::array<std::string, 2> labels;
  double today = 0;
  double reference_price = 0;
  /// In rising order. The answers are those of `shares[assumed]`.
  std::vector<Share> shares;
  size_t assumed = 0;

  /// For the priced resource and the reference, at the cost-recovery ratio: the cost of a year, and the rate for a
  /// billed hour. `recovered` is the share of the priced resource's cost that this ratio brings in.
  std::array<double, 2> yearly_costs{NAN, NAN};
  std::array<double, 2> rates{NAN, NAN};
  double recovered = NAN;
  /// Whether either cost is worked out from `costs`, and not given.
  bool estimates_costs = false;

  /// The goal that was met, which is cost recovery if the study's is equal work, and that has no answer.
  config::Price::Goal goal = config::Price::EQUAL_WORK;
  /// The ratio that the rest is for. It is today's if the goal's does not exist, or cannot be deployed.
  double recommended = 0;
  /// For equal work, where the weights had to be solved on the site's jobs.
  std::vector<SolvedPrice> solved;
  /// The recommended tariff against today's.
  Comparison effect;
  std::map<std::string, GroupComparison> accounts;
  SlurmLines lines;
  /// The same lines in finer units, if Slurm's truncation would otherwise bill some jobs zero.
  std::optional<SlurmLines> finer_lines;

  /// The ratio at which each route is tried alone.
  double route_ratio = 0;
  std::vector<Route> routes;
  std::vector<Candidate> candidates;
  /// With a stop, `recommended` is not to be taken as advice.
  Findings findings;

  [[nodiscard]] const std::array<Ratio, 4>& ratios() const { return shares[assumed].ratios; }
  [[nodiscard]] const Comparison& at(double ratio) const { return shares[assumed].points.at(ratio); }
};

/// `study` is the runner's. Its defaults are written into it.
PriceStudy run_price(LoadedStudy& study, Runner& runner);

}  // namespace tercel
