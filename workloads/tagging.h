#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "workloads/trace.h"

namespace tercel {

namespace config {
class Tagging;
}

/// Fills in each job's application, and adds to the trace's findings each rule that matches nothing
/// and each name in the `app` column that is not one of `known`.
void tag_jobs(Trace& trace, const config::Tagging& tagging, const FieldPath& path,
              const std::vector<std::string>& known, uint64_t seed);

}  // namespace tercel
