#pragma once

#include "base/error.h"
#include "base/text.h"
#include "platforms/platform.h"

namespace tercel {

namespace config {
class Device;
class Partition_Nodes;
class Platform;
class Preemptible;
class Series;
class Tariff;
}  // namespace config

/// These validate a description that has been completed, and throw FieldError.
Platform build_platform(const config::Platform& description, const FieldPath& path);
Device build_device(const config::Device& description, const FieldPath& path);

/// The steps of `build_platform`, in order.
void build_nodes(const config::Platform& description, const FieldPath& path, Platform& platform);
void build_partitions(const config::Platform& description, const FieldPath& path, Platform& platform);
void build_quotas(const config::Platform& description, const FieldPath& path, Platform& platform);
void build_availability(const config::Platform& description, const FieldPath& path, Platform& platform);
void build_accounts(const config::Platform& description, const FieldPath& path, Platform& platform);
void build_policy(const config::Platform& description, const FieldPath& path, Platform& platform);
void build_friction(const config::Platform& description, const FieldPath& path, Platform& platform);

// What those steps share.

/// A date, or a length of time from time zero.
Timestamp moment_at(const FieldPath& path, const std::string& text);

/// Of a description that has `from` and `until`.
template <class Description>
Dates dates_of(const Description& description, const FieldPath& path) {
  Dates dates;
  if (description.has_from()) dates.from = moment_at(path / "from", description.from());
  if (description.has_until()) dates.until = moment_at(path / "until", description.until());
  if (dates.from.clock == dates.until.clock && dates.until.since_zero <= dates.from.since_zero)
    (path / "until").fail("`until` must be later than `from`");
  return dates;
}

/// The first node of a range, and how many it has. Errors name `owner`.
std::pair<NodeId, size_t> nodes_of(const config::Partition_Nodes& range, const std::string& owner,
                                   const FieldPath& path, const Platform& platform);

/// The resource number of a kind of accelerator.
int accelerator_named(const std::string& kind, const FieldPath& path, const Platform& platform);

Preemptible build_preemptible(const config::Preemptible& description, const FieldPath& path);
Tariff build_tariff(const config::Tariff& description, const FieldPath& path, Platform& platform);
TimeSeries build_series(const config::Series& description, const FieldPath& path);
/// The index in `platform.measures` of what `name` means, which is added if need be.
int measure_named(const std::string& name, const FieldPath& path, Platform& platform);

/// Marks the chosen names among the known items; all of them if none is chosen.
template <class Names, class Items>
std::vector<bool> mask_of(const Names& chosen, const Items& known, std::string_view what, const FieldPath& path) {
  std::vector<bool> mask(known.size(), chosen.empty());
  for (const std::string& name : chosen) mask[path.blame([&] { return index_named(known, name, what); })] = true;
  return mask;
}

template <class Names>
std::vector<std::string> in_lower_case(const Names& names) {
  std::vector<std::string> lowered(names.size());
  std::ranges::transform(names, lowered.begin(), lower);
  return lowered;
}

}  // namespace tercel
