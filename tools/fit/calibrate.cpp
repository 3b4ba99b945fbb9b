#include <fmt/core.h>

#include "base/output_file.h"
#include "base/text.h"
#include "tools/cli/terminal.h"
#include "tools/fit/inputs.h"
#include "tools/summary/json.h"

namespace tercel {
namespace {

double worst_error(const Measurements& measurements, const Models& models) {
  double worst = 0;
  for (const Measurement* measurement : measurements) {
    worst = std::max(worst, std::abs(measurement->predicted_by(models) / measurement->value - 1));
  }
  return worst;
}

void write_models(const FitInputs& inputs, const Calibration& calibration, const FitOptions& options) {
  const std::string& path = options.out;
  config::Models written = inputs.setup.own;
  written.set_format(written.format());
  // The user's earlier fits are kept unless they have been replaced.
  Calibration built_in = inputs.base;
  for (const config::Fit& fit : written.fits()) built_in.fits.erase(fit.name());
  written.clear_fits();
  calibration.write_to(written, built_in);
  // A file that was read is written again with all that it held.
  const auto is_it = [&](const std::string& read) {
    std::error_code absent;
    return std::filesystem::equivalent(read, path, absent);
  };
  if (std::ranges::none_of(options.models, is_it))
    refuse_to_replace(path, path.ends_with(".json") ? "\"format\"" : "`tercel calibrate`");
  OutputFile file(path);
  file.write(path.ends_with(".json") ? to_json(written)
                                     : "# Written by `tercel calibrate`, for `--models`.\n" + to_text(written));
  file.commit();
}

}  // namespace

void calibrate_command(const FitOptions& options) {
  for (const std::string& file : options.files) {
    std::error_code missing;
    if (std::filesystem::equivalent(file, options.out, missing))
      throw InputError(options.out, "is an input; choose another -o");
  }
  const FitInputs inputs(options);
  ModelLibrary& library = *inputs.setup.library;
  Measurements all = inputs.measurements;
  all.insert(all.end(), inputs.dependents.begin(), inputs.dependents.end());
  const Calibration calibration = fit(all, inputs.base, library);
  const Models fitted(library.applications, calibration, library.network);
  for (const Measurement* measurement : inputs.measurements) {
    const double over = measurement->predicted_by(fitted) / measurement->value;
    if (over < 10) continue;
    throw InputError(measurement->where,
                     fmt::format("the nearest that a fit comes is {} times this; check its unit", readable(over)));
  }
  write_models(inputs, calibration, options);

  std::vector<std::vector<std::string>> rows{{"Application", "Device", "Points", "Worst error before", "After"}};
  Json answer;
  const auto key = [](const Measurement& m) { return std::pair(m.label(), device_of(m)); };
  for (const auto& [names, group] : grouped_by(inputs.measurements, key)) {
    const double before = worst_error(group, library.models);
    const double after = worst_error(group, fitted);
    const bool is_too_few = !options.files.empty() && distinct_timings(group) == 1;
    const std::string note = !options.files.empty() && after > 0.1
                                 ? "not all honoured: the points disagree, or lie below the floor"
                             : is_too_few ? "too few points to fit more than its rate; time a second size or count"
                                          : "";
    rows.push_back({names.first, names.second, std::to_string(group.size()), percent(before), percent(after), note});
    answer["fits"].push_back({{"app", names.first},
                              {"device", names.second},
                              {"points", group.size()},
                              {"worst_error_before", before},
                              {"worst_error", after},
                              {"note", note}});
  }
  if (options.json) return fmt::print("{}", json_text(answer));
  print_table(rows);
  fmt::print("\nThese errors are on the fitted points; `tercel validate` leaves points out.\nWrote {}, for --models.\n",
             options.out);
}

}  // namespace tercel
