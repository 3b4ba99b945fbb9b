#include "models/fitting/validation.h"

#include <fmt/core.h>

#include <boost/math/statistics/univariate_statistics.hpp>

namespace tercel {
namespace {

constexpr size_t kFewestGroups = 3;

double median(std::vector<double> values) { return boost::math::statistics::median(values); }

double error_of(const Trial& trial, double predicted) {
  const Measurement& measurement = *trial.measurement;
  const bool is_time = measurement.quantity == Reading::Quantity::kSeconds;
  return std::abs((is_time ? measurement.value / predicted : predicted / measurement.value) - 1);
}

std::tuple<std::string, std::string, std::string> series_of(const Measurement& measurement) {
  return {measurement.set, measurement.label(), measurement.hardware.device().kind};
}

/// The time at the device's peak arithmetic rate.
double seconds_at_peak(const Measurement& measurement, const Models& models) {
  const double operations = models.predict(*measurement.app, measurement.problem, measurement.hardware).operations;
  const Precision precision = measurement.problem.precision.value_or(measurement.app->precision);
  return operations / (matrix_peak(measurement.hardware.device(), precision) * measurement.hardware.devices());
}

void add_trials(const Measurements& tried, const Measurements& seen, const Models& models, Score& score) {
  std::vector<double> slowdowns;
  for (const Measurement* other : seen) {
    if (other->quantity != Reading::Quantity::kSeconds || other->subject != tried[0]->subject ||
        other->hardware.device().kind != score.kind) {
      continue;
    }
    if (const double least = seconds_at_peak(*other, models); least > 0) slowdowns.push_back(other->value / least);
  }
  for (const Measurement* measurement : tried) {
    Trial& trial = score.trials.emplace_back(Trial{measurement, measurement->predicted_by(models)});
    if (measurement->quantity != Reading::Quantity::kSeconds) continue;
    if (!slowdowns.empty()) trial.by_peak = median(slowdowns) * seconds_at_peak(*measurement, models);
    const double spread = models.predict(*measurement->app, measurement->problem, measurement->hardware).spread;
    trial.is_in_interval = std::abs(std::log(trial.predicted / measurement->value)) <= spread;
  }
}

class CrossValidation {
 public:
  CrossValidation(const Measurements& all, const Calibration& base, ModelLibrary& library)
      : all_(all), base_(base), library_(library), whole_(fit(all, base, library)) {}

  std::vector<Score> run() {
    const auto system_of = [](const Measurement& m) { return m.system; };
    const auto size_of = [](const Measurement& m) { return fmt::format("{}", m.problem.size); };
    const auto run_of = [](const Measurement& m) {
      return fmt::format("{} {} {} {} {}", device_of(m), m.problem.size, m.hardware.amount, m.problem.tokens,
                         m.problem.tensor_parallel);
    };
    for (const auto& [key, series] : grouped_by(all_, series_of)) {
      const size_t devices = grouped_by(series, device_of).size();
      const size_t runs = grouped_by(series, run_of).size();
      if (!try_leaving_out(series, "system", system_of) && runs > devices) {
        try_leaving_out(series, "run", run_of);
        if (grouped_by(series, size_of).size() < runs) try_leaving_out(series, "size", size_of);
      }
      try_leaving_out(series, "device", device_of);
    }
    return scores_;
  }

 private:
  template <class Key>
  bool try_leaving_out(const Measurements& series, const std::string& way, Key key) {
    const auto groups = grouped_by(series, key);
    if (groups.size() < kFewestGroups) return false;
    const auto [set, label, kind] = series_of(*series[0]);
    Score& score = scores_.emplace_back(Score{set, label, kind, way});
    for (const auto& [name, group] : groups) {
      Measurements seen = all_;
      std::erase_if(seen, [&, &left_out = name](const Measurement* m) {
        return key(*m) == left_out &&
               (way == "device" || (m->subject == series[0]->subject && m->hardware.device().kind == score.kind));
      });
      const Calibration& calibration = way == "device" ? without_device(name, seen) : refitted(*series[0], seen);
      add_trials(group, seen, Models(library_.applications, calibration, library_.network), score);
    }
    return true;
  }

  const Calibration& without_device(const std::string& device, const Measurements& seen) {
    const auto [entry, is_new] = by_missing_device_.try_emplace(device);
    if (is_new) entry->second = fit(seen, base_, library_);
    return entry->second;
  }

  /// Only one subject has lost points, so the others keep their fits.
  const Calibration& refitted(const Measurement& like, Measurements seen) {
    const auto is_of_subject = [&](const auto& entry) { return entry.first.starts_with(like.subject + "/"); };
    Calibration others = whole_;
    std::erase_if(others.fits, is_of_subject);
    std::ranges::copy_if(base_.fits, std::inserter(others.fits, others.fits.end()), is_of_subject);
    std::erase_if(seen, [&](const Measurement* m) {
      return m->subject != like.subject || m->hardware.device().kind != like.hardware.device().kind;
    });
    return latest_ = fit(seen, others, library_);
  }

  const Measurements& all_;
  const Calibration& base_;
  ModelLibrary& library_;
  Calibration whole_;
  Calibration latest_;
  std::map<std::string, Calibration> by_missing_device_;
  std::vector<Score> scores_;
};

}  // namespace

double Score::median_error() const {
  std::vector<double> errors;
  errors.reserve(trials.size());
  for (const Trial& trial : trials) errors.push_back(error_of(trial, trial.predicted));
  return median(errors);
}

double Score::worst_error() const {
  double worst = 0;
  for (const Trial& trial : trials) worst = std::max(worst, error_of(trial, trial.predicted));
  return worst;
}

std::optional<double> Score::median_error_by_peak() const {
  std::vector<double> errors;
  for (const Trial& trial : trials) {
    if (trial.by_peak) errors.push_back(error_of(trial, *trial.by_peak));
  }
  return errors.empty() ? std::nullopt : std::optional(median(errors));
}

std::optional<double> Score::coverage() const {
  const auto judged = static_cast<double>(
      std::ranges::count_if(trials, [](const Trial& trial) { return trial.is_in_interval.has_value(); }));
  const auto held = static_cast<double>(std::ranges::count(trials, true, &Trial::is_in_interval));
  return judged > 0 ? std::optional(held / judged) : std::nullopt;
}

std::vector<Score> cross_validate(const Measurements& measurements, const Calibration& base, ModelLibrary& library) {
  return CrossValidation(measurements, base, library).run();
}

std::vector<Score> score(const Measurements& measurements, const ModelLibrary& library) {
  std::vector<Score> scores;
  for (const auto& [key, series] : grouped_by(measurements, series_of)) {
    const auto& [set, label, kind] = key;
    add_trials(series, {}, library.models, scores.emplace_back(Score{set, label, kind, "nothing"}));
  }
  return scores;
}

}  // namespace tercel
