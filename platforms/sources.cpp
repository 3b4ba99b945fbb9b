#include "platforms/sources.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/config_edit.h"
#include "base/protobuf_lists.h"
#include "base/text.h"
#include "platforms/platform.pb.h"
#include "platforms/slurm/import.h"

namespace tercel {
namespace {

constexpr std::string_view kPoolPrefix = "pool:";

Document pool_document(const std::string& name) {
  const double size = to_number(std::string_view(name).substr(kPoolPrefix.size())).value_or(0);
  if (size < 1 || size > 1e9 || size != std::floor(size)) {
    throw InputError(in_quotes(name) + " needs a whole number of processors from 1 to 1,000,000,000, as in pool:128");
  }
  return {name, fmt::format(R"(name: "pool:{0}" pool: true
devices {{ name: "processor" cores: {0} clock_ghz: 2 memory_channels: {0} }}
node_types {{ name: "pool" count: 1 cpu: "processor" sockets: 1 memory: "0M" nics: 0 }}
tariff {{ currency: "processor-hours" rates {{ sum {{ resource: "cores" }} }} }})",
                            static_cast<int>(size))};
}

Document open_platform(const std::string& name, const std::string& folder) {
  if (name.starts_with(kPoolPrefix)) return pool_document(name);
  Document document = find_document(name, built_in_platforms(), "platform", folder);
  if (!is_slurm_conf(document.text)) return document;
  return {document.origin + " as imported", to_text(import_slurm_conf(document.origin))};
}

Document open_device(const std::string& name, const std::string& folder) {
  return find_document(name, built_in_devices(), "device", folder);
}

void add_if_built_in(config::Platform& platform, const std::string& name) {
  if (find_named(built_in_devices(), name) < 0 || find_element(platform.devices(), name) != nullptr) return;
  config::Device& device = *platform.add_devices();
  device.set_name(name);
  device.set_base(name);
}

}  // namespace

void resolve_bases(config::Platform& platform, const FieldPath& path, const std::string& folder, Locations& locations) {
  resolve_base(platform, path, open_platform, folder, locations);
  for (const config::NodeType& type : platform.node_types()) {
    add_if_built_in(platform, type.cpu());
    for (const config::Accelerators& group : type.accelerators()) add_if_built_in(platform, group.device());
  }
  for (int i = 0; i < platform.devices_size(); ++i) {
    config::Device& device = *platform.mutable_devices(i);
    resolve_bases(device, (path / "devices").element(device.name(), i), folder, locations);
  }
}

void resolve_bases(config::Device& device, const FieldPath& path, const std::string& folder, Locations& locations) {
  if (!device.has_base()) return;
  const config::Device edits = device;
  resolve_base(device, path, open_device, folder, locations);
  // A figure from the base would otherwise silently outweigh the edit that it follows from.
  const auto require = [&](bool is_stale, const char* edited, const char* inherited) {
    if (!is_stale) return;
    locations.explain([&] {
      (path / "base").fail(fmt::format("with {} changed, give {} too; the base's would be used", edited, inherited));
    });
  };
  require((edits.has_cores() || edits.has_clock_ghz()) && device.has_fp64_tflops() &&
              !(edits.has_fp64_tflops() && edits.has_fp32_tflops()),
          "`cores` or `clock_ghz`", "`fp64_tflops` and `fp32_tflops`");
  require(edits.has_memory_channels() && device.has_bandwidth_gb_s() && !edits.has_bandwidth_gb_s(),
          "`memory_channels`", "`bandwidth_gb_s`");
  require(edits.has_fp64_tflops() && device.has_fp64_matrix_tflops() && !edits.has_fp64_matrix_tflops(),
          "`fp64_tflops`", "`fp64_matrix_tflops`");
}

}  // namespace tercel
