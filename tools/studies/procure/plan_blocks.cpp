#include "tools/studies/procure/plan_blocks.h"

#include <fmt/format.h>

#include "base/text.h"
#include "platforms/slices.h"
#include "tools/report/blocks.h"
#include "tools/report/study_blocks.h"

namespace tercel {
namespace {

std::string hardware_text(const Item& item, double count) {
  const config::NodeType& type = item.description;
  const auto with = [&](double devices, const std::string& noun) {
    return fmt::format("{} with {}{}", counted(count, "node"), counted(devices, item.device + " " + noun),
                       count == 1 ? "" : " each");
  };
  if (type.accelerators().empty()) return with(type.sockets(), "CPU");
  const std::string kind = item.misfit ? "accelerator" : item.type.accelerators[0].device.kind;
  return with(cards_in(type.accelerators(0)), kind == "gpu" ? "GPU" : kind == "fpga" ? "FPGA" : "accelerator");
}

void add_year_table(Report& report, const config::Study& study, const Standing& standing,
                    const std::string& folded_title = {}) {
  const bool rents = std::ranges::any_of(standing.years, &PlanYear::rented_nodes);
  Report::Row headings{"Year", "Nodes", "Capital", "Running costs", "Work done", "Time queued"};
  if (rents) headings.insert(headings.begin() + 3, "Rent");
  for (const config::Target& target : study.targets()) headings.push_back(target_label(study, target));
  std::vector<Report::Row> rows;
  for (const PlanYear& year : standing.years) {
    const std::string rented = year.rented_nodes > 0 ? fmt::format(" + {} rented", readable(year.rented_nodes)) : "";
    Report::Row row{std::to_string(rows.size() + 1),
                    readable(year.owned_nodes) + rented,
                    dollars(year.capital),
                    dollars(significant(year.running_cost, 3)),
                    whole_percent(year.work / year.asked_work),
                    readable_seconds(year.queued_seconds)};
    if (rents) row.insert(row.begin() + 3, dollars(significant(year.rent, 3)));
    for (const double share : year.in_time) row.push_back(share_in_time_text(share));
    rows.push_back(row);
  }
  report.add_table(headings, rows, folded_title);
}

std::string waiting_text(const Procurement& procurement, const ProcureWords& words) {
  const auto& [bid, now, later, pays] = *procurement.postponement;
  const std::string opening =
      fmt::format("If prices fall by {} a year, waiting a year {}.",
                  percent(procurement.market->purchase().price_fall()), pays ? "pays" : "does not pay");
  if (!later.breaches.empty()) return fmt::format("{} The reason: {}.", opening, reason_of(later.breaches));
  const auto change_in = [](double from, double to, const auto& text) {
    return from == to ? "the same" : fmt::format("{} {}", text(std::abs(to - from)), to > from ? "more" : "less");
  };
  const bool buys_more = bid.added != procurement.at(procurement.leader()).bid.added;
  return fmt::format(
      "{} {} a year later would cost {} in all, and do {} work in the same {}. In the first year, jobs would queue for "
      "{} in place of {}.",
      opening, buys_more ? "More nodes for the same money" : "The same nodes",
      change_in(now.lifetime_cost, later.lifetime_cost, [](double cost) { return dollars(significant(cost, 3)); }),
      change_in(now.added_work, later.added_work,
                [&](double work) { return words.work_text(work) + " " + words.unit(); }),
      counted(procurement.stated.years(), "year"), readable_seconds(later.years[0].queued_seconds),
      readable_seconds(now.years[0].queued_seconds));
}

/// For what happens in one year. Years count from 0.
std::string steps_text(const Market& market, const Bid& bid, int year) {
  std::vector<std::string> steps;
  const auto add = [&](double time, const std::string& text) {
    if (std::floor(time) == year)
      steps.push_back(text + (time > year ? " after " + counted(std::round(12 * (time - year)), "month") : ""));
  };
  for (const auto& [item, count] : bid.added) {
    const YearSpan years = bid.years_of(*item);
    const Duration wait = item->type.burst_after;
    add(years.from, (item->is_rented     ? "rent "
                     : item->is_bought() ? "buy "
                                         : "add ") +
                        hardware_text(*item, count) +
                        (wait > Duration() ? " for jobs that have waited " + readable_seconds(in_seconds(wait)) : ""));
    add(years.until, "stop renting " + hardware_text(*item, count));
  }
  for (const Item& item : market.owned()) {
    add(std::ranges::count(bid.kept, &item, &Bid::Nodes::item) == 0 ? 0 : bid.years_of(item).until,
        "retire the " + counted(item.type.count, in_quotes(item.type.name) + " node"));
  }
  for (const auto& [offer, years] : bid.steps) {
    if (offer->other_capital() > 0) add(years.from, "pay " + dollars(offer->other_capital()) + " besides");
    if (offer->other_yearly() > 0) add(years.from, "pay " + dollars(offer->other_yearly()) + " a year besides");
    for (const config::Remedy& remedy : offer->remedies()) {
      const std::string text = remedy_text(remedy.kind());
      add(years.from, lower(text.substr(0, 1)) + text.substr(1));
    }
  }
  return fmt::format("{}", fmt::join(steps, "; "));
}

}  // namespace

std::string plan_text(const Market& market, const Bid& bid) {
  std::vector<std::string> steps;
  for (int year = 0; year < static_cast<int>(market.costs().life_years()); ++year) {
    const std::string text = steps_text(market, bid, year);
    if (!text.empty())
      steps.push_back(year == 0 ? capitalised(text) + "." : fmt::format("In year {}, {}.", year + 1, text));
  }
  return steps.empty() ? "Keep the site as it is." : fmt::format("{}", fmt::join(steps, " "));
}

void add_plan(Report& report, const config::Study& study, const Procurement& procurement) {
  if (!procurement.recommended()) return;
  const Appraisal& leader = procurement.at(procurement.leader());
  report.add_lead_heading(fmt::format("The site with {}", in_quotes(leader.bid.name)));
  report.add_text(
      fmt::format("This is the whole site with {}, year by year. Work done is a share of all that is asked for.",
                  in_quotes(leader.bid.name)));
  add_year_table(report, study, leader.standing);
}

void add_years(Report& report, const config::Study& study, const Procurement& procurement,
               std::span<const Appraisal* const> offers) {
  constexpr size_t kMostLines = 6;
  const auto add_chart = [&](const std::string& label, const auto& figure) {
    Chart chart{.kind = Chart::Kind::kColumns, .x_label = "Year", .y_label = label};
    for (int year = 1; year <= procurement.stated.years(); ++year) chart.categories.push_back(std::to_string(year));
    const auto add = [&](const Appraisal& offer, const std::string& name, bool is_muted) {
      Chart::Series& series = chart.series.emplace_back(Chart::Series{.name = name, .is_muted = is_muted});
      for (const PlanYear& year : offer.standing.years) series.y.push_back(figure(year));
    };
    for (const Appraisal* offer : offers.first(std::min(offers.size(), kMostLines)))
      add(*offer, shortened(offer->bid.name) + (offer->is_feasible() ? "" : " (ruled out)"), false);
    if (procurement.market->keeping() == nullptr) add(procurement.unchanged, "(buy nothing)", true);
    report.add_chart(chart);
  };
  report.add_heading("Year by year");
  report.add_text(
      "These figures are for the whole site, and are not discounted. What is spent is capital, rent and running costs. "
      "Work is a share of all that is asked for.");
  add_chart("Spent ($)", [](const PlanYear& year) { return year.capital + year.rent + year.running_cost; });
  add_chart("Work done (%)", [](const PlanYear& year) { return 100 * year.work / year.asked_work; });
  for (int i = 0; i < study.targets_size(); ++i) {
    report.add_text("The target is that " + target_text(study.targets(i)) + ".");
    add_chart("Started in time (%)", [&](const PlanYear& year) { return 100 * year.in_time[i]; });
  }
  for (const Appraisal* offer : offers) add_year_table(report, study, offer->standing, offer->bid.name);
  if (procurement.market->keeping() == nullptr)
    add_year_table(report, study, procurement.unchanged.standing, "(buy nothing)");
}

void add_renewals(Report& report, const Procurement& procurement) {
  std::vector<Report::Row> rows;
  for (const Renewal& renewal : procurement.renewals) {
    rows.push_back({renewal.old->type.name, dollars(significant(renewal.keeping_cost, 3)),
                    hardware_text(*renewal.replacement, significant(renewal.nodes, 2)),
                    dollars(significant(renewal.replacing_cost, 3)),
                    std::isnan(renewal.year) ? "not within " + counted(Renewal::kMostYears, "year")
                                             : "year " + readable(renewal.year),
                    blank_or(renewal.break_even_kwh_price, dollars)});
  }
  if (rows.empty()) return;
  report.add_heading("Keep or replace");
  report.add_text(
      fmt::format("Old nodes cost their power and upkeep. New nodes that do the same work cost those too, and their "
                  "price spread over the service life. {}",
                  procurement.market->purchase().has_price_fall()
                      ? "Their price falls by " + percent(procurement.market->purchase().price_fall()) + " a year."
                      : "No fall in prices is stated (`--price-fall`), so later years are as the first."));
  report.add_table({"Node type", "To keep, each year", "The same work takes", "Those, each year",
                    "Replacing is cheaper from", "Or now, if a kWh costs over"},
                   rows);
}

std::vector<std::string> timing_texts(const Procurement& procurement, const ProcureWords& words) {
  std::vector<std::string> texts;
  if (procurement.postponement) {
    texts.push_back(waiting_text(procurement, words));
  } else if (procurement.market->purchase().has_price_fall() && procurement.stated.years() > 1) {
    texts.emplace_back("The leader buys no nodes, so there is no purchase to put off for a year.");
  }
  for (const Renewal& renewal : procurement.renewals) {
    if (renewal.year <= procurement.stated.years())
      texts.push_back(fmt::format("From year {}, the {} nodes cost more to power and keep than to replace by {}.",
                                  renewal.year, in_quotes(renewal.old->type.name),
                                  hardware_text(*renewal.replacement, significant(renewal.nodes, 2))));
  }
  return texts;
}

}  // namespace tercel
