#include <fmt/core.h>

#include <set>

#include "base/text.h"
#include "base/units.h"
#include "platforms/slurm/steps.h"

namespace tercel::slurm {
namespace {

struct Kind {
  std::string_view name;
  /// What other tables and releases call it.
  std::array<std::string_view, 2> other_names;
  config::Holder per;
  /// What it counts; empty if it lists resources itself.
  std::string_view resource;
  bool is_budget = false;
};

constexpr std::string_view kTime = "time";
constexpr std::array<Kind, 10> kKinds{{
    {"GrpTRES", {}, config::ALL},
    {"GrpJobs", {}, config::ALL, "jobs"},
    {"GrpTRESMins", {}, config::ALL, "", true},
    {"GrpWall", {}, config::ALL, kTime, true},
    {"MaxTRES", {"MaxTRESPerJob", "MaxTRESPJ"}, config::JOB},
    {"MaxWall", {"MaxWallDurationPerJob"}, config::JOB, kTime},
    {"MaxTRESPU", {"MaxTRESPerUser"}, config::USER},
    {"MaxJobsPU", {"MaxJobsPerUser", "MaxJobs"}, config::USER, "jobs"},
    {"MaxTRESPA", {"MaxTRESPerAccount"}, config::ACCOUNT},
    {"MaxJobsPA", {"MaxJobsPerAccount"}, config::ACCOUNT, "jobs"},
}};

bool sets_the_same(const QosCaps* qos, const Cap& cap) {
  return qos != nullptr && std::ranges::any_of(qos->caps, [&](const Cap& other) {
           return other.column == cap.column && other.resource == cap.resource;
         });
}

class LimitImporter {
 public:
  LimitImporter(const std::vector<QosCaps>& qos, const std::vector<AssociationCaps>& associations,
                config::Platform& platform)
      : qos_(qos), platform_(platform) {
    for (const AssociationCaps& one : associations) {
      if (!one.partition.empty()) of_one_partition_.insert({one.account, one.user, one.partition});
    }
  }

  void add(const QosCaps& own) {
    for (const Cap& cap : own.caps) {
      add(
          {own.name, "", "", own.decays}, cap,
          [&](const config::Partition& partition) {
            const QosCaps* its = qos_of(partition);
            return its != &own && (own.is_over_partitions || !sets_the_same(its, cap));
          },
          [&](const QosCaps* other) { return other == &own; });
      add(
          {own.name + "-partitions", "", "", own.decays}, cap,
          [&](const config::Partition& partition) { return qos_of(partition) == &own; },
          [&](const QosCaps* other) {
            return other == &own || !sets_the_same(other, cap) || !other->is_over_partitions;
          });
    }
  }

  void add(const AssociationCaps& own) {
    const std::string name =
        own.account + (own.user.empty() ? "" : "-" + own.user) + (own.partition.empty() ? "" : "-" + own.partition);
    for (const Cap& cap : own.caps) {
      add(
          {name, own.account, own.user}, cap,
          [&](const config::Partition& partition) {
            const std::string its_name = lower(partition.name());
            return (own.partition.empty() ? !of_one_partition_.contains({own.account, own.user, its_name})
                                          : its_name == own.partition) &&
                   !sets_the_same(qos_of(partition), cap);
          },
          [&](const QosCaps* qos) { return !sets_the_same(qos, cap); });
    }
  }

 private:
  struct Owner {
    std::string name;
    std::string account;
    std::string user;
    bool decays = true;
  };

  [[nodiscard]] const QosCaps* qos_named(const std::string& name) const {
    const int index = find_named(qos_, lower(name));
    return index < 0 ? nullptr : &qos_[index];
  }
  [[nodiscard]] const QosCaps* qos_of(const config::Partition& partition) const {
    return qos_named(partition.limits_of_qos());
  }

  template <class CoversPartition, class CoversQos>
  void add(const Owner& owner, const Cap& cap, CoversPartition covers_partition, CoversQos covers_qos) {
    config::Limit limit;
    for (const config::Partition& partition : platform_.partitions()) {
      if (covers_partition(partition)) limit.add_partitions(partition.name());
    }
    for (const config::Qos& qos : platform_.qos()) {
      if (covers_qos(qos_named(qos.name()))) limit.add_qos(qos.name());
    }
    if (limit.partitions().empty() || limit.qos().empty()) return;
    if (limit.partitions_size() == platform_.partitions_size()) limit.clear_partitions();
    if (limit.qos_size() == platform_.qos_size()) limit.clear_qos();
    const Kind& kind = kKinds.at(find_named(kKinds, cap.column));
    const bool is_of_association = !owner.account.empty() && kind.name == "MaxJobsPU";
    std::string name = fmt::format("{}-{}{}", owner.name, is_of_association ? "MaxJobs" : kind.name,
                                   kind.resource.empty() ? "-" + cap.resource : "");
    std::ranges::replace(name, '.', '-');
    while (!names_.insert(name).second) name += '+';
    limit.set_name(name);
    limit.set_per(kind.per);
    if (!owner.account.empty()) limit.set_account(owner.account);
    if (!owner.user.empty()) limit.set_user(owner.user);
    kind.is_budget ? add_budget(limit, cap, owner.decays) : add_limit(limit, cap);
  }

  void add_limit(config::Limit& limit, const Cap& cap) {
    if (cap.resource == kTime) {
      limit.set_max_time(fmt::format("{:.0f}s", 60 * cap.most));
    } else {
      // Slurm counts a node once, however many of the holder's jobs share it.
      limit.add_amounts()->set_resource(cap.resource == "node" && limit.per() != config::JOB ? "packed_nodes"
                                                                                             : cap.resource);
      limit.mutable_amounts(0)->set_most(cap.most);
    }
    *platform_.add_limits() = limit;
  }

  void add_budget(const config::Limit& scope, const Cap& cap, bool decays) {
    config::Budget& budget = *platform_.add_budgets();
    budget.set_name(scope.name());
    budget.set_per(scope.per());
    *budget.mutable_partitions() = scope.partitions();
    *budget.mutable_qos() = scope.qos();
    if (scope.has_account()) budget.set_account(scope.account());
    if (scope.has_user()) budget.set_user(scope.user());
    budget.set_resource(cap.resource == kTime ? "jobs" : cap.resource);
    budget.set_amount(cap.most / 60);
    budget.set_safe(platform_.imported().safe());
    budget.set_decays(decays);
  }

  const std::vector<QosCaps>& qos_;
  config::Platform& platform_;
  /// An account, user and partition that have an association of their own.
  std::set<std::array<std::string, 3>> of_one_partition_;
  std::set<std::string> names_;
};

}  // namespace

std::vector<Cap> take_caps(Settings& row) {
  std::vector<Cap> caps;
  for (const Kind& kind : kKinds) {
    const std::string column(kind.name);
    for (const std::string_view heading : {kind.name, kind.other_names[0], kind.other_names[1]}) {
      if (kind.resource.empty()) {
        const Settings amounts = row.take_list(heading);
        for (const Setting& setting : amounts.rest()) {
          const std::string resource = lower(setting.key);
          const Amount amount = setting.read([&](const std::string& text) { return parse_amount(text, resource); });
          // No job asks for energy or virtual memory.
          const bool is_asked_for = resource != "energy" && resource != "vmem" && resource != "pages";
          if (is_asked_for) caps.push_back({column, resource, amount.number * amount.unit});
        }
      } else if (const auto setting = row.take(heading); setting && kind.resource != kTime) {
        caps.push_back({column, std::string(kind.resource), 1.0 * setting->read(parse_count)});
      } else if (setting && !setting->read(parse_minutes).empty()) {
        caps.push_back({column, std::string(kTime), in_seconds(parse_duration(setting->read(parse_minutes))) / 60});
      }
    }
  }
  return caps;
}

void import_limits(const std::vector<QosCaps>& qos, const std::vector<AssociationCaps>& associations,
                   config::Platform& platform) {
  LimitImporter importer(qos, associations, platform);
  for (const QosCaps& own : qos) importer.add(own);
  for (const AssociationCaps& own : associations) importer.add(own);
}

}  // namespace tercel::slurm
