#include "sim/studies/tariff/partition_fit.h"

#include <unsupported/Eigen/NonLinearOptimization>
#include <unsupported/Eigen/NumericalDiff>

namespace tercel {
namespace {

/// As Eigen's solver wants them.
struct Residuals {
  using Scalar = double;
  using InputType = Eigen::VectorXd;
  using ValueType = Eigen::VectorXd;
  using JacobianType = Eigen::MatrixXd;
  enum { InputsAtCompileTime = Eigen::Dynamic, ValuesAtCompileTime = Eigen::Dynamic };

  std::function<std::vector<double>(const Eigen::VectorXd&)> at;
  int count = 0;

  [[nodiscard]] int values() const { return count; }
  int operator()(const Eigen::VectorXd& unknowns, Eigen::VectorXd& residuals) const {
    residuals = Eigen::Map<const Eigen::VectorXd>(at(unknowns).data(), count);
    return 0;
  }
};

}  // namespace

PartitionFit::PartitionFit(int partition, const TariffForm& form, const BilledHistory& history, const Platform& blank)
    : form_(form), slots_(form.slots(partition)) {
  constexpr size_t kMostShapes = 300;
  const std::vector<int> types = node_types_in(blank, blank.partitions[partition]);
  std::ranges::copy_if(types, std::back_inserter(host_types_),
                       [&](int type) { return blank.node_types[type].capacity[kGpus] == 0; });
  if (host_types_.empty()) host_types_ = types;
  std::map<int, std::vector<FittedShape>> by_class;
  for (const BilledHistory::JobShape& shape : history.shapes) {
    const auto is_here = [&](const Usage::Part& part) { return std::ranges::count(types, part.node_type) > 0; };
    const double hours = shape.hours * node_share(blank, shape.usage.parts[0]);
    if (std::ranges::all_of(shape.usage.parts, is_here))
      by_class[shape.price_class].push_back({&shape, std::max(hours, 1e-9)});
  }
  for (auto& [price_class, shapes] : by_class) {
    std::ranges::stable_sort(shapes, std::greater(), &FittedShape::share);
    shapes.resize(std::min(shapes.size(), kMostShapes));
    double all = 0;
    for (const FittedShape& shape : shapes) all += shape.share;
    for (FittedShape& shape : shapes) {
      shape.share /= all;
      Usage usage = shape.shape->usage;
      usage.partition = partition;
      const std::vector<ChargeItem> items = itemise(blank, usage, {});
      for (const ChargeItem::Line& line : items.at(0).lines) shape.amounts.push_back(line.amount / line.term->per);
    }
    shapes_.push_back(std::move(shapes));
  }
}

/// Cores and memory cost what they do on the cheapest nodes, which leaves the rest of a price to the GPUs.
std::vector<double> PartitionFit::natural_weights(const std::vector<UnitRates>& rates) const {
  std::vector<double> weights;
  for (const TariffForm::Slot& slot : slots_) {
    const auto rate_on = [&](int type) { return rates[type].at(slot.resource); };
    weights.push_back(slot.resource < 0        ? 0
                      : slot.resource == kGpus ? slot.size * rate_on(slot.node_type)
                                               : rate_on(std::ranges::min(host_types_, {}, rate_on)));
  }
  return weights;
}

double PartitionFit::units_of(const FittedShape& shape, const std::vector<double>& weights) const {
  double largest = 0;
  double sum = 0;
  for (size_t i = 0; i < slots_.size(); ++i) {
    const double units = weights[i] * shape.amounts[i];
    if (form_.is_compared(slots_[i])) {
      largest = std::max(largest, units);
    } else {
      sum += units;
    }
  }
  return largest + sum;
}

std::vector<double> PartitionFit::weights_for(const std::vector<UnitRates>& rates) const {
  // What a miss counts for, against one of the same share in every job's bill.
  constexpr double kOfTotal = 30;
  constexpr double kOfHostWeight = 1;
  constexpr double kOfGpuWeight = 0.01;
  const std::vector<double> natural = natural_weights(rates);
  // Each unknown is 1 more than the logarithm of a factor on the natural weights. A node's slices share one.
  std::vector<int> unknown_of;
  std::vector<double> stiffness;
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (i == 0 || slots_[i].resource != kGpus || slots_[i].node_type != slots_[i - 1].node_type)
      stiffness.push_back(slots_[i].resource == kGpus ? kOfGpuWeight : kOfHostWeight);
    unknown_of.push_back(static_cast<int>(stiffness.size()) - 1);
  }
  const auto weights_at = [&](const Eigen::VectorXd& unknowns) {
    std::vector<double> weights = natural;
    for (size_t i = 0; i < weights.size(); ++i)
      weights[i] *= std::exp(std::clamp(unknowns[unknown_of[i]] - 1, -20.0, 20.0));
    return weights;
  };
  const auto residuals_at = [&](const Eigen::VectorXd& unknowns) {
    const std::vector<double> weights = weights_at(unknowns);
    std::vector<double> residuals(unknowns.size());
    for (int i = 0; i < unknowns.size(); ++i) residuals[i] = stiffness[i] * (unknowns[i] - 1);
    for (const std::vector<FittedShape>& shapes : shapes_) {
      double billed = 0;
      double wanted = 0;
      for (const FittedShape& shape : shapes) {
        const Usage& usage = shape.shape->usage;
        const double own = form_.units_at(rates[usage.parts[0].node_type], usage);
        if (own <= 0) continue;
        residuals.push_back(std::sqrt(shape.share) * (units_of(shape, weights) / own - 1));
        billed += std::max(shape.shape->hours, 1e-9) * units_of(shape, weights);
        wanted += std::max(shape.shape->hours, 1e-9) * own;
      }
      residuals.push_back(billed > 0 ? kOfTotal * std::log(billed / wanted) : 0);
    }
    return residuals;
  };
  Eigen::VectorXd unknowns = Eigen::VectorXd::Ones(std::ssize(stiffness));
  Eigen::NumericalDiff<Residuals> residuals(Residuals{residuals_at, static_cast<int>(residuals_at(unknowns).size())});
  Eigen::LevenbergMarquardt<Eigen::NumericalDiff<Residuals>>(residuals).minimize(unknowns);
  return weights_at(unknowns);
}

}  // namespace tercel
