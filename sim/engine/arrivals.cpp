#include "sim/engine/arrivals.h"

namespace tercel {

Time RecordedArrivals::next_time() const { return next_ < jobs_.size() ? jobs_[next_].submit : kNever; }

}  // namespace tercel
