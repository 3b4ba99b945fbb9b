#pragma once

#include "sim/studies/procure/procure.h"
#include "tools/report/report.h"

namespace tercel {

/// Why an offer is ruled out, as clauses; empty if it is not.
std::string reason_of(std::span<const Breach> breaches);
std::string label_of(const Market& market, const Uncertainty& uncertainty);
/// `$355,000`, `25%`
std::string value_text(const Uncertainty& uncertainty, double value);
/// How much more work is done than `today` does, as a share of that.
double gain_over(const Standing& today, double added_work);
/// What a table calls an offer, or buying nothing.
std::string row_name_of(const Procurement& procurement, const Appraisal& offer);

/// A procurement's answer, in words.
class ProcureWords {
 public:
  explicit ProcureWords(const Procurement& procurement);

  /// The winner, and whether it is in doubt.
  [[nodiscard]] std::string headline() const;
  /// Why it wins.
  [[nodiscard]] std::string grounds() const;
  /// `evidence` is what every study says of how far it can be trusted.
  [[nodiscard]] Brief brief(const std::string& evidence) const;
  /// What else the reader should know: paybacks, timing, what is ruled out and what is assumed.
  [[nodiscard]] std::vector<std::string> conditions() const;
  [[nodiscard]] std::string flip_text(const Sensitivity& sensitivity, int side) const;
  [[nodiscard]] std::string name_of(size_t offer) const;
  [[nodiscard]] std::string headroom_text(const Standing& standing) const;

  /// Its `gain_over` the site as it is.
  [[nodiscard]] double gain_of(double added_work) const;

  /// Work is shown in hours of the node type whose nodes are worth most.
  [[nodiscard]] double in_unit(double work) const { return work / unit_weight_; }
  [[nodiscard]] std::string unit() const { return one_unit() + "s"; }
  [[nodiscard]] std::string one_unit() const { return unit_type_ + " node-hour"; }
  [[nodiscard]] std::string work_text(double work) const;
  [[nodiscard]] std::string cost_per_work_text(double cost_per_work) const;

 private:
  [[nodiscard]] std::string verdict() const;
  [[nodiscard]] std::string on_steps() const;
  [[nodiscard]] std::string on_cost() const;
  [[nodiscard]] std::string on_users() const;
  [[nodiscard]] std::string on_chances() const;
  [[nodiscard]] std::string on_flips() const;
  [[nodiscard]] std::string on_peak() const;
  [[nodiscard]] std::string on_demand() const;
  [[nodiscard]] std::string on_targets() const;
  [[nodiscard]] std::string winner_of(const Sensitivity::Flip& flip) const;
  [[nodiscard]] std::string on_runner_up() const;
  [[nodiscard]] std::string on_buying_nothing() const;
  void add_paybacks(std::vector<std::string>& items) const;

  const Procurement& procurement_;
  const Market& market_;
  std::string unit_type_;
  double unit_weight_ = 1;
};

}  // namespace tercel
