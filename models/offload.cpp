#include "models/offload.h"

namespace tercel {

OffloadVerdict judge_offload(const Models& models, const Application& app, const Offload& offload) {
  constexpr double kLargestTask = 1e12;
  const Hardware core{.type = offload.host};
  const Hardware card{.type = offload.host, .accelerators = &offload.accelerator};
  const auto on = [&](const Hardware& hardware, double size) {
    return models.predict(app, {size, offload.precision}, hardware);
  };
  for (const Hardware& hardware : {card, core}) {
    if (const Prediction least = on(hardware, 1); !least.is_feasible()) return {{}, least.obstacle};
  }
  return {break_even(1, kLargestTask, [&](double size) {
    // Each rank keeps its task on the card, and waits for the others' turns.
    const Prediction there = on(card, size);
    return offload.ranks * there.footprint <= card.memory() && offload.ranks * there.seconds < on(core, size).seconds;
  })};
}

}  // namespace tercel
