#include <map>

#include "base/host_list.h"
#include "base/text.h"
#include "platforms/build.h"
#include "platforms/platform.pb.h"

namespace tercel {
namespace {

/// Those of a description's `nodes` and `hosts`, or all if it has neither.
template <class Description>
NodeSet nodes_named_by(const Description& description, const std::string& owner, bool may_lack_hosts,
                       const FieldPath& path, const Platform& platform) {
  if (description.nodes().empty() && !description.has_hosts()) return platform.all_nodes();
  NodeSet nodes(platform.node_count());
  for (int i = 0; i < description.nodes_size(); ++i) {
    const auto [first, count] = nodes_of(description.nodes(i), owner, (path / "nodes").element("", i), platform);
    nodes.set_range(first, count);
  }
  for (const std::string& host : (path / "hosts").blame([&] { return expand_hosts(description.hosts()); })) {
    if (const auto node = platform.hosts.find(host); node != platform.hosts.end()) {
      nodes.set(node->second);
    } else if (!may_lack_hosts) {
      (path / "hosts").fail("no node is called " + in_quotes(host));
    }
  }
  return nodes;
}

AdvanceReservation build_reservation(const config::Reservation& description, const FieldPath& path,
                                     const Platform& platform) {
  if (description.name().empty() || !description.has_start() || !description.has_length())
    path.fail("a reservation needs a `name`, a `start` and a `length`");
  AdvanceReservation reservation{.name = description.name(),
                                 .start = moment_at(path / "start", description.start()),
                                 .length = length_at(path / "length", description.length(), std::chrono::seconds(1)),
                                 .nodes = nodes_named_by(description, "reservation " + in_quotes(description.name()),
                                                         description.recorded(), path, platform),
                                 .known_as = description.has_known_as() ? description.known_as() : description.name()};
  if (description.has_every()) reservation.every = length_at(path / "every", description.every());
  if (reservation.every <= reservation.length) (path / "every").fail("`every` must be longer than `length`");
  return reservation;
}

Outage build_outage(const config::Outage& description, const FieldPath& path, const Platform& platform) {
  if (!description.has_from()) path.fail("an outage needs `from`");
  Outage outage{dates_of(description, path)};
  nodes_named_by(description, "an outage", description.recorded(), path, platform).for_each([&](NodeId node) {
    outage.nodes.push_back(node);
  });
  return outage;
}

void add_power_saving(const config::PowerSaving& description, const FieldPath& path, Platform& platform) {
  if (platform.is_pool) path.fail("a pool has no nodes to power down");
  const PowerSaving saving{
      description.has_idle_time() ? length_at(path / "idle_time", description.idle_time()) : kForever,
      length_at(path / "boot_time", description.boot_time()), description.off_watts(),
      description.has_check_interval() ? length_at(path / "check_interval", description.check_interval()) : Duration()};
  platform.power_saving.resize(platform.node_count());
  nodes_named_by(description, "power saving", platform.is_imported, path, platform).for_each([&](NodeId node) {
    if (saving.off_watts > platform.type_of(node).idle_draw())
      (path / "off_watts").fail("`off_watts` is above the idle power of " + in_quotes(platform.type_of(node).name));
    platform.power_saving[node] = saving;
  });
}

}  // namespace

Timestamp moment_at(const FieldPath& path, const std::string& text) {
  return is_date(text) ? path.blame([&] { return parse_timestamp(text); }) : Timestamp{length_at(path, text)};
}

void build_availability(const config::Platform& description, const FieldPath& path, Platform& platform) {
  std::map<std::string, int> first_by_name;
  for (int i = 0; i < description.reservations_size(); ++i) {
    const config::Reservation& described = description.reservations(i);
    AdvanceReservation& reservation = platform.reservations.emplace_back(
        build_reservation(described, (path / "reservations").element(described.name(), i), platform));
    reservation.first_of_name = first_by_name.try_emplace(reservation.known_as, i).first->second;
  }
  for (int i = 0; i < description.outages_size(); ++i)
    platform.outages.push_back(build_outage(description.outages(i), (path / "outages").element("", i), platform));
  for (int i = 0; i < description.power_saving_size(); ++i) {
    const config::PowerSaving& saving = description.power_saving(i);
    add_power_saving(saving, (path / "power_saving").element(saving.name(), i), platform);
  }
}

}  // namespace tercel
