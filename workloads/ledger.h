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
    /// `line 2, line 6, ...`
    [[nodiscard]] std::string examples_text() const;
  };

  /// Past 50 reasons, new ones are counted together as "other reasons".
  void add(std::string_view reason, std::string_view example) {
    add_lazily(reason, [&] { return std::string(example); });
  }
  /// Calls `example` only if one is still wanted.
  template <class Example>
  void add_lazily(std::string_view reason, Example example) {
    Entry& entry = entry_for(reason);
    if (++entry.count <= kMostExamples) entry.examples.push_back(example());
  }
  void add(const Entry& entry);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] size_t total() const;

 private:
  static constexpr size_t kMostExamples = 3;
  Entry& entry_for(std::string_view reason);

  std::vector<Entry> entries_;
};

}  // namespace tercel
