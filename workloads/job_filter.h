#pragma once

#include "base/error.h"
#include "base/name_matcher.h"
#include "workloads/trace.h"

namespace tercel {

namespace config {
class JobFilter;
}

/// Picks jobs of one trace, which must outlive it and gain no names.
class JobFilter {
 public:
  /// Filters with different seeds draw their shares independently.
  JobFilter(const config::JobFilter& description, const FieldPath& path, const Trace& trace, uint64_t seed);

  bool picks(const Job& job);
  /// Whether any job has matched, whether or not its share picked it.
  [[nodiscard]] bool has_matched() const { return has_matched_; }

 private:
  [[nodiscard]] bool is_small_enough(const Job& job) const;

  const Trace& trace_;
  uint64_t seed_;
  /// For a job's name, user, account, partition, QOS and application.
  std::vector<NameMatcher> patterns_;
  uint32_t max_nodes_;
  std::optional<uint32_t> max_cores_;
  std::optional<double> max_gpus_;
  Duration max_time_ = kForever;
  double share_;
  bool is_by_user_;
  bool has_matched_ = false;
};

}  // namespace tercel
