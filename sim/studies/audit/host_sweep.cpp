#include "sim/studies/audit/host_sweep.h"

#include <cmath>
#include <unordered_map>

#include "base/text.h"
#include "sim/projection/recorded_nodes.h"

namespace tercel {
namespace {

class HostSweeper {
 public:
  HostSweeper(const Trace& trace, const Holdings& holdings) : trace_(trace), holdings_(holdings) {
    for (uint32_t index = 0; index < trace.jobs.size(); ++index) {
      const Job& job = trace.jobs[index];
      if (job.recorded_start == kNever || job.runtime == Duration() || hosts_of(job).empty()) continue;
      ++result_.jobs;
      for (const uint32_t host : hosts_of(job)) machines_[host].jobs.push_back(index);
    }
    find_sizes();
  }

  HostSweep run(const std::function<void(const Job&, double, double)>& on_stranded) && {
    // By the partition that nodes mostly serve, and whether they have GPUs.
    std::map<std::pair<NameId, bool>, std::vector<uint32_t>> pools;
    for (uint32_t host = 0; host < machines_.size(); ++host) {
      const Machine& machine = machines_[host];
      if (machine.whole.amounts[kGpus] > 0) find_stranded(machine, on_stranded);
      pools[{main_partition_of(machine), machine.whole.amounts[kGpus] > 0}].push_back(host);
    }
    for (const auto& [key, hosts] : pools) find_idle(hosts);
    return result_;
  }

 private:
  struct Machine {
    std::string name;
    std::vector<uint32_t> jobs;
    Holdings::Held whole;
  };

  const std::vector<uint32_t>& hosts_of(const Job& job) {
    const NameId list = trace_.details_of(job).node_list;
    const auto [known, is_new] = lists_.try_emplace(list);
    if (!is_new || list == kNoName) return known->second;
    for (const std::string& name : recorded_hosts(trace_, job)) {
      const auto [host, is_new_host] = numbers_.try_emplace(name, machines_.size());
      if (is_new_host) machines_.push_back({name});
      known->second.push_back(host->second);
    }
    return known->second;
  }

  HeldAmounts on_each_host(const Job& job) {
    HeldAmounts amounts = holdings_.of(job).amounts;
    const auto hosts = static_cast<double>(hosts_of(job).size());
    for (double& amount : amounts) amount /= hosts;
    return amounts;
  }

  /// Calls `visit(from, until, held, running)` for each stretch between a host's first start and its last end.
  template <class Visit>
  void for_each_stretch(const Machine& machine, Visit visit) {
    std::vector<std::tuple<Time, int, uint32_t>> events;
    for (const uint32_t index : machine.jobs) {
      const Job& job = trace_.jobs[index];
      events.insert(events.end(), {{job.recorded_start, 1, index}, {job.recorded_start + job.runtime, -1, index}});
    }
    std::ranges::sort(events);
    HeldAmounts held{};
    std::vector<uint32_t> running;
    for (size_t i = 0; i + 1 < events.size(); ++i) {
      const auto [time, sign, index] = events[i];
      const HeldAmounts amounts = on_each_host(trace_.jobs[index]);
      for (size_t resource = 0; resource < held.size(); ++resource) held[resource] += sign * amounts[resource];
      if (sign > 0) {
        running.push_back(index);
      } else {
        running.erase(std::ranges::find(running, index));
      }
      if (const Time next = std::get<Time>(events[i + 1]); next > time) visit(time, next, held, running);
    }
  }

  /// A host that the site does not name has the most GPUs that it ever held, and the most of all else that its like
  /// did.
  void find_sizes() {
    // Records of jobs that follow each other may overlap a little.
    constexpr std::chrono::seconds kOverlap(60);
    std::map<std::pair<std::string, double>, std::vector<Machine*>> families;
    for (Machine& machine : machines_) {
      if (const auto known = holdings_.of_host(machine.name)) {
        machine.whole = *known;
        continue;
      }
      HeldAmounts& most = machine.whole.amounts;
      machine.whole.prices = holdings_.of(trace_.jobs[machine.jobs.at(0)]).prices;
      for_each_stretch(machine, [&](Time from, Time until, const HeldAmounts& held, const auto& /*running*/) {
        if (until - from > kOverlap) std::ranges::transform(most, held, most.begin(), std::ranges::max);
      });
      most[kGpus] = std::ceil(most[kGpus] - 1e-6);
      std::string letters = machine.name;
      std::erase_if(letters, is_digit);
      families[{letters, most[kGpus]}].push_back(&machine);
      ++result_.inferred_hosts;
    }
    for (const auto& [key, family] : families) {
      HeldAmounts most{};
      for (const Machine* machine : family)
        std::ranges::transform(most, machine->whole.amounts, most.begin(), std::ranges::max);
      for (Machine* machine : family) machine->whole.amounts = most;
    }
  }

  void find_stranded(const Machine& machine, const std::function<void(const Job&, double, double)>& on_stranded) {
    // As in a replay, less memory than this share of a node's feeds no GPU.
    constexpr double kScraps = 0.01;
    const HeldAmounts& whole = machine.whole.amounts;
    for_each_stretch(machine,
                     [&](Time from, Time until, const HeldAmounts& held, const std::vector<uint32_t>& running) {
                       const int full = whole[kCores] > 0 && held[kCores] > whole[kCores] - 0.5                ? kCores
                                        : whole[kMemory] > 0 && held[kMemory] > (1 - kScraps) * whole[kMemory] ? kMemory
                                                                                                               : -1;
                       const double hours = (whole[kGpus] - held[kGpus]) * in_hours(until - from);
                       if (full < 0 || hours < 1e-9) return;
                       const auto excess_of = [&](uint32_t index) {
                         const HeldAmounts own = on_each_host(trace_.jobs[index]);
                         return std::max(0.0, own[full] / whole[full] - own[kGpus] / whole[kGpus]);
                       };
                       double all = 0;
                       for (const uint32_t index : running) all += excess_of(index);
                       for (const uint32_t index : running) {
                         if (const double own = hours * excess_of(index) / all; own > 0)
                           on_stranded(trace_.jobs[index], own, own * machine.whole.prices[kGpus]);
                       }
                     });
  }

  [[nodiscard]] NameId main_partition_of(const Machine& machine) const {
    std::map<NameId, Duration> times;
    for (const uint32_t index : machine.jobs)
      times[trace_.ask_of(trace_.jobs[index]).partition] += trace_.jobs[index].runtime;
    return std::ranges::max_element(times, {}, [](const auto& one) { return one.second; })->first;
  }

  /// A job waits for the pools in which it came to run.
  void find_idle(const std::vector<uint32_t>& hosts) {
    struct Change {
      Time time;
      float idle = 0;
      float wanted = 0;
    };
    std::vector<Change> changes;
    double cost = 0;
    for (const uint32_t host : hosts) {
      const Machine& machine = machines_[host];
      cost += machine.whole.cost_per_hour() / static_cast<double>(hosts.size());
      for_each_stretch(machine,
                       [&](Time from, Time until, const HeldAmounts& /*held*/, const std::vector<uint32_t>& running) {
                         if (running.empty()) changes.insert(changes.end(), {{from, 1}, {until, -1}});
                       });
      for (const uint32_t index : machine.jobs) {
        const Job& job = trace_.jobs[index];
        const Time queued = job.submit + trace_.details_of(job).unqueued;
        const auto share = static_cast<float>(share_of_host(job, machine));
        if (queued < job.recorded_start)
          changes.insert(changes.end(), {{queued, 0, share}, {job.recorded_start, 0, -share}});
      }
    }
    std::ranges::sort(changes, {}, &Change::time);
    double idle = 0;
    double wanted = 0;
    for (size_t i = 0; i + 1 < changes.size(); ++i) {
      const double hours = std::min(idle += changes[i].idle, wanted += changes[i].wanted) *
                           in_hours(changes[i + 1].time - changes[i].time);
      result_.idle_node_hours += std::max(0.0, hours);
      result_.idle_cost += std::max(0.0, hours) * cost;
    }
  }

  double share_of_host(const Job& job, const Machine& machine) {
    const HeldAmounts own = on_each_host(job);
    double share = 0;
    for (size_t i = 0; i < own.size(); ++i)
      share = std::max(share, machine.whole.amounts[i] > 0 ? own[i] / machine.whole.amounts[i] : 0);
    // A job that gives only its nodes took them whole.
    return share > 0 ? std::min(share, 1.0) : 1;
  }

  const Trace& trace_;
  const Holdings& holdings_;
  std::vector<Machine> machines_;
  std::unordered_map<std::string, uint32_t> numbers_;
  /// By the name of a job's list of nodes.
  std::unordered_map<NameId, std::vector<uint32_t>> lists_;
  HostSweep result_;
};

}  // namespace

HostSweep sweep_hosts(const Trace& trace, const Holdings& holdings,
                      const std::function<void(const Job&, double, double)>& on_stranded) {
  return HostSweeper(trace, holdings).run(on_stranded);
}

}  // namespace tercel
