#include "sim/learning/hosts.h"

#include <fmt/core.h>

#include <cmath>
#include <functional>
#include <unordered_map>

#include "base/host_list.h"
#include "base/text.h"
#include "sim/accounting/window.h"
#include "sim/learning/weights.h"
#include "sim/projection/recorded_nodes.h"

namespace tercel {
namespace {

using std::chrono::days;
using Hosts = std::vector<const Host*>;

/// Amounts within this of each other count as one.
constexpr double kNear = 0.95;

void note_amount(double amount, Host::Peak& peak) {
  if (kNear * amount > peak.most) peak.times = 0;
  peak.most = std::max(peak.most, amount);
  peak.times += amount >= kNear * peak.most ? 1 : 0;
}

class HostReader {
 public:
  explicit HostReader(const Trace& log) : log_(log) {}

  /// In order of start.
  void add(const Job& job) {
    const std::vector<uint32_t>& numbers = numbers_of(job);
    const Ask& ask = log_.ask_of(job);
    const std::string& constraint = log_.names[ask.features];
    note_wait(job);
    for (const uint32_t number : numbers) {
      Host& host = hosts_[number];
      ++host.jobs;
      host.partitions.insert(log_.names[ask.partition]);
      if (constraint.find_first_of("|[*") == std::string::npos) {
        for (const std::string_view feature : words_of(constraint, "&,()")) host.features.insert(lower(feature));
      }
      note_time(job, host);
      // The parts of a job of several nodes may be unequal, so they are not added to what else ran there.
      std::vector<const Job*>& running = running_[number];
      std::erase_if(running, [&](const Job* other) { return end_of(*other) <= job.recorded_start + kOverlap; });
      running.push_back(&job);
      note_amounts(numbers.size() > 1 ? std::span(running).last(1) : running, static_cast<double>(numbers.size()),
                   host);
      if (numbers.size() > 1) running.pop_back();
    }
  }

  std::vector<Host> finish() && {
    for (Host& host : hosts_) {
      // Some of its jobs may not have named the model that others did.
      std::erase_if(host.accelerators, [&](const auto& one) {
        const auto next = host.accelerators.upper_bound(one.first + ":");
        return next != host.accelerators.end() && next->first.starts_with(one.first + ":");
      });
      std::erase_if(host.outages, [&](const Span& rest) {
        return std::ranges::none_of(host.partitions, [&](const std::string& name) { return was_wanted(name, rest); });
      });
    }
    const auto by_value = [](const Host& host) {
      std::string key;
      for (size_t at = 0; at < host.name.size();) {
        const size_t digits = std::min(host.name.find_first_not_of("0123456789", at), host.name.size()) - at;
        key += (digits > 0 ? std::string(1, static_cast<char>(digits)) : "") +
               host.name.substr(at, std::max<size_t>(digits, 1));
        at += std::max<size_t>(digits, 1);
      }
      return key;
    };
    std::ranges::sort(hosts_, {}, by_value);
    return std::move(hosts_);
  }

 private:
  /// A job may be recorded as starting just before the one that it follows has ended.
  static constexpr Duration kOverlap = std::chrono::seconds(2);

  static Time end_of(const Job& job) { return job.recorded_start + job.runtime; }

  void note_wait(const Job& job) {
    Span wait{job.submit + log_.details_of(job).unqueued, job.recorded_start};
    // While its user runs others, it may be waiting for a cap and not for a node.
    if (job.user != kNoName) {
      Time& busy_until = busy_until_.try_emplace(job.user, Time::min()).first->second;
      wait.from = std::max(wait.from, busy_until);
      busy_until = std::max(busy_until, end_of(job));
    }
    std::vector<Span>& waits = waits_[log_.names[log_.ask_of(job).partition]];
    if (wait.from > wait.until) return;
    // Jobs come in order of start, so only the last spans can meet this one.
    for (; !waits.empty() && waits.back().until >= wait.from; waits.pop_back())
      wait.from = std::min(wait.from, waits.back().from);
    waits.push_back(wait);
  }

  [[nodiscard]] bool was_wanted(const std::string& partition, const Span& rest) const {
    const std::vector<Span>& waits = waits_.at(partition);
    Duration waited{};
    for (auto wait = std::ranges::upper_bound(waits, rest.from, {}, &Span::until);
         wait != waits.end() && wait->from < rest.until; ++wait)
      waited += Window{rest.from, rest.until}.part_of(wait->from, wait->until - wait->from);
    return 2 * waited >= rest.until - rest.from;
  }

  const std::vector<uint32_t>& numbers_of(const Job& job) {
    const NameId list = log_.details_of(job).node_list;
    const auto [known, is_new] = lists_.try_emplace(list);
    if (!is_new) return known->second;
    for (const std::string& name : recorded_hosts(log_, job)) {
      const auto [number, is_new_host] = numbers_.try_emplace(name, hosts_.size());
      if (is_new_host) hosts_.push_back({name});
      if (hosts_.size() > kMostHosts) throw InputError("the log names more than 200,000 nodes");
      known->second.push_back(number->second);
    }
    running_.resize(hosts_.size());
    return known->second;
  }

  static void note_time(const Job& job, Host& host) {
    auto& [first, last] = host.in_use;
    if (first == kNever) first = last = job.recorded_start;
    const Duration rest = job.recorded_start - last;
    host.longest_rest = std::max(host.longest_rest, rest);
    if (rest >= days(2)) host.outages.push_back({last, job.recorded_start});
    host.busy += std::max(Duration(), end_of(job) - std::max(last, job.recorded_start));
    last = std::max(last, end_of(job));
  }

  void note_amounts(std::span<const Job* const> jobs, double nodes, Host& host) const {
    double cores = 0;
    double memory = 0;
    std::map<std::string, double> accelerators;
    for (const Job* job : jobs) {
      const Ask& ask = log_.ask_of(*job);
      cores += ask.cores;
      memory += ask.total_memory();
      for (const auto& [kind, model, count] : log_.accelerator_lists[ask.accelerators])
        accelerators[model.empty() ? kind : fmt::format("{}:{}", kind, model)] += count;
    }
    note_amount(std::ceil(cores / nodes), host.cores);
    note_amount(std::ceil(memory / nodes), host.memory);
    for (const auto& [name, count] : accelerators) note_amount(std::ceil(count / nodes), host.accelerators[name]);
  }

  const Trace& log_;
  std::vector<Host> hosts_;
  std::unordered_map<std::string, uint32_t> numbers_;
  std::unordered_map<NameId, std::vector<uint32_t>> lists_;
  /// By partition, the times in which any of its jobs waited, in order.
  std::map<std::string, std::vector<Span>> waits_;
  /// By user, the latest end of their jobs so far.
  std::unordered_map<NameId, Time> busy_until_;
  /// By host, its jobs of one node.
  std::vector<std::vector<const Job*>> running_;
};

/// By partition, a number that it shares with every other that a chain of common nodes leads to.
std::map<std::string, size_t> families_of(const std::vector<Host>& hosts) {
  std::map<std::string, size_t> families;
  for (const Host& host : hosts) {
    const size_t first = families.try_emplace(*host.partitions.begin(), families.size()).first->second;
    for (const std::string& partition : host.partitions) {
      const size_t other = families.try_emplace(partition, first).first->second;
      for (auto& [name, family] : families) family = family == other ? first : family;
    }
  }
  return families;
}

/// Splits the nodes into groups by their capacity. A new group begins at a peak that several well-used nodes reached
/// again and again, if the group before held at least `step` times as much.
std::vector<Hosts> split_at_ceilings(const Hosts& hosts, const std::function<Host::Peak(const Host&)>& peak_of,
                                     double step) {
  Hosts largest_first = hosts;
  std::ranges::stable_sort(largest_first, std::greater(), [&](const Host* host) { return peak_of(*host).most; });
  const Duration busiest = std::ranges::max(hosts, {}, &Host::busy)->busy;
  std::vector<Hosts> parts(1);
  double last = peak_of(*largest_first[0]).most;
  for (const Host* host : largest_first) {
    const double most = peak_of(*host).most;
    const auto stops_there = [&](const Host* other) {
      const Host::Peak peak = peak_of(*other);
      return peak.most <= most && peak.most >= kNear * most && peak.times >= 5 && 4 * other->busy >= busiest;
    };
    if (most > 0 && step * most <= last && std::ranges::count_if(hosts, stops_there) >= 2) parts.emplace_back();
    parts.back().push_back(host);
    last = most;
  }
  return parts;
}

/// A node came or went if the log has none of it for far longer than it ever rested.
Span service_of(const Host& host, const Trace& log) {
  Span service{Time::min(), kNever};
  const Window all{log.jobs.front().submit, log.jobs.back().submit};
  if (!log.origin || 4 * host.busy < host.in_use.until - host.in_use.from || host.jobs < 10) return service;
  const Duration least = std::max<Duration>({days(14), all.length() / 10, 5 * host.longest_rest});
  const auto midnight_before = [&](Time time) { return round_down(time, days(1), log.origin->time_since_epoch()); };
  if (host.in_use.from - all.from > least) service.from = midnight_before(host.in_use.from);
  if (all.to - host.in_use.until > least) service.until = midnight_before(host.in_use.until) + days(1);
  return service;
}

/// Adds a type for each period of service among these nodes. Dates within a week of each other count as the same.
void add_types(const Hosts& hosts, const Trace& log, std::vector<HostType>& types) {
  HostType common;
  for (const Host* host : hosts) {
    common.cores = std::max(common.cores, host->cores.most);
    common.memory = std::max(common.memory, host->memory.most);
    for (const auto& [name, peak] : host->accelerators)
      common.accelerators[name] = std::max(common.accelerators[name], peak.most);
    common.features.insert(host->features.begin(), host->features.end());
  }
  const auto is_near = [](Time a, Time b) {
    return a == b || (std::min(a, b) != Time::min() && abs(a - b) <= days(7));
  };
  const auto first = std::ssize(types);
  for (const Host* host : hosts) {
    const auto [from, until] = common.in_service = service_of(*host, log);
    auto type = std::find_if(types.begin() + first, types.end(), [&](const HostType& other) {
      return is_near(other.in_service.from, common.in_service.from) &&
             is_near(other.in_service.until, common.in_service.until);
    });
    if (type == types.end()) type = types.insert(type, common);
    type->in_service = {std::min(type->in_service.from, from), std::max(type->in_service.until, until)};
    type->hosts.push_back(host);
  }
}

}  // namespace

std::vector<Host> hosts_of(const Trace& log) {
  std::vector<const Job*> jobs;
  size_t nameless = 0;
  for (const Job& job : log.jobs) {
    if (job.recorded_start == kNever) continue;
    if (log.details_of(job).node_list == kNoName) {
      ++nameless;
    } else {
      jobs.push_back(&job);
    }
  }
  if (10 * nameless > jobs.size()) return {};
  std::ranges::stable_sort(jobs, {}, &Job::recorded_start);
  HostReader reader(log);
  for (const Job* job : jobs) reader.add(*job);
  return std::move(reader).finish();
}

std::vector<HostType> types_of(const std::vector<Host>& hosts, const Trace& log) {
  const std::map<std::string, size_t> families = families_of(hosts);
  std::map<std::pair<size_t, std::string>, Hosts> groups;
  for (const Host& host : hosts) {
    std::string key = host.name;
    std::erase_if(key, is_digit);
    for (const auto& [name, peak] : host.accelerators) key += " " + name;
    groups[{families.at(*host.partitions.begin()), key}].push_back(&host);
  }
  const auto accelerators_of = [](const Host& host) {
    return host.accelerators.empty() ? Host::Peak() : host.accelerators.begin()->second;
  };
  std::vector<HostType> types;
  for (const auto& [key, group] : groups) {
    for (const Hosts& by_accelerators : split_at_ceilings(group, accelerators_of, 1.3)) {
      for (const Hosts& by_cores : split_at_ceilings(by_accelerators, &Host::cores, 1.1)) {
        for (const Hosts& alike : split_at_ceilings(by_cores, &Host::memory, 1.5)) add_types(alike, log, types);
      }
    }
  }
  for (HostType& type : types) std::ranges::sort(type.hosts);
  std::ranges::sort(types, {}, [](const HostType& type) { return type.hosts[0]; });
  return types;
}

}  // namespace tercel
