#include "workloads/ledger.h"

#include <algorithm>

namespace tercel {

void Ledger::add(std::string_view reason, std::string_view example) {
  constexpr size_t kMostReasons = 50;
  constexpr size_t kMostExamples = 3;
  auto entry = std::ranges::find(entries_, reason, &Entry::reason);
  if (entry == entries_.end()) {
    if (entries_.size() <= kMostReasons) {
      entries_.push_back({std::string(entries_.size() < kMostReasons ? reason : "other reasons")});
    }
    entry = entries_.end() - 1;
  }
  if (++entry->count <= kMostExamples) entry->examples.emplace_back(example);
}

size_t Ledger::total() const {
  size_t total = 0;
  for (const Entry& entry : entries_) total += entry.count;
  return total;
}

}  // namespace tercel
