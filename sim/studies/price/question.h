#pragma once

#include "sim/studies/price/ratios.h"

namespace tercel {

/// What a price study asks, validated: two resources on a site, and what each costs today.
class PriceQuestion {
 public:
  /// It writes the study's defaults in.
  PriceQuestion(LoadedStudy& study, Runner& runner);

  /// Why the site's tariff cannot be given this ratio; empty if it can.
  [[nodiscard]] std::string obstacle_to(double ratio) const;
  [[nodiscard]] bool is_about_gpus() const {
    return std::ranges::any_of(response.sides, [](const PricedResource& side) { return side.resource == kGpus; });
  }
  [[nodiscard]] PriceCurve::Costing costing() const;
  /// Warns of node types in a resource whose price is not the one that its ratio is quoted for.
  [[nodiscard]] Findings other_prices() const;

  const LoadedStudy& study;
  /// With any added hardware, under today's tariff.
  const LoadedScenario site;
  const Platform platform;
  Response response;
  double today = 0;
  /// Of users who respond, in rising order. The response's own is among them.
  std::vector<double> shares;

 private:
  void read_resources(config::Response& given, Runner& runner);
  void find_used_partitions(config::Response& given, Runner& runner);
  void check_tariffs() const;
  void choose_shares();

  /// The partitions in which much of the priced resource is used.
  std::vector<int> used_;
};

/// Chooses what to price when the study does not say: GPU nodes against CPU nodes or, if all nodes have accelerators,
/// the last kind of device against the first.
void choose_resources(const Platform& platform, config::Response& response);

}  // namespace tercel
