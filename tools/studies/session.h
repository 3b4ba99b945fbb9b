#pragma once

#include "base/output_file.h"
#include "sim/studies/runner.h"
#include "tools/report/report.h"
#include "tools/studies/kind.h"
#include "tools/summary/json.h"

namespace tercel {

/// One study, from its file to its results.
class Session {
 public:
  Session(const StudyOptions& its_options, LoadedStudy opened, std::unique_ptr<Executor> its_executor);

  /// Runs it, on the replays that are stored and any that are not.
  void go_through(const StudyKind& kind);
  /// Writes and prints the results. `add_files` adds the tables, and any files of this kind of study's own.
  void finish(const Report& report, const Json& figures, const Findings& findings,
              const std::function<void(OutputFolder&)>& add_files);
  /// Requires that the study has been gone through. `flag` named the variant, and replicates count from 1.
  config::Manifest manifest_of(const std::string& flag, const std::string& name, int replicate);

  const StudyOptions& options;
  LoadedStudy study;
  std::unique_ptr<Executor> executor;
  Runner runner;
  bool is_publishing = options.scenario_of.empty();

 private:
  /// For a folder that another version finished, and from whose replays this one cannot work its own results out.
  void show_stored_results() const;
};

/// What `Session::finish` does, for a study with no replays.
void publish(const StudyOptions& options, const Report& report, const std::string& summary,
             const std::function<void(OutputFolder&)>& add_files);

/// These say what to give, if no study is named. `other_way` is a flag that would do instead.
void require_study(const ScenarioSources& sources, std::string_view command, std::string_view other_way = {});
void require_site(const ScenarioSources& sources, const std::string& command);

/// The kind that a study with these parts is for.
const StudyKind& kind_of(const config::Study& study);

/// Goes through a finished study again, on its stored replays, and returns the manifest of one. With no variant it
/// only checks that they are all there, which they are not once a policy has changed.
std::optional<config::Manifest> manifest_of_replay(const ReplayName& replay);

}  // namespace tercel
