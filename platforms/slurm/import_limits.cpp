#include <fmt/core.h>

#include <set>

#include <cmath>
#include "base/text.h"
#include "base/units.h"
#include "platforms/slurm/steps.h"

namespace tercel::slurm {
namespace {

struct CapKind {
  enum class Form { kAmount, kOnEachNode, kMinutesLeft, kSubmitted, kAgeing, kBudget };
  std::string_view name;
  /// What other tables and releases call it.
  std::array<std::string_view, 3> other_names;
  config::Holder per;
  /// What it counts; empty if it lists resources itself.
  std::string_view resource;
  Form form = Form::kAmount;
};

constexpr std::string_view kTime = "time";

using enum CapKind::Form;
constexpr std::array<CapKind, 21> kKinds{{
    {"GrpTRES", {}, config::ALL},
    {"GrpJobs", {}, config::ALL, "jobs"},
    {"GrpTRESMins", {}, config::ALL, "", kBudget},
    {"GrpWall", {}, config::ALL, kTime, kBudget},
    {"GrpTRESRunMins", {}, config::ALL, "", kMinutesLeft},
    {"GrpSubmit", {"GrpSubmitJobs"}, config::ALL, "jobs", kSubmitted},
    {"GrpJobsAccrue", {}, config::ALL, "jobs", kAgeing},
    {"MaxTRES", {"MaxTRESPerJob", "MaxTRESPJ"}, config::JOB},
    {"MaxTRESPerNode", {}, config::JOB, "", kOnEachNode},
    {"MaxTRESMins", {"MaxTRESMinsPerJob", "MaxTRESMinsPJ"}, config::JOB, "", kMinutesLeft},
    {"MaxWall", {"MaxWallDurationPerJob"}, config::JOB, kTime},
    {"MaxTRESPU", {"MaxTRESPerUser"}, config::USER},
    {"MaxJobsPU", {"MaxJobsPerUser", "MaxJobs"}, config::USER, "jobs"},
    {"MaxTRESRunMinsPU", {"MaxTRESRunMinsPerUser"}, config::USER, "", kMinutesLeft},
    {"MaxSubmitPU", {"MaxSubmitJobsPerUser", "MaxSubmit", "MaxSubmitJobs"}, config::USER, "jobs", kSubmitted},
    {"MaxJobsAccruePU", {"MaxJobsAccruePerUser", "MaxJobsAccrue"}, config::USER, "jobs", kAgeing},
    {"MaxTRESPA", {"MaxTRESPerAccount"}, config::ACCOUNT},
    {"MaxJobsPA", {"MaxJobsPerAccount"}, config::ACCOUNT, "jobs"},
    {"MaxTRESRunMinsPA", {"MaxTRESRunMinsPerAccount"}, config::ACCOUNT, "", kMinutesLeft},
    {"MaxSubmitPA", {"MaxSubmitJobsPerAccount"}, config::ACCOUNT, "jobs", kSubmitted},
    {"MaxJobsAccruePA", {"MaxJobsAccruePerAccount"}, config::ACCOUNT, "jobs", kAgeing},
}};

const CapKind& kind_of(const Cap& cap) { return kKinds.at(find_named(kKinds, cap.column)); }

bool sets_the_same(const QosCaps* qos, const Cap& cap) {
  return qos != nullptr && std::ranges::any_of(qos->caps, [&](const Cap& other) { return other.is_like(cap); });
}

/// What a cap is to the jobs of one partition and QOS: the factor on it, or one of these.
constexpr double kNotCounted = 0;
constexpr double kOnlyCounted = -1;

/// Of a resource that nodes have, in a partition or else the whole cluster.
double capacity_of(const std::string& resource, const config::Partition* partition, const config::Platform& platform) {
  double total = 0;
  for (const config::NodeType& type : platform.node_types()) {
    double nodes = partition == nullptr ? type.count() : 0;
    for (int i = 0; partition != nullptr && i < partition->nodes_size(); ++i) {
      const config::Partition::Nodes& range = partition->nodes(i);
      if (range.type() == type.name()) nodes += range.has_count() ? range.count() : type.count();
    }
    double each = resource == "node"  ? 1
                  : resource == "cpu" ? type.cores()
                  : resource == "mem" ? parse_mebibytes(type.memory())
                                      : 0;
    for (const config::Accelerators& group : type.accelerators()) each += resource == "gres/gpu" ? group.count() : 0;
    total += nodes * each;
  }
  return total;
}

class LimitImporter {
 public:
  LimitImporter(const std::vector<QosCaps>& qos, const std::vector<AssociationCaps>& associations,
                config::Platform& platform)
      : platform_(platform) {
    const auto named = [&](const std::string& name) {
      const int index = find_named(qos, lower(name));
      return index < 0 ? nullptr : &qos[index];
    };
    for (const config::Partition& partition : platform.partitions())
      of_partitions_.push_back(named(partition.limits_of_qos()));
    for (const config::Qos& its : platform.qos()) of_jobs_.push_back(named(its.name()));
    for (const AssociationCaps& one : associations) {
      if (!one.partition.empty()) of_one_partition_.insert({one.account, one.user, one.partition});
    }
  }

  /// Its jobs and those of its partitions are counted together. One limit holds back each of the two.
  void add(const QosCaps& own) {
    for (Cap cap : own.caps) {
      if (own.is_relative && kind_of(cap).resource.empty() && kind_of(cap).form == kAmount && !make_absolute(own, cap))
        continue;
      for (const bool is_for_partitions : {false, true}) {
        const config::Limit scope = scope_of(cap, [&](int partition, const QosCaps* of_job) {
          const QosCaps* of_partition = of_partitions_[partition];
          if (of_partition != &own && of_job != &own) return kNotCounted;
          const auto [first, second] = in_order(of_partition, of_job);
          const bool binds = (sets_the_same(first, cap) ? first : second) == &own;
          return binds && is_for_partitions == (of_partition == &own) ? 1 : kOnlyCounted;
        });
        add(own.name + (is_for_partitions ? "-partitions" : ""), scope, cap, own.decays);
      }
    }
  }

  void add(const AssociationCaps& own) {
    std::vector<bool> partitions;
    for (const config::Partition& partition : platform_.partitions()) {
      const std::string name = lower(partition.name());
      partitions.push_back(own.partition.empty() ? !of_one_partition_.contains({own.account, own.user, name})
                                                 : name == own.partition);
    }
    for (const Cap& cap : own.caps) {
      const auto [known, is_new] = association_scopes_.try_emplace({cap.column, cap.resource, partitions});
      if (is_new)
        known->second = scope_of(cap, [&](int partition, const QosCaps* of_job) {
          return partitions[partition] ? factor_on_association(cap, of_partitions_[partition], of_job) : kNotCounted;
        });
      config::Limit scope = known->second;
      scope.set_account(own.account);
      if (!own.user.empty()) {
        scope.set_user(own.user);
        scope.set_own_account_only(true);
      }
      add(own.account + (own.user.empty() ? "" : "-" + own.user) + (own.partition.empty() ? "" : "-" + own.partition),
          scope, cap, true);
    }
  }

 private:
  static std::pair<const QosCaps*, const QosCaps*> in_order(const QosCaps* of_partition, const QosCaps* of_job) {
    return of_job != nullptr && of_job->is_over_partitions ? std::pair(of_job, of_partition)
                                                           : std::pair(of_partition, of_job);
  }

  static double factor_on_association(const Cap& cap, const QosCaps* of_partition, const QosCaps* of_job) {
    if (sets_the_same(of_partition, cap) || sets_the_same(of_job, cap)) return kOnlyCounted;
    const auto [first, second] = in_order(of_partition, of_job);
    for (const QosCaps* qos : {first, second}) {
      if (qos != nullptr && qos->limit_factor && (cap.column == "GrpTRES" || cap.column == "MaxTRES"))
        return *qos->limit_factor;
    }
    return 1;
  }

  /// False if the resource is not one of the nodes'.
  bool make_absolute(const QosCaps& own, Cap& cap) {
    const int partition = static_cast<int>(std::ranges::find(of_partitions_, &own) - of_partitions_.begin());
    const double all = capacity_of(
        cap.resource, partition < platform_.partitions_size() ? &platform_.partitions(partition) : nullptr, platform_);
    if (all == 0) note_unmodelled(platform_, "a Relative limit on " + cap.resource);
    cap.most = std::floor(cap.most * all / 100);
    return all > 0;
  }

  /// A limit's partitions, QOS and exceptions. It has no `per` if it would hold no job back.
  template <class FactorFor>
  config::Limit scope_of(const Cap& cap, FactorFor factor_for) const {
    // By factor and the QOS that have it, the partitions in which they do.
    std::map<std::pair<double, std::vector<std::string>>, std::vector<std::string>> groups;
    for (int partition = 0; partition < platform_.partitions_size(); ++partition) {
      std::map<double, std::vector<std::string>> by_factor;
      for (int qos = 0; qos < platform_.qos_size(); ++qos)
        by_factor[factor_for(partition, of_jobs_[qos])].push_back(platform_.qos(qos).name());
      by_factor.erase(kNotCounted);
      if (kind_of(cap).per == config::JOB) by_factor.erase(kOnlyCounted);
      for (const auto& group : by_factor) groups[group].push_back(platform_.partitions(partition).name());
    }
    config::Limit scope;
    for (const auto& [group, partitions] : groups) {
      const auto& [factor, qos] = group;
      config::Exception jobs;
      if (std::ssize(partitions) < platform_.partitions_size())
        jobs.mutable_partitions()->Add(partitions.begin(), partitions.end());
      if (std::ssize(qos) < platform_.qos_size()) jobs.mutable_qos()->Add(qos.begin(), qos.end());
      if (factor != kOnlyCounted && !scope.has_per()) {
        scope.set_per(kind_of(cap).per);
        *scope.mutable_partitions() = jobs.partitions();
        *scope.mutable_qos() = jobs.qos();
        if (factor == 1) continue;
      }
      if (factor == kOnlyCounted) {
        jobs.set_only_counts(true);
      } else {
        jobs.set_factor(factor);
      }
      *scope.add_exceptions() = jobs;
    }
    return scope;
  }

  void add(const std::string& owner, config::Limit limit, const Cap& cap, bool decays) {
    if (!limit.has_per()) return;
    const CapKind& kind = kind_of(cap);
    const bool is_of_association = limit.has_account() && kind.name.ends_with("PU");
    std::string name =
        fmt::format("{}-{}{}", owner, kind.name.substr(0, kind.name.size() - (is_of_association ? 2 : 0)),
                    kind.resource.empty() ? "-" + cap.resource : "");
    std::ranges::replace(name, '.', '-');
    while (!names_.insert(name).second) name += '+';
    limit.set_name(name);
    if (kind.form == kBudget) return add_budget(limit, cap, decays);
    add_limit(limit, cap, kind.form);
  }

  void add_limit(config::Limit& limit, const Cap& cap, CapKind::Form form) {
    if (cap.resource == kTime) {
      limit.set_max_time(fmt::format("{:.0f}s", 60 * cap.most));
    } else if (form == kSubmitted) {
      limit.set_submitted_jobs(static_cast<uint32_t>(cap.most));
    } else if (form == kAgeing) {
      limit.set_ageing_jobs(static_cast<uint32_t>(cap.most));
    } else {
      config::Limit::Amount& amount = *limit.add_amounts();
      // Slurm counts a node once, however many of the holder's jobs share it.
      amount.set_resource(cap.resource == "node" && form == kAmount && limit.per() != config::JOB ? "packed_nodes"
                                                                                                  : cap.resource);
      amount.set_most(form == kMinutesLeft ? cap.most / 60 : cap.most);
      if (form != kAmount)
        amount.set_counted(form == kOnEachNode ? config::Limit::Amount::ON_EACH_NODE
                                               : config::Limit::Amount::TIMES_HOURS_LEFT);
    }
    *platform_.add_limits() = limit;
  }

  void add_budget(const config::Limit& scope, const Cap& cap, bool decays) {
    config::Budget& budget = *platform_.add_budgets();
    budget.set_name(scope.name());
    budget.set_per(scope.per());
    *budget.mutable_partitions() = scope.partitions();
    *budget.mutable_qos() = scope.qos();
    *budget.mutable_exceptions() = scope.exceptions();
    if (scope.has_account()) budget.set_account(scope.account());
    if (scope.has_user()) budget.set_user(scope.user());
    if (scope.own_account_only()) budget.set_own_account_only(true);
    budget.set_resource(cap.resource == kTime ? "jobs" : cap.resource);
    budget.set_amount(cap.most / 60);
    budget.set_safe(platform_.imported().safe());
    budget.set_decays(decays);
    if (platform_.priority().has_resets()) budget.set_resets(true);
    if (!budget.safe())
      note_unmodelled(platform_,
                      "that Slurm ends running jobs when GrpTRESMins or GrpWall runs out, as it does without `safe`");
  }

  config::Platform& platform_;
  /// By partition, and by the platform's QOS; null where the table has none.
  std::vector<const QosCaps*> of_partitions_;
  std::vector<const QosCaps*> of_jobs_;
  /// An account, user and partition that have an association of their own.
  std::set<std::array<std::string, 3>> of_one_partition_;
  /// By column, resource and the partitions that it covers. Thousands of users may share one.
  std::map<std::tuple<std::string, std::string, std::vector<bool>>, config::Limit> association_scopes_;
  std::set<std::string> names_;
};

}  // namespace

std::vector<Cap> take_caps(Settings& row) {
  std::vector<Cap> caps;
  for (const CapKind& kind : kKinds) {
    const std::string column(kind.name);
    for (const std::string_view heading : {kind.name, kind.other_names[0], kind.other_names[1], kind.other_names[2]}) {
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
