#pragma once

#include <functional>
#include <memory>
#include <span>

#include "models/library.h"
#include "sim/scenario/manifest.pb.h"
#include "sim/studies/statistics.h"
#include "sim/studies/store.h"
#include "sim/studies/study_file.h"

namespace tercel {

/// The replays of one round of a study that are not stored yet. They are its tasks, numbered from 0.
struct Batch {
  std::string label;
  /// By task, its index among all the round's replays, stored or not. Every process agrees on it, so shards can divide
  /// work by it.
  std::vector<size_t> places;
  size_t round_size = 0;
  /// Does one task, perhaps in a forked process: it sees memory as it is now, but its changes may be lost.
  std::function<std::string(size_t task)> work;
  /// Called in the runner's process with what `work` returned, or with nothing if the worker died. A failure is stored
  /// in the folder only if `is_shared`, which is when other processes work on the same study.
  std::function<void(size_t task, const std::optional<std::string>& answer, bool is_shared)> done;
  /// Whether another process has since stored the task's row or its failure. A failure becomes this runner's too.
  std::function<bool(size_t task)> is_settled;
  /// Removes a stored failure, so that the task is tried again.
  std::function<void(size_t task)> forget_failure;
};

/// Does a batch, in any order and perhaps in other processes.
class Executor {
 public:
  virtual ~Executor() = default;
  virtual void run(const Batch& batch) = 0;
  /// Tells the user at once of something that will not stop the study.
  virtual void warn(const std::string& text) = 0;
};

/// Hears one replay, and adds a kind of study's own figures to its row.
class Meter : public Observer {
 public:
  virtual void add_figures(const Run& /*run*/, StudyRow& /*row*/) {}
};

using VariantId = size_t;

struct Variant {
  std::string name;
  /// The columns of results.csv that say what was varied, each with this variant's value.
  std::vector<std::pair<std::string, std::string>> values;
  /// Edits a copy of the study's scenario.
  std::function<void(LoadedScenario&)> edit;
  /// What it is compared with; by default itself.
  std::optional<VariantId> baseline;
  /// By default the study's.
  std::optional<int> replicates;
  /// It uses other seeds than the study's. A search chooses on these, so that the study's own can score its choice
  /// fairly.
  bool has_other_seeds = false;
  /// It only checks the study's answer, as under another demand, so results.csv leaves it out.
  bool is_check = false;
  /// Jobs to replay in place of the scenario's. Rows are stored by name and scenario, so its name must tell which jobs.
  std::shared_ptr<const Trace> trace;
  /// Why a replay of it failed, if one did.
  std::string error;
};

/// The folder is another version's, and this one would need replays that it lacks.
class OtherVersion : public InputError {
 public:
  using InputError::InputError;
};

/// Maps edits of a scenario and a seed to stored rows. Studies only propose variants and read rows.
class Runner {
 public:
  static constexpr size_t kMostReplays = 1'000'000;
  using MakeMeter = std::function<std::unique_ptr<Meter>(const Prepared&)>;

  /// Without a `folder` nothing is kept. A fault in the unedited scenario is thrown from here.
  Runner(LoadedStudy& study, std::string folder, Executor& executor);

  void measure_with(MakeMeter make) { make_meter_ = std::move(make); }
  /// Each replicate after the first then has its own draw of every speed-up, which all variants share.
  void draw_speeds() { draws_speeds_ = true; }
  /// Lets users adapt their jobs in each variant that changes the site, unless its scenario already says how they
  /// adapt.
  void let_users_adapt() { lets_users_adapt_ = true; }
  /// Each replay then writes its jobs.csv into the folder, under `jobs_file_of`. One that lacks it is done again.
  void keep_jobs() { keeps_jobs_ = true; }
  /// Takes the study's trace from a caller that has loaded it already, so that it is not read again.
  void lend_trace(Trace trace);
  /// If a variant of that name has been added already, it returns that one and ignores this.
  VariantId add(Variant variant);
  /// Does every replay that is not stored. A variant that fails gets an `error`, and the others go on.
  void run(const std::string& label);

  [[nodiscard]] const LoadedStudy& study() const { return study_; }
  /// The study's own scenario, completed.
  [[nodiscard]] const LoadedScenario& unedited() const { return unedited_; }
  [[nodiscard]] const std::vector<Variant>& variants() const { return variants_; }
  [[nodiscard]] int replicates_of(VariantId id) const;
  /// Requires that it has been run.
  [[nodiscard]] Replicates kind_of_replicates(VariantId id) const { return admitted_.at(id).replicates; }
  [[nodiscard]] uint32_t seed_of(const Variant& variant, int replicate) const;
  /// Replicates count from 0. None if it failed.
  [[nodiscard]] std::optional<StudyRow> row(VariantId id, int replicate) const;
  /// Within the folder; empty if that replay's jobs are not kept.
  [[nodiscard]] std::string jobs_file_of(VariantId id, int replicate) const;
  /// Throws a variant's error, for one that the study cannot do without.
  void require(VariantId id) const;
  /// Whether another version made the folder, so that no replay can be added to it.
  [[nodiscard]] bool is_of_other_version() const { return made_by_other_version(folder_); }
  [[nodiscard]] bool is_of_first_release() const { return made_by_first_release(folder_); }
  /// By what factor, either way, a learned site's waits may be off; 1 for any other site.
  [[nodiscard]] double error_in_waits() const;
  /// Throws OtherVersion if another version made the folder, which `lacks` something that this one needs.
  void require_own_version(const std::string& lacks) const;

  /// Unlike `run`, these work in the calling process, and throw any error.
  [[nodiscard]] LoadedScenario scenario_of(const Variant& variant) const { return scenario_under_fit(variant, 0); }
  [[nodiscard]] Prepared prepared(const Variant& variant, int replicate = 0);
  const Models& models_of(const LoadedScenario& scenario);
  /// The scenario's jobs, as they are read or generated, before any resampling or projection.
  const Trace& trace_of(const LoadedScenario& scenario);

  [[nodiscard]] config::Manifest manifest() const;
  /// One replay, as the manifest from which `run` repeats it.
  [[nodiscard]] config::Manifest manifest_of_replay(const Variant& variant, int replicate);

 private:
  void admit(VariantId id);
  void open_store();
  [[nodiscard]] LoadedScenario scenario_under_fit(const Variant& variant, int fit) const;
  [[nodiscard]] LoadedScenario scenario_of(const Variant& variant, int replicate) const;
  [[nodiscard]] std::string hash_of(const std::string& name, LoadedScenario loaded);
  void fail(VariantId id, const std::string& error);
  [[nodiscard]] std::string key_of(VariantId id, int replicate) const;
  [[nodiscard]] bool is_done(VariantId id, int replicate) const;
  [[nodiscard]] std::string replay(VariantId id, int replicate);

  LoadedStudy& study_;
  std::string folder_;
  Executor& executor_;
  LoadedScenario unedited_;
  MakeMeter make_meter_ = [](const Prepared& /*prepared*/) { return std::make_unique<Meter>(); };
  std::optional<RowStore> store_;
  bool draws_speeds_ = false;
  bool lets_users_adapt_ = false;
  bool keeps_jobs_ = false;

  std::vector<Variant> variants_;
  std::map<std::string, VariantId> ids_;
  struct Admitted {
    /// Of its scenario, or empty if it has none.
    std::string hash;
    Replicates replicates = Replicates::kGenerated;
  };
  /// By variant that has been run.
  std::vector<Admitted> admitted_;
  size_t replays_ = 0;

  /// Traces, by their paths and reading options. They are read before workers are forked, so that workers share them.
  std::map<std::string, Trace> files_;
  /// The last trace that this process generated and the last models that it built, each with its settings as the key.
  std::pair<std::string, std::optional<Trace>> generated_;
  std::pair<std::string, std::unique_ptr<ModelLibrary>> library_;
};

}  // namespace tercel
