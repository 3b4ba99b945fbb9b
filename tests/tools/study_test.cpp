#include <nlohmann/json.hpp>
#include <set>

#include "tests/support/folder.h"

using namespace tercel::test;

namespace {

const std::string kStudy = R"(cat > s.textproto <<'END'
scenario { platform { base: "ncsa-ac" } workload { profile { base: "ncsa-ac" } jobs: 6000 } }
replicates: 12
axes { field: "platform.scheduler.kind" values: ["fcfs", "easy", "conservative"] }
END
stored() { ls "$1"/replays 2>/dev/null | wc -l; }
wait_for() { while [[ $(stored "$1") -lt $2 ]]; do sleep 0.01; done; }
)";

}  // namespace

TEST_CASE_METHOD(Folder, "a study's results are the same bytes for any number of workers, and from its manifest") {
  succeeds(kStudy +
           R"(tercel sweep s.textproto --workers 1 --out a; tercel sweep s.textproto --workers 5 --out b; diff -r a b
    tercel sweep a/manifest.json --out c; diff -r a c; tercel sweep s.textproto --json | diff - a/summary.json)");
  const auto rows = rows_of(path + "/a/results.csv");
  REQUIRE(rows.size() == 36);
  CHECK(rows[12].at("platform.scheduler.kind") == "easy");
  CHECK(rows[12].at("replicate") == "1");
  double charged = 0;
  for (const CsvRow& row : rows_of(path + "/a/accounts.csv"))
    charged += row.at("variant") == "kind=easy" && row.at("replicate") == "1" ? std::stod(row.at("charge")) : 0;
  CHECK(charged == Approx(std::stod(rows[12].at("total_charge"))));
}

TEST_CASE_METHOD(Folder, "a study that is stopped carries on, loses no finished replay and leaves no worker") {
  const std::string signal = GENERATE("KILL", "INT");
  succeeds(kStudy + fmt::format(R"sh(tercel sweep s.textproto --out whole
    set -m; tercel sweep s.textproto --workers 2 --out cut & parent=$!
    wait_for cut 5; kill -STOP $parent; workers=$(cat /proc/$parent/task/*/children); test -n "$workers"
    kill -{} $parent; kill -CONT $parent || true; wait $parent || true
    for worker in $workers; do
      for _ in $(seq 300); do grep -qs 'State:.[RSD]' /proc/$worker/status || continue 2; sleep 0.01; done; exit 1
    done
    test ! -e cut/results.csv; ls -i cut/replays > before
    tercel sweep s.textproto --out cut; diff -r whole cut
    test -z "$(comm -23 <(tr -d ' ' < before | sort) <(ls -i cut/replays | tr -d ' ' | sort))")sh",
                                signal));
}

TEST_CASE_METHOD(Folder, "a study survives a full disk, a cut file and a worker that dies") {
  succeeds(kStudy + R"sh(tercel sweep s.textproto --out whole
    if (trap '' XFSZ; ulimit -f 150; tercel sweep s.textproto --out full); then exit 1; fi
    test ! -e full/results.csv; test "$(stored full)" = 37
    truncate -s 100 "$(ls full/replays/*-3 | head -1)"; tercel sweep s.textproto --out full; diff -r whole full

    tercel sweep s.textproto --workers 1 --out died 2> errors & parent=$!
    wait_for died 3; kill -KILL $(cat /proc/$parent/task/*/children)
    if wait $parent; then exit 1; fi; grep -q 'worker died' errors
    tercel sweep s.textproto --out died; diff -r whole died)sh");
}

TEST_CASE_METHOD(Folder, "the summary of a sweep over logs has the notes on each") {
  succeeds(R"(printf 'submit,runtime,cores,time_limit\n0,10,1,60\n' > limited.csv
    printf 'submit,runtime,cores\n0,10,1\n' > unlimited.csv
    echo 'scenario { platform { base: "pool:4" } workload { trace: "limited.csv" } } replicates: 1
      axes { field: "workload.trace" values: ["limited.csv", "unlimited.csv"] apart: true }' > s.textproto
    tercel sweep s.textproto --out out)");
  const auto variants = nlohmann::json::parse(read("out/summary.json"))["variants"];
  CHECK_THAT(variants.at(0).at("notes").dump(), !Contains("no time limit"));
  CHECK_THAT(variants.at(1).at("notes").dump(), Contains("1 job gave no time limit"));
}

TEST_CASE_METHOD(Folder, "a folder of other results is refused") {
  succeeds(
      kStudy +
      "tercel sweep s.textproto --set replicates=1 --out a; tercel run --platform pool:4 --trace jobs.csv --out run");
  refuses("tercel sweep s.textproto --set replicates=1 --seed 2 --out a", "holds a different study: `seed` differs");
  refuses("tercel sweep s.textproto --out run", "would be replaced");
  refuses("tercel run --platform pool:4 --trace jobs.csv --out a", "holds a study");
  succeeds("tercel sweep s.textproto --set replicates=1 --trace jobs.csv --out b");
  refuses("echo C,7,1,1,x >> jobs.csv; tercel sweep s.textproto --set replicates=1 --trace jobs.csv --out b",
          "a different study");
}

TEST_CASE_METHOD(Folder, "a study carries on after its folder and its inputs have moved") {
  succeeds(R"sh(mkdir here; cd here; tercel generate ncsa-ac --jobs 200 -o a.csv; head -100 a.csv > b.csv
    echo 'scenario { platform { base: "ncsa-ac" } workload { trace: "a.csv" } } replicates: 2
          variants { name: "other" set: "workload.trace=b.csv" }' > s.textproto
    tercel sweep s.textproto --out out; cp out/results.csv ..; ls -i out/replays > ../before
    cd ..; mv here there; tercel sweep there/s.textproto --out there/out
    tercel sweep there/out/manifest.json --out there/out
    diff results.csv there/out/results.csv; ls -i there/out/replays | diff - before)sh");
}

TEST_CASE_METHOD(Folder, "a study whose names are not UTF-8 knows its own folder") {
  succeeds(kStudy + R"sh(printf 'variants { name: "caf\351" set: "seed=2" }' >> s.textproto
    for _ in 1 2; do tercel sweep s.textproto --set replicates=1 --set workload.jobs=200 --out a > /dev/null; done)sh");
  CHECK(rows_of(path + "/a/results.csv").size() == 6);
}

TEST_CASE_METHOD(Folder, "a finished study of another version opens, but two versions' replays are never mixed") {
  const std::string sweep = "tercel sweep s.textproto --set replicates=1 --out a";
  // The earlier version also lacked an application.
  succeeds(kStudy + sweep + R"sh(; cp a/results.csv before; python3 - <<'END'
import json
heading, text = open("a/replays/study").read().split("\n", 1)
identity = json.loads(text)
identity["version"] = "0.0.0"
del identity["scenario"]["models"]["applications"][0]
open("a/replays/study", "w").write(heading + "\n" + json.dumps(identity))
END)sh");
  succeeds(sweep +
           " 2> errors; grep 'Tercel 0.0.0 made' errors; diff before a/results.csv; grep 0.0.0 a/manifest.json");
  refuses("rm $(ls a/replays/*-1 | head -1); " + sweep, "lacks 1 replay, and Tercel 0.0.0 made the others");
  refuses("sed -i '1s/format 1/format 2/' a/replays/study; " + sweep, "format 2, which needs a later Tercel");
  refuses("echo x > a/replays/study; " + sweep, "is damaged");
  succeeds("diff before a/results.csv");
}

TEST_CASE_METHOD(Folder, "any row of a study can be repeated by `run`, and its jobs explained") {
  const std::string study = GENERATE("sweep backfill-policies", "price kestrel-gpu-rate", "procure workstation-gpu");
  const std::string command = "tercel " + study + " --set replicates=2 --set workload.jobs=3000 --out a";
  succeeds(command + (study.starts_with("price") ? " --set window.warm_up=10%" : ""));
  const auto rows = rows_of(path + "/a/results.csv");
  const CsvRow& row = *std::find_if(rows.rbegin(), rows.rend(), [](const CsvRow& it) {
    return it.at("replicate") == "2" && it.at("jobs_started") != "0";
  });
  const std::string again = "tercel " + study.substr(0, study.find(' ')) + " a/manifest.json --out a --scenario-of ";
  succeeds(fmt::format("{} '{}' --replicate 2 > row.json; tercel run row.json --out one; tercel explain one 100", again,
                       row.at("variant")));
  const auto summary = nlohmann::json::parse(read("one/summary.json"));
  for (const char* const key : {"mean_queued_s", "node_hours", "energy_j"})
    CHECK(summary.at(key).get<double>() == Approx(std::stod(row.at(key))));
  refuses(again + "nothing", "unknown variant");
  refuses(again + "'" + row.at("variant") + "' --replicate 3", "from 1 to 2");
}

TEST_CASE_METHOD(Folder, "one failing variant is reported, and does not stop the others") {
  const Finished done =
      run(kStudy + R"(sed -i 's/"easy"/"esy"/' s.textproto; tercel sweep s.textproto --set replicates=2 --out a)");
  CHECK(done.status == 1);
  CHECK_THAT(done.errors, Contains("s.textproto:3:") && Contains("did you mean \"EASY\""));
  const auto rows = rows_of(path + "/a/results.csv");
  CHECK_THAT(rows.at(2).at("error"), Contains("ESY"));
  CHECK_FALSE(rows.at(4).at("mean_wait_s").empty());
}

TEST_CASE_METHOD(Folder, "a faulty study gets a message that names the cause") {
  refuses("tercel sweep kestrel-gpu-rate", "is a study for `tercel price`");
  refuses("tercel sweep backfill-policies --set replicates=0", "from 1 to 10,000");
  refuses("tercel sweep backfill-policies --set compare=wait", "unknown metric");
  refuses("tercel sweep backfill-policies --set window.warm_up=95% --out a", "leave nothing");
  succeeds("tercel sweep backfill-policies --set replicates=1 --out a");
  refuses(
      "tercel price kestrel-gpu-rate --set 'price.tariffs={ name: \"t\" tariff { multipliers { name: \"hihg\" } } }'",
      "would apply to every job");
  refuses("tercel sweep backfill-policies --set replicates=10000 --set axes.load.numbers=$(seq -s, 40)",
          "at most 1,000,000");
  refuses("tercel price kestrel-gpu-rate --platform pool:8", "no GPU nodes");
  refuses("tercel price kestrel-gpu-rate --set price.ratios=-1", "0 or more");
}

TEST_CASE_METHOD(Folder, "a template moves with its inputs, and billing.conf says what its weights rest on") {
  succeeds(R"sh(mkdir here; cd here; cat > slurm.conf <<'END'
NodeName=c1 CPUs=10 RealMemory=1000
NodeName=a1 CPUs=10 RealMemory=1000 Gres=gpu:a100:1
NodeName=v1 CPUs=10 RealMemory=1000 Gres=gpu:v100:1
PartitionName=cpu Nodes=c1 Default=YES TRESBillingWeights="CPU=1"
PartitionName=gpu Nodes=a1,v1 TRESBillingWeights="CPU=1,GRES/gpu:a100=30,GRES/gpu:v100=10"
END
    echo submit,runtime,cores,gpus,partition,account > jobs.csv
    for i in $(seq 30); do echo ${i}000,500,10,0,cpu,x; echo ${i}000,3000,10,1,gpu,x; done >> jobs.csv
    tercel price --template --platform slurm.conf --trace jobs.csv -o s.textproto; cd ..; mv here there
    tercel price there/s.textproto --set replicates=1 --set price.goal=BALANCED_QUEUES --out out)sh");
  // A node of each kind is billed 10, 40 and 20 an hour.
  CHECK_THAT(read("out/billing.conf"), Contains("today it is 4.") && Contains("costs 0.5 times as much") &&
                                           Contains("# Warning: The waits do not cross") &&
                                           Contains("\nPartitionName=cpu TRESBillingWeights=\"CPU=1\"\n"));
  succeeds(R"(tercel price there/s.textproto --set replicates=1 \
    --set 'platform.budgets={ name: "b" of_use: 1.1 }' --set price.goal=COST_RECOVERY --out spent \
    --set price.response.priced.annual_cost_usd=2.5e5 --set price.response.reference.annual_cost_usd=1e4)");
  CHECK_THAT(read("spent/billing.conf"), Contains("Budgets may need raising"));
}

TEST_CASE_METHOD(Folder, "the template runs on a site's own files, and an account's page names no other") {
  const auto site = public_data("slurm-runs/C-1");
  if (!site) return;
  succeeds(fmt::format(
      R"(tercel price --template --platform {0}/slurm.conf --associations {0}/sacctmgr-assoc.txt --qos {0}/sacctmgr-qos.txt \
    --trace {0}/sacct-X-duplicates.txt -o study.textproto; tercel price study.textproto --out out)",
      *site));
  std::set<std::string> accounts;
  for (const CsvRow& row : rows_of(path + "/out/accounts.csv")) accounts.insert(row.at("account"));
  REQUIRE(accounts.size() > 2);
  for (const std::string& account : accounts) {
    for (const std::string& other : accounts)
      CHECK((run(fmt::format("grep -w {} out/accounts/{}.html", other, account)).status == 0) == (other == account));
  }
}
