#pragma once

#include "base/error.h"
#include "workloads/tagging.pb.h"
#include "workloads/trace.h"

namespace tercel {

/// Gives each job the checkpoints of the first rule that matches it.
void give_checkpoints(Trace& trace, const google::protobuf::RepeatedPtrField<config::CheckpointRule>& rules,
                      const FieldPath& path);

}  // namespace tercel
