// tercel-network: answers each Question on standard input.

#include <sys/wait.h>
#include <unistd.h>

#include "base/child_process.h"
#include "models/network/flows.pb.h"
#include "models/network/simgrid_versions.h"

namespace {

using namespace tercel::simgrid_versions;
using tercel::network::Answer;
using tercel::network::Flows;
using tercel::network::Question;
using tercel::network::Sharing;

/// Gives each flow two hosts of its own, joined by its route.
std::vector<std::pair<sg::Host*, sg::Host*>> build_platform(const Flows& request) {
  sg::NetZone* zone = add_full_zone("flows");
  std::vector<const sg::Link*> links;
  for (const Flows::Link& link : request.links()) {
    links.push_back(add_link(zone, std::to_string(links.size()), link.bandwidth())->set_latency(link.latency()));
  }
  std::vector<std::pair<sg::Host*, sg::Host*>> ends;
  ends.reserve(request.flows_size());
  for (int i = 0; i < request.flows_size(); ++i) {
    ends.emplace_back(add_host(zone, "from" + std::to_string(i)), add_host(zone, "to" + std::to_string(i)));
  }
  for (int i = 0; i < request.flows_size(); ++i) {
    std::vector<sg::LinkInRoute> route;
    for (const uint32_t link : request.flows(i).route()) route.emplace_back(links.at(link));
    add_one_way_route(zone, ends[i].first, ends[i].second, route);
  }
  zone->seal();
  return ends;
}

Answer simulate(const Flows& request) {
  sg::Engine engine("tercel-network");
  // Plain sharing of bandwidth. The default model imitates TCP, and makes a 1 µs link take 13.
  sg::Engine::set_config("network/model:CM02");
  sg::Engine::set_config("network/crosstraffic:0");
  sg::Engine::set_config("network/TCP-gamma:1e18");
  const auto ends = build_platform(request);
  Answer times;
  for (const double size : request.sizes()) {
    const double start = sg::Engine::get_clock();
    std::vector<sg::CommPtr> flows;
    for (int i = 0; i < request.flows_size(); ++i) {
      const auto bytes = static_cast<uint64_t>(size * request.flows(i).weight());
      flows.push_back(sg::Comm::sendto_async(ends[i].first, ends[i].second, bytes));
    }
    engine.run();
    times.add_values(sg::Engine::get_clock() - start);
  }
  return times;
}

/// Each job is one parallel task, with its own time on a private host and its traffic on a host for each link.
Answer simulate(const Sharing& request) {
  constexpr double kSecondsOfWork = 10;
  sg::Engine engine("tercel-network");
  sg::Engine::set_config("host/model:ptask_L07");
  sg::NetZone* zone = add_empty_zone("sharing");
  std::map<uint32_t, sg::Host*> links;
  std::vector<std::vector<sg::Host*>> hosts;
  for (const Sharing::Job& job : request.jobs()) {
    hosts.push_back({add_host(zone, "job" + std::to_string(hosts.size()))});
    for (const uint32_t link : job.links()) {
      if (!links.contains(link)) links[link] = add_host(zone, "link" + std::to_string(link));
      hosts.back().push_back(links[link]);
    }
  }
  zone->seal();
  std::vector<sg::ExecPtr> tasks;
  for (const Sharing::Job& job : request.jobs()) {
    std::vector<double> amounts{kSecondsOfWork};
    for (const double load : job.loads()) amounts.push_back(load * kSecondsOfWork);
    const sg::ExecPtr task = sg::Exec::init();
    task->set_flops_amounts(amounts);
    task->set_hosts(hosts[tasks.size()]);
    task->start();
    tasks.push_back(task);
  }
  engine.run_until(1);
  Answer speeds;
  for (const sg::ExecPtr& task : tasks) speeds.add_values((1 - task->get_remaining_ratio()) * kSecondsOfWork);
  // Taking the Engine down would report the unfinished tasks, so the child answers and ends here.
  _exit(tercel::send_message(STDOUT_FILENO, speeds.SerializeAsString()) ? 0 : 1);
}

/// A process has one Engine, whose clock never resets, so each request gets a child.
bool answer_in_child(const std::string& message) {
  const pid_t child = fork();
  if (child == 0) {
    Question request;
    const bool answered =
        request.ParseFromString(message) &&
        tercel::send_message(
            STDOUT_FILENO,
            (request.has_flows() ? simulate(request.flows()) : simulate(request.sharing())).SerializeAsString());
    _exit(answered ? 0 : 1);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

int main() {
  xbt_log_control_set("root.threshold:error");
  while (const auto message = tercel::receive_message(STDIN_FILENO)) {
    if (!answer_in_child(*message) && !tercel::send_message(STDOUT_FILENO, "")) return 1;
  }
  return 0;
}
