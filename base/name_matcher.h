#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/names.h"

namespace tercel {

/// Tells whether a name matches any of some shell patterns, in any letter case. It tries each name once.
class NameMatcher {
 public:
  /// `patterns` has commas between them. The names must outlive it.
  NameMatcher(const Names& names, std::string_view patterns);

  [[nodiscard]] bool has_patterns() const { return !patterns_.empty(); }
  bool matches(NameId name) {
    if (!answers_[name]) answers_[name] = try_patterns(names_[name]);
    return *answers_[name];
  }

 private:
  [[nodiscard]] bool try_patterns(const std::string& name) const;

  const Names& names_;
  std::vector<std::string> patterns_;
  std::vector<std::optional<bool>> answers_;
};

}  // namespace tercel
