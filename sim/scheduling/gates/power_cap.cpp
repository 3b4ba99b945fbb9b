#include "sim/scheduling/gates/power_cap.h"

#include <cmath>

#include "sim/accounting/power.h"

namespace tercel {
namespace {

int64_t milliwatts(double watts) { return std::llround(1e3 * std::min(watts, 1e12)); }

int64_t idle_headroom(const Platform& platform) {
  return milliwatts(platform.energy.power_cap - idle_power_of(platform));
}

/// On the hungriest nodes that it could get.
int64_t added_power(const Platform& platform, const Shape& shape) {
  double most = 0;
  for (const Usage& usage : possible_usages(platform, shape)) {
    const Power power = power_of(platform, usage);
    most = std::max(most, power.busy - power.idle);
  }
  return milliwatts(most);
}

}  // namespace

PowerCap::PowerCap(const Platform& platform, const Requests& requests)
    : requests_(requests), headroom_(idle_headroom(platform)) {
  for (const Shape& shape : requests.shapes) added_by_shape_.push_back(added_power(platform, shape));
}

bool PowerCap::is_passed_alone(const Platform& platform, const Shape& shape) {
  return platform.energy.power_cap != kUnlimited && added_power(platform, shape) > idle_headroom(platform);
}

std::optional<std::string_view> PowerCap::objection(OptionId option) const {
  return added_by(option) > headroom_ ? std::optional("the power cap") : std::nullopt;
}

}  // namespace tercel
