#include "sim/projection/terms.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "sim/projection/features.h"

namespace tercel {
namespace {

void read_qos(const Platform& platform, const std::string& name, Terms& terms, std::vector<std::string>& assumptions) {
  terms.qos_name = lower(name);
  const auto found = std::ranges::find(platform.qos, terms.qos_name, [](const Qos& qos) { return lower(qos.name); });
  if (found != platform.qos.end()) {
    terms.qos = static_cast<int>(found - platform.qos.begin());
  } else if (name.empty() && platform.tariff.is_slurms() && !platform.tariff.multipliers.empty()) {
    assumptions.push_back("named no QOS, and so had " + in_quotes(platform.qos[0].name));
  } else if (!name.empty() && (platform.qos.size() > 1 || platform.tariff.is_slurms())) {
    assumptions.push_back(fmt::format("taken to be of QOS {} ({})", in_quotes(platform.qos[0].name),
                                      unknown_name("QOS", name, names_of(platform.qos))));
  }
}

void read_counted(const Platform& platform, std::string_view list, Terms& terms,
                  std::vector<std::string>& assumptions) {
  for (const std::string_view item : split(list, ',')) {
    const std::string_view name = item.substr(0, item.find('='));
    terms.states_models = terms.states_models || name.starts_with("gres/gpu:") || name.starts_with("gres/fpga:");
    const auto found = std::ranges::find(platform.counted, name);
    if (found == platform.counted.end()) {
      if (name.starts_with("license/"))
        assumptions.push_back(fmt::format("asked for {}, which the site does not limit or bill", in_quotes(name)));
      continue;
    }
    const std::string_view amount = item.substr(name.size() + 1);
    terms.counted.resize(platform.counted.size());
    // sacct shortens 2048 to 2K. Reading that as memory gives MiB.
    terms.counted[found - platform.counted.begin()] =
        to_number(amount) ? *to_number(amount) : std::ldexp(parse_mebibytes(amount), 20);
  }
}

/// Where a node has several types, or shards, only the job can tell which it is billed for.
void state_models(const Platform& platform, const std::vector<AcceleratorAsk>& asks, Terms& terms) {
  for (const AcceleratorAsk& ask : asks) {
    const auto mixes_it = [&](const NodeType& type) {
      const Accelerators* group = type.accelerators_of(platform.resource_of(ask.kind));
      return group != nullptr && group->mixes(ask.model);
    };
    const bool is_shards = ask.kind == "shard";
    if (!is_shards && std::ranges::none_of(platform.node_types, mixes_it)) continue;
    terms.states_models = terms.states_models || !is_shards;
    terms.counted.resize(platform.counted.size());
    const auto found = std::ranges::find(platform.counted, "gres/" + ask.kind + (is_shards ? "" : ":" + ask.model));
    if (found != platform.counted.end()) terms.counted[found - platform.counted.begin()] = ask.count;
  }
}

}  // namespace

Terms terms_of(const Platform& platform, const Trace& trace, const Ask& ask, bool is_replay,
               std::vector<std::string>& assumptions) {
  Terms terms{.names_reservation = ask.reservation != kNoName};
  read_qos(platform, trace.names[ask.qos], terms, assumptions);
  if (ask.counted != kNoName) read_counted(platform, trace.names[ask.counted], terms, assumptions);
  if (ask.wording != Wording::kAllocation) state_models(platform, trace.accelerator_lists[ask.accelerators], terms);
  if (!is_replay || platform.is_pool) return terms;
  if (ask.reservation != kNoName) {
    const auto found =
        std::ranges::find(platform.reservations, trace.names[ask.reservation], &AdvanceReservation::known_as);
    if (found != platform.reservations.end()) terms.reservation = found->first_of_name;
    if (terms.reservation < 0)
      assumptions.emplace_back("named a reservation that is not described, and queued like any other");
  }
  if (ask.features == kNoName) return terms;
  const Constraint constraint = constraint_of(platform, trace.names[ask.features]);
  if (!constraint.unknown.empty())
    assumptions.push_back(
        fmt::format("asked for feature {}, which no node has, and ran without it", in_quotes(constraint.unknown)));
  if (constraint.is_simplified)
    assumptions.emplace_back("had a constraint with [ ] or *, and may have had nodes with any of its features");
  return terms;
}

}  // namespace tercel
