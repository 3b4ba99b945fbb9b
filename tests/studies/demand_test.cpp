#include "sim/studies/growth.h"
#include "sim/studies/sweep.h"
#include "tests/studies/bought.h"

using namespace tercel;
using namespace tercel::test;

namespace {

/// A job a day, whose work grows by that share in a year.
std::string growing_log(int days, double growth, const char* column = "cores") {
  std::string trace = fmt::format("submit,runtime,{},user\n", column);
  for (int day = 0; day < days; ++day)
    trace += fmt::format("{},{:.0f},1,u{}\n", 86400 * day, 36000 * std::pow(1 + growth, day / 365.25), day % 7);
  return trace;
}

/// Each of 40 users runs hour-long jobs of one core back to back, as was recorded on a site with room for them all.
std::string busy_users() {
  std::string trace = "submit,start,runtime,cores,user\n";
  for (int hour = 0; hour < 400; ++hour) {
    for (int user = 0; user < 40; ++user) trace += fmt::format("{0},{0},3600,1,u{1}\n", 3600 * hour, user);
  }
  return trace;
}

std::string resized(int cores) {
  return fmt::format(R"(variants {{ name: "resized" set: "platform.node_types.pool.cores={}" }} replicates: 1 )",
                     cores);
}

}  // namespace

TEST_CASE("growth is the trend of a year's work or more, and its interval widens with the noise") {
  const std::optional<Growth> steady = growth_of(trace_of(growing_log(729, 0.3)));
  REQUIRE(steady);
  CHECK(steady->value == Approx(0.3).margin(0.01));
  CHECK(steady->high - steady->low < 0.03);
  CHECK_FALSE(growth_of(trace_of(growing_log(300, 0.3))));

  std::string seasons = "submit,runtime,cores\n";
  for (int day = 0; day < 729; ++day) seasons += fmt::format("{},3600,{}\n", 86400 * day, day / 84 % 2 == 0 ? 1 : 3);
  const Growth unsure = growth_of(trace_of(seasons)).value();
  CHECK(unsure.low < 0);
  CHECK(unsure.high > 0.1);
}

TEST_CASE("a purchase takes the log's growth only where it states none") {
  const std::string offers = offer("one", "old", 1, 1000);
  const Bought learned(offers, growing_log(729, 0.3, "gpus"));
  CHECK(learned.result.stated.growth == Approx(0.3).margin(0.011));
  CHECK(learned.result.findings.has(Finding::Code::kGrowthLearned));
  CHECK(Bought("growth: 0.1 " + offers, growing_log(729, 0.3, "gpus")).result.stated.growth == 0.1);
}

TEST_CASE("`loads` multiply the demand of only the jobs that they cover") {
  std::string trace = "submit,runtime,cores,gpus,user\n";
  for (int i = 0; i < 8400; ++i) trace += fmt::format("{},60,1,{},u{}\n", 288 * i, i % 2, i % 199);
  const Prepared prepared = prepared_of(kTwoGpuNodes, trace, {"workload.loads={ accelerated: true factor: 2 }"});
  const auto with_gpus = std::ranges::count_if(
      prepared.trace.jobs, [&](const Job& job) { return prepared.trace.gpus_of(prepared.trace.ask_of(job)) > 0; });
  CHECK(with_gpus == Approx(8400).epsilon(0.03));
  CHECK(std::ssize(prepared.trace.jobs) - with_gpus == 4200);
}

TEST_CASE("on half the cores the same jobs queue without end, and users who wait queue for one job's length") {
  OpenStudy open(resized(20), site_and_jobs("pool:40", busy_users()));
  const Sweep sweep = run_sweep(open.study, open.runner);
  const std::vector<Sweep::UnderDemand>& demand = sweep.contests.at(0).demand;
  REQUIRE(demand.size() == 3);
  const auto queued = [&](size_t scenario) { return demand[scenario].comparisons.at(1)["mean_queued_s"].own.mean(); };
  // A job submitted at hour h starts at about hour 2h, and the window's mean h is 200.
  CHECK(queued(0) == Approx(200 * 3600).epsilon(0.01));
  CHECK(queued(1) == Approx(3600).epsilon(0.01));
  // The window has 12,800 jobs, and half of the users' weeks are left out, by chance.
  CHECK(demand[2].comparisons.at(1)["jobs_read"].own.mean() == Approx(6400).epsilon(0.15));
}

TEST_CASE("demand that follows capacity fills twice the cores with twice the work") {
  OpenStudy open(resized(80), site_and_jobs("pool:40", busy_users()));
  const Sweep sweep = run_sweep(open.study, open.runner);
  const auto gain = [&](size_t scenario) {
    const auto& comparisons = sweep.contests.at(0).demand.at(scenario).comparisons;
    return comparisons.at(1)[kWorkDone].own.mean() / comparisons.at(0)[kWorkDone].own.mean();
  };
  CHECK(gain(0) == Approx(1));
  CHECK(gain(1) == Approx(1));
  CHECK(gain(2) == Approx(2).epsilon(0.01));
}

TEST_CASE("demand is varied only where capacity changes, and a study that turns it off says so") {
  OpenStudy same(R"(variants { name: "fcfs" set: "platform.scheduler.kind=FCFS" } replicates: 1)",
                 site_and_jobs("pool:40", busy_users()));
  CHECK(run_sweep(same.study, same.runner).contests.at(0).demand.empty());
  OpenStudy off(resized(80) + "vary_demand: false", site_and_jobs("pool:40", busy_users()));
  CHECK(run_sweep(off.study, off.runner).findings.has(Finding::Code::kDemandNotVaried));
}

TEST_CASE("a purchase warns when the cheap offer that meets today's demand loses if demand follows capacity") {
  // Three nodes' demand: one more old node meets it, and two quick ones add four times as much.
  const Bought bought(
      "objective: LEAST_COST_PER_WORK growth: 0 " + offer("small", "old", 1, 1000) + offer("large", "quick", 2, 1000),
      demand_for(3));
  CHECK(bought.best() == "small");
  REQUIRE(bought.result.demand.size() == 3);
  CHECK(bought.name_of(bought.result.demand[2].best) == "large");
  CHECK(bought.result.findings.has(Finding::Code::kChoiceTurnsOnDemand));
}

TEST_CASE("a site that meets its demand is not the best for work if demand follows capacity") {
  const Bought bought("objective: MOST_WORK growth: 0 " + offer("more", "old", 2, 1000), demand_for(1));
  CHECK(bought.result.leader() == bought.result.offers.size());
  CHECK(bought.name_of(bought.result.demand.at(2).best) == "more");
}

TEST_CASE("a study's replicates take a learned site's fits in turn, and its held-out error widens the waits") {
  const auto site = [](double ratio) {
    return fmt::format(R"(base: "pool:40" holds {{ share: 1 lengths: "100s" }} friction {{ hold_factor: 1 }}
        learned {{ fits {{ friction {{ hold_factor: 1 }} }} fits {{ friction {{ hold_factor: 0 }} }} held_out_ratio: {} }})",
                       ratio);
  };
  std::string trace = "submit,runtime,cores,user\n";
  for (int i = 0; i < 2000; ++i) trace += fmt::format("{},60,1,u{}\n", 900 * i, i % 20);
  const auto highest = [&](double ratio) {
    OpenStudy open(R"(replicates: 4 variants { name: "twin" })", site_and_jobs(site(ratio), trace));
    const Sweep sweep = run_sweep(open.study, open.runner);
    for (int replicate = 0; replicate < 4; ++replicate)
      CHECK(open.figure(0, "mean_queued_s", replicate) == Approx(replicate % 2 == 0 ? 100 : 0));
    CHECK(sweep.findings.has(Finding::Code::kSiteLearned));
    return sweep.comparisons[0]["mean_queued_s"].own.estimate().high;
  };
  CHECK(highest(5) > highest(1));
}
