#pragma once

#include "sim/studies/comparison.h"
#include "tools/summary/json.h"

namespace tercel {

// What the summary.json of every kind of study has in the same form.

/// A figure with its interval, and its change unless that is not knowable.
Json json_of(const Compared& compared, Unit unit, bool is_baseline, bool is_knowable = true);
Json json_of(const Runner& runner, const Comparison& comparison, bool is_knowable = true);
/// Each partition and account, in a variant and against its baseline.
void add_groups(const Runner& runner, const Comparison& effect, bool is_knowable, Json& json);
/// With the replicates, the variants that failed and the baseline's notes.
Json with_common_fields(const Runner& runner, const Comparison& baseline, Json json);

}  // namespace tercel
