#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/csv.h"
#include "base/error.h"
#include "base/text.h"
#include "workloads/formats.h"
#include "workloads/job_builder.h"

namespace tercel {
namespace {

/// The column that each field of a record fills, if any.
using Mapping = std::vector<std::optional<Column>>;

bool is_header(std::string_view line) {
  const auto is_known = [](std::string_view heading) { return column_headed(heading).has_value(); };
  return !line.starts_with('#') && std::ranges::count_if(possible_headings(line), is_known) >= 2;
}

Mapping map_columns(const std::vector<std::string>& headings, const std::string& where) {
  Mapping mapping;
  ByColumn<bool> has;
  for (const std::string& heading : headings) {
    const auto column = mapping.emplace_back(column_headed(heading));
    if (column && std::exchange(has[*column], true)) {
      throw InputError(where, fmt::format("two columns mean `{}`", heading_of(*column)));
    }
  }
  const auto require = [&](bool holds, std::string_view what) {
    if (!holds) throw InputError(where, fmt::format("the header has no {}", what));
  };
  require(has[Column::kSubmit], "`submit` column");
  require(has[Column::kRuntime] || (has[Column::kEnd] && (has[Column::kStart] || has[Column::kWait])),
          "`runtime` column, nor `start` and `end`");
  require(has[Column::kNodes] || has[Column::kCores] || has[Column::kGpus] || has[Column::kGres],
          "`nodes`, `cores` or `gpus` column");
  return mapping;
}

Trace read_csv(InputFile& file, std::string_view first, std::span<const std::string> /*preamble*/, Sizes /*sizes*/) {
  CsvRecords records(file, first);
  const Mapping mapping = map_columns(records.headings(), file.where());
  JobBuilder builder(file.name());
  for (auto record = records.next(); !record.empty(); record = records.next()) {
    Row row;
    for (size_t i = 0; i < mapping.size(); ++i) {
      if (!mapping[i]) continue;
      if (is_numeric(*mapping[i])) records.read_decimal_comma(record[i]);
      row[*mapping[i]] = record[i];
    }
    builder.add(row, file.line_number());
  }
  Trace trace = std::move(builder).finish();
  for (size_t i = 0; i < mapping.size(); ++i) {
    if (!mapping[i] && !records.headings()[i].empty()) trace.ignored_columns.push_back(records.headings()[i]);
  }
  return trace;
}

}  // namespace

TraceFormat csv_format() { return {is_header, read_csv}; }

}  // namespace tercel
