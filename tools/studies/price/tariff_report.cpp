#include "tools/studies/price/tariff_report.h"

#include <fmt/format.h>

#include "base/text.h"
#include "sim/studies/costs.h"
#include "tools/report/blocks.h"
#include "tools/report/estimates.h"
#include "tools/report/finding_words.h"
#include "tools/studies/price/ratio_report.h"
#include "tools/studies/price/slurm_blocks.h"

namespace tercel {
namespace {

/// By `Price.Goal`.
constexpr std::array kTariffGoalNames{"Equal work", "Cost recovery", "", "Energy"};
constexpr std::array kTariffAims{"the same work costs the same on each kind of GPU, and on each kind of CPU",
                                 "each kind of hardware pays in proportion to what it costs", "",
                                 "each kind of hardware pays in proportion to its energy"};

/// By `SpeedEvidence`.
constexpr std::array kSpeedSources{"your timings",
                                   "jobs that the site ran on both",
                                   "kernel models",
                                   "published runs of the codes",
                                   "published runs of like codes",
                                   "published runs of all codes",
                                   "a rule"};

std::string price_text(double price) { return std::isfinite(price) ? readable(significant(price, 3)) : "none"; }
std::string off_text(double ratio) { return std::isfinite(ratio) ? signed_percent(ratio - 1) : "none"; }

/// An account that has no jobs in the replays' window has a bill all the same.
Change change_of_tariff(const Runner& runner, const TariffStudy& tariff) {
  Change change = change_of_price(runner, tariff.effect);
  for (const auto& [name, account] : change.accounts) change.recorded_bills[name] = {};
  for (size_t i = 0; i < tariff.accounts.size(); ++i) {
    change.recorded_bills[tariff.accounts[i]] = {tariff.today.bills[i], tariff.proposed().bills[i]};
    change.accounts.try_emplace(tariff.accounts[i]);
  }
  return change;
}

std::string unit_name(const TariffStudy::Hardware& hardware) {
  const PriceClass& of = hardware.of;
  return shortened(of.device) + (of.has_gpus ? " GPU" : " core") + shortened(of.name.substr(of.device.size()));
}

class TariffPage {
 public:
  TariffPage(const Runner& runner, const TariffStudy& tariff)
      : runner_(runner),
        tariff_(tariff),
        change_(change_of_tariff(runner, tariff)),
        report_("What to charge: a tariff for " + tariff.site) {}

  Report draw() && {
    if (!add_stops(report_, tariff_.findings, "This study cannot say what to charge.")) add_answer();
    add_warnings(report_, tariff_.findings);
    report_.add_lead_heading("The prices");
    add_prices();
    add_steps();
    report_.add_heading(tariff_.steps.size() > 1 ? "The lines to deploy first" : "The lines to deploy");
    add_slurm_lines(report_, tariff_.steps[0].lines, tariff_.steps.size() > 1 ? std::nullopt : tariff_.finer_lines);
    add_later_lines();
    add_accounts();
    add_basis_of_goal();
    add_goals();
    add_cheaper_ways();
    add_study_basis(report_, runner_, tariff_.findings);
    return std::move(report_);
  }

 private:
  void add_answer() {
    report_.add_answer(
        fmt::format("Under these weights {}{}.", kTariffAims.at(tariff_.goal),
                    tariff_.findings.has(Finding::Code::kGoalMissed) ? ", as nearly as Slurm allows" : ""),
        change_.who_pays_text() + " " + change_.budgets_text());
    report_.add_brief({on_prices(), on_revenue(), on_largest_rise() + waits_text(tariff_.effect["mean_queued_s"]),
                       on_basis() + evidence_text(tariff_.findings), on_goals()});
  }

  [[nodiscard]] std::string on_prices() const {
    std::vector<double> ratios(tariff_.hardware.size());
    for (size_t i = 0; i < ratios.size(); ++i) {
      const double ratio = tariff_.proposed().prices[i] / tariff_.today.prices[i];
      ratios[i] = std::isnan(ratio) ? 1 : ratio;
    }
    std::string text = fmt::format("Give Slurm the weights in billing.conf{}.",
                                   tariff_.steps.size() > 1 ? fmt::format(", in {} steps", tariff_.steps.size()) : "");
    const auto [least, most] = std::ranges::minmax_element(ratios);
    if (ratios.empty() || (*least > 0.995 && *most < 1.005))
      return "Keep today's weights. No price would change by more than 0.5%.";
    for (const auto ratio : {most, least}) {
      const auto i = static_cast<size_t>(ratio - ratios.begin());
      if (ratio == most ? *ratio < 1.005 : *ratio > 0.995) continue;
      text += fmt::format(" An hour of one {} goes {} from {} to {} {}.", unit_name(tariff_.hardware[i]),
                          *ratio > 1 ? "up" : "down", price_text(tariff_.today.prices[i]),
                          price_text(tariff_.proposed().prices[i]), tariff_.currency);
      if (least == most) break;
    }
    return text;
  }

  [[nodiscard]] std::string on_revenue() const {
    const double revenue = tariff_.proposed().revenue;
    const std::string change = off_text(revenue / tariff_.today.revenue);
    return fmt::format("The {} of history would be billed {} {}, which is {} in a year. {}",
                       readable_seconds(3600 * tariff_.history_hours), price_text(revenue), tariff_.currency,
                       price_text(revenue * kHoursInYear / tariff_.history_hours),
                       change == "0%" ? "That is the same as today." : "The change from today is " + change + ".");
  }

  [[nodiscard]] std::string on_largest_rise() const {
    double most = 1;
    for (const auto& [name, bills] : change_.recorded_bills)
      most = bills[0] > 0 ? std::max(most, bills[1] / bills[0]) : most;
    return most > 1.001 ? fmt::format("The largest rise in one account's bill is {}{}. ", off_text(most).substr(1),
                                      tariff_.steps.size() > 1 ? ", after the last step" : "")
                        : "";
  }

  [[nodiscard]] std::string on_basis() const {
    if (tariff_.goal != config::Price::EQUAL_WORK)
      return "The bills are worked out on every job of the history. Costs and power are the site's own where it gives "
             "them, and "
             "otherwise assumed. ";
    const TariffStudy::Hardware* least_known = nullptr;
    const auto width = [](const TariffStudy::Hardware& one) { return one.speed.high / one.speed.low; };
    for (const TariffStudy::Hardware& one : tariff_.hardware) {
      if (one.of.device != one.reference && one.speed.has_interval() &&
          (least_known == nullptr || width(one) > width(*least_known)))
        least_known = &one;
    }
    return "The bills are worked out on every job of the history. " +
           (least_known == nullptr
                ? ""
                : fmt::format("The least certain speed is that of the {}, which does the work of {} of the {}, by {}. ",
                              shortened(least_known->of.device), text_of(least_known->speed, Unit::kRatio),
                              shortened(least_known->reference),
                              kSpeedSources.at(static_cast<size_t>(least_known->evidence))));
  }

  [[nodiscard]] std::string on_goals() const {
    std::string text;
    for (size_t i = 0; i < kTariffGoals.size() && tariff_.accounts.size() > 1; ++i) {
      if (const double moved = distance_between(tariff_.by_goal[i], tariff_.proposed()); moved > 0)
        text += fmt::format("Charging for {} would move {} of the revenue to other accounts. ",
                            lower(kTariffGoalNames.at(kTariffGoals.at(i))), percent(significant(moved, 2)));
    }
    return text + "The study assumes that nobody changes what they ask for when the prices change.";
  }

  void add_prices() {
    std::vector<Report::Row> rows;
    const TariffStudy::Billing& proposed = tariff_.proposed();
    for (size_t i = 0; i < tariff_.hardware.size(); ++i) {
      rows.push_back({unit_name(tariff_.hardware[i]), price_text(tariff_.today.prices[i]),
                      price_text(proposed.prices[i]), off_text(proposed.prices[i] / tariff_.today.prices[i]),
                      off_text(tariff_.today.levels[i]), off_text(proposed.levels[i])});
    }
    report_.add_table({"An hour of one", "Today", "Proposed", "Change", "Off the goal today", "And as proposed"}, rows);
    report_.add_text(
        std::string(
            "Each price is what the site's own jobs pay on average, with the cores and memory that they hold.") +
        (tariff_.goal == config::Price::EQUAL_WORK
             ? " Equal work is measured against the GPU, and the CPU, that jobs held most."
             : ""));
  }

  void add_steps() {
    if (tariff_.steps.size() < 2) return;
    std::vector<Report::Row> rows;
    for (const TariffStudy::Step& step : tariff_.steps) {
      rows.push_back({std::to_string(rows.size() + 1), whole_percent(step.share_of_the_way),
                      percent(significant(step.largest_rise, 3)),
                      step.largest_rise > 0 ? account_text(step.account) : ""});
    }
    report_.add_text(
        fmt::format("Make the change in {} steps, such as one in each allocation period. An account that pays nothing "
                    "before a step is not capped in it.",
                    rows.size()));
    report_.add_table({"Step", "Of the way", "Largest rise", "For"}, rows);
  }

  void add_later_lines() {
    for (size_t i = 1; i < tariff_.steps.size(); ++i) {
      report_.add_text(fmt::format("Step {}:", i + 1));
      if (i + 1 < tariff_.steps.size()) {
        report_.add_code(tariff_.steps[i].lines.lines);
      } else {
        add_slurm_lines(report_, tariff_.steps[i].lines, tariff_.finer_lines);
      }
    }
  }

  void add_basis_of_goal() {
    const bool is_for_equal_work = tariff_.goal == config::Price::EQUAL_WORK;
    std::vector<Report::Row> rows;
    for (const TariffStudy::Hardware& one : tariff_.hardware) {
      Report::Row& row = rows.emplace_back(
          Report::Row{unit_name(one), whole_percent(std::min(1.0, one.of.held_hours / one.of.offered_hours))});
      if (!is_for_equal_work) {
        row.insert(row.end(), {dollars(one.yearly_cost),
                               text_in(Unit::kJoules, one.of.joules * kHoursInYear / tariff_.history_hours)});
      } else if (one.of.device == one.reference || one.of.name != one.of.device) {
        row.insert(row.end(),
                   {one.of.name == one.reference ? "the reference" : "as " + shortened(one.of.device), "", ""});
      } else {
        row.insert(row.end(), {text_of(one.speed, Unit::kRatio) + " of " + shortened(one.reference),
                               kSpeedSources.at(static_cast<size_t>(one.evidence)),
                               off_text(one.spread[0]) + " to " + off_text(one.spread[1])});
      }
    }
    report_.add_heading("What the prices rest on");
    if (!is_for_equal_work) {
      report_.add_text(
          "Each kind pays for its idle time too. Costs and power come from the site's own figures where it gives them, "
          "and otherwise from the assumptions at the end of this page.");
      return report_.add_table({"Hardware", "Held by jobs", "Cost of a year", "Energy of a year"}, rows);
    }
    report_.add_text(fmt::format(
        "Every job of the history was projected on each kind of hardware of its sort. The interval is the models' own, "
        "at 95%. "
        "The last column compares one job's bill there with its bill on the reference, for four in five of the hours: "
        "jobs "
        "differ in shape and in application. No job is compared between CPUs and GPUs, so {}.",
        tariff_.are_gpus_unpriced ? "the two share the revenue as they share the cost, since GPUs have no weight today"
                                  : "the two share the revenue as they do today"));
    report_.add_table({"Hardware", "Held by jobs", "Does the work of", "Mostly from", "One job's bill differs by"},
                      rows);
  }

  void add_goals() {
    Report::Row headings{"An hour of one", "Today"};
    std::vector<const TariffStudy::Billing*> billings{&tariff_.today};
    for (size_t i = 0; i < kTariffGoals.size(); ++i) {
      headings.emplace_back(kTariffGoalNames.at(kTariffGoals.at(i)));
      billings.push_back(&tariff_.by_goal[i]);
    }
    std::vector<Report::Row> prices;
    for (size_t i = 0; i < tariff_.hardware.size(); ++i) {
      Report::Row& row = prices.emplace_back(1, unit_name(tariff_.hardware[i]));
      for (const TariffStudy::Billing* billing : billings) row.push_back(price_text(billing->prices[i]));
    }
    std::vector<Report::Row> distances;
    for (const TariffStudy::Billing* one : billings) {
      Report::Row& row = distances.emplace_back(1, headings[distances.size() + 1]);
      for (const TariffStudy::Billing* other : billings)
        row.push_back(one == other ? "" : blank_or(significant(distance_between(*one, *other), 2), percent));
    }
    report_.add_heading("How far apart the goals are");
    report_.add_text(
        fmt::format("Each goal has a tariff of its own, at the same revenue. Prices are in {}.", tariff_.currency));
    report_.add_table(headings, prices);
    if (tariff_.accounts.size() < 2) return;
    report_.add_text("Between any two of them, this share of the revenue would move from some accounts to others.");
    headings[0] = "";
    report_.add_table(headings, distances);
  }

  void add_cheaper_ways() {
    constexpr double kLeastSaving = 1e-4;
    std::vector<Report::Row> rows;
    for (const CheaperWay& way : tariff_.cheaper_ways) {
      if (way.saving < kLeastSaving) continue;
      rows.push_back(
          {shortened(way.partition),
           way.other_partition.empty() ? "Cut into jobs of one core or GPU, each of whose fractions Slurm drops"
           : way.other_partition == way.partition ? "Ask for other nodes of the partition"
                                                  : "Ask for " + shortened(way.other_partition) +
                                                        (way.is_intended ? ", whose discount is kept from today" : ""),
           percent(significant(way.share_of_revenue, 2)), percent(significant(way.saving, 2))});
    }
    report_.add_heading("Is any way of asking cheaper?");
    report_.add_text(fmt::format(
        "Each job was also billed in every open partition that has the same GPUs or CPUs, and cut into small jobs. {}",
        rows.empty() ? "None would save a twentieth of its bill, or too few to matter."
                     : "These would save a job over a twentieth of its bill."));
    report_.add_table({"Jobs of", "Could", "Their share of the revenue", "Revenue that would be lost"}, rows);
  }

  void add_accounts() {
    report_.add_heading("Who would pay more");
    add_account_changes(report_, change_, true);
    report_.add_heading("Waits and budgets");
    report_.add_text("The jobs were also replayed under both tariffs, which act through fair-share and budgets.");
    add_source_of_jobs(report_, runner_, tariff_.findings);
    add_site_changes(report_, change_);
    add_partition_changes(report_, change_, "By partition");
  }

  const Runner& runner_;
  const TariffStudy& tariff_;
  Change change_;
  Report report_;
};

}  // namespace

Report tariff_report(const Runner& runner, const TariffStudy& tariff) { return TariffPage(runner, tariff).draw(); }

std::string billing_conf(const TariffStudy& tariff) {
  const size_t steps = tariff.steps.size();
  std::string text = billing_conf(
      {fmt::format("{} {}. Read report.html for what that rests on.",
                   steps > 1 ? fmt::format("These weights are step 1 of {}, after the last of which", steps)
                             : "Under these weights",
                   kTariffAims.at(tariff.goal))},
      tariff.findings, tariff.steps[0].lines, steps > 1 ? std::nullopt : tariff.finer_lines);
  for (size_t i = 1; i < steps; ++i) {
    text += conf_comment(fmt::format("Step {}:", i + 1));
    for (const std::string& line : tariff.steps[i].lines.lines) text += conf_comment(line);
  }
  return text;
}

void write_account_pages(const Runner& runner, const TariffStudy& tariff, OutputFolder& folder) {
  const auto add_prices = [&](const std::string& /*account*/, Report& report) {
    std::vector<Report::Row> prices;
    for (size_t i = 0; i < tariff.hardware.size(); ++i)
      prices.push_back(
          {unit_name(tariff.hardware[i]), price_text(tariff.today.prices[i]), price_text(tariff.proposed().prices[i])});
    report.add_table({"An hour of one, with its usual memory", "Today", "Proposed"}, prices);
  };
  write_account_pages(
      change_of_tariff(runner, tariff),
      {.subject = "a new tariff on " + tariff.site,
       .cause =
           fmt::format("That is under weights at which {}{}.", kTariffAims.at(tariff.goal),
                       tariff.steps.size() > 1 ? fmt::format(", after the last of {} steps", tariff.steps.size()) : ""),
       .leads_with_charge = true,
       .findings = tariff.findings,
       .assumption = "They assume that nobody changes what they ask for.",
       .add_more = add_prices},
      folder);
}

}  // namespace tercel
