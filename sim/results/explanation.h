#pragma once

#include <string>
#include <vector>

#include "sim/results/run.h"

namespace tercel {

/// Why one job waited, ran and paid what it did.
struct Explanation {
  struct Wait {
    std::string kind;
    std::string detail;
    Duration length;
  };
  struct Part {
    Entry entry;
    /// Sentences.
    std::string placed;
    std::string priority;
    std::string run_time;
    /// The charge's working, as rows of a label and a figure.
    std::vector<std::vector<std::string>> charge;
  };
  std::string asked;
  /// Empty if it ran to its end.
  std::string outcome;
  /// Longest first.
  std::vector<Wait> waits;
  /// One for each attempt that ran.
  std::vector<Part> attempts;
};

/// Repeats the replay, watching that job.
Explanation explain(const Prepared& prepared, JobId job);

}  // namespace tercel
