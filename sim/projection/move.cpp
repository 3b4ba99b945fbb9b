#include "sim/projection/move.h"

#include <cmath>

namespace tercel {
namespace {

Hardware hardware_of(const Platform& platform, const Shape& shape) {
  const NodeType& type = platform.type_of(shape.eligible.first());
  const int resource = shape.asked[kGpus] > 0 ? kGpus : kCores;
  return {&type, &platform.fabric, type.accelerators_of(resource), shape.nodes, shape.asked[resource]};
}

/// Without the job's own figures, so that equal reasons can be counted.
std::string reason_for(const Prediction& prediction) {
  return prediction.lacks_memory ? "it does not fit in memory" : prediction.obstacle;
}

}  // namespace

std::vector<Offer> offers_to_move(const Move& move, double size, const Shape& home, const Platform& platform,
                                  const Models& models, Admission& admission) {
  const Prediction before = models.predict(*move.app, {size}, hardware_of(platform, home));
  Demand demand;
  demand.amounts[kGpus] = std::ceil(move.gpus_per_node * home.nodes);
  std::vector<Offer> offers;
  for (const int partition : move.partitions) {
    Offer& offer =
        offers.emplace_back(before.is_feasible() ? admission.offer_for(demand, partition)
                                                 : Offer{{{}, "where it was recorded, " + reason_for(before)}});
    if (!offer.shape.value) continue;
    const Prediction after =
        models.predict(*move.app, {size}, hardware_of(platform, admission.shape(*offer.shape.value)));
    offer = after.is_feasible() ? Offer{offer.shape, after.seconds / before.seconds} : Offer{{{}, reason_for(after)}};
  }
  return offers;
}

}  // namespace tercel
