#pragma once

#include "sim/studies/tariff/billed_history.h"

namespace tercel {

/// What the same jobs would take on other hardware. GPU jobs are projected onto each model of GPU, and the others onto
/// each model of CPU. Each model is represented by its `PriceClass::leader`.
class SameWork {
 public:
  SameWork(const LoadedScenario& site, const BilledHistory& history, Runner& runner);

  /// The class that this one is compared with: the most used one with GPUs if this has GPUs, or else without.
  [[nodiscard]] int reference_of(int price_class) const { return references_[price_class]; }
  // These are over the jobs that can run both on the class and on its reference, and are NaN if there are none.

  /// How many hours of the reference's GPUs or cores do the work of one of its own, with the models' 95% interval.
  [[nodiscard]] const Estimate& speed_of(int price_class) const { return speeds_[price_class]; }
  /// What most of that rests on.
  [[nodiscard]] SpeedEvidence evidence_of(int price_class) const { return evidence_[price_class]; }
  /// Their bill there over their bill on the reference.
  [[nodiscard]] double bill_ratio(int price_class, const Platform& platform, bool is_exact) const;
  /// The same for single jobs, at a tenth and at nine tenths of the hours.
  [[nodiscard]] std::array<double, 2> spread_of(int price_class, const Platform& platform) const;

  /// Of the compared hours: those whose application is unknown, or a guess.
  double guessed_share = 0;

 private:
  /// Jobs of one shape and application, on the class and then on its reference.
  struct Pair {  // NOLINT(bugprone-exception-escape): as for Usage
    std::array<Usage, 2> usages;
    std::array<double, 2> hours{};
  };

  std::vector<int> references_;
  std::vector<std::vector<Pair>> pairs_;
  std::vector<Estimate> speeds_;
  std::vector<SpeedEvidence> evidence_;
};

}  // namespace tercel
