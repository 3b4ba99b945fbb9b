#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace tercel {

/// What a trace can say of a job. Every format maps its own columns onto these.
enum class Column {
  kJobId,
  kUser,
  kAccount,
  kPartition,
  kQos,
  kName,
  kApp,
  kSize,
  kNodeType,
  kSubmit,
  kStart,
  kEnd,
  kWait,
  kRuntime,
  kTimeLimit,
  kNodes,
  kCores,
  kGpus,
  kGres,
  kMemory,
  kMemoryPerCore,
  kExclusive,
  kState,
  kWattsPerNode,
  kAlternative,
  kSynthetic,
  kEligible,
  kDependency,
  kArrayThrottle,
  kFeatures,
  kReservation,
  kLicences,
  kNodeList,
};
inline constexpr size_t kColumnCount = static_cast<size_t>(Column::kNodeList) + 1;

/// One value for each column.
template <class Value>
struct ByColumn {
  std::array<Value, kColumnCount> values{};
  Value& operator[](Column column) { return values[static_cast<size_t>(column)]; }
  const Value& operator[](Column column) const { return values[static_cast<size_t>(column)]; }
};

/// One job as text. An empty value is one that was not given.
using Row = ByColumn<std::string_view>;

/// The column's heading in the plain CSV.
std::string_view heading_of(Column column);
/// The column that a heading means, whatever its case, spaces and underscores.
std::optional<Column> column_headed(std::string_view heading);
/// In lower case, without spaces, underscores or dashes.
std::string folded_heading(std::string_view heading);
/// Slurm, SWF, pandas and spreadsheets each have their own ways to write "no value".
bool is_absent(std::string_view text);
/// Whether its values are numbers, which a spreadsheet may write with a decimal comma.
bool is_numeric(Column column);

}  // namespace tercel
