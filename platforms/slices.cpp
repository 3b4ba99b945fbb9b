#include "platforms/slices.h"

#include <cmath>

#include "base/text.h"
#include "platforms/platform.pb.h"

namespace tercel {
namespace {

/// What slices come to, in cards.
struct Cut {
  double by_compute = 0;
  double by_memory = 0;
  /// One of each type, by compute.
  std::vector<double> sizes;

  explicit Cut(const config::Accelerators& description) {
    // From NVIDIA's MIG guide: a card has seven units of compute and eight of memory, but an A30 has four of each.
    constexpr std::array kEighthsOfMemory{8, 1, 2, 4, 4, 8, 8, 8};
    for (int i = 0; i < std::max(1, description.gres_counts_size()); ++i) {
      const std::string type = i < description.gres_types_size() ? lower(description.gres_types(i)) : "";
      const int units = units_in_slice(type);
      const bool is_a30 = (description.device() + type).find("a30") != std::string::npos;
      const double count = description.gres_counts().empty() ? description.count() : description.gres_counts(i);
      sizes.push_back(units == 0 ? 1 : units / (is_a30 ? 4.0 : 7.0));
      by_compute += count * sizes.back();
      by_memory += count * (is_a30 ? sizes.back() : kEighthsOfMemory.at(units) / 8.0);
    }
  }
};

}  // namespace

int units_in_slice(std::string_view gres_type) {
  const size_t mark = gres_type.rfind("g.");
  if (mark == std::string_view::npos || mark == 0 || gres_type.find("gb", mark) == std::string_view::npos) return 0;
  return gres_type[mark - 1] >= '1' && gres_type[mark - 1] <= '7' ? gres_type[mark - 1] - '0' : 0;
}

double cards_in(const config::Accelerators& description) {
  if (!description.sliced()) return description.count();
  const Cut cut(description);
  return std::ceil(std::max(cut.by_compute, cut.by_memory) - 1e-9);
}

void cut_into_slices(const config::Accelerators& description, Accelerators& group) {
  const Cut cut(description);
  for (const double size : cut.sizes) group.gres_sizes.push_back(size * group.count / cut.by_compute);
  Device& slice = group.device;
  slice.name += "-slice";
  for (double* const rate : {&slice.fp64, &slice.fp64_matrix, &slice.fp32, &slice.fp16_matrix, &slice.fp8_matrix})
    *rate *= cut.by_compute / group.count;
  for (double* const amount : {&slice.memory, &slice.bandwidth, &slice.cache}) *amount *= cut.by_memory / group.count;
  for (double* const watts : {&slice.tdp, &slice.idle_power, &group.busy_power})
    *watts *= cards_in(description) / group.count;
  slice.peer_link = 0;
  slice.basis = weakest(slice.basis, Basis::kDerived);
}

}  // namespace tercel
