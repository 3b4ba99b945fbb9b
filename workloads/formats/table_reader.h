#pragma once

#include "base/input_file.h"
#include "workloads/formats/table_layout.h"
#include "workloads/reading/job_builder.h"

namespace tercel {

/// What a table lacks for its jobs to be replayed, and how to get that; empty if nothing.
std::string what_is_lacking(const TableLayout& layout, const ColumnMap& map);

/// `first` is the file's latest line, from which the layout was told. `map` is that of its headings.
void read_table(InputFile& file, std::string_view first, const TableLayout& layout, ColumnMap map,
                const Mappings& mappings, JobBuilder& builder);

}  // namespace tercel
