#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tercel::sacct {

/// The fields of `sacct` that Tercel uses.
enum Field {
  kJobId,
  kJobIdRaw,
  kJobName,
  kUser,
  kAccount,
  kPartition,
  kQos,
  kCluster,
  kSubmit,
  kEligible,
  kStart,
  kEnd,
  kElapsed,
  kElapsedRaw,
  kTimeLimit,
  kTimeLimitRaw,
  kNodes,
  kCpus,
  kRequestedNodes,
  kRequestedCpus,
  kRequestedMemory,
  kRequestedTres,
  kAllocatedTres,
  kRequestedGres,
  kAllocatedGres,
  kState,
  kNodeList,
  kConstraints,
  kReservation,
  kFieldCount,
};
using Record = std::array<std::string_view, kFieldCount>;

/// Splits the lines of `sacct -P`, which does not escape a `|` in a job's name or other free text.
class Splitter {
 public:
  explicit Splitter(std::string_view header);

  [[nodiscard]] bool has(Field field) const;
  [[nodiscard]] size_t known_fields() const;
  /// The record points into `line`. One that does not fit the header is an InputError.
  Record split(std::string_view line);

 private:
  /// What a column's values look like, which tells where a row with too many fields went astray.
  enum class Form { kAny, kFreeText, kNumberOrAbsent, kTres, kWord };
  struct Column {
    std::optional<Field> field;
    Form form = Form::kAny;
  };

  static Column column_headed(std::string_view heading);
  static bool is_of_form(std::string_view text, Form form);
  /// Fills the record from this column on, given that `absorbed` of the extra fields have found a place.
  bool place(size_t column, size_t absorbed, Record& record);

  std::vector<Column> columns_;
  std::vector<std::string_view> fields_;
  /// By column, then `absorbed`.
  std::vector<bool> dead_ends_;
};

}  // namespace tercel::sacct
