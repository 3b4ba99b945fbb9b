#pragma once

#include <bit>

#include "sim/scheduling/priority.h"

namespace tercel {

/// The queue orders of the literature. All of a job's options rank as its first.
class ScoredOrder : public Priority {
 public:
  explicit ScoredOrder(const Platform& platform) : platform_(platform) {}

  [[nodiscard]] bool drifts() const override { return platform_.scheduler.order == SchedulerSettings::Order::kWfp3; }
  Time settle(Time now) override {
    now_ = now;
    return kNever;
  }

  [[nodiscard]] int64_t rank(const Requests& requests, OptionId option) const override {
    const Request& request = requests.request_of(option);
    const Shape& shape = requests.shape_of(request.first_option);
    const double estimate = in_seconds(requests.options[request.first_option].estimate);
    const double cores = 1.0 * shape.nodes * shape.held_on(platform_.type_of(shape.eligible.first()).capacity)[kCores];
    // The bits of a positive double are in its own order.
    if (!drifts())
      return std::bit_cast<int64_t>(platform_.scheduler.order == SchedulerSettings::Order::kSjf ? estimate
                                                                                                : estimate * cores);
    const double stretch = std::max(0.0, in_seconds(now_ - request.eligible)) / estimate;
    return -std::bit_cast<int64_t>(stretch * stretch * stretch * cores);
  }

 private:
  const Platform& platform_;
  Time now_;
};

}  // namespace tercel
