#include "sim/results/jobs_csv.h"

#include <bit>
#include <boost/endian/conversion.hpp>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/csv.h"

namespace tercel {
namespace {

/// Builds rows in a buffer that it hands to the file as it fills. Numbers go through integers, which is several times
/// faster than through doubles.
class RowWriter {
 public:
  explicit RowWriter(OutputFile& file) : file_(file) {}

  void add(std::string_view text) {
    if (text.size() > kSpare / 16) return flush(), file_.write(text);
    end_ = std::ranges::copy(text, end_).out;
  }

  // Each of these is a field, with its comma.
  void add(Duration length) {
    *end_++ = ',';
    if (length < Duration::zero()) *end_++ = '-';
    const uint64_t ticks = std::abs(length.count());
    end_ = with_decimals(end_, ticks / 1000, ticks % 1000, 1000);
  }
  /// `scale` is ten to the power of the most decimals wanted. Requires a value of 0 or more.
  void add(double value, int64_t scale) {
    *end_++ = ',';
    if (value >= 1e18) {
      end_ = std::to_chars(end_, buffer_.data() + buffer_.size(), value).ptr;
      return;
    }
    const auto whole = static_cast<int64_t>(value);
    const double fraction = value - static_cast<double>(whole);
    const int64_t part = fraction == 0 ? 0 : std::llrint(fraction * static_cast<double>(scale));
    end_ = with_decimals(end_, whole + (part == scale ? 1 : 0), part == scale ? 0 : part, scale);
  }
  void skip(int fields) { end_ = std::fill_n(end_, fields, ','); }

  void end_row() {
    *end_++ = '\n';
    if (buffer_.data() + kBatch <= end_) flush();
  }
  void flush() { file_.write({buffer_.data(), std::exchange(end_, buffer_.data())}); }

 private:
  static constexpr size_t kBatch = 1 << 16;
  /// Room for one more row.
  static constexpr size_t kSpare = 1 << 12;

  static char* with_decimals(char* at, uint64_t whole, uint64_t part, uint64_t scale) {
    char* const point = with_digits(at, whole);
    if (part == 0) return point;
    // Adding the scale keeps the leading zeros, and its own digit becomes the point.
    at = with_digits(point, scale + part);
    *point = '.';
    while (at[-1] == '0') --at;
    return at;
  }

  /// Eight digits at a time in one register, since a loop would mispredict each number's length. It writes past its
  /// end.
  static char* with_digits(char* at, uint64_t value) {
    constexpr uint64_t kEight = 100'000'000;
    const bool is_first = value < kEight;
    if (!is_first) at = with_digits(at, value / kEight), value %= kEight;
    uint64_t digits = value / 10'000 | value % 10'000 << 32;
    uint64_t high = digits * 10'486 >> 20 & 0x7F'0000'007F;
    digits = high | (digits - 100 * high) << 16;
    high = digits * 103 >> 10 & 0x000F'000F'000F'000F;
    digits = high | (digits - 10 * high) << 8;
    const int zeros = is_first ? std::countr_zero(digits | uint64_t{1} << 56) / 8 : 0;
    const uint64_t text = boost::endian::native_to_little((digits | 0x3030'3030'3030'3030) >> 8 * zeros);
    std::memcpy(at, &text, sizeof text);
    return at + 8 - zeros;
  }

  OutputFile& file_;
  std::vector<char> buffer_ = std::vector<char>(kBatch + kSpare);
  char* end_ = buffer_.data();
};

/// Each name as a field with its comma, made on first need.
class NameFields {
 public:
  explicit NameFields(const Names& names) : names_(names), fields_(names.size()) {}
  static std::string field_of(std::string_view text) {
    std::string field = ",";
    append_csv_text(field, text);
    return field;
  }
  std::string_view operator[](NameId name) {
    return fields_[name].empty() ? fields_[name] = field_of(names_[name]) : fields_[name];
  }

 private:
  const Names& names_;
  std::vector<std::string> fields_;
};

std::string_view state_field(const Job& job, const Entry& entry, NameFields& names) {
  switch (entry.fate) {
    case Entry::Fate::kPending:
      return ",PENDING";
    case Entry::Fate::kRejected:
      return ",REJECTED";
    case Entry::Fate::kPreempted:
      return ",PREEMPTED";
    case Entry::Fate::kNodeFailed:
      return ",NODE_FAIL";
    default:
      return job.state == kNoName ? ",COMPLETED" : names[job.state];
  }
}

void add_numbers(const Run& run, const Entry& entry, RowWriter& numbers) {
  const Time submit = run.job_of(entry).submit;
  numbers.add(submit.time_since_epoch());
  if (entry.ran() && entry.start != kNever) {
    numbers.add(entry.start.time_since_epoch());
    numbers.add(entry.start.time_since_epoch() + entry.length);
    numbers.add(entry.start - submit);
    numbers.add(entry.queued);
  } else {
    numbers.skip(4);
  }
  if (!entry.ran()) return numbers.skip(5);
  numbers.add(run.nodes_of(entry), 1);
  numbers.add(entry.held->cores, 1'000'000);
  numbers.add(entry.held->gpus, 1'000'000);
  numbers.add(entry.charge, 1'000'000'000);
  numbers.add(entry.joules, 1000);
}

}  // namespace

void write_jobs_csv(const Run& run, OutputFile& file) {
  const Trace& trace = run.prepared.trace;
  const bool has_billing = run.prepared.platform.tariff.is_slurms();
  file.write(std::string(kJobsCsvHeadings) + (has_billing ? ",billing\n" : "\n"));
  RowWriter rows(file);
  NameFields names(trace.names);
  std::vector<std::string> partitions;
  for (const Partition& partition : run.prepared.platform.partitions)
    partitions.push_back(NameFields::field_of(partition.name));
  for (const Entry& entry : run.books.entries) {
    const Job& job = run.job_of(entry);
    const Ask& ask = trace.ask_of(job);
    const std::string_view id = trace.id_of(job);
    std::ranges::all_of(id, is_digit) ? rows.add(id) : rows.add(NameFields::field_of(id).substr(1));
    rows.add(entry.attempt, 1);
    rows.add(names[job.user]);
    rows.add(names[job.account]);
    rows.add(entry.ran() ? std::string_view(partitions[run.shape_of(entry).partition]) : names[ask.partition]);
    rows.add(names[job.app != kNoName ? job.app : ask.app]);
    rows.add(state_field(job, entry, names));
    add_numbers(run, entry, rows);
    if (has_billing) entry.ran() ? rows.add(entry.held->billing, 1) : rows.skip(1);
    rows.end_row();
  }
  rows.flush();
}

}  // namespace tercel
