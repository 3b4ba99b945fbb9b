#pragma once

#include "sim/studies/runner.h"

namespace tercel {

/// How the keys of each side's figures begin.
inline constexpr std::array<const char*, 2> kSidePrefixes{"priced_", "reference_"};

/// The share of a node that is the resource's, for costs and idle power: all of it, or that of its accelerators' rated
/// power where it has several kinds.
double share_of_node(const PricedResource& resource, const NodeType& type);

/// Adds what a price study needs of each side of the run's response.
class ResourceMeter : public Meter {
 public:
  void add_figures(const Run& run, StudyRow& row) override;
};

}  // namespace tercel
