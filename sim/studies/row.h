#pragma once

#include <string_view>

#include "sim/results/metrics.h"
#include "sim/studies/row.pb.h"

namespace tercel {

namespace config {
class Study;
}

using StudyRow = stored::Row;

/// A run's metrics, and those of each account, partition and group of the study's.
StudyRow row_of(const Run& run, const config::Study& study);

void add_figure(StudyRow& row, std::string_view key, std::string_view label, Unit unit, double value);
/// NaN if it has none.
double figure_of(const StudyRow& row, std::string_view key);

}  // namespace tercel
