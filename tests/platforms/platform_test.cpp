#include <google/protobuf/descriptor.h>

#include "platforms/build.h"
#include "platforms/catalogue.h"
#include "platforms/defaults.h"
#include "platforms/device_defaults.h"
#include "platforms/hardware_graph.h"
#include "platforms/sources.h"
#include "sim/scenario/load.h"
#include "tests/support/support.h"

using namespace tercel;
using namespace tercel::test;

namespace {

int nodes_in(const Platform& platform, const std::string& partition) {
  return platform.partitions[index_named(platform.partitions, partition, "partition")].nodes.count();
}

int devices_in(const Platform& platform, const std::string& device) {
  int total = 0;
  for (const NodeType& type : platform.node_types) {
    for (const Accelerators& group : type.accelerators)
      total += group.device.name == device ? type.count * group.count : 0;
  }
  return total;
}

std::vector<std::string> uncited_fields(const google::protobuf::Message& message) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  const std::string text = message.DebugString();
  std::vector<std::string> uncited;
  for (const auto* field : fields) {
    const bool is_label =
        std::set<std::string>{"name", "description", "kind", "family", "like", "unmeasured", "architecture", "cite"}
            .contains(field->name());
    if (!is_label && text.find("of: \"" + field->name() + "\"") == std::string::npos) uncited.push_back(field->name());
  }
  return uncited;
}

}  // namespace

TEST_CASE("the built-in sites have their published sizes") {
  const Platform kestrel = platform_of("kestrel");
  CHECK(kestrel.node_count() == 2314 + 156);
  CHECK(devices_in(kestrel, "h100-sxm") == 624);
  for (const auto& [partition, nodes] : std::map<std::string, int>{{"short", 2240},
                                                                   {"standard", 2240},
                                                                   {"long", 430},
                                                                   {"medmem", 64},
                                                                   {"bigmem", 10},
                                                                   {"bigmeml", 4},
                                                                   {"hbw", 512},
                                                                   {"hbwl", 128},
                                                                   {"nvme", 256},
                                                                   {"shared", 64},
                                                                   {"sharedl", 16},
                                                                   {"gpu-h100", 156},
                                                                   {"gpu-h100s", 156},
                                                                   {"gpu-h100l", 39}}) {
    CHECK(nodes_in(kestrel, partition) == nodes);
  }
  const Platform kempner = platform_of("kempner");
  CHECK(devices_in(kempner, "a100-sxm-40gb") == 144);
  CHECK(devices_in(kempner, "h200-sxm") == 384);
  CHECK(devices_in(kempner, "rtx-pro-6000") == 192);
  const Platform ac = platform_of("ncsa-ac");
  CHECK(devices_in(ac, "tesla-t10") == 128);
  CHECK(devices_in(ac, "nallatech-h101") == 32);
  CHECK(devices_in(ac, "radeon-hd-5870") == 24);
}

TEST_CASE("every built-in figure of hardware and partitions cites a source") {
  for (const CatalogueRow& row : catalogue()) {
    config::Device device = row.description();
    INFO(row.name);
    check_config(device, FieldPath());
    CHECK(uncited_fields(device).empty());
    complete(device);
    CHECK(build_device(device, FieldPath()).name == row.name);
  }
  for (const EmbeddedFile& file : built_in_platforms()) {
    config::Platform platform;
    parse_config({"site", std::string(file.text)}, platform, FieldPath());
    INFO(file.name);
    for (const auto& type : platform.node_types()) CHECK(uncited_fields(type).empty());
    if (platform.DebugString().find("of: \"partitions\"") == std::string::npos) {
      for (const auto& partition : platform.partitions()) CHECK(uncited_fields(partition).empty());
    }
  }
}

TEST_CASE("a CPU needs only cores, clock and channels, and each default is stated") {
  const LoadedScenario loaded = load_scenario({.platform = scratch_file("site.textproto", kTwoGpuNodes)});
  const NodeType type = build_platform(loaded.message.platform(), FieldPath()).node_types[0];
  CHECK(type.capacity[kCores] == 8);
  CHECK(type.cpu.fp64 == Approx(4 * 2e9 * 16));
  // The nearest in the catalogue is a Broadwell with DDR4-1866.
  CHECK(type.cpu.bandwidth == Approx(2 * 8 * 1.866e9).epsilon(0.001));
  CHECK(type.cpu.basis == Basis::kAssumed);
  const auto assumed = assumptions_in(loaded.message.platform(), FieldPath());
  CHECK(std::ranges::count(assumed, "node_types.node.sockets", &Assumption::field) == 1);
  CHECK(std::ranges::count(assumed, "node_types.node.busy_watts", &Assumption::field) == 0);
}

TEST_CASE("a file edits its base by name, and an edit reaches the node types that are like it") {
  const Platform platform = platform_of(R"(base: "kestrel" node_types { name: "gpu" count: 200 cores: 64 })");
  CHECK(nodes_in(platform, "gpu-h100") == 248);
  CHECK(platform.node_types.back().capacity[kCores] == 64);
  CHECK(platform.node_types.back().count == 24);
}

TEST_CASE("an overridden figure loses its citation") {
  const auto basis = [](const std::vector<std::string>& settings) {
    return basis_of(load_scenario({.platform = "kestrel", .settings = settings}).message.platform().node_types(0),
                    {"idle_watts"});
  };
  CHECK(basis({}) == Basis::kAssumed);
  CHECK(basis({"platform.node_types.cpu.idle_watts=150"}) == Basis::kDatasheet);
}

TEST_CASE("a fault in a site file is named with its line") {
  const std::string node = "node_types {\n name: \"n\" count: 2 cpu: \"epyc-9454\" memory: \"1G\"\n";
  const auto [text, message] = GENERATE_COPY(table<std::string, std::string>({
      {"# A site\nnoed_types {}", R"(site.textproto:2:12: unknown field "noed_types"; did you mean "node_types"?)"},
      {node + " accelerators { device: \"h100\" } }",
       R"(:3:17: unknown device "h100"; did you mean "h100-sxm" or "h100-nvl" or "h100-pcie"?)"},
      {node + " idle_watts: nan }", ":3:2: idle_watts is nan"},
      {node + " nics: 0 }", "no network joins the nodes"},
      {node + " }\npartitions { name: \"p\" nodes { type: \"n\" count: 3 } }", ":4:24: partition \"p\" takes 3 nodes"},
      {node + " }\npartitions { name: \"p\" max_time: \"60\" }", ":4:24: give `max_time` a unit"},
      {node + " }\nscheduler { kind: EASSY }", R"(did you mean "EASY"?)"},
      {node + " }\n" + node + " }", "two node_types are called \"n\""},
      {node + " }\ntariff { rates { sum { resource: \"core\" } } }",
       R"(:4:24: unknown resource "core"; did you mean "cores"?)"},
      {R"({"node_types": [{"name": "n", "count": 300000, "cpu": "epyc-9454", "memory": "1G"}]})",
       "node_types.n.count: `count` must be from 1 to 200,000"},
      {R"(base: "site.textproto" fabric {})", "the bases form a loop"},
      {R"(base: "workstation" node_types { name: "host" accelerators { device: "h100-pcie" } })",
       "draw 530 W from a supply of 500 W"},
  }));
  CHECK_THROWS_WITH(platform_of(text), Contains(message));
}

TEST_CASE("a fault in --set names the setting") {
  CHECK_THROWS_WITH(platform_of("kestrel", {"platform.node_types.gppu.count=3"}), Contains(R"(did you mean "gpu"?)"));
  CHECK_THROWS_WITH(platform_of("kestrel", {"platform.node_types.gpu.count=0"}),
                    Catch::Matchers::StartsWith("--set platform.node_types.gpu.count=0: `count` must be"));
  CHECK_THROWS_WITH(platform_of("kestrel", {"platform.node_types.gpu.count=many"}), Contains("Expected integer"));
}

TEST_CASE("routes take peer links within a node, and uplinks only between switches") {
  using enum HardwareGraph::LinkKind;
  const Platform platform = platform_of("kempner");
  const HardwareGraph graph(platform.node_types, platform.fabric);
  const NodeId first = platform.node_types[1].first;
  const auto kinds_to = [&](NodeId node, int gpu) {
    const auto routes = graph.routes_from(graph.accelerator(first, 0), std::vector{graph.accelerator(node, gpu)});
    std::vector<HardwareGraph::LinkKind> kinds;
    for (const auto link : routes[0]) kinds.push_back(graph.link(link).kind);
    return kinds;
  };
  CHECK(kinds_to(first, 3) == std::vector{kPeer, kPeer});
  CHECK(kinds_to(first + 7, 2) == std::vector{kPcie, kPcie, kNetwork, kNetwork, kPcie, kPcie});
  CHECK(kinds_to(first + 8, 0) == std::vector{kPcie, kPcie, kNetwork, kUplink, kUplink, kNetwork, kPcie, kPcie});
}

TEST_CASE("two Teslas share a link to the host") {
  const Platform platform = platform_of("ncsa-ac");
  const HardwareGraph graph(platform.node_types, platform.fabric);
  const auto routes = graph.routes_from(
      graph.socket(0, 0), std::vector{graph.accelerator(0, 0), graph.accelerator(0, 1), graph.accelerator(0, 2)});
  CHECK(routes[0][0] == routes[1][0]);
  CHECK(routes[0][0] != routes[2][0]);
  CHECK(graph.link(routes[0][0]).bandwidth == 4e9);
}

TEST_CASE("CPU nodes added to Kestrel join its general partitions") {
  const Platform platform = platform_of("kestrel", {"platform.node_types.cpu.count=1860"});
  CHECK(nodes_in(platform, "standard") == 2340);
  CHECK(nodes_in(platform, "shared") == 64);
  CHECK(nodes_in(platform_of("kestrel", {"platform.node_types.cpu.count=1000"}), "long") == 430);
}
