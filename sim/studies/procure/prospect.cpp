#include "sim/studies/procure/prospect.h"

namespace tercel {
namespace {

/// Added to waits before they are compared, so that one of seconds does not make a great ratio.
constexpr double kShortWait = 60;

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
  }
  return 0;
}

void add_difference(const Yearly& from, const Yearly& to, double weight, Yearly& year) {
  for (const auto figure : {&Yearly::site_joules, &Yearly::new_joules, &Yearly::new_node_hours})
    year.*figure += weight * (to.*figure - from.*figure);
  for (size_t type = 0; type < year.done.size(); ++type) {
    year.done[type] += weight * (to.done[type] - from.done[type]);
    year.asked[type] += weight * (to.asked[type] - from.asked[type]);
  }
}

void keep_possible(Yearly& year) {
  for (const auto figure :
       {&Yearly::site_joules, &Yearly::new_joules, &Yearly::new_node_hours, &Yearly::queued_seconds})
    year.*figure = std::max(0.0, year.*figure);
  for (size_t type = 0; type < year.done.size(); ++type) {
    year.asked[type] = std::max(0.0, year.asked[type]);
    year.done[type] = std::clamp(year.done[type], 0.0, year.asked[type]);
  }
}

}  // namespace

Yearly yearly_of(const StudyRow::Purchase& replayed) {
  return {replayed.site_joules(),
          replayed.new_joules(),
          replayed.new_node_hours(),
          replayed.mean_queued_s(),
          {replayed.hours_done().begin(), replayed.hours_done().end()},
          {replayed.hours_asked().begin(), replayed.hours_asked().end()}};
}

Yearly between(const Yearly& from, const Yearly& to, double along) {
  Yearly year = from;
  add_difference(from, to, along, year);
  year.queued_seconds += along * (to.queued_seconds - from.queued_seconds);
  return year;
}

void move_as(const Yearly& from, const Yearly& to, double weight, Yearly& year) {
  if (weight == 0) return;
  add_difference(from, to, weight, year);
  const double ratio = (to.queued_seconds + kShortWait) / (from.queued_seconds + kShortWait);
  year.queued_seconds = (year.queued_seconds + kShortWait) * std::pow(ratio, weight) - kShortWait;
}

std::vector<Yearly> Prospect::years_under(const Curve& curve, const Assumptions& assumptions, double size) const {
  if (!is_replayed()) return {};
  Curve moved = curve;
  for (const Effect& effect : effects) {
    const double span = loads[variants.size() - 1] - loads[0];
    const double weight = weight_of(effect, assumptions, size);
    for (size_t i = 0; i < loads.size() && weight > 0; ++i) {
      const double lateness = span > 0 ? std::min(1.0, (loads[i] - loads[0]) / span) : 0;
      move_as(effect.before[0], effect.after[0], weight * (1 - lateness), moved[i]);
      move_as(effect.before[1], effect.after[1], weight * lateness, moved[i]);
    }
  }
  std::ranges::for_each(moved, keep_possible);
  std::vector<Yearly> years;
  years.reserve(assumptions.years());
  for (double load = 1; std::ssize(years) < assumptions.years(); load *= 1 + assumptions.growth) {
    const size_t above = std::ranges::lower_bound(loads, load) - loads.begin();
    if (above == 0 || above == loads.size()) {
      years.push_back(moved[above == 0 ? 0 : above - 1]);
    } else {
      years.push_back(
          between(moved[above - 1], moved[above], (load - loads[above - 1]) / (loads[above] - loads[above - 1])));
    }
  }
  return years;
}

}  // namespace tercel
