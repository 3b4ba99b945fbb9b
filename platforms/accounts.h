#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"

namespace tercel {

// These mirror accounts.proto, which explains them.

/// Slurm's own highest.
inline constexpr uint32_t kHighestTier = 65533;

struct Preemptible {
  enum class Mode { kOff, kRequeue, kCancel };
  Mode mode = Mode::kOff;
  Duration grace_time{};
  Duration exempt_time{};
};

struct Qos {
  std::string name;
  double priority = 0;
  std::optional<int> tier;
  /// By QOS.
  std::vector<bool> preempts;
  Preemptible preemptible;
  bool reserves = true;
  bool lifts_max_time = false;
  bool lifts_max_nodes = false;
  bool lifts_min_nodes = false;
  bool is_safe = false;
  bool needs_reservation = false;
};

struct PriorityWeights {
  enum class Resets { kNone, kDaily, kWeekly, kMonthly, kQuarterly, kYearly };
  double age = 0;
  double fair_share = 0;
  double job_size = 0;
  double partition = 0;
  double qos = 0;
  double association = 0;
  /// A measure of the platform's, and its weight.
  std::vector<std::pair<int, double>> resources;
  bool favour_small = false;
  Duration max_age{};
  Duration half_life{};
  Duration period{};
  bool normalises_partition = true;
  bool normalises_qos = true;
  bool normalises_association = true;
  bool normalises_resources = true;
  bool is_classic = false;
  double dampening = 1;
  Resets resets = Resets::kNone;
};

using AssociationId = uint32_t;

/// An account, or a user within one. Names are in lower case, as Slurm keeps them.
struct Association {
  std::string account;
  /// None for the account itself; empty for its jobs that name no user.
  std::optional<std::string> user;
  AssociationId parent = 0;
  double shares = 1;
  bool shares_parent = false;
  double priority = 0;
  double usage = 0;
};

/// The tree of accounts and users. The root is first, and a parent comes before its children.
class Associations {
 public:
  Associations() { ids_[{all_[0].account, std::nullopt}] = 0; }

  /// Each adds what is missing, with one share.
  AssociationId account(const std::string& name, AssociationId parent = 0);
  AssociationId user(const std::string& name, AssociationId account);
  /// The user's first association stands in for an account that is not named.
  AssociationId of_job(const std::string& user_name, const std::string& account_name);

  [[nodiscard]] bool has_account(const std::string& name) const { return ids_.contains({name, std::nullopt}); }
  /// Whether the association is in that account, or in one below it.
  [[nodiscard]] bool is_within(AssociationId id, const std::string& account_name) const;
  [[nodiscard]] size_t size() const { return all_.size(); }
  Association& operator[](AssociationId id) { return all_[id]; }
  const Association& operator[](AssociationId id) const { return all_[id]; }

 private:
  AssociationId add(const Association& association);

  std::vector<Association> all_{{"root"}};
  std::map<std::pair<std::string, std::optional<std::string>>, AssociationId> ids_;
  std::map<std::string, AssociationId> first_of_user_;
};

}  // namespace tercel
