#include "tests/sim/plain_scheduler.h"

namespace tercel::test {
namespace {

struct Hold {
  NodeId node;
  Resources amount;
  Time from;
  Time to;
};
using Holds = std::vector<Hold>;

Holds running_holds(const Cluster& cluster, Time earliest_end) {
  Holds holds;
  for (const RunningJob& job : cluster.running) {
    for (const NodeId node : job.attempt->nodes) {
      holds.push_back(
          {node, cluster.nodes.held(*job.shape, node), cluster.now, std::max(job.expected_end, earliest_end)});
    }
  }
  return holds;
}

bool has_room(const Cluster& cluster, const Holds& holds, const Shape& shape, NodeId node, Time time) {
  Resources free = cluster.platform.type_of(node).capacity;
  for (const Hold& hold : holds) {
    if (hold.node == node && hold.from <= time && time < hold.to) free -= hold.amount;
  }
  return shape.eligible.contains(node) && free.covers(cluster.nodes.held(shape, node));
}

std::vector<NodeId> nodes_with_room(const Cluster& cluster, const Holds& holds, const Shape& shape, Time from,
                                    Time to) {
  std::vector<NodeId> nodes;
  for (NodeId node = 0; node < cluster.nodes.size(); ++node) {
    const auto is_in_the_way = [&](const Hold& hold) {
      return hold.node == node && from < hold.from && hold.from < to &&
             !has_room(cluster, holds, shape, node, hold.from);
    };
    if (has_room(cluster, holds, shape, node, from) && std::ranges::none_of(holds, is_in_the_way))
      nodes.push_back(node);
  }
  return nodes;
}

Time earliest_start(const Cluster& cluster, const Holds& holds, const Shape& shape, Duration length) {
  std::set<Time> times{cluster.now};
  for (const Hold& hold : holds) times.insert(hold.to);
  return *std::ranges::find_if(times, [&](Time time) {
    return std::ssize(nodes_with_room(cluster, holds, shape, time, time + length)) >= shape.nodes;
  });
}

std::vector<NodeId> holders_now(const Cluster& cluster, const Shape& shape) {
  return nodes_with_room(cluster, running_holds(cluster, kNever), shape, cluster.now, cluster.now);
}

/// Nodes on which the option delays no head: harmless ones first, then those that a head can spare.
std::vector<NodeId> backfill_nodes(const Cluster& cluster, const Option& option,
                                   const std::vector<const Shape*>& heads) {
  const Shape& shape = cluster.requests.shapes[option.shape];
  std::vector<NodeId> harmless = holders_now(cluster, shape);
  std::vector<NodeId> spared;
  for (const Shape* head : heads) {
    const Time shadow = shadow_time(cluster, *head);
    const Holds holds = running_holds(cluster, cluster.now);
    auto spare = std::ssize(nodes_with_room(cluster, holds, *head, shadow, shadow)) - head->nodes;
    std::erase_if(harmless, [&](NodeId node) {
      Holds with_job = holds;
      with_job.push_back({node, cluster.nodes.held(shape, node), cluster.now, cluster.now + option.estimate});
      const bool spoils =
          has_room(cluster, holds, *head, node, shadow) && !has_room(cluster, with_job, *head, node, shadow);
      if (spoils && spare-- > 0) spared.push_back(node);
      return spoils;
    });
  }
  harmless.insert(harmless.end(), spared.begin(), spared.end());
  return harmless;
}

bool start_if_enough(const Cluster& cluster, Decisions& decisions, OptionId option, const std::vector<NodeId>& nodes) {
  const int needed = cluster.requests.shape_of(option).nodes;
  if (std::ssize(nodes) >= needed) decisions.start(option, std::span(nodes).first(needed));
  return std::ssize(nodes) >= needed;
}

}  // namespace

Time shadow_time(const Cluster& cluster, const Shape& shape) {
  return earliest_start(cluster, running_holds(cluster, cluster.now), shape, Duration::zero());
}

void PlainScheduler::decide(const Cluster& cluster, Decisions& decisions) {
  if (kind_ == "conservative") return decide_conservative(cluster, decisions);
  while (!pass(cluster, decisions)) continue;
}

bool PlainScheduler::pass(const Cluster& cluster, Decisions& decisions) {
  std::vector<const Shape*> heads;
  bool must_repeat = false;
  // The start of a job with several options may take away a head.
  const auto start_those = [&](auto starts) {
    std::erase_if(waiting_, [&](JobId job) {
      const Request request = cluster.requests.jobs[job];
      for (OptionId option = request.first_option; option < request.end_option && !must_repeat; ++option) {
        if (cluster.objection(option) || !starts(option)) continue;
        must_repeat = request.end_option - request.first_option > 1 && !heads.empty();
        return true;
      }
      return false;
    });
  };
  start_those([&](OptionId option) {
    const Shape& shape = cluster.requests.shape_of(option);
    if (std::ranges::any_of(heads, [&](const Shape* head) { return head->eligible.intersects(shape.eligible); }))
      return false;
    if (start_if_enough(cluster, decisions, option, holders_now(cluster, shape))) return true;
    heads.push_back(&shape);
    return false;
  });
  start_those([&](OptionId option) {
    return kind_ == "easy" && start_if_enough(cluster, decisions, option,
                                              backfill_nodes(cluster, cluster.requests.options[option], heads));
  });
  return !must_repeat;
}

void PlainScheduler::decide_conservative(const Cluster& cluster, Decisions& decisions) {
  Holds holds = running_holds(cluster, cluster.now + Duration(1));
  const Requests& requests = cluster.requests;
  size_t reserved = 0;
  std::erase_if(waiting_, [&](JobId job) {
    std::pair<Time, OptionId> earliest(kNever, 0);
    for (OptionId option = requests.jobs[job].first_option; option < requests.jobs[job].end_option; ++option) {
      if (cluster.objection(option)) continue;
      earliest = std::min(
          earliest,
          {earliest_start(cluster, holds, requests.shape_of(option), requests.options[option].estimate), option});
    }
    const auto [start, option] = earliest;
    if (start == kNever || (start > cluster.now && ++reserved > cluster.platform.scheduler.reservation_depth))
      return false;
    const Shape& shape = requests.shape_of(option);
    const Duration length = requests.options[option].estimate;
    std::vector<NodeId> nodes = nodes_with_room(cluster, holds, shape, start, start + length);
    nodes.resize(shape.nodes);
    for (const NodeId node : nodes) holds.push_back({node, cluster.nodes.held(shape, node), start, start + length});
    return start == cluster.now && start_if_enough(cluster, decisions, option, nodes);
  });
}

}  // namespace tercel::test
