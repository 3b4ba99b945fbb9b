#pragma once

#include <functional>

#include "tools/cli/commands.h"

namespace tercel {

namespace config {
class Study;
}
struct LoadedStudy;
class Session;

/// A flag that only one kind of study has. A name without dashes is an argument, which is required.
struct StudyFlag {
  std::string name;
  /// What `--help` calls its value.
  std::string type;
  std::string help;
  /// The `PATH=VALUE` that it stands for, if any, given the flag's text. An InputError is blamed on the flag.
  std::function<std::string(const std::string& text, const StudyOptions& options)> setting;
  /// Another flag that must be given with it.
  std::string needs;
};

/// A command that runs a study. Each is in a folder of its own, and has its name in tools/CMakeLists.txt.
struct StudyKind {
  std::string_view name;
  std::string_view heading = kWhatIf;
  std::string description;
  /// A command line, without the program's name.
  std::string example;
  std::vector<StudyFlag> flags;
  bool takes_platform = true;
  /// Whether a study's file has the part that asks this kind's question. Null for a kind that takes no such file.
  bool (*is_asked_by)(const config::Study& study) = nullptr;
  /// `sources` has the settings that its flags stand for.
  LoadedStudy (*load)(const StudyOptions& options, const ScenarioSources& sources) = nullptr;
  /// Does the study, and ends with `Session::finish`.
  void (*run)(Session& session) = nullptr;

  // These two may be null.
  void (*run_without_platform)(const StudyOptions& options, LoadedStudy& study) = nullptr;
  void (*write_template)(const StudyOptions& options) = nullptr;
};

const std::vector<StudyKind>& study_kinds();

void run_study(const StudyKind& kind, const StudyOptions& options);

/// A flag that sets a field to the number that `parse` reads.
StudyFlag number_flag(const std::string& name, const std::string& field, double (*parse)(std::string_view),
                      const std::string& help);
StudyFlag growth_flag(const std::string& field);
/// Adds `--share`, `--wait` and `--by`, which together set a target.
void add_target_flags(std::vector<StudyFlag>& flags);

}  // namespace tercel
