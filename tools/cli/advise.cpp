#include <fmt/format.h>

#include "base/text.h"
#include "sim/projection/advice.h"
#include "tools/cli/advise_offload.h"
#include "tools/cli/terminal.h"
#include "tools/summary/json.h"

namespace tercel {
namespace {

Goal parse_goal(const std::string& text) {
  const std::vector<std::string> names{"charge", "time", "energy"};
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) throw InputError("--goal", unknown_name("goal", text, names));
  return static_cast<Goal>(found - names.begin());
}

double anchor_of(const ModelOptions& options, const Question& question, ModelSetup& setup) {
  const HardwareName& where = options.hardware;
  if (options.measured.empty()) {
    if (!where.node_type.empty() || !where.device.empty() || where.nodes + where.devices + where.cores > 0) {
      throw InputError("advise tries every node type and count; name one only to say where --measured was timed");
    }
    return 1;
  }
  const auto plain = to_number(options.measured);
  const double seconds = plain ? *plain : in_seconds(parse_duration(options.measured));
  if (seconds <= 0) throw InputError("--measured", "must be above 0");
  const Prediction there = setup.library->models.predict(*question.app, question.problem, setup.machines.find(where));
  if (!there.is_feasible() && !there.lacks_memory)
    throw InputError("--measured", "it cannot have run there: " + there.obstacle);
  return seconds / there.seconds;
}

std::vector<std::string> sbatch_lines(const Candidate& choice, const Platform& platform) {
  const Shape& shape = choice.shape;
  const Accelerators* group = choice.hardware.accelerators;
  const int tasks = static_cast<int>(choice.hardware.amount) / shape.nodes;
  std::vector<std::string> flags{"partition=" + platform.partitions[shape.partition].name,
                                 fmt::format("nodes={}", shape.nodes), fmt::format("ntasks-per-node={}", tasks)};
  if (group != nullptr) {
    flags.push_back(fmt::format("cpus-per-task={}", std::max(1, shape.per_node[kCores] / tasks)));
    flags.push_back(fmt::format("gres={}:{}", group->device.kind, tasks));
  }
  if (!shape.whole_nodes) flags.push_back(fmt::format("mem={}M", shape.per_node[kMemory]));
  const auto minutes = std::chrono::duration_cast<std::chrono::minutes>(choice.limit).count();
  flags.push_back(fmt::format("time={}-{:02}:{:02}:00", minutes / 1440, minutes / 60 % 24, minutes % 60));
  for (std::string& flag : flags) flag.insert(0, "#SBATCH --");
  return flags;
}

std::string verdict_of(const AgainstCpu& comparison) {
  if (comparison.verdict == AgainstCpu::Verdict::kMarginal) return "marginal";
  return comparison.verdict == AgainstCpu::Verdict::kCpu ? "cpu" : comparison.accelerator.device().kind;
}

std::vector<std::string> describe(const AgainstCpu& comparison, const Application& app) {
  const std::string device = describe(comparison.cheapest);
  const double ratio = comparison.charge_ratio;
  std::vector<std::string> lines{
      fmt::format("Verdict: {}. At its cheapest, {} costs {} times what CPUs do (80% interval {} to {}; basis {}).",
                  verdict_of(comparison), device, readable(ratio), readable(ratio * std::exp(-comparison.spread)),
                  readable(ratio * std::exp(comparison.spread)), name_of(comparison.basis))};
  if (comparison.node_speedup) {
    lines.push_back(fmt::format("Node for node it is {} times as fast, at {} times the price.",
                                readable(*comparison.node_speedup), readable(comparison.node_price_ratio)));
  }
  if (!comparison.break_even) {
    lines.emplace_back("A node of them repays its price at no size that fits in it.");
  } else if (*comparison.break_even < 1) {
    lines.emplace_back("A node of them repays its price at every size.");
  } else if (app.kernels[0].size_exponent == 1 && type_of(app.kernels[0]).is_size_per_device) {
    lines.push_back(fmt::format("It repays its price from about {} {} for each device.",
                                readable(parse_number(fmt::format("{:.2g}", *comparison.break_even))), app.size_means));
  } else {
    lines.push_back(fmt::format(
        "A node of them repays its price from about {} {}.",
        readable(parse_number(fmt::format("{:.2g}", *comparison.break_even * comparison.accelerator.amount))),
        app.size_means));
  }
  return lines;
}

Json json_of(const AgainstCpu& comparison) {
  const auto or_null = [](std::optional<double> value) { return value ? Json(*value) : nullptr; };
  return {{"verdict", verdict_of(comparison)},
          {"charge_ratio", comparison.charge_ratio},
          {"basis", name_of(comparison.basis)},
          {"node_speedup", or_null(comparison.node_speedup)},
          {"node_price_ratio", comparison.node_price_ratio},
          {"break_even_per_device", or_null(comparison.break_even)}};
}

/// Everything that `advise` says.
struct Answer {
  const Platform& platform;
  Question question;
  Advice advice;
  bool is_anchored = false;
  /// Beside guidance: a measured application of the same kernel and kind of size.
  const Application* nearest = nullptr;
  std::optional<AgainstCpu> nearest_comparison;

  void find_nearest(const ModelLibrary& library) {
    const Models& models = library.models;
    if (!advice.comparison || advice.comparison->basis != Basis::kGuidance) return;
    for (const Application& app : models.applications()) {
      if (app.is_benchmark || app.size_means != question.app->size_means ||
          app.kernels[0].type != question.app->kernels[0].type)
        continue;
      const auto is_timed_on = [&](const std::string& kind) {
        return library.calibration.fits.contains(
            Calibration::name_of(Models::subject_of(app, {}), kKind, {.kind = kind}));
      };
      if (!is_timed_on("cpu") || !is_timed_on(advice.comparison->accelerator.device().kind)) continue;
      const auto comparison = advise({&app, {question.problem.size}}, platform, models).comparison;
      if (!comparison || comparison->basis >= Basis::kGuidance ||
          (nearest_comparison && nearest_comparison->basis <= comparison->basis))
        continue;
      nearest = &app;
      nearest_comparison = comparison;
    }
  }

  /// With the user's timing, a time is as well known as its ratio to that one.
  [[nodiscard]] Basis basis_of(const Candidate& candidate) const {
    if (!is_anchored || !advice.comparison) return candidate.prediction.basis;
    return std::min(candidate.prediction.basis, weakest(advice.comparison->basis, Basis::kDerived));
  }

  void print_json() const {
    Json answer{{"app", question.app->name},
                {"currency", platform.tariff.currency},
                {"anchor", question.anchor},
                {"options", Json::array()},
                {"obstacles", advice.obstacles}};
    for (const Candidate& option : advice.candidates) {
      answer["options"].push_back(
          {{"node_type", option.hardware.type->name},
           {"device", option.hardware.device().name},
           {"partition", platform.partitions[option.shape.partition].name},
           {"nodes", option.hardware.nodes},
           {option.hardware.accelerators != nullptr ? "devices" : "cores", option.hardware.amount},
           {"seconds", option.quote.seconds},
           {"charge", option.quote.charge},
           {"energy_j", option.quote.joules},
           {"past_limit", option.is_past_limit},
           {"basis", name_of(basis_of(option))}});
    }
    answer["choice"] = advice.choice ? answer["options"][*advice.choice] : nullptr;
    if (advice.choice) answer["sbatch"] = sbatch_lines(advice.candidates[*advice.choice], platform);
    if (advice.comparison) answer.update(json_of(*advice.comparison));
    if (nearest_comparison) (answer["nearest_measured"] = json_of(*nearest_comparison))["app"] = nearest->name;
    fmt::print("{}", json_text(answer));
  }

  void print_options() const {
    std::vector<std::vector<std::string>> rows{
        {"", "Hardware", "Partition", "Time", "Charge (" + platform.tariff.currency + ")", "Energy", "Basis"}};
    for (const Candidate& option : advice.candidates) {
      rows.push_back({advice.choice == rows.size() - 1 ? "*" : "", describe(option.hardware),
                      platform.partitions[option.shape.partition].name, readable_seconds(option.quote.seconds),
                      readable(option.quote.charge), readable_joules(option.quote.joules),
                      std::string(name_of(basis_of(option))), option.is_past_limit ? "past the time limit" : ""});
    }
    print_table(rows);
    fmt::print("\n");
  }

  void print() const {
    const Application& app = *question.app;
    const std::string run = fmt::format("{} with {} {} for {} on {}", app.name, readable(question.problem.size),
                                        app.size_means, counted(question.steps, "step"), platform.name);
    if (!advice.choice) return fmt::print("{} can run nowhere.\n  {}\n", run, fmt::join(advice.obstacles, "\n  "));
    const Candidate& choice = advice.candidates[*advice.choice];
    fmt::print("For {}, take {}: {}, {} {}.\n\n", run, describe(choice.hardware),
               readable_seconds(choice.quote.seconds), readable(choice.quote.charge), platform.tariff.currency);
    print_options();
    for (const std::string& obstacle : advice.obstacles) fmt::print("Not on {}.\n", obstacle);
    if (advice.comparison) fmt::print("{}\n", fmt::join(describe(*advice.comparison, app), "\n"));
    if (nearest_comparison) {
      fmt::print("\nThat rests on guidance. The nearest measured application, {}, at this size:\n  {}\n", nearest->name,
                 fmt::join(describe(*nearest_comparison, *nearest), "\n  "));
    }
    if (is_anchored) {
      fmt::print("\nEvery time is scaled by {}, to agree with your timing.\n", readable(question.anchor));
    } else if (choice.prediction.basis == Basis::kAssumed) {
      fmt::print("\nAbsolute times are assumed. Time one step and give it as --measured to anchor them.\n");
    }
    if (choice.is_past_limit) fmt::print("\nEvery option runs past its time limit, so the run needs checkpoints.\n");
    fmt::print("\n{}\n", fmt::join(sbatch_lines(choice, platform), "\n"));
  }
};

}  // namespace

void advise_command(const ModelOptions& options) {
  ModelSetup setup(options.models);
  const Application& app = setup.library->application(options.app);
  if (app.is_offloaded() && !options.hardware.device.empty() && options.measured.empty())
    return advise_offload(options, app, setup);
  if (options.hardware.platform.empty())
    throw InputError(
        app.is_offloaded()
            ? "advise needs --device or --platform"
            : "advise needs --platform, for its prices; to try a new device, add a node type to a platform file");
  if (!options.grid.empty())
    throw InputError("--grid", "advise tries several counts of devices, so it cannot take one grid");
  if (app.rate == Application::Rate::kTokensPerSecond && options.tokens == 0)
    throw InputError("advise needs --tokens, so that every option does the same work");
  Question question{&app, problem_of(options, app), options.steps, parse_goal(options.goal)};
  question.anchor = anchor_of(options, question, setup);
  const Platform& platform = setup.machines.platform(options.hardware.platform);
  Answer answer{platform, question, advise(question, platform, setup.library->models), !options.measured.empty()};
  answer.find_nearest(*setup.library);
  options.json ? answer.print_json() : answer.print();
}

}  // namespace tercel
