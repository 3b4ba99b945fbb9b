#pragma once

#include <array>
#include <string>
#include <vector>

#include "platforms/platform.pb.h"

namespace tercel {

/// What a log only hints at, and so is searched for.
enum FitSetting {
  kDepth,
  kSizeWeight,
  kFairShareWeight,
  kUsableShare,
  kTurnaround,
  kHoldFactor,
  kChainFactor,
  kSettingCount
};

/// By setting, an index into its values.
using FitSettings = std::array<int, kSettingCount>;

/// The values that each setting may take on one site. One that the site's description gives has only one.
class SettingSpace {
 public:
  struct Open {
    bool scheduler = false;
    /// The scheduler is Slurm's, whose depth is the jobs that backfill tests. Otherwise it is those with reservations.
    bool slurm = false;
    bool priority = false;
    bool fair_share = false;
    bool friction = false;
    bool holds = false;
    bool chains = false;
  };

  /// `period` is how often priorities move.
  SettingSpace(const Open& open, std::string period);

  [[nodiscard]] int size_of(FitSetting setting) const { return static_cast<int>(values_.at(setting).size()); }
  [[nodiscard]] double value_of(const FitSettings& settings, FitSetting setting) const {
    return values_.at(setting).at(settings.at(setting));
  }
  /// Settings from which to start searching. They are far apart, and some have holds and some have none.
  [[nodiscard]] std::vector<FitSettings> starts() const;
  /// The nearest to settings of another space.
  [[nodiscard]] FitSettings nearest(FitSettings settings, const SettingSpace& other) const;
  /// The parts of `site` that these settings decide.
  [[nodiscard]] config::Learned::Fit fit_of(const FitSettings& settings, const config::Platform& site) const;

 private:
  [[nodiscard]] int index_of(FitSetting setting, double value) const;

  Open open_;
  std::string period_;
  /// By setting. For the last four settings, a later value makes jobs wait longer.
  std::array<std::vector<double>, kSettingCount> values_;
};

}  // namespace tercel
