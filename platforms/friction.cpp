#include "platforms/friction.h"

#include <google/protobuf/util/message_differencer.h>

#include <numeric>

#include "platforms/build.h"
#include "platforms/platform.pb.h"

namespace tercel {
namespace {

Friction::Hold build_hold(const config::Hold& description, double factor, const FieldPath& path) {
  if (description.share() > 1) (path / "share").fail("a share is at most 1");
  if (description.share() > 0 && description.lengths().empty()) path.fail("a hold with a `share` needs `lengths`");
  Friction::Hold hold{
      description.has_cores_above() ? description.cores_above() : -kUnlimited,
      description.has_cores_up_to() ? description.cores_up_to() : kUnlimited,
      description.has_limit_above() ? length_at(path / "limit_above", description.limit_above()) : -kForever,
      description.has_limit_up_to() ? length_at(path / "limit_up_to", description.limit_up_to()) : Duration::max(),
      factor * description.share()};
  for (const std::string& length : description.lengths()) hold.lengths.push_back(length_at(path / "lengths", length));
  return hold;
}

}  // namespace

void build_friction(const config::Platform& description, const FieldPath& path, Platform& platform) {
  const config::Friction& stated = description.friction();
  if (stated.usable_share() < 0.1 || stated.usable_share() > 1)
    (path / "friction.usable_share").fail("`usable_share` is from 0.1 to 1");
  if (description.learned().has_held_out_ratio() && description.learned().held_out_ratio() == 0)
    (path / "learned.held_out_ratio").fail("`held_out_ratio` is above 0");
  Friction& friction =
      platform.friction = {stated.usable_share(), length_at(path / "friction.turnaround", stated.turnaround())};
  for (int i = 0; i < description.holds_size() && stated.hold_factor() > 0; ++i) {
    const Friction::Hold hold = build_hold(description.holds(i), stated.hold_factor(), (path / "holds").element("", i));
    const std::vector<Friction::Hold>& of_anyone = friction.holds[""];
    if (const std::string user = lower(description.holds(i).user()); !user.empty()) {
      friction.holds.try_emplace(user, of_anyone).first->second.push_back(hold);
    } else {
      for (auto& [name, holds] : friction.holds) holds.push_back(hold);
    }
  }
  for (int i = 0; i < description.chains_size() && stated.chain_factor() > 0; ++i) {
    const config::Chain& chain = description.chains(i);
    if (chain.user().empty() || chain.share() > 1)
      (path / "chains").element("", i).fail("a chain needs a `user`, and a `share` of at most 1");
    friction.chains[lower(chain.user())] = stated.chain_factor() * chain.share();
  }
}

std::optional<double> held_out_error(const config::Learned& learned) {
  return learned.has_held_out_ratio() ? std::optional(learned.held_out_ratio() - 1) : std::nullopt;
}

void choose_fit(config::Platform& platform, size_t number) {
  using google::protobuf::util::MessageDifferencer;
  const auto& fits = platform.learned().fits();
  if (fits.empty()) return;
  const config::Learned::Fit& own = fits[0];
  const config::Learned::Fit& fit = fits[static_cast<int>(number % fits.size())];
  if (fit.has_scheduler() && MessageDifferencer::Equals(platform.scheduler(), own.scheduler()))
    *platform.mutable_scheduler() = fit.scheduler();
  if (fit.has_priority() && MessageDifferencer::Equals(platform.priority(), own.priority()))
    *platform.mutable_priority() = fit.priority();
  if (fit.has_friction() && MessageDifferencer::Equals(platform.friction(), own.friction()))
    *platform.mutable_friction() = fit.friction();
}

size_t median_fit(const std::vector<double>& waits) {
  std::vector<size_t> order(waits.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t fit) { return waits[fit]; });
  return std::min(order[(order.size() - 1) / 2], order[order.size() / 2]);
}

}  // namespace tercel
