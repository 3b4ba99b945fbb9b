#pragma once

#include <map>
#include <vector>

#include "sim/scheduling/reservation.h"

namespace tercel {

/// When a job is queued, commits it to the option that its estimates say will end first, even if
/// that means waiting while a slower one is free. It holds the job's other options.
class EarliestFinish : public Gate {
 public:
  void on_open(const Cluster& cluster) override;
  void on_queued(JobId job, Time now) override;
  void on_withdrawn(JobId job, Time now) override;
  void on_start(const Attempt& attempt) override { count(attempt.option, -1); }

  [[nodiscard]] std::optional<std::string_view> objection(OptionId option) const override;
  [[nodiscard]] uint64_t group_of(OptionId option) const override { return is_passed_over_[option] ? 1 : 0; }

 private:
  /// Jobs that wait for one shape.
  struct Backlog {
    int jobs = 0;
    Duration length{};
  };

  /// When running jobs leave it room, plus the time to work off the jobs that wait for the same nodes.
  Time expected_start(const Shape& shape);
  void count(OptionId option, int sign);

  const Cluster* cluster_ = nullptr;
  std::vector<bool> is_passed_over_;
  std::vector<bool> is_counted_;
  std::map<ShapeId, Backlog> backlogs_;
  Reservation reservation_;
};

}  // namespace tercel
