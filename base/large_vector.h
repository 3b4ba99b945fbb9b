#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <vector>

namespace tercel {

/// Reserves room for an entry for each job, in huge pages where the system has them. Faults on small pages would take a
/// fifth of a fast replay.
template <class Value>
void reserve_large(std::vector<Value>& values, size_t count) {
  constexpr size_t kHugePage = 2 << 20;
  values.reserve(count);
  char* const bytes = reinterpret_cast<char*>(values.data());
  const size_t unaligned = -reinterpret_cast<uintptr_t>(bytes) % kHugePage;
  if (const size_t size = count * sizeof(Value); size >= unaligned + kHugePage)
    madvise(bytes + unaligned, (size - unaligned) / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace tercel
