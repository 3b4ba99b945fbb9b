#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "workloads/reading/column_map.h"

namespace tercel {

struct TableLayout {
  std::vector<std::string> headings;
  /// Empty for spaces.
  std::string delimiter;
  /// Delimiters after the last heading.
  size_t trailing = 0;
  /// Headings that some mapping has.
  size_t known = 0;
  /// Otherwise the line from which it was told is the first row.
  bool has_header = false;
  /// Each cell is `heading=value`, and empty ones may be left out.
  bool has_keys = false;

  /// Fields may be quoted, as in CSV.
  [[nodiscard]] bool is_csv() const { return delimiter == "," || delimiter == ";" || delimiter == "\t"; }
};

/// The table that opens with this line, if it has two known headings or more, as a header or as keys.
std::optional<TableLayout> layout_named_in(std::string_view line, const Mappings& mappings);
/// The table whose first row this is: one with these columns or, if there are none, Open XDMoD's.
std::optional<TableLayout> layout_fitting(std::string_view line, std::span<const std::string> columns);
/// The most fields into which any delimiter splits the line.
size_t most_fields_in(std::string_view line);

}  // namespace tercel
