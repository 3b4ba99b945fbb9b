#include "sim/studies/procure/prospect.h"

#include "sim/studies/targets.h"

namespace tercel {
namespace {

/// How much of an effect applies: 0 at the stated value or on its other side, and 1 at the one that was replayed.
double weight_of(const Prospect::Effect& effect, const Assumptions& assumptions, double size) {
  const auto part_of_way = [&](double value) {
    return std::clamp((value - effect.from) / (effect.to - effect.from), 0.0, 1.0);
  };
  switch (effect.of) {
    case Prospect::Effect::Of::kSpeed:
      return part_of_way(assumptions.speeds[effect.item->index]);
    case Prospect::Effect::Of::kPortedShare:
      return part_of_way(assumptions.ported_share);
    case Prospect::Effect::Of::kTimeouts:
      return part_of_way(assumptions.timeouts_speed_up ? 1 : 0);
    case Prospect::Effect::Of::kUnknownWork:
      return assumptions.unknown_work == static_cast<int>(effect.to) ? 1 : 0;
    case Prospect::Effect::Of::kSize:
      return part_of_way(size);
    case Prospect::Effect::Of::kNetworkShare:
      return part_of_way(assumptions.network_share);
  }
  return 0;
}

void add_difference(const Yearly& from, const Yearly& to, double weight, Yearly& year) {
  for (const auto figure : {&Yearly::site_joules, &Yearly::rented_joules, &Yearly::new_node_hours})
    year.*figure += weight * (to.*figure - from.*figure);
  for (const auto figures : {&Yearly::done, &Yearly::asked, &Yearly::held, &Yearly::in_time}) {
    for (size_t i = 0; i < (year.*figures).size(); ++i)
      (year.*figures)[i] += weight * ((to.*figures)[i] - (from.*figures)[i]);
  }
}

double moved_share(double share, double from, double to, double weight) {
  return share_of_log_odds(log_odds(share) + weight * (log_odds(to) - log_odds(from)));
}

void keep_possible(Yearly& year) {
  for (const auto figure :
       {&Yearly::site_joules, &Yearly::rented_joules, &Yearly::new_node_hours, &Yearly::queued_seconds})
    year.*figure = std::max(0.0, year.*figure);
  for (size_t type = 0; type < year.done.size(); ++type) {
    year.asked[type] = std::max(0.0, year.asked[type]);
    year.done[type] = std::clamp(year.done[type], 0.0, year.asked[type]);
  }
  for (double& hours : year.held) hours = std::max(0.0, hours);
  for (double& share : year.in_time) share = std::clamp(share, 0.0, 1.0);
}

}  // namespace

Yearly between(const Yearly& from, const Yearly& to, double along) {
  Yearly year = from;
  add_difference(from, to, along, year);
  year.queued_seconds += along * (to.queued_seconds - from.queued_seconds);
  return year;
}

void move_as(const Yearly& from, const Yearly& to, double weight, Yearly& year) {
  if (weight == 0) return;
  const Yearly::ByType in_time = year.in_time;
  add_difference(from, to, weight, year);
  for (size_t i = 0; i < in_time.size(); ++i)
    year.in_time[i] = moved_share(in_time[i], from.in_time[i], to.in_time[i], weight);
  const double ratio = (to.queued_seconds + kShortWait) / (from.queued_seconds + kShortWait);
  year.queued_seconds = (year.queued_seconds + kShortWait) * std::pow(ratio, weight) - kShortWait;
}

Yearly Prospect::year_of(const StudyRow& row, size_t stage, const Market& market) const {
  const StudyRow::Purchase& replayed = row.purchase();
  const std::vector<Bid::Nodes> all = bid.all();
  const std::vector<Bid::Nodes> present = stages[stage].site.all();
  Yearly year{.site_joules = replayed.site_joules(),
              .new_node_hours = replayed.new_node_hours(),
              .queued_seconds = replayed.mean_queued_s(),
              .done = {replayed.hours_done().begin(), replayed.hours_done().end()},
              .asked = {replayed.hours_asked().begin(), replayed.hours_asked().end()},
              .held = Yearly::ByType(all.size())};
  for (int type = 0; type < replayed.hours_held_size(); ++type) {
    const Item* item = present.at(type).item;
    year.held[std::ranges::find(all, item, &Bid::Nodes::item) - all.begin()] = replayed.hours_held(type);
    year.rented_joules += item->is_rented ? replayed.joules(type) : 0;
  }
  for (const config::Target& target : market.targets())
    year.in_time.push_back(std::fmin(1, figure_of(row, key_of(target))));
  return year;
}

std::vector<Yearly> Prospect::years_under(const Curve& curve, const Assumptions& assumptions, double size) const {
  if (!is_replayed()) return {};
  const size_t width = stages.size();
  Curve moved = curve;
  for (const Effect& effect : effects) {
    const double span = loads[variants.size() / width - 1] - loads[0];
    const double weight = weight_of(effect, assumptions, size);
    for (size_t i = 0; i < loads.size() && weight > 0; ++i) {
      const double lateness = span > 0 ? std::min(1.0, (loads[i] - loads[0]) / span) : 0;
      move_as(effect.before[0], effect.after[0], weight * (1 - lateness), moved[i * width + effect.stage]);
      move_as(effect.before[1], effect.after[1], weight * lateness, moved[i * width + effect.stage]);
    }
  }
  std::ranges::for_each(moved, keep_possible);
  const auto at = [&](double load, size_t stage) {
    const size_t above = std::ranges::lower_bound(loads, load) - loads.begin();
    if (above == 0 || above == loads.size()) return moved[(above == 0 ? 0 : above - 1) * width + stage];
    const Yearly& lower = moved[(above - 1) * width + stage];
    const Yearly& upper = moved[above * width + stage];
    const double along = (load - loads[above - 1]) / (loads[above] - loads[above - 1]);
    Yearly year = between(lower, upper, along);
    for (size_t i = 0; i < year.in_time.size(); ++i)
      year.in_time[i] = moved_share(lower.in_time[i], lower.in_time[i], upper.in_time[i], along);
    return year;
  };
  std::vector<Yearly> years(assumptions.years());
  double load = 1;
  for (int year = 0; year < assumptions.years(); ++year, load *= 1 + assumptions.growth) {
    double covered = 0;
    for (size_t stage = 0; stage < width; ++stage) {
      const double share = stages[stage].years.share_of(year);
      if (share > 0)
        years[year] = covered == 0 ? at(load, stage) : between(years[year], at(load, stage), share / (covered + share));
      covered += share;
    }
  }
  return years;
}

}  // namespace tercel
