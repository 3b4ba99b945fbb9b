#include <filesystem>
#include <fstream>

#include "base/config_file.h"
#include "platforms/slurm/import.h"
#include "tests/support/slurm_site.h"

using namespace tercel;
using namespace tercel::test;

namespace {

const std::string kShownConfig = R"(Configuration data as of 2025-03-03T08:00:00
AccountingStorageTRES   = cpu,mem,gres/gpu
BOOT_TIME               = 2025-03-01T08:00:00
ClusterName             = campus
DefMemPerCPU            = 2000
JobSubmitPlugins        = (null)
KillWait                = 45 sec
MaxMemPerNode           = UNLIMITED

Cgroup Support Configuration:
AllowedRAMSpace         = 100.0%
)";
const std::string kShownNodes = R"(NodeName=g1 Arch=x86_64 CoresPerSocket=8
   CPUAlloc=4 CPUEfctv=32 CPUTot=32 CPULoad=0.01
   AvailableFeatures=ib
   Gres=gpu:a100:4(S:0,1)
   OS=Linux 5.14.0-1.el9.x86_64 #1 SMP
   RealMemory=128000 AllocMem=0 Sockets=2 Boards=1
   State=IDLE+DRAIN ThreadsPerCore=2 TmpDisk=0 Weight=1 Owner=N/A
   Partitions=gpu
   Reason=bad disk, Weight=9 [root@2025-03-02T08:00:00]

)";
const std::string kShownPartitions = R"(PartitionName=gpu
   AllowGroups=ALL AllowAccounts=ALL AllowQos=ALL
   AllocNodes=ALL Default=YES QoS=N/A
   MaxNodes=UNLIMITED MaxTime=2-00:00:00 MinNodes=0 LLN=NO MaxCPUsPerNode=UNLIMITED
   Nodes=g1
   State=UP TotalCPUs=32 TotalNodes=1 SelectTypeParameters=NONE
   JobDefaults=DefCpuPerGPU=4
   DefMemPerNode=UNLIMITED MaxMemPerNode=UNLIMITED
)";
const std::string kSameAsConf = R"(ClusterName=campus
AccountingStorageTRES=cpu,mem,gres/gpu
DefMemPerCPU=2000
KillWait=45
NodeName=g1 Sockets=2 CoresPerSocket=8 ThreadsPerCore=2 RealMemory=128000 Gres=gpu:a100:4 Features=ib
PartitionName=gpu Nodes=g1 Default=YES MaxTime=2-0 DefCpuPerGPU=4
)";

std::string beside(const std::string& path, const std::string& name, const std::string& text) {
  const std::filesystem::path neighbour = std::filesystem::path(path).replace_filename(name);
  std::ofstream(neighbour) << text;
  return neighbour;
}

std::string with_tables(const std::string& associations, const std::string& qos) {
  config::Platform platform = import_slurm_conf(scratch_file("slurm.conf", plain_conf(1)));
  import_accounting(scratch_file("assoc", associations), qos.empty() ? "" : scratch_file("qos", qos), platform);
  return to_text(platform);
}

}  // namespace

TEST_CASE("scontrol's output gives the site that its slurm.conf does, in one file or in several") {
  const std::string nodes = scratch_file("nodes.txt", kShownNodes);
  beside(nodes, "partitions.txt", kShownPartitions);
  const std::string path = GENERATE_COPY(scratch_file("all.txt", kShownPartitions + "\n" + kShownNodes + kShownConfig),
                                         beside(nodes, "config.txt", kShownConfig));
  config::Platform shown = import_slurm_conf(path);
  CHECK(shown.imported().down_hosts() == "g1");
  shown.mutable_imported()->clear_down_hosts();
  CHECK(to_text(shown) == to_text(import_slurm_conf(scratch_file("slurm.conf", kSameAsConf))));
}

TEST_CASE("scontrol's output says what it lacks, and takes nothing from an ambiguous neighbour") {
  const std::string nodes = scratch_file("nodes.txt", kShownNodes);
  CHECK(import_slurm_conf(nodes).imported().unmodelled_size() == 2);
  CHECK(import_slurm_conf(nodes).partitions(0).name() == "gpu");
  CHECK_THROWS_WITH(import_slurm_conf(scratch_file("config.txt", kShownConfig)), Contains("without the nodes"));
  beside(nodes, "old.txt", kShownConfig);
  beside(nodes, "new.txt", kShownConfig);
  CHECK_THROWS_WITH(import_slurm_conf(nodes), Contains("needs either"));
}

TEST_CASE(
    "what slurmctld accepts is read: an empty gres.conf, a future node, a negative weight, a timer out of range") {
  const std::string path = scratch_file(
      "slurm.conf",
      "Include empty.conf\nPriorityWeightTRES=CPU=-5\nSchedulerParameters=bf_window=50000,bf_interval=0\n"
      "NodeName=a CPUs=8 CpuSpecList=0-1,7 Gres=gpu:4(S:0-1)\nNodeName=b State=FUTURE\nPartitionName=p Nodes=a,b");
  beside(path, "gres.conf", "");
  beside(path, "empty.conf", "");
  beside(path, "topology.yaml", "---");
  const Platform platform = build_platform(load_scenario({.platform = path}).message.platform(), FieldPath());
  CHECK(platform.node_count() == 1);
  CHECK(platform.capacity(kCores) == 5);
  CHECK(platform.capacity(kGpus) == 4 * kSharesPerDevice);
  CHECK(platform.priority.resources[0].second == -5);
  CHECK(platform.scheduler.slurm.bf_window == 24h);
  CHECK(platform.scheduler.slurm.bf_interval == 30s);
  CHECK_THAT(platform.unmodelled.at(0), Contains("topology.yaml"));
}

TEST_CASE("a table reads the same with commas, tabs, semicolons or quotes") {
  const std::string expected = with_tables("Account|User|GrpTRES\nroot||\n dept||cpu=4,mem=1G\n  lab||\n  lab|u|\n",
                                           "Name|Priority\nnormal|3\n");
  CHECK(with_tables("Account,User,GrpTRES\r\nroot,,\r\n dept,,\"cpu=4,mem=1G\"\r\n  lab,,\r\n  lab,u,\r\n",
                    "Name\tPriority\nnormal\t3\n") == expected);
  CHECK(with_tables("\"Account\";\"User\";\"GrpTRES\"\n\"root\";;\n\" dept\";;\"cpu=4,mem=1G\"\n\"  lab\";;\n\"  "
                    "lab\";\"u\";\n;;\n",
                    "\"Name\"|\"Priority\"\n\"normal\"|\"3\"\n") == expected);
  CHECK_THROWS_WITH(with_tables("Account,GrpTRES\na,cpu=4,mem=1G\n", ""), Contains("a field with commas needs quotes"));
}

TEST_CASE("a dump gives the associations that the table does, with each user's limits inherited") {
  CHECK(with_tables(
            "# A comment\nCluster - 'c':Fairshare=1:MaxJobs=5\nParent - 'root'\n"
            "Account - 'dept':Description='a: b=c':Fairshare=7:GrpTRES=gres/gpu:a100=2,cpu=4:MaxWallDurationPerJob=90\n"
            "Parent - 'dept'\nUser - 'u':DefaultAccount='dept':Fairshare=parent:MaxWallDurationPerJob=2\n",
            "") == with_tables("Account|User|ParentName|Share|GrpTRES|MaxWall|MaxJobs\nroot|||1|||5\ndept||root|7|gres/"
                               "gpu:a100=2,cpu=4|01:30:00|5\ndept|u||parent||00:02:00|5\n",
                               ""));
}

TEST_CASE("events close nodes, and reservations of one name serve the same jobs") {
  ScenarioSources sources{
      .platform = scratch_file("slurm.conf", plain_conf(2, "sched_interval=1")),
      .traces = {scratch_file("jobs.csv",
                              "submit,runtime,time_limit,nodes,reservation\n2025-03-03T09:00:00+01:00,1,1,2,\n2025-03-"
                              "03T11:30:00+01:00,1,1,1,class\n")},
      .events =
          scratch_file("events.txt",
                       "Cluster|NodeName|TimeStart|TimeEnd|State\nc||2025-01-01T00:00:00|Unknown|\nc|n1|2025-03-03T07:"
                       "00:00+0000|2025-03-03T08:10:00+0000|DRAIN\n"
                       "c|n2|2025-03-03T07:00:00+0000|Unknown|IDLE~\nc|gone|2025-03-03T07:00:00+0000|Unknown|DOWN*\n"),
      .reservations = scratch_file(
          "reservations.txt",
          "Name|TimeStart|TimeEnd|NodeName|TRES\nclass|2025-03-03T09:00:00+0000|2025-03-03T10:00:00+0000|n1|cpu=4\n"
          "class|2025-03-03T11:00:00+0000|2025-03-03T12:00:00+0000|n2|cpu=4\npart|2025-03-03T07:00:00+0000|Unknown|n2|"
          "cpu=1\n")};
  const Prepared prepared = prepare(load_scenario(sources), Purpose::kReplay);
  CHECK(starts_of(books_of(prepared)) == std::vector<double>{600, 3 * 3600});
  CHECK_THAT(prepared.platform.unmodelled.at(0), Contains("\"part\", which is of cores"));
  sources.reservations = scratch_file("plain.txt", "Cluster|Name|TRES|TimeStart|TimeEnd|UnusedWall\n");
  CHECK_THROWS_WITH(load_scenario(sources), Contains("has no column NodeName"));
}

TEST_CASE("a node is powered down after the longest time of its partitions, unless it is excluded") {
  const Platform platform =
      SlurmSite{
          "SuspendProgram=/a ResumeProgram=/b SuspendTime=600 ResumeTimeout=90 "
          "SuspendExcNodes=n[1-2]:1\nNodeName=n[1-3]\n"
          "PartitionName=p Nodes=ALL\nPartitionName=q Nodes=n3 SuspendTime=60\nPartitionName=r Nodes=n3 "
          "SuspendTime=120"}
          .platform();
  CHECK(platform.power_saving[0].idle_time == kForever);
  CHECK(platform.power_saving[1].idle_time == 600s);
  CHECK(platform.power_saving[2].idle_time == 120s);
  CHECK(platform.power_saving[2].boot_time == 90s);
  CHECK(platform.unmodelled.empty());
}

TEST_CASE("a QOS reads the same from a dump, with a decimal comma, with pandas' index, or with GB for G") {
  const std::string associations = "Account|User\nroot|\n";
  const std::string plain = with_tables(associations, "Name|UsageFactor|MaxTRESPU\nnormal|1.5|cpu=8,mem=1G\n");
  CHECK(with_tables(associations, "Name;UsageFactor;MaxTRESPU\nnormal;1,5;cpu=8,mem=1GB\n") == plain);
  CHECK(with_tables(associations, ",Name,UsageFactor,MaxTRESPU\n0,normal,1.5,\"cpu=8,mem=1G\"\n") == plain);
  CHECK(with_tables(associations, "QOS - 'normal':UsageFactor=1.5:MaxTRESPerUser=cpu=8,mem=1G\n") == plain);
  const SlurmSite site{plain_conf(2), "QOS - 'normal':MaxJobsPerUser=1\nCluster - 'c'\nParent - 'root'\nUser - 'u'\n"};
  CHECK(site.starts("submit,runtime,cores,user\n0,9,1,u\n0,9,1,u\n") == std::vector<double>{0, 9});
}

TEST_CASE("events that cannot be this site's are left out, and listed") {
  const auto with_event = [](const std::string& start) {
    config::Platform platform = import_slurm_conf(scratch_file("slurm.conf", "ClusterName=c\n" + plain_conf(1)));
    import_events(scratch_file("events.txt", "Cluster|NodeName|TimeStart|TimeEnd\n" + start + "|Unknown\n"), platform);
    return to_text(platform);
  };
  CHECK_THAT(with_event("d|n1|2025-01-01T00:00:00"), Contains("of other clusters") && !Contains("outages"));
  CHECK_THAT(with_event("c|x1|2025-01-01T00:00:00"), Contains("none of which is of a host"));
  CHECK_THROWS_WITH(with_event("c|n1|1/25/2025 1:00"), Contains("as sacctmgr writes them"));
}
