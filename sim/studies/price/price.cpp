#include "sim/studies/price/price.h"

#include <set>

#include "base/text.h"
#include "sim/studies/evidence.h"
#include "sim/studies/price/price_variants.h"
#include "sim/studies/price/resource_figures.h"

namespace tercel {
namespace {

constexpr int kMostIterations = 8;
/// How near a recovered cost, or an equal revenue, must come.
constexpr double kTolerance = 0.005;
/// A ratio that misses the cost by more does not recover it.
constexpr double kMostMissed = 0.1;

/// Searches for each answer, round by round.
class Pricer {
 public:
  Pricer(LoadedStudy& study, Runner& runner)
      : runner_(runner), question_(std::make_shared<PriceQuestion>(study, runner)), variants_(question_, runner) {
    const PriceCurve::Costing costing = question_->costing();
    result_ = {.site = platform_.name,
               .currency = platform_.tariff.currency,
               .labels = {response_.sides[0].label, response_.sides[1].label},
               .today = question_->today,
               .reference_price = hourly_price(platform_, response_.sides[Response::kReference]),
               .estimates_costs = costing.adds_energy[0] || costing.adds_energy[1]};
    for (const double share : question_->shares) {
      if (share == response_.share) result_.assumed = result_.shares.size();
      result_.shares.push_back({share});
      curves_.emplace_back(costing);
    }
    runner.measure_with([](const Prepared& /*prepared*/) { return std::make_unique<ResourceMeter>(); });
  }

  PriceStudy run() && {
    sweep_ratios();
    recover_costs();
    for (size_t i = 0; i < curves_.size(); ++i) result_.shares[i].ratios = answers_of(curves_[i]);
    note_recovery();
    recommend();
    try_routes();
    for (int i = 0; i < price_.tariffs_size(); ++i) try_candidate(price_.tariffs(i));
    judge();
    return std::move(result_);
  }

 private:
  void keep_point(size_t share, double ratio) {
    const VariantId id = variants_.add_ratio(ratio, result_.shares[share].share, routes_);
    curves_[share].add(runner_, id, ratio);
    if (curves_[share].has(ratio)) result_.shares[share].points[ratio] = compare(runner_, id);
  }

  /// False if it cannot be replayed.
  bool try_ratio(double ratio, const std::string& label) {
    if (!question_->obstacle_to(ratio).empty()) return false;
    variants_.add_ratio(ratio, response_.share, routes_);
    runner_.run(label);
    keep_point(result_.assumed, ratio);
    return curves_[result_.assumed].has(ratio);
  }

  void sweep_ratios() {
    std::set<double> ratios(price_.ratios().begin(), price_.ratios().end());
    if (ratios.empty()) {
      for (const double factor : {0.25, 0.5, 2.0, 4.0}) ratios.insert(significant(factor * result_.today, 3));
      std::erase_if(ratios, [&](double ratio) { return !question_->obstacle_to(ratio).empty(); });
    }
    ratios.insert(result_.today);
    for (const PriceStudy::Share& share : result_.shares) {
      for (const double ratio : ratios) variants_.add_ratio(ratio, share.share, routes_);
    }
    runner_.run("Trying prices");
    for (size_t share = 0; share < result_.shares.size(); ++share) {
      runner_.require(variants_.add_ratio(result_.today, result_.shares[share].share, routes_));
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

  [[nodiscard]] std::array<Ratio, 4> answers_of(const PriceCurve& curve) const {
    return {curve.equal_work(result_.today), curve.cost_recovery(), curve.balanced_queues(),
            curve.energy(result_.today)};
  }

  /// The answer is the ratio that was replayed, and not the curve's.
  void note_recovery() {
    Ratio& ratio = result_.shares[result_.assumed].ratios[config::Price::COST_RECOVERY];
    if (!ratio.exists()) return;
    if (!std::isfinite(recovering_ratio_)) {
      ratio.flag = {Finding::Code::kRatioNotReplayed, Severity::kWarning, {}, {question_->obstacle_to(ratio.value)}};
      return;
    }
    ratio = {ratio.times(recovering_ratio_ / ratio.value)};
    ratio.value = recovering_ratio_;
    const double miss = std::abs(result_.recovered - 1);
    if (!(miss <= kMostMissed)) ratio = {};
    if (!(miss <= 2 * kTolerance))
      ratio.flag = {Finding::Code::kCostPartlyRecovered, Severity::kWarning, {result_.recovered, recovering_ratio_}};
  }

  /// Today's, if there is no other to recommend.
  double choose_ratio() {
    const auto& ratios = result_.ratios();
    Findings& findings = result_.findings;
    const bool falls_back = price_.goal() == config::Price::EQUAL_WORK && !ratios[config::Price::EQUAL_WORK].exists();
    result_.goal = falls_back ? config::Price::COST_RECOVERY : price_.goal();
    if (falls_back) {
      findings.warn(Finding::Code::kGoalHasNoAnswer, {config::Price::EQUAL_WORK, 1});
      findings.note(ratios[config::Price::EQUAL_WORK].flag.value().code);
    }
    const Ratio& ratio = ratios.at(result_.goal);
    if (!ratio.exists())
      findings.add({Finding::Code::kGoalHasNoAnswer, Severity::kStop, {static_cast<double>(result_.goal), 0}});
    if (ratio.flag) findings.add(*ratio.flag);
    if (!ratio.exists()) return result_.today;
    const double rounded = curves_[result_.assumed].has(ratio.value) ? ratio.value : significant(ratio.value, 3);
    const std::string obstacle = question_->obstacle_to(rounded);
    if (obstacle.empty()) return rounded;
    findings.warn(Finding::Code::kCannotDeploy, {}, {obstacle});
    return result_.today;
  }

  void judge() {
    const Comparison& today = result_.at(result_.today);
    const Comparison& recommended = result_.effect;
    Findings& findings = result_.findings;
    const bool turns_on_waits = result_.goal == config::Price::BALANCED_QUEUES;
    const bool turns_on_devices =
        result_.goal == config::Price::COST_RECOVERY ? result_.estimates_costs : !turns_on_waits;
    findings.add(judge_evidence(runner_, runner_.unedited(), today,
                                {.spans_years = true,
                                 .turns_on_waits = turns_on_waits,
                                 .turns_on_devices = turns_on_devices,
                                 .is_about_gpus = question_->is_about_gpus()}));
    if (const double guessed = today["both_guessed_share"].own.mean();
        result_.goal == config::Price::EQUAL_WORK && guessed > 0.5)
      findings.warn(Finding::Code::kApplicationsGuessed, {guessed});
    const bool loses_work = recommended.runs_less();
    if (loses_work) findings.warn(Finding::Code::kPriceLosesWork, {recommended.lost_share()});
    findings.add(judge_replays(
        runner_, loses_work || today.id == recommended.id ? std::vector{&today} : std::vector{&today, &recommended}));
    if (result_.solved.size() < 2) findings.add(question_->other_prices());
    if (result_.finer_lines) findings.warn(Finding::Code::kBilledZero);
  }

  void recommend() {
    result_.recommended = choose_ratio();
    try_ratio(result_.recommended, "Trying the recommendation");
    if (result_.goal == config::Price::EQUAL_WORK && !result_.findings.has(Finding::Code::kCannotDeploy) &&
        !runner_.is_of_first_release())
      result_.solved = solve_equal_work(*question_, runner_);
    const VariantId id = result_.solved.empty() ? variants_.add_ratio(result_.recommended, response_.share, routes_)
                                                : variants_.add_solved(result_.solved);
    runner_.run("Trying the weights");
    runner_.require(id);
    result_.effect = compare(runner_, id);
    result_.accounts = compare_accounts(runner_, id);

    const Prepared prepared = runner_.prepared(runner_.variants()[id]);
    const config::Platform deployed = runner_.scenario_of(runner_.variants()[id]).message.platform();
    result_.lines = slurm_lines(prepared, deployed);
    if (result_.lines.bills_any_zero()) result_.finer_lines = slurm_lines(prepared, deployed, 1000);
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
        {"none", variants_.add_ratio(result_.route_ratio, response_.share, {})}};
    for (size_t i = 0; i < exists.size(); ++i) {
      Routes alone{};
      alone.at(i) = true;
      tried.emplace_back(kRouteNames.at(i), std::nullopt);
      if (exists.at(i) && routes_.at(i))
        tried.back().second = variants_.add_ratio(result_.route_ratio, response_.share, alone);
    }
    tried.emplace_back("together", variants_.add_ratio(result_.route_ratio, response_.share, routes_));
    runner_.run("Trying each route");
    for (const auto& [name, id] : tried)
      result_.routes.push_back({name, id ? std::optional(compare(runner_, *id)) : std::nullopt});
  }

  Comparison replay_candidate(const config::Price::Candidate& candidate, double scale, Routes routes,
                              std::optional<int> replicates) {
    const VariantId id = variants_.add_tariff(candidate, scale, routes, replicates);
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

  Runner& runner_;
  std::shared_ptr<const PriceQuestion> question_;
  PriceVariants variants_;
  const config::Price& price_ = question_->study.message.price();
  const Platform& platform_ = question_->platform;
  const Response& response_ = question_->response;
  const Routes routes_ = variants_.routes();
  /// By share.
  std::vector<PriceCurve> curves_;
  double recovering_ratio_ = NAN;
  PriceStudy result_;
};

}  // namespace

PriceStudy run_price(LoadedStudy& study, Runner& runner) { return Pricer(study, runner).run(); }

}  // namespace tercel
