#include "base/names.h"

// Most names are a few bytes, for which a call would cost more than the hash.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <utility>

namespace tercel {

NameId Names::find_or_add(std::string_view text) {
  const auto hash = static_cast<uint32_t>(XXH3_64bits(text.data(), text.size()));
  const size_t mask = slots_.size() - 1;
  size_t at = hash & mask;
  for (; slots_[at].id != kNoName; at = (at + 1) & mask) {
    if (slots_[at].hash == hash && texts_[slots_[at].id] == text) return slots_[at].id;
  }
  const auto id = static_cast<NameId>(texts_.size());
  texts_.emplace_back(text);
  slots_[at] = {hash, id};
  if (2 * texts_.size() > slots_.size()) grow();
  return id;
}

void Names::grow() {
  for (const Slot slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (slot.id == kNoName) continue;
    size_t at = slot.hash & (slots_.size() - 1);
    while (slots_[at].id != kNoName) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = slot;
  }
}

}  // namespace tercel
