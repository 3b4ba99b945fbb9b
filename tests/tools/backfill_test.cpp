#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/support/folder.h"

using namespace tercel::test;

TEST_CASE_METHOD(Folder, "EASY does not count on a node that another user will still hold at the shadow time") {
  // Cat needs three nodes of her own. Ann stays on m1, so the promise is c1, c2 and g1 at 2,000, and Eve must wait.
  std::ofstream(path + "/slurm.conf") << R"(SelectType=select/cons_tres
NodeName=c[1-2],g1 CPUs=16 RealMemory=64000
NodeName=m1 CPUs=32 RealMemory=64000
PartitionName=cpu Nodes=c1,m1 Default=YES
PartitionName=m Nodes=m1
PartitionName=c2 Nodes=c2
PartitionName=all Nodes=ALL ExclusiveUser=YES
)";
  std::ofstream(path + "/users.csv") << R"(submit,runtime,time_limit,user,partition,nodes,cores,memory
0,20000,20000,ann,m,1,16,1G
0,2000,2000,bob,c2,1,16,1G
10,100,600,cat,all,3,48,1G
20,500,600,dan,cpu,1,16,1G
20,500,600,dan,cpu,1,16,1G
20,9000,9000,eve,all,1,4,1G
)";
  const Finished done = run("tercel run --platform slurm.conf --trace users.csv --scheduler easy --json");
  CHECK(nlohmann::json::parse(done.out)["mean_wait_s"].get<double>() == Approx((1990 + 2080) / 6.0));
}

TEST_CASE_METHOD(Folder,
                 "a job that reservations keep out for good does not keep a replay by priority going for ever") {
  // Bob's job names a reservation that is over, or needs both nodes for longer than a daily one leaves them.
  const bool recurs = GENERATE(false, true);
  const std::string scheduler = GENERATE("fcfs", "easy", "conservative", "slurm");
  std::ofstream(path + "/slurm.conf") << "NodeName=c[1-2] CPUs=4\nPartitionName=p Nodes=ALL Default=YES\n"
                                         "PriorityType=priority/multifactor\nPriorityWeightFairshare=1000\n";
  std::ofstream(path + "/site.textproto") << R"(base: "slurm.conf" scheduler { order: PRIORITY }
      reservations { name: "r1" start: "1h" length: "1h" hosts: "c1" )"
                                          << (recurs ? "every: '1d' }" : "}");
  std::ofstream(path + "/late.csv") << "submit,runtime,time_limit,user,nodes,cores,reservation\n0,100,600,ann,1,1,\n"
                                    << (recurs ? "10000,100,200000,bob,2,8,\n" : "10000,100,600,bob,1,1,r1\n");
  const Finished done =
      run("timeout 60 tercel run --platform site.textproto --trace late.csv --json --scheduler " + scheduler);
  REQUIRE(done.status == 0);
  CHECK(nlohmann::json::parse(done.out)["jobs_started"] == 1);
}
