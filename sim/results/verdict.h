#pragma once

#include <string>
#include <vector>

#include "sim/results/backtest.h"

namespace tercel {

/// How far a site's what-ifs can be trusted, by the rules in docs/backtest.md.
struct Verdict {
  /// "close", "fair", "poor" or "untested".
  std::string grade;
  std::string answer;
  std::vector<std::string> reasons;
};

Verdict verdict_on(const Backtest& backtest, const Platform& platform);

/// `+12%`, or `none`.
std::string signed_percent(std::optional<double> share);

}  // namespace tercel
