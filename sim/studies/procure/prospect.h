#pragma once

#include <boost/container/small_vector.hpp>

#include "sim/studies/procure/assumptions.h"

namespace tercel {

/// What a site does in a year.
struct Yearly {  // NOLINT(bugprone-exception-escape): as for Usage
  using ByType = boost::container::small_vector<double, 6>;

  double site_joules = 0;
  /// The part of that which rented nodes draw.
  double rented_joules = 0;
  double new_node_hours = 0;
  double queued_seconds = 0;
  /// Recorded hours x nodes' worth, by the node type that they were recorded on: what is completed, and what would be
  /// without queues.
  ByType done;
  ByType asked;
  /// Node-hours, in the order of its bid's `all()`.
  ByType held;
  /// By the study's target, the share that starts in time.
  ByType in_time;
};

/// Added to waits before they are compared, so that one of seconds does not make a great ratio.
inline constexpr double kShortWait = 60;

/// A share `along` of the way from one to the other.
Yearly between(const Yearly& from, const Yearly& to, double along);
/// Moves a year by `weight` times what separates two others: by their difference, its wait by their ratio, and its
/// shares in time by the ratio of their odds.
void move_as(const Yearly& from, const Yearly& to, double weight, Yearly& year);

/// A year of each of a prospect's stages, at each of its loads. The stages of one load are together.
using Curve = std::vector<Yearly>;

/// A limit that is not met.
struct Breach {
  Finding reason;
  /// What is asked for over what is allowed; infinite where that has no meaning.
  double excess = kUnlimited;
};

/// One bid's replays, from which its years under other assumptions are interpolated.
struct Prospect {  // NOLINT(bugprone-exception-escape): as for Usage
  /// What one other value of one assumption did to the first replicate.
  struct Effect {  // NOLINT(bugprone-exception-escape): as for Usage
    enum class Of { kSpeed, kPortedShare, kTimeouts, kUnknownWork, kSize, kNetworkShare };
    Of of = Of::kSpeed;
    /// For a speed.
    const Item* item = nullptr;
    double from = 0;
    double to = 0;
    /// The years without it and with it, in the first year and in the last.
    std::array<Yearly, 2> before;
    std::array<Yearly, 2> after;
    size_t stage = 0;
  };
  /// A time in which the site does not change. Only a plan has several.
  struct Stage {
    YearSpan years;
    Bid site;
    /// By recorded type, the hours that it completes in a year if its queue never empties. Empty if that is not known.
    std::vector<double> saturated;
  };

  Bid bid;
  std::vector<Stage> stages;
  /// Demand over the trace's, rising. Empty if the bid was not replayed, or its replays failed.
  std::vector<double> loads;
  /// In the order of a curve, for the years that were replayed. One more load may follow those, for faster growth.
  std::vector<VariantId> variants;
  std::vector<Curve> replicates;
  Curve mean;
  std::vector<Effect> effects;
  /// Some work runs on the site as it is, and not here.
  bool loses_work = false;
  /// That its replays failed, or rejected too much.
  std::vector<Breach> breaches;

  [[nodiscard]] bool is_replayed() const { return !loads.empty(); }
  /// From other replays of the same bid.
  void take_saturation_of(const Prospect& other) {
    for (size_t i = 0; i < std::min(stages.size(), other.stages.size()); ++i)
      stages[i].saturated = other.stages[i].saturated;
  }
  [[nodiscard]] Yearly year_of(const StudyRow& row, size_t stage, const Market& market) const;
  /// Each year of the service life. `curve` is the mean, a replicate or a draw about them, and `size` is the share of
  /// its new nodes that is bought. Between loads it is linear, and so is each effect.
  [[nodiscard]] std::vector<Yearly> years_under(const Curve& curve, const Assumptions& assumptions,
                                                double size = 1) const;
};

}  // namespace tercel
