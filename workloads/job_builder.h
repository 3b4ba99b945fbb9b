#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "base/timestamp.h"
#include "workloads/columns.h"
#include "workloads/read_trace.h"

namespace tercel {

inline constexpr size_t kMostJobs = 50'000'000;

/// What only Slurm's accounting says of a row.
struct Accounting {
  Wording wording = Wording::kRequest;
  bool has_started = true;
  bool has_partition_limit = false;
  std::string_view granted_cores;
  std::string_view granted_model;
  std::string_view billing;
  std::string_view counted;
};

/// Turns rows of any format into jobs. A row that lacks something goes to the ledger; a value that
/// cannot be read is an InputError that names `source`, the line and the column.
class JobBuilder {
 public:
  explicit JobBuilder(std::string source) : source_(std::move(source)) {}

  void add(const Row& row, size_t line, const Accounting* accounting = nullptr);
  /// For a trace whose times are seconds: the Unix time that they count from.
  void set_zero(Duration unix_time) { zero_ = unix_time; }

  /// Orders the jobs, joins attempts and dependencies, and moves the first submission to time zero.
  Trace finish(Sizes sizes = Sizes::kRequested) &&;

 private:
  /// Null if the row became a job, or else why not.
  const char* try_add(const Row& row);
  const char* add_alternative(std::string_view id, const Ask& ask, std::optional<Duration> runtime, Duration limit);
  uint32_t id_of(const Ask& ask);
  /// `parse(row[column])`, or none if the value is absent.
  template <class Parse>
  auto read(const Row& row, Column column, Parse parse) -> std::optional<decltype(parse(std::string_view()))>;
  std::optional<Time> read_time(const Row& row, Column column);
  Ask read_ask(const Row& row);
  void read_memory(const Row& row, Ask& ask);
  uint32_t read_accelerators(const Row& row);
  void read_demands(const Row& row, Ask& ask);
  void read_details(const Row& row, Job& job, bool has_started, std::optional<Time> end);

  void refuse_dates_as_numbers() const;

  struct AskHash {
    size_t operator()(const Ask& ask) const;
  };

  std::string source_;
  Trace trace_;
  std::unordered_map<Ask, uint32_t, AskHash> ask_ids_;
  std::unordered_map<std::string, uint32_t> accelerator_list_ids_;
  std::optional<Timestamp::Clock> clock_;
  std::optional<Duration> zero_;
  /// Some time has five digits and then more decimals than a millisecond needs.
  bool has_fine_fractions_ = false;
  size_t rows_ = 0;
  /// Of the row being read, if it has any.
  const Accounting* accounting_ = nullptr;
  bool has_accounting_ = false;
  /// The column being read, for messages.
  Column column_ = Column::kSubmit;
};

}  // namespace tercel
