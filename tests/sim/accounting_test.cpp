#include <fmt/format.h>

#include "sim/results/metrics.h"
#include "sim/results/run_findings.h"
#include "sim/results/series.h"
#include "tests/support/support.h"

using namespace tercel;
using namespace tercel::test;

namespace {

/// The job is `partition,qos,nodes,cores,gpus,memory,runtime`.
double charge(const std::string& platform, const std::string& job) {
  const Prepared prepared =
      prepared_of(platform, "submit,partition,qos,nodes,cores,gpus,memory,runtime\n0," + job, {}, Purpose::kBill);
  return run_bill(prepared).books.entries[0].charge;
}

std::string with_tariff(const std::string& tariff) {
  return fmt::format(R"(node_types {{ name: "n" count: 2000 cpu: "epyc-9554" memory: "512G"
                          accelerators {{ device: "l40s" count: 8 }} }} tariff {{ {} }})",
                     tariff);
}

}  // namespace

TEST_CASE("Kestrel charges for whole nodes, and never for more than a node") {
  CHECK(charge("kestrel", "standard,,3,3,,3G,2h") == Approx(60));
  CHECK(charge("kestrel", "bigmem,,1,1,,1500G,1h") == Approx(10));
  CHECK(charge("kestrel", "gpu-h100,,1,1,1,1000G,1h") == Approx(100));
  CHECK(charge("kestrel", "gpu-h100,,,,1,,1h") == Approx(25));
  CHECK(charge("kestrel", "debug,,,,1,,1h") == Approx(25));
}

TEST_CASE("a bill covers a job that today's limits would refuse") {
  CHECK(charge("kestrel", "short,,1,,,,100h") == Approx(1000));
  CHECK(charge("kestrel", ",,1,,,,1000h") == Approx(10000));
  CHECK(charge("kestrel", "hbw,,1,,,,1h") == Approx(10));
}

TEST_CASE("a job draws for what it holds, and the rest of the machine idles") {
  // A quarter of a host and one GPU for 100 s; then a whole node, with three GPUs unused, for 50 s.
  const Books books = books_of(prepared_of(kTwoGpuNodes, "submit,runtime,gpus,exclusive\n0,100,1,\n0,50,1,yes\n"));
  CHECK(books.entries[0].joules == Approx((100 + 200) * 100));
  CHECK(books.entries[1].joules == Approx((400 + 200 + 3 * 10) * 50));
  CHECK(books.idle_joules == Approx((60 + 30) * 100 + (80 + 40) * 50));
}

TEST_CASE("recorded power replaces the estimate") {
  const Books books =
      books_of(prepared_of("kestrel", "submit,runtime,nodes,avg_power_per_node\n0,10,2,500\n0,10,2,0\n"));
  CHECK(books.entries[0].joules == Approx(10000));
  CHECK(books.entries[1].joules == Approx(13480));
}

TEST_CASE("metrics and series follow from a schedule worked by hand") {
  // 4 processors from 0 to 100, then 2 from 100 to 105 and 1 from 100 to 200.
  const Prepared prepared =
      prepared_of("pool:4", "submit,runtime,cores,account\n0,100,4,a\n0,5,2,b\n50,100,1,b\n60,1,9,c\n");
  const Run run{prepared, Purpose::kReplay, books_of(prepared)};
  const Metrics metrics(run);
  CHECK(metrics["jobs_rejected"].value == 1);
  CHECK(metrics["mean_wait_s"].value == 50);
  CHECK(metrics["median_queued_s"].value == 50);
  CHECK(metrics["mean_bounded_slowdown"].value.value() == Approx((1 + 10.5 + 1.5) / 3));
  CHECK(metrics["utilisation"].value.value() == Approx(510.0 / 800));
  const Series machine = series_by_partition(run, 2).back();
  CHECK_THAT(machine.utilisation, Catch::Matchers::Approx(std::vector{1.0, 110.0 / 400}));
  CHECK_THAT(machine.jobs_waiting, Catch::Matchers::Approx(std::vector{1.5, 0.0}).margin(1e-12));
  CHECK(queued_histogram(run) == std::vector<double>{1, 1, 1, 0, 0, 0, 0, 0, 0});
  CHECK(groups_by_account(run).at(1).charge == Approx(110.0 / 3600));
}

TEST_CASE("utilisation says that it adds largest shares, and never passes 100%") {
  // On each of two nodes, one job has 6 of 8 cores and another 28 of 32 GiB: 0.75 + 0.875, on 7 of the cores.
  const Prepared prepared =
      prepared_of(kTwoGpuNodes, "submit,runtime,cores,memory\n0,60,6,2G\n0,60,6,2G\n0,60,1,28G\n0,60,1,28G\n");
  const Run run{prepared, Purpose::kReplay, books_of(prepared)};
  const Metrics metrics(run);
  CHECK(metrics["utilisation"].value.value() == 1);
  CHECK(metrics["utilisation"].label == "Utilisation, by largest shares");
}

TEST_CASE("new GPU nodes take the GPU rate, and a rate added to a base overrides its own") {
  CHECK(
      charge(R"(base: "kestrel" node_types { name: "new" like: "gpu" count: 2 accelerators { device: "b200" count: 4 } }
                  partitions { name: "new" nodes { type: "new" } })",
             "new,,1,,4,,1h") == Approx(100));
  CHECK(
      charge(
          R"(base: "kestrel" tariff { rates { price: 80 when { partitions: "gpu-h100s" } sum { resource: "nodes" } name: "s" } })",
          "gpu-h100s,,1,,4,,1h") == Approx(80));
  CHECK_THROWS_WITH(platform_of(R"(base: "kestrel" tariff { rates { name: "all" sum { resource: "cpu" } } })"),
                    Contains("would hide"));
}

TEST_CASE("only an exclusive job pays for less than the memory of its whole nodes") {
  const std::string by_gibibyte = with_tariff(R"(rates { sum { resource: "memory" per: 1024 } })");
  CHECK(charge(by_gibibyte, ",,1,,,1G,1h") == Approx(512));
  CHECK(
      books_of(prepared_of(by_gibibyte, "submit,runtime,cores,memory,exclusive\n0,1h,1,2G,yes\n")).entries[0].charge ==
      Approx(2));
}

TEST_CASE("an SWF job is billed for the processors that it was given") {
  const Prepared prepared = prepared_of("pool:16", "1 0 50 3600 8 -1 -1 4 7200\n", {}, Purpose::kBill);
  CHECK(run_bill(prepared).books.entries[0].charge == Approx(8));
}

TEST_CASE("notes warn of inputs that were probably not meant") {
  const auto notes = [](const std::string& platform, const std::string& job) {
    const Prepared prepared = prepared_of(platform, "submit,runtime,time_limit,nodes,cores\n" + job);
    const Run run{prepared, Purpose::kReplay, books_of(prepared)};
    return said_by(findings_on(run, WorkAccount(run)));
  };
  CHECK_THAT(notes("kestrel", "0,7200,120,1,"), Contains("not minutes"));
  CHECK_THAT(notes("kestrel", "0,60,60,1,128"), Contains("asked for no accelerator"));
  CHECK_THAT(notes("kestrel", "0,60,365d,1,"), Contains("partition \"long\""));
  CHECK_THAT(notes(R"(base: "kestrel" node_types { name: "new" like: "cpu" count: 3 })", "0,60,60,1,"),
             Contains("3 nodes outside every partition"));
}
