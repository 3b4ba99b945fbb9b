#pragma once

#include <vector>

#include "base/units.h"

namespace tercel {

/// When a running job will end.
struct End {
  Time time;
  /// Counts starts, so it orders jobs that end together.
  uint32_t serial = 0;
  uint32_t slot = 0;
};

/// Ends, soonest first. `push` and `pop` are O(log n). It is a binary heap of single numbers, which compare without a
/// branch.
class EndQueue {
 public:
  [[nodiscard]] bool empty() const { return keys_.size() == 1; }
  /// `top` and `pop` require that it is not empty.
  [[nodiscard]] End top() const {
    const Key key = keys_[1];
    return {Time(Duration(static_cast<int64_t>(key >> 64))), static_cast<uint32_t>(key >> 32),
            static_cast<uint32_t>(key)};
  }

  void push(const End& end) {
    const Key key = Key{end.time.time_since_epoch().count()} << 64 | uint64_t{end.serial} << 32 | end.slot;
    keys_.push_back(key);
    raise(keys_.size() - 1, key);
  }

  void pop() {
    Key* const keys = keys_.data();
    const size_t last = keys_.size() - 1;
    size_t hole = 1;
    // The last key nearly always belongs at the bottom, so the hole goes all the way down first.
    for (size_t child = 2; child < last; child = 2 * hole) {
      child += keys[child + 1] < keys[child] ? 1 : 0;
      keys[hole] = keys[child];
      hole = child;
    }
    raise(hole, keys[last]);
    keys_.pop_back();
  }

 private:
  __extension__ using Key = __int128;

  void raise(size_t hole, Key key) {
    Key* const keys = keys_.data();
    for (; key < keys[hole / 2]; hole /= 2) keys[hole] = keys[hole / 2];
    keys[hole] = key;
  }

  /// The heap begins at 1, under a key that none can pass.
  std::vector<Key> keys_{Key{INT64_MIN} << 64};
};

}  // namespace tercel
