#include "tools/report/finding_words.h"

#include <fmt/format.h>

#include <cmath>
#include <span>

#include "base/text.h"
#include "base/units.h"
#include "tools/report/finding_sentences.h"

namespace tercel {
namespace {

/// `"a", "b" and 3 more`
std::string some_of(std::span<const std::string> names) {
  constexpr size_t kMost = 5;
  std::string text;
  for (size_t i = 0; i < std::min(names.size(), kMost); ++i)
    text += (i == 0 ? "" : i + 1 == names.size() ? " and " : ", ") + in_quotes(names[i]);
  return names.size() > kMost ? fmt::format("{} and {} more", text, names.size() - kMost) : text;
}

std::string figure_text(double value, std::string_view style) {
  if (style.empty()) return readable(value);
  if (style == "%") return percent(value);
  if (style == "+%") return signed_percent(std::isfinite(value) ? std::optional(value) : std::nullopt);
  if (style == "time") return readable_seconds(value);
  if (style == "$") return "$" + readable(value);
  if (style == "kW") return fmt::format("{:.1f} kW", value);
  const std::vector<std::string_view> choices =
      style == "rule" ? std::vector<std::string_view>(kUnknownWorkPhrases.begin(), kUnknownWorkPhrases.end())
                      : split(style, '|');
  if (choices.size() == 1) return counted(value, style);
  return std::string(choices[value > 0 ? static_cast<size_t>(std::min(value, std::ssize(choices) - 1.0)) : 0]);
}

/// What a sentence has between one pair of braces. A stored finding may lack what it asks for.
std::string part_text(const Finding& finding, std::string_view part) {
  const std::span names(finding.names);
  if (part == "list") return fmt::format("{}", fmt::join(names, "; "));
  if (part == "some") return some_of(names);
  if (part == "rest") return some_of(names.subspan(std::min<size_t>(1, names.size())));
  if (is_digit(part[0])) {
    const size_t index = part[0] - '0';
    return index < finding.figures.size() ? figure_text(finding.figures[index], trim(part.substr(1))) : "?";
  }
  const bool is_quoted = part[0] < 'a';
  const size_t index = part[0] - (is_quoted ? 'A' : 'a');
  return index >= names.size() ? "?" : is_quoted ? in_quotes(names[index]) : names[index];
}

}  // namespace

std::string_view key_of(const Finding& finding) { return sentence_for(finding.code).key; }

std::string text_of(const Finding& finding) {
  std::string text;
  std::string_view rest = sentence_for(finding.code).text;
  for (size_t open = rest.find('{'); open != std::string_view::npos; open = rest.find('{')) {
    const size_t close = rest.find('}');
    text += std::string(rest.substr(0, open)) + part_text(finding, rest.substr(open + 1, close - open - 1));
    rest.remove_prefix(close + 1);
  }
  return printable(text + std::string(rest));
}

std::vector<std::string> texts_of(const Findings& findings, std::optional<Severity> only) {
  std::vector<std::string> texts;
  for (const Finding& finding : findings) {
    if (!only || finding.severity == only) texts.push_back(text_of(finding));
  }
  return texts;
}

std::string signed_percent(std::optional<double> share) {
  if (!share) return "none";
  const double size = std::abs(*share);
  // Less than this is left by rounding in sums.
  if (size < 5e-6) return "0%";
  if (size < 0.0005) return fmt::format("{:+.1g}%", std::copysign(std::max(100 * size, 0.001), *share));
  return fmt::format("{:+.{}f}%", 100 * *share, size < 0.0995 || (*share < -0.995 && *share > -1) ? 1 : 0);
}

}  // namespace tercel
