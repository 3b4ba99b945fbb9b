#pragma once

#include <map>
#include <string>

#include "models/hardware_name.h"
#include "sim/scenario/scenario_sources.h"

namespace tercel {

// `--help` lists each command under the question that it answers.
inline constexpr std::string_view kWhatToBuy = "What should we buy?";
inline constexpr std::string_view kWhatToCharge = "What should we charge?";
inline constexpr std::string_view kWhatIf = "What would a change do?";
inline constexpr std::string_view kWhatWeHave = "What are our site and its jobs like?";
inline constexpr std::string_view kWhatHappened = "What happened in a replay, and can we trust it?";
inline constexpr std::string_view kHowFast = "How fast would a code run there?";
inline constexpr std::string_view kWhatIsBuiltIn = "What is built in?";

struct RunOptions {
  ScenarioSources sources;
  /// Empty for no files.
  std::string out;
  bool json = false;
  bool is_strict = false;
};
void inspect_command(const RunOptions& options);
void import_command(const RunOptions& options);
void run_command(const RunOptions& options);
void bill_command(const RunOptions& options);

struct BacktestOptions : RunOptions {
  /// The window; each is a date, or a length of time from the first submission.
  std::string from;
  std::string to;
};
void backtest_command(const BacktestOptions& options);

struct LearnOptions : RunOptions {
  /// 0 for one on each processor.
  size_t workers = 0;
};
void learn_command(const LearnOptions& options);

struct CollectOptions : RunOptions {
  /// A date; empty for a year ago, or for where the folder's history begins.
  std::string from;
  bool anonymise = false;
};
void collect_command(const CollectOptions& options);

struct SlurmOptions {
  std::string partition;
  std::string account;
  std::string time;
  /// For sbatch.
  std::vector<std::string> more;
  size_t tasks = 100;
};

struct StudyOptions : RunOptions {
  /// `I/N`
  std::string shard;
  std::string executor = "local";
  SlurmOptions slurm;
  /// The whole command line after the program, which each task of a job array repeats.
  std::vector<std::string> arguments;
  /// 0 for one on each processor.
  size_t workers = 0;
  /// Write a study for the site that the flags name, and run nothing.
  bool is_template = false;
  /// Print the manifest of this variant's replay, in place of the results. Replicates count from 1.
  std::string scenario_of;
  int replicate = 1;
  bool keeps_jobs = false;
  /// By their names, the flags and arguments of its own kind that were given.
  std::map<std::string, std::string> given;

  /// Empty if it was not given.
  [[nodiscard]] std::string value_of(const std::string& flag) const {
    return given.contains(flag) ? given.at(flag) : "";
  }
};

/// One replay: that of a run's folder, or one of a study's.
struct ReplayName {
  std::string folder;
  /// Where the trace is now.
  std::vector<std::string> traces;
  std::string variant;
  int replicate = 1;
};

struct ExplainOptions : ReplayName {
  std::string job;
  bool json = false;
};
void explain_command(const ExplainOptions& options);

struct ExportOptions : ReplayName {
  std::string format;
  /// Empty for standard output.
  std::string out;
  bool json = false;
};
void export_command(const ExportOptions& options);

struct GenerateOptions {
  std::string profile;
  size_t jobs = 10000;
  uint32_t seed = 1;
  std::vector<std::string> settings;
  std::string out;
  bool json = false;
};
void generate_command(const GenerateOptions& options);

struct ModelOptions {
  std::string app;
  /// Text, so that a fault in it gets Tercel's own message.
  std::string size;
  std::string precision;
  int block = 0;
  std::string grid;
  double tokens = 0;
  int tensor_parallel = 0;
  HardwareName hardware;
  std::vector<std::string> models;
  bool json = false;

  /// The rest is for `advise`.
  double steps = 1;
  std::string measured;
  std::string goal = "charge";
  std::string cpu;
};
void predict_command(const ModelOptions& options);
void advise_command(const ModelOptions& options);

struct SpeedupOptions : RunOptions {
  std::string from;
  std::string to;
  std::string app;
  std::string work_class;
  std::string per = "device";
};
void speedup_command(const SpeedupOptions& options);

/// `calibrate` and `validate` run in the companion tercel-fit, and `probe` in one of the probes.
struct FitOptions {
  std::vector<std::string> files;
  HardwareName hardware;
  std::vector<std::string> models;
  std::string out;
  bool as_they_are = false;
  bool json = false;
};
void calibrate_command(const FitOptions& options);
void validate_command(const FitOptions& options);

struct ProbeOptions {
  std::string out;
  std::string name;
  std::vector<std::string> sizes;
  bool gpu = false;
  bool json = false;
};
void probe_command(const ProbeOptions& options);

struct CatalogueOptions {
  /// "platforms", "device" and so on; empty for any.
  std::string kind;
  std::string name;
  std::string site;
  bool json = false;
};
void list_command(const CatalogueOptions& options);
void show_command(CatalogueOptions options);

}  // namespace tercel
