#include "sim/studies/procure/input_notes.h"

#include <fmt/core.h>

#include "base/protobuf_lists.h"
#include "sim/studies/costs.h"
#include "sim/studies/procure/scores.h"

namespace tercel {
namespace {

void note_timings(const Market& market, const Item& item, const Fluid& jobs, std::vector<std::string>& notes) {
  const bool is_familiar =
      std::ranges::count(std::span(market.items()).first(market.own_items()), item.device, &Item::device) > 0;
  for (const auto& [app, correction] : vendor_corrections(market, item)) {
    const std::string opening = fmt::format("The timing of {} in {} ", app, in_quotes(item.offer->name()));
    if (!jobs.has_application(app)) {
      notes.push_back(opening + "changes no job, as none is tagged with it.");
      continue;
    }
    notes.push_back(fmt::format("{}is taken on the vendor's word. It is {} times as fast as the models say.", opening,
                                readable(correction)));
    if (is_familiar)
      notes.push_back(opening + "does not change jobs that were recorded on " + item.device +
                      ", which keep their times.");
  }
}

void note_device(const Item& item, std::vector<std::string>& notes) {
  // Bytes for each FP32 operation. The built-in accelerators have several times as many.
  constexpr double kLeastBalance = 1e-3;
  if (item.type.accelerators.empty()) return;
  const Device& device = item.type.accelerators[0].device;
  if (find_element(item.offer->devices(), device.name) == nullptr) return;
  if (device.family.empty() && !item.offer->has_needs_port() && !item.needs_port) {
    notes.push_back(fmt::format(
        "Warning: {} has no `family`, so the site's codes are taken to run on it with no porting, and no measurement "
        "of "
        "its maker's other devices informs its speed. Give it one, such as \"nvidia\", or give the offer `needs_port`.",
        device.name));
  }
  if (device.bandwidth < kLeastBalance * device.fp32)
    notes.push_back(
        fmt::format("Warning: {} has very little memory bandwidth for its FP32 rate. The units are GB/s and TFLOP/s.",
                    device.name));
}

/// Catches a price that is in thousands, or is for all the nodes.
void note_price(const Market& market, const Item& item, std::vector<std::string>& notes) {
  constexpr double kFar = 5;
  if (!item.is_quoted || item.is_rented() || item.offer->donated()) return;
  config::NodeType parts = item.description;
  parts.clear_price_usd();
  const double estimate = price_of(parts, market.description(), market.costs());
  // An offer may be of cards alone, so only their own prices are a floor.
  double cards = 0;
  for (const config::Accelerators& group : parts.accelerators())
    cards += group.count() * element_named(market.description().devices(), group.device(), "device").price_usd();
  if (item.price < cards / kFar || (parts.count() > 1 && item.price > estimate * kFar)) {
    notes.push_back(
        fmt::format("Warning: {} has a `price_usd` of {}, where its parts suggest {}. It is for one node, in dollars.",
                    in_quotes(item.offer->name()), readable(item.price), readable(significant(estimate, 2))));
  }
}

}  // namespace

std::vector<std::string> notes_on_inputs(const Market& market, const Fluid& jobs) {
  std::vector<std::string> notes;
  for (const Item& item : std::span(market.items()).subspan(market.own_items())) {
    if (!item.misfit.empty()) continue;
    note_timings(market, item, jobs, notes);
    note_device(item, notes);
    note_price(market, item, notes);
  }
  if (const double price = market.costs().price_per_kwh(); price > 2)
    notes.push_back(
        fmt::format("Warning: a kWh is taken to cost {}. `price_per_kwh` is not in cents.", readable(price)));
  return notes;
}

}  // namespace tercel
