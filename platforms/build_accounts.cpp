#include "platforms/build.h"
#include "platforms/platform.pb.h"

namespace tercel {
namespace {

using namespace std::chrono_literals;

void build_qos(const config::Platform& description, const FieldPath& path, Platform& platform) {
  for (const config::Qos& qos : description.qos()) {
    if (qos.name().empty()) path.fail("a QOS needs a `name`");
    platform.qos.push_back({.name = qos.name(),
                            .priority = 1.0 * qos.priority(),
                            .reserves = qos.reserves(),
                            .lifts_max_time = qos.lifts_max_time(),
                            .lifts_max_nodes = qos.lifts_max_nodes(),
                            .lifts_min_nodes = qos.lifts_min_nodes(),
                            .is_safe = qos.safe(),
                            .needs_reservation = qos.needs_reservation()});
  }
  for (int i = 0; i < description.qos_size(); ++i) {
    const config::Qos& described = description.qos(i);
    const FieldPath its_path = path.element(described.name(), i);
    Qos& qos = platform.qos[i];
    if (described.has_tier()) qos.tier = static_cast<int>(std::min(described.tier(), kHighestTier));
    qos.preemptible = build_preemptible(described.preemptible(), its_path / "preemptible");
    qos.preempts = described.preempts().empty()
                       ? std::vector<bool>(platform.qos.size())
                       : mask_of(described.preempts(), platform.qos, "QOS", its_path / "preempts");
  }
}

/// Jobs that could preempt one another in turn might never end.
void refuse_preemption_loops(const std::vector<Qos>& all, const FieldPath& path) {
  std::vector<bool> is_safe(all.size());
  for (size_t round = 0; round < all.size(); ++round) {
    for (size_t i = 0; i < all.size(); ++i) {
      is_safe[i] =
          std::ranges::equal(all[i].preempts, is_safe, [](bool preempts, bool safe) { return !preempts || safe; });
    }
    if (std::ranges::count(is_safe, false) == 0) return;
  }
  const std::string& name = all[std::ranges::find(is_safe, false) - is_safe.begin()].name;
  (path / name).fail("from QOS " + in_quotes(name) + ", `preempts` leads into a loop");
}

void add_account(const config::Account& description, const FieldPath& path, Associations& tree) {
  if (description.name().empty()) path.fail("an account needs a `name`");
  const std::string parent = lower(description.parent());
  if (!tree.has_account(parent)) (path / "parent").fail("no earlier account is called " + in_quotes(parent));
  const AssociationId account = tree.account(lower(description.name()), tree.account(parent));
  const auto fill = [&](AssociationId id, const auto& described) {
    tree[id].shares = described.shares();
    tree[id].shares_parent = described.shares_parent();
    tree[id].usage = described.usage();
  };
  fill(account, description);
  for (const config::Account::User& user : description.users()) {
    const AssociationId id = tree.user(lower(user.name()), account);
    fill(id, user);
    tree[id].priority = user.priority();
  }
}

PriorityWeights build_priority(const config::Priority& description, const FieldPath& path, Platform& platform) {
  const std::vector<std::string> factors{"partition", "qos", "association", "resources"};
  for (const std::string& name : description.unnormalised()) {
    if (std::ranges::count(factors, name) == 0) (path / "unnormalised").fail(unknown_name("factor", name, factors));
  }
  const auto normalises = [&](size_t factor) {
    return std::ranges::count(description.unnormalised(), factors[factor]) == 0;
  };
  PriorityWeights weights{.age = 1.0 * description.age(),
                          .fair_share = 1.0 * description.fair_share(),
                          .job_size = 1.0 * description.job_size(),
                          .partition = 1.0 * description.partition(),
                          .qos = 1.0 * description.qos(),
                          .association = 1.0 * description.association(),
                          .favour_small = description.favour_small(),
                          .max_age = length_at(path / "max_age", description.max_age(), 1s),
                          .half_life = length_at(path / "half_life", description.half_life()),
                          .period = length_at(path / "period", description.period(), 1s),
                          .normalises_partition = normalises(0),
                          .normalises_qos = normalises(1),
                          .normalises_association = normalises(2),
                          .normalises_resources = normalises(3),
                          .is_classic = description.algorithm() == config::Priority::CLASSIC,
                          .dampening = 1.0 * description.dampening(),
                          .resets = static_cast<PriorityWeights::Resets>(description.resets())};
  if (weights.dampening == 0) (path / "dampening").fail("`dampening` is at least 1");
  if (weights.half_life > 0s && weights.half_life < 1s) (path / "half_life").fail("`half_life` is 0 or at least 1 s");
  for (const config::Priority::Resource& weighed : description.resources())
    weights.resources.emplace_back(measure_named(weighed.resource(), path / "resources", platform),
                                   weighed.lowers() ? -weighed.weight() : weighed.weight());
  return weights;
}

}  // namespace

Preemptible build_preemptible(const config::Preemptible& description, const FieldPath& path) {
  return {static_cast<Preemptible::Mode>(description.mode()), length_at(path / "grace_time", description.grace_time()),
          length_at(path / "exempt_time", description.exempt_time())};
}

void build_accounts(const config::Platform& description, const FieldPath& path, Platform& platform) {
  build_qos(description, path / "qos", platform);
  refuse_preemption_loops(platform.qos, path / "qos");
  for (int i = 0; i < description.accounts_size(); ++i) {
    add_account(description.accounts(i), (path / "accounts").element(description.accounts(i).name(), i),
                platform.associations);
  }
  platform.priority = build_priority(description.priority(), path / "priority", platform);
}

}  // namespace tercel
