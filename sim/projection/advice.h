#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/models.h"
#include "sim/engine/requests.h"
#include "sim/projection/ranking.h"

namespace tercel {

struct Question {
  const Application* app = nullptr;
  Problem problem;
  double steps = 1;
  Goal goal = Goal::kCharge;
  /// The user's own time over the models', which scales every option.
  double anchor = 1;
};

/// One way to run it on the platform.
struct Candidate {
  Hardware hardware;
  Shape shape;
  Prediction prediction;
  Quote quote;
  /// What to ask for: the slow end of the interval, within the partition's limit.
  Duration limit{};
  /// No partition that can hold it allows that long.
  bool is_past_limit = false;
};

/// An accelerator against CPUs, each on its cheapest option.
struct AgainstCpu {
  enum class Verdict { kCpu, kMarginal, kAccelerator };
  Verdict verdict = Verdict::kMarginal;
  /// The accelerator's charge over the CPUs', and the basis and spread of that.
  double charge_ratio = 1;
  Basis basis = Basis::kAssumed;
  double spread = 0;
  /// The accelerator's cheapest option, and one whole node of it.
  Hardware cheapest;
  Hardware accelerator;
  /// For one whole node of each: how many times as fast and as dear the accelerator's is. None if it does not fit.
  std::optional<double> node_speedup;
  double node_price_ratio = 1;
  /// The size for each device from which such a node is the cheaper; none if it never is.
  std::optional<double> break_even;
};

struct Advice {
  /// By hardware, then size: parts of a node, then 1, 2, 4... nodes until the charge has doubled.
  std::vector<Candidate> candidates;
  /// Hardware on which it cannot run, and why.
  std::vector<std::string> obstacles;
  /// Within its time limit if any is; none if it can run nowhere.
  std::optional<size_t> choice;
  std::optional<AgainstCpu> comparison;
};

Advice advise(const Question& question, const Platform& platform, const Models& models);

}  // namespace tercel
