#include <map>

#include "base/text.h"
#include "platforms/build.h"

namespace tercel {
namespace {

/// By node type.
using Amounts = std::map<size_t, int32_t>;

/// Gives the amounts the first slot that is free on all those types, so that quotas which never meet on a node share
/// one. Returns -1 if there is none.
int add_quota(const Amounts& amounts, Platform& platform) {
  for (int slot = kResourceCount; slot < kSlotCount; ++slot) {
    const auto has_it = [&](const auto& entry) { return platform.node_types[entry.first].capacity[slot] > 0; };
    if (std::ranges::any_of(amounts, has_it)) continue;
    for (const auto& [type, amount] : amounts) platform.node_types[type].capacity[slot] = amount;
    return slot;
  }
  return -1;
}

void add_model_quota(int resource, const std::string& model, Platform& platform) {
  Amounts amounts;
  for (size_t i = 0; i < platform.node_types.size(); ++i) {
    const Accelerators* group = platform.node_types[i].accelerators_of(resource);
    if (group == nullptr || !(platform.node_types[i].stands_in || group->answers_to(model))) continue;
    const size_t index = std::ranges::find(group->gres_types, model) - group->gres_types.begin();
    amounts[i] = kSharesPerDevice *
                 static_cast<int32_t>(group->mixes(model) ? std::min<int64_t>(group->gres_counts[index], group->count)
                                                          : group->count);
  }
  if ((platform.model_quotas[{resource, model}] = add_quota(amounts, platform)) < 0)
    platform.unmodelled.push_back("how many of " + in_quotes(model) + " a node has: any of its devices serves");
}

void add_core_quota(Partition& partition, Platform& platform) {
  Amounts amounts;
  for (size_t i = 0; i < platform.node_types.size(); ++i) {
    if (platform.node_types[i].has_node_in(partition.nodes)) amounts[i] = partition.max_cores_per_node;
  }
  if ((partition.core_quota = add_quota(amounts, platform)) < 0)
    platform.unmodelled.push_back("the most cores that the jobs of " + in_quotes(partition.name) + " hold together");
}

}  // namespace

void build_quotas(const config::Platform& /*description*/, const FieldPath& /*path*/, Platform& platform) {
  for (const NodeType& type : platform.node_types) {
    for (const Accelerators& group : type.accelerators) {
      for (const std::string& model : group.gres_types) {
        if (group.mixes(model) && !platform.model_quotas.contains({group.resource, model}))
          add_model_quota(group.resource, model, platform);
      }
    }
  }
  for (Partition& partition : platform.partitions) {
    if (partition.max_cores_per_node != INT32_MAX) add_core_quota(partition, platform);
  }
}

}  // namespace tercel
