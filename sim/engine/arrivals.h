#pragma once

#include <vector>

#include "sim/engine/requests.h"

namespace tercel {

/// Where a replay's jobs come from. It hears of completions, so an arrival may depend on one.
class Arrivals {
 public:
  virtual ~Arrivals() = default;

  struct Running {
    OptionId option;
    /// At or before time zero.
    Time start;
    std::vector<NodeId> nodes;
  };
  /// Jobs that already hold nodes at time zero. They do not also arrive.
  virtual std::vector<Running> running_at_zero() { return {}; }

  /// kNever if no arrival is known yet. One in the past arrives at once.
  [[nodiscard]] virtual Time next_time() const = 0;
  virtual JobId take_next() = 0;
  virtual void on_finished(JobId /*job*/, Time /*now*/) {}
};

/// Each job arrives when it was submitted. Requires that they are in that order.
class RecordedArrivals : public Arrivals {
 public:
  explicit RecordedArrivals(const Requests& requests) : jobs_(requests.jobs) {}

  [[nodiscard]] Time next_time() const override;
  JobId take_next() override { return next_++; }

 private:
  const std::vector<Request>& jobs_;
  JobId next_ = 0;
};

}  // namespace tercel
