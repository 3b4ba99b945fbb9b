#include "base/name_matcher.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/text.h"

namespace tercel {

NameMatcher::NameMatcher(const Names& names, std::string_view patterns) : names_(names), answers_(names.size()) {
  for (const std::string_view part : split(patterns, ',')) {
    if (!trim(part).empty()) patterns_.emplace_back(trim(part));
  }
}

bool NameMatcher::try_patterns(const std::string& name) const {
  return std::ranges::any_of(
      patterns_, [&](const std::string& pattern) { return fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0; });
}

}  // namespace tercel
