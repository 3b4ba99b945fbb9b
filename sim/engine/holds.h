#pragma once

#include <map>
#include <queue>

#include "sim/engine/jobs.h"
#include "sim/engine/observer.h"

namespace tercel {

/// Keeps eligible jobs from the scheduler until their `Delay` is over.
class Holds final : public Observer {
 public:
  struct Held {
    Time until;
    JobId job = 0;
    /// When it became eligible.
    Time since;

    bool operator>(const Held& other) const { return std::tie(until, job) > std::tie(other.until, other.job); }
  };

  explicit Holds(const Jobs& jobs) : delays_(jobs.delays), has_ended_(jobs.opening.is_past) {
    has_ended_.resize(delays_.size());
  }

  /// True if the job, which became eligible at `since`, must wait here. `take_next` returns it later.
  bool keeps(JobId job, Time since, Time now) {
    const auto [hold, after] = delays_[job];
    const Held held{since + hold, job, since};
    if (after != job && !has_ended_[after]) {
      chained_.emplace(after, held);
      return true;
    }
    if (held.until > now) timed_.push(held);
    return held.until > now;
  }

  [[nodiscard]] Time next_time() const { return timed_.empty() ? kNever : timed_.top().until; }
  Held take_next() {
    const Held next = timed_.top();
    timed_.pop();
    return next;
  }

  void on_end(const Attempt& attempt, Time now, Ending /*ending*/) override {
    if (!attempt.is_followed) on_withdrawn(attempt.job, now);
  }
  void on_rejected(JobId job, Time now) override { on_withdrawn(job, now); }
  void on_withdrawn(JobId job, Time now) override {
    has_ended_[job] = true;
    if (auto follower = chained_.extract(job)) {
      follower.mapped().until = std::max(follower.mapped().until, now);
      timed_.push(follower.mapped());
    }
  }

 private:
  const std::vector<Delay>& delays_;
  std::vector<bool> has_ended_;
  /// Jobs that wait for another's end, by that other job. No two wait for the same one.
  std::map<JobId, Held> chained_;
  std::priority_queue<Held, std::vector<Held>, std::greater<>> timed_;
};

}  // namespace tercel
