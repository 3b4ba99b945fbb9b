#pragma once

#include "sim/learning/scoring.h"
#include "sim/results/verdict.h"

namespace tercel {

/// A site that was learned from its log, and how well the same method forecast the log's last part from the rest.
struct LearnedSite {
  /// Without what a given platform has already.
  config::Platform site;
  double jobs = 0;
  double fitted_jobs = 0;
  size_t replays = 0;
  /// Each of the site's fits, on the jobs that it was fitted to.
  std::vector<WaitScore> fits;

  /// On the part that was kept back: the median fit, and EASY on the same nodes with nothing else learned.
  WaitScore held_out;
  WaitScore plain_easy;
  /// Of the part before it.
  double past_mean_seconds = 0;
  Duration kept_back{};
  Verdict::Grade grade = Verdict::Grade::kUntested;
  /// The first gives the grade.
  Findings findings;
};

/// The scenario names the log. Its platform is kept if it `is_given`, and is otherwise any pool. Replays are stored in
/// `folder`, so that the same call carries on.
LearnedSite learn_site(const LoadedScenario& scenario, bool is_given, const std::string& folder, Executor& executor);

}  // namespace tercel
