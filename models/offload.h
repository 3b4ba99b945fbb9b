#pragma once

#include <optional>

#include "models/models.h"

namespace tercel {

/// The smallest size, from `least` to `most`, at which `pays` holds and goes on holding to within
/// a step of where it is last seen to. None if it never holds. It is found to 0.1%.
template <class Pays>
std::optional<double> break_even(double least, double most, Pays pays) {
  constexpr double kStep = 1.25;
  std::optional<double> paying;
  for (double size = most; size >= least; size /= kStep) {
    if (pays(size)) {
      paying = size;
    } else if (paying) {
      while (*paying / size > 1.001) {
        const double middle = std::sqrt(*paying * size);
        (pays(middle) ? *paying : size) = middle;
      }
      break;
    }
  }
  return paying;
}

/// MPI ranks, each on one core of `host`, that take turns on one accelerator.
struct Offload {
  const NodeType* host = nullptr;
  Accelerators accelerator;
  Precision precision = Precision::kFp64;
  int ranks = 1;
};

struct OffloadVerdict {
  /// The task size from which offloading is faster than the rank's own core; none if no size that fits is.
  std::optional<double> size;
  /// Why the accelerator cannot run it at all.
  std::string obstacle;
};

OffloadVerdict judge_offload(const Models& models, const Application& app, const Offload& offload);

}  // namespace tercel
