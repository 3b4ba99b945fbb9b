#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/support/folder.h"

using namespace tercel::test;

TEST_CASE_METHOD(Folder, "anonymising hides the groups that a setting which is not modelled names") {
  succeeds(
      R"(printf 'NodeName=n1 CPUs=4\nPartitionName=p Nodes=ALL Default=YES AllowGroups=smithlab,jones\n' > slurm.conf
    TERCEL_KEY=a-key-of-enough-length tercel run --platform slurm.conf --trace jobs.csv --anonymise --out out > screen
    grep -q 'AllowGroups=a-' screen; if grep -r -e smithlab -e jones out screen; then exit 1; fi)");
}

TEST_CASE_METHOD(Folder, "tables are UTF-8, whatever the trace's bytes") {
  succeeds(R"(printf 'job_id,submit,runtime,cores,user\nj\351,0,10,1,ren\351\n2,0,10,1,zo\303\253\n' > t.csv
    tercel run --platform pool:4 --trace t.csv --out out)");
  CHECK_THAT(read("out/jobs.csv"), Contains("j\uFFFD,") && Contains("ren\uFFFD") && Contains("zo\u00EB"));
}

TEST_CASE_METHOD(Folder, "a job that is rejected is not also pending, though its dependency is never met") {
  const auto summary = nlohmann::json::parse(
      run(R"(printf 'job_id,submit,runtime,nodes,state,dependency\n1,0,60,1,FAILED,\n2,0,60,999,,afterok:1\n' |
        tercel run --platform pool:4 --trace - --json)")
          .out);
  CHECK(summary.at("jobs_rejected") == 1);
  CHECK(summary.at("jobs_pending") == 0);
}

TEST_CASE_METHOD(Folder, "values that have no bound are refused") {
  refuses(R"(printf 'submit,runtime,nodes,watts_per_node\n0,60,1,1e308\n' | tercel run --platform kestrel --trace -)",
          "over 1,000,000 watts");
  std::ofstream(path + "/deep.csv") << "submit,runtime,nodes,features\n0,60,1," << std::string(9000, '(') << "a"
                                    << std::string(9000, ')');
  refuses("tercel run --platform kestrel --trace deep.csv", "at most 10,000 characters");
}

TEST_CASE_METHOD(Folder, "a study that is running keeps its folder, even before its first replay is done") {
  // Its policy says when it has begun, and never answers.
  succeeds(
      R"sh(echo 'scenario { platform { base: "pool:4" } workload { trace: "jobs.csv" } } replicates: 1' > s.textproto
    tercel sweep s.textproto --policy 'touch begun; sleep 60' --out out & first=$!
    until [[ -e begun ]]; do sleep 0.01; done
    status=0; tercel sweep s.textproto --out out 2> errors || status=$?
    kill $first; test $status = 2; grep -q 'holds a different study' errors)sh");
}

TEST_CASE_METHOD(Folder, "a policy that hangs does not outlive Ctrl-C or a kill") {
  succeeds(fmt::format(R"sh(set -m
    tercel run --platform pool:4 --trace jobs.csv --policy 'sleep 60 & echo $! > draft; mv draft pid; wait' & parent=$!
    until [[ -e pid ]]; do sleep 0.01; done; kill -{} $parent; wait $parent || true
    for _ in $(seq 500); do grep -qs 'State:.[RSD]' /proc/$(cat pid)/status || exit 0; sleep 0.01; done; exit 1)sh",
                       GENERATE("INT", "KILL")));
}

TEST_CASE_METHOD(Folder, "no partition's name starts a line of billing.conf") {
  succeeds(R"sh(cat > s.textproto <<'END'
scenario { platform { base: "kestrel" partitions { name: "x\nSlurmUser=root" nodes { type: "cpu" count: 1 } } }
           workload { profile { base: "kestrel" } jobs: 300 } }
replicates: 1 price { }
END
    tercel price s.textproto --out out)sh");
  CHECK_THAT(read("out/billing.conf"), Contains("\n# PartitionName=x?SlurmUser=root ") && !Contains("\nSlurmUser"));
}
