#include "tools/studies/price/ratio_report.h"

#include <fmt/format.h>

#include "base/text.h"
#include "sim/studies/evidence.h"
#include "sim/studies/price/resource_figures.h"
#include "tools/report/blocks.h"
#include "tools/report/estimates.h"
#include "tools/report/finding_words.h"
#include "tools/studies/price/slurm_blocks.h"

namespace tercel {
namespace {

constexpr std::array kGoalNames{"Equal work", "Cost recovery", "Balanced queues", "Energy"};
constexpr std::array kGoalAims{"the same work costs the same on both", "each recovers its own cost",
                               "jobs wait as long for both", "each pays for its own energy"};
constexpr std::array kRuleTexts{"take whichever is cheaper", "stay put", "take whichever will finish sooner",
                                "weigh the charge against the time to finish"};

/// `one GPU node costs 4 times as much as one CPU node`, with a ratio for each kind if they were solved apart.
std::string ratio_clause(const PriceStudy& price, const std::string& verb) {
  if (price.solved.size() < 2)
    return fmt::format("one {} {} {} times as much as one {}", price.labels[0], verb, readable(price.recommended),
                       price.labels[1]);
  std::string text;
  for (const SolvedPrice& kind : price.solved) {
    text += text.empty() ? fmt::format("one {} {} {} times as much as one {}", kind.label, verb, readable(kind.ratio),
                                       price.labels[1])
                         : fmt::format(" and one {} {} times", kind.label, readable(kind.ratio));
  }
  return text;
}

class PricePage {
 public:
  PricePage(const Runner& runner, const PriceStudy& price)
      : runner_(runner),
        price_(price),
        study_(runner.study().message),
        today_(price.at(price.today)),
        recommended_(price.effect),
        change_(change_of_price(runner, price.effect)),
        report_(fmt::format("What to charge: {} against {} on {}", price.labels[0], price.labels[1], price.site)) {}

  Report draw() && {
    if (!add_stops(report_, price_.findings, "This study cannot say what to charge.")) {
      report_.add_answer(headline(), changes() ? change_.who_pays_text() + " " + change_.budgets_text() : "");
      report_.add_brief(
          {on_price(), on_bills(), on_users(), on_interval() + evidence_text(price_.findings), on_goals()});
    }
    add_warnings(report_, price_.findings);
    report_.add_lead_heading("The price for each goal");
    add_ratios();
    add_solved();
    report_.add_list(conditions());
    add_source_of_jobs(report_, runner_, price_.findings);
    add_accounts();
    add_lines();
    add_curves();
    add_routes();
    add_shares();
    add_candidates();
    add_study_basis(report_, runner_, price_.findings);
    return std::move(report_);
  }

 private:
  [[nodiscard]] bool changes() const { return price_.recommended != price_.today || !price_.solved.empty(); }

  [[nodiscard]] std::string headline() const {
    if (price_.solved.size() > 1)
      return fmt::format("For the same work to cost the same, {}.", ratio_clause(price_, "should cost"));
    return fmt::format("One {} should cost {} times as much as one {}, so that {}.{}", price_.labels[0],
                       readable(price_.ratios().at(price_.goal).value), price_.labels[1], kGoalAims.at(price_.goal),
                       price_.findings.has(Finding::Code::kCannotDeploy) ? " But that cannot be deployed." : "");
  }

  [[nodiscard]] std::string on_price() const {
    if (!changes()) return "Keep today's prices.";
    if (price_.solved.size() > 1) return "Give Slurm the weights in billing.conf, which are also on this page.";
    const std::string today =
        fmt::format("{} one {} {} {} times as much.", study_.price().has_add() ? "Under today's tariff" : "Today",
                    price_.labels[0], study_.price().has_add() ? "would cost" : "costs", readable(price_.today));
    if (const Ratio& ratio = price_.ratios().at(price_.goal); ratio.low <= price_.today && price_.today <= ratio.high)
      return today + " That is within the 95% interval, so nothing here calls for a change.";
    return fmt::format(
        "Charge {} {} an hour for one {}, and keep one {} at {}. {} The lines for Slurm are in billing.conf.",
        readable(price_.recommended * price_.reference_price), price_.currency, price_.labels[0], price_.labels[1],
        readable(price_.reference_price), today);
  }

  [[nodiscard]] std::string on_bills() const {
    const Compared& bills = recommended_["total_charge"];
    if (!changes()) return "";
    std::string text = fmt::format("The total of all bills changes by {}.", change_text(bills, Unit::kCharge));
    if (const Estimate rise = bills.relative_change();
        std::abs(rise.value) > 0.01 && !change_of(bills, Unit::kCharge).is_within_noise())
      text += fmt::format(" To keep that total as it is, {} every price by about {}.", rise.value > 0 ? "cut" : "raise",
                          whole_percent(std::abs(1 / (1 + rise.value) - 1)));
    return text;
  }

  [[nodiscard]] std::string on_users() const {
    if (!changes()) return "";
    return waits_text(recommended_["priced_queued_s"], "Work on the " + price_.labels[0] + "s") + " " +
           waits_text(recommended_["reference_queued_s"], "Work on the " + price_.labels[1] + "s");
  }

  [[nodiscard]] std::string on_interval() const {
    const Ratio& ratio = price_.ratios().at(price_.goal);
    return ratio.has_interval() && price_.solved.size() < 2 ? "The 95% interval is " + interval_text(ratio) + " times. "
                                                            : "";
  }

  [[nodiscard]] std::string on_goals() const {
    std::vector<std::string> others;
    for (size_t goal = 0; goal < kGoalAims.size(); ++goal) {
      if (const Ratio& ratio = price_.ratios().at(goal); ratio.exists() && goal != static_cast<size_t>(price_.goal))
        others.push_back(fmt::format("{} times so that {}", readable(ratio.value), kGoalAims.at(goal)));
    }
    const double share = price_.shares[price_.assumed].share;
    return (others.empty() ? "" : fmt::format("Another goal gives another price: {}. ", fmt::join(others, ", and "))) +
           (share == 0 ? "The study assumes that no user moves when the price changes."
                       : fmt::format("The study assumes that {} of the users {}, if their code can move. Nobody has "
                                     "measured that share.",
                                     percent(share), kRuleTexts.at(study_.price().response().rule())));
  }

  [[nodiscard]] std::string spread_by_account() const {
    std::vector<double> ratios;
    for (const auto& [name, account] : price_.accounts) {
      if (const double hours = account[kBothPricedHours].own.mean(); hours > 0)
        ratios.push_back(account[kBothReferenceHours].own.mean() / hours);
    }
    if (ratios.size() < 2) return "";
    if (ratios.size() < 10)
      return fmt::format("{} to {} by account", readable(std::ranges::min(ratios)), readable(std::ranges::max(ratios)));
    return fmt::format("{} to {} for four in five of {}", readable(*quantile(ratios, 0.1)),
                       readable(*quantile(ratios, 0.9)), counted(static_cast<double>(ratios.size()), "account"));
  }

  void add_ratios() {
    const bool has_record = replays_a_trace(runner_) && study_.replicates() > 1;
    std::array<std::string, 4> remarks{spread_by_account(), "", "of mean waits, weighted by hours",
                                       "joules for a billed hour, idle included"};
    if (std::isfinite(price_.rates[0]))
      remarks[1] = fmt::format("{} and {} an hour", dollars(price_.rates[0]), dollars(price_.rates[1]));
    std::vector<Report::Row> rows;
    for (size_t i = 0; i < remarks.size(); ++i) {
      const Ratio& ratio = price_.ratios().at(i);
      rows.push_back({kGoalNames.at(i), text_of({ratio.value}, Unit::kRatio), interval_text(ratio),
                      ratio.flag ? text_of(*ratio.flag) : remarks.at(i)});
      if (has_record) rows.back().insert(rows.back().end() - 1, text_of({ratio.recorded}, Unit::kRatio));
    }
    Report::Row headings{"Goal", "Price ratio", "95% interval", "Remark"};
    if (has_record) headings.insert(headings.end() - 1, "On the recorded trace");
    report_.add_table(headings, rows);
  }

  void add_solved() {
    std::vector<Report::Row> rows;
    for (const SolvedPrice& kind : price_.solved) {
      rows.push_back({kind.label, readable(kind.ratio), readable(kind.whole_node_ratio),
                      fmt::format("{} to {}", signed_percent(kind.spread[0] - 1), signed_percent(kind.spread[1] - 1))});
    }
    if (rows.empty()) return;
    report_.add_text(fmt::format(
        "The weights are solved on the jobs that the site runs, which need not hold a whole node's share of cores and "
        "memory. "
        "Over all of them the same work costs what it does on one {}. The last column says how far it is from that for "
        "four in five of their hours, by their shapes and applications.",
        price_.labels[1]));
    report_.add_table({"Priced", "Ratio for the site's jobs", "Ratio for whole nodes", "One job's bill differs by"},
                      rows);
  }

  [[nodiscard]] std::vector<std::string> conditions() const {
    std::vector<std::string> items;
    if (const double both = today_["both_reference_hours"].own.mean(); both > 0) {
      const double guessed = today_["both_guessed_share"].own.mean();
      items.push_back(fmt::format(
          "Equal work is the models' speed-up, in billed hours, for the jobs that can run on both; on the {} they "
          "would take {}.{}{}",
          price_.labels[1], counted(both, "hour"),
          price_.ratios()[config::Price::EQUAL_WORK].has_interval() ? " Its interval includes the models' error." : "",
          guessed > 0 ? " For " + percent(guessed) + " of those hours the application is unknown, or a guess." : ""));
    }
    if (std::isfinite(price_.yearly_costs[0])) {
      items.push_back(fmt::format("Cost recovery takes yearly costs of {} and {}{}", dollars(price_.yearly_costs[0]),
                                  dollars(price_.yearly_costs[1]),
                                  price_.estimates_costs
                                      ? ", estimated from assumed prices; give each resource's `annual_cost_usd`."
                                      : ", as given."));
    }
    return items;
  }

  void add_curve(const std::string& key, const std::string& label, double factor) {
    Chart chart = chart_against_price(label);
    for (const int side : {0, 1}) {
      Chart::Series& series =
          chart.series.emplace_back(Chart::Series{.name = price_.labels.at(side), .is_joined = true});
      for (const auto& [ratio, point] : price_.shares[price_.assumed].points) {
        series.x.push_back(ratio);
        const Comparison::Figure& figure = point[kSidePrefixes.at(side) + key];
        add_point(series, figure.unit == Unit::kShare ? in_percent(figure.own.estimate())
                                                      : figure.own.estimate().times(factor));
      }
    }
    report_.add_chart(chart);
  }

  [[nodiscard]] Chart chart_against_price(const std::string& y_label) const {
    Chart chart{.kind = Chart::Kind::kPoints,
                .x_label = fmt::format("Price of one {} over that of one {}", price_.labels[0], price_.labels[1]),
                .y_label = y_label,
                .marks = {{price_.today, "today"}},
                .is_logarithmic = true};
    if (price_.recommended != price_.today) chart.marks.push_back({price_.recommended, "new price"});
    return chart;
  }

  void add_curves() {
    report_.add_heading("Waits, utilisation and revenue against price");
    report_.add_text(
        fmt::format("One {} stays at {} {} an hour. In the mean time queued, each job counts by its hours.",
                    price_.labels[1], readable(price_.reference_price), price_.currency));
    const auto [seconds, unit] =
        time_unit_for(std::max(today_["priced_queued_s"].own.mean(), today_["reference_queued_s"].own.mean()));
    add_curve("queued_s", "Mean time queued (" + unit + ")", 1 / seconds);
    add_curve("utilisation", "Utilisation (%)", 100);
    add_curve("revenue", fmt::format("Revenue ({})", price_.currency), 1);
    std::vector<const Comparison*> points;
    for (const auto& [ratio, point] : price_.shares[price_.assumed].points) points.push_back(&point);
    std::vector<std::string> doubts = texts_of(judge_replays(runner_, points));
    for (const auto& [ratio, point] : price_.shares[price_.assumed].points) {
      if (const double more = point["jobs_billed_zero"].change.mean(); more > 0)
        doubts.push_back(
            fmt::format("At {}, Slurm's truncation bills {} more zero than today, which lowers the revenue.",
                        readable(ratio), counted(significant(more, 2), "job")));
    }
    report_.add_list(doubts);
  }

  [[nodiscard]] Report::Row effects_of(const std::string& name, const Comparison& effect) const {
    return {name, change_text(effect["total_charge"], Unit::kCharge), change_text(effect["priced_hours"], Unit::kHours),
            change_text(effect["priced_queued_s"], Unit::kSeconds),
            change_text(effect["reference_queued_s"], Unit::kSeconds)};
  }
  [[nodiscard]] Report::Row effect_headings(const std::string& first) const {
    return {first, "Revenue", price_.labels[0] + " hours", price_.labels[0] + " waits", price_.labels[1] + " waits"};
  }

  void add_routes() {
    report_.add_heading("How the price reaches the schedule");
    report_.add_text(
        fmt::format("Changes from today at a ratio of {}, when the new price acts by one route and the others keep to "
                    "today's. With none, only the bill changes.",
                    readable(price_.route_ratio)));
    std::vector<Report::Row> rows;
    std::vector<std::string> absent;
    for (const PriceStudy::Route& route : price_.routes) {
      if (route.effect) rows.push_back(effects_of(route.name, *route.effect));
      if (!route.effect) absent.push_back(route.name);
    }
    report_.add_table(effect_headings("Route"), rows);
    if (!absent.empty())
      report_.add_text(fmt::format("Off in this study, or not described for this site: {}.", fmt::join(absent, ", ")));
  }

  void add_shares() {
    if (price_.shares.size() < 2) return;
    report_.add_heading("If more users respond, or fewer");
    report_.add_text(
        "The price ratio that meets each goal, by the share of users who choose where to run as prices change.");
    Chart chart = chart_against_price(price_.labels[0] + " utilisation (%)");
    std::vector<Report::Row> rows;
    for (const PriceStudy::Share& share : price_.shares) {
      Report::Row& row = rows.emplace_back(Report::Row{percent(share.share)});
      for (const Ratio& ratio : share.ratios)
        row.push_back(text_of({ratio.value}, Unit::kRatio) +
                      (ratio.exists() && ratio.flag ? ". " + text_of(*ratio.flag) : ""));
      Chart::Series& series =
          chart.series.emplace_back(Chart::Series{.name = percent(share.share) + " respond", .is_joined = true});
      for (const auto& [ratio, point] : share.points) {
        series.x.push_back(ratio);
        add_point(series, in_percent(point["priced_utilisation"].own.estimate()));
      }
    }
    report_.add_table({"Users who respond (assumed)", kGoalNames[0], kGoalNames[1], kGoalNames[2], kGoalNames[3]},
                      rows);
    report_.add_chart(chart);
  }

  void add_accounts() {
    report_.add_heading("Who would pay more, and who less");
    add_site_changes(report_, change_);
    add_partition_changes(report_, change_, "By partition");
    add_account_changes(report_, change_, true);
  }

  void add_candidates() {
    std::vector<Report::Row> rows;
    for (const PriceStudy::Candidate& candidate : price_.candidates) {
      if (candidate.comparison.replays == 0) continue;
      double shifted = 0;
      std::pair<double, std::string> worst;
      for (const auto& [name, account] : candidate.accounts) {
        shifted += std::max(0.0, account[kCharge].change.mean());
        if (account[kCharge].change.mean() > worst.first)
          worst = {account[kCharge].change.mean(),
                   account_text(name) + " " + signed_percent(account[kCharge].relative_change().value)};
      }
      Report::Row& row =
          rows.emplace_back(effects_of(fmt::format("{} x {}{}", candidate.name, candidate.scale,
                                                   candidate.misses_revenue ? ", which misses equal revenue" : ""),
                                       candidate.comparison));
      row.insert(row.end(), {percent(shifted / today_["total_charge"].own.mean()), worst.second});
    }
    if (rows.empty()) return;
    Report::Row headings = effect_headings("Tariff, and its scale");
    headings.insert(headings.end(), {"Rises, over revenue", "Largest rise"});
    report_.add_heading("Other tariffs");
    report_.add_text(
        "Changes from today's. \"Rises\" adds up what the accounts that pay more would pay more. No user shifts their "
        "hours for an off-peak rate.");
    report_.add_table(headings, rows);
  }

  void add_lines() {
    report_.add_heading("The lines to deploy");
    add_slurm_lines(report_, price_.lines, price_.finer_lines);
  }

  const Runner& runner_;
  const PriceStudy& price_;
  const config::Study& study_;
  const Comparison& today_;
  const Comparison& recommended_;
  Change change_;
  Report report_;
};

}  // namespace

Change change_of_price(const Runner& runner, const Comparison& effect) {
  Change change(runner, effect);
  change.before = "Today";
  change.after = "At the new price";
  return change;
}

void write_account_pages(const Runner& runner, const PriceStudy& price, OutputFolder& folder) {
  const auto add_speed = [&](const std::string& account, Report& report) {
    const GroupComparison& figures = price.accounts.at(account);
    const double hours = figures[kBothPricedHours].own.mean();
    if (!(hours > 0)) return;
    const double ratio = figures[kBothReferenceHours].own.mean() / hours;
    report.add_text(fmt::format(
        "By the models, for those of your jobs that can run on both, an hour of one {} does the work of {} hours of "
        "one {}. So at the new price they would be cheaper on the {}.",
        price.labels[0], readable(ratio), price.labels[1], price.labels.at(ratio > price.recommended ? 0 : 1)));
  };
  write_account_pages(
      change_of_price(runner, price.effect),
      {.subject = "a new price on " + price.site,
       .cause = fmt::format("That is if {}, and not {} times.", ratio_clause(price, "cost"), readable(price.today)),
       .leads_with_charge = true,
       .findings = price.findings,
       .assumption = fmt::format(
           "They assume that {} of all users choose where to run as prices change, which nobody has measured.",
           percent(price.shares[price.assumed].share)),
       .add_more = add_speed},
      folder);
}

std::string billing_conf(const PriceStudy& price) {
  std::vector<std::string> remarks{
      fmt::format("These weights make {}; today it is {}.", ratio_clause(price, "cost"), readable(price.today))};
  if (const Ratio& ratio = price.ratios().at(price.goal); ratio.exists() && price.solved.size() < 2) {
    remarks.push_back(
        fmt::format("The answer for {} is {}{}. Read report.html for what it rests on.",
                    config::Price::Goal_Name(price.goal), readable(ratio.value),
                    ratio.has_interval() ? " (95% interval " + interval_text(ratio) + ")" : ", without an interval"));
  }
  return billing_conf(remarks, price.findings, price.lines, price.finer_lines);
}

Report price_report(const Runner& runner, const PriceStudy& price) { return PricePage(runner, price).draw(); }

}  // namespace tercel
