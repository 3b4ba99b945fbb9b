#include "sim/scheduling/gates/time_left_gate.h"

#include "base/text.h"
#include "sim/accounting/tariff.h"

namespace tercel {

TimeLeftGate::TimeLeftGate(const Platform& platform, const Requests& requests)
    : Limits(platform, requests), groups_(tallies_.groups_of(requests)), holders_(tallies_.rules().size()) {
  for (OptionId option = 0; option < groups_.size(); ++option) {
    const ShapeId shape = requests.options[option].shape;
    const auto [claims, is_new] = claims_.try_emplace({shape, groups_[option]});
    if (!is_new) continue;
    for (const Tallies::Entry& entry : tallies_[groups_[option]]) {
      const Limit& limit = platform.limits[entry.rule];
      if (limit.kind != Limit::Kind::kHoursLeft || limit.scope.per == Scope::Holder::kJob) continue;
      const double amount = static_cast<double>(shares_of(shape)[limit.measure]) / kSharesPerDevice;
      if (amount > 0) claims->second.push_back({entry.tally, amount, entry.most_of(limit.most)});
    }
  }
  for (const Limit& limit : platform.limits) reasons_.push_back("the limit " + in_quotes(limit.name));
}

Time TimeLeftGate::last_period() const {
  return round_down(cluster_->now, platform_.priority.period, platform_.scheduler.slurm.timer_offset);
}

double TimeLeftGate::left_to(const Holder& holder) const {
  if (std::exchange(holder.as_of, last_period()) == last_period()) return holder.left;
  holder.left = 0;
  for (const auto& [id, job] : holder.running)
    holder.left += job.amount * std::max(0.0, in_hours(job.span.until - std::max(job.span.from, holder.as_of)));
  return holder.left;
}

void TimeLeftGate::on_start(const Attempt& attempt) {
  if (claims_of(attempt.option).empty()) return;
  // Slurm counts a job's usage factor once it runs.
  const double factor = multiplier_of(platform_, usage_of(platform_, requests_.shape_of(attempt.option), attempt));
  for (const Claim& claim : claims_of(attempt.option)) {
    holders_[claim.tally].running[attempt.job] = {claim.amount * factor,
                                                  {attempt.start, attempt.start + requests_.limit_of(attempt.option)}};
    holders_[claim.tally].as_of = kNever;
  }
}

void TimeLeftGate::on_end(const Attempt& attempt, Time /*now*/, Ending /*ending*/) {
  for (const Claim& claim : claims_of(attempt.option)) {
    holders_[claim.tally].running.erase(attempt.job);
    holders_[claim.tally].as_of = kNever;
  }
}

std::optional<std::string_view> TimeLeftGate::objection(OptionId option) const {
  for (const Claim& claim : claims_of(option)) {
    const uint32_t rule = tallies_.rules()[claim.tally];
    const Holder& holder = holders_[claim.tally];
    // One that would pass it alone was not admitted, unless it was excused.
    if (holder.running.empty() || !applies(platform_.limits[rule], cluster_->now)) continue;
    if (left_to(holder) + claim.amount * in_hours(requests_.limit_of(option)) > claim.most * (1 + 1e-9))
      return reasons_[rule];
  }
  return std::nullopt;
}

uint64_t TimeLeftGate::group_of(OptionId option) const {
  return claims_of(option).empty() ? 0
                                   : static_cast<uint64_t>(requests_.limit_of(option).count()) << 24 | groups_[option];
}

Time TimeLeftGate::next_opening() {
  return cluster_->running.empty() ? kNever : last_period() + platform_.priority.period;
}

}  // namespace tercel
