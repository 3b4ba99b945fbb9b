#pragma once

#include "sim/studies/procure/procure.h"

namespace tercel {

/// A procurement's findings, in words.
class ProcureWords {
 public:
  ProcureWords(const Runner& runner, const Procurement& procurement);

  /// The winner, and whether it is in doubt.
  [[nodiscard]] std::string headline() const;
  /// Why it wins, and why it may not.
  [[nodiscard]] std::string grounds() const;
  /// What the answer holds on, and what a reader must know.
  [[nodiscard]] std::vector<std::string> conditions() const;
  [[nodiscard]] std::string on_peak() const;
  [[nodiscard]] std::string flip_text(const std::optional<Sensitivity::Flip>& flip) const;

  /// Work is shown in hours of the node type whose nodes are worth most.
  [[nodiscard]] double in_unit(double work) const { return work / unit_weight_; }
  [[nodiscard]] std::string unit() const { return one_unit() + "s"; }
  [[nodiscard]] std::string one_unit() const { return unit_type_ + " node-hour"; }
  [[nodiscard]] std::string work_text(double work) const;
  [[nodiscard]] std::string cost_per_work_text(double cost_per_work) const;

 private:
  [[nodiscard]] std::string name_of(std::optional<size_t> offer) const;
  [[nodiscard]] std::string merit_of(const Appraisal& offer) const;
  [[nodiscard]] std::string doubts() const;
  [[nodiscard]] std::string on_estimates() const;
  void add_flips(std::vector<std::string>& items) const;
  void add_paybacks(std::vector<std::string>& items) const;

  const Runner& runner_;
  const Procurement& procurement_;
  std::string unit_type_;
  double unit_weight_ = 1;
};

}  // namespace tercel
