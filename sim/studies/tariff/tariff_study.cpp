#include "sim/studies/tariff/tariff_study.h"

#include <fmt/core.h>

#include <numeric>

#include "base/text.h"
#include "platforms/build.h"
#include "platforms/slurm/import.h"
#include "sim/studies/costs.h"
#include "sim/studies/evidence.h"
#include "sim/studies/workload_defaults.h"

namespace tercel {
namespace {

using enum Finding::Code;

constexpr double kFinerScale = 1000;

double sum_of(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

void check_question(const config::Price& price, const config::Scenario& scenario) {
  const FieldPath path("price");
  if (price.goal() == config::Price::BALANCED_QUEUES)
    (path / "goal")
        .fail("queues are balanced between two resources, which `tercel price --template` writes a study for");
  if (price.has_response() || price.has_add() || price.has_routes() || !price.shares().empty() ||
      !price.ratios().empty() || !price.tariffs().empty())
    (path / "whole").fail("of the other fields of `price`, only `goal` goes with a whole tariff");
  const config::Price::Whole& whole = price.whole();
  if (whole.has_yearly_revenue() && whole.has_revenue_multiple())
    (path / "whole").fail("state the revenue in one way only");
  if (whole.has_yearly_revenue() && whole.yearly_revenue() == 0)
    (path / "whole.yearly_revenue").fail("it must be above 0");
  if (whole.revenue_multiple() == 0) (path / "whole.revenue_multiple").fail("it must be above 0");
  if (whole.has_max_rise() && (whole.max_rise() == 0 || whole.max_rise() > 4))
    (path / "whole.max_rise").fail("it is a share above 0, such as 0.2 or 20%");
  if (scenario.platform().pool())
    throw InputError("a pool has no hardware to price; give --site, or a platform with node types");
  if (std::ranges::count(scenario.workload().trace(), "-") > 0)
    throw InputError("a whole tariff reads its trace twice; give a file in place of standard input");
}

class TariffSearch {
 public:
  TariffSearch(const config::Study& study, Runner& runner) : study_(study), runner_(runner) {}

  TariffStudy run() && {
    const double today = sum_of(history_.charges_today);
    const config::Price::Whole& whole = study_.price().whole();
    revenue_ = whole.has_yearly_revenue() ? whole.yearly_revenue() * history_.hours / kHoursInYear
                                          : today * whole.revenue_multiple();
    if (std::ranges::none_of(history_.classes, &PriceClass::held_hours))
      throw InputError("no job of the trace ran on this site, so there is nothing to price");
    if (revenue_ == 0)
      throw InputError("today's tariff bills these jobs nothing; say what it should bring in with --revenue");
    if (constexpr double kLeast = 0.01; revenue_ < kLeast * today) {
      throw InputError(fmt::format(
          "that revenue is under a hundredth of today's {} a year; for a share of today's, write it as 110%",
          readable(significant(today * kHoursInYear / history_.hours, 3))));
    }
    result_ = {.site = history_.today().name,
               .currency = history_.today().tariff.currency,
               .goal = study_.price().goal(),
               .history_hours = history_.hours,
               .are_gpus_unpriced = goals_.are_gpus_unpriced(),
               .accounts = history_.accounts};
    result_.today = billing_under(history_.today());
    result_.today.bills = history_.charges_today;
    result_.today.revenue = today;
    TariffWeights proposal;
    for (const config::Price::Goal goal : kTariffGoals) {
      const TariffWeights weights = solver_.solve(goals_.goal(goal), revenue_, false);
      result_.by_goal.push_back(billing_under(history_.under(weights)));
      if (goal == result_.goal) proposal = weights;
    }
    describe(history_.under(proposal));
    add_steps(proposal);
    replay(proposal);
    judge();
    return std::move(result_);
  }

 private:
  [[nodiscard]] TariffStudy::Billing billing_under(const Platform& platform) const {
    const std::vector<double> bills = history_.bills(platform);
    TariffStudy::Billing billing{sum_of(bills), history_.by_class(bills), goal_.levels(platform, false),
                                 history_.by_account(bills)};
    for (size_t i = 0; i < billing.prices.size(); ++i) billing.prices[i] /= history_.classes[i].held_hours;
    return billing;
  }

  void describe(const Platform& proposed) {
    for (int i = 0; i < std::ssize(history_.classes); ++i) {
      result_.hardware.push_back({history_.classes[i], history_.classes[same_work_.reference_of(i)].name,
                                  same_work_.speed_of(i), same_work_.spread_of(i, proposed), goals_.yearly_costs()[i],
                                  same_work_.evidence_of(i)});
    }
    result_.cheaper_ways = cheaper_ways(history_, proposed, solver_.discounts());
  }

  [[nodiscard]] Variant variant_with(const TariffWeights& weights) const {
    return {.name = "proposed", .edit = [tariff = form_.tariff_with(weights)](LoadedScenario& scenario) {
              *scenario.message.mutable_platform()->mutable_tariff() = tariff;
              scenario.message.mutable_platform()->clear_former_tariff();
            }};
  }

  SlurmLines lines_for(const TariffWeights& weights, double scale = 1) {
    const Variant variant = variant_with(weights);
    return slurm_lines(runner_.prepared(variant), runner_.scenario_of(variant).message.platform(), scale);
  }

  void add_steps(const TariffWeights& proposal) {
    const config::Price::Whole& whole = study_.price().whole();
    for (const TariffStep& step :
         phase_in(proposal, whole.has_max_rise() ? whole.max_rise() : kUnlimited, solver_, history_))
      result_.steps.push_back({step, lines_for(step.weights)});
    const TariffWeights exact = solver_.solve(goal_, revenue_, true);
    exact_levels_ = goal_.levels(history_.under(exact), true);
    bool is_coarse = result_.steps.back().lines.bills_any_zero() || misses(result_.proposed().revenue / revenue_);
    for (size_t i = 0; i < exact_levels_.size(); ++i)
      is_coarse = is_coarse || misses(result_.proposed().levels[i] / exact_levels_[i]);
    if (is_coarse) result_.finer_lines = lines_for(exact, kFinerScale);
  }

  static bool misses(double level) { return std::abs(level - 1) > 0.02; }

  void replay(const TariffWeights& proposal) {
    Variant proposed = variant_with(proposal);
    proposed.baseline = runner_.add({.name = "today"});
    const VariantId id = runner_.add(proposed);
    runner_.run("Replaying both tariffs");
    runner_.require(*proposed.baseline);
    runner_.require(id);
    result_.baseline = compare(runner_, *proposed.baseline);
    result_.effect = compare(runner_, id);
    for (const auto& [name, account] : compare_accounts(runner_, id)) {
      if (runs_out_sooner(account)) result_.accounts_out_of_budget.push_back(name);
    }
  }

  void judge_weights(Findings& findings) const {
    constexpr double kLeastHeld = 0.2;
    const Platform& site = history_.today();
    for (size_t i = 0; i < history_.classes.size(); ++i) {
      const PriceClass& hardware = history_.classes[i];
      if (const double level = result_.proposed().levels[i]; misses(level))
        findings.warn(kGoalMissed, {level - 1, misses(exact_levels_[i]) ? 0.0 : 1.0},
                      {hardware.name, site.partitions[hardware.partition].name});
      if (const double held = hardware.held_hours / hardware.offered_hours;
          held < kLeastHeld && result_.goal != config::Price::EQUAL_WORK)
        findings.warn(kHardlyUsed, {significant(held, 2), held > 0 ? 0.0 : 1.0}, {hardware.name});
    }
    if (const double share = result_.proposed().revenue / revenue_; misses(share))
      findings.warn(kRevenueMissed, {share - 1});
    if (result_.steps.back().lines.zero_jobs > 0) findings.warn(kBilledZero);
    for (const WeightSolver::Discount& discount : solver_.discounts())
      findings.note(kDiscountKept, {discount.factor},
                    {site.partitions[discount.partition].name, site.partitions[discount.of_partition].name});
    for (const std::string& partition : form_.untyped_partitions()) findings.warn(kGpuTypesUnnamed, {}, {partition});
    double saving = 0;
    for (const CheaperWay& way : result_.cheaper_ways) saving += way.is_intended ? 0 : way.saving;
    if (saving > 0.01) findings.warn(kCheaperWay, {significant(saving, 2)});
    const config::Price::Whole& whole = study_.price().whole();
    std::vector<std::string> free;
    for (size_t i = 0; i < result_.accounts.size() && whole.has_max_rise(); ++i) {
      if (result_.today.bills[i] == 0 && result_.proposed().bills[i] > 0) free.push_back(result_.accounts[i]);
    }
    if (!free.empty()) findings.warn(kFreeAccountsCharged, {static_cast<double>(free.size())}, free);
    for (size_t i = 0; i < result_.steps.size() && whole.has_max_rise(); ++i) {
      const TariffStep& step = result_.steps[i];
      if (step.largest_rise <= whole.max_rise() || findings.has(kRiseNotCapped)) continue;
      findings.warn(kRiseNotCapped,
                    {whole.max_rise(), significant(step.largest_rise, 2), static_cast<double>(i + 1),
                     i + 1 == kMostTariffSteps ? 1.0 : 0.0},
                    {step.account});
    }
  }

  void judge() {
    Findings& findings = result_.findings;
    const bool is_for_equal_work = result_.goal == config::Price::EQUAL_WORK;
    findings.add(judge_evidence(runner_, site_, result_.baseline,
                                {.spans_years = true,
                                 .turns_on_devices = !is_for_equal_work || compares_stand_ins(),
                                 .is_about_gpus = std::ranges::any_of(history_.classes, &PriceClass::has_gpus),
                                 .turns_on_bills = true}));
    if (is_for_equal_work && same_work_.guessed_share > 0.5)
      findings.warn(kApplicationsGuessed, {same_work_.guessed_share});
    if (history_.drawn_jobs > 0 && !findings.has(kOriginsDrawn))
      findings.warn(kOriginsDrawn, {static_cast<double>(history_.drawn_jobs)});
    judge_weights(findings);
    if (const std::vector<std::string>& names = result_.accounts_out_of_budget; !names.empty())
      findings.warn(kBudgetsRunOut, {static_cast<double>(names.size())}, names);
    if (result_.effect.runs_less()) findings.warn(kPriceLosesWork, {result_.effect.lost_share()});
    findings.add(judge_replays(runner_, {&result_.baseline}));
  }

  [[nodiscard]] bool compares_stand_ins() const {
    return std::ranges::any_of(result_.hardware, [](const TariffStudy::Hardware& one) {
      return one.of.device != one.reference && (is_stand_in(one.of.device) || is_stand_in(one.reference));
    });
  }

  const config::Study& study_;
  Runner& runner_;
  const LoadedScenario& site_ = runner_.unedited();
  const config::Platform& description_ = site_.message.platform();
  const TariffForm form_{description_,
                         site_.locations.explain([&] { return build_platform(description_, FieldPath("platform")); })};
  BilledHistory history_{site_, form_, runner_};
  const SameWork same_work_{site_, history_, runner_};
  const TariffGoals goals_{description_, study_.costs(), form_, history_, same_work_};
  const TariffGoal goal_ = goals_.goal(study_.price().goal());
  WeightSolver solver_{form_, history_};
  double revenue_ = 0;
  /// Of the best weights, if Slurm dropped no fractions.
  std::vector<double> exact_levels_;
  TariffStudy result_;
};

}  // namespace

double distance_between(const TariffStudy::Billing& one, const TariffStudy::Billing& other) {
  double moved = 0;
  for (size_t i = 0; i < one.bills.size(); ++i)
    moved += std::abs(one.bills[i] / one.revenue - other.bills[i] / other.revenue);
  return moved / 2;
}

TariffStudy run_tariff(LoadedStudy& study, Runner& runner) {
  study.locations.explain([&] {
    check_question(study.message.price(), runner.unedited().message);
    complete(*study.message.mutable_costs(), runner.unedited().message.platform());
  });
  choose_replicates(runner, study.message, 5);
  return TariffSearch(study.message, runner).run();
}

}  // namespace tercel
