#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace tercel {

/// Nodes are numbered from 0, type after type.
using NodeId = uint32_t;

/// One bit for each node of a platform, and one for each of up to 64 blocks of them that has a member. Operations cost
/// in proportion to the blocks that are in use. Schedulers spend much of their time here, and need searches that stop
/// early and counts without a temporary set. Two sets that meet must be of one platform.
class NodeSet {
 public:
  NodeSet() = default;
  explicit NodeSet(size_t platform_size)
      : shift_(std::bit_width((std::max<size_t>(platform_size, 1) - 1) / 4096)),
        words_((platform_size + (64U << shift_) - 1) / (64U << shift_) << shift_) {}

  [[nodiscard]] bool contains(NodeId node) const { return (words_[node / 64] >> (node % 64) & 1) != 0; }
  void set(NodeId node, bool is_member = true) {
    const uint64_t bit = uint64_t{1} << node % 64;
    if (is_member) {
      words_[node / 64] |= bit;
      blocks_ |= uint64_t{1} << (node / 64 >> shift_);
    } else if ((words_[node / 64] &= ~bit) == 0) {
      drop_if_empty(node / 64 >> shift_);
    }
  }
  void set_range(NodeId first, size_t count, bool is_member = true) {
    for (NodeId node = first; node < first + count; ++node) set(node, is_member);
  }
  void clear() {
    any_word(std::exchange(blocks_, 0), [&](size_t i) { return words_[i] = 0, false; });
  }

  /// Calls `visit` on the members that are in each of the `others` too, lowest first, until it returns true. True if it
  /// did.
  template <class Visit>
  bool any_of(Visit visit, const auto&... others) const {
    return any_word((blocks_ & ... & others.blocks_), [&](size_t i) {
      for (uint64_t word = (words_[i] & ... & others.words_[i]); word != 0; word &= word - 1) {
        if (visit(static_cast<NodeId>(64 * i + std::countr_zero(word)))) return true;
      }
      return false;
    });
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
  [[nodiscard]] bool empty() const { return blocks_ == 0; }

  /// How many are in both sets, counted only until there are `enough`.
  [[nodiscard]] int count_common(const NodeSet& other, int enough = INT32_MAX) const {
    int total = 0;
    any_word(blocks_ & other.blocks_, [&](size_t i) {
      if (const uint64_t word = words_[i] & other.words_[i]) total += bits_in(word);
      return total >= enough;
    });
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
    return any_word(blocks_ & other.blocks_, [&](size_t i) { return (words_[i] & other.words_[i]) != 0; });
  }

  void assign_common(const NodeSet& a, const NodeSet& b) {
    words_.resize(a.words_.size());
    shift_ = a.shift_;
    rewrite(blocks_ | (a.blocks_ & b.blocks_), [&](size_t i) { return a.words_[i] & b.words_[i]; });
  }
  NodeSet& operator|=(const NodeSet& other) {
    rewrite(other.blocks_, [&](size_t i) { return words_[i] | other.words_[i]; });
    return *this;
  }
  NodeSet& operator&=(const NodeSet& other) {
    assign_common(*this, other);
    return *this;
  }
  NodeSet& operator-=(const NodeSet& other) {
    rewrite(blocks_ & other.blocks_, [&](size_t i) { return words_[i] & ~other.words_[i]; });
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

  /// Calls `visit` with the index of each word of those blocks, until it returns true. True if it did.
  template <class Visit>
  bool any_word(uint64_t blocks, Visit visit) const {
    for (const size_t size = size_t{1} << shift_; blocks != 0; blocks &= blocks - 1) {
      for (size_t i = std::countr_zero(blocks) * size, end = i + size; i < end; ++i) {
        if (visit(i)) return true;
      }
    }
    return false;
  }

  template <class NewWord>
  void rewrite(uint64_t blocks, NewWord new_word) {
    uint64_t in_use = blocks_ & ~blocks;
    any_word(blocks, [&](size_t i) {
      words_[i] = new_word(i);
      in_use |= uint64_t{words_[i] != 0} << (i >> shift_);
      return false;
    });
    blocks_ = in_use;
  }

  void drop_if_empty(size_t block) {
    const uint64_t bit = uint64_t{1} << block;
    if (!any_word(bit, [&](size_t i) { return words_[i] != 0; })) blocks_ &= ~bit;
  }

  /// A block is two to this power of words.
  uint32_t shift_ = 0;
  uint64_t blocks_ = 0;
  std::vector<uint64_t> words_;
};

}  // namespace tercel
