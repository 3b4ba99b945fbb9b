#pragma once

#include <vector>

#include "sim/engine/gate.h"

namespace tercel {

/// Holds a job that would take the nodes' power past the site's cap. Like a real controller it
/// knows only what the hardware draws when busy, and not what each job will.
class PowerCap : public Gate {
 public:
  PowerCap(const Platform& platform, const Requests& requests);

  /// Whether a job of this shape passes the cap even alone.
  static bool is_passed_alone(const Platform& platform, const Shape& shape);

  [[nodiscard]] std::optional<std::string_view> objection(OptionId option) const override;
  [[nodiscard]] uint64_t group_of(OptionId option) const override { return added_by(option); }
  [[nodiscard]] bool goes_by_shape(OptionId /*option*/) const override { return false; }
  void on_start(const Attempt& attempt) override { headroom_ -= added_by(attempt.option); }
  void on_end(const Attempt& attempt, Time /*now*/, Ending /*ending*/) override {
    headroom_ += added_by(attempt.option);
  }

 private:
  [[nodiscard]] int64_t added_by(OptionId option) const { return added_by_shape_[requests_.options[option].shape]; }

  const Requests& requests_;
  /// Milliwatts, so that adding and removing jobs leaves no rounding behind.
  std::vector<int64_t> added_by_shape_;
  int64_t headroom_;
};

}  // namespace tercel
