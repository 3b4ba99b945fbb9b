#include <fmt/format.h>

#include "base/host_list.h"
#include "tests/support/folder.h"
#include "tests/support/slurm_site.h"

using namespace tercel;
using namespace tercel::test;
using Texts = std::vector<std::string>;

TEST_CASE("host lists expand in Slurm's order, and compress again") {
  const Texts hosts{"c08", "c09", "c10", "c12", "r2i4n0", "r2i4n1", "r2i5n0", "r2i5n1", "login"};
  CHECK(expand_hosts("c[08-10,12],r2i[4-5]n[0-1],login") == hosts);
  CHECK(compress_hosts(hosts) == "c[08-10,12],r2i4n[0-1],r2i5n[0-1],login");
  for (const char* bad : {"c[1-", "c[3-1]", "c[]", "c]", "c[a-b]"})
    CHECK_THROWS_WITH(expand_hosts(bad), Contains("not a list of hosts"));
  CHECK_THROWS_WITH(expand_hosts("a[1-1000]b[1-1000]"), Contains("200,000"));
  CHECK_THROWS_WITH(expand_hosts("a[1-999999999999]"), Contains("200,000"));
}

TEST_CASE_METHOD(Folder, "a slurm.conf is read with its includes, defaults, node sets, gres.conf and topology.conf") {
  succeeds(R"(mkdir conf.d
    printf '%s\n' 'clustername = Lab # a comment' 'include /etc/slurm/conf.d/%c.conf' 'TopologyPlugin=topology/tree' \
      'NodeSet=fast Feature=IB' 'PARTITIONNAME=default maxtime=1-0' 'PartitionName=a Nodes=fast,c3 \' '  Default=YES' \
      'PartitionName=b Nodes=ALL MaxTime=90 OverSubscribe=EXCLUSIVE' > slurm.conf
    printf '%s\r\n' 'NodeName=DEFAULT Sockets=2 CoresPerSocket=8 RealMemory=64000' 'NodeName=c[1-2] Features=ib' \
      'NodeName=c[3-4]' 'NodeName=g1 Gres=gpu:4 MemSpecLimit=4000 CoreSpecCount=2' 'DownNodes=c4' > conf.d/lab.conf
    echo 'NodeName=g1 Name=gpu Type=NVIDIA_H100_PCIe File=/dev/nvidia[0-3]' > gres.conf
    printf '%s\n' 'SwitchName=s0 Nodes=c[1,3]' 'SwitchName=s1 Nodes=c2,g1' 'SwitchName=top Switches=s[0-1]' > topology.conf)");
  const Platform platform = platform_of(path + "/slurm.conf");
  CHECK(platform.name == "Lab");
  REQUIRE(names_of(platform.node_types) == Texts{"fast", "c", "g-nvidia_h100_pcie"});
  CHECK(platform.node_types[2].capacity == Resources{{14, 60000, 4 * kSharesPerDevice}});
  CHECK(platform.node_types[2].accelerators[0].device.name == "h100-pcie");
  CHECK(platform.partitions[0].nodes.count() == 3);
  CHECK(platform.partitions[0].max_time == 24h);
  CHECK(platform.partitions[1].whole_nodes.count() == 4);
  CHECK(platform.partitions[1].max_time == 90min);
  CHECK(platform.fabric.leaves == std::vector<uint32_t>{0, 1, 0, Fabric::kUnnamed, 1});
  CHECK(platform.scheduler.is_slurm());
}

TEST_CASE("GRES types map to the catalogue, and others to a stand-in") {
  const auto [type, device] = GENERATE(table<std::string, std::string>({{"a100", "a100-sxm-40gb"},
                                                                        {"nvidia_a100-sxm4-80gb", "a100-sxm-80gb"},
                                                                        {"GV100GL", "v100-sxm2"},
                                                                        {"gh200", "gh200"},
                                                                        {"rtx_a1000", "unknown-gpu-rtx_a1000"},
                                                                        {"a100_3g.20gb", "a100-sxm-40gb-slice"}}));
  CHECK(SlurmSite{"NodeName=g Gres=gpu:" + type + ":2\nPartitionName=p Nodes=g"}
            .platform()
            .node_types[0]
            .accelerators[0]
            .device.name == device);
}

TEST_CASE("whatever is not modelled is listed, a setting of a later Slurm included") {
  const SlurmSite site{plain_conf(1, "bf_continue,bf_min_prio_reserve=9",
                                  "SlurmdPort=1\nJobSubmitPlugins=lua\nFromTheFuture=1\nPriorityFlags=DEPTH_OBLIVIOUS\n"
                                  "PreemptType=preempt/qos PreemptMode=SUSPEND,GANG\nNodeName=x "
                                  "Gres=mps:8\nPartitionName=q Nodes=x OverSubscribe=FORCE:4 RootOnly=YES Hidden=YES"),
                       "Account|User|MinPrioThres\na|u|5\n",
                       "Name|Priority|Flags|MinTRES\nnormal|0|DenyOnLimit,EnforceUsageThreshold|cpu=9\n"};
  CHECK_THAT(site.platform().unmodelled,
             Catch::Matchers::UnorderedEquals(Texts{"SchedulerParameters=bf_min_prio_reserve=9", "JobSubmitPlugins=lua",
                                                    "FromTheFuture=1", "PriorityFlags=DEPTH_OBLIVIOUS",
                                                    "PreemptMode=suspend", "PreemptMode=gang", "Gres=mps",
                                                    "OverSubscribe=FORCE:4", "RootOnly=YES", "association MinPrioThres",
                                                    "QOS flag EnforceUsageThreshold", "QOS MinTRES"}));
}

TEST_CASE("a fault in a site's files names its line") {
  const auto refuses = [](const SlurmSite& site, const std::string& cause) {
    CHECK_THROWS_WITH(site.platform(), Contains(cause));
  };
  refuses({"NodeName=a\nPartitionName=p Nodes=b"}, R"(slurm.conf:2: Nodes: no node or node set is called "b")");
  refuses({"NodeName=a CPUs=many"}, "slurm.conf:1: CPUs:");
  refuses({"ClusterName=x\nInclude slurm.conf"}, "loop");
  refuses({"ClusterName=x\nInclude nodes.conf"}, "slurm.conf:2: cannot find");
  refuses({"ClusterName=x"}, "NodeName");
  refuses({plain_conf(1), "Account|Share\na|lots\n"}, "assoc.txt:2: Share:");
  refuses({plain_conf(1), "Name|Priority\nnormal|0\n"}, "sacctmgr -P show assoc");
  refuses({plain_conf(1), "Cluster|Account\nx|a\ny|a\n"}, "several clusters");
}

TEST_CASE("sacctmgr's limits count only if the site enforces them") {
  SlurmSite site{plain_conf(1), "Account|User|GrpTRES\na||mem=1.50T\n"};
  CHECK(site.platform().limits.at(0).most == 1.5 * 1024 * 1024);
  site.conf += "AccountingStorageEnforce=associations,qos";
  CHECK(site.platform().limits.empty());
}

TEST_CASE("the weights of a slurm.conf are summed, or compared as its flags say") {
  const auto [flags, billing] =
      GENERATE(table<std::string, uint32_t>({{"", 4 + 6 + 5 + 3}, {"MAX_TRES", 6 + 3}, {"MAX_TRES_GRES", 6 + 5 + 3}}));
  const SlurmSite site{"PriorityFlags=" + flags +
                           "\nNodeName=g CPUs=8 RealMemory=64000 Gres=gpu:2\n"
                           R"(PartitionName=p Nodes=g TRESBillingWeights="CPU=1,Mem=0.5G,GRES/gpu=5,License/x=1.5")",
                       "", "Name|UsageFactor\nnormal|2.5\n"};
  const Prepared prepared = site.prepared(
      "Submit|Elapsed|AllocTRES\n0|01:00:00|cpu=4,gres/gpu=1,license/x=2,mem=12G,node=1\n", Purpose::kBill);
  CHECK(run_bill(prepared).books.entries[0].held->billing == billing);
  CHECK(run_bill(prepared).books.entries[0].charge == Approx(2.5 * billing));
}

TEST_CASE_METHOD(Folder, "the file that show prints extends its slurm.conf") {
  succeeds(
      R"(printf 'NodeName=g[1-2] CPUs=64 RealMemory=256000 Gres=gpu:a100:4\nPartitionName=p Nodes=ALL RootOnly=YES\n' > slurm.conf
    tercel show slurm.conf > site.textproto
    sed -i 's/# cpu: "[^"]*"/cpu: "epyc-9454"/; s/# price_usd: ?/price_usd: 90000/; s/# acc\(.*\)40gb/acc\180gb/' site.textproto
    tercel run --platform site.textproto --trace jobs.csv --json > summary.json)");
  CHECK_THAT(read("site.textproto"), Contains("GAP: one node's power") && Contains("RootOnly=YES"));
  CHECK_THAT(read("summary.json"),
             Contains(R"("hardware_price_usd": 180000)") && Contains("Not modelled: RootOnly=YES"));
  const NodeType type = platform_of(path + "/site.textproto").node_types.at(0);
  CHECK(type.cpu.name == "epyc-9454");
  CHECK(type.capacity[kCores] == 64);
  CHECK(type.accelerators.at(0).device.name == "a100-sxm-80gb");
  CHECK(type.accelerators.at(0).answers_to("a100"));
}

TEST_CASE("public configurations load with their stated nodes") {
  const auto [name, nodes] =
      GENERATE(table<std::string, size_t>({{"cirrus", 368 + 38 + 1}, {"ub_medium", 217}, {"tara_test", 10}}));
  const auto folder = public_data("traces/slurmconf/");
  if (!folder) return;
  const LoadedScenario loaded =
      load_scenario({.platform = *folder + name + "/slurm.conf", .qos = *folder + "meta_sacctmgr_qos.txt"});
  const Platform platform = build_platform(loaded.message.platform(), FieldPath());
  CHECK(platform.node_count() == nodes);
  CHECK(platform.qos.size() == 5);
}

TEST_CASE_METHOD(Folder, "gres.conf may give one node several types") {
  succeeds(R"(printf 'NodeName=g Gres=gpu:3\nPartitionName=p Nodes=g\n' > slurm.conf
    printf 'Name=gpu Type=a100 File=/dev/nvidia[0-1]\nName=gpu Type=v100 File=/dev/nvidia2\n' > gres.conf)");
  const Accelerators group = platform_of(path + "/slurm.conf").node_types.at(0).accelerators.at(0);
  CHECK(group.gres_types == Texts{"a100", "v100"});
  CHECK(group.gres_counts == std::vector<uint32_t>{2, 1});
}

TEST_CASE("what the tables say and a replay does not heed is listed") {
  const SlurmSite site{plain_conf(1, "", "ClusterName=x JobRequeue=0 PreemptType=preempt/qos"),
                       "Cluster|Account|User|QOS|Def QOS\ny|a|u|low|low\n",
                       "Name|Priority|PreemptMode\nnormal|0|\nlow|0|requeue\n"};
  const Platform platform = site.platform();
  CHECK(platform.qos.at(1).preemptible.mode == Preemptible::Mode::kCancel);
  CHECK_THAT(fmt::format("{}", fmt::join(platform.unmodelled, "; ")),
             Contains(R"(those given are of "y")") && Contains("which QOS") && Contains("default QOS"));
}
