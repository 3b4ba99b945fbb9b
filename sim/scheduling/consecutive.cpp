#include "sim/scheduling/consecutive.h"

#include <map>
#include "platforms/hardware_graph.h"

namespace tercel {

Consecutive::Consecutive(const Platform& platform) : platform_(platform) {
  std::map<uint32_t, NodeSet> by_weight;
  for (const NodeType& type : platform.node_types)
    by_weight.try_emplace(type.weight, platform.node_count()).first->second.set_range(type.first, type.count);
  for (auto& [weight, nodes] : by_weight) by_weight_.push_back(std::move(nodes));
}

void Consecutive::put_least_loaded_first() const {
  std::ranges::stable_sort(candidates_, std::greater(), [&](const Candidate& one) {
    return 1.0 * one.cores / platform_.type_of(one.node).capacity[kCores];
  });
}

void Consecutive::find_runs() const {
  // Slurm heeds only the switches that it is told of.
  const bool goes_by_leaf = !platform_.fabric.leaves.empty();
  const auto leaf_of = [&](const Candidate& one) { return platform_.graph->leaf_of(one.node); };
  if (goes_by_leaf) std::ranges::stable_sort(candidates_, {}, leaf_of);
  runs_.clear();
  for (size_t i = 0; i < candidates_.size(); ++i) {
    const Candidate& next = candidates_[i];
    if (i == 0 ||
        (goes_by_leaf ? leaf_of(candidates_[i - 1]) != leaf_of(next) : candidates_[i - 1].node + 1 != next.node))
      runs_.push_back({i, 0, 0});
    ++runs_.back().size;
    runs_.back().cores += next.cores;
  }
}

std::vector<UnequalPart> Consecutive::split(const NodePool& pool, const Shape& shape, const NodeSet& allowed) const {
  std::vector<UnequalPart> parts;
  int units = shape.split.units;
  const auto nodes_missing = [&] { return std::max(0, shape.split.fewest_nodes - static_cast<int>(parts.size())); };
  const auto fill = [&](std::span<const Candidate> members) {
    for (auto member = members.begin(); member != members.end() && units > 0; ++member) {
      const int room = pool.free(member->node).room_for(shape.split.unit);
      parts.push_back({member->node, std::min(room, units - std::max(0, nodes_missing() - 1))});
      units -= parts.back().units;
    }
  };
  for (const NodeSet& of_weight : by_weight_) {
    of_one_weight_.assign_common(allowed, of_weight);
    candidates_.clear();
    of_one_weight_.for_each([&](NodeId node) {
      candidates_.push_back({node, pool.free(node).room_for(shape.split.unit) * shape.split.unit[kCores]});
    });
    if (takes_least_loaded(shape)) {
      put_least_loaded_first();
      fill(candidates_);
      continue;
    }
    for (find_runs(); units > 0 && !runs_.empty();) {
      const int cores = units * shape.split.unit[kCores];
      const auto best = std::ranges::min_element(runs_, {}, [&](const Run& run) {
        return run.cores >= cores && std::cmp_greater_equal(run.size, nodes_missing()) ? std::pair(0, run.cores)
                                                                                       : std::pair(1, -run.cores);
      });
      const auto members = std::span(candidates_).subspan(best->first, best->size);
      const auto tightest = std::ranges::min_element(
          members, {}, [&](const Candidate& one) { return std::pair(one.cores < cores, one.cores); });
      fill(nodes_missing() <= 1 && tightest->cores >= cores ? std::span(tightest, 1) : members);
      runs_.erase(best);
    }
  }
  return parts;
}

void Consecutive::choose(size_t count, std::vector<NodeId>& chosen) const {
  find_runs();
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
