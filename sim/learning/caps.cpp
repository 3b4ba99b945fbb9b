#include "sim/learning/caps.h"

#include <cmath>

namespace tercel {
namespace {

using Use = std::array<double, UserCap::kMeasureCount>;
/// A region and a user.
using Holder = std::pair<uint32_t, NameId>;

/// A user's time at one level of one measure.
struct AtLevel {
  Duration held{};
  /// The user's mean waiting job would have fitted in the idle room.
  Duration blocked{};
  int episodes = 0;
};
using Levels = std::map<double, AtLevel>;
using LevelsByHolder = std::map<Holder, std::array<Levels, UserCap::kMeasureCount>>;

struct Change {
  enum Kind { kEnds, kComes, kStarts };
  Time time;
  Kind kind;
  const Stay* stay;

  bool operator<(const Change& other) const { return std::tie(time, kind) < std::tie(other.time, other.kind); }
};

std::map<Holder, std::vector<Change>> changes_by_holder(const Occupancy& occupancy) {
  std::map<Holder, std::vector<Change>> by_holder;
  for (const Stay& stay : occupancy.stays()) {
    if (stay.user == kNoName) continue;
    std::vector<Change>& changes = by_holder[{stay.region, stay.user}];
    changes.insert(changes.end(), {{stay.eligible, Change::kComes, &stay},
                                   {stay.start, Change::kStarts, &stay},
                                   {std::max(stay.end, stay.start + Duration(1)), Change::kEnds, &stay}});
  }
  for (auto& [holder, changes] : by_holder) std::stable_sort(changes.begin(), changes.end());
  return by_holder;
}

void apply_to(Use& use, const Change& change) {
  const double sign = change.kind == Change::kStarts ? 1 : change.kind == Change::kEnds ? -1 : 0;
  use = {use[UserCap::kOnJobs] + sign, use[UserCap::kOnCores] + sign * change.stay->cores,
         use[UserCap::kOnGpus] + sign * change.stay->gpus};
}

LevelsByHolder levels_of(const Occupancy& occupancy, Time from) {
  LevelsByHolder by_holder;
  for (const auto& [holder, changes] : changes_by_holder(occupancy)) {
    auto& levels = by_holder[holder];
    Use use{};
    Use last_blocked_at{};
    Time last_blocked = Time::min();
    // By part of the region: the jobs that wait, and their size.
    std::map<uint32_t, std::pair<double, double>> waiting;
    for (size_t i = 0; i + 1 < changes.size(); ++i) {
      apply_to(use, changes[i]);
      const double sign = changes[i].kind == Change::kComes ? 1 : changes[i].kind == Change::kStarts ? -1 : 0;
      auto& [jobs, size] = waiting[changes[i].stay->part];
      size += sign * changes[i].stay->size;
      if ((jobs += sign) == 0) waiting.erase(changes[i].stay->part);
      const size_t first = occupancy.tick_of(std::max(from, changes[i].time));
      const size_t end = occupancy.tick_of(changes[i + 1].time);
      Duration blocked{};
      for (size_t tick = first; tick < end && !waiting.empty(); ++tick) {
        const auto fits = [&](const auto& one) {
          return occupancy.idle(one.first, tick) * one.second.first >= one.second.second;
        };
        blocked += std::ranges::any_of(waiting, fits) ? occupancy.tick() : Duration();
      }
      const bool is_apart = changes[i].time - 36 * occupancy.tick() > last_blocked;
      for (size_t measure = 0; measure < use.size() && first < end; ++measure) {
        if (use.at(measure) < 0.5) continue;
        AtLevel& at = levels.at(measure)[std::round(use.at(measure))];
        at.held += static_cast<int64_t>(end - first) * occupancy.tick();
        at.blocked += blocked;
        at.episodes += blocked > Duration() && (is_apart || use.at(measure) != last_blocked_at.at(measure)) ? 1 : 0;
      }
      if (blocked > Duration()) std::tie(last_blocked, last_blocked_at) = std::pair(changes[i + 1].time, use);
    }
  }
  return by_holder;
}

/// The level that the user was above for a hundredth of the time.
double ceiling_of(const Levels& levels) {
  Duration above{};
  for (const auto& [level, at] : levels) above += at.held;
  const Duration all = above;
  for (const auto& [level, at] : levels) {
    if (100 * (above -= at.held) <= all) return level;
  }
  return 0;
}

class CapFinder {
 public:
  CapFinder(const Occupancy& occupancy, Time from) : hour_(6 * occupancy.tick()), levels_(levels_of(occupancy, from)) {
    for (const Stay& stay : occupancy.stays()) {
      Use& widest = widest_[{stay.region, stay.user}];
      widest = {1, std::max(widest[UserCap::kOnCores], stay.cores), std::max(widest[UserCap::kOnGpus], stay.gpus)};
    }
  }

  /// Finds a cap for all users: the level with the most time blocked at it, relative to the time that users spent above
  /// it.
  [[nodiscard]] std::optional<UserCap> of_site(uint32_t region, UserCap::Measure measure) const {
    std::map<double, std::pair<Duration, UserCap>> by_level;
    for (const auto& [holder, levels] : levels_) {
      if (holder.first != region) continue;
      for (const auto& [level, at] : levels.at(measure)) {
        auto& [held, cap] = by_level.try_emplace(level, Duration(), UserCap{region, measure, level}).first->second;
        held += at.held;
        cap.blocked += at.blocked;
        cap.users += at.blocked >= 2 * hour_ ? 1 : 0;
      }
    }
    std::optional<UserCap> best;
    double best_ratio = 1;
    Duration above{};
    for (auto entry = by_level.rbegin(); entry != by_level.rend(); above += (entry++)->second.first) {
      const UserCap& cap = entry->second.second;
      const double ratio = in_seconds(cap.blocked) / in_seconds(24 * hour_ + above);
      if (cap.users >= 3 && ratio > best_ratio) std::tie(best, best_ratio) = std::pair(cap, ratio);
    }
    for (const auto& [holder, levels] : levels_) {
      if (best && holder.first == region &&
          std::max(ceiling_of(levels.at(measure)), widest_.at(holder).at(measure)) > best->most)
        best->except.push_back(holder.second);
    }
    return best;
  }

  /// Whether most of the users who were stopped at it were also seen above it, as when it began within the log.
  [[nodiscard]] bool excepts_most(const UserCap& cap) const {
    const auto was_stopped = [&](NameId user) {
      const Levels& levels = levels_.at({cap.region, user}).at(cap.measure);
      return levels.contains(cap.most) && levels.at(cap.most).blocked >= 2 * hour_;
    };
    return 2 * std::ranges::count_if(cap.except, was_stopped) > cap.users;
  }

  /// Adds caps for single users. They are only on the number of jobs, since a cap on cores or GPUs would refuse any job
  /// that is wider than the user has had so far.
  void add_own(std::vector<UserCap>& caps) const {
    const std::vector<UserCap> of_site = caps;
    for (const auto& [holder, levels] : levels_) {
      const double most = ceiling_of(levels[UserCap::kOnJobs]);
      if (most == 0) continue;
      Duration blocked{};
      for (const auto& [level, at] : levels[UserCap::kOnJobs]) blocked += at.blocked;
      const AtLevel& at = levels[UserCap::kOnJobs].at(most);
      const auto explains_it = [&, &holder = holder, &levels = levels](const UserCap& cap) {
        return cap.region == holder.first && ceiling_of(levels.at(cap.measure)) == cap.most;
      };
      if (at.blocked >= 24 * hour_ && at.episodes >= 3 && 5 * at.blocked >= blocked &&
          std::ranges::none_of(of_site, explains_it))
        caps.push_back({holder.first, UserCap::kOnJobs, most, holder.second, {}, 1, at.blocked});
    }
  }

 private:
  /// Six ticks, which is less than an hour in a log of under two weeks.
  Duration hour_;
  LevelsByHolder levels_;
  std::map<Holder, Use> widest_;
};

/// When a cap began: just after the last start that took one of its users above it.
Time beginning_of(const UserCap& cap, const Occupancy& occupancy) {
  Time from = occupancy.span().from;
  for (const auto& [holder, changes] : changes_by_holder(occupancy)) {
    if (holder.first != cap.region || std::ranges::count(cap.except, holder.second) > 0) continue;
    Use use{};
    for (const Change& change : changes) {
      apply_to(use, change);
      // Jobs that had yet to start are taken to start at the end of the span.
      if (change.kind == Change::kStarts && use.at(cap.measure) > cap.most + 0.5 && change.time < occupancy.span().to)
        from = std::max(from, change.time + std::chrono::seconds(1));
    }
  }
  return from;
}

/// Where all jobs are of one size, one cap looks like several. Keeping them all would leave each without effect.
void add_unless_alike(const UserCap& cap, std::vector<UserCap>& caps) {
  const auto same = std::ranges::find_if(caps, [&](const UserCap& other) {
    return other.region == cap.region && other.users == cap.users &&
           50 * abs(other.blocked - cap.blocked) <= cap.blocked;
  });
  if (same == caps.end()) {
    caps.push_back(cap);
  } else if (!same->alike) {
    same->alike.emplace(cap.measure, cap.most);
  }
}

}  // namespace

std::vector<UserCap> caps_of(const Occupancy& occupancy) {
  std::vector<UserCap> caps;
  // In less time, the scheduler's own delays look like caps.
  if (occupancy.span().length() < std::chrono::days(2)) return caps;
  const CapFinder finder(occupancy, occupancy.span().from);
  const Time last_third = occupancy.span().to - occupancy.span().length() / 3;
  std::optional<CapFinder> late_finder;
  for (uint32_t region = 0; region < occupancy.regions().size(); ++region) {
    for (const UserCap::Measure measure : {UserCap::kOnGpus, UserCap::kOnJobs, UserCap::kOnCores}) {
      std::optional<UserCap> cap = finder.of_site(region, measure);
      if (cap && finder.excepts_most(*cap)) {
        // It may have begun within the log, which only a log with dates can state. Then the last third shows it.
        if (!occupancy.log().origin) continue;
        if (!late_finder) late_finder.emplace(occupancy, last_third);
        cap = late_finder->of_site(region, measure);
        if (!cap || late_finder->excepts_most(*cap)) continue;
        cap->from = std::min(last_third, beginning_of(*cap, occupancy));
      }
      if (cap) add_unless_alike(*cap, caps);
    }
  }
  finder.add_own(caps);
  return caps;
}

std::vector<bool> capped_stays(const Occupancy& occupancy, const std::vector<UserCap>& caps) {
  std::vector<bool> is_capped(occupancy.stays().size());
  if (caps.empty()) return is_capped;
  for (const auto& [holder, changes] : changes_by_holder(occupancy)) {
    Use most{kUnlimited, kUnlimited, kUnlimited};
    for (const UserCap& cap : caps) {
      const bool is_theirs =
          cap.user == kNoName ? std::ranges::count(cap.except, holder.second) == 0 : cap.user == holder.second;
      if (cap.region == holder.first && is_theirs) most.at(cap.measure) = std::min(most.at(cap.measure), cap.most);
    }
    Use use{};
    for (const Change& change : changes) {
      apply_to(use, change);
      if (change.kind == Change::kStarts)
        is_capped[change.stay - occupancy.stays().data()] = !std::ranges::equal(use, most, std::less());
    }
  }
  return is_capped;
}

}  // namespace tercel
