#include "sim/projection/advice.h"

#include "models/offload.h"
#include "sim/accounting/tariff.h"
#include "sim/projection/admission.h"

namespace tercel {
namespace {

/// Charges within a fifth of each other decide nothing.
constexpr double kCloseCall = 1.2;
constexpr double kMemoryMargin = 1.25;
constexpr double kTimeMargin = 1.1;

class Adviser {
 public:
  Adviser(const Question& question, const Platform& platform, const Models& models)
      : question_(question), platform_(platform), models_(models), admission_(platform, {}, scratch_) {
    // The default partitions are tried first, so they win ties.
    partitions_ = platform.default_partitions;
    for (int i = 0; i < std::ssize(platform.partitions); ++i) {
      if (std::ranges::count(partitions_, i) == 0) partitions_.push_back(i);
    }
  }

  Advice run() {
    const auto& types = platform_.node_types;
    for (const NodeType& type : types) {
      const auto is_alike = [&](const NodeType& other) { return has_same_hardware(type, other); };
      if (&*std::ranges::find_if(types, is_alike) != &type) continue;
      if (type.accelerators.empty() || !has_cpu_nodes(platform_)) add_sizes(type, nullptr);
      for (const Accelerators& group : type.accelerators) add_sizes(type, &group);
    }
    choose();
    compare();
    return std::move(advice_);
  }

 private:
  [[nodiscard]] Hardware whole_node(const Hardware& like) const {
    return {like.type, &platform_.fabric, like.accelerators, 1,
            1.0 * (like.accelerators != nullptr ? like.accelerators->count : like.type->capacity[kCores])};
  }

  void add_sizes(const NodeType& type, const Accelerators* group) {
    const Hardware node = whole_node({.type = &type, .accelerators = group});
    double least_charge = kUnlimited;
    std::string obstacle = "no partition admits it";
    const double smallest = group != nullptr ? 1 : std::ceil(node.amount / 4);
    for (double amount = smallest; amount <= node.amount * static_cast<double>(platform_.node_count());
         amount = amount < node.amount ? std::min(2 * amount, node.amount) : 2 * amount) {
      const Hardware hardware{&type, &platform_.fabric, group, static_cast<int>(std::ceil(amount / node.amount)),
                              amount};
      const Prediction prediction = models_.predict(*question_.app, question_.problem, hardware);
      if (!prediction.is_feasible() && hardware.nodes <= type.count) obstacle = prediction.obstacle;
      const auto candidate = prediction.is_feasible() ? cheapest_partition(hardware, prediction) : std::nullopt;
      if (!candidate) continue;
      least_charge = std::min(least_charge, candidate->quote.charge);
      advice_.candidates.push_back(*candidate);
      if (candidate->quote.charge > 2 * least_charge && !candidate->is_past_limit && question_.goal != Goal::kTime)
        break;
    }
    if (least_charge == kUnlimited) advice_.obstacles.push_back(node.device().name + ": " + obstacle);
  }

  [[nodiscard]] Demand demand_for(const Hardware& hardware, double footprint) const {
    Demand demand{.nodes = hardware.nodes, .hardware = {hardware.type}};
    demand.amounts[hardware.accelerators != nullptr ? hardware.accelerators->resource : kCores] = hardware.amount;
    if (hardware.accelerators == nullptr) {
      demand.memory_scope = MemoryScope::kJob;
      demand.amounts[kMemory] = std::min(kMiBPerGiB * std::ceil(kMemoryMargin * footprint / kBytesPerGiB),
                                         1.0 * hardware.nodes * hardware.type->capacity[kMemory]);
    }
    return demand;
  }

  std::optional<Candidate> cheapest_partition(const Hardware& hardware, const Prediction& prediction) {
    const double seconds = question_.anchor * (prediction.setup_seconds + question_.steps * prediction.seconds);
    const auto length = [](double value) { return from_seconds(std::min(value, in_seconds(kForever) / 2)); };
    const double spread = question_.anchor != 1 && prediction.ratio_basis ? prediction.ratio_spread : prediction.spread;
    const Duration wanted = length(60 * std::ceil(kTimeMargin * seconds * std::exp(spread) / 60));
    std::optional<Candidate> best;
    const auto order = [&](const Candidate& c) {
      return std::tuple(c.is_past_limit, static_cast<float>(c.quote.charge), wanted - c.limit);
    };
    for (const int partition : partitions_) {
      const DraftOption draft = admission_.draft_for(demand_for(hardware, prediction.footprint), partition);
      if (!draft.shape.value) continue;
      const Shape& shape = admission_.shape(*draft.shape.value);
      const bool wastes_nodes = shape.whole_nodes && hardware.amount < whole_node(hardware).amount;
      if (wastes_nodes || admission_.passes_a_common_limit(*draft.shape.value)) continue;
      std::vector<NodeId> nodes;
      shape.eligible.any_of([&](NodeId node) { return nodes.push_back(node), std::ssize(nodes) == shape.nodes; });
      const double joules = prediction.watts * seconds;
      const Duration max_time = platform_.partitions[partition].max_time;
      // Replays count milliseconds, so the charge of a shorter run is scaled down from that of one second.
      const double charged = std::max(seconds, 1.0);
      const double charge =
          seconds / charged *
          charge_for(platform_, usage_of(platform_, shape, nodes), {length(charged), joules * charged / seconds});
      const Candidate candidate{hardware,
                                shape,
                                prediction,
                                {seconds, charge, joules},
                                std::min(wanted, max_time),
                                length(seconds) > max_time};
      if (!best || order(candidate) < order(*best)) best = candidate;
    }
    return best;
  }

  void choose() {
    const auto& candidates = advice_.candidates;
    const bool any_in_time = !std::ranges::all_of(candidates, &Candidate::is_past_limit);
    std::vector<Quote> quotes;
    quotes.reserve(candidates.size());
    for (const Candidate& candidate : candidates) {
      quotes.push_back(any_in_time && candidate.is_past_limit ? Quote{kUnlimited, kUnlimited, kUnlimited}
                                                              : candidate.quote);
    }
    if (!quotes.empty()) advice_.choice = best_of(quotes, question_.goal);
  }

  [[nodiscard]] double hourly_price(const Candidate& like) const {
    const Hardware node = whole_node(like.hardware);
    const auto type = static_cast<int>(node.type - platform_.node_types.data());
    const Usage usage = usage_of_part(like.shape.partition, type, totals_of(node.type->capacity, 1));
    return charge_for(platform_, usage,
                      {std::chrono::hours(1), like.prediction.watts * node.amount / like.hardware.amount * 3600});
  }

  void compare() {
    const Candidate* cpu = nullptr;
    const Candidate* accelerator = nullptr;
    for (const Candidate& candidate : advice_.candidates) {
      const Candidate*& cheapest = candidate.hardware.accelerators != nullptr ? accelerator : cpu;
      if (cheapest == nullptr || candidate.quote.charge < cheapest->quote.charge) cheapest = &candidate;
    }
    if (cpu == nullptr || accelerator == nullptr || cpu->quote.charge == 0) return;

    const double ratio = accelerator->quote.charge / cpu->quote.charge;
    using enum AgainstCpu::Verdict;
    AgainstCpu& comparison =
        advice_.comparison.emplace(AgainstCpu{.verdict = ratio > kCloseCall       ? kCpu
                                                         : ratio * kCloseCall < 1 ? kAccelerator
                                                                                  : kMarginal,
                                              .charge_ratio = ratio,
                                              .basis = basis_of_ratio(cpu->prediction, accelerator->prediction),
                                              .spread = spread_of_ratio(cpu->prediction, accelerator->prediction),
                                              .cheapest = accelerator->hardware,
                                              .accelerator = whole_node(accelerator->hardware),
                                              .node_price_ratio = hourly_price(*accelerator) / hourly_price(*cpu)});
    const auto speedup_at = [&](double size) -> std::optional<double> {
      Problem problem = question_.problem;
      problem.size = size;
      const Prediction there = models_.predict(*question_.app, problem, comparison.accelerator);
      if (!there.is_feasible()) return std::nullopt;
      // More CPU nodes would hold what one cannot, at about the same charge.
      return models_.predict(*question_.app, problem, whole_node(cpu->hardware)).seconds / there.seconds;
    };
    comparison.node_speedup = speedup_at(question_.problem.size);
    const auto size = break_even(1, 1e15, [&](double at) { return speedup_at(at) > comparison.node_price_ratio; });
    if (size) comparison.break_even = *size / comparison.accelerator.amount;
  }

  const Question& question_;
  const Platform& platform_;
  const Models& models_;
  Jobs scratch_;
  Admission admission_;
  std::vector<int> partitions_;
  Advice advice_;
};

}  // namespace

Advice advise(const Question& question, const Platform& platform, const Models& models) {
  return Adviser(question, platform, models).run();
}

}  // namespace tercel
