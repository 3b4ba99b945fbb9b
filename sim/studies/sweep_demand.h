#pragma once

#include "sim/studies/sweep.h"

namespace tercel {

/// Adds `kWorkDone` to a row.
class WorkDoneMeter final : public Meter {
 public:
  void add_figures(const Run& run, StudyRow& row) override;
};

/// Replays again, under the other scenarios of demand, each contest whose variants differ in capacity.
void vary_demand(Runner& runner, Sweep& sweep);

}  // namespace tercel
