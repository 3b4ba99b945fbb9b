#include <CLI/CLI.hpp>
#include <iostream>

#include "base/error.h"
#include "sim/scenario/manifest.h"
#include "tools/cli/commands.h"

namespace tercel {
namespace {

constexpr int kBadInput = 2;

/// Adds a command whose options live as long as the parser.
template <class Options, class Act>
std::pair<CLI::App&, Options&> add_command(CLI::App& app, const std::string& name, const std::string& description,
                                           const std::string& example, Act act) {
  const auto options = std::make_shared<Options>();
  CLI::App& command = *app.add_subcommand(name, description);
  command.footer("Example:\n  tercel " + example);
  command.add_flag("--json", options->json, "Print one JSON object in place of the table");
  command.callback([options, act] { act(*options); });
  return {command, *options};
}

void add_settings(CLI::App& command, std::vector<std::string>& settings) {
  command.add_option("--set", settings, "Override a field; may be repeated")
      ->type_name("PATH=VALUE")
      ->allow_extra_args(false);
}

CLI::Option* add_platform(CLI::App& command, ScenarioSources& sources) {
  return command.add_option("--platform", sources.platform, "A built-in name, pool:N, or a .textproto or .json file");
}

void add_run(CLI::App& app) {
  auto [command, options] = add_command<RunOptions>(app, "run", "Replay jobs on a platform",
                                                    "run --platform kestrel --trace jobs.csv --out out", run_command);
  command.add_option("scenario", options.sources.scenario, "A built-in scenario, a scenario file or a manifest.json");
  add_platform(command, options.sources);
  command.add_option("--trace", options.sources.trace, "SWF or CSV, plain or gzipped; - is standard input");
  command.add_option("--scheduler", options.sources.scheduler, "fcfs, easy or conservative; by default the platform's");
  command.add_option("--seed", options.sources.seed, "The same inputs and seed give the same bytes");
  add_settings(command, options.sources.settings);
  command.add_option("--out", options.out, "The folder for jobs.csv, summary.json, manifest.json and report.html");
}

void add_bill(CLI::App& app) {
  auto [command, options] =
      add_command<RunOptions>(app, "bill", "Charge jobs as they were recorded, with no scheduling",
                              "bill jobs.csv --platform kestrel --out bill", bill_command);
  command.add_option("trace,--trace", options.sources.trace, "SWF or CSV, plain or gzipped")->required();
  add_platform(command, options.sources)->required();
  add_settings(command, options.sources.settings);
  command.add_option("--out", options.out, "The folder for jobs.csv and summary.json");
}

void add_generate(CLI::App& app) {
  auto [command, options] = add_command<GenerateOptions>(app, "generate", "Write a synthetic trace",
                                                         "generate kestrel --jobs 50000 -o jobs.csv", generate_command);
  command.add_option("profile", options.profile, "A built-in profile or a file")->required();
  command.add_option("--jobs", options.jobs, "How many")->capture_default_str();
  command.add_option("--seed", options.seed, "The same profile and seed give the same bytes")->capture_default_str();
  add_settings(command, options.settings);
  command.add_option("-o,--out", options.out, "The CSV file to write")->required();
}

void add_list(CLI::App& app) {
  auto [command, options] =
      add_command<CatalogueOptions>(app, "list", "Name everything built in", "list devices", list_command);
  command.add_option("kind", options.kind, "platforms, devices, applications, profiles or scenarios");
}

void add_show(CLI::App& app) {
  auto [command, options] = add_command<CatalogueOptions>(
      app, "show", "Print a built-in as a file to edit, or a platform file with its defaults",
      "show kestrel > site.textproto\n  tercel show profile kestrel", show_command);
  command.add_option("kind", options.kind, "Optional: platform, device, application, profile or scenario")->required();
  command.add_option("name", options.name, "A built-in name, or a platform file");
}

int run_command_line(int argc, char** argv) {
  CLI::App app("Tercel replays a cluster's jobs, to tell what to buy and what to charge.", "tercel");
  app.set_version_flag("--version", "tercel " + std::string(version()));
  app.require_subcommand(0, 1);
  for (const auto add : {add_run, add_bill, add_generate, add_list, add_show}) add(app);
  if (argc < 2) {
    std::cerr << app.help();
    return kBadInput;
  }
  std::vector<std::string> commands;
  for (const CLI::App* command : app.get_subcommands({})) commands.push_back(command->get_name());
  if (argv[1][0] != '-' && std::ranges::count(commands, argv[1]) == 0) {
    throw InputError(unknown_name("command", argv[1], commands));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }
  if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "standard output");
  return 0;
}

}  // namespace
}  // namespace tercel

int main(int argc, char** argv) {
  try {
    return tercel::run_command_line(argc, argv);
  } catch (const tercel::InputError& error) {
    std::cerr << error.what() << '\n';
    return tercel::kBadInput;
  } catch (const std::exception& error) {
    std::cerr << "tercel: " << error.what() << '\n';
    return 1;
  }
}
