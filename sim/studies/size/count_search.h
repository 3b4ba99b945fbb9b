#pragma once

#include <functional>
#include <optional>

namespace tercel {

/// Finds the least count whose margin is not below zero. It needs few trials where the margin is about linear in the
/// logarithm of the count, and bisects where it is not.
class CountSearch {
 public:
  /// An answer may be too high by the share `tolerance`. If it `trusts_slopes`, it may stop where the slope says that a
  /// slightly smaller count would fail, without trying that count.
  CountSearch(double tolerance, bool trusts_slopes) : tolerance_(tolerance), trusts_slopes_(trusts_slopes) {}

  /// None if not even `most` will do. A margin may be minus infinity.
  std::optional<int> least(const std::function<double(int)>& margin_of, int fewest, double guess, int most);

 private:
  double tolerance_;
  bool trusts_slopes_;
  /// The last that was measured, with which the next search begins.
  double slope_ = 5;
};

}  // namespace tercel
