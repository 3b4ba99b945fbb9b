#pragma once

#include <functional>

#include "base/basis.h"
#include "base/finding.h"
#include "tools/report/report.h"

namespace tercel {

// What reports of every kind show in the same way.

/// Short enough for a table or a chart.
std::string shortened(const std::string& name);
/// The same, with words for the empty name.
std::string account_text(const std::string& name);

/// Empty if there is no value.
std::string blank_or(double value, const std::function<std::string(double)>& text);
/// It says `<1%` and `>99%`, so that a small share is never taken for none.
std::string whole_percent(double share);
std::string capitalised(std::string text);
/// `$357,400` or `$0.125`, for a price that someone may type or bargain over.
std::string exact_dollars(double amount);

struct TimeUnit {
  double seconds;
  std::string name;
};
/// For a chart of lengths of time of up to `longest_seconds`.
TimeUnit time_unit_for(double longest_seconds);

void add_warnings(Report& report, const Findings& findings);
/// If there is a stop, it takes the place of the answer, and this is true.
bool add_stops(Report& report, const Findings& findings, const std::string& headline);

/// The last section: the version, `method`, `notes`, and a folded table of the assumed figures.
void add_basis(Report& report, const std::string& method, const std::vector<std::string>& notes,
               const std::vector<Assumption>& assumptions = {});

}  // namespace tercel
