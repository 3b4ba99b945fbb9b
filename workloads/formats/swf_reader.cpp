#include <fmt/core.h>

#include <algorithm>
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
/// a loop over their bytes would mispredict the end of most. This measures 2 to 3 times as fast. Requires 8 bytes or
/// more.
uint64_t field_bytes_in(std::string_view text) {
  constexpr uint64_t kEach = 0x0101010101010101;
  const auto* const bytes = reinterpret_cast<const unsigned char*>(text.data());
  const auto eight_from = [&](size_t at) {
    const uint64_t word = boost::endian::load_little_u64(bytes + at);
    const uint64_t above_space = (((word & 0x7F * kEach) + (0x7F - ' ') * kEach) | word) & 0x80 * kEach;
    return above_space * 0x0002040810204081 >> 56 << at;
  };
  const size_t size = std::min<size_t>(text.size(), 64);
  uint64_t bits = eight_from(size - 8);
#pragma GCC unroll 7
  for (size_t at = 0; at < 56; at += 8) bits |= at + 8 < size ? eight_from(at) : 0;
  return bits;
}

bool is_comment(std::string_view field) { return field[0] == ';' || field[0] == '#'; }

/// Sets the fields after the first `count` from the rest of their line, and returns how many there then are.
[[gnu::noinline]] size_t split_rest(std::string_view rest, size_t count, SwfFields& fields) {
  const auto is_gap = [](unsigned char byte) { return byte <= ' '; };
  std::fill(fields.begin() + count, fields.end(), std::string_view());
  for (; count < kSwfFieldCount; ++count) {
    const char* const start = std::ranges::find_if_not(rest, is_gap);
    const std::string_view field(start, std::find_if(start, rest.end(), is_gap));
    if (field.empty() || is_comment(field)) break;
    fields[count] = field;
    rest = {field.end(), rest.end()};
  }
  return count;
}

/// Returns how many fields the line has, up to those that are used.
size_t split_swf(std::string_view line, SwfFields& fields) {
  if (line.size() < 8) return split_rest(line, 0, fields);
  const uint64_t bits = field_bytes_in(line);
  uint64_t starts = bits & ~(bits << 1);
  uint64_t ends = ~bits & bits << 1;
  size_t end = 0;
#pragma GCC unroll 13
  for (size_t count = 0; count < kSwfFieldCount; ++count, starts &= starts - 1, ends &= ends - 1) {
    if (ends == 0) return split_rest(line.substr(end), count, fields);
    end = __builtin_ctzll(ends);
    fields[count] = {line.data() + __builtin_ctzll(starts), line.data() + end};
    if (is_comment(fields[count])) return split_rest({}, count, fields);
  }
  return kSwfFieldCount;
}

/// Of a comment such as `; Computer: IBM SP2`; empty if there is none.
std::string_view header_entry(std::span<const std::string> preamble, std::string_view key) {
  for (const std::string_view line : preamble) {
    if (const std::string_view entry = trim(trim(line).substr(1)); entry.starts_with(key))
      return trim(entry.substr(key.size()));
  }
  return {};
}

std::optional<Duration> zero_in(std::span<const std::string> preamble) {
  const double zero = to_number(header_entry(preamble, "UnixStartTime:")).value_or(0);
  return zero > 0 && zero < 1e11 ? std::optional(from_seconds(zero)) : std::nullopt;
}

}  // namespace

bool is_swf_job(std::string_view line) {
  SwfFields fields;
  return split_swf(line, fields) >= kFewestSwfFields &&
         std::all_of(fields.begin(), fields.begin() + kFewestSwfFields, [](auto field) { return to_number(field); });
}

[[gnu::flatten]] void read_swf(InputFile& file, std::string_view first, std::span<const std::string> preamble,
                               JobBuilder& builder) {
  RowSource source{.name = file.name(), .zero = zero_in(preamble)};
  for (const auto& [number, column] : kSwfColumns) source.has[column] = true;
  source.has[Column::kState] = true;
  builder.begin(source);
  builder.describe("SWF");
  builder.name_cluster(
      trim(fmt::format("{} {}", header_entry(preamble, "Installation:"), header_entry(preamble, "Computer:"))));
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
