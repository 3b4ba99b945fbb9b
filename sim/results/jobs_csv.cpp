#include "sim/results/jobs_csv.h"

#include <fmt/compile.h>

#include <charconv>
#include <cmath>
#include <fstream>

#include "base/csv.h"

namespace tercel {
namespace {

constexpr std::string_view kHeader =
    "job_id,attempt,user,account,partition,app,state,submit_s,start_s,end_s,wait_s,queued_s,nodes,cores,gpus,charge,"
    "energy_j";

/// Writes numbers through integers, which is several times faster than through doubles.
class Numbers {
 public:
  void add(Duration length) {
    *end_++ = ',';
    if (length < Duration::zero()) *end_++ = '-';
    add_digits(std::abs(length.count()) / 1000, std::abs(length.count()) % 1000, 1000);
  }

  /// `scale` is ten to the power of the most decimals wanted. Requires a value of 0 or more.
  void add(double value, int64_t scale) {
    *end_++ = ',';
    if (value >= 1e18) {
      end_ = std::to_chars(end_, text_.end(), value).ptr;
      return;
    }
    const auto whole = static_cast<int64_t>(value);
    const int64_t part = std::llrint((value - static_cast<double>(whole)) * static_cast<double>(scale));
    add_digits(whole + (part == scale ? 1 : 0), part == scale ? 0 : part, scale);
  }

  void skip(int fields) { end_ = std::fill_n(end_, fields, ','); }
  [[nodiscard]] std::string_view text() const { return {text_.data(), end_}; }

 private:
  void add_digits(int64_t whole, int64_t part, int64_t scale) {
    add_whole(whole);
    if (part == 0) return;
    // Adding the scale keeps the leading zeros, and its own digit becomes the point.
    char* const point = end_;
    add_whole(scale + part);
    *point = '.';
    while (end_[-1] == '0') --end_;
  }

  /// fmt counts the digits without a branch for each.
  void add_whole(uint64_t value) {
    end_ = value <= UINT32_MAX ? fmt::format_to(end_, FMT_COMPILE("{}"), static_cast<uint32_t>(value))
                               : fmt::format_to(end_, FMT_COMPILE("{}"), value);
  }

  std::array<char, 400> text_;
  char* end_ = text_.data();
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

void add_numbers(const Run& run, const Entry& entry, Numbers& numbers) {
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
  constexpr size_t kBatch = 1 << 16;
  const Trace& trace = run.prepared.trace;
  const bool has_billing = run.prepared.platform.tariff.is_slurms();
  std::string rows = std::string(kHeader) + (has_billing ? ",billing\n" : "\n");
  NameFields names(trace.names);
  std::vector<std::string> partitions;
  for (const Partition& partition : run.prepared.platform.partitions)
    partitions.push_back(NameFields::field_of(partition.name));
  for (const Entry& entry : run.books.entries) {
    const Job& job = run.job_of(entry);
    const Ask& ask = trace.ask_of(job);
    const std::string_view id = trace.id_of(job);
    to_digits(id) >= 0 ? static_cast<void>(rows += id) : append_csv_text(rows, id);
    entry.attempt == 1 ? rows += ",1" : rows += "," + std::to_string(entry.attempt);
    for (const std::string_view field :
         {names[job.user], names[job.account],
          entry.ran() ? std::string_view(partitions[run.shape_of(entry).partition]) : names[ask.partition],
          names[job.app != kNoName ? job.app : ask.app], state_field(job, entry, names)})
      rows += field;
    Numbers numbers;
    add_numbers(run, entry, numbers);
    if (has_billing) entry.ran() ? numbers.add(entry.held->billing, 1) : numbers.skip(1);
    rows.append(numbers.text()).push_back('\n');
    if (rows.size() >= kBatch) {
      file.write(rows);
      rows.clear();
    }
  }
  file.write(rows);
}

bool is_jobs_csv(const std::filesystem::path& path) {
  std::string header;
  std::getline(std::ifstream(path), header);
  return header.starts_with(kHeader.substr(0, kHeader.find(",partition")));
}

}  // namespace tercel
