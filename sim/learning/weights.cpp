#include "sim/learning/weights.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <set>

namespace tercel {
namespace {

enum Combination { kSum, kLargest, kLargestPlusGres };
using Amounts = std::vector<double>;
/// Cores, GiB and nodes come first, and then each GRES.
constexpr size_t kFirstGres = 3;
constexpr double kRounding = 1e-9;

struct Bill {
  Amounts amounts;
  double billing = 0;
  double jobs = 0;
};

/// The roundest number from `low` up to, but not including, `high`.
double roundest_in(double low, double high) {
  if (low <= kRounding) return 0;
  for (int power = 6; power > -7; --power) {
    for (const double part : {1.0, 0.5, 0.25, 0.125}) {
      const double step = part * std::pow(10, power);
      if (const double number = std::ceil(low / step - kRounding) * step; number < high - kRounding) return number;
    }
  }
  return low;
}

/// Of weights that bill as many jobs exactly, the shorter to write are the likelier. Few sites weigh nodes.
ptrdiff_t complexity_of(const Amounts& weights) {
  ptrdiff_t letters = weights[kFirstGres - 1] > 0 ? 6 : 0;
  for (const double weight : weights) letters += weight > 0 ? 2 + std::ssize(fmt::format("{:g}", weight)) : 0;
  return letters;
}

class WeightSearch {
 public:
  WeightSearch(const std::vector<Bill>& bills, Combination combination) : bills_(bills), combination_(combination) {}

  /// Slurm truncates each bill, which leaves no gradient to follow, so this climbs from many starts.
  [[nodiscard]] Amounts solve() const {
    Amounts best(bills_[0].amounts.size());
    const Amounts from_nothing = climbed(best);
    // Slurm's own default.
    best[0] = 1;
    if (merit_of(from_nothing) > merit_of(best)) best = from_nothing;
    for (unsigned used = 0; used < 1U << kFirstGres; ++used) {
      for (const double fraction : {0.0, 0.5}) {
        const Amounts fitted = least_squares(used, fraction);
        for (const double margin : {0.1, 0.03, 0.003}) {
          Amounts weights = fitted;
          for (double& weight : weights) weight = roundest_in(weight * (1 - margin), weight * (1 + margin));
          weights = climbed(weights);
          if (merit_of(weights) > merit_of(best)) best = weights;
        }
      }
    }
    return best;
  }

  [[nodiscard]] double exact_jobs(const Amounts& weights) const {
    double jobs = 0;
    for (const Bill& bill : bills_) {
      const auto [largest, sum] = parts_of(bill, weights);
      jobs += std::floor(largest + sum + kRounding) == bill.billing ? bill.jobs : 0;
    }
    return jobs;
  }

 private:
  [[nodiscard]] bool is_compared(size_t resource) const {
    return combination_ == kLargest || (combination_ == kLargestPlusGres && resource < kFirstGres);
  }

  [[nodiscard]] std::pair<double, double> parts_of(const Bill& bill, const Amounts& weights) const {
    double largest = 0;
    double sum = 0;
    for (size_t i = 0; i < weights.size(); ++i) {
      largest = std::max(largest, is_compared(i) ? weights[i] * bill.amounts[i] : 0);
      sum += is_compared(i) ? 0 : weights[i] * bill.amounts[i];
    }
    return {largest, sum};
  }

  [[nodiscard]] std::pair<double, ptrdiff_t> merit_of(const Amounts& weights) const {
    return {exact_jobs(weights), -complexity_of(weights)};
  }

  /// Of a sum of every GRES and of the other resources whose bits are in `used`, with no weight below zero.
  [[nodiscard]] Amounts least_squares(unsigned used, double lost_fraction) const {
    const size_t count = bills_[0].amounts.size();
    std::vector<Amounts> products(count, Amounts(count));
    Amounts targets(count);
    for (const Bill& bill : bills_) {
      for (size_t i = 0; i < count; ++i) {
        targets[i] += bill.amounts[i] * (bill.billing + lost_fraction);
        for (size_t j = 0; j < count; ++j) products[i][j] += bill.amounts[i] * bill.amounts[j];
      }
    }
    Amounts weights(count);
    for (size_t step = 0; step < 2000 * count; ++step) {
      const size_t i = step % count;
      if (products[i][i] == 0 || (i < kFirstGres && (used >> i & 1) == 0)) continue;
      const double explained = std::inner_product(weights.begin(), weights.end(), products[i].begin(), 0.0);
      weights[i] = std::max(0.0, weights[i] + (targets[i] - explained) / products[i][i]);
    }
    return weights;
  }

  /// The weight of one resource that, beside the others, bills most jobs exactly.
  [[nodiscard]] double best_weight(size_t resource, Amounts weights) const {
    weights[resource] = 0;
    std::map<double, double> changes;
    for (const Bill& bill : bills_) {
      const auto [largest, sum] = parts_of(bill, weights);
      const double amount = bill.amounts[resource];
      if (amount == 0 || largest + sum + kRounding >= bill.billing + 1) continue;
      const double missing = bill.billing - sum - (is_compared(resource) ? 0 : largest);
      changes[largest + sum + kRounding >= bill.billing ? 0 : missing / amount] += bill.jobs;
      changes[(missing + 1) / amount - kRounding] -= bill.jobs;
    }
    double best = 0;
    double most = 0;
    double jobs = 0;
    for (auto change = changes.begin(); change != changes.end(); ++change) {
      if ((jobs += change->second) > most)
        std::tie(most, best) = std::pair(jobs, roundest_in(change->first, std::next(change)->first));
    }
    return best;
  }

  [[nodiscard]] Amounts climbed(Amounts weights) const {
    for (size_t step = 0; step < 3 * weights.size(); ++step)
      weights[step % weights.size()] = best_weight(step % weights.size(), weights);
    return weights;
  }

  const std::vector<Bill>& bills_;
  Combination combination_;
};

/// A partition's latest allocations, by ask and billing. Earlier ones may have had other weights.
using Allocations = std::map<std::pair<uint32_t, double>, double>;

std::map<std::string, Allocations> latest_allocations(const Trace& log) {
  constexpr size_t kMost = 400;
  std::map<std::string, Allocations> by_partition;
  for (auto job = log.jobs.rbegin(); job != log.jobs.rend(); ++job) {
    const std::optional<double> billing = log.details_of(*job).billing;
    if (!billing || job->recorded_start == kNever) continue;
    Allocations& allocations = by_partition[log.names[log.ask_of(*job).partition]];
    if (allocations.size() < kMost) ++allocations[{job->ask, *billing}];
  }
  return by_partition;
}

/// The TRES that count these accelerators. Where they go by model, the kind itself is weighed only if some have none.
std::vector<std::string> tres_of(const AcceleratorAsk& some, bool goes_by_model) {
  std::vector<std::string> names{"GRES/" + some.kind};
  if (goes_by_model && !some.model.empty()) names.push_back(names[0] + ":" + some.model);
  return names;
}

SolvedWeights::OfPartition solve_partition(const Trace& log, Allocations allocations, Combination combination,
                                           bool goes_by_model) {
  const auto accelerators_of = [&](const auto& entry) -> const auto& {
    return log.accelerator_lists[log.asks[entry.first.first].accelerators];
  };
  // A job of several nodes without one model may have had several, in numbers that are not kept.
  std::erase_if(allocations, [&](const auto& entry) {
    return goes_by_model && log.asks[entry.first.first].nodes > 1 &&
           std::ranges::any_of(accelerators_of(entry), &std::string::empty, &AcceleratorAsk::model);
  });
  if (allocations.empty()) return {};
  std::set<std::string> gres;
  for (const auto& entry : allocations) {
    for (const AcceleratorAsk& some : accelerators_of(entry)) gres.insert(tres_of(some, goes_by_model).back());
  }
  std::vector<std::string> names{"CPU", "Mem", "Node"};
  names.insert(names.end(), gres.begin(), gres.end());
  std::vector<Bill> bills;
  SolvedWeights::OfPartition solved;
  for (const auto& entry : allocations) {
    const Ask& ask = log.asks[entry.first.first];
    Bill& bill = bills.emplace_back(
        Bill{{1.0 * ask.cores, ask.total_memory() / kMiBPerGiB, 1.0 * ask.nodes}, entry.first.second, entry.second});
    bill.amounts.resize(names.size());
    for (const AcceleratorAsk& some : accelerators_of(entry)) {
      for (const std::string& name : tres_of(some, goes_by_model)) {
        if (gres.contains(name)) bill.amounts[std::ranges::find(names, name) - names.begin()] += some.count;
      }
    }
    solved.jobs += bill.jobs;
  }
  const WeightSearch solver(bills, combination);
  const Amounts weights = solver.solve();
  for (size_t i = 0; i < names.size(); ++i) {
    if (weights[i] > 0)
      solved.text +=
          fmt::format("{}{}={:.9g}{}", solved.text.empty() ? "" : ",", names[i], weights[i], i == 1 ? "G" : "");
  }
  if (solved.text.empty()) solved.text = "CPU=0";
  solved.complexity = complexity_of(weights);
  solved.sizes = std::ssize(bills);
  solved.exact_share = solver.exact_jobs(weights) / solved.jobs;
  return solved;
}

}  // namespace

SolvedWeights solve_weights(const Trace& log) {
  constexpr std::array kFlags{"", "MAX_TRES", "MAX_TRES_GRES"};
  const std::map<std::string, Allocations> by_partition = latest_allocations(log);
  SolvedWeights best;
  double most_exact = -1;
  ptrdiff_t simplest = 0;
  for (const Combination combination : {kSum, kLargest, kLargestPlusGres}) {
    SolvedWeights solved{kFlags.at(combination)};
    double exact = 0;
    ptrdiff_t complexity = 0;
    for (const auto& [name, allocations] : by_partition) {
      SolvedWeights::OfPartition& its = solved.partitions[name] = solve_partition(log, allocations, combination, false);
      const SolvedWeights::OfPartition by_model = solve_partition(log, allocations, combination, true);
      if (by_model.exact_share > its.exact_share) its = by_model;
      exact += its.exact_share * static_cast<double>(allocations.size());
      complexity += its.complexity;
    }
    if (exact > most_exact + kRounding || (exact > most_exact - kRounding && complexity < simplest))
      std::tie(best, most_exact, simplest) = std::tuple(solved, exact, complexity);
  }
  return best;
}

}  // namespace tercel
