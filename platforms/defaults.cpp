#include "platforms/defaults.h"

#include <cmath>

#include "base/basis.h"
#include "base/config_edit.h"
#include "platforms/device_defaults.h"
#include "platforms/device_names.h"

namespace tercel {
namespace {

const config::Device& device_named(const config::Platform& platform, const std::string& name, const FieldPath& path) {
  std::vector<std::string> own;
  for (const config::Device& device : platform.devices()) {
    if (device.name() == name) return device;
    own.push_back(device.name());
  }
  path.fail(unknown_device(name, own));
}

void expand_like(config::Platform& platform, int index, const FieldPath& path) {
  config::NodeType& type = *platform.mutable_node_types(index);
  std::vector<std::string> earlier;
  for (int i = 0; i < index; ++i) {
    earlier.push_back(platform.node_types(i).name());
    if (earlier.back() != type.like()) continue;
    config::NodeType copy = platform.node_types(i);
    copy.clear_count();
    copy.clear_hosts();
    copy.clear_from();
    copy.clear_until();
    withdraw_citation(copy, "count");
    overlay(copy, type);
    copy.clear_like();
    type = copy;
    return;
  }
  (path / "like").fail(unknown_name("earlier node type", type.like(), earlier));
}

void complete_node_type(const config::Platform& platform, config::NodeType& type, const FieldPath& path) {
  if (!type.has_cpu()) {
    std::vector<std::string> others;
    for (const config::NodeType& other : platform.node_types()) {
      if (other.has_cpu()) others.push_back(other.name());
    }
    path.fail("a new node type needs a `cpu`, or `like`" +
              (others.empty() ? "" : "; as an edit, it names an " + unknown_name("node type", type.name(), others)));
  }
  const config::Device& cpu = device_named(platform, type.cpu(), path / "cpu");
  const bool cores_give_sockets = type.cores() > 0 && cpu.cores() > 0;
  assume(type, "sockets", cores_give_sockets ? std::ceil(1.0 * type.cores() / cpu.cores()) : 2,
         cores_give_sockets ? "enough for its cores" : "a two-socket server");
  if (!type.has_cores()) {
    type.set_cores(type.sockets() * cpu.cores());
    cite(type, "cores", Basis::kDerived, "sockets x the CPU's cores");
  }
  assume(type, "nics", 1, "one network card");
  if (type.nics() > 0) {
    assume(type, "nic_gb_s", 25, "200 Gbit/s");
    assume(type, "oversubscription", 1, "full bisection bandwidth");
  }
  assume(type, "busy_watts", type.sockets() * cpu.tdp_watts(), "the CPUs' rated power");
  assume(type, "idle_watts", 0.3 * type.busy_watts(), "30% of busy power");
  for (int i = 0; i < type.accelerators_size(); ++i) {
    config::Accelerators& group = *type.mutable_accelerators(i);
    const config::Device& device =
        device_named(platform, group.device(), (path / "accelerators").element("", i) / "device");
    assume(group, "busy_watts", 0.8 * device.tdp_watts(), "80% of the device's rated power");
  }
}

void complete_policy(config::Platform& platform) {
  if (platform.partitions().empty()) {
    for (const config::NodeType& type : platform.node_types()) {
      config::Partition& partition = *platform.add_partitions();
      partition.set_name(type.name());
      partition.add_nodes()->set_type(type.name());
    }
    if (!platform.pool()) cite(platform, "partitions", Basis::kAssumed, "default: one for each node type, shared");
  }
  if (platform.qos().empty()) platform.add_qos()->set_name("normal");
  config::Tariff& tariff = *platform.mutable_tariff();
  if (!tariff.has_currency()) tariff.set_currency(tariff.rates().empty() ? "node-hours" : "units");
  if (tariff.rates().empty()) {
    tariff.add_rates()->add_sum()->set_resource("node_share");
    cite(tariff, "rates", Basis::kAssumed, "default: 1 an hour for a node, by the job's largest share of it");
  }
}

}  // namespace

void complete(config::Platform& platform, const FieldPath& path) {
  const auto type_path = [&](int i) { return (path / "node_types").element(platform.node_types(i).name(), i); };
  for (config::Device& device : *platform.mutable_devices()) {
    if (platform.pool()) {
      assume_plain_figures(device);
    } else {
      complete(device);
    }
  }
  // Copies come first, so that a type's defaults follow from its own CPU and not from its model's.
  for (int i = 0; i < platform.node_types_size(); ++i) {
    if (platform.node_types(i).has_like()) expand_like(platform, i, type_path(i));
  }
  bool is_networked = false;
  for (int i = 0; i < platform.node_types_size(); ++i) {
    complete_node_type(platform, *platform.mutable_node_types(i), type_path(i));
    is_networked = is_networked || platform.node_types(i).nics() > 0;
  }
  if (is_networked) {
    assume(*platform.mutable_fabric(), "nodes_per_switch", 32, "half of a 64-port switch");
    assume(*platform.mutable_fabric(), "latency_us", 2, "a typical HPC network");
  }
  complete_policy(platform);
}

}  // namespace tercel
