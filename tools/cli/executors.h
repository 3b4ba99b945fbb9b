#pragma once

#include <memory>

#include "sim/studies/runner.h"
#include "tools/cli/commands.h"

namespace tercel {

/// Thrown when a shard has done its part of a round, which ends its command.
struct ShardDone {
  size_t replays = 0;
  /// Of the round, for other shards to do.
  size_t missing = 0;
  bool has_failure = false;
};

/// Workers on this machine, for all of a study or for a `--shard`; or a Slurm job array of shards.
std::unique_ptr<Executor> make_executor(const StudyOptions& options);
std::unique_ptr<Executor> make_slurm_executor(const StudyOptions& options);

/// Those of the batch's tasks that no process has settled.
std::vector<size_t> unsettled_tasks(const Batch& batch);

}  // namespace tercel
