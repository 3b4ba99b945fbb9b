#pragma once

#include "tools/cli/commands.h"

namespace tercel {

struct LoadedScenario;

/// What follows the scenario in a study of one kind. It may add to the scenario's `workload`.
using TemplateBody = std::string (*)(const LoadedScenario& site, std::string& workload);

/// A study that runs as it is, for the site and the jobs that the flags name.
void write_template(const StudyOptions& options, TemplateBody body);
/// It replaces no file.
void write_new_file(const std::string& path, const std::string& text);

}  // namespace tercel
