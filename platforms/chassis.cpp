#include "platforms/chassis.h"

#include <fmt/format.h>

#include <cmath>

#include "base/protobuf_lists.h"
#include "platforms/policy.h"

namespace tercel {
namespace {

std::string pins_text(const std::vector<uint32_t>& leads) {
  return leads.empty() || leads[0] == 0 ? "none" : fmt::format("{}-pin", fmt::join(leads, "-pin, "));
}

std::string lack_of_leads(std::vector<uint32_t> needed, const config::NodeType& type) {
  std::vector<uint32_t> leads(type.power_connectors().begin(), type.power_connectors().end());
  if (leads.empty()) return {};
  std::ranges::sort(needed, std::greater());
  std::ranges::sort(leads, std::greater());
  if (needed.size() <= leads.size() && std::equal(needed.begin(), needed.end(), leads.begin(), std::less_equal()))
    return {};
  return fmt::format("these need power connectors ({}) that the supply lacks: it has {}", pins_text(needed),
                     pins_text(leads));
}

}  // namespace

std::string misfit_of(const config::NodeType& type, const config::Platform& platform) {
  uint32_t slots = 0;
  bool blocks_some = false;
  double watts = type.busy_watts();
  std::vector<uint32_t> leads;
  for (const config::Accelerators& group : type.accelerators()) {
    const config::Device& device = element_named(platform.devices(), group.device(), "device");
    if (type.has_rack_units() && device.least_rack_units() > type.rack_units())
      return fmt::format("{} needs a chassis of {}U, and the node is {}U", device.name(), device.least_rack_units(),
                         type.rack_units());
    const uint32_t each =
        type.slot_spacing() > 0 ? (device.slot_width() + type.slot_spacing() - 1) / type.slot_spacing() : 1;
    blocks_some = blocks_some || each > 1;
    slots += each * ((group.count() + group.per_host_link() - 1) / std::max(group.per_host_link(), 1U));
    watts += group.count() * device.tdp_watts();
    for (uint32_t card = 0; card < group.count(); ++card)
      leads.insert(leads.end(), device.power_connectors().begin(), device.power_connectors().end());
  }
  if (type.has_slots() && slots > type.slots())
    return fmt::format("these need {} slots{}, but the node has {}", slots,
                       blocks_some ? ", with those that thick cards block" : "", type.slots());
  if (std::string lack = lack_of_leads(leads, type); !lack.empty()) return lack;
  if (type.has_supply_watts() && watts > type.supply_watts())
    return fmt::format("the node would draw {} W from a supply of {} W", watts, type.supply_watts());
  return {};
}

double slot_rate_of(const config::NodeType& type) {
  // Sixteen lanes of the first generation carry 4 GB/s, and each doubles that.
  if (type.has_pcie_generation()) return std::ldexp(2 * kGiga, static_cast<int>(type.pcie_generation()));
  return type.has_slot_gb_s() ? type.slot_gb_s() * kGiga : kUnlimited;
}

}  // namespace tercel
