#include "sim/learning/holds.h"

#include <fmt/core.h>

#include <numeric>

#include "base/text.h"

namespace tercel {
namespace {

using namespace std::chrono_literals;

/// Fewer of a user's jobs say nothing of that user.
constexpr size_t kFewestExamples = 20;

/// How long a job seems to have been held: until the end of the last gap in which it would have fitted for about its
/// limit.
Duration hold_of(const Occupancy& occupancy, const Stay& stay) {
  const int64_t needed = std::clamp<Duration>(stay.limit, 30min, 2h) / occupancy.tick();
  int64_t fitted = 0;
  for (size_t tick = occupancy.tick_of(stay.start); tick > occupancy.tick_of(stay.eligible) + 1;) {
    fitted = occupancy.idle(stay.part, --tick) >= stay.size ? fitted + 1 : 0;
    if (fitted >= needed) return occupancy.time_of(tick + needed) - stay.eligible;
  }
  return {};
}

/// Returns, by stay, whether it seems to have waited for its user's last job.
std::vector<bool> add_chains(const Occupancy& occupancy, const std::vector<bool>& is_capped, config::Platform& site) {
  struct User {
    const Stay* last = nullptr;
    size_t examples = 0;
    std::vector<size_t> chained;
  };
  const std::vector<Stay>& stays = occupancy.stays();
  std::map<NameId, User> users;
  for (size_t i = 0; i < stays.size(); ++i) {
    const Stay& stay = stays[i];
    User& user = users[stay.user];
    const Stay* last = std::exchange(user.last, &stay);
    if (last == nullptr || stay.eligible - last->eligible > Friction::kChainGap || last->end <= stay.eligible) continue;
    ++user.examples;
    const bool had_room = occupancy.idle(stay.part, occupancy.tick_of(last->end - occupancy.tick())) >= stay.size;
    if (had_room && !is_capped[i] && stay.start >= last->end && stay.start - last->end <= 5min &&
        stay.start - stay.eligible > 5min && stay.start < occupancy.span().to)
      user.chained.push_back(i);
  }
  std::vector<bool> is_chained(stays.size());
  for (const auto& [name, user] : users) {
    if (name == kNoName || user.examples < kFewestExamples || 20 * user.chained.size() < user.examples) continue;
    config::Chain& chain = *site.add_chains();
    chain.set_user(occupancy.log().names[name]);
    chain.set_share(significant(static_cast<double>(user.chained.size()) / static_cast<double>(user.examples), 2));
    for (const size_t i : user.chained) is_chained[i] = true;
  }
  return is_chained;
}

/// Each length is the mean of an equal part of the holds, so their mean is kept.
void describe_lengths(std::vector<Duration> holds, config::Hold& hold) {
  constexpr ptrdiff_t kMostLengths = 8;
  const auto jobs = static_cast<double>(holds.size());
  std::erase(holds, Duration());
  hold.set_share(holds.empty() ? 0 : significant(static_cast<double>(holds.size()) / jobs, 2));
  std::ranges::sort(holds);
  const ptrdiff_t parts = std::min(kMostLengths, std::ssize(holds));
  for (ptrdiff_t part = 0; part < parts; ++part) {
    const auto first = holds.begin() + part * std::ssize(holds) / parts;
    const auto end = holds.begin() + (part + 1) * std::ssize(holds) / parts;
    hold.add_lengths(fmt::format("{}h", significant(in_hours(std::reduce(first, end) / (end - first)), 2)));
  }
}

}  // namespace

JobClasses::JobClasses(const Occupancy& occupancy) {
  double cores = 0;
  double size = 0;
  for (const Stay& stay : occupancy.stays()) {
    cores += stay.cores;
    size += stay.size;
  }
  const double all = size > 0 ? occupancy.level() * cores / size : 0;
  cores_ = {std::max(1.0, std::floor(all / 64)), std::max(2.0, std::floor(all / 8))};
}

void JobClasses::describe(size_t its_class, config::Hold& hold) const {
  const size_t size = its_class / 3;
  const size_t length = its_class % 3;
  if (size > 0) hold.set_cores_above(static_cast<uint32_t>(cores_.at(size - 1)));
  if (size < 2) hold.set_cores_up_to(static_cast<uint32_t>(cores_.at(size)));
  if (length > 0) hold.set_limit_above(fmt::format("{}h", in_hours(kLimits.at(length - 1))));
  if (length < 2) hold.set_limit_up_to(fmt::format("{}h", in_hours(kLimits.at(length))));
}

double add_holds(const Occupancy& occupancy, const std::vector<UserCap>& caps, config::Platform& site) {
  const std::vector<Stay>& stays = occupancy.stays();
  const JobClasses classes(occupancy);
  const std::vector<bool> is_capped = capped_stays(occupancy, caps);
  const std::vector<bool> is_chained = add_chains(occupancy, is_capped, site);
  std::map<std::pair<NameId, size_t>, std::vector<Duration>> by_user;
  double queued = 0;
  double explained = 0;
  for (size_t i = 0; i < stays.size(); ++i) {
    const Stay& stay = stays[i];
    if (stay.eligible < occupancy.settled()) continue;
    const Duration hold = is_capped[i] || is_chained[i] ? Duration() : hold_of(occupancy, stay);
    by_user[{stay.user, classes.of(stay.cores, stay.limit)}].push_back(hold);
    queued += in_seconds(stay.start - stay.eligible);
    explained += in_seconds(is_chained[i] ? stay.start - stay.eligible : hold);
  }
  if (explained == 0) return 0;
  std::array<std::vector<Duration>, JobClasses::kCount> by_class;
  for (const auto& [key, holds] : by_user) {
    const auto [user, its_class] = key;
    // A user has a line only for a 200th of the log's holds or jobs, so that the file stays short.
    const bool stands_out =
        200 * in_seconds(std::reduce(holds.begin(), holds.end())) >= explained || 200 * holds.size() >= stays.size();
    if (user == kNoName || holds.size() < kFewestExamples || !stands_out) {
      by_class.at(its_class).insert(by_class.at(its_class).end(), holds.begin(), holds.end());
      continue;
    }
    config::Hold& hold = *site.add_holds();
    hold.set_user(occupancy.log().names[user]);
    classes.describe(its_class, hold);
    describe_lengths(holds, hold);
  }
  for (size_t its_class = 0; its_class < by_class.size(); ++its_class) {
    config::Hold hold;
    classes.describe(its_class, hold);
    describe_lengths(by_class.at(its_class), hold);
    if (hold.share() > 0) *site.add_holds() = hold;
  }
  return explained / queued;
}

}  // namespace tercel
