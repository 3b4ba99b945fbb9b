#include <fmt/core.h>

#include "sim/results/metrics.h"
#include "sim/results/series.h"
#include "tests/support/support.h"

using namespace tercel;
using namespace tercel::test;
using Times = std::vector<double>;

namespace {

/// One node with a slow card and one with a card of four times the bandwidth, at ten times the price.
const char* const kSlowAndFast = R"(
devices { name: "slow" kind: "gpu" fp32_tflops: 1 memory_gib: 16 bandwidth_gb_s: 100 }
devices { name: "fast" kind: "gpu" fp32_tflops: 4 memory_gib: 16 bandwidth_gb_s: 400 }
node_types { name: "s" count: 1 cpu: "epyc-9454" memory: "64G" accelerators { device: "slow" } }
node_types { name: "f" like: "s" count: 1 accelerators { device: "fast" } }
partitions { name: "all" }
tariff { rates { sum { resource: "slow" } sum { resource: "fast" weight: 10 } } }
)";

/// Two switches of two nodes, whose uplinks carry one card's traffic.
const char* const kTwoSwitches = R"(
node_types { name: "n" count: 4 cpu: "epyc-9454" memory: "64G" oversubscription: 2 }
fabric { nodes_per_switch: 2 }
partitions { name: "odd" nodes { type: "n" first: 0 count: 1 } nodes { type: "n" first: 2 count: 1 } }
partitions { name: "even" nodes { type: "n" first: 1 count: 1 } nodes { type: "n" first: 3 count: 1 } }
partitions { name: "all" }
)";

Times ends(const std::string& platform, const std::string& trace, const std::vector<std::string>& settings) {
  Times times;
  for (const Entry& entry : books_of(prepared_of(platform, trace, settings)).entries)
    times.push_back(entry.ran() ? in_seconds(entry.start + entry.length) : -1);
  return times;
}

std::vector<NodeId> nodes_of_last(const std::string& platform, const std::string& trace, const std::string& placement) {
  struct Last : Observer {
    void on_start(const Attempt& attempt) override { nodes = attempt.nodes; }
    std::vector<NodeId> nodes;
  } last;
  run_replay(prepared_of(platform, trace, {"platform.scheduler.placement=" + placement}), last);
  return last.nodes;
}

double metric(const std::string& key, const std::string& trace, const std::vector<std::string>& settings) {
  const Prepared prepared = prepared_of(kTwoGpuNodes, trace, settings);
  Observer nobody;
  return Metrics(run_replay(prepared, nobody))[key].value.value();
}

}  // namespace

TEST_CASE("earliest finish beats first fit on a mixed cluster") {
  const std::string scheduler =
      "platform.scheduler.kind=" + GENERATE(as<std::string>(), "fcfs", "easy", "conservative");
  const auto under = [&](const std::string& placement) {
    return ends(kSlowAndFast, "submit,runtime,time_limit,gpus,node_type\n0,100,100,1,f\n0,100,100,1,f\n0,100,100,1,f\n",
                {scheduler, "platform.scheduler.placement=" + placement});
  };
  // Each takes 100 s on the fast card and 400 s on the slow one, so all three should queue for the fast.
  CHECK(under("FIRST_FIT") == Times{400, 100, 200});
  CHECK(under("EARLIEST_FINISH") == Times{100, 200, 300});
  CHECK(under("FASTEST") == Times{100, 400, 200});
}

TEST_CASE("earliest finish turns to the slow device once the fast one's queue is long enough") {
  std::string jobs = "submit,runtime,time_limit,gpus,node_type\n";
  for (int i = 0; i < 5; ++i) jobs += "0,100,100,1,f\n";
  CHECK(ends(kSlowAndFast, jobs, {"platform.scheduler.placement=EARLIEST_FINISH"}) == Times{100, 200, 300, 400, 400});
}

TEST_CASE("a job may name a model, take the cheapest, span unlike devices, or offer alternatives") {
  const std::string header = "job_id,submit,runtime,time_limit,gres,cores,node_type,alternative\n";
  CHECK(ends(kSlowAndFast, header + "a,0,100,100,gpu:fast:1,,f,\n", {}) == Times{100});
  CHECK(ends(kSlowAndFast, header + "a,0,100,100,gpu:1,,f,\n", {"platform.scheduler.placement=CHEAPEST"}) ==
        Times{400});
  CHECK(ends(kSlowAndFast, header + "a,0,100,100,gpu:2,,,\n", {"workload.recorded_on.base=kestrel"}) == Times{3350});
  CHECK(ends(kSlowAndFast,
             "job_id,submit,runtime,gpus,cores,memory,alternative\na,0,500,2,2,2G,\nb,1,10,1,1,1G,\nb,,70,,8,1G,yes\n",
             {}) == Times{500, 71});
}

TEST_CASE("each node placement picks its own nodes") {
  // The first job has ended, leaving node 0 idle and node 1 with one GPU and half its cores taken.
  const std::string jobs = "submit,runtime,gpus,cores\n0,5,4,8\n0,99,1,4\n10,9,1,1\n";
  CHECK(nodes_of_last(kTwoGpuNodes, jobs, "FIRST_FIT") == std::vector<NodeId>{0});
  CHECK(nodes_of_last(kTwoGpuNodes, jobs, "BEST_FIT") == std::vector<NodeId>{1});
  // Four more cores would fill node 1 and strand its three GPUs; on node 0 they starve two.
  const std::string cpu_job = "submit,runtime,gpus,cores\n0,5,4,8\n0,99,1,4\n10,9,,4\n";
  CHECK(nodes_of_last(kTwoGpuNodes, cpu_job, "BEST_FIT") == std::vector<NodeId>{1});
  CHECK(nodes_of_last(kTwoGpuNodes, cpu_job, "LEAST_FRAGMENTATION") == std::vector<NodeId>{0});
  const std::string pair = "submit,runtime,nodes,partition\n0,99,1,all\n1,9,2,all\n";
  CHECK(nodes_of_last(kTwoSwitches, pair, "FIRST_FIT") == std::vector<NodeId>{1, 2});
  CHECK(nodes_of_last(kTwoSwitches, pair, "FEWEST_SWITCHES") == std::vector<NodeId>{2, 3});
}

TEST_CASE("slices share a GPU only as far as they fit in one") {
  const auto started_at_once = [](const std::string& gres) {
    std::string jobs = "submit,runtime,cores,memory,gres\n";
    for (int i = 0; i < 20; ++i) jobs += "0,9,1,1G," + gres + "\n";
    return std::ranges::count(ends(kSlowAndFast, jobs, {}), 9);
  };
  CHECK(started_at_once("gpu:1g.10gb:1") == 14);
  CHECK(started_at_once("gpu:3g.40gb:1") == 4);
  CHECK(started_at_once("gpu:0.6") == 2);
}

TEST_CASE("accelerators behind exhausted cores or memory are stranded") {
  CHECK(metric("stranded_device_hours", "submit,runtime,gpus,cores,memory\n0,1h,1,8,1G\n0,2h,2,1,32G\n", {}) ==
        Approx(3 + 4));
  CHECK(metric("stranded_device_hours", "submit,runtime,gpus\n0,1h,1\n", {}) == 0);
}

TEST_CASE("jobs' energy and idle energy add up to what SimGrid's plug-in finds") {
  const Prepared prepared = prepared_of(
      R"(node_types { name: "n" count: 2 cpu: "epyc-9454" cores: 8 memory: "8G" idle_watts: 80 busy_watts: 400 })",
      "submit,runtime,cores\n0,100,2\n0,50,8\n20,30,4\n");
  const Run run{prepared, Purpose::kReplay, books_of(prepared)};
  const double oracle = std::stod(shell("tercel-energy-oracle").out);
  CHECK(Metrics(run)["energy_j"].value.value() == Approx(oracle));
  CHECK(power_series(run, 1)[0] * 100 == Approx(oracle));
}

TEST_CASE("energy is priced hour by hour, with the site's overhead") {
  // Idle is 240 W. The job adds 320 W from 06:30 to 07:30 on a Tuesday.
  const std::string job = "submit,runtime,cores\n2024-09-03T06:30:00,1h,8\n";
  const std::vector<std::string> site{"platform.energy.pue=1.5", "platform.energy.price_per_kwh.values=0.1,0.3",
                                      "platform.energy.kg_co2_per_kwh.values=0.4"};
  CHECK(metric("site_energy_j", job, site) == Approx(1.5 * 560 * 3600));
  CHECK(metric("energy_cost", job, site) == Approx(1.5 * 0.56 * 0.2));
  CHECK(metric("energy_cost", "submit,runtime,cores\n2024-09-03T07:00:00,1h,8\n", site) == Approx(1.5 * 0.56 * 0.3));
  CHECK(metric("carbon_kg", job, site) == Approx(1.5 * 0.56 * 0.4));
}

TEST_CASE("an idle GPU draws idle power, and recorded power stands") {
  const auto joules = [](const std::string& row) {
    const std::string file = scratch_file("t.csv", "job_id,gpu_busy_share,watts\n" + row);
    return books_of(prepared_of(kTwoGpuNodes, "submit,runtime,gpus\n0,10,1\n", {"workload.telemetry=" + file}))
        .entries[0]
        .joules;
  };
  CHECK(joules("1,0.5,") == Approx(10 * (100 + 105)));
  CHECK(joules("1,0.5,333") == Approx(3330));
}

TEST_CASE("a power cap holds jobs back, and rejects one that could never run") {
  // Over 240 W idle, a host's cores add 320 W and each GPU 190 W.
  const std::string jobs = "submit,runtime,cores,gpus\n0,10,8,\n0,10,8,\n0,10,8,2\n";
  CHECK(ends(kTwoGpuNodes, jobs, {"platform.energy.power_cap_kw=0.8"}) == Times{10, 20, -1});
}

TEST_CASE("SimGrid shares a link as worked by hand") {
  // Two jobs of 100 s, with demands of 10 or 20 GB/s on a link of 25.
  const auto ends_at = [](float first, float second) {
    Prepared prepared = prepared_of(kTwoSwitches, "submit,runtime,nodes,partition\n0,100,2,odd\n0,100,2,even\n",
                                    {"contention={ enabled: true already_in_recorded_times: false }"});
    prepared.projected.jobs.records.set(0, {.runtime = 100s, .network_share = first / 25});
    prepared.projected.jobs.records.set(1, {.runtime = 100s, .network_share = second / 25});
    const Books books = books_of(prepared);
    return Times{in_seconds(books.entries[0].length), in_seconds(books.entries[1].length)};
  };
  CHECK(ends_at(10, 10) == Times{100, 100});
  CHECK(ends_at(20, 20) == Times{160, 160});
  CHECK(ends_at(10, 20) == Times{100, 125});
}

TEST_CASE("jobs that share an uplink slow each other, and one alone is never slowed") {
  const std::vector<std::string> fresh{
      "contention={ enabled: true already_in_recorded_times: false unknown_network_share: 0.8 }"};
  const std::string header = "submit,runtime,nodes,partition\n";
  // Both run at 1 / 1.6 until the shorter ends at 80 s.
  CHECK(ends(kTwoSwitches, header + "0,100,2,odd\n0,50,2,even\n", fresh) == Times{130, 80});
  CHECK(ends(kTwoSwitches, header + "0,100,4,all\n", fresh) == Times{100});
  CHECK(ends(kTwoSwitches, header + "0,100,2,odd\n0,50,2,even\n", {}) == Times{100, 50});
}

TEST_CASE("contention that is already in the recorded times is not counted twice") {
  const std::string on = "contention={ enabled: true unknown_network_share: 0.8 }";
  const std::string jobs = "submit,runtime,nodes,partition\n0,130,2,odd\n0,80,2,even\n";
  CHECK(ends(kTwoSwitches, jobs, {on}) == Times{130, 80});
  const std::string recorded = "workload.recorded_on.base=" + scratch_file("site.textproto", kTwoSwitches);
  CHECK(ends(kTwoSwitches, jobs, {on, recorded, "platform.node_types.n.oversubscription=1"}) == Times{100, 50});
}

TEST_CASE("two Teslas contend for one PCIe link, and a third has its own") {
  const std::vector<std::string> on{
      "contention={ enabled: true already_in_recorded_times: false unknown_host_link_share: 0.8 }"};
  CHECK(ends("ncsa-ac", "submit,runtime,gpus\n0,100,1\n0,100,1\n0,100,1\n", on) == Times{160, 160, 100});
}
