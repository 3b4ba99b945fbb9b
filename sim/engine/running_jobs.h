#pragma once

#include <set>
#include <vector>

#include "sim/engine/requests.h"

namespace tercel {

struct RunningJob {
  Time expected_end;
  /// Counts starts, so it orders jobs that end together.
  uint64_t serial = 0;
  const Shape* shape = nullptr;
  const Attempt* attempt = nullptr;

  bool operator<(const RunningJob& other) const {
    return expected_end != other.expected_end ? expected_end < other.expected_end : serial < other.serial;
  }
};

/// The running jobs, in order of expected end. A job is put in order, in O(log n), only when the order is next read,
/// so one that comes and goes in between costs O(1). An iterator is valid until its job is removed.
class RunningJobs {
 public:
  using Iterator = std::set<RunningJob>::const_iterator;

  [[nodiscard]] bool empty() const { return ordered_.empty() && unordered_.empty(); }
  [[nodiscard]] Iterator begin() const { return in_order().begin(); }
  [[nodiscard]] Iterator end() const { return in_order().end(); }
  /// The first that is expected to end after `time`.
  [[nodiscard]] Iterator first_after(Time time) const { return in_order().upper_bound({time, UINT64_MAX}); }

  /// `slot` is a small number that no other running job has.
  void add(uint32_t slot, uint64_t serial, const Shape& shape, const Attempt& attempt) {
    if (slot >= slots_.size()) slots_.resize(slot + 1);
    slots_[slot] = static_cast<uint32_t>(unordered_.size());
    unordered_.emplace_back(slot, RunningJob{attempt.expected_end, serial, &shape, &attempt});
  }
  void remove(uint32_t slot) {
    if (slots_[slot] == kOrdered) return spare_.push_back(ordered_.extract(places_[slot]));
    slots_[unordered_.back().first] = slots_[slot];
    unordered_[slots_[slot]] = unordered_.back();
    unordered_.pop_back();
  }

 private:
  static constexpr uint32_t kOrdered = UINT32_MAX;

  const std::set<RunningJob>& in_order() const {
    if (!unordered_.empty()) put_in_order();
    return ordered_;
  }
  void put_in_order() const;

  mutable std::set<RunningJob> ordered_;
  mutable std::vector<std::pair<uint32_t, RunningJob>> unordered_;
  /// By slot: its index in `unordered_`, or kOrdered and its place there.
  mutable std::vector<uint32_t> slots_;
  mutable std::vector<Iterator> places_;
  /// Kept to spare allocations.
  mutable std::vector<std::set<RunningJob>::node_type> spare_;
};

}  // namespace tercel
