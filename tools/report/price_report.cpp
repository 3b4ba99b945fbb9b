#include "tools/report/price_report.h"

#include <fmt/format.h>

#include "base/text.h"
#include "sim/studies/evidence.h"
#include "sim/studies/price/resource_figures.h"
#include "tools/report/account_report.h"
#include "tools/report/blocks.h"
#include "tools/report/estimates.h"
#include "tools/report/finding_words.h"
#include "tools/report/study_blocks.h"

namespace tercel {
namespace {

constexpr std::array kGoalNames{"Equal work", "Cost recovery", "Balanced queues", "Energy"};
constexpr std::array kGoalAims{"the same work costs the same on both", "each recovers its own cost",
                               "jobs wait as long for both", "each pays for its own energy"};
constexpr std::array kRuleTexts{"take whichever is cheaper", "stay put", "take whichever will finish sooner",
                                "weigh the charge against the time to finish"};

class PricePage {
 public:
  PricePage(const Runner& runner, const PriceStudy& price)
      : runner_(runner),
        price_(price),
        study_(runner.study().message),
        today_(price.at(price.today)),
        recommended_(price.at(price.recommended)),
        report_(fmt::format("Tercel price study: {} against {} on {}", price.labels[0], price.labels[1], price.site)) {}

  Report draw() && {
    add_answer();
    add_warnings(report_, price_.findings);
    add_ratios();
    report_.add_list(conditions());
    add_source_of_jobs(report_, runner_, price_.findings);
    add_curves();
    add_routes();
    add_shares();
    add_accounts();
    add_candidates();
    add_lines();
    add_study_basis(report_, runner_, price_.findings);
    return std::move(report_);
  }

 private:
  void add_answer() {
    if (add_stops(report_, price_.findings, "This study cannot say what to charge.")) return;
    const Ratio& ratio = price_.ratios().at(price_.goal);
    std::string headline = fmt::format("One {} should cost {} times as much as one {}, so that {}.", price_.labels[0],
                                       readable(ratio.value), price_.labels[1], kGoalAims.at(price_.goal));
    if (price_.findings.has(Finding::Code::kCannotDeploy)) headline += " But that cannot be deployed.";
    report_.add_answer(headline,
                       fmt::format("{}{} {} times as much{}.",
                                   ratio.has_interval() ? "The 95% interval is " + interval_text(ratio) + ". " : "",
                                   study_.price().has_add() ? "Under today's tariff it would cost" : "Today it costs",
                                   readable(price_.today),
                                   ratio.low <= price_.today && price_.today <= ratio.high
                                       ? ", which is within that interval, so nothing here calls for a change"
                                       : ""));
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

  [[nodiscard]] std::vector<std::string> conditions() const {
    std::vector<std::string> items;
    if (price_.recommended != price_.today) {
      const auto change = [&](const char* key, Unit unit) { return change_text(recommended_[key], unit); };
      items.push_back(fmt::format("At {}: revenue {}; {} waits {}; {} waits {}.", readable(price_.recommended),
                                  change("total_charge", Unit::kCharge), price_.labels[0],
                                  change("priced_queued_s", Unit::kSeconds), price_.labels[1],
                                  change("reference_queued_s", Unit::kSeconds)));
    }
    const double share = price_.shares[price_.assumed].share;
    items.push_back(
        share == 0
            ? "Assumed: no user moves when the price changes."
            : fmt::format(
                  "Assumed: {} of the users {}, if their code is ported and fits. Nobody has measured that share.",
                  percent(share), kRuleTexts.at(study_.price().response().rule())));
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
    constexpr size_t kEachEnd = 8;
    constexpr size_t kMostRows = 2000;
    std::vector<const Accounts::value_type*> ranked;
    for (const auto& account : price_.accounts) ranked.push_back(&account);
    std::ranges::stable_sort(ranked, std::greater(), [](const auto* account) { return rise_in(account->second); });
    Chart chart{.kind = Chart::Kind::kBars,
                .x_label = "Account",
                .y_label = fmt::format("Change in the cost of all its jobs ({})", price_.currency),
                .series = {{"Change"}}};
    std::vector<Report::Row> ends;
    std::vector<Report::Row> all;
    const auto replicates = static_cast<int>(study_.replicates());
    const bool has_history = replays_a_trace(runner_) && replicates > 1;
    const bool has_budgets = today_["budgets_run_out"].own.mean() + recommended_["budgets_run_out"].own.mean() > 0;
    for (size_t i = 0; i < ranked.size(); ++i) {
      const auto& [name, account] = *ranked[i];
      Report::Row row{account_text(name), readable(account[kCharge].baseline.mean()), bill_change_text(account),
                      change_text(account[kMeanQueued], Unit::kSeconds)};
      if (has_history) row.insert(row.begin() + 3, history_text(account));
      if (has_budgets)
        row.insert(row.end(), {exhaustion_text(price_, account[kExhausted].baseline, replicates),
                               exhaustion_text(price_, account[kExhausted].own, replicates)});
      if (i < kMostRows) all.push_back(row);
      if (i >= kEachEnd && i + kEachEnd < ranked.size()) continue;
      ends.push_back(row);
      chart.categories.push_back(row[0]);
      add_point(chart.series[0], account[kUnrunCharge].change.mean() == 0 ? account[kCharge].change.estimate()
                                                                          : Estimate{rise_in(account)});
    }
    Report::Row headings{"Account", fmt::format("Charge today ({})", price_.currency), "Change in charge",
                         "Change in time queued"};
    if (has_history) headings.insert(headings.begin() + 3, "In the history itself");
    if (has_budgets) headings.insert(headings.end(), {"Budget runs out today", "And at the new price"});
    report_.add_heading("Who would pay more, and who less");
    report_.add_text(fmt::format(
        "At a ratio of {}, largest rise first.{} The folder accounts/ has a page to send to each, which names no "
        "other.{}",
        readable(price_.recommended),
        all.size() > ends.size()
            ? fmt::format(" These are the first and last {} of {} accounts.", kEachEnd, ranked.size())
            : "",
        has_budgets ? " A date is the mean over the replicates in which the budget ran out." : " No budget runs out."));
    if (ranked.size() > 1 && std::ranges::any_of(chart.series[0].y, std::identity())) report_.add_chart(chart);
    report_.add_table(headings, ends);
    if (all.size() > ends.size()) report_.add_table(headings, all, counted(static_cast<double>(all.size()), "account"));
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
                   fmt::format("{} {:+.0f}%", account_text(name), 100 * account[kCharge].relative_change().value)};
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
    const SlurmLines& lines = price_.lines;
    const auto fidelity = [](const SlurmLines& some) {
      return some.error < 5e-4 ? "They give the study's bills."
                               : "Slurm's bills would differ from the study's by " + percent(some.error) + " in all.";
    };
    report_.add_heading("The lines to deploy");
    report_.add_text(
        fmt::format("For a ratio of {}, add each weight to its partition's line in slurm.conf; they are also in "
                    "billing.conf. Usage factors stay as they are. {}",
                    readable(price_.recommended), fidelity(lines)));
    report_.add_code(lines.lines);
    std::vector<std::string> inexact;
    for (const auto& [partition, ratio] : lines.inexact_partitions)
      inexact.push_back(fmt::format("{} times in {}", readable(ratio), partition));
    if (!inexact.empty())
      report_.add_text(
          fmt::format("Warning: a partition has one set of weights for all its nodes, so a job that takes all of some "
                      "node would be billed {}.",
                      fmt::join(inexact, ", ")));
    if (!price_.finer_lines) return;
    report_.add_text(
        fmt::format("Warning: Slurm drops the fraction of a job's billing, so {} of the trace would be billed zero{}. "
                    "Fair-share still counts them. These weights are {} times as large; multiply limits and budgets on "
                    "billing by the same. {}",
                    counted(lines.zero_jobs, "job"),
                    lines.zero_partitions.empty()
                        ? ""
                        : fmt::format(", as would any one-core job in {}", fmt::join(lines.zero_partitions, ", ")),
                    readable(price_.finer_lines->scale), fidelity(*price_.finer_lines)));
    report_.add_code(price_.finer_lines->lines);
  }

  const Runner& runner_;
  const PriceStudy& price_;
  const config::Study& study_;
  const Comparison& today_;
  const Comparison& recommended_;
  Report report_;
};

}  // namespace

Report price_report(const Runner& runner, const PriceStudy& price) { return PricePage(runner, price).draw(); }

}  // namespace tercel
