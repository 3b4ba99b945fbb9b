#include "sim/learning/layout.h"

#include <fmt/format.h>

#include "base/basis.h"
#include "base/host_list.h"
#include "base/name_matcher.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "platforms/slurm/import.h"
#include "sim/learning/weights.h"

namespace tercel {
namespace {

using slurm::Settings;

/// The greatest of some figure, and how many jobs had just that.
struct Greatest {
  double value = 0;
  double jobs = 0;

  void add(double other) {
    if (other > value) *this = {other, 0};
    jobs += other == value ? 1 : 0;
  }
};

struct PartitionUse {
  double jobs = 0;
  Greatest limit;
  Greatest nodes;
  /// Jobs that had less than whole nodes, that were preempted, and that then ran again.
  double sharing = 0;
  double preempted = 0;
  double requeued = 0;

  /// One job's figure is its own, but one at which many stop is a rule.
  [[nodiscard]] bool shows_time_limit() const { return limit.jobs >= std::min(3.0, jobs / 50 + 1); }
  [[nodiscard]] bool shows_node_limit(size_t size) const {
    // Many partitions simply have no work of several nodes.
    return nodes.value > 1 && jobs >= 200 && 20 * nodes.jobs >= jobs && 2 * nodes.value <= static_cast<double>(size);
  }
};

std::string list_of(const std::vector<const Host*>& hosts) {
  std::vector<std::string> names(hosts.size());
  std::ranges::transform(hosts, names.begin(), &Host::name);
  return compress_hosts(names);
}

std::string partition_name(const std::string& in_log) { return in_log.empty() ? "all" : in_log; }

/// Writes what the log shows as lines of slurm.conf, and lets the Slurm importer build the platform from them.
class LayoutReader {
 public:
  LayoutReader(const Trace& log, const std::vector<Host>& hosts)
      : log_(log), hosts_(hosts), types_(types_of(hosts, log)), weights_(solve_weights(log)) {
    count_use();
  }

  config::Platform read(Findings& findings) && {
    add_globals();
    for (const HostType& type : types_) add_nodes(type);
    for (const auto& [name, use] : uses_) add_partition(name, use);
    config::Platform platform = import_slurm_lines(lines_);
    for (int i = 0; i < platform.node_types_size(); ++i) describe(types_.at(i), *platform.mutable_node_types(i));
    for (config::Partition& partition : *platform.mutable_partitions()) describe(partition);
    describe_tariff(*platform.mutable_tariff(), findings);
    add_qos(platform);
    add_outages(platform);
    return platform;
  }

 private:
  void count_use() {
    std::map<std::string, double> cores_by_host;
    for (const HostType& type : types_) {
      for (const Host* host : type.hosts) cores_by_host[host->name] = type.cores;
    }
    std::map<NameId, double> cores_by_list;
    NameMatcher is_preempted(log_.names, "preempted");
    for (const Job& job : log_.jobs) {
      const JobDetails& details = log_.details_of(job);
      if (job.recorded_start == kNever || details.node_list == kNoName) continue;
      const auto [cores, is_new] = cores_by_list.try_emplace(details.node_list);
      for (const std::string& host : is_new ? expand_hosts(log_.names[details.node_list]) : std::vector<std::string>())
        cores->second += cores_by_host.at(host);
      const Ask& ask = log_.ask_of(job);
      PartitionUse& use = uses_[log_.names[ask.partition]];
      ++use.jobs;
      use.limit.add(job.limit == kForever ? kUnlimited : in_seconds(job.limit));
      use.nodes.add(ask.nodes);
      use.sharing += ask.cores > 0 && ask.cores < cores->second ? 1 : 0;
      use.preempted += is_preempted.matches(job.state) ? 1 : 0;
      use.requeued += is_preempted.matches(job.state) && !details.is_last_attempt ? 1 : 0;
    }
  }

  void add_line(std::initializer_list<std::pair<std::string, std::string>> settings) {
    Settings& line = lines_.emplace_back();
    for (const auto& [key, value] : settings) {
      if (!value.empty()) line.set({key, value, "the log"});
    }
  }

  /// Where some partitions' jobs are preempted and others' never, the others are taken to do it.
  [[nodiscard]] bool has_tiers() const {
    const auto victims = std::ranges::count_if(uses_, [](const auto& one) { return one.second.preempted > 0; });
    return victims > 0 && victims < std::ssize(uses_);
  }

  void add_globals() {
    add_line({{"AccountingStorageTRES", "gres/gpu"},
              {"AccountingStorageEnforce", "limits"},
              {"SelectTypeParameters", std::ranges::all_of(types_, &HostType::memory) ? "" : "CR_Core"},
              {"PriorityFlags", weights_.flag},
              {"PreemptType", has_tiers() ? "preempt/partition_prio" : ""}});
  }

  void add_nodes(const HostType& type) {
    std::vector<std::string> gres;
    gres.reserve(type.accelerators.size());
    for (const auto& [name, count] : type.accelerators) gres.push_back(fmt::format("{}:{:.0f}", name, count));
    // The weight keeps apart types that differ only in their dates.
    add_line({{"NodeName", list_of(type.hosts)},
              {"CPUs", fmt::format("{:.0f}", std::max(1.0, type.cores))},
              {"RealMemory", fmt::format("{:.0f}", type.memory)},
              {"Gres", fmt::format("{}", fmt::join(gres, ","))},
              {"Features", fmt::format("{}", fmt::join(type.features, ","))},
              {"Weight", std::to_string(&type - types_.data() + 1)}});
  }

  /// The nodes that its jobs ran on. If that is half or more of a node type, it has all of the type.
  [[nodiscard]] std::vector<const Host*> members_of(const std::string& partition) const {
    const auto is_seen = [&](const Host* host) { return host->partitions.contains(partition); };
    std::vector<const Host*> members;
    for (const HostType& type : types_) {
      const bool has_all = 2 * std::ranges::count_if(type.hosts, is_seen) >= std::ssize(type.hosts);
      std::ranges::copy_if(type.hosts, std::back_inserter(members),
                           [&](const Host* host) { return has_all || is_seen(host); });
    }
    return members;
  }

  void add_partition(const std::string& name, const PartitionUse& use) {
    const std::vector<const Host*> members = members_of(name);
    const bool is_busiest =
        std::ranges::all_of(uses_, [&](const auto& other) { return other.second.jobs <= use.jobs; });
    const bool has_time_limit = use.shows_time_limit() && use.limit.value > 0 && use.limit.value != kUnlimited;
    const auto weights = weights_.partitions.find(name);
    add_line({{"PartitionName", partition_name(name)},
              {"Nodes", list_of(members)},
              {"Default", is_busiest ? "YES" : ""},
              {"MaxTime", has_time_limit ? fmt::format("{:.0f}", std::ceil(use.limit.value / 60)) : ""},
              {"MaxNodes", use.shows_node_limit(members.size()) ? fmt::format("{:.0f}", use.nodes.value) : ""},
              {"OverSubscribe", use.sharing == 0 && use.jobs >= 20 ? "EXCLUSIVE" : ""},
              {"PriorityTier", has_tiers() && use.preempted == 0 ? "2" : ""},
              {"PreemptMode", !has_tiers() || use.preempted == 0 ? ""
                              : use.requeued > 0                 ? "REQUEUE"
                                                                 : "CANCEL"},
              {"TRESBillingWeights", weights != weights_.partitions.end() ? weights->second.text : ""}});
  }

  void describe(const HostType& type, config::NodeType& description) const {
    double jobs = 0;
    for (const Host* host : type.hosts) jobs += static_cast<double>(host->jobs);
    const auto full = std::ranges::count(type.hosts, type.cores, [](const Host* host) { return host->cores.most; });
    description.clear_weight();
    withdraw_citation(description, "cpu");
    cite(description, "cpu", Basis::kAssumed, "a log names no CPU");
    cite_learned(description, {"count", "hosts"}, "named " + counted(jobs, "time") + " in node lists");
    cite_learned(description, {"cores", "memory"},
                 fmt::format("the most that one held at once; {} of them held that many cores", full));
    if (!type.accelerators.empty()) cite_learned(description, {"accelerators"}, "the most that one held at once");
    if (!type.features.empty()) cite_learned(description, {"features"}, "jobs that insisted on them ran there");
    if (type.in_service.from != Time::min()) {
      description.set_from(moment_text(log_, type.in_service.from));
      cite_learned(description, {"from"}, "the day of their first job, after which they were busy");
    }
    if (type.in_service.until != kNever) {
      description.set_until(moment_text(log_, type.in_service.until));
      cite_learned(description, {"until"}, "the end of the day of their last job, until which they were busy");
    }
  }

  void describe(config::Partition& partition) const {
    const PartitionUse& use = uses_.at(uses_.contains(partition.name()) ? partition.name() : "");
    cite_learned(partition, {"nodes"}, "where its " + counted(use.jobs, "job") + " ran");
    if (partition.has_max_time())
      cite_learned(partition, {"max_time"}, "the longest limit, which " + counted(use.limit.jobs, "job") + " had");
    if (partition.has_max_nodes())
      cite_learned(partition, {"max_nodes"}, "the most nodes, which " + counted(use.nodes.jobs, "job") + " had");
    if (partition.has_sharing()) cite_learned(partition, {"sharing"}, "every job held whole nodes");
    if (has_tiers())
      cite_learned(partition, {"tier", "preemptible"}, "its jobs had " + counted(use.preempted, "preemption"));
  }

  void describe_tariff(config::Tariff& tariff, Findings& findings) const {
    if (weights_.partitions.empty()) cite(tariff, "rates", Basis::kAssumed, "the log has no billing: 1 for each core");
    for (const auto& [name, solved] : weights_.partitions) {
      if (solved.exact_share < 0.98)
        findings.warn(Finding::Code::kWeightsUnsolved, {solved.exact_share}, {partition_name(name)});
      for (config::Rate& rate : *tariff.mutable_rates()) {
        if (rate.name() != partition_name(name)) continue;
        cite_learned(rate, {"largest", "sum"},
                     fmt::format("{} gives the recorded billing of {} of its last {}, which had {}", solved.text,
                                 percent(solved.exact_share), counted(solved.jobs, "job"),
                                 counted(static_cast<double>(solved.sizes), "size")));
      }
    }
  }

  /// Only their names, so that a what-if can give them rules.
  void add_qos(config::Platform& platform) const {
    std::map<std::string, double> jobs;
    for (const Job& job : log_.jobs) ++jobs[lower(log_.names[log_.ask_of(job).qos])];
    jobs.erase("");
    for (const auto& [name, count] : jobs) {
      config::Qos& qos = *platform.add_qos();
      qos.set_name(name);
      cite_learned(qos, {"name"}, counted(count, "job") + " had it");
    }
  }

  void add_outages(config::Platform& platform) const {
    for (const Host& host : hosts_) {
      // A node that is often idle may simply not have been chosen.
      if (!log_.origin || 2 * host.busy < host.in_use.until - host.in_use.from) continue;
      for (const auto& [from, until] : host.outages) {
        config::Outage& outage = *platform.add_outages();
        outage.set_from(moment_text(log_, from));
        outage.set_until(moment_text(log_, until));
        outage.set_hosts(host.name);
        outage.set_recorded(true);
      }
    }
  }

  const Trace& log_;
  const std::vector<Host>& hosts_;
  std::vector<HostType> types_;
  SolvedWeights weights_;
  /// By the name that the log gives it.
  std::map<std::string, PartitionUse> uses_;
  std::vector<Settings> lines_;
};

}  // namespace

config::Platform layout_of(const Trace& log, const std::vector<Host>& hosts, Findings& findings) {
  return LayoutReader(log, hosts).read(findings);
}

std::string moment_text(const Trace& log, Time time) {
  return format_date(log.origin.value() + time.time_since_epoch());
}

}  // namespace tercel
