#include "tools/report/study_blocks.h"

#include <fmt/format.h>

#include "base/basis.h"
#include "base/protobuf_lists.h"
#include "base/text.h"
#include "sim/results/notes.h"
#include "sim/scenario/manifest.h"

namespace tercel {
namespace {

/// `"a", "b" and 3 more`
std::string some_of(std::vector<std::string> names) {
  constexpr size_t kMost = 4;
  const size_t more = names.size() - std::min(names.size(), kMost);
  names.resize(names.size() - more);
  return fmt::format("{}{}", fmt::join(names, "; "), more > 0 ? fmt::format("; and {} more", more) : "");
}

}  // namespace

std::string text_of(const Estimate& estimate, Unit unit, const std::string& currency) {
  if (!estimate.exists()) return "none";
  const double half = (estimate.high - estimate.low) / 2;
  const bool is_exact = !estimate.has_interval() || half <= 1e-9 * std::abs(estimate.value);
  return is_exact ? text_in(unit, estimate.value, currency)
                  : text_in(unit, estimate.value) + " ± " + text_in(unit, significant(half, 2), currency);
}

std::string interval_text(const Estimate& estimate) {
  return estimate.has_interval() ? readable(estimate.low) + " to " + readable(estimate.high) : "";
}

std::string change_text(const Compared& compared, Unit unit) {
  const Estimate change = compared.change.estimate();
  if (!change.exists()) return "none";
  const double rounding = 1e-12 * std::abs(compared.baseline.mean());
  if (std::abs(change.value) <= rounding && compared.change.standard_error() <= rounding) return "same";
  const auto in_hundredths = [](double value) {
    return fmt::format("{:+.{}f}", 100 * value, std::abs(value) < 0.0995 ? 1 : 0);
  };
  const auto absolute = [&](double value) {
    return unit == Unit::kShare ? in_hundredths(value) : (value > 0 ? "+" : "") + text_in(unit, value);
  };
  const Estimate relative = compared.relative_change();
  // Past ten times, a percentage is harder to read than the amount.
  const bool is_relative = unit != Unit::kShare && relative.value < 10;
  std::string text = is_relative ? in_hundredths(relative.value) + "%"
                                 : absolute(change.value) + (unit == Unit::kShare ? " points" : "");
  if (!change.has_interval()) return text;
  if (change.is_within_noise()) return text + ", within noise";
  if (is_relative && relative.has_interval())
    return fmt::format("{} ({}% to {}%)", text, in_hundredths(relative.low), in_hundredths(relative.high));
  return fmt::format("{} ({}{} to {})", text, is_relative ? "by " : "", absolute(change.low), absolute(change.high));
}

std::string account_text(const std::string& name) {
  constexpr size_t kLongest = 40;
  return name.empty() ? "(no account)" : name.size() > kLongest ? name.substr(0, kLongest) + "..." : name;
}

void add_point(Chart::Series& series, const Estimate& estimate) {
  series.y.push_back(estimate.value);
  series.low.push_back(estimate.low);
  series.high.push_back(estimate.high);
}

Estimate in_percent(const Estimate& share) {
  return Estimate{share.value, std::max(share.low, 0.0), std::min(share.high, 1.0)}.times(100);
}

std::pair<double, std::string> time_unit_for(double seconds) {
  if (seconds > 2 * 3600) return {3600, "hours"};
  if (seconds > 120) return {60, "minutes"};
  return {1, "seconds"};
}

std::vector<std::string> doubts_about(const Runner& runner, const std::vector<const Comparison*>& comparisons) {
  std::vector<std::string> growing;
  std::vector<std::string> short_of_work;
  for (const Comparison* comparison : comparisons) {
    const std::string& name = runner.variants()[comparison->id].name;
    if (const auto partitions = comparison->growing_queues(); !partitions.empty())
      growing.push_back(fmt::format("{} ({})", name,
                                    partitions.size() > 2 ? counted(static_cast<double>(partitions.size()), "partition")
                                                          : fmt::format("{}", fmt::join(partitions, ", "))));
    if (const double share = (*comparison)["rejected_share"].own.mean(); share > 1e-3)
      short_of_work.push_back(fmt::format("{} ({})", name, percent(share)));
  }
  std::vector<std::string> warnings;
  if (!growing.empty()) {
    warnings.push_back(
        "A queue grew throughout, perhaps without bound, so its waits depend on the length of the trace: " +
        some_of(growing) + ".");
  }
  if (!short_of_work.empty())
    warnings.push_back("Some work never ran, which flatters the waits: " + some_of(short_of_work) + ".");
  return warnings;
}

std::vector<std::string> warnings_on(const Runner& runner, const std::vector<const Comparison*>& comparisons) {
  std::map<std::string, std::vector<std::string>> failures;
  for (const Variant& variant : runner.variants()) {
    if (!variant.error.empty()) failures[variant.error].push_back(variant.name);
  }
  std::vector<std::string> warnings;
  warnings.reserve(failures.size());
  for (const auto& [error, names] : failures) warnings.push_back(fmt::format("Failed: {}. {}", some_of(names), error));
  for (std::string& doubt : doubts_about(runner, comparisons)) warnings.push_back(std::move(doubt));
  for (const Comparison* comparison : comparisons) {
    for (const std::string& note : comparison->notes) {
      if (note == kClairvoyanceNote) warnings.push_back(runner.variants()[comparison->id].name + ". " + note);
      if (note.starts_with("No job ") && std::ranges::count(warnings, note) == 0) warnings.push_back(note);
    }
  }
  if (runner.study().message.replicates() == 1)
    warnings.emplace_back("With one replicate there are no intervals, and any difference may be noise.");
  if (runner.unedited().message.workload().trace().empty() ||
      runner.row(comparisons.at(0)->id, 0).value_or(StudyRow()).synthetic())
    warnings.emplace_back("The jobs are synthetic, not a site's history.");
  return warnings;
}

void add_basis(Report& report, const Runner& runner, const Comparison& baseline) {
  constexpr size_t kMostShown = 500;
  const config::Study& study = runner.study().message;
  config::Scenario scenario = runner.unedited().message;
  report.add_heading("What this rests on");
  report.add_text(fmt::format(
      "Tercel {}, seed {}. Each figure is a mean over {}, {}, and each is a row of results.csv. Variants share their "
      "random numbers, so a change is the mean of paired differences. Intervals, and ±, are 95%. They tell how much "
      "workloads like this one vary, and not how far the simulator is from the site, which `tercel backtest` tells.",
      version(), scenario.seed(), counted(study.replicates(), "replicate"),
      !scenario.workload().trace().empty() ? "of which the first is the trace itself and the others resample it"
                                           : "generated from different seeds"));
  report.add_list(baseline.notes);
  scenario.clear_models();
  std::vector<Assumption> assumptions = assumptions_in(study, FieldPath());
  for (Assumption& assumption : assumptions_in(scenario, FieldPath())) assumptions.push_back(std::move(assumption));
  std::vector<Report::Row> rows;
  for (const auto& [field, value, reason] : std::span(assumptions).first(std::min(assumptions.size(), kMostShown)))
    rows.push_back({field, value, reason});
  if (!rows.empty())
    report.add_table({"Field", "Value", "Why"}, rows, counted(static_cast<double>(rows.size()), "assumed figure"));
}

}  // namespace tercel
