#include "sim/scheduling/gates/tallies.h"

#include "workloads/resampling.h"

namespace tercel {

void Tallies::add_entries(const std::string& account, const Shape& shape, const Association& holder,
                          std::vector<Entry>& entries) {
  const auto found = by_account_.find(account);
  if (found == by_account_.end()) return;
  const std::string user = holder.user.value_or("");
  const std::string original = original_user(user);
  for (const uint32_t rule : found->second) {
    const Scope& scope = *scopes_[rule];
    const std::optional<double> factor = scope.factor_for(shape.partition, shape.qos);
    // A copy of a user has that user's exceptions and own limits, but tallies of their own.
    const bool is_theirs =
        scope.user.empty() || scope.user == user || (scope.user == original && scope.per == Scope::Holder::kUser);
    if (!factor || !is_theirs || std::ranges::binary_search(scope.except_users, user) ||
        std::ranges::binary_search(scope.except_users, original) ||
        (scope.is_of_own_account && account != holder.account))
      continue;
    if (scope.per == Scope::Holder::kUser ? user.empty() : scope.per == Scope::Holder::kAccount && holder.parent == 0)
      continue;
    const std::string name = scope.per == Scope::Holder::kUser      ? user
                             : scope.per == Scope::Holder::kAccount ? holder.account
                                                                    : "";
    const auto [tally, is_new] = tally_numbers_.try_emplace({rule, name}, rules_.size());
    if (is_new) {
      rules_.push_back(rule);
      accounts_.push_back(scope.per == Scope::Holder::kAccount ? name : scope.account);
    }
    entries.push_back({rule, tally->second, *factor});
  }
}

uint32_t Tallies::group_of(const Shape& shape, AssociationId association) {
  const auto [known, is_new] =
      known_.try_emplace(uint64_t{association} << 32 | static_cast<uint64_t>(shape.partition) << 16 | shape.qos);
  if (!is_new) return known->second;
  std::vector<Entry> entries;
  add_entries("", shape, associations_[association], entries);
  for (AssociationId above = association; above != 0;) {
    above = associations_[above].parent;
    add_entries(associations_[above].account, shape, associations_[association], entries);
  }
  const auto [group, is_new_group] = group_numbers_.try_emplace(std::move(entries), groups_.size());
  if (is_new_group) groups_.push_back(&group->first);
  return known->second = group->second;
}

std::vector<uint32_t> Tallies::groups_of(const Requests& requests) {
  std::vector<uint32_t> groups;
  groups.reserve(requests.options.size());
  for (const Option& option : requests.options)
    groups.push_back(group_of(requests.shapes[option.shape], requests.jobs[option.job].association));
  return groups;
}

}  // namespace tercel
