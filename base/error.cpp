#include "base/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"

namespace tercel {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t substituted = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({substituted, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::vector<std::string> closest(std::string_view name, const std::vector<std::string>& known) {
  constexpr size_t kMostSuggestions = 3;
  const std::string typed = lower(name.substr(0, 100));
  size_t best = typed.size() < 4 ? 1 : 2;
  std::vector<std::string> found;
  for (const std::string& candidate : known) {
    const std::string folded = lower(candidate);
    const bool is_part = typed.size() >= 3 && folded != typed && folded.find(typed) != std::string::npos;
    const bool is_jumbled = folded != typed && std::ranges::is_permutation(folded, typed);
    const size_t distance = is_part || is_jumbled ? 1 : edit_distance(typed, folded);
    if (distance < best) found.clear();
    if (distance <= best && found.size() < kMostSuggestions) found.push_back(in_quotes(candidate));
    best = std::min(best, distance);
  }
  return found;
}

}  // namespace

FieldPath FieldPath::operator/(std::string_view part) const {
  return FieldPath(text_.empty() ? std::string(part) : fmt::format("{}.{}", text_, part));
}

FieldPath FieldPath::element(std::string_view name, int index) const {
  return name.empty() ? *this / std::to_string(index) : *this / name;
}

std::string unknown_name(std::string_view what, std::string_view name, const std::vector<std::string>& known) {
  constexpr size_t kMostListed = 40;
  std::string unknown = fmt::format("unknown {} {}", what, in_quotes(name));
  if (const auto near = closest(name, known); !near.empty()) {
    return fmt::format("{}; did you mean {}?", unknown, fmt::join(near, " or "));
  }
  if (known.empty() || known.size() > kMostListed) return unknown;
  return fmt::format("{}; the choices are {}", unknown, fmt::join(known, ", "));
}

}  // namespace tercel
