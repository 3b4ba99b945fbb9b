#pragma once

#include <functional>
#include <set>

#include "base/input_file.h"
#include "workloads/reading/job_builder.h"

namespace tercel {

/// One job's record in a scheduler's accounting log.
struct LoggedJob {
  MadeRow row;
  /// What had to be assumed of it, for the ledger.
  std::vector<std::string> repairs;
  /// The resources that it asks for and that are not used.
  std::vector<std::string_view> unused;

  /// Takes the log's own count of the time that it ran, if that is well short of its start to its end.
  void leave_out_suspension(std::optional<double> seconds_run);
  /// For a job that left the queue without a start.
  void mark_never_started();
};

/// What PBS, LSF and Grid Engine share: a line for each attempt that has ended, with times from 1970.
class AccountingLog {
 public:
  /// `has` are the columns that its rows may have, besides those of every such log.
  AccountingLog(InputFile& file, JobBuilder& builder, std::string_view scheduler, std::initializer_list<Column> has);

  /// Adds the job that `read` makes of the file's latest line. Any InputError of `read` is blamed on that line.
  void add(const std::function<LoggedJob()>& read);
  void pass_over(std::string_view reason) { builder_.pass_over(reason, file_.line_number()); }

 private:
  InputFile& file_;
  JobBuilder& builder_;
  std::string format_;
  std::set<std::string, std::less<>> unused_;
};

}  // namespace tercel
