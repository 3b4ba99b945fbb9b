#include "tools/cli/executors.h"

#include "base/text.h"
#include "tools/cli/workers.h"

namespace tercel {
namespace {

/// Passes the rounds that are complete, and does its part of the first that is not.
class Shard final : public Workers {
 public:
  Shard(const std::string& text, size_t workers) : Workers(workers) {
    const auto parts = split(text, '/');
    const double index = to_number(parts[0]).value_or(0);
    const double count = parts.size() == 2 ? to_number(parts[1]).value_or(0) : 0;
    if (index < 1 || index > count || count > Runner::kMostReplays || text.find('.') != std::string::npos)
      throw InputError("--shard", "write I/N, with I from 1 to N, as in 2/8");
    index_ = static_cast<size_t>(index) - 1;
    count_ = static_cast<size_t>(count);
  }

  void run(const Batch& batch) override {
    std::vector<size_t> tasks = unsettled_tasks(batch);
    if (tasks.empty()) return;
    std::erase_if(tasks, [&](size_t task) { return batch.places[task] % count_ != index_; });
    run_part(batch, tasks, true);
    if (!std::ranges::all_of(tasks, batch.is_settled))
      throw std::runtime_error("this shard lost a replay; the same command does it again");
    throw ShardDone{tasks.size(), unsettled_tasks(batch).size(), has_failure_};
  }

  void warn(const std::string& text) override {
    has_failure_ = true;
    Workers::warn(text);
  }

 private:
  bool has_failure_ = false;
  size_t index_ = 0;
  size_t count_ = 1;
};

}  // namespace

std::vector<size_t> unsettled_tasks(const Batch& batch) {
  std::vector<size_t> tasks;
  for (size_t task = 0; task < batch.places.size(); ++task) {
    if (!batch.is_settled(task)) tasks.push_back(task);
  }
  return tasks;
}

std::unique_ptr<Executor> make_executor(const StudyOptions& options) {
  const SlurmOptions& slurm = options.slurm;
  if (options.executor != "slurm" && !(slurm.partition + slurm.account + slurm.time).empty())
    throw InputError("--partition, --account and --time are for --executor slurm");
  if (options.shard.empty() && options.executor != "slurm") return std::make_unique<Workers>(options.workers);
  if (options.out.empty()) throw InputError("a study in parts needs --out: a folder that every machine can reach");
  if (std::ranges::count(options.sources.traces, "-") > 0)
    throw InputError("each part of a study reads its trace, so that must be a file");
  if (!options.shard.empty()) return std::make_unique<Shard>(options.shard, options.workers);
  return make_slurm_executor(options);
}

}  // namespace tercel
