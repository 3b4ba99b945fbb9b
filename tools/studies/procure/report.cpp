#include "tools/studies/procure/report.h"

#include <fmt/format.h>

#include <numeric>

#include "base/text.h"
#include "tools/report/blocks.h"
#include "tools/report/estimates.h"
#include "tools/report/field_labels.h"
#include "tools/report/finding_words.h"
#include "tools/report/study_blocks.h"
#include "tools/studies/procure/plan_blocks.h"
#include "tools/studies/procure/what_if.h"
#include "tools/studies/procure/words.h"

namespace tercel {
namespace {

/// `14`, or `6 + 12 rented`.
std::string new_nodes_text(const Bid& bid) {
  double owned = 0;
  double rented = 0;
  for (const auto& [item, count] : bid.added) (item->is_rented ? rented : owned) += count;
  if (rented == 0) return readable(owned);
  return (owned > 0 ? readable(owned) + " + " : "") + readable(rented) + " rented";
}

class ProcurePage {
 public:
  ProcurePage(const Runner& runner, const Procurement& procurement)
      : runner_(runner),
        procurement_(procurement),
        market_(*procurement.market),
        words_(procurement),
        is_whole_(market_.keeping() != nullptr),
        report_(title_of(runner.study().message, "What to buy for " + market_.site().name)) {
    for (const size_t index : procurement.ranking) {
      if (index < procurement.offers.size()) offers_.push_back(&procurement.offers[index]);
    }
    for (const Appraisal& offer : procurement.offers) {
      if (!offer.is_feasible()) offers_.push_back(&offer);
    }
    std::ranges::copy_if(offers_, std::back_inserter(replayed_),
                         [](const Appraisal* offer) { return offer->last_year.has_value(); });
  }

  Report draw() && {
    const Findings& findings = procurement_.findings;
    const bool has_answer = !add_stops(report_, findings, "This study cannot say what to buy.");
    if (has_answer) {
      report_.add_answer(words_.headline(), words_.grounds());
      report_.add_brief(words_.brief(evidence_text(findings)));
    }
    add_warnings(report_, findings);
    report_.add_lead_heading("The offers");
    add_ranking();
    add_overview();
    if (has_answer) add_what_if(report_, procurement_);
    add_plan(report_, runner_.study().message, procurement_);
    add_demand();
    report_.add_lead_heading("What else to know");
    report_.add_list(words_.conditions());
    add_source_of_jobs(report_, runner_, findings);
    add_sensitivities();
    add_years(report_, runner_.study().message, procurement_, replayed_);
    add_details();
    add_renewals(report_, procurement_);
    add_costs();
    add_front();
    add_search();
    add_scores();
    add_work();
    add_inputs();
    add_study_basis(report_, runner_, procurement_.findings);
    return std::move(report_);
  }

 private:
  [[nodiscard]] std::string label_of(const Appraisal& offer) const {
    return row_name_of(procurement_, offer) +
           (offer.is_feasible() || &offer == &procurement_.unchanged ? "" : " (ruled out)");
  }
  [[nodiscard]] std::string gain_text(const Standing& standing) const {
    return blank_or(words_.gain_of(standing.added_work), signed_percent);
  }
  [[nodiscard]] std::string added(const std::string& noun) const { return is_whole_ ? noun : "Added " + lower(noun); }
  [[nodiscard]] std::string work_label() const {
    return fmt::format("{} over the service life ({})", added("Work"), words_.unit());
  }
  [[nodiscard]] const Value& against() const {
    static const Value kNothing;
    return is_whole_ ? kNothing : procurement_.unchanged.standing.value;
  }

  /// The offers by the study's objective.
  void add_ranking() {
    constexpr size_t kMostBars = 12;
    Chart chart{.kind = Chart::Kind::kBars,
                .x_label = "Offer",
                .series = {{"Leader"}, {"Other offers"}, {.name = "Ruled out", .is_muted = true}},
                .is_stacked = true};
    Estimate Appraisal::*figure = &Appraisal::added_work;
    double factor = 100 / procurement_.unchanged.standing.value.work;
    chart.y_label = added("Work") + " over the service life (% of what today's machine would do)";
    if (procurement_.contest.by == Contest::By::kCostPerWork) {
      figure = &Appraisal::cost_per_work;
      factor = 1 / words_.in_unit(1);
      chart.y_label = fmt::format("Lifetime cost of work ($ per {})", words_.one_unit());
    } else if (procurement_.contest.by == Contest::By::kCost) {
      figure = &Appraisal::lifetime_cost;
      factor = 1;
      chart.y_label = "Lifetime cost ($)";
    } else if (procurement_.contest.by == Contest::By::kWaits) {
      const TimeUnit unit = time_unit_for(procurement_.unchanged.standing.value.queued_seconds);
      figure = &Appraisal::queued_seconds;
      factor = 1 / unit.seconds;
      chart.y_label = fmt::format("Mean time queued ({})", unit.name);
    }
    std::vector<const Appraisal*> shown = replayed_;
    if (!is_whole_ && figure == &Appraisal::queued_seconds) shown.push_back(&procurement_.unchanged);
    for (const Appraisal* offer : shown) {
      if (!(offer->*figure).exists() || chart.categories.size() == kMostBars) continue;
      const size_t own =
          !offer->is_feasible()                                                                             ? 2
          : offer == &procurement_.at(procurement_.leader()) && !procurement_.findings.has(Severity::kStop) ? 0
                                                                                                            : 1;
      chart.categories.push_back(row_name_of(procurement_, *offer));
      for (size_t i = 0; i < chart.series.size(); ++i)
        add_point(chart.series[i], i == own ? (offer->*figure).times(factor) : Estimate());
    }
    if (chart.categories.size() > 1) report_.add_chart(chart);
  }

  void add_demand() {
    if (procurement_.demand.empty()) return;
    Report::Row headings{"Offer"};
    std::vector<Report::Row> rows;
    for (const OffersUnderDemand& outcome : procurement_.demand) headings.push_back(demand_label(outcome.scenario));
    std::vector<size_t> indices = procurement_.ranking;
    if (!is_whole_ && std::ranges::count(indices, procurement_.offers.size()) == 0)
      indices.push_back(procurement_.offers.size());
    for (const size_t index : indices) {
      if (!procurement_.demand[0].standings.contains(index)) continue;
      Report::Row& row = rows.emplace_back(1, row_name_of(procurement_, procurement_.at(index)));
      for (const OffersUnderDemand& outcome : procurement_.demand) {
        const auto own = outcome.standings.find(index);
        const Standing& today = outcome.standings.at(procurement_.offers.size());
        row.push_back(own == outcome.standings.end()
                          ? ""
                          : fmt::format("{} work, {} queued{}",
                                        signed_percent(gain_over(today, own->second.added_work)),
                                        readable_seconds(own->second.value.queued_seconds),
                                        index == outcome.best ? " (best)" : ""));
      }
    }
    report_.add_lead_heading("If demand responds to the purchase");
    report_.add_text(demand_text(procurement_.findings) +
                     " The table has the leading offers. Work is against today's machine under the same demand, and "
                     "the other scenarios were replayed fewer times.");
    report_.add_table(headings, rows);
  }

  void add_overview() {
    const bool is_by_waits = procurement_.contest.by == Contest::By::kWaits;
    std::vector<const Appraisal*> shown = offers_;
    if (!is_whole_) {
      const auto place =
          std::ranges::find(procurement_.ranking, procurement_.offers.size()) - procurement_.ranking.begin();
      shown.insert(shown.begin() + place, &procurement_.unchanged);
    }
    std::vector<Report::Row> rows;
    for (const Appraisal* offer : shown) {
      const Standing& standing = offer->standing;
      rows.push_back(
          {label_of(*offer), new_nodes_text(offer->bid), dollars(standing.value.capital),
           blank_or(standing.lifetime_cost, dollars), gain_text(standing),
           is_by_waits ? words_.headroom_text(standing) : words_.cost_per_work_text(standing.cost_per_work()),
           blank_or(offer->queued_seconds.value, readable_seconds), whole_percent(offer->chance),
           blank_or(offer->regret, percent)});
    }
    Report::Row headings{"Offer",         "New nodes",   "Capital",
                         "Lifetime cost", "Extra work",  is_by_waits ? "Headroom" : "Cost per hour",
                         "Time queued",   "Chance best", "Regret"};
    // After a stop, nothing may read as a recommendation.
    const bool is_stopped = procurement_.findings.has(Severity::kStop);
    if (is_stopped) {
      headings.resize(headings.size() - 2);
      for (Report::Row& row : rows) row.resize(headings.size());
      std::ranges::sort(rows);
    }
    report_.add_table(headings, rows);
    constexpr std::array kRegrets{
        "how much less work it adds than the best offer", "how much of its cost per hour the best offer would save",
        "how much of its waiting the best offer would save", "how much of its cost the best offer would save"};
    report_.add_text(fmt::format(
        "Capital is the price of buying. Lifetime cost adds running costs over {}, in today's money{}. Extra work is a "
        "share of what today's machine would do in that time. {}{}",
        counted(procurement_.stated.years(), "year"),
        is_whole_ ? ", for the whole site" : ", less what the site would cost as it is",
        is_by_waits
            ? "Headroom is the time until demand outgrows the site."
            : fmt::format(
                  "The cost per hour is for one {}: the work that one of today's nodes of that type does in an hour.",
                  words_.one_unit()),
        is_stopped ? ""
                   : fmt::format(" An offer's regret is {}, on average over all that is uncertain. The least regret "
                                 "ranks first. The chances take it that the same offers stay within the limits.",
                                 kRegrets.at(static_cast<size_t>(procurement_.contest.by)))));
  }

  void add_intervals() {
    const bool has_record = replays_a_trace(runner_) && runner_.study().message.replicates() > 1;
    std::vector<const Appraisal*> shown = replayed_;
    if (!is_whole_) shown.push_back(&procurement_.unchanged);
    std::vector<Report::Row> rows;
    for (const Appraisal* offer : shown) {
      const Estimate& work = offer->added_work;
      Report::Row& row = rows.emplace_back(Report::Row{
          label_of(*offer),
          words_.work_text(work.value) + (work.low < work.high ? fmt::format(" ({} to {})", words_.work_text(work.low),
                                                                             words_.work_text(work.high))
                                                               : ""),
          text_of(offer->queued_seconds, Unit::kSeconds), words_.headroom_text(offer->standing)});
      if (has_record)
        row.insert(row.end(), {words_.work_text(work.recorded), readable_seconds(offer->queued_seconds.recorded)});
    }
    Report::Row headings{"Offer", added("Work") + " (95% interval)", "Time queued (95% interval)", "Headroom"};
    if (has_record) headings.insert(headings.end(), {added("Work") + " on the recorded trace", "Time queued on it"});
    report_.add_table(headings, rows);
  }

  void add_details() {
    const config::PurchaseLimits& limits = market_.purchase().limits();
    const double saturated_before = is_whole_ ? 0 : procurement_.unchanged.saturated_work;
    std::vector<Report::Row> rows;
    for (const Appraisal* offer : offers_) {
      rows.push_back({label_of(*offer), words_.work_text(offer->saturated_work - saturated_before),
                      blank_or(offer->new_utilisation, percent), readable(offer->footprint.power_kw),
                      blank_or(offer->footprint.racks, readable),
                      offer->last_year ? dollars(offer->standing.value.yearly_energy_cost) : ""});
      if (procurement_.cheapest_rented)
        rows.back().push_back(offer->break_even_utilisation > 1 ? "never"
                                                                : blank_or(offer->break_even_utilisation, percent));
    }
    const std::string scope = limits.scope() == config::PurchaseLimits::ADDED ? "Added" : "Total";
    Report::Row headings{
        "Offer",
        added("Work") + " at saturation",
        "New nodes busy",
        scope + (limits.power_basis() == config::PurchaseLimits::NAMEPLATE ? " nameplate kW" : " modelled kW"),
        scope + " racks",
        "Site's power bill, each year"};
    if (procurement_.cheapest_rented) headings.emplace_back("Owning beats renting above");
    const Appraisal& site = procurement_.unchanged;
    report_.add_heading("The offers in detail");
    report_.add_text(fmt::format("From here on, work is in {} over the service life.", words_.unit()));
    add_intervals();
    report_.add_table(headings, rows);
    report_.add_text(fmt::format(
        "As it is, the site does {} {} at expected demand and {} at saturation; its jobs queue for {}, and its power "
        "costs {} a year. Saturation is when there is always work waiting. Times queued are over the jobs that every "
        "feasible offer ran. Where demand outgrows a site, they depend on the trace's length.",
        words_.work_text(site.standing.value.work), words_.unit(), words_.work_text(site.saturated_work),
        readable_seconds(site.standing.value.queued_seconds), dollars(site.standing.value.yearly_energy_cost)));
  }

  void add_costs() {
    const std::vector<std::pair<const char*, std::vector<CostPart>>> parts{
        {"Hardware", {kHardware}},
        {"Network and other", {kNetwork, kOtherCosts}},
        {"Idle energy", {kIdleEnergy}},
        {"Busy energy", {kBusyEnergy}},
        {"Maintenance", {kMaintenance}},
        {"Space and staff", {kSpace, kStaff}},
        {"Porting", {kPorting}},
        {"Rent", {kRent}},
        {"Value left at the end", {kValueLeft}}};
    Chart costs{.kind = Chart::Kind::kBars,
                .x_label = "Offer",
                .y_label = added("Lifetime cost") + " ($, discounted)",
                .is_stacked = true};
    Chart carbon{.kind = Chart::Kind::kBars,
                 .x_label = "Offer",
                 .y_label = added("Lifetime carbon") + " (t of CO2)",
                 .series = {{"Running"}, {"Embodied"}},
                 .is_stacked = true};
    for (const Appraisal* offer : replayed_) {
      costs.categories.push_back(label_of(*offer));
      carbon.series[0].y.push_back((offer->standing.value.running_kg - against().running_kg) / 1e3);
      carbon.series[1].y.push_back(offer->standing.value.embodied_kg / 1e3);
    }
    for (const auto& [name, members] : parts) {
      Chart::Series series{name};
      for (const Appraisal* offer : replayed_) {
        double& sum = series.y.emplace_back();
        for (const CostPart part : members) sum += offer->standing.value.costs.at(part) - against().costs.at(part);
      }
      if (std::ranges::any_of(series.y, std::identity())) costs.series.push_back(std::move(series));
    }
    carbon.categories = costs.categories;
    report_.add_heading("Cost and carbon");
    if (!costs.series.empty()) report_.add_chart(costs);
    std::erase_if(carbon.series,
                  [](const Chart::Series& series) { return std::ranges::none_of(series.y, std::identity()); });
    if (!carbon.series.empty()) report_.add_chart(carbon);
    if (!market_.costs().has_kg_co2_per_kwh())
      report_.add_text(
          "The carbon of running is not shown, since the carbon in the site's power (`costs.kg_co2_per_kwh`) is not "
          "given.");
  }

  void add_front() {
    constexpr size_t kMostScreened = 400;
    Chart chart{.kind = Chart::Kind::kPoints,
                .x_label = "Lifetime cost ($)",
                .y_label = work_label(),
                .series = {{.name = "Pareto front", .is_joined = true},
                           {"Other offers"},
                           {.name = "Ruled out", .is_muted = true},
                           {"Screened, not replayed"}}};
    std::vector<const Appraisal*> by_cost = replayed_;
    std::ranges::stable_sort(by_cost, {}, [](const Appraisal* offer) { return offer->standing.lifetime_cost; });
    double most = -kUnlimited;
    for (const Appraisal* offer : by_cost) {
      const bool is_on_front = offer->is_feasible() && offer->standing.added_work > most;
      if (is_on_front) most = offer->standing.added_work;
      Chart::Series& series = chart.series[is_on_front ? 0 : offer->is_feasible() ? 1 : 2];
      series.x.push_back(offer->standing.lifetime_cost);
      series.labels.push_back(shortened(offer->bid.name));
      add_point(series, offer->added_work.times(words_.in_unit(1)));
    }
    for (size_t i = 0; procurement_.search && i < procurement_.search->designs().size();
         i += 1 + procurement_.search->designs().size() / kMostScreened) {
      chart.series[3].x.push_back(procurement_.search->designs()[i].lifetime_cost);
      chart.series[3].y.push_back(words_.in_unit(procurement_.search->designs()[i].added_work));
    }
    if (by_cost.size() < 2) return;
    report_.add_heading("Cost against work");
    report_.add_text("An offer is on the Pareto front if no feasible one does more for less.");
    report_.add_chart(chart);
  }

  void add_search() {
    if (!procurement_.search) return;
    const auto& designs = procurement_.search->designs();
    std::vector<Report::Row> rows;
    std::optional<size_t> first;
    for (const Appraisal* offer : replayed_) {
      if (!offer->design) continue;
      if (!first) first = offer->design;
      const double screened = designs[*offer->design].added_work;
      rows.push_back({label_of(*offer), std::to_string(rows.size() + 1), std::to_string(*offer->design + 1),
                      words_.work_text(offer->standing.added_work), words_.work_text(screened),
                      offer->standing.added_work > 0 ? signed_percent(screened / offer->standing.added_work - 1) : ""});
    }
    if (!first) return;
    report_.add_heading("The search");
    if (procurement_.contest.by == Contest::By::kCost) {
      return report_.add_text(fmt::format(
          "Of {} within the limits, a search replayed some under the last year's demand. It halved the range of cost, "
          "and then traded one "
          "lot for another. So a mix that it did not replay may be cheaper still. designs.csv has them all.",
          counted(static_cast<double>(designs.size()), "design")));
    }
    report_.add_text(fmt::format(
        "{} within the limits were screened by a fluid model, which knows nothing of queues, job sizes or limits on "
        "users; designs.csv has them. A search replayed some on seeds of its own, and its {} finalists were then "
        "scored on the study's seeds. {}",
        counted(static_cast<double>(designs.size()), "design"), rows.size(),
        *first == 0
            ? "Both stages chose the same design."
            : fmt::format(
                  "The replays chose the screen's number {}, so a design that was not replayed may be better still.",
                  *first + 1)));
    report_.add_table(
        {"Design", "Rank by replay", "By screen", added("Work") + " by replay", "By screen", "The screen's error"},
        rows);
  }

  void add_scores() {
    std::vector<Report::Row> rows;
    for (const Appraisal* offer : offers_) {
      if (offer->peak == 0) continue;
      const double capital = offer->standing.value.capital;
      Report::Row& row = rows.emplace_back(Report::Row{label_of(*offer), readable(offer->peak / kTera),
                                                       capital > 0 ? readable(offer->peak / kGiga / capital) : ""});
      if (market_.purchase().suite().benchmarks().empty()) continue;
      const Scores scores = offer->scores.value_or(Scores{NAN, NAN});
      row.insert(row.end(), {blank_or(scores.ssp, readable), blank_or(scores.ssni, readable),
                             offer->scores ? std::string(name_of(scores.basis)) : "",
                             fmt::format("{}", fmt::join(texts_of(scores.remarks), "; "))});
    }
    if (rows.empty()) return;
    Report::Row headings{"Offer", "Peak " + market_.purchase().peak_precision() + " TFLOP/s", "GFLOP/s for a dollar"};
    if (rows[0].size() > headings.size())
      headings.insert(headings.end(), {"SSP (TFLOP/s)", "SSNI", "Basis", "Remarks"});
    report_.add_heading(headings.size() > 3 ? "Peak and contractual scores" : "Peak FLOPS");
    report_.add_table(headings, rows);
    if (headings.size() > 3) {
      report_.add_text(
          fmt::format("Sustained system performance (SSP) is the number of new nodes times the geometric mean of one "
                      "node's rates. Scaled single node improvement (SSNI) is their number over that of the site's "
                      "{} nodes, times the weighted geometric mean of one node's speed-ups. Both ignore queues, "
                      "porting and the site's own mix of work, so they may rank the offers otherwise.",
                      market_.purchase().suite().reference()));
    }
  }

  void add_sensitivities() {
    constexpr size_t kMostBars = 10;
    const Flips& flips = procurement_.flips;
    if (flips.sensitivities.empty() || procurement_.findings.has(Severity::kStop)) return;
    std::vector<Report::Row> deciding;
    std::vector<Report::Row> harmless;
    std::vector<const Sensitivity*> movers;
    for (const Sensitivity& one : flips.sensitivities) {
      Report::Row row{tercel::label_of(market_, one.uncertainty), value_text(one.uncertainty, one.value),
                      value_text(one.uncertainty, one.uncertainty.least) + " to " +
                          value_text(one.uncertainty, one.uncertainty.most)};
      const bool decides = one.flips[0] || one.flips[1];
      if (decides) row.insert(row.end(), {words_.flip_text(one, 0), words_.flip_text(one, 1)});
      (decides ? deciding : harmless).push_back(row);
      if (std::abs(one.leads[1] - one.leads[0]) > 1e-3) movers.push_back(&one);
    }
    std::ranges::stable_sort(movers, std::greater(),
                             [](const Sensitivity* one) { return std::abs(one->leads[1] - one->leads[0]); });
    Chart chart{.kind = Chart::Kind::kBars,
                .x_label = "Assumption",
                .y_label = "Change in the lead (percentage points)",
                .series = {{"If it is low"}, {"If it is high"}}};
    for (const Sensitivity* one : std::span(movers).first(std::min(movers.size(), kMostBars))) {
      chart.categories.push_back(tercel::label_of(market_, one->uncertainty));
      for (const int side : {0, 1}) chart.series[side].y.push_back(100 * (one->leads.at(side) - flips.lead));
    }
    report_.add_heading("What would change the answer");
    if (!movers.empty()) {
      report_.add_text(fmt::format(
          "With everything as stated, the leader is {} {} the next. The bars show how far that moves with each "
          "assumption at either end of its 80% interval.",
          percent(std::abs(flips.lead)), flips.lead < 0 ? "behind" : "ahead of"));
      report_.add_chart(chart);
    }
    if (!deciding.empty()) {
      report_.add_text(
          "Each of these by itself makes another offer better by more than noise, and the nearest to doing so come "
          "first. A value marked \"about\" is interpolated between replays. Replays confirm the others, and "
          "summary.json has the `--set` for each.");
    }
    report_.add_table({"Assumption", "Value", "Range searched", "Another wins below", "Another wins above"}, deciding);
    report_.add_table({"Assumption", "Value", "Range searched"}, harmless,
                      counted(static_cast<double>(harmless.size()), "assumption") +
                          " that make no other offer clearly better within the range searched");
    report_.add_text(
        "Chances and regrets come from 400 draws of the models' errors, estimated prices and costs, growth, the ported "
        "share, whether timed-out jobs speed up, and the replicates. Each draw is interpolated between replays. Under "
        "a "
        "budget, a higher price buys fewer nodes.");
  }

  void add_work() {
    std::vector<double> works(market_.weights().size());
    for (const JobMix::Class& one : procurement_.jobs.classes)
      works[one.recorded_type] += one.work * procurement_.stated.weights[one.recorded_type];
    std::vector<Report::Row> rows;
    for (const auto& [type, weight] : market_.weights())
      rows.push_back({type, readable(weight), readable(words_.in_unit(weight)),
                      percent(works[rows.size()] / std::accumulate(works.begin(), works.end(), 0.0))});
    std::vector<Report::Row> treatments;
    for (size_t i = 0;
         i < kUnknownWorkCount && !procurement_.findings.has(Severity::kStop) && procurement_.unmodelled_share > 0; ++i)
      treatments.push_back({kUnknownWorkPhrases.at(i), words_.name_of(procurement_.flips.winners_by_rule.at(i))});
    report_.add_heading("The work");
    report_.add_text(
        "A job's work is its recorded hours, times its largest share of its recorded nodes, times their type's weight. "
        "A weight is the same for every offer, and by default is the price of replacing such a node.");
    report_.add_table({"Recorded on", "Weight", "In " + words_.unit(), "Share of the work"}, rows);
    report_.add_text(
        fmt::format("{} of the work is of no known application, so its speed on other hardware is the least certain.",
                    percent(procurement_.unmodelled_share)));
    report_.add_table({"If that work", "The winner is"}, treatments);
  }

  void add_inputs() {
    const config::Costs& costs = market_.costs();
    std::vector<Report::Row> rows;
    for (const Item& item : market_.offered()) {
      const std::string what = fmt::format("{}: {}{}", item.offer->name(), item.description.name(),
                                           item.years.from > 0 ? " from year " + readable(item.years.from + 1) : "");
      if (item.is_rented) {
        rows.push_back({what + ", rent for an hour", dollars(item.offer->rent_per_node_hour()),
                        basis_of(*item.offer, {"rent_per_node_hour"}) == Basis::kAssumed ? "assumed" : "given"});
      } else {
        rows.push_back({what + ", one node", item.offer->donated() ? "owned or given" : "$" + readable(item.price),
                        item.is_quoted                     ? "quoted"
                        : item.description.has_price_usd() ? "assumed"
                                                           : "estimated from its parts"});
      }
      if (item.network_price > 0) rows.push_back({what + ", its network", "$" + readable(item.network_price), "given"});
      for (const auto& timing : item.offer->timings())
        rows.push_back({fmt::format("{}: time for {}", item.offer->name(), timing.name()),
                        readable_seconds(timing.seconds()), "vendor"});
    }
    const auto add_field = [&](const google::protobuf::Message& message, const char* field, double value) {
      rows.push_back({label_of_field(field), value_with_unit(field, fmt::format("{}", value)),
                      basis_of(message, {field}) == Basis::kAssumed ? "assumed" : "given"});
    };
    for (const auto& [field, value] : {std::pair("growth", market_.purchase().growth()),
                                       {"ported_share", market_.purchase().ported_share()},
                                       {"porting_cost", market_.purchase().porting_cost()}})
      add_field(market_.purchase(), field, value);
    for (const auto& [field, value] : {std::pair("life_years", 1.0 * costs.life_years()),
                                       {"discount_rate", costs.discount_rate()},
                                       {"price_per_kwh", costs.price_per_kwh()},
                                       {"pue", costs.pue()},
                                       {"maintenance_share", costs.maintenance_share()},
                                       {"space_per_rack_year", costs.space_per_rack_year()},
                                       {"staff_per_node_year", costs.staff_per_node_year()}})
      add_field(costs, field, value);
    if (costs.has_kg_co2_per_kwh()) add_field(costs, "kg_co2_per_kwh", costs.kg_co2_per_kwh());
    report_.add_heading("Prices and assumptions");
    report_.add_table({"Figure", "Value", "Basis"}, rows);
    report_.add_text(
        "To retrace a figure, take the rows of results.csv with that `offer` and no `what_if`. Their mean "
        "`work_per_year` at each `load`, interpolated for the years between, adds up to its work; `energy_j` over "
        "`window_s` likewise gives its energy, and `common_mean_queued_s` its time queued.");
  }

  const Runner& runner_;
  const Procurement& procurement_;
  const Market& market_;
  ProcureWords words_;
  bool is_whole_;
  Report report_;
  /// Best first, and then those that are ruled out.
  std::vector<const Appraisal*> offers_;
  std::vector<const Appraisal*> replayed_;
};

}  // namespace

Report procure_report(const Runner& runner, const Procurement& procurement) {
  return ProcurePage(runner, procurement).draw();
}

}  // namespace tercel
