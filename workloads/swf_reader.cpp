#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "workloads/formats.h"
#include "workloads/job_builder.h"

namespace tercel {
namespace {

constexpr size_t kFieldCount = 18;
constexpr size_t kFewestFields = 5;
using Fields = std::array<std::string_view, kFieldCount>;

constexpr size_t kAllocatedField = 5;
constexpr size_t kRequestedField = 8;

/// Field numbers are the format's own, from 1. Of two for one column, the first with a value counts.
constexpr std::array<std::pair<size_t, Column>, 9> kMapping{{
    {1, Column::kJobId},
    {2, Column::kSubmit},
    {3, Column::kWait},
    {4, Column::kRuntime},
    {kRequestedField, Column::kCores},
    {kAllocatedField, Column::kCores},
    {9, Column::kTimeLimit},
    {12, Column::kUser},
    {13, Column::kAccount},
}};
constexpr size_t kStatusField = 11;

/// Returns how many fields the line has, up to kFieldCount.
size_t split_fields(std::string_view line, Fields& fields) {
  size_t count = 0;
  const char* const end = line.data() + line.size();
  for (const char* at = line.data(); count < kFieldCount;) {
    while (at != end && (*at == ' ' || *at == '\t')) ++at;
    if (at == end || *at == ';') break;
    const char* const first = at;
    while (at != end && *at != ' ' && *at != '\t') ++at;
    fields[count++] = {first, at};
  }
  return count;
}

bool is_job_line(std::string_view line) {
  Fields fields;
  const size_t count = split_fields(line, fields);
  return count >= kFewestFields &&
         std::all_of(fields.begin(), fields.begin() + kFewestFields, [](auto field) { return to_number(field); });
}

Row to_row(const Fields& fields) {
  Row row;
  for (const auto& [number, column] : kMapping) {
    const std::string_view value = fields[number - 1];
    const bool is_unknown = value.starts_with('-') || (column == Column::kCores && value == "0");
    if (row[column].empty() && !is_unknown) row[column] = value;
  }
  const std::string_view status = fields[kStatusField - 1];
  row[Column::kState] = status == "0" ? "FAILED" : status == "5" ? "CANCELLED" : "";
  return row;
}

std::string_view header_value(std::span<const std::string> preamble, std::string_view key) {
  for (const std::string_view line : preamble) {
    const std::string_view entry = trim(trim(line).substr(1));
    if (entry.starts_with(key)) return trim(entry.substr(key.size()));
  }
  return {};
}

Trace read_swf(InputFile& file, std::string_view first, std::span<const std::string> preamble, Sizes sizes) {
  JobBuilder builder(file.name());
  if (const auto zero = to_number(header_value(preamble, "UnixStartTime:")); zero && *zero > 0 && *zero < 1e11) {
    builder.set_zero(from_seconds(*zero));
  }
  Fields fields;
  const size_t expected = split_fields(first, fields);
  for (std::optional line = first; line; line = file.next_line()) {
    const size_t count = split_fields(*line, fields);
    if (count == 0) continue;
    if (count < expected) {
      throw InputError(file.where(), fmt::format("{}, where the first job has {}", counted(count, "field"), expected));
    }
    if (sizes == Sizes::kAllocated) std::swap(fields[kAllocatedField - 1], fields[kRequestedField - 1]);
    builder.add(to_row(fields), file.line_number());
    fields = {};
  }
  return std::move(builder).finish();
}

}  // namespace

TraceFormat swf_format() { return {is_job_line, read_swf}; }

}  // namespace tercel
