#include "tools/cli/command_line.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/error.h"
#include "base/text.h"
#include "sim/scenario/manifest.h"
#include "sim/scenario/scheduler_choice.h"
#include "sim/scenario/site_folder.h"
#include "tools/cli/terminal.h"
#include "tools/studies/kind.h"

namespace tercel {
namespace {

constexpr int kBadInput = 2;
constexpr int kStrictFailure = 3;

/// Lists the commands under the questions that they answer.
class GroupedHelp final : public CLI::Formatter {
  std::string make_subcommands(const CLI::App* app, CLI::AppFormatMode /*mode*/) const override {
    std::string text;
    for (const std::string_view heading :
         {kWhatToBuy, kWhatToCharge, kWhatIf, kWhatWeHave, kWhatHappened, kHowFast, kWhatIsBuiltIn}) {
      const auto commands = app->get_subcommands([&](const CLI::App* one) { return one->get_group() == heading; });
      if (!commands.empty()) text += fmt::format("\n{}\n", heading);
      for (const CLI::App* command : commands)
        text += fmt::format("  {:<12}{}\n", command->get_name(), command->get_description());
    }
    return text;
  }
};

/// Adds a command whose options live as long as the parser.
template <class Options, class Act>
std::pair<CLI::App&, Options&> add_command(CLI::App& app, std::string_view heading, const std::string& name,
                                           const std::string& description, const std::string& example, Act act) {
  const auto options = std::make_shared<Options>();
  CLI::App& command = *app.add_subcommand(name, description)->group(std::string(heading));
  command.footer("Example:\n  tercel " + example);
  command.add_flag("--json", options->json, "Print one JSON object in place of the table");
  if constexpr (std::is_base_of_v<RunOptions, Options>)
    command.add_flag("--strict", options->is_strict, "Exit with status 3 if there is a warning, or no answer");
  command.callback([options, act] {
    if constexpr (std::is_base_of_v<RunOptions, Options>) options->sources = with_site(options->sources);
    act(*options);
  });
  return {command, *options};
}

/// CLI11's own range lets NaN through.
CLI::Validator between(double least, double most) {
  const auto check = [=](const std::string& text) {
    const auto value = to_number(text);
    return value >= least && value <= most ? "" : "must be a number from " + readable(least) + " to " + readable(most);
  };
  return {check, ""};
}

void add_settings(CLI::App& command, std::vector<std::string>& settings) {
  command.add_option("--set", settings, "Override a field; may be repeated")
      ->type_name("PATH=VALUE")
      ->allow_extra_args(false);
}

void add_models(CLI::App& command, std::vector<std::string>& files) {
  command.add_option("--models", files, "A file of devices, applications or fits; may be repeated")
      ->allow_extra_args(false);
}

void add_timings(CLI::App& command, ScenarioSources& sources) {
  command.add_option("--timings", sources.timings, "A CSV of your own or a vendor's timings of any codes")
      ->type_name("FILE");
}

void add_platform(CLI::App& command, ScenarioSources& sources) {
  command.add_option("--platform", sources.platform,
                     "A built-in name, pool:N, a slurm.conf, scontrol's output, or a .textproto or .json file");
  command.add_option("--associations", sources.associations, "The output of `sacctmgr -P show assoc tree`, or a dump");
  command.add_option("--qos", sources.qos, "The output of `sacctmgr -P show qos`");
  command.add_option("--events", sources.events, "The output of `sacctmgr -P show event`");
  command.add_option("--reservations", sources.reservations,
                     "The output of `sacctmgr -P show reservation`, with nodes");
}

void add_trace(CLI::App& command, ScenarioSources& sources, const std::string& names = "--trace") {
  command
      .add_option("--site", sources.site,
                  "A folder of `tercel collect`, for all of its files that no other option gives")
      ->type_name("FOLDER");
  command.add_option(names, sources.traces,
                     "One file or several: sacct, PBS, LSF, Grid Engine, SWF, Batsim, a table, Parquet or an import; - "
                     "is standard input");
  const auto add = [&](const char* name, std::string& value, const char* type, const char* description) {
    command.add_option(name, value, description)->type_name(type)->group("Reading the trace");
  };
  add("--columns", sources.columns, "A,B,...", "The headings of a table that has no header");
  add("--mapping", sources.mapping, "FILE",
      "Which headings are which columns; `tercel show mapping philly` is an example");
  add("--timezone", sources.timezone, "ZONE", "Of times without an offset, as America/Denver");
  add("--date-order", sources.date_order, "ORDER", "dmy, mdy or ymd, for dates such as 01/02/2024");
  command.add_flag("--anonymise", sources.anonymise, "Replace user, account and job names by keyed hashes")
      ->group("Reading the trace");
}

void add_scheduler(CLI::App& command, ScenarioSources& sources) {
  command.add_option("--scheduler", sources.scheduler,
                     fmt::format("{}; by default the platform's", fmt::join(scheduler_names(), ", ")));
  command.add_option("--policy", sources.policy, "A program of your own that is the scheduler, as \"python3 easy.py\"")
      ->type_name("COMMAND");
}

void add_executor(CLI::App& command, StudyOptions& options) {
  const auto add = [&](const char* name, auto& value, const char* description) {
    return command.add_option(name, value, description)->group("Beyond one machine");
  };
  add("--shard", options.shard, "Do only this part of the replays, into a shared --out")->type_name("I/N");
  add("--executor", options.executor, "local, or slurm for a job array")
      ->check(CLI::IsMember({"local", "slurm"}).description(""));
  add("--partition", options.slurm.partition, "Of that array");
  add("--account", options.slurm.account, "Of that array");
  add("--time", options.slurm.time, "The limit of each task, as sbatch takes it");
  add("--tasks", options.slurm.tasks, "The most tasks in it")->check(between(1, 10000))->capture_default_str();
  add("--sbatch", options.slurm.more, "Any other option, as --sbatch=--mem=4G; may be repeated")
      ->allow_extra_args(false);
}

void add_replay(CLI::App& command, ReplayName& replay) {
  command.add_option("dir", replay.folder, "The --out of a run, a backtest or a study")->required();
  command.add_option("--trace", replay.traces, "Where the trace is, if it has moved");
  CLI::Option* const variant = command.add_option("--variant", replay.variant, "Of a study, as results.csv names it");
  command.add_option("--replicate", replay.replicate, "Of that variant; by default 1")->needs(variant);
}

void add_export(CLI::App& app) {
  auto [command, options] = add_command<ExportOptions>(app, kWhatHappened, "export", "Write a replay for other tools",
                                                       "export out --format perfetto -o timeline.json", export_command);
  add_replay(command, options);
  command.add_option("--format", options.format, "evalys, swf, sacct, perfetto or bundle")->required();
  command.add_option("-o,--out", options.out, "The file to write; by default standard output");
}

void add_collect(CLI::App& app) {
  auto [command, options] = add_command<CollectOptions>(app, kWhatWeHave, "collect",
                                                        "On a login node, save all that Tercel needs of a Slurm site",
                                                        "collect site", collect_command);
  options.out = "site";
  command.add_option("folder,-o,--out", options.out, "With the same one, only what is new is added")
      ->capture_default_str();
  command.add_option("--from", options.from, "The date on which the history begins; by default a year ago");
  command.add_flag(
      "--anonymise", options.anonymise,
      "Replace users and accounts by keyed hashes, and keep of job names only the common code that they show");
}

void add_inspect(CLI::App& app) {
  auto [command, options] =
      add_command<RunOptions>(app, kWhatWeHave, "inspect", "Say what a trace holds, and what was dropped and why",
                              "inspect sacct.txt", inspect_command);
  add_trace(command, options.sources, "trace,--trace");
}

void add_import(CLI::App& app) {
  auto [command, options] =
      add_command<RunOptions>(app, kWhatWeHave, "import", "Store a trace in a compact form that loads faster",
                              "import sacct-*.txt --anonymise -o jobs.tercel", import_command);
  add_trace(command, options.sources, "trace,--trace");
  command.add_option("-o,--out", options.out, "The file to write")->required();
}

void add_run(CLI::App& app) {
  auto [command, options] = add_command<RunOptions>(app, kWhatIf, "run", "Replay jobs on a platform",
                                                    "run --platform kestrel --trace jobs.csv --out out", run_command);
  command.add_option("scenario", options.sources.scenario, "A built-in scenario, a scenario file or a manifest.json");
  add_platform(command, options.sources);
  add_trace(command, options.sources);
  command.add_option("--recorded-on", options.sources.recorded_on,
                     "The platform that the trace came from; by default --platform");
  command.add_option("--telemetry", options.sources.telemetry, "DCGM's job reports, or a CSV of each job's GPU use");
  add_timings(command, options.sources);
  add_scheduler(command, options.sources);
  command.add_option("--seed", options.sources.seed, "The same inputs and seed give the same bytes");
  add_models(command, options.sources.models);
  add_settings(command, options.sources.settings);
  command.add_option("--out", options.out, "The folder for jobs.csv, summary.json, manifest.json and report.html");
}

void add_bill(CLI::App& app) {
  auto [command, options] =
      add_command<RunOptions>(app, kWhatToCharge, "bill", "Charge jobs as they were recorded, with no scheduling",
                              "bill jobs.csv --platform kestrel --out bill", bill_command);
  add_trace(command, options.sources, "trace,--trace");
  add_platform(command, options.sources);
  add_models(command, options.sources.models);
  add_settings(command, options.sources.settings);
  command.add_option("--out", options.out, "The folder for jobs.csv and summary.json");
}

void add_backtest(CLI::App& app) {
  auto [command, options] = add_command<BacktestOptions>(
      app, kWhatHappened, "backtest", "Compare a replay with what was recorded",
      "backtest --platform slurm.conf --associations assoc.txt --qos qos.txt --trace sacct.txt --out out",
      backtest_command);
  command.add_option("scenario", options.sources.scenario, "A scenario file, in place of --platform and --trace");
  add_platform(command, options.sources);
  add_trace(command, options.sources);
  command.add_option("--from", options.from,
                     "The date at which the replay opens; by default, once the trace holds every job");
  command.add_option("--to", options.to, "Jobs submitted from this date on are replayed, but not scored");
  add_scheduler(command, options.sources);
  command.add_option("--seed", options.sources.seed, "The same inputs and seed give the same bytes");
  add_settings(command, options.sources.settings);
  command.add_option("--out", options.out, "The folder for report.html, comparison.csv and the replay's own results");
}

void add_learn(CLI::App& app) {
  auto [command, options] = add_command<LearnOptions>(app, kWhatWeHave, "learn", "Write a site file that fits a log",
                                                      "learn --trace sacct.txt -o site.textproto", learn_command);
  add_trace(command, options.sources, "trace,--trace");
  add_platform(command, options.sources);
  command.add_option("--seed", options.sources.seed, "The same inputs and seed give the same bytes");
  command.add_option("--workers", options.workers, "By default one for each processor")->check(between(1, 1024));
  command.add_option("-o,--out", options.out, "The site file to write. If it is stopped, the same command carries on")
      ->required();
}

void add_own_flags(CLI::App& command, const StudyKind& kind, StudyOptions& options) {
  for (const StudyFlag& flag : kind.flags) {
    const auto keep = [&options, &flag](const std::string& text) { options.given[flag.name] = text; };
    CLI::Option* const added =
        command.add_option_function<std::string>(flag.name, keep, flag.help)->type_name(flag.type);
    if (flag.name.starts_with('-')) {
      added->group("The question");
    } else {
      added->required();
    }
  }
  for (const StudyFlag& flag : kind.flags) {
    if (!flag.needs.empty()) command.get_option(flag.name)->needs(flag.needs);
  }
  if (kind.write_template != nullptr)
    command.add_flag("--template", options.is_template,
                     "Write a study for --platform and --trace, to standard output or -o FILE");
}

void add_study(CLI::App& app, const StudyKind& kind, const std::vector<std::string>& arguments) {
  auto [command, options] =
      add_command<StudyOptions>(app, kind.heading, std::string(kind.name), kind.description, kind.example,
                                [&kind](const StudyOptions& given) { run_study(kind, given); });
  add_own_flags(command, kind, options);
  add_platform(command, options.sources);
  if (!kind.takes_platform) command.remove_option(command.get_option("--platform"));
  if (kind.is_asked_by != nullptr)
    command.add_option("study", options.sources.scenario, "A built-in study, a study file or a study's manifest.json");
  add_trace(command, options.sources);
  command.add_option("--recorded-on", options.sources.recorded_on, "The platform that the trace came from");
  command.add_option("--telemetry", options.sources.telemetry, "DCGM's job reports, or a CSV of each job's GPU use");
  add_timings(command, options.sources);
  add_scheduler(command, options.sources);
  command.add_option("--seed", options.sources.seed, "The same inputs and seed give the same bytes");
  command.add_option("--workers", options.workers, "By default one for each processor")->check(between(1, 1024));
  add_models(command, options.sources.models);
  add_settings(command, options.sources.settings);
  CLI::Option* const out = command.add_option(
      "-o,--out", options.out, "The folder for the results. With the same one, a study that was stopped carries on");
  command.add_flag("--keep-jobs", options.keeps_jobs, "Keep each replay's jobs.csv too")->needs(out);
  add_executor(command, options);
  options.arguments = arguments;
  CLI::Option* const scenario_of =
      command.add_option("--scenario-of", options.scenario_of, "Print the scenario of a row of results.csv, for `run`")
          ->type_name("VARIANT");
  command.add_option("--replicate", options.replicate, "Of that row; by default 1")->needs(scenario_of);
}

void add_explain(CLI::App& app) {
  auto [command, options] =
      add_command<ExplainOptions>(app, kWhatHappened, "explain", "Say why a job waited, ran and paid what it did",
                                  "explain out 4127", explain_command);
  add_replay(command, options);
  command.add_option("job", options.job, "Its job_id")->required();
}

void add_generate(CLI::App& app) {
  auto [command, options] = add_command<GenerateOptions>(app, kWhatIsBuiltIn, "generate", "Write a synthetic trace",
                                                         "generate kestrel --jobs 50000 -o jobs.csv", generate_command);
  command.add_option("profile", options.profile, "A built-in profile or a file")->required();
  command.add_option("--jobs", options.jobs, "How many")->capture_default_str();
  command.add_option("--seed", options.seed, "The same profile and seed give the same bytes")->capture_default_str();
  add_settings(command, options.settings);
  command.add_option("-o,--out", options.out, "The CSV file to write")->required();
}

void add_hardware(CLI::App& command, HardwareName& hardware) {
  command.add_option("--platform", hardware.platform, "A built-in name or a file");
  command.add_option("--node-type", hardware.node_type, "One of the platform's");
  command.add_option("--device", hardware.device,
                     "Alone, a device in a generic cluster; on a platform, which of a node's to use");
  command.add_option("--nodes", hardware.nodes, "How many")->check(between(1, 1'000'000));
  command.add_option("--devices", hardware.devices, "Accelerators, or CPU sockets, in all")->check(between(0.001, 1e6));
  command.add_option("--cores", hardware.cores, "Cores in all, to run on CPUs")->check(between(1, 1'000'000'000));
}

void add_problem(CLI::App& command, ModelOptions& options) {
  command.add_option("app", options.app, "An application; `tercel list applications` names them")->required();
  command.add_option("--size", options.size, "The problem's size, as the application counts it");
  command.add_option("--precision", options.precision, "fp64, fp32, fp16 or fp8; by default the application's");
  command.add_option("--block", options.block, "HPL's NB")->check(between(1, 1'000'000));
  command.add_option("--grid", options.grid, "HPL's grid of accelerators, as 4x2");
  command.add_option("--tokens", options.tokens, "Tokens in a training step")->check(between(1.0, 1e15));
  command.add_option("--tensor-parallel", options.tensor_parallel, "Devices that share each layer")
      ->check(between(1, 1'000'000));
  add_hardware(command, options.hardware);
  add_models(command, options.models);
}

void add_predict(CLI::App& app) {
  auto [command, options] = add_command<ModelOptions>(
      app, kHowFast, "predict", "Time an application on some hardware",
      "predict hpl --size 264192 --platform kempner --node-type h100 --devices 8", predict_command);
  add_problem(command, options);
}

void add_speedup(CLI::App& app) {
  auto [command, options] = add_command<SpeedupOptions>(
      app, kHowFast, "speedup", "Say how many times faster one device is than another",
      "speedup a100-sxm-40gb l40s --app gromacs\n  tercel speedup xeon-6148 epyc-9755 --per core", speedup_command);
  command.add_option("old", options.from, "A device, as `tercel list devices` or `lscpu` names it, or a MIG slice")
      ->required();
  command.add_option("new", options.to, "Another")->required();
  CLI::Option* const code = command.add_option("--app", options.app, "A code; `tercel list codes` names them");
  command.add_option("--class", options.work_class, "A class of codes, such as cfd or training")->excludes(code);
  command.add_option("--per", options.per, "device, or core for a job of one core")
      ->check(CLI::IsMember({"device", "core"}).description(""));
  add_timings(command, options.sources);
  add_models(command, options.sources.models);
  add_platform(command, options.sources);
  add_trace(command, options.sources);
}

void add_advise(CLI::App& app) {
  auto [command, options] = add_command<ModelOptions>(
      app, kHowFast, "advise", "Compare CPUs and accelerators by time, charge and energy",
      "advise erf --size 24e6 --steps 50000 --platform kestrel\n  tercel advise fft-loop --device max-1100",
      advise_command);
  add_problem(command, options);
  command.add_option("--steps", options.steps, "Steps in the run")->check(between(1.0, 1e15));
  command.add_option("--goal", options.goal, "What to make least: charge, time or energy")->capture_default_str();
  command.add_option("--measured", options.measured,
                     "Your own time for one step, on --node-type with --nodes, --devices or --cores");
  command.add_option("--cpu", options.cpu, "For an offloading code without a platform, the host's CPU");
}

void add_fitting(CLI::App& app, const FitCommand& calibrate, const FitCommand& validate) {
  auto [calibration, calibration_options] = add_command<FitOptions>(
      app, kHowFast, "calibrate", "Fit the models to measurements",
      "calibrate timings.csv -o models.textproto\n  tercel calibrate HPL.out --device h100-sxm -o models.textproto",
      calibrate);
  auto [validation, validation_options] =
      add_command<FitOptions>(app, kHowFast, "validate", "Give the models' error on points left out of the fit",
                              "validate --out validation", validate);
  for (auto [command, options] : {std::pair(&calibration, &calibration_options), {&validation, &validation_options}}) {
    command->add_option(
        "files", options->files,
        "CSV; output of HPL, HPL-MxP, HPCG, STREAM or hpcc; or a probe's folder. By default the built-in ones");
    add_hardware(*command, options->hardware);
    add_models(*command, options->models);
  }
  calibration.add_option("-o,--out", calibration_options.out, "The models file to write")->required();
  validation.add_option("--out", validation_options.out, "The folder for report.html and trials.csv");
  validation.add_flag("--no-fit", validation_options.as_they_are,
                      "Score the models as they are, on measurements that they have not seen");
}

void add_probe(CLI::App& app) {
  auto [command, options] = add_command<ProbeOptions>(app, kHowFast, "probe", "Measure this machine, for calibrate",
                                                      "probe --out probe", probe_command);
  command.add_option("--out", options.out, "The folder for measurements.csv and models.textproto")->required();
  command.add_option("--name", options.name, "What to call the device; by default this-cpu or this-gpu");
  command.add_option("--only", options.sizes, "Time just this, as gemm=3000; may be repeated")->type_name("APP=SIZE");
  command.add_flag("--gpu", options.gpu, "Measure the first CUDA device in place of the CPU");
}

void add_list(CLI::App& app) {
  auto [command, options] = add_command<CatalogueOptions>(app, kWhatIsBuiltIn, "list", "Name everything built in",
                                                          "list devices", list_command);
  command.add_option("kind", options.kind,
                     "platforms, devices, codes, applications, profiles, mappings, scenarios or studies");
}

void add_show(CLI::App& app) {
  auto [command, options] = add_command<CatalogueOptions>(
      app, kWhatIsBuiltIn, "show", "Print a built-in as a file to edit, or a platform file with its defaults",
      "show kestrel > site.textproto\n  tercel show profile kestrel", show_command);
  command.add_option("kind", options.kind,
                     "Optional: platform, device, application, profile, mapping, scenario or study");
  command.add_option("name", options.name, "A built-in name, a platform file or a slurm.conf");
  command.add_option("--site", options.site, "A folder from `collect`: print a site.textproto to save in it");
}

int parse_and_run(int argc, char** argv, const FitCommand& calibrate, const FitCommand& validate) {
  CLI::App app("Tercel replays a cluster's jobs, to tell what to buy and what to charge.", "tercel");
  app.set_version_flag("--version", "tercel " + std::string(version()));
  app.require_subcommand(0, 1);
  app.formatter(std::make_shared<GroupedHelp>());
  for (const StudyKind& kind : study_kinds()) add_study(app, kind, {argv + 1, argv + argc});
  for (const auto add : {add_collect, add_inspect, add_import, add_learn, add_run, add_bill, add_backtest, add_explain,
                         add_export, add_list, add_show, add_generate, add_speedup, add_predict, add_advise, add_probe})
    add(app);
  add_fitting(app, calibrate, validate);
  if (argc < 2) {
    std::cerr << app.help();
    return kBadInput;
  }
  std::vector<std::string> commands;
  for (const CLI::App* command : app.get_subcommands({})) commands.push_back(command->get_name());
  if (argv[1][0] != '-' && std::ranges::count(commands, argv[1]) == 0) {
    throw InputError(unknown_name("command", argv[1], commands));
  }
  int status = 0;
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  } catch (const StrictFailure&) {
    status = kStrictFailure;
  }
  if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "standard output");
  return status;
}

}  // namespace

int run_command_line(int argc, char** argv, const FitCommand& calibrate, const FitCommand& validate) {
  try {
    return parse_and_run(argc, argv, calibrate, validate);
  } catch (const InputError& error) {
    std::cerr << error.what() << '\n';
    return kBadInput;
  } catch (const std::exception& error) {
    std::cerr << "tercel: " << error.what() << '\n';
    return 1;
  }
}

}  // namespace tercel
