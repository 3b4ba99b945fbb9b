#pragma once

#include "platforms/platform.pb.h"
#include "sim/accounting/usage.h"

namespace tercel {

/// For an hour of one core, one GiB and one GPU, by resource.
using UnitRates = std::array<double, kGpus + 1>;
/// By partition, and then by term of its form.
using TariffWeights = std::vector<std::vector<double>>;

/// Which weights each partition has in Slurm's `TRESBillingWeights`, and how they are put together.
class TariffForm {
 public:
  /// Slurm has one for the whole site, and the site keeps its own.
  enum class Rule { kSum, kLargest, kLargestPlusGpus };
  struct Slot {
    std::string name;
    /// kCores, kMemory or kGpus; -1 for anything else, such as a licence, which keeps today's weight.
    int resource = -1;
    double per = 1;
    /// Of a MIG slice, over the mean of its node's. For what is kept, today's weight.
    double size = 1;
    /// For GPUs: the first of the partition's node types that has them.
    int node_type = -1;
  };

  TariffForm(const config::Platform& description, const Platform& platform);

  [[nodiscard]] Rule rule() const { return rule_; }
  /// Those that the rule compares come first.
  [[nodiscard]] const std::vector<Slot>& slots(int partition) const { return slots_[partition]; }
  [[nodiscard]] bool is_compared(const Slot& slot) const;
  /// Partitions with several kinds of GPU, some of which have no GRES type.
  [[nodiscard]] const std::vector<std::string>& untyped_partitions() const { return untyped_; }

  /// The site's tariff with these weights in place of its rates. Weights of zero are left out.
  [[nodiscard]] config::Tariff tariff_with(const TariffWeights& weights) const;
  /// Every weight is 1.
  [[nodiscard]] config::Tariff blank_tariff() const;
  /// Requires a platform that was built with the blank tariff.
  void put(const TariffWeights& weights, Platform& platform) const;
  /// What the rule makes of these rates for an allocation.
  [[nodiscard]] double units_at(const UnitRates& rates, const Usage& usage) const;

 private:
  void add_gpus(const Platform& platform, const Partition& partition, std::vector<Slot>& slots);

  Rule rule_ = Rule::kSum;
  config::Tariff without_rates_;
  std::vector<std::string> partitions_;
  std::vector<std::vector<Slot>> slots_;
  std::vector<std::string> untyped_;
};

/// The indices of the node types that it has nodes of.
std::vector<int> node_types_in(const Platform& platform, const Partition& partition);

}  // namespace tercel
