#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <thread>

#include "base/child_process.h"
#include "base/output_file.h"
#include "base/text.h"
#include "tools/cli/executors.h"
#include "tools/cli/terminal.h"
#include "tools/cli/workers.h"

namespace tercel {
namespace {

/// Submits a round's missing shards as a job array, and waits. Each task repeats this command with its `--shard`.
class SlurmExecutor final : public Workers {
 public:
  explicit SlurmExecutor(const StudyOptions& options)
      : Workers(1),
        options_(options),
        folder_(std::filesystem::absolute(options.out) / "slurm"),
        most_tasks_(find_most_tasks()) {}

  void run(const Batch& batch) override {
    constexpr int kMostFruitlessTries = 3;
    std::filesystem::create_directories(folder_);
    for (size_t task = 0; task < batch.places.size(); ++task) batch.forget_failure(task);
    // An earlier command may have been stopped while its array ran.
    if (std::string job; std::getline(std::ifstream(folder_ / "job"), job))
      wait_for(job, batch, unsettled_tasks(batch));
    const size_t shards = std::min(batch.round_size, most_tasks_);
    std::vector<size_t> missing = unsettled_tasks(batch);
    for (int fruitless = 0; !missing.empty();) {
      if (fruitless == kMostFruitlessTries) {
        throw std::runtime_error(
            fmt::format("three job arrays in a row finished none of the {} that are missing. Their logs are in {}; "
                        "perhaps they need more --time or memory. The same command submits them again",
                        counted(missing.size(), "replay"), folder_.string()));
      }
      std::set<size_t> indices;
      for (const size_t task : missing) indices.insert(batch.places[task] % shards);
      const std::string job = submit(indices, shards);
      warn(fmt::format("{}: Slurm job {} has {} for {}.", batch.label, job, counted(indices.size(), "task"),
                       counted(missing.size(), "replay")));
      wait_for(job, batch, missing);
      fruitless = std::erase_if(missing, batch.is_settled) == 0 ? fruitless + 1 : 0;
    }
  }

 private:
  static std::string slurm_says(const std::string& command) {
    const auto [output, is_ok] = output_of(command);
    if (!is_ok) throw InputError(fmt::format("`{}` failed: {}", command.substr(0, command.find(' ')), trim(output)));
    return output;
  }

  [[nodiscard]] size_t find_most_tasks() const {
    const std::string settings = slurm_says("scontrol show config");
    const auto words = words_of(settings, " =,\n");
    double most = static_cast<double>(options_.slurm.tasks);
    for (size_t i = 0; i + 1 < words.size(); ++i) {
      if (words[i] == "MaxArraySize" || words[i] == "max_array_tasks")
        most = std::min(most, to_number(words[i + 1]).value_or(most));
    }
    if (most < 1) throw InputError("this Slurm allows no job arrays; submit jobs of your own with --shard");
    return static_cast<size_t>(most);
  }

  static void save(const std::filesystem::path& path, const std::string& text) {
    OutputFile file(path);
    file.write(text);
    file.commit();
  }

  /// Returns the job's id.
  [[nodiscard]] std::string submit(const std::set<size_t>& indices, size_t shards) const {
    std::string script = "#!/bin/sh\nexec " + shell_word(own_path().string());
    for (const std::string& argument : options_.arguments) script += " " + shell_word(argument);
    save(folder_ / "task.sh", script + fmt::format("{} --shard \"$((SLURM_ARRAY_TASK_ID + 1))/{}\"\n",
                                                   options_.workers == 0 ? " --workers 1" : "", shards));
    std::string logs;
    for (const char c : folder_.string()) logs += c == '%' ? "%%" : std::string(1, c);
    std::string command =
        fmt::format("sbatch --parsable --job-name=tercel --array={} --cpus-per-task={} --output={}",
                    fmt::join(indices, ","), std::max<size_t>(options_.workers, 1), shell_word(logs + "/%A_%a.log"));
    const SlurmOptions& slurm = options_.slurm;
    for (const auto& [name, value] :
         {std::pair("partition", slurm.partition), {"account", slurm.account}, {"time", slurm.time}}) {
      if (!value.empty()) command += fmt::format(" --{}={}", name, shell_word(value));
    }
    for (const std::string& option : slurm.more) command += " " + shell_word(option);
    const std::string output = slurm_says(command + " " + shell_word((folder_ / "task.sh").string()));
    // Warnings may come first, and the cluster's name may follow.
    std::string job(split(split(trim(output), '\n').back(), ';')[0]);
    if (!to_number(job)) throw std::runtime_error("`sbatch` gave no job id: " + printable(output));
    save(folder_ / "job", job + "\n");
    return job;
  }

  void wait_for(const std::string& job, const Batch& batch, std::vector<size_t> missing) const {
    using namespace std::chrono_literals;
    constexpr int kMostFailedAsks = 20;
    ProgressBar bar(fmt::format("{}: {}", batch.label, counted(missing.size(), "replay")), missing.size());
    int failed_asks = 0;
    // The controller is shared, so it is asked less and less often.
    for (std::chrono::milliseconds pause = 500ms;; pause = std::min<std::chrono::milliseconds>(pause * 6 / 5, 30s)) {
      const auto [queue, is_ok] = output_of("squeue --me --all --noheader --format=%F");
      if (is_ok && std::ranges::count(words_of(queue, " \n"), job) == 0) break;
      failed_asks = is_ok ? 0 : failed_asks + 1;
      if (failed_asks == kMostFailedAsks)
        throw std::runtime_error("`squeue` keeps failing, and the same command carries on: " + printable(queue));
      std::this_thread::sleep_for(pause);
      for (size_t done = std::erase_if(missing, batch.is_settled); done > 0; --done) bar.advance();
    }
    std::filesystem::remove(folder_ / "job");
  }

  const StudyOptions& options_;
  std::filesystem::path folder_;
  size_t most_tasks_;
};

}  // namespace

std::unique_ptr<Executor> make_slurm_executor(const StudyOptions& options) {
  return std::make_unique<SlurmExecutor>(options);
}

}  // namespace tercel
