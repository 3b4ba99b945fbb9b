#include <fmt/format.h>

#include "sim/results/metrics.h"
#include "sim/scheduling/fair_share.h"
#include "tests/support/slurm_site.h"

using namespace tercel;
using namespace tercel::test;

namespace {

using Seconds = std::vector<double>;

const std::string kAtOnce =
    "AccountingStorageEnforce=limits\nSchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1,bf_"
    "resolution=1\n";

/// A history in which each job, given as `user|partition|ReqTRES|AllocTRES|NodeList`, ran for an hour from time zero.
std::string history_of(const std::vector<std::string>& jobs) {
  std::string text = "JobID|Submit|Start|Elapsed|Timelimit|State|User|Partition|ReqTRES|AllocTRES|NodeList\n";
  for (size_t i = 0; i < jobs.size(); ++i)
    text += fmt::format("{}|2025-03-03T08:00:00|2025-03-03T08:00:00|01:00:00|01:00:00|COMPLETED|{}\n", i + 1, jobs[i]);
  return text;
}

std::vector<double> billing_in(const Books& books) {
  std::vector<double> billing;
  for (const Entry& entry : books.entries) billing.push_back(entry.held->billing);
  return billing;
}

struct OnSlurm {
  OnSlurm(const SlurmSite& site, const std::string& trace)
      : prepared(site.prepared(trace)), run(run_replay(prepared, nobody)), metrics(run) {}
  double operator[](std::string_view key) const { return metrics[key].value.value_or(-1); }

  Observer nobody;
  Prepared prepared;
  Run run;
  Metrics metrics;
};

SlurmSite limited(const std::string& associations, const std::string& qos = "", const std::string& more = "") {
  return {kAtOnce +
              "NodeName=n[1-4] CPUs=4 RealMemory=4000\nPartitionName=p Nodes=ALL Default=YES MaxTime=60 MaxNodes=2\n" +
              more,
          associations, qos};
}

}  // namespace

TEST_CASE("under CR_Core a job is given no memory, whatever its request says") {
  const SlurmSite site{kAtOnce +
                       "SelectTypeParameters=CR_Core\nNodeName=n CPUs=8 RealMemory=8000\nPartitionName=p Nodes=n "
                       "TRESBillingWeights=CPU=1,Mem=1G"};
  const OnSlurm replayed(
      site, history_of({"a|p|cpu=1,mem=8000M,node=1|cpu=1,node=1|n", "a|p|cpu=1,mem=8000M,node=1|cpu=1,node=1|n"}));
  CHECK(replayed["utilisation"] == Approx(0.25));
  CHECK(replayed["total_charge"] == Approx(2));
}

TEST_CASE("a job takes the site's default sizes, and more cores for more memory than they allow") {
  const SlurmSite site{kAtOnce +
                       "DefMemPerCPU=1024 MaxMemPerCPU=2048\nNodeName=n CPUs=32 RealMemory=65536 Gres=gpu:4\n"
                       "PartitionName=p Nodes=n TRESBillingWeights=CPU=100,Mem=1G DefCpuPerGPU=3\n"
                       "PartitionName=q Nodes=n TRESBillingWeights=CPU=100,Mem=1G DefMemPerNode=5120 DefMemPerGPU=4096 "
                       "MaxMemPerNode=8192"};
  CHECK(billing_in(site.books("submit,runtime,partition,cores,gpus,memory\n0,1,p,2,,\n0,1,p,,2,\n0,1,p,1,,7G\n0,1,q,1,,"
                              "\n0,1,q,1,2,\n0,1,q,1,,9G\n")) == std::vector<double>{202, 606, 407, 105, 108, 0});
}

TEST_CASE("a job is given whole cores of two threads") {
  const SlurmSite site{kAtOnce + "NodeName=n Sockets=1 CoresPerSocket=2 ThreadsPerCore=2\nPartitionName=p Nodes=n"};
  const Books books = site.books("submit,runtime,cores\n0,10,1\n0,10,1\n0,10,1\n");
  CHECK(starts_of(books) == Seconds{0, 0, 10});
  CHECK(billing_in(books) == std::vector<double>{2, 2, 2});
}

TEST_CASE("MaxCPUsPerNode bounds a partition's jobs together, and leaves the rest to others") {
  const SlurmSite site{kAtOnce +
                       "NodeName=n CPUs=8\nPartitionName=few Nodes=n MaxCPUsPerNode=4\nPartitionName=all Nodes=n"};
  CHECK(site.starts("submit,runtime,time_limit,partition,cores\n0,100,100,few,3\n0,100,100,all,3\n0,10,10,few,2\n0,10,"
                    "10,few,5\n") == Seconds{0, 0, 100, -1});
}

TEST_CASE("ExclusiveUser keeps a node from other users, even of other partitions") {
  const SlurmSite site{kAtOnce +
                       "NodeName=n CPUs=8\nPartitionName=own Nodes=n ExclusiveUser=YES\nPartitionName=any Nodes=n"};
  CHECK(site.starts("submit,runtime,time_limit,partition,cores,user\n0,100,100,own,1,a\n1,9,9,any,1,a\n2,50,50,any,1,"
                    "b\n110,9,9,own,1,a\n") == Seconds{0, 1, 100, 150});
}

TEST_CASE("LLN spreads jobs out, so that a whole node is not left") {
  const std::string jobs = "submit,runtime,time_limit,cores\n0,100,100,1\n0,100,100,1\n1,10,10,4\n";
  CHECK(SlurmSite{kAtOnce + "NodeName=n[1-2] CPUs=4\nPartitionName=p Nodes=ALL"}.starts(jobs) == Seconds{0, 0, 1});
  CHECK(SlurmSite{kAtOnce + "NodeName=n[1-2] CPUs=4\nPartitionName=p Nodes=ALL LLN=YES"}.starts(jobs) ==
        Seconds{0, 0, 100});
}

TEST_CASE("a job that did not ask for equal parts fills its first node, and takes what is left of others") {
  const SlurmSite site{kAtOnce + "NodeName=n[1-2] CPUs=16\nPartitionName=p Nodes=ALL"};
  CHECK(site.starts(history_of({"a|p|cpu=24,node=1|cpu=24,node=2|n[1-2]", "a|p|cpu=8,node=1|cpu=8,node=1|n2"})) ==
        Seconds{0, 0});
  const Books books = site.books(history_of({"a|p|cpu=12,node=1|cpu=12,node=1|n1", "a|p|cpu=12,node=1|cpu=12,node=1|n2",
                                             "a|p|cpu=8,node=1|cpu=8,node=2|n[1-2]"}));
  CHECK(starts_of(books) == Seconds{0, 0, 0});
  CHECK(books.entries[2].held->nodes == 2);
}

TEST_CASE("a job that only unlike nodes could hold runs, and pays for what it asked") {
  SlurmSite site{kAtOnce + "NodeName=a[1-2] CPUs=16\nNodeName=b CPUs=64\nPartitionName=p Nodes=ALL"};
  site.settings = {"workload.excuse_jobs_that_ran=false",
                   "platform.scheduler.kind=" + GENERATE(as<std::string>(), "SLURM", "EASY")};
  CHECK(billing_in(site.books(history_of({"a|p|cpu=90,node=1|cpu=90,node=3|a[1-2],b"}))) == std::vector<double>{90});
}

TEST_CASE("a job is exclusive only if it was given all of the nodes that it ran on") {
  const SlurmSite site{kAtOnce +
                       "NodeName=small CPUs=32\nNodeName=big CPUs=64 Gres=gpu:4\nPartitionName=p Nodes=ALL "
                       "TRESBillingWeights=CPU=1,GRES/gpu=100\n"
                       "PartitionName=g Nodes=big TRESBillingWeights=CPU=1,GRES/gpu=100"};
  CHECK(billing_in(site.books(history_of({"a|p|cpu=1,gres/gpu=1,node=1|cpu=32,gres/gpu=1,node=1|big",
                                          "a|g|cpu=64,node=1|cpu=64,gres/gpu=4,node=1|big"}))) ==
        std::vector<double>{132, 464});
  CHECK_FALSE(site.prepared(history_of({"a|p|cpu=31,node=1|cpu=32,node=1|big"}))
                  .projected.jobs.requests.shape_of(0)
                  .whole_nodes);
}

TEST_CASE("each type of GPU on a node is counted apart") {
  const SlurmSite site{kAtOnce + "NodeName=n CPUs=8 Gres=gpu:a100:1,gpu:v100:2\nPartitionName=p Nodes=n"};
  CHECK(site.starts("submit,runtime,time_limit,cores,gres\n0,10,10,1,gpu:a100:1\n0,10,10,1,gpu:v100:2\n0,10,10,1,gpu:"
                    "a100:1\n0,1,1,1,gpu:a100:2\n") == Seconds{0, 0, 10, -1});
}

TEST_CASE("slices share their card's power, by their sizes") {
  const auto joules = [](const std::string& gres, const std::string& job) {
    const SlurmSite site{
        kAtOnce + "NodeName=n CPUs=8 Gres=" + gres + "\nPartitionName=p Nodes=n",
        "",
        "",
        {"platform.node_types." + std::string(gres == "gpu:a100:1" ? "n-a100" : "n-a100_1g-5gb") + ".busy_watts=0"}};
    return site.books("submit,runtime,cores,gres\n0,100,1," + job + "\n").entries[0].joules;
  };
  CHECK(joules("gpu:a100_1g.5gb:4,gpu:a100_3g.20gb:1", "gpu:a100_3g.20gb:1") ==
        Approx(joules("gpu:a100:1", "gpu:1") * 3 / 7));
}

TEST_CASE("shards are parts of a GPU, and are not billed as one") {
  const SlurmSite site{kAtOnce +
                       "NodeName=n CPUs=8 Gres=gpu:1,shard:4\nPartitionName=p Nodes=n "
                       "TRESBillingWeights=CPU=1,GRES/gpu=100,GRES/shard=10"};
  const auto job = [](const std::string& gres) { return fmt::format("a|p|cpu=1,{0},node=1|cpu=1,{0},node=1|n", gres); };
  const OnSlurm replayed(site, history_of({job("gres/shard=3"), job("gres/shard=1"), job("gres/gpu=1")}));
  CHECK(starts_of(replayed.run.books) == Seconds{0, 0, 3600});
  CHECK(billing_in(replayed.run.books) == std::vector<double>{31, 11, 101});
  CHECK(replayed["gpu_hours"] == Approx(2));
}

TEST_CASE("licences are read from their own column, where the site does not track them") {
  const SlurmSite site{kAtOnce + "Licenses=sim:2\nNodeName=n CPUs=8\nPartitionName=p Nodes=n"};
  CHECK(
      site.starts(
          "JobID|Submit|Elapsed|ReqTRES|Licenses\n1|0|00:01:00|cpu=1,node=1|sim:2\n2|0|00:01:00|cpu=1,node=1|sim\n") ==
      Seconds{0, 60});
}

TEST_CASE("a job counts towards a limit that another QOS hides from it") {
  const SlurmSite site =
      limited("", "Name|MaxTRESPU\nnormal|cpu=4\npart|cpu=16\n", "PartitionName=q Nodes=ALL QOS=part");
  CHECK(site.starts("submit,runtime,cores,user,partition\n0,100,4,a,q\n0,100,4,a,q\n1,10,1,a,p\n") ==
        Seconds{0, 0, 100});
}

TEST_CASE("a user's limits in one account do not reach their jobs in an account below it") {
  const SlurmSite site = limited("Account|User|ParentName|MaxJobs\ndept||root|\ndept|u||1\nsub||dept|\nsub|u||\n");
  CHECK(site.starts("submit,runtime,cores,user,account\n0,9,1,u,sub\n0,9,1,u,sub\n0,9,1,u,dept\n0,9,1,u,dept\n") ==
        Seconds{0, 0, 0, 9});
}

TEST_CASE("LimitFactor multiplies an association's limit for the jobs of its QOS") {
  const SlurmSite site = limited("Account|User|GrpTRES\na||cpu=4\na|u|\n", "Name|LimitFactor\nnormal|\ntwice|2\n");
  CHECK(site.starts("submit,runtime,cores,user,qos\n0,9,4,u,normal\n0,9,4,u,twice\n0,9,4,u,twice\n") ==
        Seconds{0, 0, 9});
}

TEST_CASE("GrpTRESRunMins lets a job in once the running ones have little enough time left") {
  // The second needs 80 of the 120 CPU-minutes, and so waits until the first has 10 minutes left.
  const SlurmSite site = limited("Account|User|GrpTRESRunMins\na||cpu=120\na|u|\n");
  CHECK(site.starts("submit,runtime,time_limit,cores,user\n0,30m,30m,4,u\n0,1m,20m,4,u\n0,1m,31m,4,u\n") ==
        Seconds{0, 1200, -1});
}

TEST_CASE("limits on one job count its minutes, and what it has on each node") {
  const SlurmSite site = limited("", "Name|MaxTRESMins|MaxTRESPerNode\nnormal|cpu=60|cpu=3\n");
  CHECK(site.starts("submit,runtime,time_limit,nodes,cores\n0,1,10m,2,6\n0,1,11m,2,6\n0,1,1m,1,4\n") ==
        Seconds{0, -1, -1});
}

TEST_CASE("a job past a limit on submissions waits its turn, and that counts as time queued") {
  const OnSlurm replayed(limited("", "Name|MaxSubmitPU\nnormal|2\n"),
                         "submit,runtime,cores,user\n0,10,1,a\n0,50,1,a\n0,30,1,a\n0,10,1,a\n0,10,1,b\n");
  CHECK(starts_of(replayed.run.books) == Seconds{0, 0, 10, 40, 0});
  CHECK(replayed["mean_queued_s"] == Approx(10));
}

TEST_CASE("only as many of a user's jobs age as the limit allows") {
  const std::string jobs =
      "submit,runtime,time_limit,nodes,user\n0,1000,1000,1,x\n1,10,10,1,a\n2,10,10,1,a\n3,10,10,1,b\n";
  SlurmSite site{kAtOnce +
                 "PriorityWeightAge=10000 PriorityMaxAge=60 PriorityCalcPeriod=1\nNodeName=n\nPartitionName=p Nodes=n"};
  CHECK(site.starts(jobs) == Seconds{0, 1000, 1010, 1020});
  site.qos = "Name|MaxJobsAccruePU\nnormal|1\n";
  CHECK(site.starts(jobs) == Seconds{0, 1000, 1020, 1010});
}

TEST_CASE("a QOS's flags lift a partition's limits, ask for a reservation, or make its limits relative") {
  const SlurmSite site = limited("",
                                 "Name|Flags|MaxTRES\nnormal||\nlong|PartitionTimeLimit|\nwide|PartitionMaxNodes|"
                                 "\nbooked|RequiresReservation|\nquarter|Relative|cpu=25\n");
  const std::string header = "submit,runtime,time_limit,cores,qos\n";
  CHECK(site.starts(header + "0,1,2h,1,normal\n0,1,2h,1,long\n0,1,1h,12,long\n0,1,1h,12,wide\n0,1,1h,1,booked\n") ==
        Seconds{-1, 0, -1, 0, -1});
  CHECK(site.starts(header + "0,1,1h,4,quarter\n0,1,1h,5,quarter\n") == Seconds{0, -1});
}

TEST_CASE("a safe budget counts a waiting job's usage factor only under UsageFactorSafe") {
  const auto start_with = [](const std::string& flags) {
    return limited("Account|User|GrpTRESMins\na||cpu=30\na|u|\n", "Name|UsageFactor|Flags\nnormal|2|" + flags + "\n",
                   "AccountingStorageEnforce=safe")
        .starts("submit,runtime,time_limit,cores,user\n0,1,5m,4,u\n")[0];
  };
  CHECK(start_with("") == 0);
  CHECK(start_with("UsageFactorSafe") == -1);
}

TEST_CASE("a QOS that preempts goes before its victims, and not before a QOS of higher priority") {
  const SlurmSite site{kAtOnce + "PreemptType=preempt/qos PriorityWeightQOS=1000\nNodeName=n\nPartitionName=p Nodes=n",
                       "", "Name|Priority|Preempt\nnormal|0|low\nlow|5|\nhigh|100|\n"};
  CHECK(site.starts("submit,runtime,nodes,qos\n0,10,1,high\n1,10,1,low\n2,10,1,normal\n3,10,1,high\n") ==
        Seconds{0, 30, 20, 10});
}

TEST_CASE("classic fair-share gives the factors of Slurm's own example") {
  // From its page on the classic algorithm.
  Associations tree;
  const auto account = [&](const char* name, AssociationId parent, double shares) {
    const AssociationId id = tree.account(name, parent);
    tree[id].shares = shares;
    return id;
  };
  const AssociationId a = account("a", 0, 40);
  const AssociationId d = account("d", 0, 60);
  const AssociationId c = account("c", a, 10);
  const std::array users{tree.user("1", account("b", a, 30)), tree.user("2", c), tree.user("3", c),
                         tree.user("4", account("e", d, 25)), tree.user("5", account("f", d, 35))};
  tree[users[0]].usage = 0.2;
  tree[users[1]].usage = tree[users[3]].usage = 0.25;
  tree[0].usage = 0.3;
  const FairShare share(tree, {.period = 5min, .is_classic = true}, 0s, 0s);
  const std::array expected{0.408479, 0.022097, 0.125000, 0.500000, 0.749154};
  for (size_t i = 0; i < users.size(); ++i) CHECK(share.factor(users.at(i)) == Approx(expected.at(i)).margin(1e-6));
}

TEST_CASE("classic fair-share sees an account's usage a period late") {
  // Alone in her account, a user is weighed as it is. She has half the shares and all the usage.
  Associations tree;
  const AssociationId ann = tree.user("ann", tree.account("a", 0));
  tree.user("bob", tree.account("b", 0));
  FairShare share(tree, {.period = 5min, .is_classic = true}, 0s, 0s);
  share.start(ann, 1, Time());
  share.advance(Time(5min));
  CHECK(share.factor(ann) == 1);
  share.advance(Time(10min));
  CHECK(share.factor(ann) == Approx(0.25));
}

TEST_CASE("nobody is preempted to give a node to one user") {
  const SlurmSite site{kAtOnce +
                       "PreemptType=preempt/partition_prio PreemptMode=CANCEL\nNodeName=n CPUs=4\n"
                       "PartitionName=low Nodes=n\nPartitionName=own Nodes=n PriorityTier=2 ExclusiveUser=YES"};
  const std::string first = "submit,runtime,cores,partition,user\n0,100,4,low,ann\n";
  CHECK(site.starts(first + "10,5,4,own,bob\n") == Seconds{0, 100});
  CHECK(site.starts(first + "10,5,4,own,ann\n") == Seconds{0, 11});
}

TEST_CASE("usage resets fall on midnight, Sunday, and the first of a month, quarter or year") {
  using enum PriorityWeights::Resets;
  using namespace std::chrono;
  const auto [period, last_day, next] = GENERATE(table<PriorityWeights::Resets, int, int>(
      {{kDaily, 0, 1}, {kWeekly, -3, 4}, {kMonthly, -13, 18}, {kQuarterly, -43, 48}, {kYearly, -133, 232}}));
  // A Wednesday.
  const UsageResets resets(period, sys_days(year(2025) / May / 14).time_since_epoch());
  CHECK(resets.last(Time(1h)) == Time(days(last_day)));
  CHECK(resets.next(Time(1h)) == Time(days(next)));
}

TEST_CASE("a reset forgets what was used, for fair-share and for budgets") {
  const std::string day = "PriorityDecayHalfLife=0 PriorityUsageResetPeriod=DAILY\n";
  CHECK(limited("Account|User|GrpTRESMins\na||cpu=10\na|u|\n", "", day)
            .starts("submit,runtime,time_limit,cores,user\n2025-05-14T23:00:00,600,600,1,u\n2025-05-14T23:30:00,1,60,1,"
                    "u\n") == Seconds{0, 3600});
  const std::string conf = kAtOnce + "PriorityWeightFairshare=1000\nNodeName=n\nPartitionName=p Nodes=n\n";
  const std::string jobs =
      "submit,runtime,nodes,user\n2025-05-14T22:00:00,1h,1,a\n2025-05-14T23:00:00,2h,1,x\n2025-05-14T23:10:00,10,1,"
      "a\n2025-05-14T23:20:00,10,1,b\n";
  CHECK(SlurmSite{conf}.starts(jobs) == Seconds{0, 3600, 10810, 10800});
  CHECK(SlurmSite{conf + day}.starts(jobs) == Seconds{0, 3600, 10800, 10810});
}

TEST_CASE("a job that really ran is let through on its own site, but not past a rule that has been changed") {
  SlurmSite site{
      kAtOnce + "NodeName=n CPUs=4 RealMemory=1000\nPartitionName=p Nodes=n MaxTime=10\nPartitionName=long Nodes=n", "",
      "Name|GrpTRES\nnormal|cpu=3\n"};
  const std::string trace = history_of({"a|p|cpu=1,node=1|cpu=1,node=1|n", "a|gone|cpu=1,node=1|cpu=1,node=1|n",
                                        "a|long|cpu=1,mem=2G,node=1|cpu=1,mem=2G,node=1|n",
                                        "a|long|cpu=4,node=1|cpu=4,node=1|n", "a|long|cpu=1,node=1|cpu=1,node=1|n"});
  const OnSlurm replayed(site, trace);
  CHECK(replayed["jobs_started"] == 5);
  CHECK_THAT(said_by(replayed.metrics.findings()),
             Contains("1 job really ran, and so is let through") && Contains("longer than the 10 min"));
  site.settings = {"workload.recorded_on.base=" + scratch_file("old.conf", site.conf),
                   "platform.partitions.long.max_time=1m"};
  CHECK(site.starts(trace)[0] == 0);
  CHECK(site.starts(trace)[4] == -1);
  site.settings = {"platform.partitions.long.max_time=1m"};
  CHECK(site.starts(trace)[4] == -1);
}

TEST_CASE("a bill takes Slurm's own billing for a partition that has gone, and says where today's weights differ") {
  const SlurmSite site{"NodeName=n CPUs=8\nPartitionName=p Nodes=n"};
  const Prepared prepared = site.prepared(
      history_of({"a|gone|cpu=1,node=1|billing=7,cpu=1,node=1|n", "a|p|cpu=2,node=1|billing=20,cpu=2,node=1|n"}),
      Purpose::kBill);
  const Metrics metrics(run_bill(prepared));
  CHECK(metrics["total_charge"].value == 9);
  CHECK_THAT(said_by(metrics.findings()), Contains("the bill would be 27 in place of 9"));
}

TEST_CASE("a job that was resized does the same work in a replay, and waited only once") {
  const SlurmSite site{kAtOnce + "NodeName=n[1-4] CPUs=32\nPartitionName=p Nodes=ALL"};
  const std::string trace =
      "JobID|Submit|Start|Elapsed|ReqTRES|AllocTRES|State\n1|2025-03-03T08:00:00|2025-03-03T08:00:00|03:00:00|cpu=128,"
      "node=4|cpu=128,node=4|RESIZING\n"
      "1|2025-03-03T11:00:00|2025-03-03T11:00:00|01:00:00|cpu=128,node=4|cpu=32,node=1|COMPLETED\n";
  CHECK(OnSlurm(site, trace)["node_hours"] == Approx(13));
  const Prepared billed = site.prepared(trace, Purpose::kBill);
  CHECK(Metrics(run_bill(billed))["mean_wait_s"].value == 0);
}

TEST_CASE("a history from a site that does not record its GPUs is warned of") {
  const std::string conf = "NodeName=n CPUs=8 Gres=gpu:4\nPartitionName=p Nodes=n\n";
  const auto is_warned = [](const std::string& its_conf, const std::string& gres) {
    return OnSlurm({its_conf}, history_of({fmt::format("a|p|cpu=1{0}|cpu=1{0}|n", gres)}))
        .metrics.findings()
        .has(Finding::Code::kGpusNotRecorded);
  };
  CHECK(is_warned(conf, ""));
  CHECK_FALSE(is_warned(conf + "AccountingStorageTRES=gres/gpu", ""));
  CHECK_FALSE(is_warned(conf, ",gres/gpu=1"));
}

TEST_CASE("TRES that are named by the database's numbers are refused") {
  CHECK_THROWS_WITH(trace_of("submit,runtime,cores,allocated_tres\n0,1,4,\"1=4,1001=2\"\n"),
                    Contains("numbers of Slurm's database"));
}

TEST_CASE("a plain table's slices and shards are counted and billed as Slurm's own records are, and exported so") {
  const SlurmSite site{
      kAtOnce +
      "NodeName=m CPUs=32 Gres=gpu:3g.40gb:1,gpu:1g.10gb:4\nNodeName=s CPUs=32 Gres=gpu:a100:2,shard:8\n"
      "PartitionName=p Nodes=m,s Default=YES "
      "TRESBillingWeights=CPU=1,GRES/gpu:3g.40gb=30,GRES/gpu:1g.10gb=10,GRES/shard=20"};
  const std::string trace =
      "submit,runtime,cores,gres\n0,9,1,gpu:3g.40gb:1\n0,9,1,gpu:1g.10gb:4\n0,9,1,shard:4\n0,9,1,gpu:1g.10gb:1\n";
  CHECK(billing_in(site.books(trace)) == std::vector<double>{31, 41, 81, 11});
  CHECK(site.starts(trace) == Seconds{0, 0, 0, 9});
  const std::string out = scratch_path("sliced");
  CHECK_THAT(shell("tercel run --platform " + scratch_file("slurm.conf", site.conf) + " --trace " +
                   scratch_file("jobs.csv", trace) + " --out " + out + " && tercel export " + out + " --format sacct")
                 .out,
             Contains("|cpu=1,gres/gpu=4,gres/gpu:1g.10gb=4,") && Contains("|cpu=1,gres/shard=4,"));
}

TEST_CASE("a job that really ran takes whole nodes where it no longer fits") {
  const std::string trace = history_of({"a|p|cpu=16,node=2|cpu=16,node=2|n[1-2]"});
  for (const char* const rest : {"Nodes=n[1-2] MaxCPUsPerNode=4", "Nodes=n1", "Nodes=n[1-2]\nDownNodes=n2"})
    CHECK(SlurmSite{kAtOnce + "NodeName=n[1-2] CPUs=8\nPartitionName=p " + rest}.starts(trace) == Seconds{0});
}
