#pragma once

#include <functional>
#include <map>
#include <vector>

namespace tercel {

/// Bounded, robust least squares over factors, in logarithms.
class Solver {
 public:
  /// Frees a factor, which is drawn towards 1 as if its logarithm had this standard deviation.
  void free(double& factor, double deviation) { deviations_[&factor] = deviation; }

  /// `log_ratio` is ln(predicted / measured) for the factors' present values. It depends on no free factor but these.
  void add_residual(std::vector<double*> factors, std::function<double()> log_ratio) {
    residuals_.push_back({std::move(factors), std::move(log_ratio)});
  }

  /// Leaves the best values in the factors.
  void solve();

 private:
  struct Residual {
    std::vector<double*> factors;
    std::function<double()> log_ratio;
  };
  std::map<double*, double> deviations_;
  std::vector<Residual> residuals_;
};

}  // namespace tercel
