#include "tools/studies/compare/report.h"

#include <fmt/format.h>

#include "base/text.h"
#include "tools/report/blocks.h"
#include "tools/report/estimates.h"
#include "tools/studies/sweep/report.h"

namespace tercel {
namespace {

Change change_between(const Runner& runner, const SiteChange& sites) {
  Change change(runner, sites.effect());
  change.before = "Old";
  change.after = "New";
  return change;
}

std::string verdict_on(const Change& change) {
  const Comparison& effect = change.site;
  if (effect.runs_less())
    return fmt::format("{} of the work would no longer be done.", percent(significant(effect.lost_share(), 2)));
  const std::string waits = waits_text(effect["mean_queued_s"]);
  return waits.empty() ? "No job would run." : waits;
}

std::string on_accounts(const Change& change) {
  double longer = 0;
  double shorter = 0;
  double losing = 0;
  for (const auto& [name, account] : change.accounts) {
    const Estimate more = account[kMeanQueued].change.estimate();
    if (loses_work(account)) {
      ++losing;
    } else if (!more.is_within_noise()) {
      ++(more.value > 0 ? longer : shorter);
    }
  }
  if (change.accounts.size() < 2 || change.site.replays < 2) return "";
  const auto some = [](double count) { return count > 0 ? readable(count) : "none"; };
  return fmt::format("Of {}, {} would clearly wait longer, and {} would clearly wait less. {}",
                     counted(static_cast<double>(change.accounts.size()), "account"), some(longer), some(shorter),
                     losing > 0 ? counted(losing, "account") + " would lose work. " : "");
}

std::string advice_on(const Change& change) {
  const Estimate waits = change.site["mean_queued_s"].change.estimate();
  if (change.site.runs_less()) return "Before you make this change, see whose work would be lost.";
  if (waits.is_within_noise())
    return change.is_about_bills() ? "Decide by the bills, since no change in the waits is shown."
                                   : "Decide on other grounds, since no change in the waits is shown.";
  return waits.value > 0 ? "Make this change only if it gains something that is worth the longer waits."
                         : "The waits speak for this change. Check below who would be worse off.";
}

Brief brief_on(const Change& change, const Findings& findings) {
  const Comparison& effect = change.site;
  const Compared& queued = effect["mean_queued_s"];
  const std::string bills = change_text(effect["total_charge"], Unit::kCharge);
  const std::string energy = change_text(effect["energy_j"], Unit::kJoules);
  Brief brief{advice_on(change)};
  brief.cost = bills == "same" ? "The total of the bills would be the same. "
                               : "The total of the bills changes by " + bills + ". ";
  if (change.is_about_bills()) brief.cost += change.who_pays_text() + " ";
  if (energy != "same" && energy != "none") brief.cost += "Energy changes by " + energy + ".";
  if (effect.runs_less()) brief.effect = waits_text(queued) + " Work that is lost flatters that figure. ";
  brief.effect += on_accounts(change) + change.budgets_text();
  if (const std::string waits = change_text(queued, Unit::kSeconds);
      waits != "same" && queued.change.estimate().has_interval())
    brief.confidence =
        fmt::format("Over {}, the change in waits is {}. ", counted(effect.replays, "simulated period"), waits);
  brief.confidence += evidence_text(findings);
  const bool do_users_adapt =
      std::ranges::any_of(kAdaptedShares, [&](const auto& share) { return effect[share.first].own.mean() > 0; });
  brief.sensitivity = do_users_adapt ? "The study assumes that users adapt the jobs that the new limits would refuse. "
                                       "If they cannot, more work is lost."
                                     : "The study assumes that users go on submitting the same jobs.";
  return brief;
}

std::vector<Report::Row> rows_of(std::span<const Difference> differences, size_t longest) {
  const auto cut = [&](const std::string& text) {
    return text.empty() ? "none" : printable(text.size() > longest ? text.substr(0, longest) + "..." : text);
  };
  std::vector<Report::Row> rows;
  for (const Difference& one : differences) {
    const std::string field =
        one.is_modelled ? one.field : "not modelled" + (one.field.empty() ? "" : ", in " + one.field);
    rows.push_back({printable(field), cut(one.before), cut(one.after)});
  }
  return rows;
}

}  // namespace

Report compare_report(const Runner& runner, const ComparedSites& sites, const SiteChange& site_change) {
  constexpr size_t kInOpening = 8;
  constexpr size_t kMostListed = 2000;
  const std::span<const Difference> differences = site_change.differences;
  const Change change = change_between(runner, site_change);
  const Findings& findings = site_change.sweep.findings;
  Report report(fmt::format("What a change would do: from {} to {}", sites.before, sites.after));
  Findings warnings = findings;
  if (!findings.has(Severity::kStop))
    std::erase_if(warnings, [](const Finding& finding) { return finding.code == Finding::Code::kVariantsLoseWork; });
  if (!add_stops(report, findings, "This comparison cannot say what the change would do.")) {
    report.add_answer(differences.empty()
                          ? "The two configurations do not differ in anything that affects jobs or bills."
                          : verdict_on(change));
    if (!differences.empty()) report.add_brief(brief_on(change, warnings));
  }
  add_warnings(report, warnings);
  report.add_table({"What differs", "Old", "New"},
                   rows_of(differences.first(std::min(differences.size(), kInOpening)), 40));
  if (differences.size() > kInOpening)
    report.add_text(fmt::format("Those are the first of {}; the report and summary.json list the others.",
                                counted(static_cast<double>(differences.size()), "difference")));
  if (site_change.sweep.incomparable.empty()) {
    add_site_changes(report, change);
    add_demand_table(report, runner, site_change.sweep);
    add_source_of_jobs(report, runner, findings);
    report.add_heading("By partition");
    add_partition_changes(report, change);
    report.add_heading("By account");
    add_account_changes(report, change, true);
  }
  if (!differences.empty()) report.add_heading("Every difference");
  report.add_table({"Field", "Old", "New"}, rows_of(differences.first(std::min(differences.size(), kMostListed)), 2000),
                   counted(static_cast<double>(differences.size()), "difference"));
  add_study_basis(report, runner, findings);
  return report;
}

void write_account_pages(const Runner& runner, const SiteChange& change, OutputFolder& folder) {
  if (!change.sweep.incomparable.empty()) return;
  write_account_pages(
      change_between(runner, change),
      {.subject = "a new configuration",
       .cause = "That is if the site's configuration were changed as proposed.",
       .findings = change.sweep.findings,
       .assumption = "They assume that you submit the same work, and adapt any job that would be refused."},
      folder);
}

}  // namespace tercel
