#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <vector>

namespace tercel {

/// Reserves room that is about to be filled, and asks for its pages in one call, which costs two thirds of a fault on
/// each. Huge pages would cost more where a virtual machine's host backs them on demand.
template <class Value>
void reserve_to_fill(std::vector<Value>& values, size_t count) {
  values.reserve(count);
#ifdef MADV_POPULATE_WRITE  // Since Linux 5.14.
  constexpr size_t kLargestPage = 1 << 16;
  char* const from = reinterpret_cast<char*>(values.data() + values.size());
  const size_t size = (count - values.size()) * sizeof(Value);
  const size_t unaligned = -reinterpret_cast<uintptr_t>(from) % kLargestPage;
  if (size > unaligned) madvise(from + unaligned, size - unaligned, MADV_POPULATE_WRITE);
#endif
}

}  // namespace tercel
