#include <fmt/core.h>

#include "sim/results/metrics.h"
#include "tests/support/support.h"

using namespace tercel;
using namespace tercel::test;

namespace {

std::vector<double> starts_under(const std::string& scheduler, const std::string& pool, const std::string& rows) {
  return starts_of(books_of(
      prepared_of(pool, "submit,runtime,time_limit,cores,user\n" + rows, {"platform.scheduler={" + scheduler + "}"})));
}

/// In the order in which the published schedules took them.
std::optional<std::string> published_log(const std::string& name) {
  const auto path = public_data("traces/reference/" + name + ".easy.swf.gz");
  return path ? std::optional(shell(fmt::format("zcat {} | grep -v '^;' | sort -k2,2n -k1,1n", *path)).out)
              : std::nullopt;
}

}  // namespace

TEST_CASE("each queue order takes its own favourite first") {
  // When the machine is free at 100 s: estimates are 30, 20 and 25; areas 90, 80 and 75; WFP3 scores 108, 0.5 and 0.02.
  const std::string rows = "0,100,100,4,\n1,30,30,3,\n90,20,20,4,\n95,25,25,3,\n";
  CHECK(starts_under("kind: FCFS order: SJF", "pool:4", rows) == std::vector<double>{0, 145, 100, 120});
  CHECK(starts_under("kind: FCFS order: SMALLEST_AREA", "pool:4", rows) == std::vector<double>{0, 145, 125, 100});
  // At 130 s the other two score 32 and 8.
  CHECK(starts_under("kind: FCFS order: WFP3", "pool:4", rows) == std::vector<double>{0, 100, 130, 150});
  CHECK(starts_under("kind: FCFS order: WFP3", "pool:4", "0,100,100,4,\n1,90,90,3,\n80,5,5,3,\n") ==
        std::vector<double>{0, 105, 100});
}

TEST_CASE("classical conservative keeps a promise that planning afresh would break") {
  // The last job is promised 60 s, in the gap before the wide one's 100 s. Then the first ends early, at 30 s.
  const std::string rows = "0,30,100,2,\n0,60,60,2,\n1,50,50,4,\n2,40,40,2,\n";
  CHECK(starts_under("kind: CLASSICAL_CONSERVATIVE", "pool:4", rows) == std::vector<double>{0, 0, 70, 30});
  CHECK(starts_under("kind: CONSERVATIVE", "pool:4", rows) == std::vector<double>{0, 0, 60, 110});
}

TEST_CASE("an overrun delays classical promises in their order") {
  CHECK(starts_under("kind: CLASSICAL_CONSERVATIVE", "pool:1", "0,15,10,1,\n1,10,10,1,\n2,10,10,1,\n12,1,1,1,\n") ==
        std::vector<double>{0, 15, 25, 35});
}

TEST_CASE("a prediction lets a job into a gap that its limit would not, and a clairvoyant run says what it is") {
  const std::string rows = "0,10,500,1,ann\n0,20,500,1,ann\n30,100,100,1,bo\n31,10,10,2,bo\n32,15,500,1,ann\n";
  CHECK(starts_under("estimate: LIMIT", "pool:2", rows).back() == 140);
  CHECK(starts_under("estimate: LAST_TWO", "pool:2", rows).back() == 32);
  const Prepared prepared =
      prepared_of("pool:2", "submit,runtime,cores\n0,5,1\n", {"platform.scheduler.estimate=CLAIRVOYANT"});
  const Run run{prepared, Purpose::kReplay, books_of(prepared)};
  CHECK(Metrics(run).findings().has(Finding::Code::kClairvoyant));
  CHECK_THROWS_WITH(starts_under("kind: SLURM estimate: LAST_TWO", "pool:2", rows), Contains("other than slurm"));
}

TEST_CASE("a setting that a scheduler would ignore is refused, with those that heed it") {
  const auto under = [](const std::string& scheduler) { return starts_under(scheduler, "pool:1", "0,5,5,1,\n"); };
  CHECK_THROWS_WITH(under("kind: FCFS shortest_backfilled_first: true"),
                    Catch::Matchers::EndsWith("other than fcfs: easy"));
  CHECK_THROWS_WITH(under("kind: SLURM order: SJF"),
                    Catch::Matchers::EndsWith("other than slurm: easy, fcfs, conservative"));
  CHECK_THROWS_WITH(under("kind: CLASSICAL_CONSERVATIVE order: PRIORITY"),
                    Catch::Matchers::EndsWith(": easy, fcfs, conservative, slurm"));
}

TEST_CASE("SJBF, the predictors and the clairvoyant bound give their published slowdowns") {
  const auto table = public_data("traces/reference/gaussier_sc15_metrics.csv");
  if (!table) return;
  const auto [log, pool] = GENERATE(std::pair("KTH-SP2", "pool:100"), std::pair("CTC-SP2", "pool:338"));
  const std::string text = published_log(log).value();
  const std::map<std::string, std::string> corrections{
      {"reqtime", "TO_LIMIT"}, {"tsafrir", "STEPS"}, {"recursive_doubling", "DOUBLING"}};
  for (CsvRow& row : rows_of(*table)) {
    if (row["log"] != log) continue;
    const std::string scheduler = fmt::format("same_instant: ONE_BY_ONE shortest_backfilled_first: {} estimate: {}",
                                              !row["scheduler"].ends_with("backfill_scheduler"),
                                              row["predictor"] == "NA" ? "LIMIT"
                                              : row["predictor"] == "predictor_clairvoyant"
                                                  ? "CLAIRVOYANT"
                                                  : "LAST_TWO correction: " + corrections.at(row["corrector"]));
    INFO(log << ' ' << scheduler);
    const Prepared prepared = prepared_of(pool, text, {"platform.scheduler={" + scheduler + "}"});
    const Run run{prepared, Purpose::kReplay, books_of(prepared)};
    CHECK(*Metrics(run)["mean_bounded_slowdown"].value == Approx(std::stod(row["avgbsld"])).epsilon(1e-6));
  }
}

TEST_CASE("classical conservative gives the mean wait of an independent version on KTH-SP2") {
  const auto text = published_log("KTH-SP2");
  if (!text) return;
  const Prepared prepared = prepared_of("pool:100", *text, {"platform.scheduler.kind=CLASSICAL_CONSERVATIVE"});
  const Run run{prepared, Purpose::kReplay, books_of(prepared)};
  CHECK(*Metrics(run)["mean_wait_s"].value == Approx(7316).margin(0.5));
}

TEST_CASE("with feedback a user's next job follows the end of the last, after its think time") {
  // Ann thought for 30 s after her first job, and sent another 5 s later. Here her first waits 100 s for Bo's.
  const std::string trace =
      "job_id,user,submit,start,runtime,cores\nb,bo,0,0,100,1\n1,ann,0,0,10,1\n2,ann,40,40,10,1\n3,ann,45,50,10,1\nc,"
      "cy,120,120,1,1\n";
  const Prepared prepared = prepared_of("pool:1", trace, {"workload.feedback=true"});
  std::map<std::string, std::pair<double, double>> times;
  for (const Entry& entry : books_of(prepared).entries) {
    const Job& job = prepared.trace.jobs[entry.job];
    times[std::string(prepared.trace.id_of(job))] = {in_seconds(job.submit), in_seconds(entry.start)};
  }
  CHECK(times ==
        decltype(times){{"b", {0, 0}}, {"1", {0, 100}}, {"2", {140, 140}}, {"3", {145, 150}}, {"c", {120, 120}}});
  CHECK_THROWS_WITH(prepared_of("pool:1", "submit,runtime,cores\n0,5,1\n", {"workload.feedback=true"}),
                    Contains("users"));
}

TEST_CASE("with feedback a job still waits for its dependencies, and an array for its throttle") {
  // Ann's first job waits 100 s for Bo's. Her second comes 30 s after its end, and her third 1 s later, to run after
  // it.
  const std::string head =
      "job_id,user,submit,start,runtime,cores,dependency,array_throttle\nb,bo,0,0,100,3,,\n1,ann,0,0,10,1,,\n";
  const auto starts = [&](const std::string& jobs) {
    return starts_of(books_of(prepared_of("pool:3", head + jobs, {"workload.feedback=true"})));
  };
  CHECK(starts("2,ann,40,40,10,1,,\n3,ann,41,50,10,1,afterok:2,\n") == std::vector<double>{0, 100, 140, 150});
  CHECK(starts("2_1,ann,40,40,10,1,,2\n2_2,ann,40,40,10,1,,2\n2_3,ann,40,50,10,1,,2\n") ==
        std::vector<double>{0, 100, 140, 140, 150});
}
