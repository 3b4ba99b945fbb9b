#include "sim/studies/unlike_variants.h"

#include <fmt/format.h>

#include "base/text.h"
#include "platforms/differences.h"
#include "sim/studies/evidence.h"

namespace tercel {
namespace {

/// What a variant's site has that decides whether it can be compared.
struct SiteTraits {
  config::Platform platform;
  std::vector<std::string> traces;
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
  return {scenario.platform(),
          {scenario.workload().trace().begin(), scenario.workload().trace().end()},
          on_gpus(scenario.platform())};
}

/// The site's own settings, or else those of its partitions, QOS and accounts.
std::string unmodelled_between(const SiteTraits& one, const SiteTraits& other) {
  constexpr size_t kMostNamed = 6;
  std::vector<std::string> settings;
  for (const Difference& difference : unmodelled_differences(other.platform, one.platform)) {
    const std::string owner = difference.field.empty() ? "" : std::string(split(difference.field, '.').back()) + ": ";
    for (const std::string& side : {difference.before, difference.after}) {
      if (!side.empty()) settings.push_back(owner + side);
    }
    if (owner.empty() || settings.size() >= kMostNamed) break;
  }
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
    for (const std::string& device : stand_ins_of(own.platform)) unlike.stand_ins.insert(device);
    if (id == baseline) continue;
    ++compared;
    if (!baselines.contains(baseline)) baselines[baseline] = traits_of(runner, baseline);
    const SiteTraits& other = baselines[baseline];
    if (const std::string settings = unmodelled_between(own, other); !settings.empty()) {
      unmodelled.try_emplace(settings, 1, settings).first->second.push_back(variant.name);
      unlike.incomparable.insert(id);
    }
    unlike.differ_in_gpus = unlike.differ_in_gpus || own.on_gpus != other.on_gpus;
    if (!other.platform.accounts().empty() && own.platform.accounts().empty() && own.traces == other.traces)
      without_accounts.push_back(variant.name);
  }
  const Severity severity = unlike.incomparable.size() == compared ? Severity::kStop : Severity::kWarning;
  for (const auto& [settings, names] : unmodelled) unlike.findings.add({kUnmodelledDifference, severity, {}, names});
  if (!without_accounts.empty()) unlike.findings.warn(kVariantsLackAccounts, {}, without_accounts);
  return unlike;
}

}  // namespace tercel
