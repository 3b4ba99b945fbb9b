#pragma once

#include "workloads/trace.h"

namespace tercel {

struct Resampling {
  /// Whether the trace's own users are drawn afresh. Added ones always are.
  bool redraws = false;
  /// Demand, as a multiple of the trace's.
  double load = 1;
  uint64_t seed = 0;
  /// By ask, a further multiple; or empty.
  std::vector<double> factors;

  [[nodiscard]] double load_of(const Job& job) const { return factors.empty() ? load : load * factors[job.ask]; }
  [[nodiscard]] double most_load() const { return factors.empty() ? load : load * std::ranges::max(factors); }
};

/// Gives each user, in each week, one of their own weeks at random. A trace of under two weeks is drawn by days, and
/// one of under two days by quarters. Jobs without a user or an account go together by their hour. Each job is expected
/// `load` times, and a higher load with the same seed only adds jobs. Those submitted before `from` stay as they are.
void resample(Trace& trace, Time from, const Resampling& resampling);

/// The user of whom one such as `ann+1` is a copy that more load has added. Any other is their own.
inline std::string original_user(const std::string& user) {
  const size_t plus = user.find_last_not_of("0123456789");
  return plus != std::string::npos && plus + 1 < user.size() && user[plus] == '+' ? user.substr(0, plus) : user;
}

/// The same jobs arrive from `from` on in a `factor`th of the time.
void compress_arrivals(Trace& trace, Time from, double factor);

}  // namespace tercel
