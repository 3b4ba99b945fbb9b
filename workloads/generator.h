#pragma once

#include <functional>
#include <string>

#include "base/config_file.h"
#include "base/output_file.h"
#include "workloads/trace.h"

namespace tercel {

namespace config {
class Profile;
}

EmbeddedFiles built_in_profiles();
void resolve_bases(config::Profile& profile, const FieldPath& path, const std::string& folder, Locations& locations);

/// A synthetic trace. More jobs from the same seed extend it. A faulty profile is a FieldError under `path`.
Trace generate_trace(const config::Profile& profile, const FieldPath& path, size_t jobs, uint64_t seed);

/// The same jobs as a plain CSV, in constant memory.
void generate_csv(const config::Profile& profile, const FieldPath& path, size_t jobs, uint64_t seed, OutputFile& file);

}  // namespace tercel
