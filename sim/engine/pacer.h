#pragma once

#include <vector>

#include "sim/engine/requests.h"

namespace tercel {

/// Moves the ends of running jobs, as where they run or what runs beside them changes their pace.
class Pacer {
 public:
  virtual ~Pacer() = default;

  struct Move {
    JobId job;
    Time end;
  };
  /// `end` is when the attempt would end by its record. The moves may include the attempt itself.
  virtual std::vector<Move> on_start(const Attempt& attempt, Time end) = 0;
  virtual std::vector<Move> on_end(const Attempt& attempt, Time now) = 0;
};

}  // namespace tercel
