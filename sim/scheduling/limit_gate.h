#pragma once

#include <string>
#include <vector>

#include "sim/engine/gate.h"

namespace tercel {

/// Holds a job that would take its user or account past one of the platform's limits.
class LimitGate : public Gate {
 public:
  LimitGate(const Platform& platform, const Requests& requests);

  /// The limit that a job of this shape passes even alone; null if there is none.
  static const Limit* limit_passed_alone(const Platform& platform, const Shape& shape, NameId user, NameId account);

  [[nodiscard]] std::optional<std::string_view> objection(OptionId option) const override;
  [[nodiscard]] uint64_t group_of(OptionId option) const override;
  void on_start(const Attempt& attempt) override { count(attempt.option, 1); }
  void on_end(const Attempt& attempt, Time /*now*/, Ending /*ending*/) override { count(attempt.option, -1); }

 private:
  /// Nodes and GPUs are in integer shares, so adding and removing jobs leaves no rounding behind.
  struct Use {
    int64_t nodes = 0;
    int64_t gpus = 0;
    int64_t jobs = 0;
  };
  struct Tally {
    const Limit* limit;
    std::string reason;
    std::vector<Use> by_holder;
  };

  static Use use_of(const Platform& platform, const Shape& shape);
  static bool allows(const Limit& limit, const Use& running, const Use& added);
  void count(OptionId option, int sign);

  const Requests& requests_;
  std::vector<Use> use_by_shape_;
  std::vector<Tally> tallies_;
  std::vector<std::vector<size_t>> tallies_by_partition_;
};

}  // namespace tercel
