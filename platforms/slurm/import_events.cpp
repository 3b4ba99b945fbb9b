#include <fmt/format.h>

#include <map>

#include <set>
#include "base/host_list.h"
#include "base/protobuf_lists.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "platforms/slurm/import.h"
#include "platforms/slurm/tables.h"
#include "platforms/slurm/values.h"

namespace tercel::slurm {
namespace {

/// The rows of this platform's cluster, if the table has others.
std::vector<Settings> rows_on(config::Platform& platform, const std::string& path, std::string_view what,
                              const std::string& format) {
  SacctmgrTable table = read_table(path, "TimeStart", what);
  for (const char* const heading : {"NodeName", "TimeEnd"}) {
    if (std::ranges::count(table.headings, lower(heading), lower) == 0)
      throw InputError(path,
                       fmt::format("has no column {}; save `sacctmgr -P show {} format={}`", heading, what, format));
  }
  const auto is_its = [&](Settings row) { return lower(row.take_text("Cluster")) == lower(platform.name()); };
  if (!platform.name().empty() && std::ranges::count(table.headings, "cluster", lower) > 0 &&
      std::erase_if(table.rows, std::not_fn(is_its)) > 0 && table.rows.empty())
    note_unmodelled(platform,
                    fmt::format("any {} of {}: those given are of other clusters", what, in_quotes(platform.name())));
  return table.rows;
}

struct Period {
  std::string start;
  /// Empty if it has not ended.
  std::string end;
  Duration length = kLongestDuration;

  explicit Period(Settings& row) {
    const auto time_of = [](const std::string& text) {
      if (!is_date(text) || text.find('/') != std::string::npos)
        throw InputError(in_quotes(text) + " is not a date such as 2025-01-31T08:00:00, as sacctmgr writes them");
      return parse_timestamp(text).since_zero;
    };
    const Setting from = row.take("TimeStart").value_or(Setting{"TimeStart", "", row.rest()[0].where});
    const Setting until = row.take("TimeEnd").value_or(Setting{.value = "Unknown"});
    const Duration begun = from.read(time_of);
    start = from.value;
    if (lower(until.value) == "unknown" || lower(until.value) == "none") return;
    end = until.value;
    length = std::min(length, until.read(time_of) - begun);
  }
};

/// A node that is only powered down, or in a maintenance reservation, can still be given jobs.
bool closes_node(const std::string& state) {
  const auto has = [&](std::string_view word) { return state.find(word) != std::string::npos; };
  return state.empty() || state.starts_with("down") ||
         std::ranges::any_of(std::array{"drain", "drng", "fail", "boot", "fut", "inval"}, has);
}

}  // namespace
}  // namespace tercel::slurm

void tercel::import_events(const std::string& path, config::Platform& platform) {
  using namespace slurm;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> hosts;
  for (Settings& row : rows_on(platform, path, "event", "NodeName,TimeStart,TimeEnd,State")) {
    const Period period(row);
    const auto node = row.take("NodeName");
    // The events of the whole cluster only record its size.
    if (node && period.length > Duration::zero() && closes_node(lower(row.take_text("State"))))
      std::ranges::copy(node->read(expand_hosts), std::back_inserter(hosts[{period.start, period.end}]));
  }
  erase_where(*platform.mutable_outages(), [](const config::Outage& outage) { return outage.recorded(); });
  platform.mutable_imported()->set_has_events(true);
  std::set<std::string> known;
  for (const config::NodeType& type : platform.node_types())
    std::ranges::copy(expand_hosts(type.hosts()), std::inserter(known, known.end()));
  const auto is_known = [&](const std::string& host) { return known.contains(host); };
  if (!hosts.empty() &&
      std::ranges::none_of(hosts, [&](const auto& one) { return std::ranges::any_of(one.second, is_known); }))
    note_unmodelled(platform, "the events given, none of which is of a host that the site has");
  for (const auto& [period, names] : hosts) {
    config::Outage& outage = *platform.add_outages();
    outage.set_from(period.first);
    if (!period.second.empty()) outage.set_until(period.second);
    outage.set_hosts(compress_hosts(names));
    outage.set_recorded(true);
  }
}

void tercel::import_reservations(const std::string& path, config::Platform& platform) {
  using namespace slurm;
  erase_where(*platform.mutable_reservations(), [](const config::Reservation& one) { return one.recorded(); });
  platform.mutable_imported()->set_has_reservations(true);
  std::map<std::string, uint32_t> cores;
  for (const config::NodeType& type : platform.node_types()) {
    for (const std::string& host : expand_hosts(type.hosts())) cores[host] = type.cores();
  }
  std::map<std::string, int> uses;
  for (const config::Reservation& reservation : platform.reservations()) ++uses[reservation.name()];
  for (Settings& row : rows_on(platform, path, "reservation", "Name,Start,End,NodeName,TRES,Flags")) {
    const Period period(row);
    const std::string name = row.take("Name").value_or(Setting{.value = "unnamed"}).value;
    const auto nodes = row.take("NodeName");
    if (period.length < std::chrono::seconds(1)) continue;
    double all = 0;
    for (const std::string& host : nodes.value_or(Setting()).read(expand_hosts)) all += cores[host];
    if (!nodes || row.take_list("TRES").take("cpu").value_or(Setting{.value = "-1"}).read(parse_count) < 0.9 * all) {
      note_unmodelled(platform,
                      "the reservation " + in_quotes(name) + ", which is of cores or licences and not of whole nodes");
      continue;
    }
    if (row.take_list("Flags").take("FLEX"))
      note_unmodelled(platform, "that the jobs of the reservation " + in_quotes(name) + " may run outside it");
    config::Reservation& reservation = *platform.add_reservations();
    const int use = ++uses[name];
    reservation.set_name(use == 1 ? name : fmt::format("{} ({})", name, use));
    if (use > 1) reservation.set_known_as(name);
    reservation.set_start(period.start);
    reservation.set_length(fmt::format("{}s", in_seconds(period.length)));
    reservation.set_hosts(nodes->value);
    reservation.set_recorded(true);
  }
}
