#include <fstream>
#include <nlohmann/json.hpp>

#include "base/random.h"
#include "base/text.h"
#include "sim/learning/hosts.h"
#include "sim/learning/weights.h"
#include "tests/support/folder.h"
#include "tests/support/slurm_site.h"

using namespace tercel;
using namespace tercel::test;

namespace {

constexpr int kHour = 3600;
constexpr int kDay = 24 * kHour;

std::string date_at(int seconds) {
  return fmt::format("2025-{:02}-{:02}T{:02}:{:02}:{:02}", 1 + seconds / kDay / 31, 1 + seconds / kDay % 31,
                     seconds / kHour % 24, seconds / 60 % 60, seconds % 60);
}

/// A dump that is written job by job. Its times run through January and February.
struct Dump {
  std::string text = "JobID|User|Partition|Submit|Start|End|Timelimit|NodeList|AllocTRES|State\n";
  int jobs = 0;

  void add(const std::string& partition, const std::string& node, const std::string& tres, int start, int length,
           int wait = 0) {
    ++jobs;
    text += fmt::format("{}|u{}|{}|{}|{}|{}|08:00:00|{}|{},node=1|COMPLETED\n", jobs, jobs % 5, partition,
                        date_at(start - wait), date_at(start), date_at(start + length), node, tres);
  }
  [[nodiscard]] Trace allocated() const { return prepared_of("pool:9999", text, {}, Purpose::kBill).trace; }
};

/// Eight weeks of jobs on a pool of 64, with the waits that the site `truth` gives them.
void record(const Folder& folder, const std::string& truth, int burst = 1) {
  Random random(1, "jobs");
  std::string jobs = "job_id,submit,runtime,time_limit,cores,user\n";
  for (int id = 0, now = 0; now < 56 * kDay; now += static_cast<int>(burst * 2400 * random.uniform())) {
    const int user = static_cast<int>(8 * random.uniform());
    for (int i = 0; i < burst; ++i) {
      const int seconds = 600 + static_cast<int>(12000 * random.uniform());
      const int cores = 1 << static_cast<int>((burst > 1 ? 2 : 5) * random.uniform());
      jobs += fmt::format("{},{},{},14400,{},u{}\n", ++id, date_at(now), seconds, cores, user);
    }
  }
  std::ofstream(folder.path + "/asked.csv") << jobs;
  std::ofstream(folder.path + "/truth.textproto") << "base: \"pool:64\" " << truth;
  folder.succeeds(
      "tercel run --platform truth.textproto --trace asked.csv --out truth && tercel export truth --format swf -o "
      "log.swf");
}

nlohmann::json answer_to(const Folder& folder, const std::string& command) {
  const Finished done = folder.run("tercel " + command + " --json");
  INFO(done.errors);
  REQUIRE(done.status == 0);
  return nlohmann::json::parse(done.out);
}

std::string finding_in(const nlohmann::json& answer, const std::string& code) {
  for (const nlohmann::json& finding : answer["findings"]) {
    if (finding["code"] == code) return finding["text"];
  }
  return {};
}

}  // namespace

TEST_CASE("weights are solved from the billing, as a sum or as the largest") {
  const bool is_largest = GENERATE(false, true);
  Dump dump;
  for (int i = 0; i < 120; ++i) {
    const int cpus = 1 + i * 7 % 32;
    const int gib = 4 * (1 + i * 11 % 47);
    const int gpus = 1 + i % 3;
    const int billing = is_largest ? std::max({cpus, gib / 4, 12 * gpus}) : cpus + gib / 4 + 12 * gpus;
    dump.add("p", "n1", fmt::format("billing={},cpu={},gres/gpu={},mem={}G", billing, cpus, gpus, gib), i * kHour, 60);
  }
  const SolvedWeights solved = solve_weights(dump.allocated());
  CHECK(solved.flag == (is_largest ? "MAX_TRES" : ""));
  CHECK(lower(solved.partitions.at("p").text) == "cpu=1,mem=0.25g,gres/gpu=12");
  CHECK(solved.partitions.at("p").exact_share == 1);
}

TEST_CASE("of the weights that give the billing, the simplest are taken") {
  // In `debug`, half of a unit for each GiB gives the same bills.
  Dump dump;
  for (int i = 0; i < 60; ++i) {
    dump.add("p", "n1", i % 2 == 0 ? "billing=8,cpu=8,mem=16G" : "billing=32,cpu=6,mem=128G", i * kHour, 60);
    dump.add("debug", "n1", fmt::format("billing={0},cpu={0},mem={1}G", 1 + i % 4, 2 * (1 + i % 4)), i * kHour, 60);
    dump.add("p", "n1", "billing=4,cpu=4,mem=1G", i * kHour, 60);
  }
  const SolvedWeights solved = solve_weights(dump.allocated());
  CHECK(solved.flag == "MAX_TRES");
  CHECK(solved.partitions.at("p").text == "CPU=1,Mem=0.25G");
  CHECK(solved.partitions.at("debug").text == "CPU=1");
}

TEST_CASE("a node is as large as the most that it held at once, and is dated if it came late or left early") {
  Dump dump;
  for (int hour = 0; hour < 58 * 24; hour += 4) {
    for (const std::string node : {"c1", "c2", "c3", "c4"}) {
      if ((node == "c3" && hour < 30 * 24) || (node == "c4" && hour >= 20 * 24)) continue;
      for (int half = 0; half < 2; ++half) dump.add("p", node, "cpu=8,mem=16G", hour * kHour, 3 * kHour);
    }
    dump.add("p", "g1", "cpu=4,mem=8G,gres/gpu=2,gres/gpu:a100=2", hour * kHour, kHour);
  }
  const Trace log = dump.allocated();
  const std::vector<Host> hosts = hosts_of(log);
  const std::vector<HostType> types = types_of(hosts, log);
  REQUIRE(types.size() == 4);
  CHECK(types[0].hosts.size() == 2);
  CHECK(types[0].cores == 16);
  CHECK(types[0].memory == 32 * 1024);
  CHECK(in_seconds(types[1].in_service.from) == 30 * kDay);
  CHECK(in_seconds(types[2].in_service.until) == 20 * kDay);
  CHECK(types[3].accelerators == std::map<std::string, double>{{"gpu:a100", 2}});
}

TEST_CASE_METHOD(Folder, "a site that loses time after each job is learned better than plain EASY forecasts it") {
  record(*this, "friction { usable_share: 0.8 }");
  const nlohmann::json learned = answer_to(*this, "learn --trace log.swf -o site.textproto");
  CHECK(std::abs(learned["held_out"]["learned_error"].get<double>()) < 0.3);
  CHECK(learned["held_out"]["easy_error"] < -0.4);
  CHECK_THAT(read("site.textproto"), Contains(R"(base: "pool:64")") && Contains("LEARNED") && Contains("\n# The"));
  CHECK_FALSE(std::filesystem::exists(path + "/site.textproto.replays"));

  succeeds(
      "mkdir one && tercel learn --trace log.swf -o one/site.textproto --workers 1 && cmp site.textproto "
      "one/site.textproto");
  CHECK_FALSE(
      finding_in(answer_to(*this, "backtest --trace log.swf --platform site.textproto"), "seen_in_learning").empty());
  refuses("tercel learn --trace log.swf --platform site.textproto -o again.textproto", "learned already");

  succeeds("echo '# corrected' >> site.textproto && tercel learn --trace log.swf -o site.textproto");
  CHECK_THAT(read("site.textproto.~1~"), Contains("# corrected"));
}

TEST_CASE_METHOD(Folder, "a back-test on a site's own log grades it no better than the jobs that were kept back") {
  record(*this, "friction { usable_share: 0.8 }");
  const auto [learned, grade] = GENERATE(table<std::string, std::string>({{"held_out_ratio: 1.1", "close"},
                                                                          {"held_out_ratio: 1.3", "fair"},
                                                                          {"held_out_ratio: 2", "poor"},
                                                                          {"", "untested"}}));
  std::ofstream(path + "/truth.textproto", std::ios::app) << " learned { until: \"2025-03-01\" " << learned << " }";
  CHECK(answer_to(*this, "backtest --trace log.swf --platform truth.textproto")["backtest"]["grade"] == grade);
}

TEST_CASE_METHOD(Folder, "a what-if on a site whose nodes changed is for the nodes and the jobs that it had last") {
  // One old node runs a job every four hours until the 21st day. Then two new ones each run a job in every hour.
  Dump dump;
  for (int hour = 0; hour < 58 * 24; ++hour) {
    if (hour < 20 * 24 && hour % 4 == 0) dump.add("p", "old1", "cpu=4,mem=4G", hour * kHour, 3 * kHour);
    for (int node = 1; node <= 2 && hour >= 21 * 24; ++node)
      dump.add("p", fmt::format("new{}", node), "cpu=4,mem=4G", hour * kHour, kHour / 2);
  }
  std::ofstream(path + "/sacct.txt") << dump.text;
  CHECK_THAT(run("tercel learn --trace sacct.txt -o site.textproto").out,
             Contains("from 2025-01-22") && Contains("until 2025-01-21"));
  std::ofstream(path + "/sweep.textproto") << R"(replicates: 3 vary_demand: false
      variants { name: "old" set: ["platform.node_types.new.count=1", "platform.node_types.old.count=9"] })";
  const nlohmann::json swept =
      answer_to(*this, "sweep sweep.textproto --platform site.textproto --trace sacct.txt --out swept");
  CHECK_THAT(finding_in(swept, "nodes_retired"), Contains("old"));
  CHECK_THAT(finding_in(swept, "earlier_jobs_left_out"), Contains("2025-01-22") && Contains("120 earlier jobs"));

  // Without dates, too, only the two new nodes run jobs: the third job of three waits for an hour.
  std::ofstream(path + "/three.csv") << "submit,runtime,cores\n0,3600,4\n0,3600,4\n0,3600,4\n";
  const nlohmann::json three = answer_to(
      *this,
      "run --platform site.textproto --trace three.csv --scheduler fcfs --set platform.friction.turnaround=0s "
      "--set platform.friction.usable_share=1 --set platform.friction.hold_factor=0");
  CHECK(three["mean_queued_s"].get<double>() == Approx(1200));
}

TEST_CASE_METHOD(Folder, "a cap on each user is found, and a poor back-test says that learning would add it") {
  record(*this, R"(limits { name: "cap" jobs: 3 })", 8);
  const nlohmann::json poor = answer_to(*this, "backtest --trace log.swf --platform pool:64");
  CHECK(poor["backtest"]["grade"] == "poor");
  CHECK_THAT(finding_in(poor, "cap_found"), Contains("3 running jobs"));
  CHECK_FALSE(finding_in(poor, "furthest_off").empty());

  const nlohmann::json learned = answer_to(*this, "learn --trace log.swf --platform pool:64 -o site.textproto");
  CHECK(learned["grade"] == "close");
  CHECK_THAT(read("site.textproto"), Contains("jobs: 3"));
}

TEST_CASE_METHOD(Folder, "a cap that began within the log is dated") {
  record(*this, R"(limits { name: "cap" jobs: 3 from: "2025-01-21T00:00:00" })", 8);
  answer_to(*this, "learn --trace log.swf --platform pool:64 -o site.textproto");
  CHECK_THAT(read("site.textproto"),
             Contains("jobs: 3") && !Contains("except_users") && Contains(R"(from: "2025-01-20 )"));
}

TEST_CASE_METHOD(Folder, "a cap on jobs of one size is kept once, and the node that it leaves idle has no outage") {
  // Four users each submit four jobs a day, which run two at a time on one node. The other is busy for the first and
  // the last five days.
  Dump dump;
  dump.text = "JobID|User|Partition|Submit|Start|End|NodeList|AllocTRES\n";
  const auto add = [&](int user, int node, int submit, int start, int end) {
    dump.text += fmt::format("{}|u{}|p|{}|{}|{}|n{}|cpu=4,mem=1G,node=1\n", ++dump.jobs, user, date_at(submit),
                             date_at(start), date_at(end), node);
  };
  for (int day = 0; day < 16; ++day) {
    const int now = day * kDay;
    for (int job = 0; job < 16; ++job) {
      const int start = now + job % 4 / 2 * 14 * kHour;
      add(job / 4, 1, now, start, start + (job % 4 < 2 ? 14 : 9) * kHour);
    }
    for (int user = 4; user < 12 && (day < 5 || day >= 11); ++user)
      add(user, 2, now, now, now + (day % 2 ? 23 : 12) * kHour);
  }
  std::ofstream(path + "/sacct.txt") << dump.text;
  CHECK_THAT(finding_in(answer_to(*this, "learn --trace sacct.txt -o site.textproto"), "caps_alike"),
             Contains("2 running jobs from one of 8 cores"));
  CHECK_THAT(read("site.textproto"), !Contains("learned-cores") && !Contains("outages {"));
}

TEST_CASE_METHOD(Folder, "a copy of a user has that user's exception from a limit, or own limit") {
  const bool is_excepted = GENERATE(false, true);
  std::ofstream(path + "/two.csv") << "submit,runtime,cores,user\n0,100,1,ann+1\n0,100,1,ann+1\n0,100,1,ann\n";
  std::ofstream(path + "/site.textproto") << fmt::format(
      R"(base: "pool:9" limits {{ name: "cap" per: USER jobs: 1 {}: "ann" }})", is_excepted ? "except_users" : "user");
  CHECK(answer_to(*this, "run --platform site.textproto --trace two.csv")["mean_queued_s"].get<double>() ==
        Approx(is_excepted ? 0 : 100.0 / 3));
}

TEST_CASE_METHOD(Folder, "jobs that wait for busy GPUs are not taken to be held because CPU nodes are idle") {
  // The one GPU runs an hour's job after another, each of which waited for six hours. CPU jobs come on one day in two.
  Dump dump;
  for (int hour = 6; hour < 20 * 24; ++hour) {
    dump.add("p", "g1", "cpu=1,mem=1G,gres/gpu=1", hour * kHour, kHour, 6 * kHour);
    for (int node = 1; node <= 3 && hour / 24 % 2 == 0; ++node)
      dump.add("p", fmt::format("c{}", node), "cpu=4,mem=4G", hour * kHour, kHour);
  }
  std::ofstream(path + "/sacct.txt") << dump.text;
  CHECK(finding_in(answer_to(*this, "learn --trace sacct.txt -o site.textproto"), "holds_found").empty());
}

TEST_CASE_METHOD(Folder, "a Slurm site at which fair-share outweighs age is learned as one") {
  record(*this, "");
  std::ofstream(path + "/slurm.conf") << "NodeName=n[1-2] CPUs=18\nPartitionName=p Nodes=ALL Default=YES\n"
                                         "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\n"
                                         "PriorityType=priority/multifactor\nPriorityWeightAge=1000\n"
                                         "PriorityWeightFairshare=10000\n";
  succeeds(
      "tercel run --platform slurm.conf --trace asked.csv --out real && tercel export real --format sacct -o "
      "sacct.txt");
  answer_to(*this, "learn --trace sacct.txt -o site.textproto");
  CHECK_THAT(read("site.textproto"), Contains("\npriority { age: 10000 fair_share: 100000 "));
}

TEST_CASE_METHOD(Folder, "an outage is found with its dates") {
  record(*this, R"(outages { from: "2025-01-20T00:00:00" until: "2025-01-21T12:00:00" })");
  answer_to(*this, "learn --trace log.swf -o site.textproto");
  CHECK_THAT(read("site.textproto"),
             Catch::Matchers::Matches(R"([^]*outages \{ from: "2025-01-20 0[^\n]*until: "2025-01-21 1[12][^]*)"));
}

TEST_CASE_METHOD(Folder, "a given platform is kept, and what the log has against it is listed") {
  Dump dump;
  for (int i = 0; i < 200; ++i) {
    const int cpus = 1 + i % 8;
    dump.add(i % 10 == 0 ? "debug" : "p", i % 2 == 0 ? "n1" : "n7",
             fmt::format("billing={},cpu={},mem=1G", 3 * cpus, cpus), kHour * (i + 1), 600, 30);
  }
  std::ofstream(path + "/sacct.txt") << dump.text;
  std::ofstream(path + "/slurm.conf")
      << "NodeName=n[1-2] CPUs=8 RealMemory=4000\nPartitionName=p Nodes=ALL Default=YES MaxTime=60\n";
  const nlohmann::json learned = answer_to(*this, "learn --trace sacct.txt --platform slurm.conf -o site.textproto");
  CHECK_THAT(finding_in(learned, "partitions_missing"), Contains("20 jobs") && Contains("debug"));
  CHECK_THAT(finding_in(learned, "hosts_missing"), Contains("n7"));
  CHECK_THAT(finding_in(learned, "hosts_unused"), Contains("n2"));
  CHECK_THAT(finding_in(learned, "limits_run_longer"), Contains("180 jobs"));
  CHECK_THAT(finding_in(learned, "weights_differ"), Contains("CPU=3"));
  CHECK_THAT(read("site.textproto"), Contains(R"(base: "slurm.conf")") && !Contains("node_types"));
  CHECK_THAT(finding_in(answer_to(*this, "backtest --trace sacct.txt --platform slurm.conf"), "partitions_missing"),
             Contains("debug"));
}

TEST_CASE_METHOD(Folder, "a log without starts, or with few jobs, is refused, and no other file is replaced") {
  refuses("tercel learn --trace jobs.csv -o site.textproto", "does not record when jobs started");
  refuses("printf 'submit,start,runtime,cores\\n0,5,9,1\\n' > few.csv; tercel learn --trace few.csv -o site.textproto",
          "too few");
  CHECK_FALSE(std::filesystem::exists(path + "/site.textproto"));
  CHECK(run("tercel learn --trace few.csv -o jobs.csv").status == 2);
  CHECK_THAT(read("jobs.csv"), Contains("job_id"));
}

TEST_CASE_METHOD(Folder, "a real Slurm's dump alone gives its nodes, its partitions and its bills") {
  const auto sources = recording(GENERATE("A-1", "B-1", "Bmax-1", "Cfair-1"));
  if (!sources) return;
  answer_to(*this, "learn -o site.textproto --trace " + sources->traces[0]);
  const Platform learned = platform_of(read("site.textproto"));
  const Platform real = platform_of(sources->platform);
  CHECK(learned.node_count() == real.node_count());
  for (const auto& [host, node] : real.hosts)
    CHECK(learned.type_of(learned.hosts.at(host)).capacity[kCores] == real.type_of(node).capacity[kCores]);
  for (const Partition& partition : learned.partitions)
    CHECK(partition.nodes.count() == real.partitions.at(find_named(real.partitions, partition.name)).nodes.count());
  const auto bill_on = [&](const std::string& site) {
    return answer_to(*this, fmt::format("bill {} --platform {}", sources->traces[0], site))["total_charge"]
        .get<double>();
  };
  CHECK(bill_on("site.textproto") == Approx(bill_on(sources->platform)));
}
