#pragma once

#include <span>
#include <string>
#include <vector>

#include "workloads/reading/column_map.h"

namespace tercel {

/// sacct neither quotes nor escapes its delimiter. This finds, by the forms of a row's values, which of them hold it.
class SurplusFields {
 public:
  SurplusFields(const ColumnMap& map, std::string delimiter, bool is_csv);

  /// Notes what the values look like in a row that has one field for each column. It ignores all but the first
  /// thousand.
  void learn(std::span<const std::string_view> fields);

  /// Leaves one field for each column, valid until the next call. False if there is no way to, and an InputError if
  /// there are two that differ in what matters.
  bool absorb(std::vector<std::string_view>& fields);

  [[nodiscard]] bool is_free_text(size_t column) const { return forms_[column] == Form::kFreeText; }
  /// Whether the text could be all of this column's value.
  [[nodiscard]] bool fits(size_t column, std::string_view text) const;

 private:
  enum class Form { kAny, kNumber, kPlainNumber, kTime, kState, kTres, kHosts, kList, kWords, kFreeText };
  /// By column, the index after its last field.
  using Ends = std::vector<size_t>;

  /// How many fields, from `begin`, the column could take.
  [[nodiscard]] size_t most_for(size_t column, size_t begin) const;
  bool assign_fields(size_t column, size_t begin, bool is_greedy, Ends& ends);

  /// What a column's value may look like, from the strictest rule to the loosest; each is tried in turn. A likely value
  /// is neither a short time nor a text that opens with the delimiter.
  enum class Values { kAsSeen, kLikely, kPossible };
  Values values_ = Values::kPossible;
  /// By column, a bit for each shape that it has had in a row without a surplus.
  std::vector<unsigned> shapes_;
  size_t rows_seen_ = 0;
  std::string delimiter_;
  std::vector<Form> forms_;
  /// By column: whether a doubt about its value could change a result.
  std::vector<bool> matters_;
  std::span<const std::string_view> fields_;
  /// By column, then the surplus that earlier ones took.
  std::vector<bool> dead_ends_;
  std::vector<std::string> joined_;
};

}  // namespace tercel
