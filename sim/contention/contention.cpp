#include "sim/contention/contention.h"

#include <utility>
#include "platforms/hardware_graph.h"

namespace tercel {

Contention::Contention(const Platform& platform, const Jobs& jobs, const ContentionSettings& settings, Network& network,
                       const std::vector<RecordedPace>* recorded)
    : platform_(platform),
      jobs_(jobs),
      settings_(settings),
      network_(network),
      recorded_(recorded),
      measured_(recorded == nullptr ? jobs.requests.jobs.size() : 0) {}

Contention::Loads Contention::uplink_loads(const Attempt& attempt) const {
  boost::container::flat_map<uint32_t, double> nodes_by_switch;
  for (const NodeId node : attempt.nodes) ++nodes_by_switch[platform_.graph->leaf_of(node)];
  Loads loads;
  if (nodes_by_switch.size() == 1) return loads;
  const auto all = static_cast<double>(attempt.nodes.size());
  for (const auto& [leaf, nodes] : nodes_by_switch)
    loads[{leaf}] = nodes * (all - nodes) / (all - 1) / platform_.graph->uplink_in_nodes(leaf);
  return loads;
}

double Contention::slowest_link(const Attempt& attempt) const {
  double bandwidth = kUnlimited;
  for (const NodeId node : attempt.nodes)
    bandwidth = std::min(bandwidth, platform_.type_of(node).nics * platform_.type_of(node).nic_bandwidth);
  return bandwidth;
}

double Contention::add_messages(const Attempt& attempt, const Record& record, PacedJob& paced) {
  if (attempt.nodes.size() == 1) return 1;
  const double share = record.network_share >= 0 ? record.network_share : settings_.unknown_network_share;
  const Loads loads = uplink_loads(attempt);
  // Its nodes all send at once, so its fullest uplink holds them all back.
  double throttle = 1;
  double times_as_long = 1;
  if (settings_.times_messages) {
    for (const auto& [link, load] : loads) throttle = std::max(throttle, load);
    const double seconds_per_byte = throttle / slowest_link(attempt);
    // A kernel model has timed the job on this network already.
    const bool is_timed = record.is_projected && record.network_share >= 0;
    if (recorded_ == nullptr) {
      measured_[attempt.job].seconds_per_byte = seconds_per_byte;
    } else if (const double before = (*recorded_)[attempt.job].seconds_per_byte; before > 0 && !is_timed) {
      times_as_long = seconds_per_byte / before;
    }
  }
  const double stretch = 1 + share * (times_as_long - 1);
  for (const auto& [link, load] : loads)
    paced.loads[link] = std::min(1.0, share * times_as_long / stretch * load / throttle);
  return stretch;
}

void Contention::add_host_links(const Attempt& attempt, double share, PacedJob& paced) {
  const Shape& shape = jobs_.requests.shape_of(attempt.option);
  for (const NodeId node : attempt.nodes) {
    for (const Accelerators& group : platform_.type_of(node).accelerators) {
      if (group.per_host_link == 1) continue;
      const auto resource = static_cast<uint32_t>(group.resource);
      for (int left = shape.per_node[group.resource]; left > 0; left -= kSharesPerDevice) {
        // The lowest-numbered free device, as Slurm gives.
        Link device{node, resource, 0};
        while (busy_devices_.contains(device) && device[2] + 1 < static_cast<uint32_t>(group.count)) ++device[2];
        paced.devices.push_back(*busy_devices_.insert(device));
        double& load = paced.loads[{node, resource, device[2] / group.per_host_link}];
        load = std::min(1.0, load + share);
      }
    }
  }
}

std::vector<Pacer::Move> Contention::share_out(const Loads& changed, Time now) {
  std::map<Link, uint32_t> overloaded;
  std::set<JobId> affected;
  std::vector<Link> unvisited;
  const auto visit = [&](const Link& link) {
    if (users_[link].is_overloaded && overloaded.try_emplace(link, overloaded.size()).second) unvisited.push_back(link);
  };
  for (const auto& [link, load] : changed) {
    Users& users = users_[link];
    double total = 0;
    for (const auto& [job, its_load] : users.loads) total += its_load;
    // A link that had room, and still has, slows nobody.
    if (std::exchange(users.is_overloaded, total > 1 + 1e-9) || users.is_overloaded) unvisited.push_back(link);
  }
  if (unvisited.empty()) return {};
  for (size_t i = 0; i < unvisited.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    const Link link = unvisited[i];
    const Users& users = users_[link];
    for (const auto& [job, load] : users.loads) {
      if ((!users.is_overloaded && paced_jobs_[job].speed == 1) || !affected.insert(job).second) continue;
      for (const auto& [other, other_load] : paced_jobs_[job].loads) visit(other);
    }
  }

  std::vector<LinkLoads> loads;
  for (const JobId job : affected) {
    LinkLoads& own = loads.emplace_back();
    for (const auto& [link, load] : paced_jobs_[job].loads) {
      if (const auto number = overloaded.find(link); number != overloaded.end()) own.emplace_back(number->second, load);
    }
  }
  const std::vector<double> speeds =
      overloaded.empty() ? std::vector<double>(loads.size(), 1) : network_.speeds_of(loads);
  std::vector<Move> moves;
  auto speed = speeds.begin();
  for (const JobId job : affected) {
    PacedJob& paced = paced_jobs_[job];
    paced.done += paced.speed * in_seconds(now - paced.since);
    paced.since = now;
    paced.speed = *speed++;
    if (recorded_ != nullptr && !paced.keeps_length)
      moves.push_back({job, now + from_seconds((paced.needed - paced.done) / paced.speed)});
  }
  return moves;
}

std::vector<Pacer::Move> Contention::on_start(const Attempt& attempt, Time end) {
  const Record& record = jobs_.records[attempt.option];
  PacedJob paced{
      .since = attempt.start, .needed = in_seconds(end - attempt.start), .keeps_length = record.keeps_length};
  std::vector<Move> moves;
  const double stretch =
      add_messages(attempt, record, paced) * (recorded_ != nullptr ? (*recorded_)[attempt.job].own_work : 1);
  if (stretch != 1 && !record.keeps_length) {
    paced.needed *= stretch;
    moves.push_back({attempt.job, attempt.start + from_seconds(paced.needed)});
  }
  add_host_links(attempt, record.host_link_share >= 0 ? record.host_link_share : settings_.unknown_host_link_share,
                 paced);
  if (paced.loads.empty()) return moves;
  for (const auto& [link, load] : paced.loads) users_[link].loads[attempt.job] = load;
  const auto& loads = (paced_jobs_[attempt.job] = std::move(paced)).loads;
  std::ranges::copy(share_out(loads, attempt.start), std::back_inserter(moves));
  return moves;
}

std::vector<Pacer::Move> Contention::on_end(const Attempt& attempt, Time now) {
  const auto entry = paced_jobs_.extract(attempt.job);
  if (entry.empty()) return {};
  const PacedJob& paced = entry.mapped();
  if (recorded_ == nullptr && paced.needed > 0) {
    const double done = paced.done + paced.speed * in_seconds(now - paced.since);
    if (done < paced.needed - 1e-6) measured_[attempt.job].own_work = done / paced.needed;
  }
  for (const auto& [link, load] : paced.loads) users_[link].loads.erase(attempt.job);
  for (const Link& device : paced.devices) busy_devices_.erase(busy_devices_.find(device));
  return share_out(paced.loads, now);
}

}  // namespace tercel
