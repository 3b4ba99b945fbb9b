#include "sim/studies/procure/steps.h"

#include <fmt/core.h>

#include "base/timestamp.h"

namespace tercel {
namespace {

double in_whole_months(double years) { return std::round(12 * years) / 12; }

Duration date_at(const FieldPath& path, const std::string& text) {
  if (!is_date(text)) path.fail("give a date, such as \"2027-09-01\"");
  return path.blame([&] { return parse_timestamp(text).since_zero; });
}

Duration first_day_of(const config::Purchase& purchase) {
  if (purchase.has_starts()) return date_at(FieldPath("purchase.starts"), purchase.starts());
  Duration first = kForever;
  const auto add = [&](const config::Offer& offer, const FieldPath& path) {
    if (offer.has_date()) first = std::min(first, date_at(path / "date", offer.date()));
  };
  for (const config::Offer& offer : purchase.offers()) {
    const FieldPath path = FieldPath("purchase.offers") / offer.name();
    add(offer, path);
    for (int i = 0; i < offer.steps_size(); ++i)
      add(offer.steps(i), (path / "steps").element(offer.steps(i).name(), i));
  }
  return first;
}

YearSpan years_of(const config::Offer& step, const FieldPath& path, const config::Study& study) {
  constexpr double kHoursInCalendarYear = 365.25 * 24;
  if (step.has_date() && step.has_year()) path.fail("give a `year` or a `date`, and not both");
  const FieldPath field = path / (step.has_date() ? "date" : "year");
  const double from = in_whole_months(
      step.has_date() ? in_hours(date_at(field, step.date()) - first_day_of(study.purchase())) / kHoursInCalendarYear
                      : step.year() - 1);
  if (from < 0 || from >= study.costs().life_years())
    field.fail(
        fmt::format("this is outside the service life, whose years count from 1 to {}", study.costs().life_years()));
  if (!step.has_rent_years()) return {from};
  if (!step.has_rent_per_node_hour() || in_whole_months(step.rent_years()) == 0)
    (path / "rent_years").fail("`rent_years` needs a `rent_per_node_hour`, and is at least a month");
  return {from, in_whole_months(from + step.rent_years())};
}

void check_step(const config::Offer& step, const FieldPath& path, const Platform& site) {
  for (const std::string& name : step.retires())
    (path / "retires").blame([&] { return index_named(site.node_types, name, "node type"); });
  for (const std::string& name : step.joins())
    (path / "joins").blame([&] { return index_named(site.partitions, name, "partition"); });
  if (step.replaces_site() && step.nodes().empty())
    (path / "replaces_site").fail("an offer that replaces the site needs `nodes`");
  if (step.has_rent_per_node_hour() && step.donated()) (path / "donated").fail("nodes are either rented or donated");
  if (step.has_rent_per_node_hour() && step.nodes().empty() && !step.steps().empty())
    (path / "rent_per_node_hour").fail("give the rent in the step that has the nodes");
  if (step.nodes().empty() && step.remedies().empty() && step.steps().empty() &&
      (step.has_other_capital() || step.has_other_yearly()))
    path.fail("an offer without `nodes` or `remedies` has no costs of its own");
  if (step.network().has_taper() && step.network().taper() < 1) (path / "network.taper").fail("`taper` is at least 1");
  for (int i = 0; i < step.remedies_size(); ++i) {
    if (!step.remedies(i).has_kind()) (path / "remedies").element("", i).fail("a remedy needs a `kind`");
  }
}

config::Offer completed_step(config::Offer step, const config::Offer& offer) {
  if (step.name().empty()) step.set_name(offer.name());
  if (step.devices().empty()) *step.mutable_devices() = offer.devices();
  if (step.joins().empty()) *step.mutable_joins() = offer.joins();
  if (!step.has_movers() && offer.has_movers()) *step.mutable_movers() = offer.movers();
  if (!step.has_limits_grow()) step.set_limits_grow(offer.limits_grow());
  if (!step.has_needs_port() && offer.has_needs_port()) step.set_needs_port(offer.needs_port());
  if (!step.has_network() && offer.has_network()) *step.mutable_network() = offer.network();
  if (step.has_year() || step.has_date()) return step;
  if (offer.has_date()) {
    step.set_date(offer.date());
  } else {
    step.set_year(offer.year());
  }
  return step;
}

}  // namespace

std::vector<DatedStep> steps_of(const config::Offer& offer, const FieldPath& path, const config::Study& study,
                                const Platform& site) {
  constexpr int kMostSteps = 30;
  if (offer.name().empty()) path.fail("an offer needs a `name`");
  if (offer.steps_size() > kMostSteps) (path / "steps").fail("an offer may have at most 30 steps");
  std::vector<DatedStep> steps{{offer, path}};
  for (int i = 0; i < offer.steps_size(); ++i) {
    const config::Offer& step = offer.steps(i);
    steps.push_back({completed_step(step, offer), (path / "steps").element(step.name(), i)});
    if (!step.steps().empty()) (steps.back().path / "steps").fail("a step has no steps of its own");
  }
  for (DatedStep& step : steps) {
    check_step(step.offer, step.path, site);
    step.years = years_of(step.offer, step.path, study);
  }
  return steps;
}

}  // namespace tercel
