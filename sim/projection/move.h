#pragma once

#include <string>
#include <vector>

#include "models/models.h"
#include "sim/projection/admission.h"

namespace tercel {

/// Mirrors `Projection.Move` of scenario.proto.
struct Move {
  const Application* app = nullptr;
  std::vector<int> partitions;
  double share = 1;
  double gpus_per_node = 1;
};

/// Ways to run, on the move's GPU partitions, a job that was recorded on the CPU nodes of `home`.
/// Each takes the models' ratio of its time there to its time at home.
std::vector<Offer> offers_to_move(const Move& move, double size, const Shape& home, const Platform& platform,
                                  const Models& models, Admission& admission);

}  // namespace tercel
