#include "workloads/ledger.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace tercel {

std::string Ledger::Entry::examples_text() const {
  return printable(fmt::format("{}{}", fmt::join(examples, ", "), count > examples.size() ? ", ..." : ""));
}

Ledger::Entry& Ledger::entry_for(std::string_view reason) {
  constexpr size_t kMostReasons = 50;
  const auto entry = std::ranges::find(entries_, reason, &Entry::reason);
  if (entry != entries_.end()) return *entry;
  if (entries_.size() <= kMostReasons)
    entries_.push_back({std::string(entries_.size() < kMostReasons ? reason : "other reasons")});
  return entries_.back();
}

void Ledger::add(const Entry& entry) {
  Entry& own = entry_for(entry.reason);
  own.count += entry.count;
  own.examples.insert(own.examples.end(), entry.examples.begin(), entry.examples.end());
  own.examples.resize(std::min(own.examples.size(), kMostExamples));
}

size_t Ledger::total() const {
  size_t total = 0;
  for (const Entry& entry : entries_) total += entry.count;
  return total;
}

}  // namespace tercel
