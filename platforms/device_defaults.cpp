#include "platforms/device_defaults.h"

#include <cmath>

#include "base/basis.h"
#include "base/square.h"
#include "platforms/device.pb.h"
#include "platforms/device_names.h"

namespace tercel {
namespace {

constexpr std::string_view kBorrowed = "default: going by ";

/// 0 if it is left out.
double figure_of(const config::Device& device, const std::string& name) {
  const auto* field = config::Device::descriptor()->FindFieldByName(name);
  const auto& reflection = *config::Device::GetReflection();
  return field->type() == field->TYPE_DOUBLE ? reflection.GetDouble(device, field)
                                             : reflection.GetUInt32(device, field);
}

/// Null unless its name means one device, and it has that one's cores.
const CatalogueRow* namesake_of(const config::Device& device) {
  const bool may_be_any = !device.has_kind() && !device.has_cores();
  const auto& rows = devices_known_as(device.name(), may_be_any ? "" : device.kind(), OtherWords::kRefused);
  return rows.size() == 1 && (!device.has_cores() || device.cores() == rows[0]->figure("cores")) ? rows[0] : nullptr;
}

/// Null if the catalogue has none of its kind, or it gives nothing to go by.
const CatalogueRow* nearest_to(const config::Device& device) {
  constexpr double kOldestWithoutYear = 2016;
  // A year apart counts as much as a factor of two in cores, or a quarter in the clock.
  constexpr std::array<std::pair<const char*, double>, 8> kWeights{{{"cores", 1.5},
                                                                    {"clock_ghz", 4},
                                                                    {"boost_ghz", 4},
                                                                    {"memory_channels", 3},
                                                                    {"fp32_tflops", 1},
                                                                    {"bandwidth_gb_s", 1.5},
                                                                    {"memory_gib", 0.5},
                                                                    {"tdp_watts", 1}}};
  std::vector<std::tuple<const char*, double, double>> given;
  for (const auto& [field, weight] : kWeights) {
    if (const double own = figure_of(device, field); own > 0) given.emplace_back(field, weight, own);
  }
  const CatalogueRow* nearest = nullptr;
  double least = INFINITY;
  for (const CatalogueRow& row : catalogue()) {
    if (given.empty() || row["kind"] != device.kind()) continue;
    if (!device.has_year() && row.figure("year") < kOldestWithoutYear) continue;
    double distance = device.has_year() ? square(device.year() - row.figure("year")) : 0;
    for (const auto& [field, weight, own] : given)
      distance += row.figure(field) > 0 ? square(weight * std::log(own / row.figure(field))) : 1;
    if (distance < least) std::tie(nearest, least) = std::pair(&row, distance);
  }
  return nearest;
}

void borrow_figures(const CatalogueRow& like, bool is_namesake, config::Device& device) {
  // Each is in proportion to those of these other figures that the device has by then.
  const auto borrow = [&](const std::string& field, std::initializer_list<const char*> scales = {}) {
    double value = like.figure(field);
    for (const char* const scale : scales) {
      if (figure_of(device, scale) > 0 && like.figure(scale) > 0)
        value *= figure_of(device, scale) / like.figure(scale);
    }
    if (value > 0) assume(device, field, value, "going by " + like.name);
  };
  const bool is_dated = device.has_year() || is_namesake;
  borrow("year");
  if (device.kind() == "cpu") {
    if (is_namesake) borrow("cores");
    if (device.cores() == 0) return;
    borrow("clock_ghz");
    borrow("boost_ghz", {"clock_ghz"});
    borrow("fp64_tflops", {"cores", "clock_ghz"});
    borrow("bandwidth_gb_s", {"memory_channels"});
    return borrow("tdp_watts", {"cores"});
  }
  borrow("fp32_tflops");
  // Left out of an accelerator that gives no year, these mean that it has none.
  for (const char* const field : {"fp64_tflops", "fp16_matrix_tflops", "fp8_matrix_tflops"}) {
    if (is_dated) borrow(field, {"fp32_tflops"});
  }
  for (const char* const field : {"memory_gib", "bandwidth_gb_s", "tdp_watts", "host_link_gb_s"}) borrow(field);
}

}  // namespace

void assume_plain_figures(config::Device& device) {
  if (device.kind() == "cpu") {
    assume(device, "fp64_tflops", device.cores() * device.clock_ghz() * 16 / 1e3, "16 operations a cycle on each core");
    assume(device, "fp32_tflops", 2 * device.fp64_tflops(), "twice the FP64 rate");
    assume(device, "bandwidth_gb_s", 38.4 * device.memory_channels(), "DDR5-4800 on each channel");
    assume(device, "tdp_watts", 6.0 * device.cores(), "6 W a core");
  } else {
    assume(device, "tdp_watts", 300, "a full-height card");
    assume(device, "idle_watts", 0.12 * device.tdp_watts(), "12% of rated power");
    assume(device, "host_link_gb_s", 32, "PCIe 4.0 x16");
  }
}

void complete(config::Device& device) {
  // One that came from the catalogue, or has been completed before, lacks only what it does not have.
  const auto shows_it_whole = [](const config::Citation& citation) {
    return std::ranges::count(citation.of(), "year") > 0 || citation.source().starts_with(kBorrowed);
  };
  if (std::ranges::none_of(device.cite(), shows_it_whole)) {
    const CatalogueRow* namesake = namesake_of(device);
    if (namesake != nullptr) {
      device.set_kind((*namesake)["kind"]);
      if (!device.has_architecture()) device.set_architecture((*namesake)["architecture"]);
    }
    const CatalogueRow* like = namesake != nullptr ? namesake : nearest_to(device);
    if (like != nullptr) borrow_figures(*like, namesake != nullptr, device);
  }
  assume_plain_figures(device);
}

}  // namespace tercel
