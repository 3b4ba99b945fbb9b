#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace tercel {

/// Nodes are numbered from 0, type after type.
using NodeId = uint32_t;

/// One bit for each node of a platform; operations are O(m / 64) where the members lie within m nodes. Schedulers spend
/// much of their time here, and need searches that stop early and counts without a temporary set. Two sets that meet
/// must be of one platform.
class NodeSet {
 public:
  NodeSet() = default;
  explicit NodeSet(size_t platform_size) : words_((platform_size + 63) / 64) {}

  [[nodiscard]] bool contains(NodeId node) const { return (words_[node / 64] >> (node % 64) & 1) != 0; }
  void set(NodeId node, bool is_member = true) {
    words_[node / 64] = (words_[node / 64] & ~(uint64_t{1} << node % 64)) | (is_member ? uint64_t{1} << node % 64 : 0);
    if (is_member) cover(node / 64, node / 64 + 1);
  }
  void set_range(NodeId first, size_t count, bool is_member = true) {
    for (NodeId node = first; node < first + count; ++node) set(node, is_member);
  }
  void clear() {
    for (size_t i = begin_; i < end_; ++i) words_[i] = 0;
    begin_ = UINT32_MAX;
    end_ = 0;
  }

  /// Calls `visit` on the members, lowest first, until it returns true. True if it did.
  template <class Visit>
  bool any_of(Visit visit) const {
    for (size_t i = begin_; i < end_; ++i) {
      for (uint64_t word = words_[i]; word != 0; word &= word - 1) {
        if (visit(static_cast<NodeId>(64 * i + std::countr_zero(word)))) return true;
      }
    }
    return false;
  }
  /// `visit` may remove the node that it is given.
  template <class Visit>
  void for_each(Visit visit) const {
    any_of([&](NodeId node) { return visit(node), false; });
  }

  /// Requires a member.
  [[nodiscard]] NodeId first() const {
    NodeId found = 0;
    any_of([&](NodeId node) { return found = node, true; });
    return found;
  }
  [[nodiscard]] int count() const { return count_common(*this); }
  [[nodiscard]] bool empty() const { return !intersects(*this); }

  /// How many are in both sets, counted only until there are `enough`.
  [[nodiscard]] int count_common(const NodeSet& other, int enough = INT32_MAX) const {
    int total = 0;
    for (size_t i = std::max(begin_, other.begin_), end = std::min(end_, other.end_); i < end && total < enough; ++i) {
      if (const uint64_t word = words_[i] & other.words_[i]) total += bits_in(word);
    }
    return total;
  }
  [[nodiscard]] bool has_any_of(NodeId first, size_t count) const {
    for (size_t node = first, end = first + count; node < end; node += 64 - node % 64) {
      const uint64_t rest = words_[node / 64] >> (node % 64);
      if (rest != 0) return node + std::countr_zero(rest) < end;
    }
    return false;
  }

  [[nodiscard]] bool intersects(const NodeSet& other) const {
    for (size_t i = std::max(begin_, other.begin_), end = std::min(end_, other.end_); i < end; ++i) {
      if ((words_[i] & other.words_[i]) != 0) return true;
    }
    return false;
  }

  void assign_common(const NodeSet& a, const NodeSet& b) {
    words_.resize(a.words_.size());
    const uint32_t from = std::max(a.begin_, b.begin_);
    const uint32_t to = std::max(from, std::min(a.end_, b.end_));
    for (size_t i = begin_; i < std::min(end_, from); ++i) words_[i] = 0;
    for (size_t i = std::max(begin_, to); i < end_; ++i) words_[i] = 0;
    for (size_t i = from; i < to; ++i) words_[i] = a.words_[i] & b.words_[i];
    begin_ = from;
    end_ = to;
    trim();
  }
  NodeSet& operator|=(const NodeSet& other) {
    for (size_t i = other.begin_; i < other.end_; ++i) words_[i] |= other.words_[i];
    cover(other.begin_, other.end_);
    return *this;
  }
  NodeSet& operator&=(const NodeSet& other) {
    assign_common(*this, other);
    return *this;
  }
  NodeSet& operator-=(const NodeSet& other) {
    for (size_t i = std::max(begin_, other.begin_), end = std::min(end_, other.end_); i < end; ++i)
      words_[i] &= ~other.words_[i];
    trim();
    return *this;
  }
  bool operator==(const NodeSet& other) const { return words_ == other.words_; }
  auto operator<=>(const NodeSet& other) const { return words_ <=> other.words_; }

 private:
  /// Without an instruction that older x86-64 lacks, std::popcount is a call.
  static int bits_in(uint64_t word) {
    word -= word >> 1 & 0x5555555555555555;
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
    return static_cast<int>(((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56);
  }

  void cover(uint32_t begin, uint32_t end) {
    begin_ = std::min(begin_, begin);
    end_ = std::max(end_, end);
  }
  void trim() {
    while (begin_ < end_ && words_[end_ - 1] == 0) --end_;
    while (begin_ < end_ && words_[begin_] == 0) ++begin_;
    if (begin_ >= end_) clear();
  }

  std::vector<uint64_t> words_;
  /// The words outside these are zero.
  uint32_t begin_ = UINT32_MAX;
  uint32_t end_ = 0;
};

}  // namespace tercel
