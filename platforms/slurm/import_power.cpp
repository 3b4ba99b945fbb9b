#include <fmt/format.h>

#include "base/basis.h"
#include "base/host_list.h"
#include "base/text.h"
#include "base/units.h"
#include "platforms/slurm/steps.h"
#include "platforms/slurm/values.h"

namespace tercel::slurm {
namespace {

/// kForever if it is off.
Duration seconds_in(const Setting& setting) {
  if (setting.value.starts_with('-') || lower(setting.value) == "none") return kForever;
  const std::string length = setting.read(parse_seconds);
  return length.empty() ? kForever : parse_duration(length);
}

/// By host: the longest that any of its partitions sets.
std::map<std::string, Duration> set_by_partitions(std::string_view key, const std::vector<Settings>& partitions,
                                                  const Layout& layout) {
  std::map<std::string, Duration> lengths;
  for (Settings line : partitions) {
    const auto setting = line.take(key);
    for (const std::string& host : layout.hosts_in(setting ? line.take_text("Nodes") : ""))
      lengths[host] = std::max(lengths[host], seconds_in(*setting));
  }
  return lengths;
}

/// `c[1-8]:2,g1` keeps any two of the first on, which are here taken to be its first two.
std::vector<std::string> hosts_kept_on(const std::string& list, const Layout& layout) {
  std::vector<std::string> kept;
  for (std::string_view rest = list; !rest.empty();) {
    const size_t colon = std::min(rest.find(':'), rest.size());
    const size_t end = std::min(rest.find(',', colon), rest.size());
    std::vector<std::string> hosts = layout.hosts_in(std::string(rest.substr(0, colon)));
    if (colon < end) hosts.resize(std::min<size_t>(hosts.size(), parse_count(rest.substr(colon + 1, end - colon - 1))));
    kept.insert(kept.end(), hosts.begin(), hosts.end());
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return kept;
}

}  // namespace

void import_power_saving(Settings globals, const std::vector<Settings>& lines, const Layout& layout,
                         config::Platform& platform) {
  using Times = std::pair<Duration, Duration>;
  if (!globals.take("SuspendProgram") || !globals.take("ResumeProgram")) return;
  const std::vector<Settings> partitions = lines_about("PartitionName", lines);
  const Times usual(seconds_in(globals.take("SuspendTime").value_or(Setting{.value = "-1"})),
                    seconds_in(globals.take("ResumeTimeout").value_or(Setting{.value = "60"})));
  std::map<std::string, Duration> idle_times = set_by_partitions("SuspendTime", partitions, layout);
  std::map<std::string, Duration> boot_times = set_by_partitions("ResumeTimeout", partitions, layout);
  const auto keep_on = [&](const std::string& list) {
    for (const std::string& host : hosts_kept_on(list, layout)) idle_times[host] = kForever;
  };
  globals.take("SuspendExcNodes").value_or(Setting()).read(keep_on);
  const std::vector<std::string> kept_partitions = parse_names(globals.take_text("SuspendExcParts"));
  for (Settings line : partitions) {
    if (std::ranges::count(kept_partitions, lower(line.take_text("PartitionName"))) > 0)
      keep_on(line.take_text("Nodes"));
  }

  std::map<Times, std::vector<std::string>> others;
  for (const auto& [host, place] : layout.hosts) {
    const Times own(idle_times.try_emplace(host, usual.first).first->second,
                    boot_times.try_emplace(host, usual.second).first->second);
    if (own != usual && std::min(own.first, usual.first) != kForever) others[own].push_back(host);
  }
  const auto add = [&](const Times& times, const std::string& name) -> config::PowerSaving& {
    config::PowerSaving& saving = *platform.add_power_saving();
    saving.set_name(name);
    if (times.first == kForever) return saving;
    saving.set_idle_time(fmt::format("{}s", in_seconds(times.first)));
    if (times.second != kForever) saving.set_boot_time(fmt::format("{}s", in_seconds(times.second)));
    cite(saving, "boot_time", Basis::kAssumed, "ResumeTimeout, the longest that Slurm waits for a node");
    return saving;
  };
  if (usual.first != kForever) add(usual, "all");
  for (const auto& [times, hosts] : others)
    add(times, hosts.size() == layout.hosts.size() && usual.first == kForever ? "all" : hosts[0])
        .set_hosts(compress_hosts(hosts));
}

}  // namespace tercel::slurm
