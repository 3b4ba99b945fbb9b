#include "tests/sim/admitted.h"

using namespace tercel;
using namespace tercel::test;

TEST_CASE("a job without a partition goes to the first default that admits it") {
  CHECK(Admitted("kestrel", "nodes,runtime", "1,4h").partition() == "short");
  CHECK(Admitted("kestrel", "nodes,runtime", "1,4h5m").partition() == "short");
  CHECK(Admitted("kestrel", "nodes,runtime", "1,5h").partition() == "standard");
  CHECK(Admitted("kestrel", "nodes,time_limit", "1,3d").partition() == "long");
  CHECK(Admitted("kestrel", "gpus,time_limit", "1,1h").partition() == "gpu-h100s");
  CHECK(Admitted("ncsa-ac", "gres", "gpu:radeon:2").partition() == "ati");
}

TEST_CASE("an assumed limit is never above the partition's") {
  CHECK(Admitted("kestrel", "nodes,runtime", "1,5h").limit() == 12h);
  CHECK(Admitted("kestrel", "nodes,runtime", "1,4h5m").limit() == 4h);
  CHECK(Admitted("kestrel", "nodes,runtime", "1,5h", {"workload.assumed_limit=PARTITION"}).limit() == 48h);
  CHECK(Admitted("pool:1", "nodes,runtime", "1,241h").limit() == 480h);
}

TEST_CASE("what a job leaves out is filled in from the node") {
  CHECK(Admitted("kestrel", "partition,nodes", "shared,2").shape().whole_nodes);
  CHECK(Admitted("kestrel", "gpus", "1").shape().per_node == Resources{{32, 90000, kSharesPerDevice}});
  CHECK(Admitted("kestrel", "partition,cores", "shared,26").shape().per_node == Resources{{26, 26 * 1024}});
  CHECK(Admitted("kempner", "gpus", "1").shape().per_node == Resources{{24, 360 * 1024, kSharesPerDevice}});
  CHECK(Admitted("kestrel", "cores", "105").shape().nodes == 2);
  CHECK(Admitted("kestrel", "gpus", "6").shape().per_node[kGpus] == 3 * kSharesPerDevice);
}

TEST_CASE("a job that needs much memory takes a large node rather than more nodes") {
  const Admitted job("kestrel", "cores,memory", "8,600G");
  CHECK(job.shape().nodes == 1);
  CHECK(job.shape().eligible.count() == 64);
}

TEST_CASE("a rejection gives its reason") {
  CHECK_THAT(Admitted("kestrel", "partition,nodes", "shrot,1").obstacle(), Contains(R"(did you mean "short"?)"));
  CHECK_THAT(Admitted("kestrel", "partition,nodes,time_limit", "short,1,5h").obstacle(),
             Contains("longer than the 4 h"));
  CHECK_THAT(Admitted("kestrel", "partition,nodes", "hbw,1").obstacle(), Contains("fewer nodes"));
  CHECK_THAT(Admitted("kestrel", "partition,nodes,cores", "short,1,105").obstacle(), Contains("too few nodes"));
  CHECK_THAT(Admitted("kestrel", "gres", "gpu:a100:2").obstacle(), Contains("gpu:a100"));
  CHECK_THAT(Admitted("kestrel", "gres", "fpga").obstacle(), Contains("unknown kind of accelerator"));
  CHECK_THAT(Admitted("kempner", "partition,gpus,cores", "kempner,1,17").obstacle(),
             Contains("more cores for each GPU"));
}
