#include "tools/studies/session.h"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "base/text.h"
#include "sim/scenario/manifest.h"
#include "tools/cli/executors.h"
#include "tools/cli/results_folder.h"
#include "tools/cli/terminal.h"

namespace tercel {
namespace {

namespace fs = std::filesystem;

extern "C" void say_how_to_go_on(int signal) {
  constexpr std::string_view kAdvice = "\nStopped. The finished replays are kept, and the same command carries on.\n";
  static_cast<void>(!write(STDERR_FILENO, kAdvice.data(), kAdvice.size()));
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

std::vector<const StudyKind*> kinds_asked_by(const config::Study& study) {
  std::vector<const StudyKind*> kinds;
  for (const StudyKind& kind : study_kinds()) {
    if (kind.is_asked_by != nullptr && kind.is_asked_by(study)) kinds.push_back(&kind);
  }
  return kinds;
}

LoadedStudy open_study(const StudyKind& kind, const StudyOptions& options) {
  std::vector<std::pair<std::string, std::string>> settings;
  for (const StudyFlag& flag : kind.flags) {
    if (!flag.setting || !options.given.contains(flag.name)) continue;
    settings.emplace_back(
        flag.name, FieldPath(flag.name).blame([&] { return flag.setting(options.value_of(flag.name), options); }));
  }
  ScenarioSources sources = options.sources;
  // They go first, so that the user's own settings win.
  auto place = sources.settings.begin();
  for (const auto& [flag, setting] : settings) place = sources.settings.insert(place, setting) + 1;
  LoadedStudy study = kind.load(options, sources);
  for (const auto& [flag, setting] : settings)
    study.locations.record(FieldPath(std::string(path_set_by(setting))), flag, true);
  const std::vector<const StudyKind*> asked = kinds_asked_by(study.message);
  const std::string name = options.sources.scenario.empty() ? "--set" : options.sources.scenario;
  if (asked.size() > 1)
    throw InputError(name, fmt::format("has parts for more than one of `{}` and `{}`", asked[0]->name, asked[1]->name));
  if (!asked.empty() && kind.is_asked_by != nullptr && asked[0] != &kind)
    throw InputError(name, fmt::format("is a study for `tercel {}`", asked[0]->name));
  warn_of_other_version(study.scenario);
  if (!options.out.empty() && std::signal(SIGINT, say_how_to_go_on) == SIG_IGN) std::signal(SIGINT, SIG_IGN);
  return study;
}

/// For a folder that is only being read.
class NoReplays final : public Executor {
  void run(const Batch& batch) override {
    throw InputError(
        fmt::format("the study lacks {}: it is unfinished, or its policy or an input has changed since it ran",
                    counted(static_cast<double>(batch.places.size()), "replay")));
  }
  void warn(const std::string& /*text*/) override {}
};

void run_session(const StudyKind& kind, const StudyOptions& options) {
  LoadedStudy study = open_study(kind, options);
  if (kind.run_without_platform != nullptr && !study.scenario.message.has_platform())
    return kind.run_without_platform(options, study);
  Session session(options, std::move(study), make_executor(options));
  session.go_through(kind);
  if (!session.is_publishing)
    fmt::print("{}", to_json(session.manifest_of("--scenario-of", options.scenario_of, options.replicate)));
}

}  // namespace

void publish(const StudyOptions& options, const Report& report, const std::string& summary,
             const std::function<void(OutputFolder&)>& add_files) {
  if (!options.out.empty()) {
    OutputFolder folder(options.out);
    add_files(folder);
    folder.add("summary.json").write(summary);
    folder.add("report.html").write(report.html());
    folder.commit();
  }
  if (options.json) return fmt::print("{}", summary);
  report.print_lead();
  fmt::print("{}\n", options.out.empty() ? "Add --out DIR for the report and the tables."
                                         : "Wrote " + (fs::path(options.out) / "report.html").string());
}

Session::Session(const StudyOptions& its_options, LoadedStudy opened, std::unique_ptr<Executor> its_executor)
    : options(its_options),
      study(std::move(opened)),
      executor(std::move(its_executor)),
      runner(study, options.out, *executor) {
  if (options.keeps_jobs) runner.keep_jobs();
}

void Session::go_through(const StudyKind& kind) {
  try {
    kind.run(*this);
  } catch (const OtherVersion&) {
    if (!holds_a_finished_study(options.out)) throw;
    show_stored_results();
  }
}

void Session::finish(const Report& report, const Json& figures, const Findings& findings,
                     const std::function<void(OutputFolder&)>& add_files) {
  if (!options.shard.empty()) throw ShardDone();
  const config::Manifest manifest = runner.manifest();
  if (manifest.version() != version()) {
    fmt::print(stderr, "These are the replays that Tercel {} made. For this version's, choose another --out.\n",
               manifest.version());
  }
  if (!is_publishing) return;
  publish(options, report, json_text(figures, findings), [&](OutputFolder& folder) {
    add_files(folder);
    folder.add("manifest.json").write(to_json(manifest));
  });
  const auto failed =
      std::ranges::count_if(runner.variants(), [](const Variant& variant) { return !variant.error.empty(); });
  std::fflush(stdout);
  if (failed > 0)
    throw std::runtime_error(counted(static_cast<double>(failed), "variant") +
                             " failed; the results are those of the others");
  end_with(findings, options.is_strict);
}

void Session::show_stored_results() const {
  if (!options.shard.empty()) throw ShardDone();
  if (!is_publishing) return;
  const fs::path folder(options.out);
  const Json summary = Json::parse(std::ifstream(folder / "summary.json"), nullptr, false);
  if (!summary.is_object()) throw InputError(folder / "summary.json", "is damaged; choose another --out");
  Findings findings;
  findings.warn(Finding::Code::kOtherVersion, {}, {runner.manifest().version()});
  if (options.json) {
    fmt::print("{}", json_text(summary, findings));
  } else {
    print_findings(findings, Severity::kWarning);
    fmt::print("They are unchanged, in {}\n", folder.string());
  }
  end_with(findings, options.is_strict);
}

config::Manifest Session::manifest_of(const std::string& flag, const std::string& name, int replicate) {
  std::vector<std::string> names;
  for (const Variant& variant : runner.variants()) names.push_back(variant.name);
  const VariantId id = std::ranges::find(names, name) - names.begin();
  if (id == names.size()) throw InputError(flag, unknown_name("variant", name, names));
  if (replicate < 1 || replicate > runner.replicates_of(id))
    throw InputError("--replicate", fmt::format("that variant's are from 1 to {}", runner.replicates_of(id)));
  return runner.manifest_of_replay(runner.variants()[id], replicate - 1);
}

void require_study(const ScenarioSources& sources, std::string_view command, std::string_view other_way) {
  if (!sources.scenario.empty()) return;
  throw InputError(
      fmt::format("{}name a study: `tercel list studies` has the built-in ones, and `tercel {} --template` writes one",
                  other_way.empty() ? "" : fmt::format("give {}, or ", other_way), command));
}

void require_site(const ScenarioSources& sources, const std::string& command) {
  if (sources.scenario.empty() && sources.platform.empty())
    throw InputError(command + " needs --site, or --platform and --trace");
}

void run_study(const StudyKind& kind, const StudyOptions& options) {
  if (options.is_template) return kind.write_template(options);
  try {
    run_session(kind, options);
  } catch (const ShardDone& done) {
    if (done.has_failure) throw std::runtime_error("a variant failed; this shard's other replays are done");
    const bool is_complete = done.replays + done.missing == 0;
    if (options.json)
      return fmt::print("{}",
                        json_text({{"replays", done.replays}, {"missing", done.missing}, {"complete", is_complete}}));
    if (is_complete) return fmt::print("Every replay is done. The same command without --shard writes the results.\n");
    fmt::print(
        "Shard {} did {}; {} of this round are left to others. Then the same command without --shard does any later "
        "round, and writes the results.\n",
        options.shard, counted(done.replays, "replay"), readable(done.missing));
  }
}

const StudyKind& kind_of(const config::Study& study) {
  const std::vector<const StudyKind*> asked = kinds_asked_by(study);
  return asked.empty() ? study_kinds().at(find_named(study_kinds(), "sweep")) : *asked[0];
}

std::optional<config::Manifest> manifest_of_replay(const ReplayName& replay) {
  StudyOptions options;
  options.sources = {.scenario = fs::path(replay.folder) / "manifest.json", .traces = replay.traces};
  options.out = replay.folder;
  Session session(options, load_study(options.sources), std::make_unique<NoReplays>());
  session.is_publishing = false;
  session.go_through(kind_of(session.study.message));
  if (replay.variant.empty()) return std::nullopt;
  return session.manifest_of("--variant", replay.variant, replay.replicate);
}

}  // namespace tercel
