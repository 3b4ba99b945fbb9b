#include "sim/results/explanation.h"
#include "tests/support/slurm_site.h"

using namespace tercel;
using namespace tercel::test;
using Starts = std::vector<double>;

namespace {

const std::string kJobsHeader = "submit,runtime,time_limit,nodes,cores\n";
const std::string kQuick = "bf_interval=1,bf_resolution=1";

/// Two nodes, which the partition "low" lends until "p" needs them.
SlurmSite with_scavenger(const std::string& low) {
  return {
      plain_conf(2, kQuick, "PreemptType=preempt/partition_prio\nPartitionName=low Nodes=ALL PriorityTier=0 " + low)};
}
const std::string kIntruder = "submit,runtime,time_limit,nodes,partition\n0,1000,1000,2,low\n250,10,60,1,p\n";

std::string nodes_of_last(const SlurmSite& site, const std::string& trace) {
  const Prepared prepared = site.prepared(trace);
  const std::string placed = explain(prepared, prepared.trace.jobs.size() - 1).attempts.back().placed;
  return placed.substr(placed.rfind(' ') + 1);
}

}  // namespace

TEST_CASE("the main loop lets nothing overtake, and backfill comes only on its timer") {
  const std::string trace = kJobsHeader + "0,100,100,1,4\n1,10,60,2,8\n2,10,20,1,4\n";
  CHECK(SlurmSite{plain_conf(2)}.starts(trace) == Starts{0, 100, 30});
  CHECK(SlurmSite{plain_conf(2, "", "SchedulerType=sched/builtin")}.starts(trace) == Starts{0, 100, 110});
  CHECK(SlurmSite{plain_conf(2, "bf_max_job_test=1")}.starts(trace) == Starts{0, 100, 110});
}

TEST_CASE("submissions wait for batch_sched_delay") {
  CHECK(SlurmSite{plain_conf(3, "batch_sched_delay=3")}.starts(
            kJobsHeader + "0,99,99,1,4\n1,99,99,1,4\n7,99,99,1,4\n") == Starts{0, 3, 7});
}

TEST_CASE("a reservation is rounded down, and a job that ends as it begins overlaps it") {
  // The wide job is planned for 100 s, which is 60 at the usual resolution. At 30 s, 29 s fit and 30 do not.
  CHECK(SlurmSite{plain_conf(2)}.starts(kJobsHeader + "0,100,100,1,4\n1,10,600,2,8\n2,5,29,1,4\n")[2] == 30);
  CHECK(SlurmSite{plain_conf(2)}.starts(kJobsHeader + "0,100,100,1,4\n1,10,600,2,8\n2,5,30,1,4\n")[2] == 110);
}

TEST_CASE("backfill may start a job on a tick that the main loop's timer slept through") {
  // At 240 s the overdue job's successor is planned for 241 to 291 s, which rounds down to nothing.
  CHECK(SlurmSite{plain_conf(3)}.starts(kJobsHeader + "0,400,200,1,4\n1,50,50,3,12\n2,200,200,1,4\n") ==
        Starts{0, 440, 240});
}

TEST_CASE("a reservation covers whole nodes, and none is made beyond the window") {
  const std::string trace = kJobsHeader + "0,600,600,1,2\n1,10,60,1,3\n2,10,900,1,1\n";
  CHECK(SlurmSite{plain_conf(1, kQuick)}.starts(trace) == Starts{0, 600, 600});
  CHECK(SlurmSite{plain_conf(1, kQuick + ",bf_window=5")}.starts(trace) == Starts{0, 600, 2});
}

TEST_CASE("plans are late, as ends are tried in batches") {
  // The first batch reaches 150 s, so the third job is planned for 140 and not 100, and 120 s fit before it.
  const std::string trace = kJobsHeader + "0,100,100,1,4\n0,140,140,1,4\n1,10,60,2,8\n2,120,120,1,4\n";
  CHECK(nodes_of_last({plain_conf(3, kQuick)}, trace) == "n3.");
  CHECK(SlurmSite{plain_conf(3, kQuick)}.starts(trace)[3] == 2);
}

TEST_CASE("an end elsewhere within a batch draws the next end on the job's own nodes into it") {
  // The wide job could start at 100 s. An end on "far" at 120 s makes its plan 900 s, so the last job fits before it.
  const SlurmSite site{"SchedulerParameters=batch_sched_delay=0," + kQuick +
                       "\nNodeName=n[1-3],far CPUs=4\nPartitionName=p Nodes=n[1-3]\nPartitionName=q Nodes=far"};
  const std::string jobs = "0,100,100,1,p\n0,900,900,1,p\n1,10,60,2,p\n2,300,300,1,p\n";
  const std::string header = "submit,runtime,time_limit,nodes,partition\n";
  CHECK(site.starts(header + "0,120,120,1,q\n" + jobs).back() == 2);
  CHECK(site.starts(header + "0,600,600,1,q\n" + jobs).back() == 110);
}

TEST_CASE("a job takes the smallest run of neighbours that holds it, and light nodes first") {
  // After 10 s the free runs are n1-n3 and n5-n6.
  const std::string holes = kJobsHeader + "0,10,60,3,12\n0,99,99,1,4\n";
  CHECK(nodes_of_last({plain_conf(6)}, holes + "20,1,60,2,8\n") == "n[5-6].");
  CHECK(nodes_of_last({plain_conf(6)}, holes + "20,1,60,4,16\n") == "n[1-3,5].");
  const SlurmSite weighted{"NodeName=a CPUs=4 Weight=9\nNodeName=b CPUs=8\nPartitionName=p Nodes=a,b"};
  CHECK(nodes_of_last(weighted, kJobsHeader + "0,1,60,1,1\n") == "b.");
}

TEST_CASE("a higher tier goes first, and a job takes whichever of its partitions can start it") {
  const SlurmSite site{plain_conf(2, "", "PartitionName=high Nodes=n1 PriorityTier=2\nPartitionName=two Nodes=n2")};
  const std::string jobs = "submit,runtime,time_limit,nodes,partition\n";
  CHECK(site.starts(jobs + "0,50,60,2,p\n1,10,60,2,p\n2,10,60,1,high\n") == Starts{0, 60, 50});
  CHECK(site.starts(jobs + "0,50,60,1,high\n1,10,60,1,\"high,two\"\n") == Starts{0, 1});
}

TEST_CASE("a victim is requeued 121 s after it ends, or cancelled, after its grace and exempt times") {
  CHECK(with_scavenger("PreemptMode=REQUEUE").starts(kIntruder) == Starts{0, 372, 251});
  CHECK(with_scavenger("PreemptMode=REQUEUE GraceTime=30").starts(kIntruder) == Starts{0, 402, 281});
  CHECK(with_scavenger("PreemptMode=REQUEUE\nPreemptExemptTime=5").starts(kIntruder) == Starts{0, 422, 301});
  CHECK(with_scavenger("PreemptMode=OFF").starts(kIntruder) == Starts{0, 1000});
  const Books cancelled = with_scavenger("PreemptMode=CANCEL").books(kIntruder);
  REQUIRE(starts_of(cancelled) == Starts{0, 251});
  CHECK(cancelled.entries[0].fate == Entry::Fate::kPreempted);
  CHECK(cancelled.entries[0].charge == Approx(8 * 251.0 / 3600));
}

TEST_CASE("only the victims that make room are stopped") {
  // The small jobs come first in the order of victims, but the one on both nodes is enough.
  const SlurmSite site = with_scavenger("PreemptMode=CANCEL");
  const Books books = site.books(
      "submit,runtime,time_limit,nodes,cores,partition\n0,99,99,2,6,low\n0,99,99,1,1,low\n0,99,99,1,1,low\n9,5,60,1,3,"
      "p\n");
  CHECK(books.entries[0].length == 10s);
  CHECK(books.entries[1].length == 99s);
  CHECK(books.entries[2].length == 99s);
}

TEST_CASE("a QOS preempts those that it names") {
  const SlurmSite site{plain_conf(1, "", "PreemptType=preempt/qos\nPreemptMode=CANCEL"), "",
                       "Name|Preempt\nnormal|low\nlow|\nother|\n"};
  const std::string jobs = "submit,runtime,nodes,qos\n";
  CHECK(site.starts(jobs + "0,100,1,low\n10,5,1,normal\n") == Starts{0, 11});
  CHECK(site.starts(jobs + "0,100,1,other\n10,5,1,normal\n") == Starts{0, 100});
  CHECK_THROWS_WITH((SlurmSite{site.conf, "", "Name|Preempt\na|b\nb|a\n"}.platform()), Contains("loop"));
}

TEST_CASE("a job with checkpoints resumes from the last") {
  SlurmSite site = with_scavenger("PreemptMode=REQUEUE");
  site.settings = {R"(workload.checkpoints={ name: "c" partition: "low" interval: "100s" restart_time: "7s" })"};
  CHECK(site.books(kIntruder).entries[1].length == 1000s - 200s + 7s);
}

TEST_CASE("a maintenance window admits only jobs that end before it, and a reservation only its own") {
  SlurmSite site{plain_conf(1, kQuick), "", "", {R"(platform.reservations={ name: "r" start: "100s" length: "50s" })"}};
  const std::string jobs = "submit,runtime,time_limit,nodes,reservation\n";
  CHECK(site.starts(jobs + "0,10,101,1,\n1,10,99,1,\n20,10,10,1,r\n") == Starts{150, 1, 100});
  site.settings.emplace_back("platform.reservations.r.every=200s");
  CHECK(site.starts(jobs + "0,10,10,1,\n290,10,20,1,\n") == Starts{0, 350});
  CHECK(site.starts(jobs + "0,10,151,1,\n") == Starts{-1});
}

TEST_CASE("nodes fail at their rate, by the seed") {
  // 100 nodes that are busy for 100 hours, and fail every 50, stop about 200 runs.
  std::string trace = "submit,runtime,nodes\n";
  for (int job = 0; job < 9000; ++job) trace += "0,4000,1\n";
  SlurmSite site{plain_conf(100), "", "", {R"(platform.failures={ mean_time_between: "50h" repair_time: "1m" })"}};
  const Books books = site.books(trace);
  CHECK(std::ranges::count(books.entries, Entry::Fate::kNodeFailed, &Entry::fate) == Approx(200).margin(45));
  CHECK(std::ranges::count(books.entries, Entry::Fate::kFinished, &Entry::fate) == 9000);
  CHECK(site.starts(trace) == starts_of(books));
  site.settings.emplace_back("seed=2");
  CHECK(site.starts(trace) != starts_of(books));
}

TEST_CASE("features, accounts and QOS decide where a job may run") {
  const SlurmSite site{
      "NodeName=a CPUs=1 Features=ib,old\nNodeName=b CPUs=1 Features=ib,new\n"
      "PartitionName=p Nodes=a,b Default=YES\nPartitionName=own Nodes=a AllowAccounts=dept DenyQos=low",
      "Account|User\nroot|\n dept|\n  lab|\n other|\n"};
  CHECK(nodes_of_last(site, "submit,runtime,cores,features\n0,1,1,ib&(new|newer)\n") == "b.");
  CHECK(site.starts("submit,runtime,cores,features\n0,1,1,old&new\n0,1,1,gone\n0,1,2,old*1&new*1\n") ==
        Starts{-1, 0, 1});
  CHECK(site.starts(
            "submit,runtime,cores,partition,account,qos\n0,1,1,own,lab,\n0,1,1,own,other,\n0,1,1,own,lab,low\n") ==
        Starts{0, -1, -1});
}

TEST_CASE("under slurm a pool's processors are nodes, so backfill still finds room") {
  CHECK(
      starts_of(books_of(prepared_of("pool:4", "submit,runtime,time_limit,cores\n0,600,600,2\n1,10,60,3\n2,10,900,1\n",
                                     {"platform.scheduler.kind=slurm"}))) == Starts{0, 600, 30});
}
