#pragma once

#include <simgrid/s4u.hpp>
#include <string>
// In 3.32 this needs the headers above.
#include <simgrid/version.h>

/// The calls that differ between SimGrid 3.32 and 4.
namespace tercel::simgrid_versions {

namespace sg = simgrid::s4u;
using Route = std::vector<sg::LinkInRoute>;

#if SIMGRID_VERSION_MAJOR >= 4

inline sg::NetZone* add_full_zone(const std::string& name) {
  return sg::Engine::get_instance()->get_netzone_root()->add_netzone_full(name);
}
inline sg::NetZone* add_empty_zone(const std::string& name) {
  return sg::Engine::get_instance()->get_netzone_root()->add_netzone_empty(name);
}
inline sg::Host* add_host(sg::NetZone* zone, const std::string& name) { return zone->add_host(name, 1); }
inline sg::Link* add_link(sg::NetZone* zone, const std::string& name, double bandwidth) {
  return zone->add_link(name, bandwidth);
}
inline void add_one_way_route(sg::NetZone* zone, sg::Host* from, sg::Host* to, const Route& route) {
  zone->add_route(from, to, route, false);
}
inline void add_actor(sg::Host* host, const std::function<void()>& code) { sg::Engine::add_actor("actor", host, code); }

#else

inline sg::NetZone* add_full_zone(const std::string& name) { return sg::create_full_zone(name); }
inline sg::NetZone* add_empty_zone(const std::string& name) { return sg::create_empty_zone(name); }
inline sg::Host* add_host(sg::NetZone* zone, const std::string& name) { return zone->create_host(name, 1); }
inline sg::Link* add_link(sg::NetZone* zone, const std::string& name, double bandwidth) {
  return zone->create_link(name, bandwidth);
}
inline void add_one_way_route(sg::NetZone* zone, sg::Host* from, sg::Host* to, const Route& route) {
  zone->add_route(from->get_netpoint(), to->get_netpoint(), nullptr, nullptr, route, false);
}
inline void add_actor(sg::Host* host, const std::function<void()>& code) { sg::Actor::create("actor", host, code); }

#endif

}  // namespace tercel::simgrid_versions
