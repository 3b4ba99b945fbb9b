#include "sim/learning/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tercel {
namespace {

/// The other weights are multiples of this, which a job gains in a week.
constexpr double kAgeWeight = 10'000;

}  // namespace

SettingSpace::SettingSpace(const Open& open, std::string period) : open_(open), period_(std::move(period)) {
  const auto set_values = [&](FitSetting setting, bool is_open, double otherwise, const std::vector<double>& values) {
    values_.at(setting) = is_open ? values : std::vector{otherwise};
  };
  set_values(kDepth, open.scheduler, 1,
             open.slurm ? std::vector<double>{20, 100, 500} : std::vector<double>{0, 1, 2, 4, 8});
  set_values(kSizeWeight, open.priority, 0, {-64, -16, -4, -1, 0, 1, 4, 16, 64});
  // Many Slurm sites let fair-share outweigh all else.
  set_values(kFairShareWeight, open.priority && open.fair_share, 0,
             open.slurm ? std::vector<double>{0, 0.1, 0.5, 2.5, 10} : std::vector<double>{0, 0.1, 0.5, 2.5});
  set_values(kUsableShare, open.friction, 1, {1, 0.98, 0.96, 0.94, 0.92, 0.9, 0.87, 0.84, 0.8, 0.75, 0.7});
  set_values(kTurnaround, open.friction, 0, {0, 10, 60, 180, 600});
  set_values(kHoldFactor, open.friction && open.holds, 0, {0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1});
  set_values(kChainFactor, open.friction && open.chains, 0, {0, 1, 2});
}

int SettingSpace::index_of(FitSetting setting, double value) const {
  const std::vector<double>& values = values_.at(setting);
  return static_cast<int>(std::ranges::min_element(values, {}, [&](double one) { return std::abs(one - value); }) -
                          values.begin());
}

FitSettings SettingSpace::nearest(FitSettings settings, const SettingSpace& other) const {
  for (int i = 0; i < kSettingCount; ++i)
    settings.at(i) = index_of(static_cast<FitSetting>(i), other.values_.at(i).at(settings.at(i)));
  return settings;
}

std::vector<FitSettings> SettingSpace::starts() const {
  const double usual = open_.slurm ? 500 : 1;
  std::vector<FitSettings> starts;
  for (const auto& [depth, size, fair_share, holds] : std::initializer_list<std::array<double, 4>>{
           {usual, 0, 0, 0.5},
           {usual, 0, 0, 0},
           {usual, 0, 0.1, 0.8},
           open_.slurm ? std::array<double, 4>{usual, 0, 10, 0} : std::array<double, 4>{4, 0, 0, 0},
           {4, 0, 0.1, 0.3}}) {
    starts.push_back({index_of(kDepth, depth), index_of(kSizeWeight, size), index_of(kFairShareWeight, fair_share), 0,
                      0, index_of(kHoldFactor, holds), index_of(kChainFactor, holds > 0 ? 1 : 0)});
  }
  return starts;
}

config::Learned::Fit SettingSpace::fit_of(const FitSettings& settings, const config::Platform& site) const {
  const auto value = [&](FitSetting setting) { return value_of(settings, setting); };
  config::Learned::Fit fit;
  const bool has_weights = value(kSizeWeight) != 0 || value(kFairShareWeight) != 0;
  if (open_.scheduler) {
    config::Scheduler& scheduler = *fit.mutable_scheduler() = site.scheduler();
    const double depth = value(kDepth);
    scheduler.set_kind(open_.slurm  ? config::Scheduler::SLURM
                       : depth == 1 ? config::Scheduler::EASY
                                    : config::Scheduler::CONSERVATIVE);
    if (scheduler.kind() == config::Scheduler::CONSERVATIVE) scheduler.set_reservation_depth(std::lround(depth));
    if (open_.slurm) scheduler.mutable_slurm()->set_bf_max_job_test(std::lround(depth));
    if (has_weights || !open_.priority || site.partitions_size() > 1) scheduler.set_order(config::Scheduler::PRIORITY);
  }
  if (open_.priority) {
    config::Priority& priority = *fit.mutable_priority();
    priority.set_age(has_weights ? std::lround(kAgeWeight) : 0);
    priority.set_fair_share(std::lround(kAgeWeight * value(kFairShareWeight)));
    priority.set_job_size(std::lround(kAgeWeight * std::abs(value(kSizeWeight))));
    if (value(kSizeWeight) < 0) priority.set_favour_small(true);
    priority.set_period(period_);
  }
  if (open_.friction) {
    config::Friction& friction = *fit.mutable_friction();
    friction.set_usable_share(value(kUsableShare));
    friction.set_turnaround(fmt::format("{}s", value(kTurnaround)));
    if (open_.holds) friction.set_hold_factor(value(kHoldFactor));
    if (open_.chains) friction.set_chain_factor(value(kChainFactor));
  }
  return fit;
}

}  // namespace tercel
