#include "sim/scenario/scheduler_choice.h"

#include <set>
#include <span>

#include "base/child_process.h"
#include "base/config_edit.h"
#include "base/input_file.h"
#include "base/text.h"
#include "sim/custom/registry.h"
#include "sim/scheduling/scheduler_type.h"

namespace tercel {
namespace {

namespace fs = std::filesystem;

void add_with_imports(const fs::path& file, const fs::path& script_folder, std::vector<fs::path>& files) {
  if (std::error_code error; !is_regular_file(file, error) || std::ranges::count(files, file) > 0) return;
  files.push_back(file);
  if (file.extension() != ".py") return;
  const std::string text = read_small_file(file);
  for (const std::string_view line : split(text, '\n')) {
    const std::vector<std::string_view> words = words_of(line, " \t\r,");
    if (words.size() < 2 || (words[0] != "import" && words[0] != "from")) continue;
    for (const std::string_view name : std::span(words).subspan(1, words[0] == "from" ? 1 : words.size() - 1)) {
      const fs::path module = script_folder / split(name, '.')[0];
      add_with_imports(module.string() + ".py", script_folder, files);
      if (std::error_code error; name.starts_with('.') || !is_regular_file(module / "__init__.py", error)) continue;
      for (const fs::path& part : std::set<fs::path>(fs::recursive_directory_iterator(module), {})) {
        if (part.extension() == ".py") add_with_imports(part, script_folder, files);
      }
    }
  }
}

}  // namespace

std::string hash_of_file(const std::string& path) {
  InputFile file(path);
  while (!file.next_bytes(1 << 16).empty()) {
  }
  return file.hash();
}

std::vector<fs::path> files_named_in(std::string_view command, const fs::path& folder) {
  std::vector<fs::path> files;
  for (const std::string_view word : words_of(command, " \t'\"=")) {
    if (std::error_code error; is_regular_file(folder / word, error))
      files.push_back((folder / word).lexically_normal());
  }
  // Imports come last, so that the fingerprint of an earlier release, which lacks them, is the beginning of this one's.
  std::vector<fs::path> all;
  for (const fs::path& file : files) add_with_imports(file, file.parent_path(), all);
  std::copy_if(all.begin(), all.end(), std::back_inserter(files),
               [&](const fs::path& file) { return std::ranges::count(files, file) == 0; });
  return files;
}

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
  if (is_command) {
    scheduler.clear_policy();
  } else {
    scheduler.clear_command();
  }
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
    if (sources.policy.empty()) {
      scheduler.set_policy(sources.scheduler);
    } else {
      scheduler.set_command(sources.policy);
    }
    choose_custom(loaded, !sources.policy.empty());
    return resolve_policy(scheduler, "");
  }
  const std::vector<std::string> names = scheduler_names();
  if (std::ranges::count(names, lower(sources.scheduler)) == 0)
    throw InputError("--scheduler", unknown_name("scheduler", sources.scheduler, names));
  set_field(loaded.message, "platform.scheduler.kind=" + sources.scheduler, loaded.locations);
}

void resolve_policy(config::Scheduler& scheduler, const std::string& folder) {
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
    static const std::string kOwnHash = hash_of_file(own_path());
    hashes = kOwnHash;
  }
  for (const fs::path& file : files_named_in(scheduler.command(), scheduler.folder()))
    hashes += (hashes.empty() ? "" : " ") + hash_of_file(file);
  scheduler.set_fingerprint(hashes);
}

}  // namespace tercel
