#include "sim/engine/running_jobs.h"

namespace tercel {

void RunningJobs::put_in_order() const {
  places_.resize(slots_.size());
  for (const auto& [slot, job] : unordered_) {
    slots_[slot] = kOrdered;
    if (spare_.empty()) {
      places_[slot] = ordered_.insert(job).first;
      continue;
    }
    spare_.back().value() = job;
    places_[slot] = ordered_.insert(std::move(spare_.back())).position;
    spare_.pop_back();
  }
  unordered_.clear();
}

}  // namespace tercel
