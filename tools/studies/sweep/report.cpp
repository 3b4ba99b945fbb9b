#include "tools/studies/sweep/report.h"

#include <fmt/format.h>

#include "base/text.h"
#include "tools/report/blocks.h"
#include "tools/report/change_blocks.h"
#include "tools/report/estimates.h"
#include "tools/report/finding_words.h"

namespace tercel {
namespace {

// These bound the page's size. The CSV files have everything.
constexpr size_t kMostVariants = 60;
constexpr size_t kMostContests = 3;
constexpr size_t kMostPartitions = 6;
constexpr size_t kMostInDetail = 4;

/// What to divide a metric of up to `most` by for a chart, and the name of the result's unit, if the metric's own lacks
/// it.
std::pair<double, std::string> axis_unit_of(Unit unit, double most) {
  switch (unit) {
    case Unit::kSeconds:
      return {time_unit_for(most).seconds, time_unit_for(most).name};
    case Unit::kShare:
      return {0.01, "%"};
    case Unit::kJoules:
      return {3.6e6, "kWh"};
    case Unit::kKilograms:
      return {1, "kg"};
    case Unit::kCharge:
      return {1, "in the tariff's unit"};
    case Unit::kMoney:
      return {1, "in the energy price's currency"};
    default:
      return {1, ""};
  }
}

/// An account that loses work is among the losers, whatever its waits.
Report::Row gains_and_losses(const std::string& variant, const Accounts& accounts) {
  enum Outcome { kWaitsLess, kWaitsLonger, kLosesWork, kWithinNoise };
  std::array<double, 4> counts{};
  std::tuple<double, double, std::string> worst{0, 0, "none"};
  for (const auto& [name, account] : accounts) {
    const Compared& queued = account[kMeanQueued];
    const Estimate change = queued.change.estimate();
    const bool is_noise = !change.exists() || change.value == 0 || (change.has_interval() && change.is_within_noise());
    const Outcome outcome = loses_work(account) ? kLosesWork
                            : is_noise          ? kWithinNoise
                            : change.value > 0  ? kWaitsLonger
                                                : kWaitsLess;
    ++counts.at(outcome);
    if (outcome == kLosesWork) {
      const double hours = std::fmax(account[kUnrunHours].change.mean(), account[kUnfinishedHours].change.mean());
      const double jobs = account[kUnrun].change.mean();
      worst = std::max(
          worst, {hours, 0,
                  account_text(name) + (jobs > 0 ? ": " + counted(significant(jobs, 2), "job") + " more never ran"
                                                 : ": " + counted(significant(hours, 2), "node-hour") + " lost")});
    } else if (outcome == kWaitsLonger) {
      worst = std::max(worst, {0, change.value,
                               fmt::format("{}: {} to {}", account_text(name), readable_seconds(queued.baseline.mean()),
                                           readable_seconds(queued.own.mean()))});
    }
  }
  Report::Row row{variant};
  std::ranges::transform(counts, std::back_inserter(row), readable);
  row.push_back(std::get<std::string>(worst));
  return row;
}

std::string change_in(const Sweep& sweep, const Comparison& comparison, const Compared& figure, Unit unit) {
  if (sweep.incomparable.contains(comparison.id)) return "cannot be given";
  return comparison.id == comparison.baseline ? "baseline" : change_text(figure, unit);
}

class SweepPage {
 public:
  SweepPage(const Runner& runner, const Sweep& sweep)
      : runner_(runner),
        sweep_(sweep),
        key_(runner.study().message.compare()),
        report_(title_of(runner.study().message, "Variants of one scenario, compared")) {
    for (const Comparison& comparison : sweep.comparisons) {
      if (comparison.replays > 0) ran_.push_back(&comparison);
    }
    shown_ = std::span(ran_).first(std::min(ran_.size(), kMostVariants));
  }

  Report draw() && {
    if (!add_stops(report_, sweep_.findings, "This study cannot say which variant is best.")) {
      for (const Sweep::Contest& contest :
           std::span(sweep_.contests).first(std::min(sweep_.contests.size(), kMostContests)))
        add_answer(contest);
      add_brief();
    }
    add_warnings(report_, sweep_.findings);
    add_overview();
    add_adaptation();
    add_demand_table(report_, runner_, sweep_);
    add_job_groups();
    if (shown_.size() < ran_.size())
      report_.add_text(fmt::format("Only the first {} variants are shown; summary.json has all.", shown_.size()));
    add_source_of_jobs(report_, runner_, sweep_.findings);
    add_chart();
    add_partitions();
    add_accounts();
    add_changes();
    add_all_metrics();
    add_study_basis(report_, runner_, sweep_.findings);
    add_variants_notes();
    return std::move(report_);
  }

 private:
  [[nodiscard]] const std::string& name_of(VariantId id) const { return runner_.variants()[id].name; }

  /// Without the condition, which the sentence opens with.
  [[nodiscard]] std::string short_name(VariantId id, const Sweep::Contest& contest) const {
    std::string name = ", " + name_of(id) + ", ";
    if (const size_t at = name.find(", " + contest.condition + ", ");
        at != std::string::npos && name.size() > contest.condition.size() + 4)
      name.erase(at, contest.condition.size() + 2);
    return in_quotes(name.substr(2, name.size() - 4));
  }

  [[nodiscard]] bool can_win(VariantId id) const {
    return runner_.variants()[id].error.empty() && !sweep_.comparisons[id].runs_less() &&
           !sweep_.incomparable.contains(id);
  }

  void add_answer(const Sweep::Contest& contest) {
    const std::string opening = (contest.condition.empty() ? "" : "At " + contest.condition + ": ") +
                                (contest.demand.empty() ? "" : "For the same jobs: ");
    if (!contest.best) return report_.add_answer(opening + "No variant ran in every replicate.");
    const Comparison& best = sweep_.comparisons[*contest.best];
    const Comparison::Figure& figure = best[key_];
    if (contest.variants.size() == 1)
      return report_.add_answer(
          fmt::format("{}{}: {}.", opening, figure.label, text_of(figure.own.estimate(), figure.unit)));
    const bool all_alike = std::ranges::all_of(contest.variants, [&](VariantId id) {
      return sweep_.comparisons[id][key_].change.estimate().is_within_noise() && can_win(id);
    });
    if (all_alike && figure.own.count() > 1)
      return report_.add_answer(
          fmt::format("{}{} differs from the baseline's by no more than noise in any variant.", opening, figure.label));
    const bool is_baseline = best.id == best.baseline;
    const bool is_tied = contest.tied && *contest.tied != best.baseline && figure.own.count() > 1;
    const std::string against =
        is_baseline || figure.change.count() == 0
            ? ""
            : fmt::format(" Against {}: {}.", short_name(best.baseline, contest), change_text(figure, figure.unit));
    report_.add_answer(fmt::format("{}{} is least with {}{}{}.", opening, figure.label,
                                   is_baseline ? "the baseline, " : "", short_name(best.id, contest),
                                   is_tied ? ", which cannot be told from " + short_name(*contest.tied, contest) : ""),
                       fmt::format("It is {}.{}{}", text_in(figure.unit, figure.own.mean()), against,
                                   std::ranges::all_of(contest.variants, [&](VariantId id) { return can_win(id); })
                                       ? ""
                                       : " Variants that fail, lose work or cannot be compared are left out of this."));
  }

  /// The answer says what to choose. With several conditions it has no one cost or effect.
  void add_brief() {
    Brief brief{.confidence = fmt::format(
                    "Each variant was replayed {}, and a change that is marked \"within noise\" may be chance. {}",
                    ran_[0]->replays == 1 ? "once" : counted(ran_[0]->replays, "time"),
                    evidence_text(sweep_.findings))};
    const Sweep::Contest& contest = sweep_.contests.at(0);
    if (sweep_.contests.size() == 1 && contest.best && sweep_.comparisons[*contest.best].baseline != *contest.best) {
      const Change change(runner_, sweep_.comparisons[*contest.best]);
      const std::string name = in_quotes(name_of(*contest.best));
      brief.cost = fmt::format("With {} against the baseline, bills: {}; energy: {}.", name,
                               change_text(change.site["total_charge"], Unit::kCharge),
                               change_text(change.site["energy_j"], Unit::kJoules));
      brief.effect = waits_text(change.site["mean_queued_s"], "With " + name + ", jobs") + " " + change.budgets_text();
    }
    if (ran_.size() > 1)
      brief.sensitivity =
          fmt::format("Only one measure decides here: {}. The table shows others, by which the order may differ.",
                      lower((*ran_[0])[key_].label));
    report_.add_brief(brief);
  }

  void add_overview() {
    const bool has_record = std::isfinite((*ran_[0])[key_].own.recorded()) && ran_[0]->replays > 1;
    const bool has_losses = std::ranges::any_of(shown_, &Comparison::runs_less);
    std::vector<Report::Row> rows;
    for (const Comparison* comparison : shown_) {
      const Comparison::Figure& figure = (*comparison)[key_];
      const auto mean = [&](std::string_view key) {
        return text_of({(*comparison)[key].own.mean()}, (*comparison)[key].unit);
      };
      rows.push_back({name_of(comparison->id), text_of(figure.own.estimate(), figure.unit),
                      change_in(sweep_, *comparison, figure, figure.unit), mean("p95_queued_s"), mean("utilisation"),
                      mean(!has_losses                                         ? "jobs_unfinished"
                           : (*comparison)["unfinished_share"].own.count() > 0 ? "unfinished_share"
                                                                               : "rejected_share")});
      if (has_losses) std::rotate(rows.back().begin() + 1, rows.back().end() - 1, rows.back().end());
      if (has_record)
        rows.back().insert(rows.back().begin() + (has_losses ? 2 : 1), recorded_text(figure, figure.unit));
    }
    Report::Row headings{"Variant",          (*ran_[0])[key_].label, "Change",
                         "95% queued under", "Utilisation",          has_losses ? "Work lost" : "Unfinished jobs"};
    // Lost work goes before the waits that it flatters.
    if (has_losses) std::rotate(headings.begin() + 1, headings.end() - 1, headings.end());
    if (has_record) headings.insert(headings.begin() + (has_losses ? 2 : 1), "On the recorded trace");
    report_.add_table(headings, rows);
  }

  void add_group_table(GroupKind kind, const std::vector<std::string>& names, const std::string& folded_title = {}) {
    const bool are_partitions = kind == StudyRow::Group::PARTITION;
    const bool has_stops =
        std::ranges::any_of(shown_, [](const Comparison* one) { return (*one)["stopped_node_hours"].own.mean() > 0; });
    std::vector<Report::Row> rows;
    for (const std::string& name : names) {
      for (const Comparison* comparison : shown_) {
        const auto found = comparison->groups.find({kind, name});
        if (found == comparison->groups.end() || found->second[kJobs].own.mean() == 0) continue;
        const GroupComparison& group = found->second;
        Report::Row& row = rows.emplace_back(
            Report::Row{name, name_of(comparison->id), text_of(group[kMeanQueued].own.estimate(), Unit::kSeconds),
                        change_in(sweep_, *comparison, group[kMeanQueued], Unit::kSeconds)});
        if (are_partitions) row.push_back(text_of({group[kUtilisation].own.mean()}, Unit::kShare));
        if (has_stops)
          row.insert(row.end(), {readable(group[kPreemptions].own.mean()), readable(group[kHoursLost].own.mean())});
      }
    }
    Report::Row headings{are_partitions ? "Partition" : "Jobs", "Variant", "Mean time queued", "Change"};
    if (are_partitions) headings.emplace_back("Held by its jobs");
    if (has_stops) headings.insert(headings.end(), {"Preemptions", "Node-hours lost"});
    report_.add_table(headings, rows, folded_title);
  }

  void add_job_groups() {
    std::vector<std::string> names;
    for (const config::JobGroup& group : runner_.study().message.groups()) names.push_back(group.name());
    add_group_table(StudyRow::Group::JOBS, names);
  }

  void add_chart() {
    const Comparison::Figure& first = (*ran_[0])[key_];
    double most = 0;
    for (const Comparison* comparison : shown_) most = std::max(most, (*comparison)[key_].own.mean());
    const auto [divisor, unit] = axis_unit_of(first.unit, most);
    Chart values{.kind = Chart::Kind::kBars,
                 .x_label = "Variant",
                 .y_label = unit.empty() ? first.label : fmt::format("{} ({})", first.label, unit),
                 .series = {{first.label}}};
    Chart changes{.kind = Chart::Kind::kBars,
                  .x_label = "Variant",
                  .y_label = "Change from its baseline (%)",
                  .series = {{"Change"}}};
    for (const Comparison* comparison : shown_) {
      values.categories.push_back(name_of(comparison->id));
      add_point(values.series[0], (*comparison)[key_].own.estimate().times(1 / divisor));
      if (comparison->id == comparison->baseline || sweep_.incomparable.contains(comparison->id)) continue;
      changes.categories.push_back(values.categories.back());
      add_point(changes.series[0], (*comparison)[key_].relative_change().times(100));
    }
    report_.add_heading(first.label);
    report_.add_chart(values);
    if (changes.categories.empty()) return;
    report_.add_text(
        "Paired differences are known better than the figures themselves. One whose whisker crosses zero is within "
        "noise.");
    report_.add_chart(changes);
  }

  void add_partitions() {
    std::map<std::string, double> hours;
    for (const Comparison* comparison : shown_) {
      for (const auto& [key, group] : comparison->groups) {
        if (key.first == StudyRow::Group::PARTITION) hours[key.second] += group[kNodeHours].own.mean();
      }
    }
    if (hours.size() < 2) return;
    std::vector<std::string> names;
    names.reserve(hours.size());
    for (const auto& [name, total] : hours) names.push_back(name);
    std::ranges::stable_sort(names, std::greater(), [&](const std::string& name) { return hours.at(name); });
    names.resize(std::min(names.size(), kMostPartitions));
    report_.add_heading("By partition");
    add_group_table(StudyRow::Group::PARTITION, names,
                    names.size() * shown_.size() > 20 ? "The busiest partitions, in each variant" : "");
  }

  void add_accounts() {
    std::vector<Report::Row> rows;
    for (const Comparison* comparison : shown_) {
      if (comparison->id == comparison->baseline || sweep_.incomparable.contains(comparison->id)) continue;
      const Accounts accounts = compare_accounts(runner_, comparison->id);
      if (accounts.size() > 1) rows.push_back(gains_and_losses(name_of(comparison->id), accounts));
    }
    if (rows.empty()) return;
    report_.add_heading("Who gains and who loses");
    report_.add_text(
        "Accounts, by their mean time queued against the baseline, unless some of their work no longer runs. By chance "
        "alone, one in twenty would seem to gain "
        "or lose. accounts.csv has each one's figures.");
    report_.add_table({"Variant", "Wait less", "Wait longer", "Lose work", "Within noise", "Worst hit"}, rows);
  }

  /// How users adapt decides what the waits mean, so it is in the opening.
  void add_adaptation() {
    std::vector<Report::Row> rows;
    for (const Comparison* comparison : shown_) {
      for (const auto& [key, label] : kAdaptedShares) {
        if (const Sample& share = (*comparison)[key].own; share.mean() > 0)
          rows.push_back({name_of(comparison->id), std::string(label), text_in(Unit::kShare, share.mean())});
      }
    }
    report_.add_table({"Variant", "How users are assumed to adapt", "Share of the work"}, rows);
  }

  void add_changes() {
    if (shown_.size() > kMostInDetail) return;
    for (const Comparison* comparison : shown_) {
      if (comparison->id == comparison->baseline || sweep_.incomparable.contains(comparison->id)) continue;
      const Change change(runner_, *comparison);
      report_.add_heading("What " + in_quotes(name_of(comparison->id)) + " changes");
      add_site_changes(report_, change);
      add_partition_changes(report_, change, "By partition");
      if (change.accounts.size() > 1) add_account_changes(report_, change, false);
    }
  }

  void add_all_metrics() {
    report_.add_heading("Every metric");
    for (const Comparison* comparison : shown_) {
      std::vector<Report::Row> rows;
      for (const auto& [key, figure] : comparison->figures) {
        if (figure.own.count() == 0 || (figure.own.mean() == 0 && figure.baseline.mean() == 0)) continue;
        rows.push_back({figure.label, key, text_of(figure.own.estimate(), figure.unit),
                        change_in(sweep_, *comparison, figure, figure.unit)});
      }
      report_.add_table({"Metric", "Column of results.csv", "Mean", "Change"}, rows, name_of(comparison->id));
    }
  }

  void add_variants_notes() {
    std::vector<Report::Row> rows;
    for (const Comparison* comparison : shown_) {
      for (const Finding& finding : comparison->findings) {
        if (std::ranges::count(ran_[0]->findings, finding) == 0)
          rows.push_back({name_of(comparison->id), text_of(finding)});
      }
    }
    report_.add_table({"Variant", "Note"}, rows, "Notes on the other variants' first replicates");
  }

  const Runner& runner_;
  const Sweep& sweep_;
  const std::string& key_;
  Report report_;
  std::vector<const Comparison*> ran_;
  std::span<const Comparison* const> shown_;
};

}  // namespace

void add_demand_table(Report& report, const Runner& runner, const Sweep& sweep) {
  std::vector<Report::Row> rows;
  for (const Sweep::Contest& contest : sweep.contests) {
    for (const Sweep::UnderDemand& outcome : contest.demand) {
      for (const auto& [id, comparison] : outcome.comparisons) {
        if (id >= kMostVariants) continue;
        const Compared& queued = comparison["mean_queued_s"];
        const Compared& work = comparison[kWorkDone];
        const bool is_baseline = comparison.id == comparison.baseline;
        rows.push_back({demand_label(outcome.scenario), runner.variants()[id].name,
                        text_in(Unit::kSeconds, queued.own.mean()),
                        change_in(sweep, sweep.comparisons[id], queued, Unit::kSeconds),
                        is_baseline ? readable(significant(work.own.mean(), 3)) + " core-hours"
                                    : change_in(sweep, sweep.comparisons[id], work, Unit::kHours)});
      }
    }
  }
  if (rows.empty()) return;
  report.add_text(demand_text(sweep.findings));
  report.add_table({"Demand", "Variant", "Mean time queued", "Change", "Work done within the window"}, rows);
}

Report sweep_report(const Runner& runner, const Sweep& sweep) { return SweepPage(runner, sweep).draw(); }

}  // namespace tercel
