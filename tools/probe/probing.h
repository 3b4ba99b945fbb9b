#pragma once

#include <functional>
#include <string>
#include <vector>

namespace tercel {

/// One kernel that a probe can time.
struct ProbeKernel {
  std::string app;
  std::string precision;
  std::vector<double> sizes;
  /// Seconds for one call of that size.
  std::function<double(size_t size)> time;
};

struct Probe {
  /// Fields of the `Device` message in text format. Its bandwidth is added from the last triad.
  std::string device;
  std::vector<ProbeKernel> kernels;
};

/// The least time of calls to `call` over a fifth of a second. As in STREAM, the least is what other work disturbs
/// least.
double best_seconds(const std::function<void()>& call);

/// A probe's `main`. Its arguments are FOLDER NAME table|json [APP=SIZE...].
int run_probe(int argc, char** argv, const std::function<Probe()>& open);

}  // namespace tercel
