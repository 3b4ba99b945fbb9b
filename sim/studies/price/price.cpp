#include "sim/studies/price/price.h"

#include <fmt/format.h>

#include <numeric>
#include <set>

#include "platforms/build.h"
#include "sim/scenario/projection_settings.h"
#include "sim/studies/price/repricing.h"
#include "sim/studies/price/resource_figures.h"

namespace tercel {
namespace {

/// Which routes are on, by `Route`.
using Routes = std::array<bool, 3>;
constexpr std::array<const char*, 3> kRouteNames{"fair-share", "budgets", "choices"};

constexpr int kMostIterations = 8;
/// How near a recovered cost, or an equal revenue, must come.
constexpr double kTolerance = 0.005;

/// With any added hardware, under today's tariff. Variants share it, since they outlive the search.
struct Site {
  LoadedScenario scenario;
  Platform platform;
};

std::shared_ptr<const Site> site_of(const LoadedStudy& study, const Runner& runner) {
  const auto add = [&](LoadedScenario& scenario) {
    apply_edit(study.message.price().add(), FieldPath("price.add"), study, scenario);
  };
  const LoadedScenario scenario = runner.scenario_of({.edit = add});
  return std::make_shared<Site>(Site{scenario, scenario.locations.explain([&] {
                                       return build_platform(scenario.message.platform(), FieldPath("platform"));
                                     })});
}

class Pricer {
 public:
  Pricer(LoadedStudy& study, Runner& runner)
      : study_(study),
        price_(*study.message.mutable_price()),
        runner_(runner),
        site_(site_of(study, runner)),
        routes_{price_.routes().fair_share(), price_.routes().budgets(), price_.routes().choices()} {
    study.locations.explain([&] { validate(); });
    runner.measure_with([](const Prepared& /*prepared*/) { return std::make_unique<ResourceMeter>(); });
  }

  PriceStudy run() && {
    sweep_ratios();
    recover_costs();
    for (size_t i = 0; i < curves_.size(); ++i) answer(curves_[i], result_.shares[i].ratios);
    note_recovery();
    recommend();
    try_routes();
    for (int i = 0; i < price_.tariffs_size(); ++i) try_candidate(price_.tariffs(i));
    return std::move(result_);
  }

 private:
  void validate() {
    const FieldPath path("price");
    config::Response& response = *price_.mutable_response();
    if (!response.has_priced() && !response.has_reference())
      (path / "response").blame([&] { choose_resources(platform_, response); });
    response_ = build_response(response, path / "response", platform_);
    for (const auto& [field, resource] :
         {std::pair("priced", &response.priced()), {"reference", &response.reference()}}) {
      if (resource->has_annual_cost_usd() && resource->annual_cost_usd() == 0)
        (path / "response" / field / "annual_cost_usd").fail("a yearly cost must be above 0");
    }
    find_used_partitions(response);
    complete(*study_.message.mutable_costs(), site_->scenario.message.platform());
    result_ = {.site = platform_.name,
               .currency = platform_.tariff.currency,
               .labels = {response_.sides[0].label, response_.sides[1].label},
               .today = significant(price_ratio(platform_, response_), 6),
               .reference_price = hourly_price(platform_, response_.sides[Response::kReference])};
    if (!std::isfinite(result_.today) || result_.today == 0)
      (path / "response")
          .fail("today's tariff charges nothing for one of the two resources; give it a rate to start from");
    if (std::ranges::count(price_.ratios(), 0.0) > 0) (path / "ratios").fail("a ratio must be above 0");
    for (int i = 0; i < price_.tariffs_size(); ++i) {
      if (price_.tariffs(i).name().empty()) (path / "tariffs").element("", i).fail("a tariff needs a `name`");
      for (const config::Multiplier& multiplier : price_.tariffs(i).tariff().multipliers()) {
        if (multiplier.has_when() || multiplier.has_by_time() ||
            find_named(platform_.tariff.multipliers, multiplier.name()) >= 0)
          continue;
        (path / "tariffs" / price_.tariffs(i).name())
            .fail("today's tariff has no multiplier " + in_quotes(multiplier.name()) +
                  ", so this one would apply to every job; give it a `when { qos: ... }`");
      }
    }
    std::set<double> shares(price_.shares().begin(), price_.shares().end());
    if (shares.empty()) shares = {0, std::min(1.0, 2 * response_.share)};
    if (*shares.rbegin() > 1) (path / "shares").fail("a share is at most 1");
    if (response.rule() == config::Response::STAY_PUT) shares.clear();
    shares.insert(response_.share);
    for (const double share : shares) {
      if (share == response_.share) result_.assumed = result_.shares.size();
      result_.shares.push_back({share});
      curves_.emplace_back(costing());
    }
  }

  /// A resource's price is that of the partition in which most of it is used.
  void find_used_partitions(config::Response& response) {
    constexpr double kLeastShare = 0.05;
    const Prepared today = runner_.prepared({.edit = [&](LoadedScenario& scenario) { scenario = site_->scenario; }});
    const Jobs& jobs = today.projected.jobs;
    std::array<std::vector<double>, 2> hours{std::vector<double>(platform_.partitions.size()),
                                             std::vector<double>(platform_.partitions.size())};
    for (const Request& request : jobs.requests.jobs) {
      if (request.first_option == request.end_option) continue;
      const Shape& shape = jobs.requests.shape_of(request.first_option);
      if (const auto side = response_.side_of(shape, platform_.node_type_indices[shape.eligible.first()]))
        hours.at(*side)[shape.partition] +=
            response_.sides.at(*side).units_of(shape, platform_.type_of(shape.eligible.first())) *
            in_hours(jobs.records[request.first_option].runtime);
    }
    for (const int side : {0, 1}) {
      config::Resource& resource =
          side == Response::kPriced ? *response.mutable_priced() : *response.mutable_reference();
      const auto most = std::ranges::max_element(hours.at(side));
      if (!resource.partitions().empty() || *most == 0) continue;
      resource.add_partitions(platform_.partitions[most - hours.at(side).begin()].name);
      for (const int partition : response_.sides.at(side).partitions) {
        if (platform_.partitions[partition].name != resource.partitions(0))
          resource.add_partitions(platform_.partitions[partition].name);
      }
    }
    response_ = build_response(response, FieldPath("price.response"), platform_);
    const std::vector<double>& priced = hours[Response::kPriced];
    used_ = {response_.sides[Response::kPriced].partitions[0]};
    for (size_t i = 0; i < priced.size(); ++i) {
      if (priced[i] > kLeastShare * std::accumulate(priced.begin(), priced.end(), 0.0))
        used_.push_back(static_cast<int>(i));
    }
  }

  [[nodiscard]] std::string obstacle_to(double ratio) const {
    return obstacle_to_price(platform_, site_->scenario.message.platform(), response_.sides[Response::kPriced],
                             ratio / result_.today, used_);
  }

  PriceCurve::Costing costing() {
    const config::Costs& costs = study_.message.costs();
    const config::Platform& site = site_->scenario.message.platform();
    PriceCurve::Costing costing{.costs = costs};
    for (const int side : {0, 1}) {
      const config::Resource& given =
          side == Response::kPriced ? price_.response().priced() : price_.response().reference();
      costing.yearly_costs.at(side) = given.annual_cost_usd();
      if (given.has_annual_cost_usd()) continue;
      result_.estimates_costs = costing.adds_energy.at(side) = true;
      for (int i = 0; i < site.node_types_size(); ++i) {
        const config::NodeType& type = site.node_types(i);
        if (!response_.sides.at(side).node_types[i]) continue;
        const double price = price_of(type, site, costs);
        costing.yearly_costs.at(side) +=
            type.count() * share_of_node(response_.sides.at(side), platform_.node_types[i]) *
            ((price + type.nics() * costs.network_per_nic()) / annuity_of(costs) + yearly_upkeep(type, price, costs));
      }
    }
    return costing;
  }

  [[nodiscard]] Variant variant_of(std::string name, double ratio, double share, Routes routes,
                                   const std::function<void(config::Platform&)>& change_tariff) const {
    std::vector<std::string> on;
    for (size_t i = 0; i < routes.size(); ++i) {
      if (routes.at(i)) on.emplace_back(kRouteNames.at(i));
    }
    const std::string routes_text = on.empty()                   ? "none"
                                    : on.size() == routes.size() ? "all"
                                                                 : fmt::format("{}", fmt::join(on, " and "));
    if (routes != routes_) name += ", routes: " + routes_text;
    const auto edit = [site = site_, response = price_.response(), share, routes,
                       change_tariff](LoadedScenario& scenario) {
      scenario = site->scenario;
      config::Response& users = *scenario.message.mutable_projection()->mutable_response() = response;
      users.set_share(share);
      config::Platform& platform = *scenario.message.mutable_platform();
      config::FormerTariff former;
      *former.mutable_tariff() = platform.tariff();
      former.set_for_fair_share(!routes[0]);
      former.set_for_budgets(!routes[1]);
      former.set_for_choices(!routes[2]);
      change_tariff(platform);
      *platform.mutable_former_tariff() = former;
    };
    return {name,
            {{"price_ratio", std::isfinite(ratio) ? fmt::format("{}", ratio) : ""},
             {"responding_share", fmt::format("{}", share)},
             {"routes", routes_text}},
            edit};
  }

  VariantId add_ratio(double ratio, double share, Routes routes) {
    const auto change = [today = site_, priced = response_.sides[Response::kPriced], factor = ratio / result_.today,
                         obstacle = obstacle_to(ratio)](config::Platform& site) {
      if (!obstacle.empty()) throw InputError(obstacle);
      reprice(today->platform, priced, factor, *site.mutable_tariff());
    };
    Variant variant =
        variant_of(fmt::format("ratio {}, {:g}% respond", ratio, 100 * share), ratio, share, routes, change);
    if (ratio != result_.today) variant.baseline = add_ratio(result_.today, share, routes_);
    return runner_.add(std::move(variant));
  }

  void keep_point(size_t share, double ratio) {
    const VariantId id = add_ratio(ratio, result_.shares[share].share, routes_);
    curves_[share].add(runner_, id, ratio);
    if (curves_[share].has(ratio)) result_.shares[share].points[ratio] = compare(runner_, id);
  }

  /// False if it cannot be replayed.
  bool try_ratio(double ratio, const std::string& label) {
    if (!obstacle_to(ratio).empty()) return false;
    add_ratio(ratio, response_.share, routes_);
    runner_.run(label);
    keep_point(result_.assumed, ratio);
    return curves_[result_.assumed].has(ratio);
  }

  void sweep_ratios() {
    std::set<double> ratios(price_.ratios().begin(), price_.ratios().end());
    if (ratios.empty()) {
      for (const double factor : {0.25, 0.5, 2.0, 4.0}) ratios.insert(significant(factor * result_.today, 3));
      std::erase_if(ratios, [&](double ratio) { return !obstacle_to(ratio).empty(); });
    }
    ratios.insert(result_.today);
    for (const PriceStudy::Share& share : result_.shares) {
      for (const double ratio : ratios) add_ratio(ratio, share.share, routes_);
    }
    runner_.run("Trying prices");
    for (size_t share = 0; share < result_.shares.size(); ++share) {
      runner_.require(add_ratio(result_.today, result_.shares[share].share, routes_));
      for (const double ratio : ratios) keep_point(share, ratio);
      curves_[share].close_range();
    }
  }

  void recover_costs() {
    const PriceCurve& curve = curves_[result_.assumed];
    for (int i = 0; i < kMostIterations && !(std::abs(result_.recovered - 1) <= kTolerance); ++i) {
      const double ratio = significant(curve.cost_recovery().value, 4);
      if (!std::isfinite(ratio) || (i > 0 && curve.has(ratio)) || !try_ratio(ratio, "Recovering costs")) return;
      const double recovered =
          ratio * curve.recovering_rate(ratio, Response::kReference) / curve.recovering_rate(ratio, Response::kPriced);
      if (std::abs(recovered - 1) >= std::abs(result_.recovered - 1)) continue;
      recovering_ratio_ = ratio;
      result_.recovered = recovered;
      result_.yearly_costs = {curve.yearly_cost(ratio, 0), curve.yearly_cost(ratio, 1)};
      result_.rates = {ratio * curve.recovering_rate(ratio, Response::kReference),
                       curve.recovering_rate(ratio, Response::kReference)};
    }
  }

  void answer(const PriceCurve& curve, std::array<Ratio, 4>& ratios) const {
    ratios = {curve.equal_work(result_.today), curve.cost_recovery(), curve.balanced_queues(),
              curve.energy(result_.today)};
  }

  /// The answer is the ratio that was replayed, and not the curve's.
  void note_recovery() {
    Ratio& ratio = result_.shares[result_.assumed].ratios[config::Price::COST_RECOVERY];
    if (!ratio.exists()) return;
    if (!std::isfinite(recovering_ratio_)) {
      ratio.flag = "it could not be replayed: " + obstacle_to(ratio.value);
      return;
    }
    ratio = {ratio.times(recovering_ratio_ / ratio.value)};
    ratio.value = recovering_ratio_;
    if (!(std::abs(result_.recovered - 1) <= 2 * kTolerance))
      ratio.flag = "no price was found that recovers the cost, as demand moves with it; this one recovers " +
                   percent(result_.recovered);
  }

  void recommend() {
    result_.goal = result_.ratios().at(price_.goal()).exists() ? price_.goal() : config::Price::COST_RECOVERY;
    const Ratio& ratio = result_.ratios().at(result_.goal);
    if (!ratio.exists()) throw InputError("no ratio can be recommended, since " + ratio.flag);
    const bool is_tried = curves_[result_.assumed].has(ratio.value);
    result_.recommended = is_tried ? ratio.value : significant(ratio.value, 3);
    result_.obstacle = obstacle_to(result_.recommended);
    if (!result_.obstacle.empty()) result_.recommended = result_.today;
    try_ratio(result_.recommended, "Trying the recommendation");
    const VariantId id = add_ratio(result_.recommended, response_.share, routes_);
    runner_.require(id);
    result_.accounts = compare_accounts(runner_, id);

    const Prepared prepared = runner_.prepared(runner_.variants()[id]);
    const config::Platform deployed = runner_.scenario_of(runner_.variants()[id]).message.platform();
    result_.origin = prepared.trace.origin;
    result_.lines = slurm_lines(prepared, deployed);
    if (result_.lines.zero_jobs > 0 || !result_.lines.zero_partitions.empty())
      result_.finer_lines = slurm_lines(prepared, deployed, 1000);
  }

  void try_routes() {
    const auto& points = result_.shares[result_.assumed].points;
    // A change that is too small would show only noise.
    result_.route_ratio =
        std::abs(std::log(result_.recommended / result_.today)) > 0.1 ? result_.recommended : points.rbegin()->first;
    const auto counts_charge = [&](const auto& rule) {
      return rule.measure >= 0 && platform_.measures[rule.measure].kind >= Measure::Kind::kBilling;
    };
    const Routes exists{
        platform_.scheduler.is_by_priority() && platform_.priority.fair_share > 0,
        std::ranges::any_of(platform_.budgets, counts_charge) || std::ranges::any_of(platform_.limits, counts_charge),
        response_.share > 0};
    std::vector<std::pair<std::string, std::optional<VariantId>>> tried{
        {"none", add_ratio(result_.route_ratio, response_.share, {})}};
    for (size_t i = 0; i < exists.size(); ++i) {
      Routes alone{};
      alone.at(i) = true;
      tried.emplace_back(kRouteNames.at(i), std::nullopt);
      if (exists.at(i) && routes_.at(i)) tried.back().second = add_ratio(result_.route_ratio, response_.share, alone);
    }
    tried.emplace_back("together", add_ratio(result_.route_ratio, response_.share, routes_));
    runner_.run("Trying each route");
    for (const auto& [name, id] : tried)
      result_.routes.push_back({name, id ? std::optional(compare(runner_, *id)) : std::nullopt});
  }

  Comparison replay_candidate(const config::Price::Candidate& candidate, double scale, Routes routes,
                              std::optional<int> replicates) {
    std::function<void(config::Platform&)> change = [candidate, scale](config::Platform& site) {
      adopt(candidate, scale, *site.mutable_tariff());
    };
    double ratio = NAN;
    try {
      config::Platform site = site_->scenario.message.platform();
      change(site);
      ratio = significant(price_ratio(build_platform(site, FieldPath("platform")), response_), 6);
    } catch (const FieldError& error) {
      // Its path is within a tariff that the user never saw whole.
      change = [&study = study_, name = candidate.name(), cause = error.cause()](config::Platform& /*site*/) {
        study.locations.explain([&] { (FieldPath("price.tariffs") / name).fail(cause); });
      };
    }
    Variant variant =
        variant_of(fmt::format("{} x {}", candidate.name(), scale), ratio, response_.share, routes, change);
    variant.values.emplace_back("tariff", candidate.name());
    variant.baseline = add_ratio(result_.today, response_.share, routes_);
    variant.replicates = replicates;
    if (replicates) variant.name += ", to scale it";
    const VariantId id = runner_.add(std::move(variant));
    runner_.run("Trying " + printable(candidate.name()));
    return compare(runner_, id);
  }

  void try_candidate(const config::Price::Candidate& candidate) {
    constexpr int kMostRescalings = 3;
    const auto shortfall = [](const Comparison& comparison) {
      const Compared& revenue = comparison["total_charge"];
      return revenue.own.mean() > 0 ? revenue.baseline.mean() / revenue.own.mean() : 1;
    };
    PriceStudy::Candidate tried{candidate.name()};
    // With the routes off, a tariff of any size leaves the schedule as it is.
    if (candidate.equal_revenue()) {
      const Comparison unscaled = replay_candidate(candidate, 1, {}, 1);
      if (unscaled.replays == 0) return;
      tried.scale = significant(shortfall(unscaled), 4);
    }
    for (int i = 0;; ++i) {
      tried.comparison = replay_candidate(candidate, tried.scale, routes_, std::nullopt);
      if (!candidate.equal_revenue() || i == kMostRescalings ||
          std::abs(shortfall(tried.comparison) - 1) <= 2 * kTolerance)
        break;
      tried.scale = significant(tried.scale * shortfall(tried.comparison), 4);
    }
    tried.misses_revenue = candidate.equal_revenue() &&
                           std::abs(tried.comparison["total_charge"].relative_change().value) > 2 * kTolerance;
    tried.accounts = compare_accounts(runner_, tried.comparison.id);
    result_.candidates.push_back(std::move(tried));
  }

  LoadedStudy& study_;
  config::Price& price_;
  Runner& runner_;
  std::shared_ptr<const Site> site_;
  const Platform& platform_ = site_->platform;
  Routes routes_;
  Response response_;
  /// The partitions in which much of the priced resource is used.
  std::vector<int> used_;
  /// By share.
  std::vector<PriceCurve> curves_;
  double recovering_ratio_ = NAN;
  PriceStudy result_;
};

}  // namespace

void choose_resources(const Platform& platform, config::Response& response) {
  const bool by_node = has_cpu_nodes(platform);
  const auto is_other = [&](const NodeType& type) { return !has_same_hardware(type, platform.node_types[0]); };
  const auto last = std::find_if(platform.node_types.rbegin(), platform.node_types.rend(), is_other);
  for (const NodeType& type : platform.node_types) {
    const bool is_priced =
        by_node ? type.capacity[kGpus] > 0 : last != platform.node_types.rend() && has_same_hardware(type, *last);
    if (is_priced) response.mutable_priced()->add_node_types(type.name);
    if (by_node ? type.accelerators.empty() : !is_other(type)) response.mutable_reference()->add_node_types(type.name);
  }
  if (!response.has_priced())
    throw InputError("the site has no GPU nodes beside others; name a `priced` and a `reference` resource");
  if (by_node) {
    response.mutable_priced()->set_label("GPU node");
    response.mutable_reference()->set_label("CPU node");
  } else {
    response.mutable_priced()->set_per(config::Resource::DEVICE);
    response.mutable_reference()->set_per(config::Resource::DEVICE);
  }
}

PriceStudy run_price(LoadedStudy& study, Runner& runner) { return Pricer(study, runner).run(); }

}  // namespace tercel
