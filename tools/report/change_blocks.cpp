#include "tools/report/change_blocks.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/timestamp.h"
#include "sim/studies/work_done_meter.h"
#include "tools/report/blocks.h"
#include "tools/report/estimates.h"
#include "tools/report/finding_words.h"

namespace tercel {
namespace {

double hours_lost_by(const GroupComparison& group) {
  return loses_work(group) ? std::fmax(group[kUnrunHours].change.mean(), group[kUnfinishedHours].change.mean()) : 0;
}

std::string lost_text(const GroupComparison& group) {
  const double all = group[kFinishedHours].baseline.mean() + group[kUnfinishedHours].baseline.mean();
  return hours_lost_by(group) > 0 && all > 0 ? percent(significant(hours_lost_by(group) / all, 2)) : "";
}

/// `12 min to 20 min`
std::string from_and_to(const Compared& compared, Unit unit) {
  return text_of({compared.baseline.mean()}, unit) + " to " + text_of({compared.own.mean()}, unit);
}

/// Leaves out each column after the first that says nothing in any row.
void drop_idle_columns(Report::Row& headings, std::vector<Report::Row>& rows) {
  for (auto column = std::ssize(headings); column-- > 1;) {
    const auto says_nothing = [&](const Report::Row& row) {
      return row[column].empty() || row[column] == "same" || row[column] == "none" || row[column] == "never";
    };
    if (!std::ranges::all_of(rows, says_nothing)) continue;
    headings.erase(headings.begin() + column);
    for (Report::Row& row : rows) row.erase(row.begin() + column);
  }
}

}  // namespace

Change::Change(const Runner& its_runner, const Comparison& comparison)
    : runner(its_runner), site(comparison), accounts(compare_accounts(runner, site.id)) {
  const StudyRow row = runner.row(site.id, 0).value_or(StudyRow());
  currency = row.currency();
  hours = runner.unedited().message.platform().pool() ? "processor-hours" : "node-hours";
  if (row.has_origin()) origin.emplace(Duration(row.origin()));
}

std::string Change::exhaustion_text(const Sample& seconds) const {
  if (seconds.count() == 0) return "never";
  const double day = std::max(0.0, seconds.mean()) / 86400;
  const std::string when = origin ? format_date(*origin + from_seconds(seconds.mean())).substr(0, 10)
                                  : fmt::format("day {}", std::floor(day) + 1);
  return seconds.count() == site.replays ? when : fmt::format("{}, in {} of {}", when, seconds.count(), site.replays);
}

std::array<double, 2> Change::costs_of(const std::string& account) const {
  if (const auto own = recorded_bills.find(account); own != recorded_bills.end()) return own->second;
  const GroupComparison& figures = accounts.at(account);
  const auto total = [&](Sample Compared::*side) {
    return (figures[kCharge].*side).mean() + (figures[kUnrunCharge].*side).mean();
  };
  return {total(&Compared::baseline), total(&Compared::own)};
}

double Change::rise_for(const std::string& account) const {
  const auto [from, to] = costs_of(account);
  return to - from;
}

std::array<double, 2> Change::charges_of(const std::string& account) const {
  if (!recorded_bills.empty()) return costs_of(account);
  const Compared& charge = accounts.at(account)[kCharge];
  return {charge.baseline.mean(), charge.own.mean()};
}

std::string Change::bill_change_text(const std::string& account) const {
  const GroupComparison& figures = accounts.at(account);
  const auto [from, to] = charges_of(account);
  const std::string text = recorded_bills.empty() ? change_text(figures[kCharge], Unit::kCharge)
                           : from == to           ? "same"
                           : from > 0             ? signed_percent(to / from - 1)
                                                  : "+" + readable(to);
  const double blocked = figures[kUnrun].change.mean();
  return blocked > 0 ? fmt::format("{}, with {} more that never ran", text, counted(significant(blocked, 2), "job"))
                     : text;
}

bool Change::is_about_bills() const {
  constexpr double kSlight = 0.02;
  double moved = 0;
  for (const auto& [name, account] : accounts) moved += std::abs(rise_for(name));
  return !recorded_bills.empty() || moved > kSlight * site["total_charge"].baseline.mean();
}

std::string Change::who_pays_text() const {
  constexpr double kSlight = 0.001;
  double more = 0;
  double less = 0;
  for (const auto& [name, account] : accounts) {
    const auto [from, to] = costs_of(name);
    more += to > (1 + kSlight) * from ? 1 : 0;
    less += to < (1 - kSlight) * from ? 1 : 0;
  }
  const auto all = static_cast<double>(accounts.size());
  if (all < 2) return "";
  if (more == all || less == all)
    return fmt::format("Every one of the {} accounts would pay {}.", readable(all), more == all ? "more" : "less");
  if (more + less == 0) return "No account's bill would change.";
  return fmt::format("Of {}, {} would pay more and {} less.", counted(all, "account"), readable(more),
                     less > 0 ? readable(less) : "none");
}

std::string Change::budgets_text() const {
  double sooner = 0;
  size_t usually = 0;
  for (const auto& [name, account] : accounts) {
    if (!runs_out_sooner(account)) continue;
    ++sooner;
    usually += 2 * account[kExhausted].own.count() > site.replays ? 1 : 0;
  }
  if (sooner == 0) return "";
  return fmt::format("{}{}{} would run out of budget, or do so sooner than today.",
                     usually > 1 && 2 * usually > accounts.size() ? "Most budgets would run out. " : "",
                     site.replays > 1 ? fmt::format("In one or more of the {} simulated periods, ", site.replays) : "",
                     counted(sooner, "account"));
}

std::string waits_text(const Compared& queued, const std::string& jobs) {
  const Estimate change = queued.change.estimate();
  if (!change.exists()) return "";
  if (change_text(queued, Unit::kSeconds) == "same") return jobs + " would queue exactly as long as they do now.";
  const std::string from = readable_seconds(queued.baseline.mean());
  const std::string to = readable_seconds(queued.own.mean());
  if (change.has_interval() && change.is_within_noise())
    return fmt::format(
        "{} would queue for {} on average in place of {}, which is too small a change to tell from chance.", jobs, to,
        from);
  return fmt::format("{} would queue for {} on average, {} from {}.", jobs, to, change.value > 0 ? "up" : "down", from);
}

std::string page_of_account(const std::string& name) { return "accounts/" + file_name_for(name) + ".html"; }

std::string history_text(const GroupComparison& account) {
  const auto total = [&](Sample Compared::*side) {
    return readable((account[kCharge].*side).recorded() + (account[kUnrunCharge].*side).recorded());
  };
  return total(&Compared::baseline) + " to " + total(&Compared::own);
}

void add_site_changes(Report& report, const Change& change) {
  std::vector<Report::Row> rows;
  const auto add = [&](std::string_view key, const std::string& label, bool even_if_zero) {
    const Comparison::Figure& figure = change.site[key];
    if (figure.own.count() == 0 || (!even_if_zero && figure.own.mean() == 0 && figure.baseline.mean() == 0)) return;
    rows.push_back({label, text_of({figure.baseline.mean()}, figure.unit), text_of({figure.own.mean()}, figure.unit),
                    change_text(figure, figure.unit)});
  };
  add("unfinished_share", "Work that is lost", true);
  add("stopped_node_hours", capitalised(change.hours) + " in stopped runs", false);
  add("mean_queued_s", "Mean time queued", true);
  add("p95_queued_s", "95% of jobs queued under", true);
  add("hours_done", "Work done (" + change.hours + ")", true);
  add("utilisation", "Utilisation", true);
  if (change.recorded_bills.empty()) add("total_charge", "Bills (" + change.currency + ")", true);
  add("energy_j", "Energy", false);
  for (const auto& [key, label] : kAdaptedShares) add(key, std::string(label), false);
  report.add_table({"", change.before, change.after, "Change"}, rows);
}

void add_partition_changes(Report& report, const Change& change, const std::string& folded_title) {
  std::vector<std::pair<std::string, const GroupComparison*>> ranked;
  for (const auto& [key, group] : change.site.groups) {
    if (key.first == StudyRow::Group::PARTITION) ranked.emplace_back(key.second, &group);
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& one) {
    return std::pair(hours_lost_by(*one.second), (*one.second)[kNodeHours].own.mean());
  });
  std::vector<Report::Row> rows;
  for (const auto& [name, figures] : ranked) {
    const GroupComparison& group = *figures;
    rows.push_back({shortened(name), lost_text(group), from_and_to(group[kMeanQueued], Unit::kSeconds),
                    change_text(group[kMeanQueued], Unit::kSeconds), change_text(group[kFinishedHours], Unit::kHours),
                    change_text(group[kCharge], Unit::kCharge), change_text(group[kJobEnergy], Unit::kJoules)});
  }
  Report::Row headings{"Partition", "Work lost", "Mean time queued", "Change", "Work done", "Bills", "Jobs' energy"};
  drop_idle_columns(headings, rows);
  report.add_table(headings, rows, folded_title);
}

void add_account_changes(Report& report, const Change& change, bool has_pages) {
  constexpr size_t kEachEnd = 8;
  constexpr size_t kMostRows = 2000;
  const bool by_bills = change.is_about_bills();
  std::vector<const Accounts::value_type*> ranked;
  for (const auto& account : change.accounts) ranked.push_back(&account);
  std::ranges::stable_sort(ranked, std::greater(), [&](const auto* account) {
    const double more = by_bills ? change.rise_for(account->first) : account->second[kMeanQueued].change.mean();
    return std::pair(hours_lost_by(account->second), std::isnan(more) ? 0 : more);
  });
  const bool has_history =
      by_bills && replays_a_trace(change.runner) && change.site.replays > 1 && change.recorded_bills.empty();
  std::vector<Report::Row> rows;
  std::vector<std::string> pages;
  for (const auto* const one : ranked) {
    const auto& [name, account] = *one;
    if (has_pages) pages.push_back(page_of_account(name));
    rows.push_back(
        {account_text(name), lost_text(account), readable(change.charges_of(name)[0]), change.bill_change_text(name),
         has_history ? history_text(account) : "", change_text(account[kMeanQueued], Unit::kSeconds),
         change_text(account[kFinishedHours], Unit::kHours), change_text(account[kJobEnergy], Unit::kJoules),
         change.exhaustion_text(account[kExhausted].baseline), change.exhaustion_text(account[kExhausted].own)});
  }
  Report::Row headings{"Account",
                       "Work lost",
                       fmt::format("Charge today ({})", change.currency),
                       "Change in charge",
                       "In the history itself",
                       "Change in time queued",
                       "Work done",
                       "Jobs' energy",
                       "Budget runs out today",
                       "Budget runs out after"};
  drop_idle_columns(headings, rows);

  const auto [seconds, unit] = time_unit_for(change.site["mean_queued_s"].own.mean());
  Chart chart{.kind = Chart::Kind::kBars,
              .x_label = "Account",
              .y_label = by_bills ? fmt::format("Change in the cost of all its jobs ({})", change.currency)
                                  : fmt::format("Change in mean time queued ({})", unit),
              .series = {{"Change"}}};
  for (size_t i = 0; i < rows.size(); ++i) {
    if (i >= kEachEnd && i + kEachEnd < rows.size()) continue;
    const auto& [name, account] = *ranked[i];
    const bool is_all_charged = account[kUnrunCharge].change.mean() == 0 && change.recorded_bills.empty();
    chart.categories.push_back(rows[i][0]);
    add_point(chart.series[0], !by_bills        ? account[kMeanQueued].change.estimate().times(1 / seconds)
                               : is_all_charged ? change_of(account[kCharge], Unit::kCharge)
                                                : Estimate{change.rise_for(name)});
  }
  const bool has_budgets = std::ranges::any_of(ranked, [](const auto* one) {
    return one->second[kExhausted].own.count() + one->second[kExhausted].baseline.count() > 0;
  });
  report.add_text(fmt::format("The accounts that are worst off come first.{}{}{} {}",
                              rows.size() > chart.categories.size()
                                  ? fmt::format(" The chart has the first and last {} of {}.", kEachEnd, rows.size())
                                  : "",
                              change.recorded_bills.empty() ? ""
                                                            : " Charges are for the whole history as it ran, billed "
                                                              "under both tariffs. The other figures are from replays.",
                              has_budgets
                                  ? " A date is the mean over the simulated periods in which the budget ran out."
                                  : " No budget runs out.",
                              has_pages ? "Each name links to a page to send to that account, which names no other."
                                        : "accounts.csv has every figure of each account."));
  if (rows.size() > 1 && std::ranges::any_of(chart.series[0].y, [](double y) { return std::abs(y) > 0; }))
    report.add_chart(chart);
  if (rows.size() > kMostRows)
    report.add_text(fmt::format("The table has the first {}; accounts.csv has all.", readable(kMostRows)));
  rows.resize(std::min(rows.size(), kMostRows));
  pages.resize(std::min(pages.size(), kMostRows));
  report.add_long_table(headings, rows, pages);
}

}  // namespace tercel
