#pragma once

#include <map>
#include <vector>

#include "sim/scheduling/reservation.h"

namespace tercel {

/// When a job is queued, commits it to some of its options by its estimates, even if that means waiting while others
/// are free: to home or elsewhere if its user weighs time against charge, and there to the one that will end first if
/// the site places jobs so.
class Chooser : public Gate {
 public:
  explicit Chooser(bool picks_earliest) : picks_earliest_(picks_earliest) {}

  void on_open(const Cluster& cluster) override;
  void on_queued(JobId job, Time now) override;
  void on_withdrawn(JobId job, Time now) override;
  void on_start(const Attempt& attempt) override { on_withdrawn(attempt.job, attempt.start); }

  [[nodiscard]] std::optional<std::string_view> objection(OptionId option) const override;
  [[nodiscard]] uint64_t group_of(OptionId option) const override { return is_passed_over_[option] ? 1 : 0; }
  [[nodiscard]] bool goes_by_shape(OptionId /*option*/) const override { return false; }

 private:
  /// Jobs that wait for one shape.
  struct Backlog {
    int jobs = 0;
    Duration length{};
  };

  /// When running jobs leave it room, plus the time to work off the jobs that wait for the same nodes.
  Time expected_start(const Shape& shape);
  /// Of the options before `end` that are, or are not, elsewhere: the one that will end first, and how soon.
  std::pair<OptionId, Duration> earliest_of(const Request& request, OptionId end, bool is_elsewhere);
  void count(OptionId option, int sign);

  bool picks_earliest_;
  const Cluster* cluster_ = nullptr;
  std::vector<bool> is_passed_over_;
  std::vector<bool> is_counted_;
  std::map<ShapeId, Backlog> backlogs_;
  Reservation reservation_;
};

}  // namespace tercel
