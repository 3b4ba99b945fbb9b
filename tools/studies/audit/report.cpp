#include "tools/studies/audit/report.h"

#include <fmt/format.h>

#include "base/text.h"
#include "tools/report/blocks.h"
#include "tools/report/change_blocks.h"
#include "tools/report/estimates.h"
#include "tools/report/finding_words.h"
#include "tools/report/study_blocks.h"

namespace tercel {
namespace {

constexpr std::array kHourNames{"core-hours", "GiB-hours", "GPU-hours"};

std::string rough_dollars(double amount) { return dollars(significant(amount, 3)); }

std::string hours_text(double hours, int resource) {
  return fmt::format("{} {}", readable(significant(hours, 3)), kHourNames.at(resource));
}

class AuditPage {
 public:
  AuditPage(const config::Study& study, const RecordAudit& record, const Findings& findings)
      : study_(study),
        record_(record),
        site_(record.site),
        findings_(findings),
        report_(title_of(study, "What is held and not used")) {}

  Report draw(const Runner* runner, const RemedyTrials* trials) && {
    add_answer();
    add_brief(findings_.has(Severity::kStop) ? nullptr : trials);
    add_warnings(report_, findings_);
    report_.add_lead_heading("Each kind of waste");
    add_kinds();
    if (trials != nullptr) {
      add_remedies(*trials, runner->unedited().message.platform().pool());
    } else {
      report_.add_text("With --platform or --site, Tercel also replays a remedy for each kind of waste.");
    }
    add_holders("account", record_.accounts);
    add_holders("user", record_.users);
    add_prices();
    if (runner != nullptr) {
      add_study_basis(report_, *runner, findings_);
    } else {
      add_basis(report_, "Every figure is a sum over the record.", texts_of(findings_, Severity::kNote),
                assumptions_in(study_, FieldPath()));
    }
    return std::move(report_);
  }

 private:
  void add_answer() {
    const bool knows_use = std::ranges::any_of(site_.resources, &Waste::OfResource::measured_jobs);
    if (!knows_use && site_.wasted_cost == 0)
      return report_.add_answer("This record cannot show what was wasted.",
                                "It does not say how much of their hardware the jobs used.");
    report_.add_answer(
        fmt::format("{}At least {} of the hardware that jobs held was wasted, which is worth {}.",
                    knows_use ? "" : "Use was not recorded. ",
                    percent(significant(site_.wasted_cost / std::max(site_.held_cost, 1e-9), 2)),
                    rough_dollars(site_.wasted_cost)),
        fmt::format("The record has {}{}, which held {} of hardware time.", counted(site_.jobs, "job"),
                    record_.span > Duration() ? " from " + readable_seconds(in_seconds(record_.span)) : "",
                    rough_dollars(site_.held_cost)));
  }

  void add_brief(const RemedyTrials* trials) {
    Brief brief{
        .confidence = fmt::format(
            "The total is of failed work, idle GPUs, cores and memory, and stranded GPUs, with each hour counted "
            "once. Jobs without data add nothing to it, so the truth may be more. {}{}",
            study_.audit().has_gpu_hour() && study_.audit().has_core_hour() ? "" : "Prices are estimates. ",
            evidence_text(findings_))};
    const RemedyTrials::Outcome* best = nullptr;
    const auto change_with = [](const RemedyTrials::Outcome& outcome) {
      return outcome.comparison["mean_queued_s"].change.estimate();
    };
    for (size_t i = 0; trials != nullptr && i < trials->outcomes.size(); ++i) {
      const RemedyTrials::Outcome& outcome = trials->outcomes[i];
      if (outcome.kind && !change_with(outcome).is_within_noise() &&
          change_with(outcome).value < (best != nullptr ? change_with(*best).value : 0))
        best = &outcome;
    }
    if (best != nullptr) {
      brief.action =
          remedy_text(best->kind.value()) + ". Of the remedies that were tried, that shortens the waits most.";
      brief.effect = waits_text(best->comparison["mean_queued_s"]);
      brief.sensitivity = "The study assumes that every job follows the remedy. If fewer do, it saves less.";
    } else if (trials != nullptr && !trials->outcomes.empty()) {
      brief.action = "No one remedy clearly shortens the waits.";
    }
    if (record_.accounts.size() > 1 && site_.wasted_cost > 0) {
      const auto& [name, waste] = *std::ranges::max_element(
          record_.accounts, {}, [](const auto& account) { return account.second.wasted_cost; });
      brief.action += fmt::format(" Talk first to the account {}, which has {} of the waste.",
                                  in_quotes(account_text(name)), whole_percent(waste.wasted_cost / site_.wasted_cost));
    }
    report_.add_brief(brief);
  }

  [[nodiscard]] Report::Row row_of(const std::string& name, const Waste::OfJobs& jobs, double with_data,
                                   bool has_cost = true) const {
    if (with_data == 0) return {name, "no data", "", "", "0%"};
    std::string hours = hours_text(jobs.hours[kCores], kCores);
    if (site_.resources[kGpus].hours > 0)
      hours = (site_.resources[kCores].hours > 0 ? hours + ", " : "") + hours_text(jobs.hours[kGpus], kGpus);
    return {name, hours, percent(jobs.jobs / with_data) + " of jobs", has_cost ? rough_dollars(jobs.cost) : "",
            percent(with_data / site_.jobs)};
  }

  void add_kinds() {
    constexpr std::array kNames{"Idle cores", "Idle memory", "Idle GPUs"};
    std::vector<Report::Row> rows;
    for (const int resource : {kGpus, kCores, kMemory}) {
      const Waste::OfResource& of = site_.resources.at(resource);
      if (of.jobs > 0 && of.measured_jobs == 0) rows.push_back({kNames.at(resource), "no data", "", "", "0%"});
      if (of.measured_jobs == 0) continue;
      rows.push_back({kNames.at(resource), hours_text(of.unused_hours, resource),
                      percent(of.unused_hours / of.measured_hours) + " of those measured",
                      rough_dollars(of.unused_cost), percent(of.measured_jobs / of.jobs)});
    }
    const auto add_of_hosts = [&](const char* name, const std::string& hours, double cost) {
      rows.push_back({name, record_.knows_hosts ? hours : "no data", "", record_.knows_hosts ? rough_dollars(cost) : "",
                      percent(record_.hosts.jobs / site_.jobs)});
    };
    if (site_.resources[kGpus].jobs > 0)
      add_of_hosts("Stranded GPUs", hours_text(site_.stranded_gpu_hours, kGpus), site_.stranded_cost);
    rows.push_back(row_of("Failed work", site_.failed, site_.jobs_with_state));
    rows.push_back(row_of("Timed out *", site_.timed_out, site_.jobs_with_full_state));
    add_of_hosts("Nodes idle while jobs waited *",
                 readable(significant(record_.hosts.idle_node_hours, 3)) + " node-hours", record_.hosts.idle_cost);
    rows.push_back(row_of("Limits far above run times *", site_.long_limits, site_.jobs_with_limit, false));
    report_.add_table({"Waste", "Hours", "Share", "Worth", "Jobs with data"}, rows);
    report_.add_text(
        "* Not in the total. A job that timed out may have saved its work, an idle node was not held, and a long limit "
        "costs only waiting.");
  }

  static std::string saving_text(const RemedyTrials::Saving& saving) {
    const auto rounded = [](double nodes) {
      return readable(std::abs(nodes) < 0.05 ? significant(nodes, 1) : std::round(10 * nodes) / 10);
    };
    const Estimate& nodes = saving.nodes;
    if (saving.is_at_least) return "at least " + rounded(nodes.value);
    return rounded(nodes.value) +
           (nodes.high > 0.05 ? fmt::format(" ({} to {})", rounded(nodes.low), rounded(nodes.high)) : "");
  }

  void add_remedies(const RemedyTrials& trials, bool is_pool) {
    if (findings_.has(Severity::kStop))
      return report_.add_text(
          fmt::format("Remedies cannot be judged. {}", fmt::join(texts_of(findings_, Severity::kStop), " ")));
    if (trials.outcomes.empty()) return;
    Report::Row headings{"Remedy", "Mean time queued"};
    std::vector<Report::Row> rows;
    for (const RemedyTrials::Outcome& outcome : trials.outcomes) {
      const Compared& queued = outcome.comparison["mean_queued_s"];
      rows.push_back({outcome.kind ? remedy_text(*outcome.kind) : "All together", change_text(queued, Unit::kSeconds)});
    }
    for (const size_t kind : {0, 1}) {
      if (!trials.outcomes[0].savings.at(kind).nodes.exists()) continue;
      headings.emplace_back(is_pool ? "In processors" : kind == 0 ? "In CPU nodes" : "In GPU nodes");
      for (size_t i = 0; i < rows.size(); ++i) rows[i].push_back(saving_text(trials.outcomes[i].savings.at(kind)));
    }
    report_.add_lead_heading("What remedies would save");
    report_.add_text(fmt::format(
        "In replays of the site as it is, jobs queue for {} on average. Each remedy shortens that as much as this many "
        "more nodes would. "
        "That is the most that it could save, since every job is taken to follow it. The intervals are 95%.",
        readable_seconds(trials.baseline["mean_queued_s"].own.mean())));
    report_.add_table(headings, rows);
  }

  void add_holders(const std::string& noun, const std::map<std::string, Waste>& holders) {
    constexpr size_t kMostRows = 25;
    constexpr size_t kMostBars = 10;
    if (holders.size() == 1 && holders.contains("")) return;
    std::vector<const std::pair<const std::string, Waste>*> ranked;
    ranked.reserve(holders.size());
    for (const auto& holder : holders) ranked.push_back(&holder);
    std::ranges::stable_sort(ranked, std::greater(), [](const auto* holder) { return holder->second.wasted_cost; });
    Chart chart{.kind = Chart::Kind::kBars,
                .x_label = noun == "user" ? "User" : "Account",
                .y_label = "Hardware time ($)",
                .series = {{"Wasted"}, {.name = "Used, or without data", .is_muted = true}},
                .is_stacked = true};
    std::vector<Report::Row> rows;
    for (const auto* holder : std::span(ranked).first(std::min(ranked.size(), kMostRows))) {
      const auto& [name, waste] = *holder;
      Report::Row& row = rows.emplace_back(Report::Row{name.empty() ? "(no " + noun + ")" : shortened(name),
                                                       rough_dollars(waste.wasted_cost),
                                                       whole_percent(waste.wasted_cost / waste.held_cost)});
      for (const int resource : {kGpus, kCores, kMemory}) {
        const Waste::OfResource& of = waste.resources.at(resource);
        row.push_back(of.measured_jobs > 0 ? readable(significant(of.unused_hours, 3)) : of.jobs > 0 ? "no data" : "");
      }
      row.insert(row.end(), {record_.knows_hosts ? readable(significant(waste.stranded_gpu_hours, 3)) : "no data",
                             waste.jobs_with_state > 0 ? readable(waste.failed.jobs) : "no data"});
      if (rows.size() > kMostBars) continue;
      chart.categories.push_back(row[0]);
      chart.series[0].y.push_back(waste.wasted_cost);
      chart.series[1].y.push_back(waste.held_cost - waste.wasted_cost);
    }
    report_.add_heading("By " + noun);
    if (holders.size() > 1 && site_.wasted_cost > 0) report_.add_chart(chart);
    report_.add_table({chart.x_label, "Wasted", "Of what was held", "Idle GPU-hours", "Idle core-hours",
                       "Idle GiB-hours", "Stranded GPU-hours", "Failed jobs"},
                      rows);
    if (rows.size() < holders.size())
      report_.add_text(fmt::format("These are the {} that wasted most. waste.csv has all {}.", rows.size(),
                                   readable(static_cast<double>(holders.size()))));
  }

  void add_prices() {
    std::vector<Report::Row> rows;
    for (const auto& [type, prices] : record_.prices) {
      Report::Row& row = rows.emplace_back(Report::Row{!type.empty()               ? type
                                                       : record_.prices.size() > 1 ? "(any other)"
                                                                                   : "(any)"});
      for (const double price : prices) row.push_back(price > 0 ? "$" + readable(price) : "");
    }
    report_.add_heading("Prices");
    report_.add_text(
        "A node's yearly cost is its price spread over the service life, its upkeep and its idle power. That is shared "
        "among its cores, memory "
        "and GPUs as their prices are. Other hardware has the assumed prices of parts, and their maintenance. To use "
        "your own, set "
        "`audit.core_hour`, `audit.gib_hour` and `audit.gpu_hour`.");
    report_.add_table({"Node type", "A core-hour", "A GiB-hour", "A GPU-hour"}, rows);
  }

  const config::Study& study_;
  const RecordAudit& record_;
  const Waste& site_;
  const Findings& findings_;
  Report report_;
};

}  // namespace

Report audit_report(const config::Study& study, const RecordAudit& record, const Runner* runner,
                    const RemedyTrials* trials, const Findings& findings) {
  return AuditPage(study, record, findings).draw(runner, trials);
}

}  // namespace tercel
