#include "sim/studies/unlike_variants.h"

#include <fmt/format.h>

#include "platforms/build.h"
#include "sim/studies/evidence.h"

namespace tercel {
namespace {

/// What a variant's site has that decides whether it can be compared.
struct SiteTraits {
  std::set<std::string> unmodelled;
  std::set<std::string> unmodelled_in_partitions;
  std::vector<std::string> stand_ins;
  std::vector<std::string> traces;
  bool has_accounts = false;
  /// All that it says of GPUs.
  std::string on_gpus;
};

std::string on_gpus(const config::Platform& platform) {
  std::string text;
  const auto add_those_that_name = [&](const auto& messages, std::string_view word) {
    for (const auto& message : messages)
      text += message.ShortDebugString().find(word) != std::string::npos ? message.ShortDebugString() : "";
  };
  add_those_that_name(platform.node_types(), "accelerators");
  add_those_that_name(platform.limits(), "gpu");
  add_those_that_name(platform.tariff().rates(), "gpu");
  return text;
}

SiteTraits traits_of(const Runner& runner, VariantId id) {
  const config::Scenario scenario = runner.scenario_of(runner.variants()[id]).message;
  const Platform platform = build_platform(scenario.platform(), FieldPath("platform"));
  const auto& in_partitions = scenario.platform().imported().unmodelled_in_partitions();
  return {{platform.unmodelled.begin(), platform.unmodelled.end()},
          {in_partitions.begin(), in_partitions.end()},
          stand_ins_of(scenario.platform()),
          {scenario.workload().trace().begin(), scenario.workload().trace().end()},
          !scenario.platform().accounts().empty(),
          on_gpus(scenario.platform())};
}

std::string unmodelled_between(const SiteTraits& one, const SiteTraits& other) {
  std::vector<std::string> settings;
  std::ranges::set_symmetric_difference(one.unmodelled, other.unmodelled, std::back_inserter(settings));
  // A manifest of release 0.1 does not say which partitions have them.
  if (settings.empty() && !one.unmodelled_in_partitions.empty() && !other.unmodelled_in_partitions.empty())
    std::ranges::set_symmetric_difference(one.unmodelled_in_partitions, other.unmodelled_in_partitions,
                                          std::back_inserter(settings));
  return fmt::format("{}", fmt::join(settings, "; "));
}

}  // namespace

UnlikeVariants find_unlike_variants(const Runner& runner) {
  using enum Finding::Code;
  UnlikeVariants unlike;
  std::map<VariantId, SiteTraits> baselines;
  // By the settings: those, and then the variants.
  std::map<std::string, std::vector<std::string>> unmodelled;
  std::vector<std::string> without_accounts;
  size_t compared = 0;
  for (VariantId id = 0; id < runner.variants().size(); ++id) {
    const Variant& variant = runner.variants()[id];
    const VariantId baseline = variant.baseline.value_or(id);
    if (!variant.error.empty() || !runner.variants()[baseline].error.empty()) continue;
    const SiteTraits own = traits_of(runner, id);
    unlike.stand_ins.insert(own.stand_ins.begin(), own.stand_ins.end());
    if (id == baseline) continue;
    ++compared;
    if (!baselines.contains(baseline)) baselines[baseline] = traits_of(runner, baseline);
    const SiteTraits& other = baselines[baseline];
    if (const std::string settings = unmodelled_between(own, other); !settings.empty()) {
      unmodelled.try_emplace(settings, 1, settings).first->second.push_back(variant.name);
      unlike.unknowable.insert(id);
    }
    unlike.differ_in_gpus = unlike.differ_in_gpus || own.on_gpus != other.on_gpus;
    if (other.has_accounts && !own.has_accounts && own.traces == other.traces) without_accounts.push_back(variant.name);
  }
  const Severity severity = unlike.unknowable.size() == compared ? Severity::kStop : Severity::kWarning;
  for (const auto& [settings, names] : unmodelled) unlike.findings.add({kUnmodelledDifference, severity, {}, names});
  if (!without_accounts.empty()) unlike.findings.warn(kVariantsLackAccounts, {}, without_accounts);
  return unlike;
}

}  // namespace tercel
