#include "tools/report/account_report.h"

#include <fmt/core.h>

#include "base/text.h"
#include "tools/report/blocks.h"
#include "tools/report/estimates.h"

namespace tercel {
namespace {

std::string headline_for(const Change& change, const std::string& account, bool leads_with_charge) {
  const GroupComparison& figures = change.accounts.at(account);
  const std::string bill = change.bill_change_text(account);
  if (leads_with_charge)
    return bill == "same" ? "Your charge would be the same." : "Your charge would change by " + bill + ".";
  if (loses_work(figures)) {
    return fmt::format("{} {} of your work would no longer be done.",
                       readable(significant(figures[kUnfinishedHours].change.mean(), 2)), change.hours);
  }
  const Compared& queued = figures[kMeanQueued];
  const std::string on_bill = bill == "same" ? "" : " Your charge would change by " + bill + ".";
  if (queued.change.estimate().is_within_noise())
    return "Your jobs would queue about as long as they do now." + on_bill;
  return fmt::format("Your jobs would queue for {} on average, in place of {}.{}", readable_seconds(queued.own.mean()),
                     readable_seconds(queued.baseline.mean()), on_bill);
}

std::vector<std::string> cautions_for(const Findings& findings) {
  using enum Finding::Code;
  if (findings.has(Severity::kStop))
    return {"The study could not answer its question, so this page is only an illustration."};
  std::vector<std::string> cautions;
  const auto warns_of = [&](std::initializer_list<Finding::Code> codes) {
    return std::ranges::any_of(findings, [&](const Finding& one) {
      return one.severity == Severity::kWarning && std::ranges::count(codes, one.code) > 0;
    });
  };
  if (warns_of({kSiteFailsBacktest, kBacktestDrifted, kQueuesGrow, kResamplesUnlike, kSiteLearned, kSiteUntested}))
    cautions.emplace_back(
        "The simulation may not match this site's queues, so do not rely on the lengths of the waits.");
  if (warns_of({kApplicationsGuessed, kStandInDevices}))
    cautions.emplace_back(
        "The figures rest on estimates of the hardware's speed or cost, which the intervals here leave out.");
  if (warns_of({kTooFewJobs, kTraceTooShort})) cautions.emplace_back("The figures rest on a short history.");
  return cautions;
}

Report account_report(const Change& change, const AccountPages& pages, const std::string& account) {
  const GroupComparison& figures = change.accounts.at(account);
  Report report(fmt::format("What {} would mean for {}", pages.subject, account_text(account)));
  report.add_answer(headline_for(change, account, pages.leads_with_charge),
                    pages.cause + (runs_out_sooner(figures) ? " Your budget would run out sooner." : ""));
  report.add_warnings(cautions_for(pages.findings));
  const auto [from, to] = change.charges_of(account);
  std::vector<Report::Row> rows{
      {fmt::format("Charge{} ({})", change.recorded_bills.empty() ? "" : " for your whole history", change.currency),
       readable(from), readable(to), change.bill_change_text(account)}};
  for (const auto& [figure, label, unit] : std::vector<std::tuple<GroupFigure, std::string, Unit>>{
           {kJobs, "Jobs that ran", Unit::kCount},
           {kUnrun, "Jobs that never ran", Unit::kCount},
           {kUnrunHours, "Their " + change.hours, Unit::kHours},
           {kUnrunCharge, "What those would have cost", Unit::kCharge},
           {kFinishedHours, "Work done (" + change.hours + ")", Unit::kHours},
           {kNodeHours, capitalised(change.hours) + " held", Unit::kHours},
           {kGpuHours, "GPU-hours", Unit::kHours},
           {kJobEnergy, "Energy", Unit::kJoules},
           {kMeanQueued, "Mean time queued", Unit::kSeconds},
           {kMedianQueued, "Median time queued", Unit::kSeconds},
           {kP95Queued, "95% of jobs queued under", Unit::kSeconds},
           {kPreemptions, "Preemptions", Unit::kCount},
           {kHoursLost, capitalised(change.hours) + " lost in stopped runs", Unit::kHours}}) {
    const Compared& compared = figures.at(figure);
    if (compared.baseline.mean() == 0 && compared.own.mean() == 0) continue;
    if (compared.own.count() + compared.baseline.count() == 0) continue;
    rows.push_back({label, text_of({compared.baseline.mean()}, unit), text_of({compared.own.mean()}, unit),
                    change_text(compared, unit)});
  }
  if (const Compared& budget = figures[kExhausted]; budget.own.count() + budget.baseline.count() > 0)
    rows.push_back(
        {"Budget runs out", change.exhaustion_text(budget.baseline), change.exhaustion_text(budget.own), ""});
  report.add_table({"", change.before, change.after, "Change"}, rows);
  if (replays_a_trace(change.runner) && change.recorded_bills.empty())
    report.add_text(
        fmt::format("In the replay of your own history, the cost of all your jobs goes from {} {}; any that fall back "
                    "to a free QOS count as free.",
                    history_text(figures), change.currency));
  pages.add_more(account, report);
  report.add_text(fmt::format(
      "{} means over {} of {} of {} jobs, with 95% intervals. {}",
      change.recorded_bills.empty() ? "These figures are" : "Apart from charges and prices, these figures are",
      counted(change.site.replays, "simulation"), readable_seconds(change.site["window_s"].own.mean()),
      replays_a_trace(change.runner) ? "past" : "synthetic", pages.assumption));
  return report;
}

}  // namespace

void write_account_pages(const Change& change, const AccountPages& pages, OutputFolder& folder) {
  std::filesystem::create_directories(folder.path() / "accounts");
  for (const auto& [name, account] : change.accounts) {
    OutputFile& page = folder.add(page_of_account(name));
    page.write(account_report(change, pages, name).html());
    page.close();
  }
}

}  // namespace tercel
