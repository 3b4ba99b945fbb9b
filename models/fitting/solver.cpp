#include "models/fitting/solver.h"

#include <ceres/dynamic_numeric_diff_cost_function.h>
#include <ceres/loss_function.h>
#include <ceres/normal_prior.h>
#include <ceres/problem.h>
#include <ceres/solver.h>

#include <cmath>
#include <stdexcept>

namespace tercel {
namespace {

/// Errors up to about 5% count by their square, and larger ones only by their size.
constexpr double kUsualError = 0.05;
/// Likewise for factors, in deviations, so that one odd device does not drag its family along.
constexpr double kUsualDeviation = 0.3;
/// No factor goes beyond a million either way.
constexpr double kLargestLog = 14;

struct Evaluate {
  bool operator()(double const* const* logs, double* residual) const {
    for (size_t i = 0; i < factors->size(); ++i) *(*factors)[i] = std::exp(logs[i][0]);
    *residual = (*log_ratio)() / kUsualError;
    return std::isfinite(*residual);
  }
  const std::vector<double*>* factors;
  const std::function<double()>* log_ratio;
};

}  // namespace

void Solver::solve() {
  ceres::Problem problem;
  // In order of first use, so that the result does not depend on addresses.
  std::vector<double> logs;
  logs.reserve(deviations_.size());
  std::map<double*, double*> log_of;
  for (Residual& residual : residuals_) {
    std::erase_if(residual.factors, [&](double* factor) { return !deviations_.contains(factor); });
    if (residual.factors.empty()) continue;
    auto* cost = new ceres::DynamicNumericDiffCostFunction<Evaluate, ceres::FORWARD>(
        new Evaluate{&residual.factors, &residual.log_ratio});
    std::vector<double*> blocks;
    for (double* factor : residual.factors) {
      double*& log = log_of[factor];
      if (log == nullptr) {
        log = &logs.emplace_back(std::log(*factor));
        const auto weight = ceres::Matrix::Constant(1, 1, 1 / deviations_[factor]);
        problem.AddResidualBlock(new ceres::NormalPrior(weight, ceres::Vector::Zero(1)),
                                 new ceres::SoftLOneLoss(kUsualDeviation), log);
        problem.SetParameterLowerBound(log, 0, -kLargestLog);
        problem.SetParameterUpperBound(log, 0, kLargestLog);
      }
      cost->AddParameterBlock(1);
      blocks.push_back(log);
    }
    cost->SetNumResiduals(1);
    problem.AddResidualBlock(cost, new ceres::SoftLOneLoss(1), blocks);
  }
  if (logs.empty()) return;

  ceres::Solver::Options options;
  options.linear_solver_type = ceres::DENSE_NORMAL_CHOLESKY;
  options.logging_type = ceres::SILENT;
  options.max_num_iterations = 300;
  options.function_tolerance = 1e-9;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
  if (!summary.IsSolutionUsable()) throw std::runtime_error("the fit failed: " + summary.message);
  for (const auto& [factor, log] : log_of) *factor = std::exp(*log);
}

}  // namespace tercel
