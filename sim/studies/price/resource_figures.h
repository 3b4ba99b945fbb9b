#pragma once

#include "sim/studies/row.h"

namespace tercel {

/// How the keys of each side's figures begin.
inline constexpr std::array<const char*, 2> kSidePrefixes{"priced_", "reference_"};

/// The share of a node that is the resource's, for costs and idle power: all of it, or that of its accelerators' rated
/// power where it has several kinds.
double share_of_node(const PricedResource& resource, const NodeType& type);

/// Adds what a price study needs of each side of the run's response.
void add_resource_figures(const Run& run, StudyRow& row);

}  // namespace tercel
