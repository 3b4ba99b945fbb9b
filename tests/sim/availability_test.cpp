#include <fmt/format.h>

#include <random>

#include "sim/results/metrics.h"
#include "sim/scheduling/policies.h"
#include "tests/support/slurm_site.h"

using namespace tercel;
using namespace tercel::test;

namespace {

/// Nodes of 4 cores that draw 100 W idle and 300 W busy.
std::string closable(int nodes, const std::string& scheduler, const std::string& more) {
  return fmt::format(
      R"(node_types {{ name: "n" hosts: "n[1-{0}]" count: {0} cpu: "epyc-9654" cores: 4 memory: "4G" idle_watts: 100 busy_watts: 300 }}
scheduler {{ kind: {1} {2} }} {3})",
      nodes, scheduler,
      scheduler == "SLURM"
          ? R"(slurm { batch_sched_delay: "0s" sched_interval: "1s" bf_interval: "1s" bf_resolution: "1s" })"
          : "",
      more);
}

std::vector<double> starts_on(const std::string& platform, const std::string& jobs) {
  return starts_of(books_of(prepared_of(platform, "submit,runtime,time_limit,nodes\n" + jobs)));
}

double metric_of(const Prepared& prepared, std::string_view key) {
  Observer nobody;
  return Metrics(run_replay(prepared, nobody))[key].value.value_or(-1);
}

auto any_scheduler() {
  return Catch::Generators::values<std::string>({"FCFS", "EASY", "CONSERVATIVE", "CLASSICAL_CONSERVATIVE", "SLURM"});
}

/// Checks each start against the platform's own words, without the engine's calendar.
struct ClosureAuditor : Observer {
  explicit ClosureAuditor(const Prepared& audited) : prepared(audited) {}

  void on_start(const Attempt& attempt) override {
    const Requests& requests = prepared.projected.jobs.requests;
    ++starts;
    for (const NodeId node : attempt.nodes) {
      for (const AdvanceReservation& one : prepared.platform.reservations) {
        for (Time begin(one.start.since_zero); begin < attempt.expected_end; begin += one.every)
          faults += one.nodes.contains(node) && begin + one.length > attempt.start ? 1 : 0;
      }
      for (const Outage& outage : prepared.platform.outages)
        faults += std::ranges::count(outage.nodes, node) > 0 && requests.span_of(outage.dates).contains(attempt.start)
                      ? 1
                      : 0;
      for (const auto& [job, user] : users[node])
        faults += user != requests.jobs[attempt.job].user && is_one_user ? 1 : 0;
      users[node][attempt.job] = requests.jobs[attempt.job].user;
    }
  }
  void on_end(const Attempt& attempt, Time /*now*/, Ending /*ending*/) override {
    for (const NodeId node : attempt.nodes) users[node].erase(attempt.job);
  }

  const Prepared& prepared;
  bool is_one_user = prepared.platform.partitions[0].has_one_user_per_node;
  std::map<NodeId, std::map<JobId, NameId>> users;
  int starts = 0;
  int faults = 0;
};

}  // namespace

TEST_CASE("under every scheduler a job starts before maintenance only if it will end first") {
  const std::string site =
      closable(1, GENERATE(any_scheduler()), R"(reservations { name: "m" start: "100s" length: "50s" })");
  CHECK(starts_on(site, "0,10,101,1\n1,10,99,1\n") == std::vector<double>{150, 1});
}

TEST_CASE("under every scheduler an outage is not foreseen, lets its jobs end, and blocks no job that fits elsewhere") {
  const std::string site =
      closable(2, GENERATE(any_scheduler()), R"(outages { from: "10s" until: "200s" hosts: "n1" })");
  CHECK(starts_on(site, "0,50,50,2\n20,10,10,2\n30,10,10,1\n") == std::vector<double>{0, 200, 50});
}

TEST_CASE("under every scheduler nodes fail at their rate") {
  // 20 nodes that are busy for 100 hours, and fail every 10, stop about 200 runs.
  std::string jobs = "submit,runtime,time_limit,nodes\n";
  for (int job = 0; job < 2000; ++job) jobs += fmt::format("{},3600,3600,1\n", 180 * job);
  const Books books = books_of(prepared_of(
      closable(24, GENERATE(any_scheduler()), R"(failures { mean_time_between: "10h" repair_time: "1m" })"), jobs));
  CHECK(std::ranges::count(books.entries, Entry::Fate::kNodeFailed, &Entry::fate) == Approx(210).margin(45));
  CHECK(std::ranges::count(books.entries, Entry::Fate::kFinished, &Entry::fate) == 2000);
}

TEST_CASE("nodes serve, draw power and count in utilisation only between their dates") {
  const std::string site = closable(1, GENERATE(any_scheduler()), R"(
      node_types { name: "late" like: "n" count: 1 from: "1h" until: "2h" } partitions { name: "p" })");
  const Prepared prepared = prepared_of(site, "submit,runtime,time_limit,nodes\n0,3h,3h,1\n0,30m,1h,1\n0,30m,2h,1\n");
  CHECK(starts_of(books_of(prepared)) == std::vector<double>{0, 3600, 10800});
  // 4 node-hours are used of 3.5 and 1, and the second node idles for half an hour.
  CHECK(metric_of(prepared, "utilisation") == Approx(4 / 4.5));
  CHECK(metric_of(prepared, "idle_energy_j") == Approx(100 * 1800));
}

TEST_CASE("a limit holds jobs only between its dates") {
  const std::string site =
      closable(4, GENERATE(any_scheduler()), R"(limits { name: "l" per: ALL jobs: 1 from: "50s" until: "200s" })");
  CHECK(starts_on(site, "0,500,500,1\n0,500,500,1\n60,10,10,1\n") == std::vector<double>{0, 0, 200});
}

TEST_CASE("a date is refused where the trace has none") {
  CHECK_THROWS_WITH(starts_on(closable(1, "EASY", R"(outages { from: "2025-01-01" })"), "0,1,1,1\n"),
                    Contains("the trace has no dates"));
}

TEST_CASE("an idle node is powered down, and a job waits while it boots") {
  const std::string site = closable(2, GENERATE(any_scheduler()),
                                    R"(power_saving { name: "s" idle_time: "100s" boot_time: "30s" off_watts: 10 })");
  const Prepared prepared = prepared_of(site, "submit,runtime,time_limit,nodes\n0,10,10,1\n1000,70,70,1\n");
  CHECK(starts_of(books_of(prepared)) == std::vector<double>{0, 1030});
  // One node idles for 100 s and boots for 30, and is off for 890. The other idles for 100 s, and is off for 1,000.
  CHECK(metric_of(prepared, "idle_energy_j") == Approx(100 * 230 + 10 * 1890));
  CHECK(metric_of(prepared, "mean_queued_s") == Approx(15));
}

TEST_CASE("a node that has booted is seen at the next check") {
  const std::string site =
      closable(1, "SLURM", R"(power_saving { name: "s" idle_time: "100s" boot_time: "10s" check_interval: "30s" })");
  CHECK(starts_on(site, "0,10,10,1\n1015,10,10,1\n2000,10,10,1\n") == std::vector<double>{0, 1050, 2010});
}

TEST_CASE("a node that is on is taken before one that is down") {
  const std::string site = closable(2, GENERATE(values<std::string>({"EASY", "CONSERVATIVE", "SLURM"})),
                                    R"(power_saving { name: "s" idle_time: "100s" })");
  CHECK(starts_on(site, "0,10,10,1\n0,500,500,1\n510,10,10,1\n") == std::vector<double>{0, 0, 510});
}

TEST_CASE("no scheduler starts a job on a node that is closed or another user's, or loses one that could run") {
  const std::string scheduler = GENERATE(any_scheduler());
  for (int seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](unsigned most) { return random() % most; };
    const std::string more = fmt::format(
        R"(partitions {{ name: "p" one_user_per_node: {} }} limits {{ name: "l" submitted_jobs: {} }}
        reservations {{ name: "a" start: "{}s" length: "{}s" every: "{}s" hosts: "n[1-{}]" }}
        reservations {{ name: "b" start: "{}s" length: "300s" hosts: "n4" }} outages {{ from: "{}s" until: "900s" hosts: "n{}" }} {})",
        seed % 3 == 0, 2 + below(20), below(300), 1 + below(100), 400 + below(200), 1 + below(4), below(600),
        below(800), 1 + below(4),
        seed % 2 == 0 ? R"(power_saving { name: "s" idle_time: "20s" boot_time: "9s" })" : "");
    std::string jobs = "submit,runtime,time_limit,nodes,cores,user\n";
    for (int job = 0; job < 40; ++job) {
      const unsigned nodes = 1 + below(4) * below(2);
      const unsigned runtime = 1 + below(150);
      jobs += fmt::format("{},{},{},{},{},u{}\n", 20 * job, runtime, runtime + below(100), nodes,
                          nodes * (1 + below(4)), below(3));
    }
    const Prepared prepared = prepared_of(closable(4, scheduler, more), jobs);
    ClosureAuditor auditor(prepared);
    run_replay(prepared, auditor);
    CAPTURE(scheduler, seed);
    CHECK(auditor.faults == 0);
    CHECK(auditor.starts == 40);
  }
}

TEST_CASE("a policy of the user's own leaves a job waiting while its nodes are closed") {
  const std::string site =
      scratch_file("site.textproto", closable(1, "EASY", R"(reservations { name: "m" start: "100s" length: "50s" })"));
  const std::string out = scratch_path("out");
  const Finished run = shell(
      fmt::format("PYTHONPATH={0}/tools/python tercel run --platform {1} --trace {2} --out {3} --policy "
                  "'/usr/bin/python3 -B {0}/examples/easy.py'",
                  TERCEL_SOURCE, site, scratch_file("jobs.csv", "submit,runtime,time_limit,nodes\n0,10,101,1\n"), out));
  REQUIRE(run.errors.empty());
  CHECK(rows_of(out + "/jobs.csv")[0].at("start_s") == "150");
}

TEST_CASE("a scheduler refuses a placement or a depth that it would ignore") {
  CHECK_THROWS_WITH(starts_on(closable(1, "CLASSICAL_CONSERVATIVE placement: BEST_FIT", ""), "0,1,1,1\n"),
                    Contains("this `placement` is for schedulers other than"));
  CHECK_THROWS_WITH(starts_on(closable(1, "EASY plan_depth: 3", ""), "0,1,1,1\n"),
                    Contains("this `plan_depth` is for"));
}

TEST_CASE("contention and placement go by the same leaf switches") {
  // Each job lies on one of the site's leaves, though not on nodes that are neighbours.
  const std::string fabric = R"(fabric { nodes_per_switch: 2 leaves: ["n1,n3", "n2,n4"] })";
  const Prepared prepared =
      prepared_of(closable(4, "EASY placement: FEWEST_SWITCHES", fabric), "submit,runtime,nodes\n0,1000,2\n0,1000,2\n",
                  {"platform.node_types.n.oversubscription=4", "contention.enabled=true",
                   "contention.already_in_recorded_times=false", "contention.unknown_network_share=1"});
  CHECK(metric_of(prepared, "makespan_s") == 1000);
}

TEST_CASE("a node whose jobs each hold most of a different resource counts once in utilisation") {
  const Prepared prepared =
      prepared_of(closable(2, "EASY", ""), "submit,runtime,cores,memory\n0,100,3,1M\n0,100,1,4000M\n");
  CHECK(metric_of(prepared, "utilisation") == Approx(0.5));
}
