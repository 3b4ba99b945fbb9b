#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "base/fresh_pages.h"

namespace tercel {

/// Folds a value's fields into a hash for `PackedVector`.
constexpr uint64_t hash_of_fields(auto... fields) {
  uint64_t hash = 0;
  ((hash = std::rotl(hash, 23) * 5 + static_cast<uint64_t>(fields)), ...);
  return hash;
}

/// A vector of values that differ in a few fields and mostly agree in the rest. Each costs one `Row`, and each distinct
/// rest one `Value` and at most 16 bytes. Reading is O(1), and so is writing on average. Values are read as copies.
/// A job's request, record and entry take 72 bytes in these, and would take 136 in plain vectors.
///
/// `Row` has a `uint32_t rest`, and:
///   static Row take_from(Value&)              moves those few fields out
///   void restore(Value&) const                puts them back
///   static uint64_t hash_of(const Value&)     of what is left
template <class Value, class Row>
class PackedVector {
 public:
  struct Iterator {
    using value_type = Value;
    using difference_type = std::ptrdiff_t;

    [[gnu::always_inline]] Value operator*() const { return (*values)[index]; }
    Iterator& operator++() { return *this = {values, index + 1}; }
    Iterator operator++(int) { return {values, index++}; }
    bool operator==(const Iterator& other) const { return index == other.index; }

    const PackedVector* values = nullptr;
    size_t index = 0;
  };

  [[nodiscard]] size_t size() const { return rows_.size(); }
  [[nodiscard]] bool empty() const { return rows_.empty(); }
  [[nodiscard]] Iterator begin() const { return {this, 0}; }
  [[nodiscard]] Iterator end() const { return {this, size()}; }

  // NOLINTNEXTLINE(readability-const-return-type): assigning to the copy must not compile
  [[gnu::always_inline]] const Value operator[](size_t index) const {
    const Row& row = rows_[index];
    Value value = rests_[row.rest];
    row.restore(value);
    return value;
  }
  [[nodiscard]] Value back() const { return (*this)[size() - 1]; }
  void prefetch(size_t index) const { __builtin_prefetch(&rows_[index]); }

  void reserve(size_t count) { reserve_to_fill(rows_, count); }
  [[gnu::always_inline]] void push_back(const Value& value) { rows_.push_back(packed(value)); }
  [[gnu::always_inline]] void set(size_t index, const Value& value) { rows_[index] = packed(value); }
  void swap(size_t one, size_t other) { std::swap(rows_[one], rows_[other]); }
  /// Those in [from, to).
  void erase(size_t from, size_t to) { rows_.erase(rows_.begin() + from, rows_.begin() + to); }

 private:
  static constexpr uint32_t kVacant = UINT32_MAX;

  [[gnu::always_inline]] Row packed(Value rest) {
    Row row = Row::take_from(rest);
    if (last_ == kVacant || rests_[last_] != rest) {
      last_ = slot_of(rest);
      if (last_ == kVacant) last_ = add(rest);
    }
    row.rest = last_;
    return row;
  }

  [[gnu::always_inline]] uint32_t& slot_of(const Value& rest) {
    size_t at = Row::hash_of(rest) * 0x9E3779B97F4A7C15 >> (std::countl_zero(slots_.size()) + 1);
    while (slots_[at] != kVacant && rests_[slots_[at]] != rest) at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }

  [[gnu::noinline]] uint32_t add(Value rest) {
    const auto number = static_cast<uint32_t>(rests_.size());
    rests_.push_back(rest);
    const bool is_crowded = 2 * rests_.size() > slots_.size();
    if (is_crowded) slots_.assign(2 * slots_.size(), kVacant);
    for (uint32_t unlisted = is_crowded ? 0 : number; unlisted <= number; ++unlisted)
      slot_of(rests_[unlisted]) = unlisted;
    return number;
  }

  std::vector<Row> rows_;
  std::vector<Value> rests_;
  /// Indices into `rests_`, by open addressing: a power of two, at most half full.
  std::vector<uint32_t> slots_ = std::vector<uint32_t>(1024, kVacant);
  /// The rest of the value last written, which the next one often has too.
  uint32_t last_ = kVacant;
};

}  // namespace tercel
