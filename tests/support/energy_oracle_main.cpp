// Prints the joules that SimGrid's energy plug-in finds for two hosts of 8 cores, 80 W idle and 400 W
// busy: one runs 2 cores for 100 s and 4 more from 20 to 50 s, and the other 8 cores for 50 s.

#include <simgrid/plugins/energy.h>

#include <cstdio>

#include "models/network/simgrid_versions.h"

using namespace tercel::simgrid_versions;

int main() {
  xbt_log_control_set("root.threshold:error");
  sg::Engine engine("oracle");
  sg_host_energy_plugin_init();
  sg::NetZone* zone = add_empty_zone("zone");
  const auto add_node = [&](const char* name) {
    return add_host(zone, name)->set_core_count(8)->set_property("wattage_per_state", "80:80:400")->seal();
  };
  sg::Host* first = add_node("first");
  sg::Host* second = add_node("second");
  zone->seal();
  const auto run = [](sg::Host* host, int cores, double start, double seconds) {
    for (int i = 0; i < cores; ++i) {
      add_actor(host, [=] {
        sg::this_actor::sleep_until(start);
        sg::this_actor::execute(seconds);
      });
    }
  };
  run(first, 2, 0, 100);
  run(first, 4, 20, 30);
  run(second, 8, 0, 50);
  engine.run();
  std::printf("%.6f\n", sg_host_get_consumed_energy(first) + sg_host_get_consumed_energy(second));
}
