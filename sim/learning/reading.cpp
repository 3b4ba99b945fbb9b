#include "sim/learning/reading.h"

#include <fmt/format.h>

#include "base/basis.h"
#include "base/host_list.h"
#include "base/text.h"
#include "sim/learning/layout.h"
#include "sim/learning/weights.h"
#include "workloads/time_base.h"

namespace tercel {
namespace {

using enum Finding::Code;

constexpr std::array kMeasureNames{"jobs", "cores", "gpus"};

void add_cap(const UserCap& cap, const Occupancy& occupancy, config::Platform& site) {
  const Names& names = occupancy.log().names;
  config::Limit& limit = *site.add_limits();
  limit.set_name(fmt::format("learned-{}-{}", kMeasureNames.at(cap.measure), site.limits_size()));
  limit.set_per(config::USER);
  if (occupancy.regions().size() > 1)
    limit.mutable_partitions()->Add(occupancy.regions()[cap.region].begin(), occupancy.regions()[cap.region].end());
  if (cap.user != kNoName) limit.set_user(names[cap.user]);
  for (const NameId user : cap.except) limit.add_except_users(names[user]);
  if (cap.measure == UserCap::kOnJobs) limit.set_jobs(static_cast<uint32_t>(cap.most));
  if (cap.measure == UserCap::kOnGpus) limit.set_gpus(static_cast<uint32_t>(cap.most));
  if (cap.measure == UserCap::kOnCores) {
    limit.add_amounts()->set_resource("cores");
    limit.mutable_amounts(0)->set_most(cap.most);
  }
  cite_learned(limit, {cap.measure == UserCap::kOnCores ? "amounts" : kMeasureNames.at(cap.measure)},
               fmt::format("{} stayed at it for {} while more of their jobs waited and there was room",
                           counted(cap.users, "user"), readable_seconds(in_seconds(cap.blocked))));
  if (!cap.from) return;
  limit.set_from(moment_text(occupancy.log(), *cap.from));
  cite_learned(limit, {"from"}, "until then, users went above it");
}

void add_caps(const std::vector<UserCap>& caps, const Occupancy& occupancy, const config::Platform& site,
              WaitCauses& causes) {
  const auto is_of_users = [](const config::Limit& limit) { return limit.per() == config::USER || limit.has_user(); };
  if (std::ranges::any_of(site.limits(), is_of_users)) return;
  for (const UserCap& cap : caps) {
    add_cap(cap, occupancy, causes.additions);
    if (cap.user == kNoName) {
      causes.findings.note(kCapFound,
                           {cap.most, static_cast<double>(cap.measure), 1.0 * cap.users, in_seconds(cap.blocked)},
                           occupancy.regions()[cap.region]);
    }
    if (cap.alike) {
      causes.findings.warn(
          kCapsAlike,
          {cap.most, static_cast<double>(cap.measure), cap.alike->second, static_cast<double>(cap.alike->first)},
          occupancy.regions()[cap.region]);
    }
  }
  if (const auto own = std::ranges::count_if(caps, &UserCap::user); own > 0)
    causes.findings.note(kOwnCapsFound, {static_cast<double>(own)});
}

void add_outages(const Occupancy& occupancy, const config::Platform& site, WaitCauses& causes) {
  const Trace& log = occupancy.log();
  const bool knows_them =
      site.imported().has_events() || site.imported().has_reservations() || !site.reservations().empty() ||
      std::ranges::any_of(site.outages(), [](const config::Outage& one) { return !one.has_hosts(); });
  if (occupancy.outages().empty() || knows_them) return;
  double seconds = 0;
  for (const auto& [span, drained] : occupancy.outages()) seconds += in_seconds(span.until - span.from);
  const auto count = static_cast<double>(occupancy.outages().size());
  // A length of time would count from wherever a replay opens.
  if (!log.origin) return causes.findings.note(kOutagesUndated, {count, seconds});
  causes.findings.note(kOutagesFound, {count, seconds}, {moment_text(log, occupancy.outages()[0].span.from)});
  for (const auto& [span, drained] : occupancy.outages()) {
    if (drained > span.from) {
      config::Outage& outage = *causes.additions.add_outages();
      outage.set_from(moment_text(log, span.from));
      outage.set_until(moment_text(log, span.until));
      outage.set_recorded(true);
    }
    if (drained + std::chrono::minutes(1) >= span.until) continue;
    config::Reservation& reservation = *causes.additions.add_reservations();
    reservation.set_name(fmt::format("maintenance-{}", causes.additions.reservations_size()));
    reservation.set_start(moment_text(log, drained));
    reservation.set_length(fmt::format("{:.0f}s", std::floor(in_seconds(span.until - drained))));
    reservation.set_recorded(true);
  }
}

void compare_hosts(const Run& bill, Findings& findings) {
  const Platform& platform = bill.prepared.platform;
  const std::vector<Host> hosts = hosts_of(bill.prepared.trace);
  if (hosts.empty() || platform.hosts.empty()) return;
  std::vector<std::string> missing;
  NodeSet unused = platform.all_nodes();
  std::map<std::pair<const NodeType*, int>, double> most;
  for (const Host& host : hosts) {
    const auto node = platform.hosts.find(host.name);
    if (node == platform.hosts.end()) {
      missing.push_back(host.name);
      continue;
    }
    unused.set(node->second, false);
    for (const auto& [resource, peak] : {std::pair(kCores, host.cores), {kMemory, host.memory}}) {
      double& its_most = most[{&platform.type_of(node->second), resource}];
      its_most = std::max(its_most, peak.most);
    }
  }
  if (!missing.empty()) findings.warn(kHostsMissing, {static_cast<double>(missing.size())}, {compress_hosts(missing)});
  std::map<NodeId, std::string> by_number;
  for (const auto& [name, node] : platform.hosts) by_number[node] = name;
  std::vector<std::string> names;
  for (const auto& [node, name] : by_number) {
    if (unused.contains(node)) names.push_back(name);
  }
  if (!names.empty()) findings.warn(kHostsUnused, {static_cast<double>(names.size())}, {compress_hosts(names)});
  const bool counts_memory = std::ranges::none_of(platform.partitions, &Partition::overcommits_memory);
  for (const auto& [key, seen] : most) {
    const auto [type, resource] = key;
    // sacct rounds memory.
    if (seen > (resource == kCores ? 1 : 1.01) * type->capacity[resource] && (resource == kCores || counts_memory))
      findings.warn(kNodesHoldMore, {seen, 1.0 * type->capacity[resource], resource == kCores ? 0.0 : 1.0},
                    {type->name});
  }
}

/// By the partition that they ran in.
std::map<std::string, std::vector<Duration>> time_limits_of(const Trace& log) {
  std::map<std::string, std::vector<Duration>> limits;
  for (const Job& job : log.jobs) {
    if (job.recorded_start != kNever) limits[log.names[log.ask_of(job).partition]].push_back(job.limit);
  }
  return limits;
}

void compare_time_limits(const Prepared& recorded, Findings& findings) {
  for (auto& [name, limits] : time_limits_of(recorded.trace)) {
    const int partition = find_named(recorded.platform.partitions, name);
    if (partition < 0) continue;
    const Duration most = recorded.platform.partitions[partition].max_time;
    std::erase_if(limits, [&](Duration limit) { return limit <= most || limit == kForever; });
    if (!limits.empty()) {
      findings.warn(kLimitsRunLonger,
                    {static_cast<double>(limits.size()), in_seconds(std::ranges::max(limits)), in_seconds(most)},
                    {name});
    }
  }
}

void compare_weights(const Run& bill, Findings& findings) {
  const Trace& log = bill.prepared.trace;
  if (!bill.prepared.platform.tariff.is_slurms()) return;
  std::map<std::string, std::array<double, 2>> wrong_of_all;
  for (const Entry& entry : bill.books.entries) {
    const std::optional<double> billing = log.details_of(bill.job_of(entry)).billing;
    const std::string& partition = log.names[log.ask_of(bill.job_of(entry)).partition];
    if (!billing || !entry.ran() || find_named(bill.prepared.platform.partitions, partition) < 0) continue;
    wrong_of_all[partition][0] += *billing != entry.held->billing ? 1 : 0;
    ++wrong_of_all[partition][1];
  }
  std::erase_if(wrong_of_all, [](const auto& one) { return one.second[0] <= 0.02 * one.second[1]; });
  if (wrong_of_all.empty()) return;
  const SolvedWeights solved = solve_weights(log);
  for (const auto& [name, counts] : wrong_of_all) {
    if (const auto its = solved.partitions.find(name); its != solved.partitions.end()) {
      findings.warn(kWeightsDiffer, {counts[0] / counts[1], its->second.exact_share},
                    {name, its->second.text + (solved.flag.empty() ? "" : " with " + solved.flag)});
    }
  }
}

}  // namespace

WaitCauses read_wait_causes(const Occupancy& occupancy, const config::Platform& site) {
  WaitCauses causes;
  const std::vector<UserCap> caps = caps_of(occupancy);
  add_caps(caps, occupancy, site, causes);
  add_outages(occupancy, site, causes);
  const auto is_delayed = [](const JobDetails& details) { return details.hold > Duration(); };
  if (std::ranges::any_of(occupancy.log().details, is_delayed) || !site.holds().empty() || !site.chains().empty())
    return causes;
  if (const double share = add_holds(occupancy, caps, causes.additions); share >= 0.05)
    causes.findings.note(kHoldsFound, {significant(share, 2)});
  return causes;
}

Findings missing_partitions(const Prepared& recorded) {
  Finding missing{kPartitionsMissing, Severity::kWarning, {0}};
  for (const auto& [name, limits] : time_limits_of(recorded.trace)) {
    if (name.empty() || name.find(',') != std::string::npos || find_named(recorded.platform.partitions, name) >= 0)
      continue;
    missing.names.push_back(name);
    missing.figures[0] += static_cast<double>(limits.size());
  }
  return missing.names.empty() || recorded.platform.is_pool ? Findings() : Findings{missing};
}

Findings disagreements_of(const Run& bill, const Occupancy& occupancy) {
  Findings findings = missing_partitions(bill.prepared);
  const Platform& platform = bill.prepared.platform;
  if (!platform.is_pool) {
    compare_time_limits(bill.prepared, findings);
    compare_hosts(bill, findings);
    compare_weights(bill, findings);
  }
  // Jobs that share a node may each hold most of a different resource, so nodes can seem fuller than they are.
  const double size = platform.reported_size(platform.all_nodes());
  if (occupancy.level() < 0.85 * size || (platform.is_pool && occupancy.level() > 1.02 * size))
    findings.warn(kCapacityDiffers, {significant(occupancy.level(), 4), size, platform.is_pool ? 1.0 : 0.0});
  return findings;
}

Window bulk_of(const Trace& log) {
  const size_t few = log.jobs.size() / 200;
  const Window inner{log.jobs[few].submit, log.jobs[log.jobs.size() - 1 - few].submit};
  const auto [from, to] = time_base_of(log);
  return {from >= inner.to || inner.from - from > inner.length() / 10 ? inner.from : from,
          to - inner.to > inner.length() / 10 ? inner.to : to};
}

Findings what_learning_would_change(const Run& bill, const config::Platform& site) {
  const Occupancy occupancy(bill, bulk_of(bill.prepared.trace));
  Findings findings = disagreements_of(bill, occupancy);
  findings.add(read_wait_causes(occupancy, site).findings);
  return findings;
}

}  // namespace tercel
