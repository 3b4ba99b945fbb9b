#include "sim/scheduling/consecutive.h"

#include <map>

namespace tercel {

Consecutive::Consecutive(const Platform& platform) : leaves_(platform.fabric.leaves) {
  std::map<uint32_t, NodeSet> by_weight;
  for (const NodeType& type : platform.node_types)
    by_weight.try_emplace(type.weight, platform.node_count()).first->second.set_range(type.first, type.count);
  for (auto& [weight, nodes] : by_weight) by_weight_.push_back(std::move(nodes));
}

void Consecutive::choose(size_t count, std::vector<NodeId>& chosen) const {
  if (!leaves_.empty())
    std::ranges::stable_sort(candidates_, {}, [&](const Candidate& one) { return leaves_[one.node]; });
  runs_.clear();
  for (size_t i = 0; i < candidates_.size(); ++i) {
    const NodeId node = candidates_[i].node;
    if (i == 0 ||
        (leaves_.empty() ? candidates_[i - 1].node + 1 != node : leaves_[candidates_[i - 1].node] != leaves_[node]))
      runs_.push_back({i, 0, 0});
    ++runs_.back().size;
    runs_.back().cores += candidates_[i].cores;
  }
  while (count > 0) {
    const auto best = std::ranges::min_element(runs_, {}, [&](const Run& run) {
      return run.size >= count ? std::pair(0, run.cores) : std::pair(1, -run.cores);
    });
    const auto members = std::span(candidates_).subspan(best->first, best->size);
    if (count == 1) return chosen.push_back(std::ranges::min_element(members, {}, &Candidate::cores)->node);
    for (const Candidate& member : members.first(std::min(count, members.size()))) chosen.push_back(member.node);
    count -= std::min(count, members.size());
    runs_.erase(best);
  }
}

}  // namespace tercel
