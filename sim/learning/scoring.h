#pragma once

#include "sim/learning/holds.h"
#include "sim/studies/runner.h"

namespace tercel {

/// A replay against the record, over the jobs that were submitted from its time zero on.
struct WaitScore {
  double jobs = 0;
  /// The mean seconds queued, of those that started on both sides.
  double replayed = NAN;
  double recorded = NAN;
  double mean_run_seconds = 0;
  /// What the search makes least; docs/learning.md defines it. Waits in it are cut off at the last submission, since
  /// the replay lacks the jobs that came later.
  double loss = kUnlimited;
  /// The logarithm of the replayed over the recorded mean of those waits.
  double bias = 0;
};

/// Adds a replay's score to its row.
class ScoreMeter final : public Meter {
 public:
  explicit ScoreMeter(const JobClasses& classes) : classes_(classes) {}
  void add_figures(const Run& run, StudyRow& row) override;

 private:
  JobClasses classes_;
};

WaitScore score_in(const StudyRow& row);

}  // namespace tercel
