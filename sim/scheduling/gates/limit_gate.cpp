#include "sim/scheduling/gates/limit_gate.h"

#include <boost/container_hash/hash.hpp>
#include <utility>
#include "base/text.h"
#include "sim/accounting/tariff.h"

namespace tercel {

const std::vector<int64_t>& Limits::shares_of(ShapeId shape) {
  if (shape >= shares_by_shape_.size()) shares_by_shape_.resize(shape + 1);
  std::vector<int64_t>& shares = shares_by_shape_[shape];
  if (!shares.empty()) return shares;
  shares.assign(platform_.measures.size(), INT64_MAX);
  for (const Usage& usage : possible_usages(platform_, requests_.shapes[shape])) {
    for (size_t measure = 0; measure < shares.size(); ++measure) {
      const double amount = std::min(amount_of(platform_, static_cast<int>(measure), usage), 1e10);
      shares[measure] = std::min(shares[measure], static_cast<int64_t>(amount * kSharesPerDevice + 1e-6));
    }
  }
  return shares;
}

Time Limits::next_date(Time now) const {
  Time next = kNever;
  for (const Limit& limit : platform_.limits) {
    if (!limit.dates.are_given()) continue;
    const auto [from, until] = requests_.span_of(limit.dates);
    next = std::min({next, from > now ? from : kNever, until > now ? until : kNever});
  }
  return next;
}

const Limit* Limits::passed_alone(ShapeId shape, AssociationId association, Duration length, Time submit) {
  using enum Limit::Kind;
  if (platform_.limits.empty()) return nullptr;
  for (const Tallies::Entry& entry : tallies_[tallies_.group_of(requests_.shapes[shape], association)]) {
    const Limit& limit = platform_.limits[entry.rule];
    if (limit.kind == kTime || limit.kind == kAgeing || !applies(limit, submit)) continue;
    auto shares = static_cast<double>(shares_of(shape)[limit.measure]);
    if (limit.kind == kOnEachNode) shares /= requests_.shapes[shape].nodes;
    if (limit.kind == kHoursLeft) shares = std::floor(shares * in_hours(length) - 1e-3);
    if (shares > entry.most_of(limit.most) * kSharesPerDevice) return &limit;
  }
  return nullptr;
}

const Limit* Limits::on_time(ShapeId shape, AssociationId association, Time submit) {
  if (platform_.limits.empty()) return nullptr;
  const Limit* tightest = nullptr;
  for (const Tallies::Entry& entry : tallies_[tallies_.group_of(requests_.shapes[shape], association)]) {
    const Limit& limit = platform_.limits[entry.rule];
    if (limit.kind != Limit::Kind::kTime || entry.factor == kUnlimited || !applies(limit, submit)) continue;
    if (tightest == nullptr || limit.most < tightest->most) tightest = &limit;
  }
  return tightest;
}

LimitGate::Claims LimitGate::claims_of(ShapeId shape, uint32_t group) {
  Claims claims;
  for (const Tallies::Entry& entry : tallies_[group]) {
    const Limit& limit = platform_.limits[entry.rule];
    if (limit.kind != Limit::Kind::kRunning || limit.scope.per == Scope::Holder::kJob) continue;
    const int64_t shares = shares_of(shape)[limit.measure];
    const int64_t room = static_cast<int64_t>(std::min(entry.most_of(limit.most) * kSharesPerDevice, 4e18)) - shares;
    // A holder that the opening state puts over a limit may still start what does not add to it.
    if (shares > 0)
      claims.push_back({entry.tally, shares, requests_.shapes[shape].is_excused ? std::max<int64_t>(room, 0) : room});
  }
  return claims;
}

LimitGate::LimitGate(const Platform& platform, const Requests& requests) : Limits(platform, requests) {
  std::unordered_map<Claims, uint32_t, boost::hash<Claims>> numbers;
  kinds_.reserve(requests.options.size());
  std::pair<ShapeId, AssociationId> last;
  for (const Option& option : requests.options) {
    const std::pair holder(option.shape, requests.jobs[option.job].association);
    if (std::exchange(last, holder) == holder && !kinds_.empty()) {
      kinds_.push_back(kinds_.back());
      continue;
    }
    const uint32_t group = tallies_.group_of(requests.shapes[option.shape], holder.second);
    const auto [known, is_new] = numbers.try_emplace(claims_of(option.shape, group), claims_.size());
    if (is_new) claims_.push_back(known->first);
    kinds_.push_back(known->second);
  }
  running_.resize(tallies_.rules().size());
  least_room_.resize(running_.size(), INT64_MAX);
  for (const Claims& claims : claims_) {
    for (const Claim& claim : claims) least_room_[claim.tally] = std::min(least_room_[claim.tally], claim.room);
  }
  tight_ = static_cast<int>(std::ranges::count_if(least_room_, [](int64_t room) { return room < 0; }));
  for (const Limit& limit : platform.limits) reasons_.push_back("the limit " + in_quotes(limit.name));
}

uint32_t LimitGate::latch_on(OptionId option) const {
  if (tight_ == 0) return kNoLatch;
  for (const Claim& claim : claims_[kinds_[option]]) {
    if (running_[claim.tally] <= claim.room) continue;
    if (!has_dates_ || applies(platform_.limits[tallies_.rules()[claim.tally]], cluster_->now)) return claim.tally;
  }
  return kNoLatch;
}

std::optional<std::string_view> LimitGate::objection(OptionId option) const {
  const uint32_t tally = latch_on(option);
  if (tally == kNoLatch) return std::nullopt;
  return reasons_[tallies_.rules()[tally]];
}

bool LimitGate::may_close(OptionId option) const {
  return std::ranges::any_of(claims_[kinds_[option]], [&](const Claim& claim) {
    return running_[claim.tally] + claim.shares > least_room_[claim.tally];
  });
}

void LimitGate::list_latches(OptionId ended, std::vector<uint32_t>& latches) const {
  for (const Claim& claim : claims_[kinds_[ended]]) latches.push_back(claim.tally);
}

void LimitGate::count(OptionId option, int sign) {
  for (const Claim& claim : claims_[kinds_[option]]) {
    const auto is_tight = [&] { return running_[claim.tally] > least_room_[claim.tally] ? 1 : 0; };
    tight_ -= is_tight();
    running_[claim.tally] += sign * claim.shares;
    tight_ += is_tight();
  }
}

}  // namespace tercel
