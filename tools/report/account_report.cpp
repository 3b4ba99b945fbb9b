#include "tools/report/account_report.h"

#include <fmt/core.h>

#include "base/random.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "tools/report/blocks.h"
#include "tools/report/estimates.h"
#include "tools/report/study_blocks.h"

namespace tercel {

std::string page_name_of(const std::string& account) {
  std::string name = lower(account.substr(0, 60));
  std::ranges::replace_if(
      name,
      [](char letter) {
        return !(letter >= 'a' && letter <= 'z') && !(letter >= '0' && letter <= '9') && letter != '-';
      },
      '_');
  return name == account && !name.empty()
             ? name + ".html"
             : fmt::format("{}.{:08x}.html", name.empty() ? "none" : name, stable_hash(0, account) >> 32);
}

double rise_in(const GroupComparison& account) {
  return account[kCharge].change.mean() + account[kUnrunCharge].change.mean();
}

std::string bill_change_text(const GroupComparison& account) {
  const Compared& charge = account[kCharge];
  std::string text = change_text(charge, Unit::kCharge);
  // An account's use varies far more between replicates than its price does.
  if (const Estimate share = charge.shares.estimate();
      charge.change.estimate().is_within_noise() && !share.is_within_noise())
    text = fmt::format("{:+.0f}% ({:+.0f}% to {:+.0f}%)", 100 * share.value, 100 * std::max(share.low, -1.0),
                       100 * share.high);
  const double blocked = account[kUnrun].change.mean();
  return blocked > 0 ? fmt::format("{}, with {} more that never ran", text, counted(significant(blocked, 2), "job"))
                     : text;
}

std::string history_text(const GroupComparison& account) {
  const auto total = [&](Sample Compared::*side) {
    return readable((account[kCharge].*side).recorded() + (account[kUnrunCharge].*side).recorded());
  };
  return total(&Compared::baseline) + " to " + total(&Compared::own);
}

std::string exhaustion_text(const PriceStudy& price, const Sample& seconds, int replicates) {
  if (seconds.count() == 0) return "never";
  const double day = std::max(0.0, seconds.mean()) / 86400;
  const std::string when = price.origin ? format_date(*price.origin + from_seconds(seconds.mean())).substr(0, 10)
                                        : fmt::format("day {}", std::floor(day) + 1);
  return seconds.count() == replicates ? when : fmt::format("{}, in {} of {}", when, seconds.count(), replicates);
}

Report account_report(const Runner& runner, const PriceStudy& price, const std::string& account) {
  const GroupComparison& figures = price.accounts.at(account);
  const auto replicates = static_cast<int>(runner.study().message.replicates());
  Report report(fmt::format("What a new price on {} would mean for {}", price.site, account_text(account)));
  const std::string change = bill_change_text(figures);
  const bool runs_out_sooner = figures[kExhausted].own.count() > figures[kExhausted].baseline.count() ||
                               figures[kExhausted].change.mean() < -3600;
  report.add_answer(change == "same" ? "Your charge would be the same." : "Your charge would change by " + change + ".",
                    fmt::format("That is if one {} cost {} times as much as one {}, and not {} times.{}",
                                price.labels[0], readable(price.recommended), price.labels[1], readable(price.today),
                                runs_out_sooner ? " Your budget would run out sooner." : ""));
  if (price.findings.has(Severity::kStop))
    report.add_warnings({"The study could not recommend a price, so this page is only an illustration."});
  std::vector<Report::Row> rows;
  for (const auto& [figure, label, unit] : std::vector<std::tuple<GroupFigure, std::string, Unit>>{
           {kCharge, "Charge (" + price.currency + ")", Unit::kCharge},
           {kJobs, "Jobs that ran", Unit::kCount},
           {kUnrun, "Jobs that never ran", Unit::kCount},
           {kUnrunHours, "Their node-hours", Unit::kHours},
           {kUnrunCharge, "What those would have cost", Unit::kCharge},
           {kNodeHours, "Node-hours", Unit::kHours},
           {kGpuHours, "GPU-hours", Unit::kHours},
           {kMedianQueued, "Median time queued", Unit::kSeconds},
           {kP95Queued, "95% of jobs queued under", Unit::kSeconds},
           {kPreemptions, "Preemptions", Unit::kCount},
           {kHoursLost, "Node-hours lost in stopped runs", Unit::kHours}}) {
    const Compared& compared = figures.at(figure);
    if (figure != kCharge && compared.baseline.mean() == 0 && compared.own.mean() == 0) continue;
    rows.push_back({label, text_of({compared.baseline.mean()}, unit), text_of({compared.own.mean()}, unit),
                    change_text(compared, unit)});
  }
  if (const Compared& budget = figures[kExhausted]; budget.own.count() + budget.baseline.count() > 0)
    rows.push_back({"Budget runs out", exhaustion_text(price, budget.baseline, replicates),
                    exhaustion_text(price, budget.own, replicates), ""});
  report.add_table({"", "Today", "At the new price", "Change"}, rows);
  if (replays_a_trace(runner))
    report.add_text(
        fmt::format("In the replay of your own history, the cost of all your jobs goes from {} {}; any that fall back "
                    "to a free QOS count as free.",
                    history_text(figures), price.currency));
  if (const double hours = figures[kBothPricedHours].own.mean(); hours > 0) {
    const double ratio = figures[kBothReferenceHours].own.mean() / hours;
    report.add_text(fmt::format(
        "By the models, for those of your jobs that can run on both, an hour of one {} does the work of {} hours of "
        "one {}. So at the new price they would be cheaper on the {}.",
        price.labels[0], readable(ratio), price.labels[1], price.labels.at(ratio > price.recommended ? 0 : 1)));
  }
  report.add_text(
      fmt::format("These are means over {} of {} of {} jobs, with 95% intervals. They assume that {} of all users "
                  "choose where to run as prices change, which nobody has measured.",
                  counted(replicates, "simulation"), readable_seconds(price.at(price.today)["window_s"].own.mean()),
                  replays_a_trace(runner) ? "past" : "synthetic", percent(price.shares[price.assumed].share)));
  return report;
}

}  // namespace tercel
