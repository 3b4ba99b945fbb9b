#include "tools/cli/advise_offload.h"

#include <fmt/core.h>

#include "base/text.h"
#include "models/offload.h"
#include "tools/cli/terminal.h"
#include "tools/summary/json.h"

namespace tercel {
namespace {

struct Slot {
  std::string name;
  double bandwidth;
};

/// Sixteen lanes of each generation that the card can use.
std::vector<Slot> slots_for(const Device& card) {
  std::vector<Slot> slots{
      {"PCIe 1.1", 4e9}, {"PCIe 2.0", 8e9}, {"PCIe 3.0", 16e9}, {"PCIe 4.0", 32e9}, {"PCIe 5.0", 64e9}};
  std::erase_if(slots, [&](const Slot& slot) { return slot.bandwidth > card.host_link; });
  if (slots.empty() || slots.back().bandwidth < card.host_link)
    slots.push_back({readable(card.host_link / kGiga) + " GB/s", card.host_link});
  return slots;
}

const NodeType& host_of(const ModelOptions& options, ModelSetup& setup) {
  const HardwareName& named = options.hardware;
  if (!named.platform.empty()) return *setup.machines.find({named.platform, named.node_type, "cpu"}).type;
  const Hardware host = setup.machines.find({.device = options.cpu.empty() ? named.device : options.cpu});
  if (!options.cpu.empty() && host.accelerators != nullptr)
    throw InputError("--cpu", in_quotes(options.cpu) + " is not a CPU");
  return *host.type;
}

}  // namespace

void advise_offload(const ModelOptions& options, const Application& app, ModelSetup& setup) {
  const Accelerators* card = setup.machines.find({.device = options.hardware.device}).accelerators;
  if (card == nullptr) throw InputError("--device", "name an accelerator; --cpu names the host's CPU");
  const NodeType& host = host_of(options, setup);
  const std::vector<Slot> slots = slots_for(card->device);
  std::vector precisions{Precision::kFp32, Precision::kFp64};
  if (!options.precision.empty()) precisions = {parse_precision(options.precision)};

  Json answer{{"app", app.name},
              {"device", card->device.name},
              {"cpu", host.cpu.name},
              {"size_means", app.size_means},
              {"basis", name_of(Basis::kAssumed)}};
  std::vector<std::vector<std::string>> rows{{"Precision", "Ranks sharing it"}};
  for (const Slot& slot : slots) rows[0].push_back(slot.name);
  std::vector<std::string> obstacles;
  for (const Precision precision : precisions) {
    if (const std::string obstacle = app.obstacle_to({.precision = precision}); !obstacle.empty())
      throw InputError("--precision", obstacle);
    Offload offload{&host, *card, precision};
    for (std::string obstacle; offload.ranks <= std::min(host.capacity[kCores], 16) && obstacle.empty();
         offload.ranks *= 2) {
      rows.push_back({std::string(name_of(precision)), std::to_string(offload.ranks)});
      for (const Slot& slot : slots) {
        offload.accelerator.host_link = slot.bandwidth;
        const OffloadVerdict verdict = judge_offload(setup.library->models, app, offload);
        obstacle = verdict.obstacle;
        rows.back().push_back(verdict.size ? readable(parse_number(fmt::format("{:.2g}", *verdict.size))) : "never");
        answer["break_evens"].push_back({{"precision", name_of(precision)},
                                         {"ranks", offload.ranks},
                                         {"link", slot.name},
                                         {"size", verdict.size ? Json(std::round(*verdict.size)) : nullptr},
                                         {"reason", obstacle}});
      }
      if (obstacle.empty()) continue;
      rows.pop_back();
      obstacles.push_back(fmt::format("In {} it cannot be offloaded: {}.", name_of(precision), obstacle));
    }
  }
  if (options.json) return fmt::print("{}", json_text(answer));
  fmt::print("The {} in a task from which {} is faster on {} than on a rank's own core of {}\n\n", app.size_means,
             app.name, card->device.name, host.cpu.name);
  if (rows.size() > 1) print_table(rows);
  for (const std::string& obstacle : obstacles) fmt::print("  {}\n", obstacle);
  fmt::print(
      "\nBasis: assumed. No break-even has been measured, so these may be off severalfold. Ranks take turns on the\n"
      "device, and copies do not overlap with work.\n");
}

}  // namespace tercel
