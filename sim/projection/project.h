#pragma once

#include "sim/projection/move.h"

namespace tercel {

struct ProjectionSettings {
  Admission::Rules rules;
  std::vector<Move> moves;
  uint64_t seed = 0;
};

/// A trace's jobs as a platform would run them, with the same numbering. Ledgers give job ids as examples.
struct Projected {
  Jobs jobs;
  Ledger rejected;
  /// What was filled in or ignored.
  Ledger assumed;
  /// Jobs that a move chose, but that could not go.
  Ledger stayed;

  /// Jobs whose time comes from the models, and their hours before and after.
  size_t moved = 0;
  double moved_hours_before = 0;
  double moved_hours_after = 0;
  /// The share of the admitted work, in recorded nodes' worth x hours, that is of no known application.
  double unmodelled_share = 0;
};

Projected project(const Trace& trace, const Platform& platform, const Models& models,
                  const ProjectionSettings& settings);

}  // namespace tercel
