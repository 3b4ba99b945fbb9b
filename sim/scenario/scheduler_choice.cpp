#include "sim/scenario/scheduler_choice.h"

#include <filesystem>

#include "base/config_edit.h"
#include "base/input_file.h"
#include "base/text.h"
#include "sim/custom/registry.h"
#include "sim/scheduling/scheduler_type.h"

namespace tercel {
namespace {

std::string hash_of_file(const std::string& path) {
  InputFile file(path);
  while (!file.next_bytes(1 << 16).empty()) {
  }
  return file.hash();
}

}  // namespace

std::vector<std::string> scheduler_names() {
  std::vector<std::string> names = custom_policy_names();
  for (const SchedulerType& type : scheduler_types()) {
    if (type.name != "custom") names.emplace_back(type.name);
  }
  return names;
}

void choose_custom(LoadedScenario& loaded, bool is_command) {
  config::Scheduler& scheduler = *loaded.message.mutable_platform()->mutable_scheduler();
  if (is_command ? !scheduler.has_command() : !scheduler.has_policy()) return;
  is_command ? scheduler.clear_policy() : scheduler.clear_command();
  scheduler.clear_folder();
  scheduler.set_kind(config::Scheduler::CUSTOM);
}

void choose_scheduler(const ScenarioSources& sources, LoadedScenario& loaded) {
  if (sources.scheduler.empty() && sources.policy.empty()) return;
  if (!sources.scheduler.empty() && !sources.policy.empty()) throw InputError("give --scheduler or --policy, not both");
  config::Platform& platform = *loaded.message.mutable_platform();
  config::Scheduler& scheduler = *platform.mutable_scheduler();
  if (platform.has_learned()) {
    scheduler.clear_reservation_depth();
    for (config::Learned::Fit& fit : *platform.mutable_learned()->mutable_fits()) fit.clear_scheduler();
  }
  if (!sources.policy.empty() || custom_policies().contains(sources.scheduler)) {
    sources.policy.empty() ? scheduler.set_policy(sources.scheduler) : scheduler.set_command(sources.policy);
    choose_custom(loaded, !sources.policy.empty());
    return resolve_policy(scheduler, "");
  }
  const std::vector<std::string> names = scheduler_names();
  if (std::ranges::count(names, lower(sources.scheduler)) == 0)
    throw InputError("--scheduler", unknown_name("scheduler", sources.scheduler, names));
  set_field(loaded.message, "platform.scheduler.kind=" + sources.scheduler, loaded.locations);
}

void resolve_policy(config::Scheduler& scheduler, const std::string& folder) {
  namespace fs = std::filesystem;
  if (scheduler.has_command())
    scheduler.set_folder((fs::current_path() / folder / scheduler.folder()).lexically_normal());
}

void fingerprint_policy(config::Scheduler& scheduler) {
  if (scheduler.kind() != config::Scheduler::CUSTOM) {
    if (scheduler.has_kind() || (!scheduler.has_policy() && !scheduler.has_command())) return;
    (FieldPath("platform.scheduler") / (scheduler.has_policy() ? "policy" : "command")).fail("it needs `kind: CUSTOM`");
  }
  std::string hashes;
  if (scheduler.has_policy()) {
    static const std::string kOwnHash = hash_of_file("/proc/self/exe");
    hashes = kOwnHash;
  }
  for (const std::string_view word : words_of(scheduler.command(), " \t'\"=")) {
    const std::filesystem::path path = std::filesystem::path(scheduler.folder()) / word;
    if (std::error_code error; is_regular_file(path, error)) hashes += (hashes.empty() ? "" : " ") + hash_of_file(path);
  }
  scheduler.set_fingerprint(hashes);
}

}  // namespace tercel
