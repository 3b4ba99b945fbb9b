#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>

#include "workloads/reading/columns.h"

namespace tercel {

/// A row that owns its text.
struct MadeRow : ByColumn<std::string> {
  [[nodiscard]] Row view() const {
    Row row;
    std::ranges::copy(values, row.values.begin());
    return row;
  }
};

inline ByColumn<bool> only(std::initializer_list<Column> columns) {
  ByColumn<bool> has;
  for (const Column column : columns) has[column] = true;
  return has;
}

}  // namespace tercel
