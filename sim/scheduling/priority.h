#pragma once

#include "sim/engine/observer.h"

namespace tercel {

/// Decides which job is next. It may follow the replay as an observer.
class Priority : public Observer {
 public:
  [[nodiscard]] virtual bool listens() const { return false; }

  /// Brings ranks up to `now`, and returns when they may next change.
  virtual Time settle(Time /*now*/) { return kNever; }
  /// True if ranks change all the time. Each pass then needs them afresh, but a change causes no pass.
  [[nodiscard]] virtual bool drifts() const { return false; }
  /// Of a waiting option. Lower goes first.
  [[nodiscard]] virtual int64_t rank(const Requests& requests, OptionId option) const = 0;

  /// Waiting options of one group always rank in order of their jobs' seniority, which is
  /// fixed while they wait. So a deep queue need not be sorted again when ranks change.
  [[nodiscard]] virtual uint64_t group_of(const Requests& /*requests*/, OptionId option) const { return option; }
  /// Whether those of one group and seniority have one rank.
  [[nodiscard]] virtual bool ties_by_seniority() const { return true; }
  [[nodiscard]] virtual Time seniority(const Requests& requests, JobId job) const { return requests.jobs[job].submit; }
};

class SubmissionOrder : public Priority {
 public:
  [[nodiscard]] int64_t rank(const Requests& requests, OptionId option) const override {
    return requests.request_of(option).submit.time_since_epoch().count();
  }
  [[nodiscard]] uint64_t group_of(const Requests& /*requests*/, OptionId /*option*/) const override { return 0; }
};

}  // namespace tercel
