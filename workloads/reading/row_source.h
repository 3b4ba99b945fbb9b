#pragma once

#include <optional>
#include <string>

#include "base/units.h"
#include "workloads/reading/columns.h"

namespace tercel {

/// What holds for all the rows of one file.
struct RowSource {
  std::string name;
  /// They are Slurm's records, with steps and jobs that never started.
  bool is_slurm = false;
  /// A table that is not Slurm's own may still have been made from it.
  bool may_have_steps = false;
  /// An id that comes again may be a requeued job.
  bool has_attempts = false;
  /// The Unix time from which bare seconds count, if it is known.
  std::optional<Duration> zero;
  /// A row has no value in any other column.
  ByColumn<bool> has;
  /// What the file calls them, where it has a header.
  ByColumn<std::string> headings;
};

}  // namespace tercel
