#pragma once

#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

#include "base/finding.h"

namespace tercel {

/// Prints rows with their columns aligned, indented by two spaces.
void print_table(const std::vector<std::vector<std::string>>& rows);

/// Prints text in lines of at most 120 columns, under its `bullet`.
void print_paragraph(const std::string& text, const std::string& bullet = {});

/// Prints those of one severity, each as a paragraph. A stop or a warning is marked as one.
void print_findings(const Findings& findings, Severity severity);

/// For `--strict`: the results are whole, and the exit status is 3.
struct StrictFailure {};
/// Throws that if `is_strict`, and there is a stop or a warning.
void end_with(const Findings& findings, bool is_strict);

/// A bar on standard error with the time left, drawn only if that is a terminal, and erased at the end.
class ProgressBar {
 public:
  ProgressBar(std::string label, size_t total);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void advance() {
    if (++done_ >= next_drawing_) draw();
  }

 private:
  void draw();

  std::string label_;
  size_t total_;
  size_t done_ = 0;
  size_t next_drawing_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
};

}  // namespace tercel
