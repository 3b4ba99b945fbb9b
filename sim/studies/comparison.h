#pragma once

#include <map>

#include "sim/studies/runner.h"
#include "sim/studies/statistics.h"

namespace tercel {

/// One figure over a variant's replicates, beside its baseline's in the same ones.
struct Compared {
  Sample own;
  Sample baseline;
  Sample change;
  /// Of each replicate's change as a share of its own baseline, where that is above zero.
  Sample shares;
  /// In the first replicate, which for a trace is the history itself.
  double first_own = NAN;
  double first_baseline = NAN;

  void add(double value, double baseline_value);
  /// As a share of the baseline. Figures are never below zero, so neither is this below -1.
  [[nodiscard]] Estimate relative_change() const;
};

using GroupComparison = std::array<Compared, kGroupFigureCount>;
using GroupKind = StudyRow::Group::Kind;

/// Its size does not depend on the number of replicates.
struct Comparison {
  struct Figure : Compared {
    std::string label;
    Metric::Unit unit = Metric::Unit::kRatio;
  };

  VariantId id = 0;
  VariantId baseline = 0;
  int replays = 0;
  std::map<std::string, Figure, std::less<>> figures;
  /// Without accounts.
  std::map<std::pair<GroupKind, std::string>, GroupComparison> groups;
  /// Those of its first replay.
  std::vector<std::string> notes;

  /// A figure that it lacks has no values.
  const Figure& operator[](std::string_view key) const;
  /// The partitions whose waiting work rose through the window by over a twentieth of what was submitted.
  [[nodiscard]] std::vector<std::string> growing_queues() const;
  /// A tenth of a percent of the work ran in its baseline, and not here.
  [[nodiscard]] bool runs_less() const;
};

/// With its own baseline, unless another is given.
Comparison compare(const Runner& runner, VariantId id, std::optional<VariantId> baseline = {});
std::map<std::string, GroupComparison> compare_accounts(const Runner& runner, VariantId id);

}  // namespace tercel
