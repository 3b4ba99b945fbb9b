#pragma once

#include "sim/accounting/usage.h"
#include "sim/accounting/window.h"
#include "sim/engine/jobs.h"
#include "sim/engine/power_saver.h"

namespace tercel {

/// Watts. A job draws for its cores' share of each host and for the accelerators that it holds.
struct Power {
  double busy = 0;
  /// What the same hardware would draw without the job.
  double idle = 0;
};

/// Without a record, its accelerators draw the platform's figure all the time.
Power power_of(const Platform& platform, const Usage& usage, const Record& record = {});

/// Watts, with nothing running.
double idle_power_of(const Platform& platform);

/// A time in which some of that is not drawn, as nodes are powered down or not there.
struct Unpowered {
  Span span;
  double watts = 0;
  const NodeType* type = nullptr;
  bool is_asleep = false;

  [[nodiscard]] double joules_in(const Window& window) const {
    return watts * in_seconds(window.part_of(span.from, span.until - span.from));
  }
};
std::vector<Unpowered> unpowered_times(const Platform& platform, const Requests& requests,
                                       std::span<const Sleep> sleeps);

}  // namespace tercel
