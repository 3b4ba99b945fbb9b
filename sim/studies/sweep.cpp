#include "sim/studies/sweep.h"

#include <fmt/format.h>

#include "base/text.h"
#include "platforms/build.h"
#include "sim/scenario/projection_settings.h"
#include "sim/studies/evidence.h"
#include "sim/studies/sweep_demand.h"
#include "sim/studies/unlike_variants.h"

namespace tercel {
namespace {

/// One value of an axis.
struct Level {
  std::string name;
  std::vector<std::pair<std::string, std::string>> values;
  config::Edit edit;
  FieldPath path;
};

struct Axis {
  std::vector<Level> levels;
  size_t baseline = 0;
  bool is_apart = false;
};

void add_edits(const google::protobuf::RepeatedPtrField<config::Edit>& edits, const FieldPath& path,
               const std::string& column, Axis& axis) {
  for (int i = 0; i < edits.size(); ++i) {
    Level& level = axis.levels.emplace_back(Level{edits[i].name(), {}, edits[i], path.element(edits[i].name(), i)});
    if (level.name.empty()) level.path.fail("a variant needs a `name`");
    if (!column.empty()) level.values.emplace_back(column, level.name);
    for (const std::string& setting : edits[i].set()) {
      const size_t equals = std::min(setting.find('='), setting.size() - 1);
      level.values.emplace_back(trim(setting.substr(0, equals)), trim(setting.substr(equals + 1)));
    }
  }
}

Axis axis_of(const config::Axis& description, const FieldPath& path) {
  Axis axis{.is_apart = description.apart()};
  const std::string column = description.has_name() ? description.name() : description.field();
  std::vector<std::string> values(description.values().begin(), description.values().end());
  for (const double number : description.numbers()) values.push_back(fmt::format("{}", number));
  if (values.empty() == description.variants().empty() || values.empty() == description.has_field() || column.empty())
    path.fail("an axis needs a `field` with `values` or `numbers`, or else a `name` and `variants`");
  for (const std::string& value : values) {
    if (std::ranges::count(values, value) > 1) path.fail(in_quotes(value) + " is given twice");
    Level level{fmt::format("{}={}", split(column, '.').back(), value), {{column, value}}, {}, path};
    level.edit.add_set(description.field() + "=" + value);
    axis.levels.push_back(std::move(level));
  }
  add_edits(description.variants(), path / "variants", column, axis);
  return axis;
}

std::vector<Axis> axes_of(const config::Study& study) {
  std::vector<Axis> axes;
  if (!study.variants().empty() || study.axes().empty() || study.has_baseline()) {
    Axis& named = axes.emplace_back();
    add_edits(study.variants(), FieldPath("variants"), "", named);
    if (!study.has_baseline() && find_named(named.levels, "baseline") < 0)
      named.levels.insert(named.levels.begin(), Level{"baseline", {}, {}, FieldPath()});
    const std::string baseline = study.has_baseline() ? study.baseline() : "baseline";
    named.baseline = FieldPath("baseline").blame([&] { return index_named(named.levels, baseline, "variant"); });
  }
  for (int i = 0; i < study.axes_size(); ++i)
    axes.push_back(axis_of(study.axes(i), FieldPath("axes").element(study.axes(i).name(), i)));
  double replays = study.replicates();
  for (const Axis& axis : axes) replays *= static_cast<double>(axis.levels.size());
  if (replays > Runner::kMostReplays)
    FieldPath("axes").fail("these come to " + readable(replays) + " replays, and a study may have at most 1,000,000");
  return axes;
}

/// Adds the variant of this number, in which the last axis changes fastest, and returns its condition.
std::string add_variant(const std::shared_ptr<const std::vector<Axis>>& axes, size_t number, const LoadedStudy& study,
                        Runner& runner) {
  std::vector<const Level*> levels(axes->size());
  std::vector<std::string> condition;
  size_t baseline = 0;
  for (size_t i = axes->size(), rest = number, stride = 1; i-- > 0;) {
    const Axis& axis = (*axes)[i];
    levels[i] = &axis.levels[rest % axis.levels.size()];
    baseline += stride * (axis.is_apart ? rest % axis.levels.size() : axis.baseline);
    if (axis.is_apart) condition.insert(condition.begin(), levels[i]->name);
    rest /= axis.levels.size();
    stride *= axis.levels.size();
  }
  // It holds `axes`, which the levels point into.
  Variant variant{.edit =
                      [axes, levels, &study](LoadedScenario& scenario) {
                        std::vector<EditAtPath> edits;
                        edits.reserve(levels.size());
                        for (const Level* level : levels) edits.emplace_back(&level->edit, level->path);
                        apply_edits(edits, study, scenario);
                      },
                  .baseline = baseline};
  for (const Level* level : levels) {
    variant.name += (variant.name.empty() ? "" : ", ") + level->name;
    variant.values.insert(variant.values.end(), level->values.begin(), level->values.end());
  }
  const std::string name = variant.name;
  if (runner.add(std::move(variant)) != number) throw InputError("two variants are called " + in_quotes(name));
  return fmt::format("{}", fmt::join(condition, ", "));
}

/// Then jobs are projected in every variant, the baseline too, so that all are treated alike.
bool changes_hardware(const Runner& runner) {
  return std::ranges::any_of(runner.variants(), [&](const Variant& variant) {
    try {
      const config::Scenario scenario = runner.scenario_of(variant).message;
      return scenario.workload().has_recorded_on() &&
             changes_pace(scenario.projection(), build_platform(scenario.platform(), FieldPath()),
                          build_platform(scenario.workload().recorded_on(), FieldPath()));
    } catch (const InputError&) {
      return false;  // It will fail again when it is run, and be reported then.
    }
  });
}

void choose_best(const Runner& runner, const Sweep& sweep, Sweep::Contest& contest) {
  const std::string& key = runner.study().message.compare();
  const std::vector<Comparison>& comparisons = sweep.comparisons;
  std::vector<VariantId> ranked = contest.variants;
  std::erase_if(ranked, [&](VariantId id) {
    return comparisons[id][key].own.count() == 0 || !runner.variants()[id].error.empty() ||
           comparisons[id].runs_less() || sweep.incomparable.contains(id);
  });
  // Of equals the baseline leads, since it needs no change, and then the order in the file decides nothing.
  std::ranges::sort(ranked, {}, [&](VariantId id) {
    return std::tuple(comparisons[id][key].own.mean(), id != comparisons[id].baseline, runner.variants()[id].name);
  });
  if (!ranked.empty()) contest.best = ranked[0];
  if (ranked.size() > 1 && compare(runner, ranked[1], ranked[0])[key].change.estimate().is_within_noise())
    contest.tied = ranked[1];
}

void add_lost_edits(const LoadedStudy& study, std::span<const Axis> axes, Findings& findings) {
  std::vector<std::string> names{fmt::format("{}", fmt::join(study.platform_edits, ", "))};
  for (const Axis& axis : axes) {
    for (const Level& level : axis.levels) {
      if (replaces_platform(level.edit)) names.push_back(level.name);
    }
  }
  if (!study.platform_edits.empty() && names.size() > 1) findings.warn(Finding::Code::kPlatformEditsLost, {}, names);
}

/// Each trace is judged once, on the study's own site if it is the study's own trace.
void judge_traces(Runner& runner, const Reliance& reliance, Sweep& sweep) {
  std::set<std::string> judged;
  for (const Comparison& comparison : sweep.comparisons) {
    if (comparison.id != comparison.baseline || comparison.replays == 0) continue;
    const LoadedScenario scenario = runner.scenario_of(runner.variants()[comparison.id]);
    const auto& traces = scenario.message.workload().trace();
    if (!judged.insert(fmt::format("{}", fmt::join(traces, "\n"))).second) continue;
    const bool is_own = !traces.empty() && std::ranges::equal(traces, runner.unedited().message.workload().trace());
    sweep.findings.add(judge_evidence(runner, is_own ? runner.unedited() : scenario, comparison, reliance));
  }
}

void judge_sweep(Runner& runner, const Comparison::Figure& metric, Sweep& sweep) {
  const std::string& key = runner.study().message.compare();
  UnlikeVariants unlike = find_unlike_variants(runner);
  sweep.incomparable = std::move(unlike.incomparable);
  sweep.findings = std::move(unlike.findings);
  judge_traces(runner,
               {.turns_on_waits = metric.unit == Unit::kSeconds || key == "mean_bounded_slowdown" ||
                                  key.find("fair") != std::string::npos,
                .is_about_gpus = unlike.differ_in_gpus || key.find("gpu") != std::string::npos,
                .turns_on_bills = std::ranges::any_of(runner.study().message.variants(), &config::Edit::has_platform)},
               sweep);
  std::vector<const Comparison*> ran;
  bool turns_on_devices =
      metric.unit == Unit::kJoules || metric.unit == Unit::kMoney || metric.unit == Unit::kKilograms;
  for (const Comparison& comparison : sweep.comparisons) {
    if (comparison.replays == 0) continue;
    ran.push_back(&comparison);
    turns_on_devices = turns_on_devices || comparison["jobs_projected"].own.mean() > 0;
    for (const Finding& finding : comparison.findings) {
      if (finding.severity != Severity::kNote && !sweep.findings.has(finding.code) &&
          finding.code != Finding::Code::kWorkNotRun)
        sweep.findings.add(finding);
    }
  }
  sweep.findings.add(judge_replays(runner, ran));
  if (!unlike.stand_ins.empty()) {
    sweep.findings.add({Finding::Code::kStandInDevices,
                        turns_on_devices ? Severity::kWarning : Severity::kNote,
                        {},
                        {unlike.stand_ins.begin(), unlike.stand_ins.end()}});
  }
}

}  // namespace

Sweep run_sweep(LoadedStudy& study, Runner& runner) {
  if (!runner.is_of_first_release()) runner.let_users_adapt();
  const auto axes =
      std::make_shared<const std::vector<Axis>>(study.locations.explain([&] { return axes_of(study.message); }));
  size_t count = 1;
  for (const Axis& axis : *axes) count *= axis.levels.size();
  Sweep sweep;
  std::map<VariantId, size_t> contests;
  for (VariantId id = 0; id < count; ++id) {
    const std::string condition = add_variant(axes, id, study, runner);
    const auto [contest, is_new] = contests.try_emplace(*runner.variants()[id].baseline, contests.size());
    if (is_new) sweep.contests.push_back({condition});
    sweep.contests[contest->second].variants.push_back(id);
  }
  const bool is_projected = changes_hardware(runner);
  if (is_projected) study.scenario.message.mutable_projection()->set_within_site(true);
  const bool draws_speeds = is_projected && study.message.replicates() > 1 &&
                            study.scenario.message.projection().unknown_work() == config::Projection::MEASURED &&
                            !study.scenario.message.projection().has_speed_draw();
  if (draws_speeds) runner.draw_speeds();
  runner.measure_with([](const Prepared& /*prepared*/) { return std::make_unique<WorkDoneMeter>(); });
  runner.run("Replaying");

  for (VariantId id = 0; id < count; ++id) sweep.comparisons.push_back(compare(runner, id));
  const auto some = std::ranges::find_if(sweep.comparisons, &Comparison::replays);
  if (some == sweep.comparisons.end()) runner.require(0);
  const std::string& key = study.message.compare();
  if (!some->figures.contains(key)) {
    std::vector<std::string> keys;
    for (const auto& [known, figure] : some->figures) keys.push_back(known);
    study.locations.explain([&] { FieldPath("compare").fail(unknown_name("metric", key, keys)); });
  }
  judge_sweep(runner, (*some)[key], sweep);
  add_lost_edits(study, *axes, sweep.findings);
  if (draws_speeds) sweep.findings.note(Finding::Code::kSpeedsDrawn);
  for (Sweep::Contest& contest : sweep.contests) choose_best(runner, sweep, contest);
  vary_demand(runner, sweep);
  return sweep;
}

}  // namespace tercel
