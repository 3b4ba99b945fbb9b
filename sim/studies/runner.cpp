#include "sim/studies/runner.h"

#include <fmt/core.h>

#include "base/random.h"
#include "base/text.h"
#include "sim/results/jobs_csv.h"
#include "sim/scenario/manifest.h"
#include "sim/studies/identity.h"

namespace tercel {
namespace {

/// The first byte of a worker's answer.
constexpr char kRowFollows = 'R';
constexpr char kErrorFollows = 'E';

constexpr std::string_view kJobsFolder = "jobs";

/// The part of a scenario that decides what its files give.
std::string files_of(const config::Scenario& scenario) {
  config::Scenario part;
  part.set_anonymise(scenario.anonymise());
  config::Workload& workload = *part.mutable_workload();
  *workload.mutable_trace() = scenario.workload().trace();
  *workload.mutable_reading() = scenario.workload().reading();
  if (scenario.workload().has_telemetry()) workload.set_telemetry(scenario.workload().telemetry());
  return part.SerializeAsString();
}

}  // namespace

Runner::Runner(LoadedStudy& study, std::string folder, Executor& executor)
    : study_(study), folder_(std::move(folder)), executor_(executor), unedited_(study.scenario) {
  complete(unedited_);
}

VariantId Runner::add(Variant variant) {
  const auto [known, is_new] = ids_.try_emplace(variant.name, variants_.size());
  if (!is_new) return known->second;
  variants_.push_back(std::move(variant));
  if ((replays_ += replicates_of(known->second)) > kMostReplays)
    throw InputError("a study may have at most 1,000,000 replays");
  return known->second;
}

int Runner::replicates_of(VariantId id) const {
  const auto all = static_cast<int>(study_.message.replicates());
  return std::min(variants_[id].replicates.value_or(all), all);
}

uint32_t Runner::seed_of(const Variant& variant, int replicate) const {
  const uint32_t seed = study_.scenario.message.seed();
  if (replicate == 0 && !variant.has_other_seeds) return seed;
  return static_cast<uint32_t>(
      stable_hash(seed, fmt::format("{}replicate {}", variant.has_other_seeds ? "other " : "", replicate)));
}

void Runner::lend_trace(Trace trace) { files_.emplace(files_of(unedited_.message), std::move(trace)); }

double Runner::error_in_waits() const {
  // One period's error may be small by luck, so it counts as at least the usual one.
  constexpr double kUsual = 1.25;
  const config::Platform& site = unedited_.message.platform();
  if (!site.has_learned()) return 1;
  const double ratio = site.learned().held_out_ratio() > 0 ? site.learned().held_out_ratio() : 1;
  return std::max({kUsual, ratio, 1 / ratio});
}

LoadedScenario Runner::scenario_under_fit(const Variant& variant, int fit) const {
  LoadedScenario scenario = study_.scenario;
  if (fit > 0) choose_fit(*scenario.message.mutable_platform(), fit);
  if (variant.edit) variant.edit(scenario);
  // The jobs stay recorded on the site as it is, so edits of its hardware change their times.
  config::Workload& workload = *scenario.message.mutable_workload();
  const config::Scenario& own = unedited_.message;
  if (!workload.has_recorded_on() && !own.platform().pool() &&
      std::ranges::equal(workload.trace(), own.workload().trace()) &&
      workload.profile().name() == own.workload().profile().name())
    *workload.mutable_recorded_on() = own.platform();
  complete(scenario);
  if (lets_users_adapt_ && workload.has_recorded_on() &&
      scenario.message.platform().SerializeAsString() != workload.recorded_on().SerializeAsString())
    workload.mutable_adaptation();
  return scenario;
}

const Trace& Runner::trace_of(const LoadedScenario& scenario) {
  const config::Workload& workload = scenario.message.workload();
  if (!workload.trace().empty()) {
    const std::string files = files_of(scenario.message);
    if (!files_.contains(files)) files_.emplace(files, load_trace(scenario, Purpose::kReplay));
    return files_.at(files);
  }
  const std::string recipe = fmt::format("{} {} {} {}", scenario.message.seed(), workload.jobs(), workload.telemetry(),
                                         workload.profile().SerializeAsString());
  if (generated_.first != recipe) {
    generated_ = {};
    generated_ = {recipe, load_trace(scenario, Purpose::kReplay)};
  }
  return *generated_.second;
}

const Models& Runner::models_of(const LoadedScenario& scenario) {
  const std::string recipe = scenario.message.models().SerializeAsString();
  if (library_.first != recipe) {
    library_ = {recipe, scenario.locations.explain([&] {
                  return std::make_unique<ModelLibrary>(scenario.message.models(), FieldPath("models"));
                })};
  }
  return library_.second->models;
}

LoadedScenario Runner::scenario_of(const Variant& variant, int replicate) const {
  LoadedScenario scenario = scenario_under_fit(variant, replicate);
  if (replicate > 0 || variant.has_other_seeds) {
    // A variant that sets the seed draws apart from the others, as it asked to.
    scenario.message.set_seed(seed_of(variant, replicate) + scenario.message.seed() - study_.scenario.message.seed());
    if (!scenario.message.workload().trace().empty()) scenario.message.mutable_workload()->set_resample(true);
  }
  // Draws come in opposite pairs, so that even a few replicates are centred on the models' own speeds.
  if (draws_speeds_ && replicate > 0)
    scenario.message.mutable_projection()->set_speed_draw(replicate % 2 == 1 ? (replicate + 1) / 2 : -replicate / 2);
  return scenario;
}

config::Manifest Runner::manifest_of_replay(const Variant& variant, int replicate) {
  LoadedScenario scenario = scenario_of(variant, replicate);
  keep_rules_of(manifest().version(), scenario.message);
  return manifest_of(scenario.message, trace_of(scenario));
}

Prepared Runner::prepared(const Variant& variant, int replicate) {
  const LoadedScenario scenario = scenario_of(variant, replicate);
  return prepare(scenario, Purpose::kReplay, models_of(scenario),
                 [&] { return variant.trace ? *variant.trace : trace_of(scenario); });
}

std::string Runner::replay(VariantId id, int replicate) {
  try {
    const Prepared ready = prepared(variants_[id], replicate);
    const std::unique_ptr<Meter> meter = make_meter_(ready);
    const Run run = run_replay(ready, *meter);
    StudyRow row = study_.locations.explain([&] { return row_of(run, study_.message); });
    meter->add_figures(run, row);
    if (const std::string name = jobs_file_of(id, replicate); !name.empty()) {
      std::filesystem::create_directories(std::filesystem::path(folder_) / kJobsFolder);
      OutputFile file(std::filesystem::path(folder_) / name);
      write_jobs_csv(run, file);
      file.commit();
    }
    return kRowFollows + row.SerializeAsString();
  } catch (const std::exception& error) {
    return kErrorFollows + std::string(error.what());
  }
}

void Runner::fail(VariantId id, const std::string& error) {
  Variant& variant = variants_[id];
  const bool is_news = std::ranges::count(variants_, error, &Variant::error) == 0;
  if (is_news && variant.error.empty())
    executor_.warn(fmt::format("Variant {} failed: {}", in_quotes(variant.name), error));
  // The same one is kept, whichever replicate ends first.
  if (variant.error.empty() || error < variant.error) variant.error = error;
}

std::string Runner::hash_of(const std::string& name, LoadedScenario loaded) {
  std::string text = name;
  if (!loaded.message.workload().trace().empty()) {
    for (const std::string& hash : trace_of(loaded).hashes) text += hash;
  }
  config::Scenario& scenario = loaded.message;
  forget_paths(scenario);
  // The study's identity covers its own models, to which a later version may add.
  if (scenario.models().SerializeAsString() == unedited_.message.models().SerializeAsString()) scenario.clear_models();
  return fmt::format("{:016x}", stable_hash(0, text + scenario.SerializeAsString()));
}

void Runner::admit(VariantId id) {
  admitted_.emplace_back();
  try {
    const LoadedScenario scenario = scenario_of(variants_[id]);
    admitted_[id] = {hash_of(variants_[id].name, scenario), !scenario.message.workload().trace().empty()
                                                                ? Replicates::kResampled
                                                            : draws_speeds_ ? Replicates::kDrawn
                                                                            : Replicates::kGenerated};
  } catch (const InputError& error) {
    fail(id, error.what());
  }
}

config::Manifest Runner::manifest() const {
  config::Scenario scenario = study_.scenario.message;
  anonymise(scenario, study_.scenario.key);
  const auto own = files_.find(files_of(scenario));
  config::Manifest manifest = own != files_.end() ? manifest_of(scenario, own->second) : manifest_of(scenario, Trace());
  for (const auto& [files, trace] : files_) {
    config::Scenario other;
    if (files != files_of(scenario) && other.ParseFromString(files)) add_inputs(manifest, other.workload(), trace);
  }
  *manifest.mutable_study() = study_.message;
  const auto absolute = [](const std::string& file) { return std::filesystem::absolute(file).lexically_normal(); };
  const LoadedScenario& loaded = study_.scenario;
  if (!loaded.events_file.empty()) manifest.set_events_file(absolute(loaded.events_file));
  if (!loaded.reservations_file.empty()) manifest.set_reservations_file(absolute(loaded.reservations_file));
  if (!loaded.associations_file.empty()) manifest.set_associations_file(absolute(loaded.associations_file));
  if (!loaded.qos_file.empty()) manifest.set_qos_file(absolute(loaded.qos_file));
  if (store_ && store_->other_version()) manifest.set_version(*store_->other_version());
  return manifest;
}

void Runner::open_store() {
  if (std::ranges::all_of(admitted_, &std::string::empty, &Admitted::hash)) throw InputError(variants_.at(0).error);
  const config::Manifest identity = manifest();
  if (folder_.empty()) {
    store_.emplace();
  } else {
    store_.emplace(folder_, identity);
  }
}

std::string Runner::key_of(VariantId id, int replicate) const {
  return fmt::format("{}-{}", admitted_[id].hash, replicate + 1);
}

std::optional<StudyRow> Runner::row(VariantId id, int replicate) const {
  return admitted_.at(id).hash.empty() ? std::nullopt : store_->find(key_of(id, replicate));
}

std::string Runner::jobs_file_of(VariantId id, int replicate) const {
  if (!keeps_jobs_ || variants_[id].is_check || admitted_.at(id).hash.empty()) return {};
  // The hash tells them from those of an earlier version of a policy.
  return fmt::format("{}/{}-{}.csv", kJobsFolder, split(file_name_for(variants_[id].name), '.')[0],
                     key_of(id, replicate).substr(8));
}

bool Runner::is_done(VariantId id, int replicate) const {
  const std::string jobs = jobs_file_of(id, replicate);
  return row(id, replicate) && (jobs.empty() || exists(std::filesystem::path(folder_) / jobs));
}

void Runner::require(VariantId id) const {
  if (!variants_[id].error.empty()) throw InputError(variants_[id].error);
}

void Runner::require_own_version(const std::string& lacks) const {
  if (const auto& other = store_->other_version()) {
    throw OtherVersion(folder_, fmt::format("lacks {}, and Tercel {} made the others. Two versions' replays cannot be "
                                            "compared: finish it with that version, or choose another --out",
                                            lacks, *other));
  }
}

void Runner::run(const std::string& label) {
  const VariantId first = admitted_.size();
  // A fault in the study's own trace is no one variant's.
  if (!unedited_.message.workload().trace().empty()) trace_of(unedited_);
  for (VariantId id = first; id < variants_.size(); ++id) admit(id);
  if (!store_) open_store();
  // Replicates come in order, so that a worker generates each trace once.
  std::vector<std::pair<VariantId, int>> tasks;
  Batch batch{label};
  for (int replicate = 0; replicate < static_cast<int>(study_.message.replicates()); ++replicate) {
    for (VariantId id = first; id < variants_.size(); ++id) {
      if (replicate >= replicates_of(id) || admitted_[id].hash.empty()) continue;
      if (!is_done(id, replicate)) {
        tasks.emplace_back(id, replicate);
        batch.places.push_back(batch.round_size);
      }
      ++batch.round_size;
    }
  }
  const auto key = [&](size_t task) { return key_of(tasks[task].first, tasks[task].second); };
  batch.work = [&](size_t task) { return replay(tasks[task].first, tasks[task].second); };
  batch.done = [&](size_t task, const std::optional<std::string>& answer, bool is_shared) {
    const VariantId id = tasks[task].first;
    if (!answer) return fail(id, "its worker died, perhaps for lack of memory; the same command tries it again");
    if (answer->front() != kErrorFollows) return store_->put(key(task), answer->substr(1));
    fail(id, answer->substr(1));
    if (is_shared) store_->put_failure(key(task), answer->substr(1));
  };
  batch.is_settled = [&](size_t task) {
    if (is_done(tasks[task].first, tasks[task].second)) return true;
    const std::optional<std::string> failure = store_->find_failure(key(task));
    if (failure) fail(tasks[task].first, *failure);
    return failure.has_value();
  };
  batch.forget_failure = [&](size_t task) { store_->forget_failure(key(task)); };
  if (tasks.empty()) return;
  require_own_version(counted(tasks.size(), "replay"));
  executor_.run(batch);
}

}  // namespace tercel
