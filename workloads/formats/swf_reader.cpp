#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <boost/endian/conversion.hpp>

#include "base/error.h"
#include "base/text.h"
#include "workloads/formats/swf_reader.h"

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

/// A bit for each of the first 64 bytes, set where it is part of a field. Fields differ in length from line to line, so
/// a loop over their bytes would mispredict the end of most.
uint64_t field_bytes_in(std::string_view text) {
  constexpr uint64_t kEach = 0x0101010101010101;
  const auto* const bytes = reinterpret_cast<const unsigned char*>(text.data());
  const size_t size = std::min<size_t>(text.size(), 64);
  uint64_t bits = 0;
  size_t at = 0;
#pragma GCC unroll 8
  for (; at + 8 <= size; at += 8) {
    const uint64_t word = boost::endian::load_little_u64(bytes + at);
    const uint64_t above_space = (((word & 0x7F * kEach) + (0x7F - ' ') * kEach) | word) >> 7 & kEach;
    bits |= above_space * 0x0102040810204080 >> 56 << at;
  }
  for (; at < size; ++at) bits |= uint64_t{bytes[at] > ' '} << at;
  return bits;
}

/// Returns how many fields the line has, up to those that are used.
size_t split_swf(std::string_view line, SwfFields& fields) {
  size_t count = 0;
  const auto add = [&](std::string_view field) {
    if (field[0] == ';' || field[0] == '#') return false;
    fields[count++] = field;
    return count < kSwfFieldCount;
  };
  for (bool wants_more = true; wants_more && !line.empty();) {
    const uint64_t bits = field_bytes_in(line);
    uint64_t starts = bits & ~(bits << 1);
    for (uint64_t ends = ~bits & bits << 1; wants_more && ends != 0; ends &= ends - 1, starts &= starts - 1) {
      const int start = std::countr_zero(starts);
      wants_more = add({line.data() + start, static_cast<size_t>(std::countr_zero(ends) - start)});
    }
    // One field may go on past those bytes.
    line.remove_prefix(std::min<size_t>(std::countr_zero(starts), line.size()));
    if (!wants_more || starts == 0) continue;
    const std::string_view field = line.substr(0, line.find_first_of(" \t"));
    wants_more = add(field);
    line.remove_prefix(field.size());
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
#pragma GCC unroll 9
    for (const auto& [number, column] : kSwfColumns) {
      const std::string_view field = fields[number - 1];
      row[column] = {field.data(), field.starts_with('-') ? 0 : field.size()};
    }
    row[Column::kState] = status == "0" ? "FAILED" : status == "5" ? "CANCELLED" : "";
    builder.add(row, file.line_number());
  }
}

}  // namespace tercel
