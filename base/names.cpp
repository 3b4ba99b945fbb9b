#include "base/names.h"

#include <xxhash.h>

#include <bit>
#include <boost/endian/conversion.hpp>
#include <utility>

namespace tercel {

namespace {

constexpr size_t kLongestShortName = 7;

/// The top byte is a short text's size, and the others hold all of its bytes.
uint64_t key_of(std::string_view text) {
  const auto* const bytes = reinterpret_cast<const unsigned char*>(text.data());
  const size_t size = text.size();
  if (size > kLongestShortName) return XXH3_64bits(bytes, size) | uint64_t{1} << 63;
  if (size < 4) return size << 56 | bytes[0] << 16 | bytes[size / 2] << 8 | bytes[size - 1];
  return size << 56 | uint64_t{boost::endian::load_little_u24(bytes)} << 32 |
         boost::endian::load_little_u32(bytes + size - 4);
}

}  // namespace

size_t Names::home_of(uint64_t key) const { return key * 0x9E3779B97F4A7C15 >> (std::countl_zero(slots_.size()) + 1); }

NameId Names::find_or_add(std::string_view text) {
  const uint64_t key = key_of(text);
  const size_t mask = slots_.size() - 1;
  size_t at = home_of(key);
  for (; slots_[at].id != kNoName; at = (at + 1) & mask) {
    if (slots_[at].key == key && (text.size() <= kLongestShortName || texts_[slots_[at].id] == text))
      return slots_[at].id;
  }
  return add(text, key, at);
}

[[gnu::noinline]] NameId Names::add(std::string_view text, uint64_t key, size_t at) {
  const auto id = static_cast<NameId>(texts_.size());
  texts_.emplace_back(text);
  slots_[at] = {key, id};
  if (2 * texts_.size() > slots_.size()) grow();
  return id;
}

void Names::grow() {
  for (const Slot slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (slot.id == kNoName) continue;
    size_t at = home_of(slot.key);
    while (slots_[at].id != kNoName) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = slot;
  }
}

}  // namespace tercel
