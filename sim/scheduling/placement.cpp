#include "sim/scheduling/placement.h"

#include <map>

#include "platforms/hardware_graph.h"
#include "sim/scheduling/consecutive.h"

namespace tercel {
namespace {

/// Takes the nodes on which `Score` of what would be left is least.
template <class Score>
class LeastLeft : public Placement {
 public:
  LeastLeft(const Platform& platform, Score score) : platform_(platform), score_(score) {}

  [[nodiscard]] bool judges_nodes_alone() const override { return true; }

  void pick(const NodePool& pool, const Shape& shape, const NodeSet& allowed, size_t count,
            std::vector<NodeId>& chosen) const override {
    scored_.clear();
    allowed.for_each([&](NodeId node) {
      scored_.emplace_back(score_(pool.free(node) - pool.held(shape, node), platform_.type_of(node).capacity), node);
    });
    const auto best_end = scored_.begin() + static_cast<ptrdiff_t>(std::min(count, scored_.size()));
    std::partial_sort(scored_.begin(), best_end, scored_.end());
    for (auto entry = scored_.begin(); entry != best_end; ++entry) chosen.push_back(entry->second);
  }

 private:
  const Platform& platform_;
  Score score_;
  mutable std::vector<std::pair<double, NodeId>> scored_;
};

double share_left(const Resources& left, const Resources& capacity, int resource) {
  return capacity[resource] > 0 ? 1.0 * left[resource] / capacity[resource] : 0;
}

double room_left(const Resources& left, const Resources& capacity) {
  double total = 0;
  for (int i = 0; i < kResourceCount; ++i) total += share_left(left, capacity, i);
  return total;
}

/// Accelerators left without their share of cores and memory count most; then those left at all, so whole nodes stay
/// whole.
double fragmentation(const Resources& left, const Resources& capacity) {
  const double fed = std::min(share_left(left, capacity, kCores), share_left(left, capacity, kMemory));
  double total = 0;
  for (int i = kFirstAccelerator; i < kResourceCount; ++i) {
    total += (left[i] + 1000 * std::max(0.0, left[i] - fed * capacity[i])) / kSharesPerDevice;
  }
  return total;
}

/// The fullest switch that has enough, or else the emptiest ones until one does.
class FewestSwitches : public Placement {
 public:
  explicit FewestSwitches(const Platform& platform) : platform_(platform) {}

  void pick(const NodePool& /*pool*/, const Shape& /*shape*/, const NodeSet& allowed, size_t count,
            std::vector<NodeId>& chosen) const override {
    std::map<NodeId, std::vector<NodeId>> by_switch;
    allowed.for_each([&](NodeId node) { by_switch[platform_.graph->leaf_of(node)].push_back(node); });
    while (count > 0 && !by_switch.empty()) {
      const auto best = std::ranges::min_element(by_switch, {}, [&](const auto& entry) {
        const size_t size = entry.second.size();
        return size >= count ? std::pair(0, size) : std::pair(1, count - size);
      });
      const size_t taken = std::min(count, best->second.size());
      chosen.insert(chosen.end(), best->second.begin(), best->second.begin() + static_cast<ptrdiff_t>(taken));
      count -= taken;
      by_switch.erase(best);
    }
  }

 private:
  const Platform& platform_;
};

/// What a site asks of any placement: nodes that are on come first, and some partitions spread their jobs out.
class UnderSiteRules : public Placement {
 public:
  UnderSiteRules(const Platform& platform, std::unique_ptr<Placement> own)
      : platform_(platform), own_(std::move(own)), least_loaded_(platform) {}

  void pick(const NodePool& pool, const Shape& shape, const NodeSet& allowed, size_t count,
            std::vector<NodeId>& chosen) const override {
    const Placement& placement =
        platform_.partitions[shape.partition].takes_least_loaded ? static_cast<const Placement&>(least_loaded_) : *own_;
    const size_t enough = chosen.size() + count;
    placement.pick(pool, shape, (some_ = allowed) -= pool.asleep(), count, chosen);
    if (chosen.size() < enough)
      placement.pick(pool, shape, (some_ = allowed) &= pool.asleep(), enough - chosen.size(), chosen);
  }

 private:
  const Platform& platform_;
  std::unique_ptr<Placement> own_;
  Consecutive least_loaded_;
  mutable NodeSet some_;
};

std::unique_ptr<Placement> own_placement(const Platform& platform) {
  using enum SchedulerSettings::Placement;
  using Scored = LeastLeft<double (*)(const Resources&, const Resources&)>;
  switch (platform.scheduler.placement) {
    case kBestFit:
      return std::make_unique<Scored>(platform, room_left);
    case kLeastFragmentation:
      return std::make_unique<Scored>(platform, fragmentation);
    case kFewestSwitches:
      return std::make_unique<FewestSwitches>(platform);
    case kConsecutive:
      return std::make_unique<Consecutive>(platform);
    default:
      return std::make_unique<FirstFit>();
  }
}

}  // namespace

std::unique_ptr<Placement> make_placement(const Platform& platform) {
  const bool has_rules =
      !platform.power_saving.empty() || std::ranges::any_of(platform.partitions, &Partition::takes_least_loaded);
  return has_rules ? std::make_unique<UnderSiteRules>(platform, own_placement(platform)) : own_placement(platform);
}

}  // namespace tercel
