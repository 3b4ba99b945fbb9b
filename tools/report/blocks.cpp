#include "tools/report/blocks.h"

#include <fmt/format.h>

#include <cmath>
#include <span>

#include "base/text.h"
#include "sim/scenario/manifest.h"
#include "tools/report/field_labels.h"
#include "tools/report/finding_words.h"

namespace tercel {

std::string shortened(const std::string& name) {
  constexpr size_t kLongest = 60;
  if (name.size() <= kLongest) return name;
  size_t end = kLongest;
  // A letter of several bytes is kept whole or not at all.
  while (end > 0 && (name[end] & 0xC0) == 0x80) --end;
  return name.substr(0, end) + "...";
}

std::string account_text(const std::string& name) { return name.empty() ? "(no account)" : shortened(name); }

std::string blank_or(double value, const std::function<std::string(double)>& text) {
  return std::isfinite(value) ? text(value) : "";
}

std::string whole_percent(double share) {
  if (share > 1e-9 && share < 0.005) return "<1%";
  if (share >= 0.995 && share < 1 - 1e-9) return ">99%";
  return blank_or(std::round(100 * share) / 100, percent);
}

std::string capitalised(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] -= 'a' - 'A';
  return text;
}

std::string exact_dollars(double amount) {
  if (amount >= 100) return "$" + readable(amount);
  const bool is_in_cents = std::abs(100 * amount - std::round(100 * amount)) < 1e-6;
  return is_in_cents ? fmt::format("${:.2f}", amount) : fmt::format("${:.4g}", amount);
}

TimeUnit time_unit_for(double longest_seconds) {
  if (longest_seconds > 2 * 3600) return {3600, "hours"};
  if (longest_seconds > 5 * 60) return {60, "minutes"};
  return {1, "seconds"};
}

void add_warnings(Report& report, const Findings& findings) {
  report.add_warnings(texts_of(findings, Severity::kWarning));
}

bool add_stops(Report& report, const Findings& findings, const std::string& headline) {
  if (!findings.has(Severity::kStop)) return false;
  report.add_answer(headline, fmt::format("{}", fmt::join(texts_of(findings, Severity::kStop), " ")));
  return true;
}

void add_basis(Report& report, const std::string& method, const std::vector<std::string>& notes,
               const std::vector<Assumption>& assumptions) {
  constexpr size_t kMostShown = 500;
  report.add_heading("What this rests on");
  report.add_text(fmt::format("Tercel {}. {}", version(), method));
  report.add_list(notes);
  std::vector<Report::Row> rows;
  for (const Assumption& one : std::span(assumptions).first(std::min(assumptions.size(), kMostShown))) {
    constexpr std::string_view kDefault = "default: ";
    rows.push_back({label_of_field(one.field), value_with_unit(one.field, one.value),
                    capitalised(one.reason.substr(one.reason.starts_with(kDefault) ? kDefault.size() : 0)), one.field});
  }
  std::string title = counted(static_cast<double>(assumptions.size()), "assumed figure");
  if (rows.size() < assumptions.size()) title = fmt::format("The first {} of {}", rows.size(), title);
  report.add_table({"Assumption", "Value", "Why", "Its name for --set"}, rows, title);
}

}  // namespace tercel
