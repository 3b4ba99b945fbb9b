#include <fmt/core.h>

#include "base/text.h"
#include "tools/cli/model_setup.h"
#include "tools/cli/terminal.h"
#include "tools/summary/json.h"

namespace tercel {
namespace {

/// Sets the problem's P, and the count of devices if that was not given.
void read_grid(const std::string& grid, Problem& problem, HardwareName& hardware) {
  const std::string text = lower(grid);
  const auto parts = split(text, 'x');
  const double rows = to_number(parts[0]).value_or(0);
  const double devices = rows * to_number(parts.back()).value_or(0);
  if (parts.size() != 2 || rows < 1 || devices < rows || devices > Machines::kMostDevices ||
      std::fmod(devices, rows) != 0 || rows != std::floor(rows)) {
    throw InputError("--grid", "write PxQ, as 4x2");
  }
  if (hardware.devices > 0 && hardware.devices != devices) throw InputError("--grid", "P x Q must equal --devices");
  problem.grid_rows = static_cast<int>(rows);
  hardware.devices = devices;
}

void print_json(const Application& app, const Prediction& prediction) {
  Json answer{{"feasible", prediction.is_feasible()}, {"reason", prediction.obstacle}};
  for (const auto& [key, value] : {std::pair{"seconds", prediction.seconds},
                                   {"setup_seconds", prediction.setup_seconds},
                                   {"watts", prediction.watts},
                                   {"rate", prediction.rate},
                                   {"rate_low", prediction.rate_low()},
                                   {"rate_high", prediction.rate_high()},
                                   {"footprint_bytes", prediction.footprint}}) {
    answer[key] = prediction.is_feasible() ? Json(value) : nullptr;
  }
  answer["rate_unit"] = app.rate_unit();
  answer["basis"] = name_of(prediction.basis);
  if (prediction.ratio_basis) answer["ratio_basis"] = name_of(*prediction.ratio_basis);
  fmt::print("{}", json_text(answer));
}

std::string explain_basis(const Prediction& prediction) {
  if (prediction.ratio_basis)
    return fmt::format("assumed; only its speed-up over CPUs is known, from {}", name_of(*prediction.ratio_basis));
  constexpr std::array<std::string_view, 6> kMeanings{
      "fitted to timings on this device", "fitted to published figures", "carried over from related timings",
      "fitted to a vendor's quote",       "fitted to a rule of thumb",   "no timing supports it"};
  return fmt::format("{}: {}", name_of(prediction.basis), kMeanings.at(static_cast<size_t>(prediction.basis)));
}

}  // namespace

void predict_command(const ModelOptions& options) {
  ModelSetup setup(options.models);
  const Application& app = setup.library->application(options.app);
  Problem problem = problem_of(options, app);
  HardwareName name = options.hardware;
  if (!options.grid.empty()) read_grid(options.grid, problem, name);
  const Hardware hardware = setup.machines.find(name);
  if (problem.tensor_parallel > 0 && hardware.ranks() % problem.tensor_parallel != 0) {
    throw InputError("--tensor-parallel", "must divide the number of devices");
  }
  const Prediction prediction = setup.library->models.predict(app, problem, hardware);
  if (options.json) return print_json(app, prediction);

  fmt::print("{} with {} {}, on {}\n\n", app.name, readable(problem.size), app.size_means, describe(hardware));
  if (!prediction.is_feasible()) return fmt::print("  It cannot run there: {}.\n", prediction.obstacle);
  std::vector<std::vector<std::string>> rows{
      {"Time of " + app.step_means, readable_seconds(prediction.seconds)},
      {"Rate", readable(prediction.rate) + " " + app.rate_unit()},
      {"80% interval", fmt::format("{} to {}", readable(prediction.rate_low()), readable(prediction.rate_high()))},
      {"Basis", explain_basis(prediction)},
      {"Power", readable(prediction.watts) + " W, with its share of the hosts"},
      {"Memory", readable(prediction.footprint / kBytesPerGiB) + " GiB"}};
  if (prediction.setup_seconds > 0)
    rows.push_back({"To configure it, once", readable_seconds(prediction.setup_seconds)});
  print_table(rows);
  if (name.platform.empty()) {
    fmt::print(
        "\nIn a generic cluster: four accelerators or two sockets in a node, with 25 GB/s of network for each.\n");
  } else if (hardware.nodes > hardware.type->count) {
    fmt::print("\nThe platform has only {} of this type.\n", counted(hardware.type->count, "node"));
  }
}

}  // namespace tercel
