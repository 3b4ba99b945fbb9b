#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/engine/requests.h"

namespace tercel {

/// Finds the limits, or the budgets, that count a job, and numbers each holder's tally under each.
/// A job costs only as much as the rules that name its accounts, or name none.
class Tallies {
 public:
  struct Entry {
    uint32_t rule;
    uint32_t tally;
    /// On the rule's amount, for these jobs; kUnlimited if they only count.
    double factor;

    [[nodiscard]] double most_of(double amount) const { return factor == kUnlimited ? kUnlimited : amount * factor; }
    auto operator<=>(const Entry&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
  };

  /// Each rule has a `scope`. The rules and the associations must outlive it.
  template <class Rules>
  Tallies(const Rules& rules, const Associations& associations) : associations_(associations) {
    for (const auto& rule : rules) {
      by_account_[rule.scope.account].push_back(static_cast<uint32_t>(scopes_.size()));
      scopes_.push_back(&rule.scope);
    }
  }

  /// Jobs of one group are counted by the same tallies.
  uint32_t group_of(const Shape& shape, AssociationId association);
  /// By option.
  std::vector<uint32_t> groups_of(const Requests& requests);
  const std::vector<Entry>& operator[](uint32_t group) const { return *groups_[group]; }
  /// By tally, of those that have been met: its rule, and its holder's account if it has just one.
  [[nodiscard]] const std::vector<uint32_t>& rules() const { return rules_; }
  [[nodiscard]] const std::vector<std::string>& accounts() const { return accounts_; }

 private:
  void add_entries(const std::string& account, const Shape& shape, const Association& holder,
                   std::vector<Entry>& entries);

  const Associations& associations_;
  std::vector<const Scope*> scopes_;
  std::unordered_map<std::string, std::vector<uint32_t>> by_account_;
  std::map<std::pair<uint32_t, std::string>, uint32_t> tally_numbers_;
  std::vector<uint32_t> rules_;
  std::vector<std::string> accounts_;
  std::map<std::vector<Entry>, uint32_t> group_numbers_;
  std::vector<const std::vector<Entry>*> groups_;
  /// By association, partition and QOS.
  std::unordered_map<uint64_t, uint32_t> known_;
};

}  // namespace tercel
