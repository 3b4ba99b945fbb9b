#include "sim/learning/fitting.h"

#include <set>

#include "base/random.h"

namespace tercel {
namespace {

/// A smaller gain in the loss is taken for noise.
constexpr double kLeastGain = 0.005;

/// Most changes of a rule also move the mean wait, and would be refused for that alone. So each is followed by a second
/// try, with the friction moved to bring the mean back.
class HillClimber {
 public:
  HillClimber(const SettingSpace& space, const FitSettings& start, Random random)
      : space_(space), random_(random), best_{start}, holds_(start[kHoldFactor]) {}

  [[nodiscard]] const Fitted& best() const { return best_; }

  std::array<FitSettings, 2> propose() {
    if (tried_.insert(best_.settings).second) return {best_.settings, untried([&] { return changed(); })};
    const Fitted& off = std::abs(last_.score.bias) > 0.1 && last_.score.loss < 2 * best_.score.loss ? last_ : best_;
    int attempts = 0;
    return {untried([&] { return changed(); }), untried([&] {
              return ++attempts < 5 && std::abs(off.score.bias) > 0.05 ? with_less_bias(off) : changed();
            })};
  }

  void take_scores(std::span<const FitSettings> tried, std::span<const WaitScore> scores) {
    last_ = {tried[0], scores[0]};
    for (size_t i = 0; i < tried.size(); ++i) {
      if (scores[i].loss < best_.score.loss - kLeastGain) best_ = {tried[i], scores[i]};
    }
  }

 private:
  int below(int count) { return static_cast<int>(random_.uniform() * count); }

  template <class Propose>
  FitSettings untried(Propose propose) {
    for (int attempt = 0; attempt < 100; ++attempt) {
      if (const FitSettings settings = propose(); tried_.insert(settings).second) return settings;
    }
    return best_.settings;
  }

  void move(FitSettings& settings, FitSetting setting, int to) const {
    if ((setting == kHoldFactor || setting == kChainFactor) && holds_ == 0) return;
    if (setting == kHoldFactor) to = std::clamp(to, std::max(1, holds_ - 1), holds_ + 1);
    settings.at(setting) = std::clamp(to, 0, space_.size_of(setting) - 1);
  }

  FitSettings changed() {
    FitSettings settings = best_.settings;
    for (int count = 1 + below(2); count > 0; --count) {
      const auto setting = static_cast<FitSetting>(below(kSettingCount));
      const int step = random_.chance(0.5) ? 1 : -1;
      move(settings, setting, random_.chance(0.5) ? below(space_.size_of(setting)) : settings.at(setting) + step);
    }
    return settings;
  }

  FitSettings with_less_bias(const Fitted& off) {
    FitSettings settings = off.settings;
    const FitSetting setting = holds_ > 0 && random_.chance(0.25) ? kHoldFactor
                               : random_.chance(0.8)              ? kUsableShare
                                                                  : kTurnaround;
    const int steps = 1 + below(1 + static_cast<int>(std::min(4.0, 8 * std::abs(off.score.bias))));
    move(settings, setting, settings.at(setting) + (off.score.bias > 0 ? -steps : steps));
    return settings;
  }

  const SettingSpace& space_;
  Random random_;
  Fitted best_;
  Fitted last_;
  /// The hold factor that it stays near.
  int holds_;
  std::set<FitSettings> tried_;
};

}  // namespace

std::vector<Fitted> search_settings(const SettingSpace& space, std::span<const FitSettings> starts, int rounds,
                                    uint64_t seed, const TrySettings& replay) {
  std::vector<HillClimber> climbers;
  for (const FitSettings& start : starts)
    climbers.emplace_back(space, start, Random(seed, "search " + std::to_string(climbers.size())));
  for (int round = 0; round < rounds; ++round) {
    std::vector<FitSettings> tries;
    for (HillClimber& climber : climbers) std::ranges::copy(climber.propose(), std::back_inserter(tries));
    const std::vector<WaitScore> scores = replay(tries, round);
    for (size_t i = 0; i < climbers.size(); ++i)
      climbers[i].take_scores(std::span(tries).subspan(2 * i, 2), std::span(scores).subspan(2 * i, 2));
  }
  std::vector<Fitted> fits(climbers.size());
  std::ranges::transform(climbers, fits.begin(), &HillClimber::best);
  return fits;
}

std::vector<Fitted> good_fits(std::vector<Fitted> fits) {
  std::ranges::stable_sort(fits, {}, [](const Fitted& fit) { return fit.score.loss; });
  std::set<FitSettings> seen;
  std::erase_if(fits, [&, least = fits.at(0).score.loss](const Fitted& fit) {
    return fit.score.loss > 1.5 * least + 0.1 || !seen.insert(fit.settings).second;
  });
  return fits;
}

}  // namespace tercel
