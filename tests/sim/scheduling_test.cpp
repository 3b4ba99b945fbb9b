#include <fmt/core.h>

#include "base/random.h"
#include "base/text.h"
#include "sim/results/metrics.h"
#include "sim/scenario/load.h"
#include "tests/support/support.h"

using namespace tercel;
using namespace tercel::test;
using Starts = std::vector<double>;

namespace {

Starts starts(const std::string& platform, const std::string& scheduler, const std::string& trace,
              std::vector<std::string> settings = {}) {
  settings.push_back("platform.scheduler.kind=" + scheduler);
  return starts_of(books_of(prepared_of(platform, trace, settings)));
}

Starts on_four(const std::string& scheduler, const std::string& jobs, const std::vector<std::string>& settings = {}) {
  return starts("pool:4", scheduler, "submit,runtime,time_limit,cores\n" + jobs, settings);
}

}  // namespace

TEST_CASE("the three schedulers part ways over one queue") {
  // The fourth job fits beside the first two, but would still hold a processor when the third is due.
  const std::string jobs = "0,10,10,3\n1,10,10,2\n2,10,10,4\n3,30,30,1\n4,5,5,1\n";
  CHECK(on_four("fcfs", jobs) == Starts{0, 10, 20, 30, 30});
  CHECK(on_four("easy", jobs) == Starts{0, 10, 33, 3, 10});
  CHECK(on_four("conservative", jobs) == Starts{0, 10, 20, 30, 4});
  CHECK(on_four("conservative", jobs, {"platform.scheduler.plan_depth=1"}) == Starts{0, 10, 20, 30, 30});
}

TEST_CASE("awkward jobs are replayed alike by every scheduler") {
  const std::string scheduler = GENERATE("fcfs", "easy", "conservative");
  CHECK(on_four(scheduler, "0,10,10,5\n1,10,10,4\n") == Starts{-1, 1});
  CHECK(on_four(scheduler, "0,0,10,4\n0,5,10,4\n0,0,10,4\n") == Starts{0, 0, 5});
  // An overrun stands.
  CHECK(on_four(scheduler, "0,130,100,4\n1,10,10,4\n110,1,1,1\n") == Starts{0, 130, 140});
  // Only the limit of the last job is known, not that it is brief.
  CHECK(on_four(scheduler, "0,100,100,3\n1,10,10,4\n2,5,500,1\n") == Starts{0, 100, 110});
}

TEST_CASE("events of one instant can be taken one by one") {
  // Taken one by one, the arrival at 10 is backfilled before the early end at 10 is seen.
  const std::string jobs = "0,10,100,3\n1,10,10,4\n10,20,20,1\n";
  CHECK(on_four("easy", jobs) == Starts{0, 10, 20});
  CHECK(on_four("easy", jobs, {"platform.scheduler.same_instant=ONE_BY_ONE"}) == Starts{0, 30, 10});
}

TEST_CASE("free GPUs on two nodes do not add up to room for one task") {
  const std::string scheduler = GENERATE("fcfs", "easy", "conservative");
  const std::string jobs = "submit,runtime,time_limit,nodes,gpus\n0,50,50,2,4\n1,10,10,1,4\n";
  CHECK(starts(kTwoGpuNodes, scheduler, jobs) == Starts{0, 50});
}

TEST_CASE("memory and --exclusive keep jobs off a node that has free cores") {
  const std::string header = "submit,runtime,cores,memory,exclusive\n";
  CHECK(starts(kTwoGpuNodes, "fcfs", header + "0,9,1,20G,\n0,9,2,10Gc,\n0,9,1,12G,\n0,9,1,13G,\n") ==
        Starts{0, 0, 0, 9});
  CHECK(starts(kTwoGpuNodes, "fcfs", header + "0,9,1,1G,yes\n0,9,1,0,\n0,9,1,1G,\n") == Starts{0, 0, 9});
}

TEST_CASE("a job waiting for CPU nodes does not hold up the GPUs") {
  const std::string jobs = "submit,runtime,nodes,partition\n0,50,2240,short\n1,9,1,short\n2,9,1,gpu-h100\n";
  CHECK(starts("kestrel", "fcfs", jobs) == Starts{0, 50, 2});
}

TEST_CASE("a job that names two partitions takes the one that is free") {
  const std::string scheduler = GENERATE("fcfs", "easy", "conservative");
  const std::string jobs = "submit,runtime,nodes,partition\n0,50,32,tesla\n1,9,1,\"tesla,ati\"\n";
  CHECK(starts("ncsa-ac", scheduler, jobs) == Starts{0, 1});
}

TEST_CASE("a user at their limit waits without holding up others, and one without a name is exempt") {
  const std::string scheduler = GENERATE("fcfs", "easy", "conservative");
  const std::string jobs = "submit,runtime,gpus,user\n0,50,16,ann\n1,9,1,ann\n2,9,1,bo\n3,9,20,\n4,9,20,cy\n";
  CHECK(starts("kempner", scheduler, jobs, {"platform.default_partitions=kempner_h100"}) == Starts{0, 50, 2, 3, -1});
}

TEST_CASE("Poisson arrivals under FCFS wait as Erlang C says") {
  // Four servers, an offered load of 3 and a mean service of 100 s: C = 13.5 / 26.5, and the wait is C x 100 / (4 - 3).
  Random random(1, "erlang");
  std::string jobs = "submit,runtime,cores\n";
  double now = 0;
  for (int i = 0; i < 600'000; ++i) {
    now += random.exponential(100.0 / 3);
    jobs += fmt::format("{:.3f},{:.3f},1\n", now, random.exponential(100));
  }
  const Prepared prepared = prepared_of("pool:4", jobs, {"platform.scheduler.kind=FCFS"});
  const Metrics metrics(Run{prepared, Purpose::kReplay, books_of(prepared)});
  CHECK(metrics["mean_wait_s"].value.value() == Approx(100 * 13.5 / 26.5).epsilon(0.04));
  CHECK(metrics["utilisation"].value.value() == Approx(0.75).epsilon(0.01));
}

TEST_CASE("EASY gives every wait of the published KTH-SP2 schedule") {
  const auto path = public_data("traces/reference/KTH-SP2.easy.swf.gz");
  if (!path) return;
  const std::string sorted = scratch_path("kth.swf");
  REQUIRE(shell(fmt::format("zcat {} | grep -v '^;' | sort -k2,2n -k1,1n > {}", *path, sorted)).status == 0);
  const Prepared prepared = prepared_of("pool:100", text_of(sorted), {"platform.scheduler.same_instant=ONE_BY_ONE"});
  REQUIRE(prepared.trace.jobs.size() == 28481);
  CHECK(std::ranges::equal(books_of(prepared).entries, prepared.trace.jobs, {}, &Entry::start, &Job::recorded_start));
}
