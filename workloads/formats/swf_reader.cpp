#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "workloads/formats/formats.h"

namespace tercel {
namespace {

/// Of the eighteen, the rest are not used.
constexpr size_t kSwfFieldCount = 13;
constexpr size_t kFewestSwfFields = 5;
using SwfFields = std::array<std::string_view, kSwfFieldCount>;

/// Field numbers are the format's own, from 1.
constexpr std::array<std::pair<size_t, Column>, 9> kSwfColumns{{
    {1, Column::kJobId},
    {2, Column::kSubmit},
    {3, Column::kWait},
    {4, Column::kRuntime},
    {5, Column::kAllocatedCores},
    {8, Column::kCores},
    {9, Column::kTimeLimit},
    {12, Column::kUser},
    {13, Column::kAccount},
}};
constexpr size_t kStatusField = 11;

/// Returns how many fields the line has, up to those that are used.
size_t split_swf(std::string_view line, SwfFields& fields) {
  size_t count = 0;
  const char* const end = line.data() + line.size();
  for (const char* at = line.data(); count < kSwfFieldCount;) {
    while (at != end && (*at == ' ' || *at == '\t')) ++at;
    if (at == end || *at == ';' || *at == '#') break;
    const char* const first = at;
    while (at != end && static_cast<unsigned char>(*at) > ' ') ++at;
    if (at == first) ++at;
    fields[count++] = {first, at};
  }
  std::fill(fields.begin() + count, fields.end(), std::string_view());
  return count;
}

std::optional<Duration> zero_in(std::span<const std::string> preamble) {
  constexpr std::string_view kKey = "UnixStartTime:";
  for (const std::string_view line : preamble) {
    const std::string_view entry = trim(trim(line).substr(1));
    const auto zero = entry.starts_with(kKey) ? to_number(trim(entry.substr(kKey.size()))) : std::nullopt;
    if (zero && *zero > 0 && *zero < 1e11) return from_seconds(*zero);
  }
  return std::nullopt;
}

}  // namespace

bool is_swf_job(std::string_view line) {
  SwfFields fields;
  return split_swf(line, fields) >= kFewestSwfFields &&
         std::all_of(fields.begin(), fields.begin() + kFewestSwfFields, [](auto field) { return to_number(field); });
}

void read_swf(InputFile& file, std::string_view first, std::span<const std::string> preamble, JobBuilder& builder) {
  RowSource source{.name = file.name(), .zero = zero_in(preamble)};
  for (const auto& [number, column] : kSwfColumns) source.has[column] = true;
  source.has[Column::kState] = true;
  builder.begin(source);
  builder.describe("SWF");
  SwfFields fields;
  Row row;
  int64_t last_id = -1;
  const size_t expected = split_swf(first, fields);
  for (std::optional line = first; line; line = file.next_line()) {
    const size_t count = split_swf(*line, fields);
    if (count == 0) continue;
    if (count < kFewestSwfFields)
      throw InputError(file.where(), fmt::format("{}, where the first job has {}", counted(count, "field"), expected));
    if (count < expected) builder.repair("it lacks its last fields, which are taken as unknown", file.line_number());
    const std::string_view status = fields[kStatusField - 1];
    if ((status == "2" || status == "3" || status == "4") && to_digits(fields[0]) == last_id) {
      builder.pass_over("a part of the job before it", file.line_number());
      continue;
    }
    last_id = to_digits(fields[0]);
    for (const auto& [number, column] : kSwfColumns)
      row[column] = fields[number - 1].starts_with('-') ? "" : fields[number - 1];
    row[Column::kState] = status == "0" ? "FAILED" : status == "5" ? "CANCELLED" : "";
    builder.add(row, file.line_number());
  }
}

}  // namespace tercel
