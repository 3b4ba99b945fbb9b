#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tercel {

/// Counts rows or jobs by reason, in order of first sight, and keeps a few examples of each.
class Ledger {
 public:
  struct Entry {
    std::string reason;
    size_t count = 0;
    std::vector<std::string> examples;
  };

  /// Past 50 reasons, new ones are counted together as "other reasons".
  void add(std::string_view reason, std::string_view example);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] size_t total() const;

 private:
  std::vector<Entry> entries_;
};

}  // namespace tercel
