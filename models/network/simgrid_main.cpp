// tercel-network: answers each Flows message on standard input with a Times message.

#include <sys/wait.h>
#include <unistd.h>

#include <simgrid/s4u.hpp>

#include "base/child_process.h"
#include "models/network/flows.pb.h"

namespace {

namespace sg = simgrid::s4u;
using tercel::network::Flows;
using tercel::network::Times;

/// Gives each flow two hosts of its own, joined by its route.
std::vector<std::pair<sg::Host*, sg::Host*>> build_platform(const Flows& request) {
  sg::NetZone* zone = sg::create_full_zone("flows");
  std::vector<const sg::Link*> links;
  for (const Flows::Link& link : request.links()) {
    links.push_back(zone->create_link(std::to_string(links.size()), link.bandwidth())->set_latency(link.latency()));
  }
  std::vector<std::pair<sg::Host*, sg::Host*>> ends;
  for (int i = 0; i < request.flows_size(); ++i) {
    ends.emplace_back(zone->create_host("from" + std::to_string(i), 1), zone->create_host("to" + std::to_string(i), 1));
  }
  for (int i = 0; i < request.flows_size(); ++i) {
    std::vector<sg::LinkInRoute> route;
    for (const uint32_t link : request.flows(i).route()) route.emplace_back(links.at(link));
    zone->add_route(ends[i].first->get_netpoint(), ends[i].second->get_netpoint(), nullptr, nullptr, route, false);
  }
  zone->seal();
  return ends;
}

Times simulate(const Flows& request) {
  sg::Engine engine("tercel-network");
  // Plain sharing of bandwidth. The default model imitates TCP, and makes a 1 µs link take 13.
  sg::Engine::set_config("network/model:CM02");
  sg::Engine::set_config("network/crosstraffic:0");
  sg::Engine::set_config("network/TCP-gamma:1e18");
  const auto ends = build_platform(request);
  Times times;
  for (const double size : request.sizes()) {
    const double start = sg::Engine::get_clock();
    std::vector<sg::CommPtr> flows;
    for (int i = 0; i < request.flows_size(); ++i) {
      const auto bytes = static_cast<uint64_t>(size * request.flows(i).weight());
      flows.push_back(sg::Comm::sendto_async(ends[i].first, ends[i].second, bytes));
    }
    engine.run();
    times.add_seconds(sg::Engine::get_clock() - start);
  }
  return times;
}

/// A process has one Engine, whose clock never resets, so each request gets a child.
bool answer_in_child(const std::string& message) {
  const pid_t child = fork();
  if (child == 0) {
    Flows request;
    const bool answered =
        request.ParseFromString(message) && tercel::send_message(STDOUT_FILENO, simulate(request).SerializeAsString());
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
