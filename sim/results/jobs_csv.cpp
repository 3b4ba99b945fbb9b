#include "sim/results/jobs_csv.h"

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
    end_ = std::to_chars(end_, text_.end(), whole).ptr;
    if (part == 0) return;
    // Adding the scale keeps the leading zeros, and its own digit becomes the point.
    char* const point = end_;
    end_ = std::to_chars(end_, text_.end(), scale + part).ptr;
    *point = '.';
    while (end_[-1] == '0') --end_;
  }

  std::array<char, 400> text_;
  char* end_ = text_.data();
};

std::string_view state_of(const Run& run, const Entry& entry) {
  switch (entry.fate) {
    case Entry::Fate::kPending:
      return "PENDING";
    case Entry::Fate::kRejected:
      return "REJECTED";
    case Entry::Fate::kPreempted:
      return "PREEMPTED";
    case Entry::Fate::kNodeFailed:
      return "NODE_FAIL";
    default:
      break;
  }
  const NameId recorded = run.job_of(entry).state;
  return recorded == kNoName ? std::string_view("COMPLETED") : run.prepared.trace.names[recorded];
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
  numbers.add(entry.cores, 1'000'000);
  numbers.add(entry.gpus, 1'000'000);
  numbers.add(entry.charge, 1'000'000'000);
  numbers.add(entry.joules, 1000);
}

}  // namespace

void write_jobs_csv(const Run& run, OutputFile& file) {
  constexpr size_t kBatch = 1 << 16;
  const Trace& trace = run.prepared.trace;
  const bool has_billing = run.prepared.platform.tariff.is_slurms();
  std::string rows = std::string(kHeader) + (has_billing ? ",billing\n" : "\n");
  for (const Entry& entry : run.books.entries) {
    const Job& job = run.job_of(entry);
    const Ask& ask = trace.ask_of(job);
    append_csv_text(rows, trace.id_of(job));
    rows += ',';
    rows += std::to_string(entry.attempt);
    const std::string& partition =
        entry.ran() ? run.prepared.platform.partitions[run.shape_of(entry).partition].name : trace.names[ask.partition];
    for (const std::string_view text : std::initializer_list<std::string_view>{
             trace.names[job.user], trace.names[job.account], partition,
             trace.names[job.app != kNoName ? job.app : ask.app], state_of(run, entry)}) {
      rows += ',';
      append_csv_text(rows, text);
    }
    Numbers numbers;
    add_numbers(run, entry, numbers);
    if (has_billing) entry.ran() ? numbers.add(entry.billing, 1) : numbers.skip(1);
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
