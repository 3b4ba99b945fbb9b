#include "tools/report/estimates.h"

#include <fmt/core.h>

#include "base/text.h"
#include "tools/report/finding_words.h"

namespace tercel {

namespace {

std::string relative_text(const Estimate& share) {
  std::string text = signed_percent(share.value);
  if (!share.has_interval() || signed_percent(share.low) == signed_percent(share.high)) return text;
  return fmt::format("{} ({} to {})", text, signed_percent(share.low), signed_percent(share.high));
}

}  // namespace

std::string text_of(const Estimate& estimate, Unit unit, const std::string& currency) {
  if (!estimate.exists()) return "none";
  std::string text = text_in(unit, estimate.value, currency);
  if (!estimate.has_interval() || estimate.high - estimate.low <= 1e-9 * std::abs(estimate.value)) return text;
  return fmt::format("{} ({} to {})", text, text_in(unit, estimate.low), text_in(unit, estimate.high));
}

std::string interval_text(const Estimate& estimate) {
  return estimate.has_interval() ? readable(estimate.low) + " to " + readable(estimate.high) : "";
}

std::string change_text(const Compared& compared, Unit unit) {
  Estimate change = change_of(compared, unit);
  if (!change.exists()) return "none";
  if (unit == Unit::kShare && change.has_interval())
    std::tie(change.low, change.high) = std::pair(std::max(change.low, -1.0), std::min(change.high, 1.0));
  const double rounding = 1e-12 * std::abs(compared.baseline.mean());
  if (std::abs(change.value) <= rounding && compared.change.standard_error() <= rounding) return "same";
  const auto absolute = [&](double value) {
    if (unit != Unit::kShare) return (value > 0 ? "+" : "") + text_in(unit, value);
    const std::string text = signed_percent(value);
    return text.substr(0, text.size() - 1);
  };
  const bool is_of_shares = compared.change.estimate().is_within_noise() && !change.is_within_noise();
  const Estimate relative = is_of_shares ? change.times(1 / compared.baseline.mean()) : compared.relative_change();
  // Past ten times, a percentage is harder to read than the amount.
  const bool is_relative = unit != Unit::kShare && relative.value < 10;
  std::string text =
      is_relative ? signed_percent(relative.value) : absolute(change.value) + (unit == Unit::kShare ? " points" : "");
  if (!change.has_interval()) return text;
  if (change.is_within_noise()) return text + ", within noise";
  if (is_relative && !relative.is_within_noise()) return relative_text(relative);
  if (absolute(change.low) == absolute(change.high)) return text;
  return fmt::format("{} ({}{} to {})", text, is_relative ? "by " : "", absolute(change.low), absolute(change.high));
}

Estimate change_of(const Compared& compared, Unit unit) {
  Estimate change = compared.change.estimate();
  if (unit != Unit::kCharge) return change;
  const Estimate share = compared.shares.estimate();
  if (!change.is_within_noise() || share.is_within_noise() || share.value * change.value <= 0) return change;
  change.low = std::min(change.value, std::max(share.low, -1.0) * compared.baseline.mean());
  change.high = std::max(change.value, share.high * compared.baseline.mean());
  return change;
}

std::string recorded_text(const Compared& compared, Unit unit) {
  const double change = compared.shares.recorded();
  return text_of({compared.own.recorded()}, unit) +
         (std::isfinite(change) && change != 0 ? " (" + signed_percent(change) + ")" : "");
}

void add_point(Chart::Series& series, const Estimate& estimate) {
  series.y.push_back(estimate.value);
  series.low.push_back(estimate.low);
  series.high.push_back(estimate.high);
}

Estimate in_percent(const Estimate& share) {
  return Estimate{share.value, std::max(share.low, 0.0), std::min(share.high, 1.0)}.times(100);
}

}  // namespace tercel
