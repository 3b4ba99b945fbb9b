#pragma once

#include "sim/accounting/bookkeeper.h"
#include "sim/accounting/device_meter.h"
#include "sim/engine/replay.h"
#include "sim/scenario/prepare.h"

namespace tercel {

/// What every result is worked out from.
struct Run {
  const Prepared& prepared;
  Purpose purpose;
  Books books;
  /// By model of accelerator.
  std::map<std::string, DeviceHours> devices;
  /// Jobs that were admitted but never started, by reason.
  Ledger stranded;
  /// When each account's budget ran out, by its name in lower case.
  std::map<std::string, Time> exhausted_budgets;

  /// The scenario's, or else from time zero to the last end.
  [[nodiscard]] Window window() const { return prepared.window.value_or(Window{Time(), Time(books.makespan)}); }
  /// Whether the metrics cover its job.
  [[nodiscard]] bool counts(const Entry& entry) const {
    return !prepared.window || prepared.window->contains(request_of(entry).submit);
  }
  /// How much of an attempt that ran they cover, for what goes by the clock.
  [[nodiscard]] double share_in_window(const Entry& entry) const {
    return prepared.window ? prepared.window->share_of(entry.start, entry.length) : 1;
  }
  [[nodiscard]] const Job& job_of(const Entry& entry) const { return prepared.trace.jobs[entry.job]; }
  /// It is quicker to read than the job, for what both have.
  [[nodiscard]] Request request_of(const Entry& entry) const {
    return prepared.projected.jobs.requests.jobs[entry.job];
  }
  /// These two require that the entry ran.
  [[nodiscard]] const Shape& shape_of(const Entry& entry) const {
    return prepared.projected.jobs.requests.shape_of(entry.option);
  }
  [[nodiscard]] double nodes_of(const Entry& entry) const {
    return prepared.platform.is_pool ? entry.held->cores : shape_of(entry).nodes;
  }
};

/// Replays the jobs under the platform's own policies. `also` hears the events too.
Run run_replay(const Prepared& prepared, Observer& also);
/// The same on `platform`, which may differ from the prepared one in its scheduling alone, and under those policies.
Run run_replay(const Prepared& prepared, const Platform& platform, Policies policies, Observer& also);

/// Charges the jobs at their recorded times, on their recorded nodes or else the first that could hold each, with no
/// scheduling.
Run run_bill(const Prepared& prepared);

}  // namespace tercel
