#include <fmt/format.h>

#include "base/text.h"
#include "tests/support/support.h"

using namespace tercel;
using namespace tercel::test;

namespace {

/// A charge that a centre publishes, or that follows from its published rule.
struct Example {
  const char* site;
  /// A built-in platform, or the text of a tariff.
  std::string tariff;
  /// `partition,qos,nodes,cores,gpus,memory,runtime,licences,watts_per_node`, of which the last may be left out.
  std::string job;
  double charge;
};

/// Nodes of 128 cores and 8 GPUs, which the partition "whole" does not share.
std::string platform_with(const std::string& tariff) {
  if (tariff == "kestrel") return tariff;
  return fmt::format(
      R"(node_types {{ name: "n" count: 1100 cpu: "epyc-9554" memory: "512G" accelerators {{ device: "l40s" count: 8 }} }}
    partitions {{ name: "shared" }} partitions {{ name: "whole" sharing: WHOLE_NODES }}
    qos {{ name: "normal" }} qos {{ name: "other" }} tariff {{ {} }})",
      tariff);
}

std::string term(const char* list, const char* resource, double weight = 1, double per = 1, bool rounds_up = false) {
  return fmt::format(R"( {} {{ resource: "{}" weight: {} per: {} round_up: {} }})", list, resource, weight, per,
                     rounds_up);
}

std::string by(const char* resource, double price, const std::string& more = "") {
  return fmt::format("rates {{ price: {} {} {} }}", price, term("sum", resource), more);
}

std::string other_qos(double factor) {
  return fmt::format(R"( multipliers {{ when {{ qos: "other" }} factor: {} }})", factor);
}

std::string slurm(const char* node_terms, const char* gres_terms) {
  return "rates { truncate: true" + term(node_terms, "cpu") + term(node_terms, "mem", 0.25, 1024) +
         term(gres_terms, "gres/gpu", 2) + term("sum", "license/a", 1.5) + "}";
}

std::string fasrc(double core, double gibibyte, double gpu) {
  return "rates {" + term("sum", "cpu", core) + term("sum", "mem", gibibyte, 1024) + term("sum", "gpu", gpu) + "}";
}

/// The largest of a job's GPUs, cores and GiB, each in slices of that size.
std::string slices(double price, double cores, double gibibytes, bool rounds_up) {
  return fmt::format("rates {{ price: {} {} {} {} }}", price, term("largest", "gpu"),
                     term("largest", "cores", 1, cores, rounds_up),
                     term("largest", "memory", 1, 1024 * gibibytes, rounds_up));
}

std::vector<Example> examples() {
  const std::string cori = by("nodes", 90) + other_qos(2) + " multipliers { when { min_nodes: 1024 } factor: 0.6 }";
  const std::string quarter_hour = R"(min_time: "15m")";
  const std::string summed = slurm("sum", "sum");
  const std::string most = slurm("largest", "largest");
  return {
      {"Kestrel", "kestrel", "shared,,1,26,,123032M,1h", 5},
      {"Kestrel", "kestrel", "gpu-h100,,1,32,2,270000M,1h", 75},
      {"Kestrel", "kestrel", "gpu-h100,high,2,256,8,,3h", 1200},
      {"Kestrel", "kestrel", "gpu-h100,standby,2,256,8,,3h", 0},
      {"Kestrel, 20 CPU node-hours done 10 times as fast", "kestrel", "gpu-h100,,1,128,4,,2h", 200},
      {"Slurm", summed, ",,1,1,,8G,1h", 3},
      {"Slurm", summed, ",,1,1,,8G,1h,a", 4},
      {"Slurm", summed, ",,1,1,,10G,1h,a", 5},
      {"Slurm MAX_TRES", most, ",,1,1,,8G,1h", 2},
      {"Slurm MAX_TRES", most, ",,1,1,1,8G,1h,a:2", 5},
      {"Slurm MAX_TRES_GRES", slurm("largest", "sum"), ",,1,1,1,8G,1h", 4},
      {"Slurm, a weight for each MiB", "rates { truncate: true" + term("sum", "mem", 0.25) + "}", ",,1,1,,8G,1h", 2048},
      {"Slurm, a small weight", "rates { truncate: true" + term("largest", "cpu", 0.0961538) + "}", ",,1,8,,1G,1h", 0},
      {"FASRC", fasrc(1.15, 0.07, 209.1), ",,1,8,1,64G,1h", 222.78},
      {"FASRC", fasrc(0.5, 0.125, 104.6), ",,1,8,1,64G,1h", 116.6},
      {"Cori", cori, ",,10,,,,5h", 4500},
      {"Cori", cori, ",other,10,,,,5h", 9000},
      {"Cori", cori, ",,1024,,,,1h", 55296},
      {"Cori", cori, ",,1023,,,,1h", 92070},
      {"Stampede3", by("nodes", 2, quarter_hour), ",,4,,,,5m", 2},
      {"Stampede3", by("nodes", 4, quarter_hour), ",,2,,,,3h", 24},
      {"Vista", by("nodes", 1, quarter_hour), ",,4,,,,5m", 1},
      {"Delta", by("cores", 1), "whole,,1,1,,,1h", 128},
      {"Delta", slices(1, 16, 62.5, false), ",,1,64,4,250G,1h", 4},
      {"Delta", slices(1, 16, 62.5, false), ",,1,32,1,50G,1h", 2},
      {"Delta", slices(0.25, 16, 62.5, false), ",,1,64,4,200G,10h", 10},
      {"Bridges", by("cores", 1), ",,1,2,,1G,30m", 1},
      {"Bridges", by("gpu", 1), ",,2,,8,,1h", 8},
      {"Bridges-2", by("gpu", 2), ",,1,,4,,3h", 24},
      {"LUMI", by("cores", 1), "whole,,16,16,,,12h", 24576},
      {"LUMI", slices(1, 1, 2, true), ",,1,4,,4G,24h", 96},
      {"LUMI", slices(1, 1, 2, true), ",,1,4,,32G,24h", 384},
      {"LUMI, whose GPU is two dies", by("gpu", 0.5), "whole,,4,4,,,24h", 384},
      {"LUMI", slices(0.5, 8, 64, true), ",,1,2,2,1G,24h", 24},
      {"LUMI", slices(0.5, 8, 64, true), ",,1,1,1,128G,24h", 24},
      {"LUMI", slices(0.5, 8, 64, true), ",,1,9,1,32G,10h", 10},
      {"Snellius", by("cores", 1, "min_units: 16"), ",,1,1,,1G,1h", 16},
      {"Snellius", by("cores", 1.5, "min_units: 16"), ",,1,128,,1G,2h", 384},
      {"Snellius", slices(128, 18, 120, true), ",,1,18,1,120G,1h", 128},
      {"Snellius", slices(192, 16, 180, true), ",,1,1,1,360G,1h", 384},
      {"ARCHER2", by("nodes", 1), ",,64,,,,870", 15.467},
      {"ARCHER2, a booking as one job with a least time", by("nodes", 1.5, R"(min_time: "24h")"), ",,10,,,,5h", 360},
      {"ARCHER2", by("nodes", 1) + other_qos(0), ",other,64,,,,2h", 0},
      {"ARCHER2, in kWh", "rates { per_kwh: 1 } multipliers { factor: 1.15 } multipliers { factor: 1.1 }",
       ",,1,,,,10h,,774", 9.791},
      {"ARCHER2, in kg CO2", by("nodes", 0.014), ",,1,,,,847.795h", 11.869},
      {"Anvil", by("cores", 1), "whole,,1,1,,,1h", 128},
      {"Anvil", slices(1, 1, 4, false), ",,1,4,,128G,2h", 64},
      {"Anvil", by("cores", 4), ",,1,128,,1G,1h", 512},
      {"Anvil", slices(1, 32, 120, false), ",,1,2,2,100G,3h", 6},
      {"NHR@ZIB", by("nodes", 192), ",,10,,,,3h", 5760},
      {"NHR@ZIB", "rates { price: 144" + term("sum", "cores", 1, 96) + "}", ",,1,48,,1G,3h", 216},
      {"Luxembourg", slices(1.25, 7, 192, true), ",,1,8,1,1G,1h", 2.5},
      {"Kennesaw State",
       R"(rates { largest { resource: "cores" weight: 0.03 group: "compute" } largest { resource: "gpu" weight: 0.12 group: "compute" })" +
           term("largest", "memory", 0.004, 1024) + "}",
       ",,1,4,2,480G,1h", 1.92},
      {"NASA NCCS", by("nodes", 4.08), ",,10,,,,2h", 81.6},
      {"Half by energy, and half by 1 kW of rated power", by("nodes", 0.5, "per_kwh: 0.5"), ",,1,,,,2h,,600", 1.6},
  };
}

double charge_of(const Example& example) {
  const std::string blanks(8 - std::ranges::count(example.job, ','), ',');
  const Prepared prepared = prepared_of(
      platform_with(example.tariff),
      "submit,partition,qos,nodes,cores,gpus,memory,runtime,licences,watts_per_node\n0," + example.job + blanks, {},
      Purpose::kBill);
  const Entry entry = run_bill(prepared).books.entries[0];
  REQUIRE(entry.ran());
  return entry.charge;
}

}  // namespace

TEST_CASE("the one tariff rule gives other centres' charges") {
  for (const Example& example : examples()) {
    INFO(example.site << ": " << example.job);
    CHECK(charge_of(example) == Approx(example.charge).margin(0.0005).epsilon(1e-9));
  }
}

TEST_CASE("those are all the collected examples but the last, which derives a price from costs") {
  const auto path = public_data("facts/charging_examples.csv");
  if (!path) return;
  std::vector<double> collected;
  for (const CsvRow& row : rows_of(*path)) collected.push_back(parse_number(row.at("expected_charge")));
  collected.pop_back();
  std::vector<double> tested;
  for (const Example& example : examples()) tested.push_back(example.charge);
  CHECK(tested == collected);
}

TEST_CASE("terms of one group are added before they are compared") {
  Example kennesaw = examples()[52];
  kennesaw.job = ",,1,4,2,1G,1h";
  CHECK(charge_of(kennesaw) == Approx(4 * 0.03 + 2 * 0.12));
}
