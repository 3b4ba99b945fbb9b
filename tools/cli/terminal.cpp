#include "tools/cli/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"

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

ProgressBar::ProgressBar(std::string label, size_t total)
    : label_(std::move(label)), total_(std::max<size_t>(total, 1)), next_drawing_(SIZE_MAX) {
  if (isatty(STDERR_FILENO) != 0) draw();
}

ProgressBar::~ProgressBar() {
  if (next_drawing_ != SIZE_MAX) std::fputs(kEraseLine, stderr);
}

void ProgressBar::draw() {
  constexpr size_t kWidth = 40;
  const size_t done = std::min(done_, total_);
  fmt::print(stderr, "{}{} [{:<{}}] {}%", kEraseLine, label_, std::string(kWidth * done / total_, '#'), kWidth,
             100 * done / total_);
  next_drawing_ = done_ + total_ / 100 + 1;
}

}  // namespace tercel
