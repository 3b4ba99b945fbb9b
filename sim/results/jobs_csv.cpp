#include "sim/results/jobs_csv.h"

#include <utility>

#include "base/csv.h"
#include "sim/results/number_text.h"

namespace tercel {
namespace {

/// One or more fields, each after its comma. It is padded, so that a short one is copied as one block.
class Fields {
 public:
  static constexpr size_t kBlock = 16;

  Fields() = default;
  explicit Fields(std::string_view text) : size_(text.size()), text_(std::string(text).append(kBlock, ' ')) {}
  static Fields of_name(std::string_view name) {
    std::string field = ",";
    append_csv_text(field, name);
    return Fields(field);
  }

  [[nodiscard]] size_t size() const { return size_; }
  char* put(char* at) const {
    const size_t size = size_;
    if (size <= kBlock) {
      std::memcpy(at, text_.data(), kBlock);
    } else {
      std::memcpy(at, text_.data(), size);
    }
    return at + size;
  }

 private:
  size_t size_ = 0;
  std::string text_;
};

class JobsWriter {
 public:
  JobsWriter(const Run& run, OutputFile& file) : run_(run), file_(file) {
    for (const Partition& partition : run.prepared.platform.partitions)
      partitions_.push_back(Fields::of_name(partition.name));
  }

  [[gnu::flatten]] void write() {
    file_.write(std::string(kJobsCsvHeadings) + (has_billing_ ? ",billing\n" : "\n"));
    for (const Entry& entry : run_.books.entries) add_row(entry);
    file_.write({buffer_.data(), used_});
  }

 private:
  const Fields& name(NameId id) { return names_[id].size() > 0 ? names_[id] : add_name(id); }
  [[gnu::noinline]] const Fields& add_name(NameId id) { return names_[id] = Fields::of_name(trace_.names[id]); }

  const Fields& state_of(const Job& job, const Entry& entry) {
    const bool is_as_recorded = entry.fate == Entry::Fate::kFinished || entry.fate == Entry::Fate::kWithdrawn;
    return is_as_recorded && job.state != kNoName ? name(job.state) : fates_.at(static_cast<size_t>(entry.fate));
  }

  /// Nodes, cores and GPUs.
  const Fields& size_of(const Entry& entry) {
    auto& [held, fields] = sizes_[requests_.options[entry.option].shape];
    if (std::exchange(held, entry.held) == entry.held) return fields;
    std::array<char, 3 * kRoomForNumber> text{};
    char* end = put_rounded(comma(text.data()), run_.nodes_of(entry), 1);
    end = put_rounded(comma(end), held->cores, 1'000'000);
    end = put_rounded(comma(end), held->gpus, 1'000'000);
    return fields = Fields({text.data(), end});
  }

  static char* comma(char* at) {
    *at = ',';
    return at + 1;
  }

  char* put_times(char* at, Time submit, const Entry& entry) {
    at = put_seconds(comma(at), submit.time_since_epoch());
    if (!entry.ran() || entry.start == kNever) return std::fill_n(at, 4, ',');
    const Duration start = entry.start.time_since_epoch();
    at = put_seconds(comma(at), start);
    at = put_seconds(comma(at), start + entry.length);
    at = put_seconds(comma(at), entry.start - submit - earlier_runs_.before(entry));
    return put_seconds(comma(at), entry.queued);
  }

  char* put_amounts(char* at, const Entry& entry) {
    if (!entry.ran()) return std::fill_n(at, has_billing_ ? 6 : 5, ',');
    at = put_rounded(comma(size_of(entry).put(at)), entry.charge, 1'000'000'000);
    at = put_rounded(comma(at), entry.joules, 1000);
    return has_billing_ ? put_digits(comma(at), entry.held->billing) : at;
  }

  char* room_for(size_t bytes) {
    if (used_ + bytes > buffer_.size()) file_.write({buffer_.data(), std::exchange(used_, 0)});
    if (bytes > buffer_.size()) buffer_.resize(bytes);
    return buffer_.data() + used_;
  }

  void add_row(const Entry& entry) {
    const Job& job = run_.job_of(entry);
    const Ask& ask = trace_.ask_of(job);
    std::string_view id = trace_.id_of(job);
    if (to_digits(id) < 0) {
      escaped_id_.clear();
      append_csv_text(escaped_id_, id);
      id = escaped_id_;
    }
    const std::array texts{&name(job.user), &name(job.account),
                           entry.ran() ? &partitions_[run_.shape_of(entry).partition] : &name(ask.partition),
                           &name(job.app != kNoName ? job.app : ask.app), &state_of(job, entry)};
    size_t bytes = id.size() + 13 * kRoomForNumber;
#pragma GCC unroll 5
    for (const Fields* text : texts) bytes += text->size();

    char* at = static_cast<char*>(std::memcpy(room_for(bytes), id.data(), id.size())) + id.size();
    at = entry.attempt == 1 ? first_attempt_.put(at) : put_digits(comma(at), entry.attempt);
#pragma GCC unroll 5
    for (const Fields* text : texts) at = text->put(at);
    at = put_amounts(put_times(at, job.submit, entry), entry);
    *at++ = '\n';
    used_ = at - buffer_.data();
  }

  const Run& run_;
  OutputFile& file_;
  const Trace& trace_ = run_.prepared.trace;
  const Requests& requests_ = run_.prepared.projected.jobs.requests;
  bool has_billing_ = run_.prepared.platform.tariff.is_slurms();
  /// Each is made on first need.
  std::vector<Fields> names_ = std::vector<Fields>(trace_.names.size());
  std::vector<Fields> partitions_;
  Fields first_attempt_{",1"};
  std::array<Fields, 8> fates_{Fields(",PENDING"),   Fields(",REJECTED"), Fields(",COMPLETED"), Fields(",PREEMPTED"),
                               Fields(",NODE_FAIL"), Fields(",REQUEUED"), Fields(",SUSPENDED"), Fields(",COMPLETED")};
  /// By shape, for what it last held.
  std::vector<std::pair<const Holding*, Fields>> sizes_{requests_.shapes.size()};
  std::string escaped_id_;
  EarlierRuns earlier_runs_;
  std::vector<char> buffer_ = std::vector<char>(1 << 16);
  size_t used_ = 0;
};

}  // namespace

void write_jobs_csv(const Run& run, OutputFile& file) { JobsWriter(run, file).write(); }

}  // namespace tercel
