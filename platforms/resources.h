#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace tercel {

/// Resources are numbered: cores, memory, then the platform's accelerator kinds, of which "gpu" is always first.
inline constexpr int kCores = 0;
inline constexpr int kMemory = 1;
inline constexpr int kGpus = 2;
inline constexpr int kFirstAccelerator = kGpus;
inline constexpr int kResourceCount = 6;
/// The slots after those are quotas: what is left of one GPU type on a node that has several, or of the cores that one
/// partition may use. They decide what fits, and nothing is charged or powered by them.
inline constexpr int kSlotCount = 12;

/// Divisible by 1 to 8 and by 1,000, so MIG slices and thousandths of a device are exact.
inline constexpr int32_t kSharesPerDevice = 21000;

/// What one node has, or one job holds on one node: cores, MiB, and shares of accelerators.
struct Resources {
  std::array<int32_t, kSlotCount> amounts{};

  int32_t& operator[](int resource) { return amounts[resource]; }
  int32_t operator[](int resource) const { return amounts[resource]; }
  auto operator<=>(const Resources&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm

  Resources& operator+=(const Resources& other) {
#pragma GCC unroll 12
    for (int i = 0; i < kSlotCount; ++i) amounts[i] += other[i];
    return *this;
  }
  Resources& operator-=(const Resources& other) {
#pragma GCC unroll 12
    for (int i = 0; i < kSlotCount; ++i) amounts[i] -= other[i];
    return *this;
  }
  friend Resources operator+(Resources a, const Resources& b) { return a += b; }
  friend Resources operator-(Resources a, const Resources& b) { return a -= b; }

  [[nodiscard]] bool covers(const Resources& demand) const {
    // Amounts are never negative, so the signs tell, with no branch to mispredict.
    int32_t signs = 0;
#pragma GCC unroll 12
    for (int i = 0; i < kSlotCount; ++i) signs |= amounts[i] - demand[i];
    return signs >= 0;
  }

  [[nodiscard]] Resources times(int count) const {
    Resources all = *this;
    for (int32_t& amount : all.amounts) amount *= count;
    return all;
  }
  /// How many of `unit` it covers. Requires that the unit has a core.
  [[nodiscard]] int room_for(const Resources& unit) const {
    int units = INT32_MAX;
    for (int i = 0; i < kSlotCount; ++i) units = unit[i] > 0 ? std::min(units, amounts[i] / unit[i]) : units;
    return units;
  }
};

/// Totals over nodes, in the units that people use: cores, MiB and devices.
using Totals = std::array<double, kResourceCount>;

inline Totals totals_of(const Resources& per_node, double nodes) {
  Totals totals{};
  for (int i = 0; i < kResourceCount; ++i) {
    totals[i] = nodes * per_node[i] / (i >= kFirstAccelerator ? kSharesPerDevice : 1);
  }
  return totals;
}

/// How many nodes' worth `held` is, by the resource of which it takes most.
inline double largest_share(const Totals& held, const Resources& capacity) {
  const Totals one_node = totals_of(capacity, 1);
  double share = 0;
  for (int i = 0; i < kResourceCount; ++i) {
    if (one_node[i] > 0) share = std::max(share, held[i] / one_node[i]);
  }
  return share;
}

}  // namespace tercel
