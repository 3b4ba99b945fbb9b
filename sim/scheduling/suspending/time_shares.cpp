#include "sim/scheduling/suspending/time_shares.h"

#include <numeric>

#include "sim/scheduling/suspending/solver/linear_program.h"

namespace tercel {

TimeShares::TimeShares(const Platform& platform, const Requests& requests) : requests_(requests) {
  // By resource and device.
  std::map<std::pair<int, std::string>, size_t> pools;
  const auto pool_of = [&](int resource, const NodeType& type) {
    const std::string& device = resource == kGpus ? type.accelerators_of(kGpus)->device.name : type.cpu.name;
    return pools.try_emplace({resource, device}, pools.size()).first->second;
  };
  std::array<double, kGpus + 1> totals{};
  for (const NodeType& type : platform.node_types) {
    for (const int resource : {kCores, kGpus}) {
      const double amount = totals_of(type.capacity, type.count).at(resource);
      if (amount == 0) continue;
      const size_t pool = pool_of(resource, type);
      capacities_.resize(pools.size());
      capacities_[pool] += amount;
      totals.at(resource) += amount;
    }
  }
  pool_shares_.resize(pools.size());
  for (const auto& [key, pool] : pools) pool_shares_[pool] = capacities_[pool] / totals.at(key.first);
  for (const Shape& shape : requests.shapes) {
    const int resource = shape.asked[kGpus] > 0 ? kGpus : kCores;
    std::vector<Draw>& draws = draws_.emplace_back();
    double all = 0;
    for (const NodeType& type : platform.node_types) {
      if (type.capacity[resource] == 0 || !type.has_node_in(shape.eligible)) continue;
      const size_t pool = pool_of(resource, type);
      if (std::ranges::count(draws, pool, &Draw::pool) == 0)
        all += draws.emplace_back(Draw{pool, capacities_[pool]}).share;
    }
    for (Draw& draw : draws) draw.share /= all;
  }
}

std::vector<OptionId> TimeShares::options_of(JobId job) const {
  const Request request = requests_.jobs[job];
  std::vector<OptionId> options;
  for (const bool may_span : {false, true}) {
    for (OptionId option = request.first_option; option < request.end_option; ++option) {
      if (may_span || draws_[requests_.options[option].shape].size() == 1) options.push_back(option);
    }
    if (!options.empty()) break;
  }
  return options;
}

double TimeShares::speed_on_equal_part(const std::vector<OptionId>& options) const {
  std::vector<double> speeds(capacities_.size());
  for (const OptionId option : options) {
    for (const Draw& draw : draws_[requests_.options[option].shape])
      speeds[draw.pool] = std::max<double>(speeds[draw.pool], requests_.speeds[option]);
  }
  return std::inner_product(speeds.begin(), speeds.end(), pool_shares_.begin(), 0.0);
}

std::vector<std::vector<double>> TimeShares::solve(std::span<const std::vector<OptionId>* const> jobs) const {
  // Jobs that are alike share their variables, which keeps the program small and treats them equally.
  struct Kind {
    const std::vector<OptionId>* options;
    int first_variable = 0;
    double jobs = 0;
  };
  std::map<std::vector<std::pair<ShapeId, float>>, Kind> kinds;
  std::vector<const Kind*> kind_of;
  constexpr int kLeast = 0;
  int variables = 1;
  for (const std::vector<OptionId>* options : jobs) {
    std::vector<std::pair<ShapeId, float>> key;
    for (const OptionId option : *options) key.emplace_back(requests_.options[option].shape, requests_.speeds[option]);
    Kind& kind = kinds.try_emplace(std::move(key), Kind{options, variables}).first->second;
    if (kind.jobs++ == 0) variables += static_cast<int>(options->size());
    kind_of.push_back(&kind);
  }
  LinearProgram program(variables);
  std::vector<LinearProgram::Sum> loads(capacities_.size());
  LinearProgram::Sum work;
  for (const auto& [key, kind] : kinds) {
    const double on_equal_part = speed_on_equal_part(*kind.options);
    LinearProgram::Sum time;
    LinearProgram::Sum shortfall{{kLeast, 1}};
    for (const OptionId option : *kind.options) {
      const int variable = kind.first_variable + static_cast<int>(time.size());
      const double width = width_of(requests_.shape_of(option));
      const double gain = width * requests_.speeds[option] / on_equal_part;
      time.emplace_back(variable, 1);
      shortfall.emplace_back(variable, -gain);
      work.emplace_back(variable, kind.jobs * gain);
      for (const Draw& draw : draws_[requests_.options[option].shape])
        loads[draw.pool].emplace_back(variable, kind.jobs * width * draw.share);
    }
    program.require_at_most(time, 1);
    program.require_at_most(shortfall, 0);
  }
  for (size_t pool = 0; pool < loads.size(); ++pool) {
    if (!loads[pool].empty()) program.require_at_most(loads[pool], capacities_[pool]);
  }
  program.require_at_most({{kLeast, -1}}, -program.maximise({{kLeast, 1}})[kLeast] * (1 - 1e-6));
  const std::vector<double> values = program.maximise(work);
  std::vector<std::vector<double>> shares;
  shares.reserve(kind_of.size());
  for (const Kind* kind : kind_of)
    shares.emplace_back(values.begin() + kind->first_variable,
                        values.begin() + kind->first_variable + std::ssize(*kind->options));
  return shares;
}

}  // namespace tercel
