#pragma once

#include "sim/engine/requests.h"

namespace tercel {

/// Decides which job is next.
class Priority {
 public:
  virtual ~Priority() = default;
  /// Lower goes first, and equals go in the trace's order. It must not change while the job waits.
  [[nodiscard]] virtual int64_t rank(const Requests& requests, JobId job) const = 0;
};

class SubmissionOrder : public Priority {
 public:
  [[nodiscard]] int64_t rank(const Requests& requests, JobId job) const override {
    return requests.jobs[job].submit.time_since_epoch().count();
  }
};

}  // namespace tercel
