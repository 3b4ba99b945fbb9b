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
    if (trap '' XFSZ; ulimit -f 20; tercel sweep s.textproto --out full); then exit 1; fi
    test ! -e full/results.csv; test "$(stored full)" = 37
    truncate -s 100 "$(ls full/replays/*-3 | head -1)"; tercel sweep s.textproto --out full; diff -r whole full

    tercel sweep s.textproto --workers 1 --out died 2> errors & parent=$!
    wait_for died 3; kill -KILL $(cat /proc/$parent/task/*/children)
    if wait $parent; then exit 1; fi; grep -q 'worker died' errors
    tercel sweep s.textproto --out died; diff -r whole died)sh");
}

TEST_CASE_METHOD(Folder, "a folder of other results is refused") {
  succeeds(
      kStudy +
      "tercel sweep s.textproto --set replicates=1 --out a; tercel run --platform pool:4 --trace jobs.csv --out run");
  refuses("tercel sweep s.textproto --set replicates=1 --seed 2 --out a", "holds a different study");
  refuses("tercel sweep s.textproto --out run", "would be replaced");
  refuses("tercel run --platform pool:4 --trace jobs.csv --out a", "holds a study");
  succeeds("tercel sweep s.textproto --set replicates=1 --trace jobs.csv --out b");
  refuses("echo C,7,1,1,x >> jobs.csv; tercel sweep s.textproto --set replicates=1 --trace jobs.csv --out b",
          "a different study");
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
