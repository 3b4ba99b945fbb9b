#include "sim/scenario/site_folder.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace tercel {

std::vector<std::string> history_in(const std::filesystem::path& folder) {
  std::vector<std::string> dumps;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(site_files::kHistoryPrefix) && !name.starts_with("sacctmgr")) dumps.push_back(entry.path());
  }
  std::ranges::sort(dumps);
  return dumps;
}

ScenarioSources with_site(ScenarioSources sources) {
  using namespace site_files;
  if (sources.site.empty()) return sources;
  const std::filesystem::path folder = std::exchange(sources.site, {});
  if (!is_directory(folder)) throw InputError(folder, "is not a folder; `tercel collect` makes one for --site");
  const auto fill = [&](std::string& path, const char* name) {
    if (path.empty() && exists(folder / name)) path = folder / name;
  };
  for (const char* const name : {"site.textproto", kCollected, "slurm.conf", kScontrol}) fill(sources.platform, name);
  if (sources.platform.empty())
    throw InputError(folder, "has no site.textproto, slurm.conf or scontrol.txt; `tercel collect` writes one");
  fill(sources.associations, kAssociations);
  fill(sources.qos, kQos);
  fill(sources.events, kEvents);
  fill(sources.reservations, kReservations);
  if (sources.traces.empty()) sources.traces = history_in(folder);
  if (sources.traces.empty()) throw InputError(folder, "has no history, in files whose names begin with `sacct`");
  return sources;
}

}  // namespace tercel
