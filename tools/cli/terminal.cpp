#include "tools/cli/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/units.h"
#include "tools/report/finding_words.h"

namespace tercel {
namespace {

constexpr const char* kEraseLine = "\r\033[K";

size_t width_of(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

void print_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += "  " + printable(row[i]) + std::string(i + 1 < row.size() ? widths[i] - width_of(row[i]) : 0, ' ');
    }
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void print_paragraph(const std::string& text, const std::string& bullet) {
  constexpr size_t kWidth = 120;
  std::string line = bullet;
  for (const std::string_view word : split(text, ' ')) {
    if (line.size() > bullet.size() && width_of(line) + word.size() >= kWidth) {
      fmt::print("{}\n", line);
      line.assign(bullet.size(), ' ');
    }
    line += (line.size() > bullet.size() ? " " : "") + printable(word);
  }
  fmt::print("{}\n", line);
}

void print_findings(const Findings& findings, Severity severity) {
  for (const std::string& text : texts_of(findings, severity)) {
    if (severity == Severity::kNote) {
      fmt::print("{}\n", text);
    } else {
      print_paragraph(text, severity == Severity::kStop ? "Stop: " : "Warning: ");
    }
  }
  if (findings.has(severity)) fmt::print("\n");
}

void end_with(const Findings& findings, bool is_strict) {
  if (is_strict && (findings.has(Severity::kStop) || findings.has(Severity::kWarning))) throw StrictFailure();
}

ProgressBar::ProgressBar(std::string label, size_t total)
    : label_(std::move(label)), total_(std::max<size_t>(total, 1)), next_drawing_(SIZE_MAX) {
  if (isatty(STDERR_FILENO) != 0) draw();
}

ProgressBar::~ProgressBar() {
  if (next_drawing_ != SIZE_MAX) std::fputs(kEraseLine, stderr);
}

void ProgressBar::draw() {
  constexpr size_t kWidth = 25;
  const size_t done = std::min(done_, total_);
  fmt::print(stderr, "{}{} [{:<{}}] {}%", kEraseLine, label_, std::string(kWidth * done / total_, '#'), kWidth,
             100 * done / total_);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - began_;
  if (done > 0) fmt::print(stderr, ", {} left", readable_seconds(std::ceil(taken.count() * (total_ - done) / done)));
  next_drawing_ = done_ + total_ / 1000 + 1;
}

}  // namespace tercel
