#include "tools/studies/size/report.h"

#include <fmt/format.h>

#include "base/text.h"
#include "tools/report/blocks.h"
#include "tools/report/estimates.h"
#include "tools/report/finding_words.h"
#include "tools/report/study_blocks.h"

namespace tercel {
namespace {

class SizePage {
 public:
  SizePage(const Runner& runner, const Sizing& sizing)
      : runner_(runner),
        study_(runner.study().message),
        sizing_(sizing),
        is_pool_(runner.unedited().message.platform().pool()),
        report_(title_of(study_, "How many " + sizing.node_type + " nodes are needed")) {}

  Report draw() && {
    if (!add_stops(report_, sizing_.findings, "This study cannot say how many nodes are needed.")) {
      report_.add_answer(headline(), grounds());
      report_.add_brief(brief());
    }
    add_warnings(report_, sizing_.findings);
    if (!sizing_.findings.has(Severity::kStop)) add_years();
    if (sizing_.findings.has(Severity::kStop)) add_source_of_jobs(report_, runner_, sizing_.findings);
    add_curve();
    add_study_basis(report_, runner_, sizing_.findings);
    return std::move(report_);
  }

 private:
  [[nodiscard]] std::string nodes_text(int nodes) const {
    if (is_pool_) return counted(nodes, "processor");
    const std::string text = counted(nodes, in_quotes(sizing_.node_type) + " node");
    return sizing_.accelerators > 1 ? fmt::format("{} ({} accelerators)", text, readable(nodes * sizing_.accelerators))
                                    : text;
  }

  [[nodiscard]] std::string headline() const {
    return fmt::format("Today's demand needs {}.", nodes_text(sizing_.years[0].fewest.nodes));
  }

  [[nodiscard]] std::string grounds() const {
    std::vector<std::string> targets;
    for (const config::Target& target : study_.targets()) targets.push_back(target_text(target));
    return fmt::format(
        "That is the fewest with which {}{}.", fmt::join(targets, ", and "),
        sizing_.findings.has(Finding::Code::kWidestJobsBind) ? ", and on which the widest jobs can still run" : "");
  }

  [[nodiscard]] Brief brief() const {
    const SizePoint& fewest = sizing_.years[0].fewest;
    const SizePoint& today = sizing_.today;
    const auto shares_of = [&](const SizePoint& point) {
      std::vector<std::string> shares;
      for (const Estimate& share : point.shares) shares.push_back(share_in_time_text(share.value));
      return fmt::format("{}", fmt::join(shares, " and "));
    };
    const int more = fewest.nodes - today.nodes;
    Brief brief;
    brief.action =
        more > 0 ? fmt::format("Add {} to the {} that the site has{}.", nodes_text(more), readable(today.nodes),
                               today.nodes > 0 ? ", which is " + whole_percent(1.0 * more / today.nodes) + " more" : "")
                 : fmt::format("Buy nothing for today's demand. The site has {}.", readable(today.nodes));
    if (fewest.capital > 0)
      brief.cost = fmt::format("Adding {} at {} each would cost {}.", readable(more), dollars(sizing_.node_price),
                               dollars(fewest.capital));
    brief.effect = fmt::format("Today {} start in time, and jobs queue for {} on average.", shares_of(today),
                               blank_or(today.queued_seconds.value, readable_seconds));
    if (more != 0)
      brief.effect += fmt::format(" With {}, {} do, and jobs queue for {}.", readable(fewest.nodes), shares_of(fewest),
                                  readable_seconds(fewest.queued_seconds.value));
    if (!std::isnan(fewest.chance)) {
      brief.confidence = fmt::format("In another period of such work, the chance that {} are enough is {}. ",
                                     readable(fewest.nodes), whole_percent(fewest.chance));
      if (const SizePoint* safe = sizing_.safe(); safe != nullptr && safe->nodes > fewest.nodes)
        brief.confidence += fmt::format("With {} it is {}. ", readable(safe->nodes), whole_percent(safe->chance));
    }
    brief.confidence += evidence_text(sizing_.findings);
    if (const SizePoint& last = sizing_.years.back().fewest; last.nodes > fewest.nodes)
      brief.sensitivity = fmt::format("If demand grows by {} a year, year {} needs {}. ",
                                      percent(study_.size().growth()), sizing_.years.size(), readable(last.nodes));
    brief.sensitivity += "Shorter waits may themselves bring more work.";
    return brief;
  }

  /// Adds the columns that both tables end with.
  void add_table(Report::Row headings, const std::vector<std::pair<Report::Row, const SizePoint*>>& points,
                 const char* capital) {
    for (const config::Target& target : study_.targets()) headings.push_back(target_label(study_, target));
    headings.insert(headings.end(), {"Chance", "Mean time queued"});
    if (!is_pool_) headings.insert(headings.end(), {capital, "Cost each year"});
    std::vector<Report::Row> rows;
    for (auto [row, point] : points) {
      for (const Estimate& share : point->shares) row.push_back(blank_or(share.value, share_in_time_text));
      row.insert(row.end(), {whole_percent(point->chance), blank_or(point->queued_seconds.value, readable_seconds)});
      if (!is_pool_) row.insert(row.end(), {dollars(point->capital), dollars(significant(point->yearly_cost, 3))});
      rows.push_back(row);
    }
    report_.add_table(headings, rows);
  }

  void add_years() {
    std::vector<std::pair<Report::Row, const SizePoint*>> points;
    for (const Sizing::Year& year : sizing_.years)
      points.push_back({{std::to_string(points.size() + 1), whole_percent(year.load),
                         (year.fewest.is_interpolated ? "about " : "") + readable(year.fewest.nodes)},
                        &year.fewest});
    add_table({"Year", "Demand", is_pool_ ? "Processors" : "Nodes"}, points, "Capital so far");
    const bool is_assumed = basis_of(study_.size(), {"growth"}) == Basis::kAssumed;
    report_.add_text(fmt::format("Demand {} by {} a year, and each chance takes that as given.",
                                 is_assumed ? "is assumed to grow" : "grows", percent(study_.size().growth())));
  }

  void add_curve() {
    if (sizing_.curve.empty()) return;
    report_.add_heading("Cost against service");
    report_.add_text(std::string("These are the counts that were replayed at today's demand.") +
                     (is_pool_ ? ""
                               : " The yearly cost is of all these nodes: their price spread over the service life, "
                                 "their upkeep and their idle power."));
    for (int i = 0; i < study_.targets_size(); ++i) {
      const config::Target& target = study_.targets(i);
      Chart chart{.kind = Chart::Kind::kPoints,
                  .x_label = is_pool_ ? "Processors" : "Cost each year ($)",
                  .y_label = "Started in time (%)",
                  .series = {{.name = "Replayed, with the number of nodes", .is_joined = true},
                             {.name = "Target" + (study_.targets_size() > 1 ? ": " + shortened(target.name()) : ""),
                              .is_joined = true,
                              .is_muted = true}}};
      for (const SizePoint& point : sizing_.curve) {
        chart.series[0].x.push_back(is_pool_ ? point.nodes : point.yearly_cost);
        chart.series[0].labels.push_back(readable(point.nodes));
        add_point(chart.series[0], in_percent(point.shares[i]));
      }
      chart.series[1].x = {chart.series[0].x.front(), chart.series[0].x.back()};
      chart.series[1].y.assign(2, 100 * target.share());
      report_.add_chart(chart);
    }
    std::vector<std::pair<Report::Row, const SizePoint*>> points;
    for (const SizePoint& point : sizing_.curve)
      points.push_back({{readable(point.nodes) + (point.nodes == sizing_.today.nodes ? " (today)" : "")}, &point});
    add_table({is_pool_ ? "Processors" : "Nodes"}, points, "Capital");
  }

  const Runner& runner_;
  const config::Study& study_;
  const Sizing& sizing_;
  bool is_pool_;
  Report report_;
};

}  // namespace

Report size_report(const Runner& runner, const Sizing& sizing) { return SizePage(runner, sizing).draw(); }

}  // namespace tercel
