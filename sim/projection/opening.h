#pragma once

#include "sim/engine/jobs.h"

namespace tercel {

inline bool ended_before_zero(const Job& job) {
  return job.recorded_start < Time() && job.recorded_start + job.runtime <= Time();
}

/// Sets the jobs' opening state from their recorded times. It is the only reader of a recorded start on the way to a
/// replay, and reads none after time zero. Returns how many running jobs found no room, and so wait.
size_t open_window(const Trace& trace, const Platform& platform, Jobs& jobs);

}  // namespace tercel
