#pragma once

#include "platforms/build.h"
#include "sim/scenario/load.h"
#include "tests/support/support.h"

namespace tercel::test {

/// The texts of a site's own files.
struct SlurmSite {
  std::string conf;
  std::string associations;
  std::string qos;
  std::vector<std::string> settings;

  [[nodiscard]] LoadedScenario load(const std::string& trace = "") const {
    const auto saved = [](const char* name, const std::string& text) {
      return text.empty() ? text : scratch_file(name, text);
    };
    return load_scenario({.platform = saved("slurm.conf", conf),
                          .traces = {scratch_file("trace.txt", trace)},
                          .associations = saved("assoc.txt", associations),
                          .qos = saved("qos.txt", qos),
                          .settings = settings});
  }
  [[nodiscard]] Platform platform() const { return build_platform(load().message.platform(), FieldPath("platform")); }
  [[nodiscard]] Prepared prepared(const std::string& trace, Purpose purpose = Purpose::kReplay) const {
    return prepare(load(trace), purpose);
  }
  [[nodiscard]] Books books(const std::string& trace) const { return books_of(prepared(trace)); }
  [[nodiscard]] std::vector<double> starts(const std::string& trace) const { return starts_of(books(trace)); }
};

/// `nodes` nodes of 4 CPUs in one partition "p", and a main loop that follows each submission at once.
inline std::string plain_conf(int nodes, const std::string& parameters = "", const std::string& more = "") {
  return "AccountingStorageEnforce=limits\nSchedulerParameters=batch_sched_delay=0," + parameters + "\nNodeName=n[1-" +
         std::to_string(nodes) + "] CPUs=4 RealMemory=4000\nPartitionName=p Nodes=ALL Default=YES\n" + more;
}

/// One of the recordings of a real Slurm, or none without TERCEL_DATA.
inline std::optional<ScenarioSources> recording(const std::string& name) {
  const auto folder = public_data("slurm-runs/" + name + "/");
  if (!folder) return std::nullopt;
  return ScenarioSources{.platform = *folder + "slurm.conf",
                         .traces = {*folder + "sacct-X-duplicates.txt"},
                         .associations = *folder + "sacctmgr-assoc.txt",
                         .qos = *folder + "sacctmgr-qos.txt"};
}

}  // namespace tercel::test
