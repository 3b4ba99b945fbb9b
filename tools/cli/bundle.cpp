#include "tools/cli/bundle.h"

#include <fmt/format.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>
#include <set>

#include "base/child_process.h"
#include "base/input_file.h"
#include "base/text.h"
#include "sim/scenario/manifest.h"
#include "sim/scenario/prepare.h"
#include "sim/scenario/scheduler_choice.h"
#include "sim/studies/store.h"
#include "sim/studies/study_file.h"
#include "tools/cli/results_folder.h"
#include "tools/studies/session.h"
#include "tools/summary/json.h"

namespace tercel {
namespace {

namespace fs = std::filesystem;

/// The files that a manifest needs. In the bundle they lie as they did, under the deepest folder that holds them all.
class NeededFiles {
 public:
  void add(const fs::path& file) {
    if (!files_.insert(fs::absolute(file).lexically_normal()).second) return;
    if (file.extension() != ".textproto" && file.extension() != ".conf") return;
    add_those_named_in(read_small_file(file), file.parent_path());
    if (file.extension() == ".conf") add_those_named_in("gres.conf topology.conf", file.parent_path());
  }

  void add_those_named_in(std::string text, const fs::path& folder) {
    std::ranges::replace_if(
        text, [](char letter) { return std::string_view("\n\r\\,[]").find(letter) != std::string_view::npos; }, ' ');
    for (const fs::path& file : files_named_in(text, folder)) {
      // An interpreter is the other machine's own.
      if (!file.string().starts_with("/usr/") && !file.string().starts_with("/bin/")) add(file);
    }
    folders_.insert(fs::absolute(folder).lexically_normal());
  }

  [[nodiscard]] const std::set<fs::path>& files() const { return files_; }

  /// Requires that all have been added.
  [[nodiscard]] std::string path_in_bundle(const fs::path& path) const {
    fs::path root = (files_.empty() ? *folders_.begin() : *files_.begin()).parent_path();
    for (const auto* paths : {&files_, &folders_}) {
      for (const fs::path& other : *paths) {
        while (other.lexically_relative(root).string().starts_with("..")) root = root.parent_path();
      }
    }
    return ("files" / fs::absolute(path).lexically_normal().lexically_relative(root)).lexically_normal();
  }

  void copy_into(const fs::path& bundle) const {
    for (const fs::path& folder : folders_) fs::create_directories(bundle / path_in_bundle(folder));
    for (const fs::path& file : files_) {
      const fs::path copy = bundle / path_in_bundle(file);
      fs::create_directories(copy.parent_path());
      fs::copy(file, copy, fs::copy_options::recursive);
    }
  }

  /// The text with each of the files that it names in full named from `folder` instead.
  [[nodiscard]] std::string with_relative_paths(std::string text, const fs::path& folder) const {
    for (const fs::path& file : files_)
      boost::replace_all(text, file.string(), file.lexically_relative(folder).string());
    return text;
  }

 private:
  std::set<fs::path> files_;
  std::set<fs::path> folders_;
};

/// Every path of an input, which is relative to the manifest.
std::vector<std::string*> paths_in(config::Manifest& manifest) {
  std::vector<std::string*> paths;
  config::Workload& workload = *manifest.mutable_scenario()->mutable_workload();
  for (std::string& trace : *workload.mutable_trace()) paths.push_back(&trace);
  if (workload.has_telemetry()) paths.push_back(workload.mutable_telemetry());
  for (config::Manifest::Input& input : *manifest.mutable_inputs()) paths.push_back(input.mutable_path());
  if (manifest.has_associations_file()) paths.push_back(manifest.mutable_associations_file());
  if (manifest.has_qos_file()) paths.push_back(manifest.mutable_qos_file());
  if (manifest.has_events_file()) paths.push_back(manifest.mutable_events_file());
  if (manifest.has_reservations_file()) paths.push_back(manifest.mutable_reservations_file());
  return paths;
}

/// Checks first that the trace and the policy are those that gave the results.
config::Manifest checked_manifest(const ExportOptions& options) {
  const fs::path path = fs::path(options.folder) / "manifest.json";
  const bool is_study = holds_a_study(options.folder);
  if (is_study) manifest_of_replay(options);
  const LoadedScenario scenario =
      is_study ? load_study({.scenario = path, .traces = options.traces}).scenario : scenario_of_results(options);
  const config::Workload& workload = scenario.message.workload();
  if (std::ranges::count(workload.trace(), "-") > 0)
    throw InputError(path, "its trace came from standard input; give it as a file with --trace");
  if (!workload.trace().empty()) load_trace(scenario, Purpose::kReplay);
  config::Manifest manifest = parse_manifest({path, read_small_file(path)});
  *manifest.mutable_scenario()->mutable_workload()->mutable_trace() = workload.trace();
  for (int i = 0; i < std::min(workload.trace_size(), manifest.inputs_size()); ++i)
    manifest.mutable_inputs(i)->set_path(workload.trace(i));
  return manifest;
}

void pack_inputs(config::Manifest& manifest, const fs::path& bundle) {
  NeededFiles needed;
  for (const std::string* path : paths_in(manifest)) needed.add(*path);
  const std::set<fs::path> inputs = needed.files();
  const config::Scheduler scheduler = manifest.scenario().platform().scheduler();
  if (scheduler.has_command()) needed.add_those_named_in(scheduler.command(), scheduler.folder());
  const std::string study_folder = manifest.study().folder();
  if (!study_folder.empty()) needed.add_those_named_in(to_text(manifest.study()), study_folder);
  needed.copy_into(bundle);

  for (std::string* path : paths_in(manifest)) *path = needed.path_in_bundle(*path);
  if (scheduler.has_command()) {
    config::Scheduler& packed = *manifest.mutable_scenario()->mutable_platform()->mutable_scheduler();
    packed.set_command(needed.with_relative_paths(scheduler.command(), scheduler.folder()));
    packed.set_folder(needed.path_in_bundle(scheduler.folder()));
  }
  if (!study_folder.empty()) {
    const std::string text = needed.with_relative_paths(to_text(manifest.study()), study_folder);
    manifest.clear_study();
    parse_config({"the study", text}, *manifest.mutable_study(), FieldPath());
    manifest.mutable_study()->set_folder(needed.path_in_bundle(study_folder));
  }
  for (const fs::path& file : needed.files()) {
    if (!is_regular_file(file) || (inputs.contains(file) && !manifest.has_study())) continue;
    config::Manifest::Input& packed = *manifest.add_packed();
    packed.set_path(needed.path_in_bundle(file));
    packed.set_hash(hash_of_file(file));
  }
}

void write_text(const fs::path& path, const std::string& text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

}  // namespace

void write_bundle(const ExportOptions& options) {
  constexpr std::string_view kEnding = ".tar.gz";
  if (!options.out.ends_with(kEnding)) throw InputError("a bundle needs -o with a name that ends in .tar.gz");
  if (!options.variant.empty()) throw InputError("--variant", "a bundle holds the whole study");
  if (fs::exists(options.out)) throw InputError(options.out, "exists already; name a new file");
  config::Manifest manifest = checked_manifest(options);
  if (manifest.scenario().platform().scheduler().has_policy() ||
      to_text(manifest.study()).find("scheduler.policy") != std::string::npos)
    fmt::print(stderr, "A C++ policy is part of this program, and is not in the bundle; send its source too.\n");
  if (manifest.scenario().anonymise())
    fmt::print(stderr,
               "The trace is packed as its files have it. To keep names back, run on an `import --anonymise` of it.\n");

  const fs::path out = fs::absolute(options.out);
  const std::string name = out.filename().string().substr(0, out.filename().string().size() - kEnding.size());
  const fs::path draft = out.parent_path() / fmt::format(".{}.{}", name, getpid());
  const std::shared_ptr<void> remover(nullptr, [&](void* /*nothing*/) {
    std::error_code ignored;
    fs::remove_all(draft, ignored);
  });
  const fs::path bundle = draft / (name.empty() ? "bundle" : name);
  fs::create_directories(bundle / "results");
  for (const fs::directory_entry& entry : fs::directory_iterator(options.folder)) {
    const std::string own = entry.path().filename();
    if (own != "manifest.json" && own != "replays" && own != "inputs" && !own.starts_with('.'))
      fs::copy(entry, bundle / "results" / own, fs::copy_options::recursive);
  }
  pack_inputs(manifest, bundle);
  write_text(bundle / "manifest.json", to_json(manifest));
  write_text(
      bundle / "README.txt",
      fmt::format(
          "Tercel {} made the files in results/. This repeats them:\n\n  tercel {} manifest.json --out again\n\n"
          "It runs any policy that manifest.json names, so read that and files/ first.\n"
          "`tercel explain` and `tercel export` need that new folder. A study keeps its jobs with --keep-jobs.\n",
          manifest.version(), manifest.has_study() ? kind_of(manifest.study()).name : "run"));
  const auto [said, has_worked] =
      output_of(fmt::format("tar -C {} -czf {} -- {}", shell_word(draft.string()),
                            shell_word((draft / ".packed").string()), shell_word(bundle.filename().string())));
  if (!has_worked) throw std::runtime_error("tar failed: " + printable(said));
  fs::rename(draft / ".packed", out);
  options.json ? fmt::print("{}", json_text({{"bundle", options.out}})) : fmt::print("Wrote {}\n", options.out);
}

}  // namespace tercel
