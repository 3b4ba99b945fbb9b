#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "workloads/reading/columns.h"
#include "workloads/reading/reading.pb.h"

namespace tercel {

/// A table's headings, matched with columns.
class ColumnMap {
 public:
  struct Link {
    Column column;
    size_t field = 0;
    double scale = 1;
    /// The field that multiplies it.
    std::optional<size_t> times;
  };

  /// Points `row` into the fields, or into this. Columns without a link are left as they are.
  void fill(std::span<const std::string_view> fields, Row& row);
  [[nodiscard]] ByColumn<bool> columns() const;
  /// Such as `submit from timestamp`, for each link whose heading does not speak for itself.
  [[nodiscard]] std::string description() const;

  std::vector<std::string> headings;
  std::vector<Link> links;
  /// By field.
  std::vector<bool> is_free_text;
  std::vector<std::string> unused;
  /// Of the mapping that recognised the table.
  std::string name;
  bool is_slurm = false;
  bool has_decimal_commas = false;

 private:
  std::string_view number_in(std::string_view field, Column column);

  ByColumn<std::string> rewritten_;
};

/// A user's mapping and the built-in ones.
class Mappings {
 public:
  /// A fault in `own` is a FieldError under `path`.
  Mappings(const config::Mapping& own, const FieldPath& path);

  [[nodiscard]] bool knows(std::string_view heading) const;
  /// Each column takes one heading: by the user's mapping, one that recognises the table, sacct's, or its own name.
  [[nodiscard]] ColumnMap map(const std::vector<std::string>& headings) const;

 private:
  config::Mapping own_;
  std::vector<std::pair<std::string, config::Mapping>> recognising_;
  config::Mapping sacct_;
  config::Mapping plain_;
  std::set<std::string> known_;
};

}  // namespace tercel
