#pragma once

#include "sim/results/backtest.h"

namespace tercel {

/// How far a site's what-ifs can be trusted, by the rules in docs/backtest.md.
struct Verdict {
  enum class Grade { kClose, kFair, kPoor, kUntested };

  Grade grade = Grade::kUntested;
  /// The least change in the mean time queued, as a share, that a what-if can show. Infinite unless close or fair.
  double threshold = kUnlimited;
  /// The first gives the grade.
  Findings findings;
};

/// By the error of the mean time queued alone.
Verdict::Grade grade_of_error(double error);

Verdict verdict_on(const Backtest& backtest, const Platform& platform);

/// For a site that was fitted to the same jobs: its grade is no better than on those that were kept back from the fit.
void lower_to_held_out(Verdict& verdict, std::optional<double> held_out_error);

}  // namespace tercel
