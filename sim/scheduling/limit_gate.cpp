#include "sim/scheduling/limit_gate.h"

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

const Limit* Limits::passed_alone(ShapeId shape, AssociationId association) {
  if (platform_.limits.empty()) return nullptr;
  for (const Tallies::Entry& entry : tallies_[tallies_.group_of(requests_.shapes[shape], association)]) {
    const Limit& limit = platform_.limits[entry.rule];
    if (limit.measure != Limit::kTime && !allows(limit, shares_of(shape)[limit.measure])) return &limit;
  }
  return nullptr;
}

const Limit* Limits::on_time(ShapeId shape, AssociationId association) {
  if (platform_.limits.empty()) return nullptr;
  const Limit* tightest = nullptr;
  for (const Tallies::Entry& entry : tallies_[tallies_.group_of(requests_.shapes[shape], association)]) {
    const Limit& limit = platform_.limits[entry.rule];
    if (limit.measure == Limit::kTime && (tightest == nullptr || limit.most < tightest->most)) tightest = &limit;
  }
  return tightest;
}

LimitGate::LimitGate(const Platform& platform, const Requests& requests)
    : Limits(platform, requests), groups_(tallies_.groups_of(requests)), running_(tallies_.rules().size()) {
  for (ShapeId shape = 0; shape < requests.shapes.size(); ++shape) shares_of(shape);
  for (const Limit& limit : platform.limits) reasons_.push_back("the limit " + in_quotes(limit.name));
}

std::optional<std::string_view> LimitGate::objection(OptionId option) const {
  const std::vector<int64_t>& shares = shares_by_shape_[requests_.options[option].shape];
  for (const auto& [rule, tally] : tallies_[groups_[option]]) {
    const Limit& limit = platform_.limits[rule];
    // A holder that the opening state puts over a limit may still start what does not add to it.
    if (limit.scope.per != Scope::Holder::kJob && shares[limit.measure] > 0 &&
        !allows(limit, running_[tally] + shares[limit.measure]))
      return reasons_[rule];
  }
  return std::nullopt;
}

void LimitGate::count(OptionId option, int sign) {
  const std::vector<int64_t>& shares = shares_by_shape_[requests_.options[option].shape];
  for (const auto& [rule, tally] : tallies_[groups_[option]]) {
    const Limit& limit = platform_.limits[rule];
    if (limit.scope.per != Scope::Holder::kJob) running_[tally] += sign * shares[limit.measure];
  }
}

}  // namespace tercel
