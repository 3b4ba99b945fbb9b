#pragma once

#include "sim/results/run.h"
#include "sim/scenario/study.pb.h"

namespace tercel {

/// Added to both sides of the odds, so that a share of all or of none has some.
inline constexpr double kLeastOdds = 0.002;

/// Names those that have no name. A fault is a FieldError.
void complete_targets(config::Study& study);
/// Whether a share meets a target. It allows for rounding, and counts NaN, the share of no jobs, as enough.
inline bool reaches(double share, double wanted) { return !(share < wanted - 1e-9); }
/// As nodes are taken away, the share that starts in time falls slowly and then fast. Its log-odds fall about evenly,
/// so searches and interpolation use those.
double log_odds(double share);
double share_of_log_odds(double logarithm);

// These require a completed target.

inline Duration wait_of(const config::Target& target) { return parse_duration(target.wait()); }
/// Empty for the only target, if the user gave it none.
inline std::string own_name_of(const config::Target& target) { return target.name() == "target" ? "" : target.name(); }
/// The key of the row's figure that holds the target's `share_in_time`.
inline std::string key_of(const config::Target& target) { return "share_in_time." + target.name(); }

/// By job, what it counts for. That is 0 outside the target or the window, and for a job that the site which recorded
/// it could not have held.
std::vector<double> weights_in(const config::Target& target, const Prepared& prepared);
/// Requires a job's last entry.
inline bool starts_within(Duration wait, const Entry& entry) { return entry.ran() && entry.queued <= wait; }
/// NaN if it covers no job.
double share_in_time(const config::Target& target, const Run& run);

}  // namespace tercel
