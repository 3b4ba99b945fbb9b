#pragma once

#include "sim/scheduling/gates/limit_gate.h"

namespace tercel {

/// Holds a job that would pass a limit on resources times the hours that running jobs have left, as Slurm's
/// `GrpTRESRunMins` does. Those hours fall only at the end of each of the priority's periods.
class TimeLeftGate : public Gate, Limits {
 public:
  TimeLeftGate(const Platform& platform, const Requests& requests);

  void on_open(const Cluster& cluster) override { cluster_ = &cluster; }
  void on_start(const Attempt& attempt) override;
  void on_end(const Attempt& attempt, Time now, Ending ending) override;
  [[nodiscard]] std::optional<std::string_view> objection(OptionId option) const override;
  [[nodiscard]] uint64_t group_of(OptionId option) const override;
  [[nodiscard]] bool goes_by_shape(OptionId option) const override { return !claims_of(option).empty(); }
  Time next_opening() override;

 private:
  struct Claim {
    uint32_t tally;
    double amount;
    double most;
  };
  struct Holder {
    struct Job {
      double amount;
      Span span;
    };
    std::map<JobId, Job> running;
    /// What they have left, and the end of the period that it was worked out for.
    mutable double left = 0;
    mutable Time as_of = kNever;
  };

  [[nodiscard]] Time last_period() const;
  [[nodiscard]] double left_to(const Holder& holder) const;
  [[nodiscard]] const std::vector<Claim>& claims_of(OptionId option) const {
    return claims_.at({requests_.options[option].shape, groups_[option]});
  }

  const Cluster* cluster_ = nullptr;
  /// By option.
  std::vector<uint32_t> groups_;
  std::map<std::pair<ShapeId, uint32_t>, std::vector<Claim>> claims_;
  /// By tally.
  std::vector<Holder> holders_;
  /// By limit.
  std::vector<std::string> reasons_;
};

}  // namespace tercel
