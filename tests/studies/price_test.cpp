#include "sim/studies/price/price.h"

#include <fmt/format.h>

#include "tests/support/slurm_site.h"
#include "tests/support/study.h"

using namespace tercel;
using namespace tercel::test;

namespace {

/// Unknown work runs four times as fast on a "fast" GPU. An hour of one costs twice a "slow" one's.
const std::string kSite = R"(
  devices { name: "slow" kind: "gpu" fp32_tflops: 1 memory_gib: 16 bandwidth_gb_s: 100 idle_watts: 0 }
  devices { name: "fast" kind: "gpu" fp32_tflops: 1 memory_gib: 8 bandwidth_gb_s: 400 idle_watts: 0 }
  node_types { name: "slow" count: 2 cpu: "xeon-8470" cores: 4 memory: "8G" idle_watts: 100 busy_watts: 100
               accelerators { device: "slow" busy_watts: 100 } }
  node_types { name: "fast" like: "slow" count: 1 accelerators { device: "fast" busy_watts: 500 } }
  qos { name: "normal" } qos { name: "standby" }
  tariff { rates { name: "slow" sum { resource: "gpu" } }
           rates { name: "fast" when { node_types: "fast" } price: 2 sum { resource: "gpu" } }
           multipliers { when { qos: "standby" } factor: 0 } } )";
const std::string kSides = R"(priced { node_types: "fast" per: DEVICE } reference { node_types: "slow" per: DEVICE } )";

/// Where each job ran, by the first letter of its partition.
std::string places(const std::string& trace, const std::string& response, double price) {
  const Prepared prepared = prepared_of(kSite, trace,
                                        {fmt::format("projection.response={{ {} share: 1 {} }}", kSides, response),
                                         fmt::format("platform.tariff.rates.fast.price={}", price)});
  std::string letters;
  for (const Entry& entry : books_of(prepared).entries)
    letters += prepared.platform.node_types[entry.held->node_type].name[0];
  return letters;
}

/// Every ten hours a job of two hours on each kind, by one of four users.
std::string steady_jobs() {
  std::string trace = "submit,runtime,gpus,partition,user,account\n";
  for (int i = 0; i <= 100; ++i)
    trace += fmt::format("{0},7200,1,slow,u{1},a{1}\n{0},7200,1,fast,u{1},a{1}\n", 36000 * i, i % 4);
  return trace;
}

const std::string kBusyKestrel = R"(replicates: 2 scenario {
  platform { base: "kestrel" budgets { name: "allocation" of_use: 0.7 then_qos: "standby" }
             node_types { name: "gpu" count: 41 } }
  workload { jobs: 2500 profile { base: "kestrel" jobs_per_day: 1000 classes { name: "short-task" share: 0 }
    classes { name: "long-task" share: 0 } classes { name: "erf" share: 300 } classes { name: "gpu" runtime { median: 40000 } } } } } )";

}  // namespace

TEST_CASE("a user who minimises the charge moves exactly when the speed-up exceeds the ratio") {
  const std::string trace = "submit,runtime,gpus,partition\n0,4000,1,slow\n9000,1000,1,fast\n";
  CHECK(places(trace, "", 3.999) == "ff");
  CHECK(places(trace, "", 4) == "sf");
  CHECK(places(trace, "", 4.001) == "ss");
  CHECK(places(trace, "rule: STAY_PUT", 1) == "sf");
}

TEST_CASE("users who weigh time go where the queue lets them finish sooner") {
  // Each takes 400 s on the one fast node and 1,600 s on a slow one, so the fourth gains nothing by waiting for it.
  std::string trace = "submit,runtime,time_limit,gpus,partition\n";
  for (int i = 0; i < 5; ++i) trace += "0,1600,1600,1,slow\n";
  CHECK(places(trace, "rule: SOONEST_FINISH", 100).substr(0, 4) == "fffs");
  // At a price of 9 the charge there is 2.25 times as much, which only a quarter of the time repays.
  CHECK(places(trace, "rule: BLEND time_weight: 0.5", 9).substr(0, 2) == "fs");
}

TEST_CASE("only ported codes move, and only where they fit") {
  const Prepared prepared =
      prepared_of("kestrel",
                  "submit,runtime,nodes,app,size,state\n0,9000,1,erf,2e7,\n0,9000,1,,,\n0,9000,1,erf,2e7,TIMEOUT\n0,"
                  "9000,1,erf,1e8,\n",
                  {R"(projection.response={ priced { node_types: "gpu" } reference { node_types: "cpu" } share: 1 })",
                   "platform.tariff.rates.gpu.price=1"});
  std::vector<double> gpus;
  for (const Entry& entry : books_of(prepared).entries) gpus.push_back(entry.held->gpus);
  // At 1,500 bytes a cell, 1e8 cells need two GPUs of 80 GiB.
  CHECK(gpus == std::vector<double>{1, 0, 0, 2});
}

TEST_CASE("the four ratios of a steady site are those worked by hand") {
  OpenStudy open(
      kWholeTrace + R"(price { response { share: 0 priced { node_types: "fast" per: DEVICE annual_cost_usd: 8760 }
                   reference { node_types: "slow" per: DEVICE annual_cost_usd: 1752 } } })",
      site_and_jobs(kSite, steady_jobs()));
  const PriceStudy price = run_price(open.study, open.runner);
  CHECK(price.today == 2);
  CHECK(price.ratios()[config::Price::EQUAL_WORK].value == Approx(4));
  CHECK(price.recommended == 4);
  // Each kind is billed for a fifth of the year, or 1,752 hours.
  CHECK(price.ratios()[config::Price::COST_RECOVERY].value == Approx(5));
  CHECK(price.rates[0] == Approx(5));
  CHECK(price.rates[1] == Approx(1));
  // In ten hours the fast node draws 1 + 1 kWh, and the two slow ones 2 + 0.2.
  CHECK(price.ratios()[config::Price::ENERGY].value == Approx(2 / 2.2));
  CHECK_FALSE(price.ratios()[config::Price::BALANCED_QUEUES].exists());
  CHECK(price.ratios()[config::Price::BALANCED_QUEUES].flag.value().code == Finding::Code::kQueuesNeverBalance);
  // 26 jobs of each kind, for two hours.
  CHECK(price.accounts.at("a0")[kCharge].baseline.mean() == Approx(52 * 3));
  CHECK(price.accounts.at("a0")[kCharge].own.mean() == Approx(52 * 5));
}

TEST_CASE("the queues balance where enough users have left the dearer resource") {
  // One fast node is overloaded until the price passes 4, when all of its users leave for the slow ones.
  std::string trace = "submit,runtime,gpus,partition\n";
  for (int i = 0; i < 40; ++i) trace += fmt::format("{},1200,1,fast\n", 1000 * i);
  OpenStudy open(
      kWholeTrace + "price { goal: BALANCED_QUEUES ratios: [3.9, 4.1, 8] response { share: 1 " + kSides + "} }",
      site_and_jobs(kSite, trace));
  const Ratio balanced = run_price(open.study, open.runner).ratios()[config::Price::BALANCED_QUEUES];
  CHECK_FALSE(balanced.flag);
  CHECK(balanced.value == Approx(4).margin(0.1));
}

TEST_CASE("with the three routes off, the schedule is the same at every price and the bill is linear in it") {
  OpenStudy open(kBusyKestrel +
                 "price { ratios: [5, 40] shares: 0.5 response { share: 0.5 } routes { fair_share: false budgets: "
                 "false choices: false } }");
  const PriceStudy price = run_price(open.study, open.runner);
  const auto starts_at = [&](double ratio) {
    return starts_of(books_of(open.runner.prepared(open.runner.variants()[price.at(ratio).id], 1)));
  };
  REQUIRE(price.at(10)["mean_wait_s"].own.mean() > 100);
  REQUIRE(price.at(10)["budgets_run_out"].own.mean() > 0);
  CHECK(starts_at(5) == starts_at(10));
  CHECK(starts_at(40) == starts_at(10));
  const auto rise = [&](double ratio) { return price.at(ratio)["total_charge"].change.mean(); };
  CHECK(rise(40) > 0);
  CHECK(rise(40) == Approx(-6 * rise(5)).epsilon(1e-9));
}

TEST_CASE("each route alone moves the schedule, and the cost-recovery price recovers the cost within 1%") {
  OpenStudy open(
      kBusyKestrel +
      "price { goal: COST_RECOVERY ratios: [5, 20, 60] shares: 0.5 response { share: 0.5 priced { node_types: ['gpu', "
      "'gpu-768gb', 'gpu-1500gb'] annual_cost_usd: 14e6 }"
      "reference { node_types: ['cpu', 'cpu-hbw', 'cpu-hbw-1tb', 'cpu-1tb', 'cpu-2tb'] annual_cost_usd: 4e6 } } }");
  const PriceStudy price = run_price(open.study, open.runner);
  for (const PriceStudy::Route& route : price.routes) {
    INFO(route.name);
    CHECK((route.effect.value()["mean_wait_s"].change.mean() == 0) == (route.name == "none"));
  }

  // The jobs of the recommended replays, billed anew in money.
  const Variant& variant = open.runner.variants()[price.at(price.recommended).id];
  double money = 0;
  double years = 0;
  for (const int replicate : {0, 1}) {
    const Prepared prepared = open.runner.prepared(variant, replicate);
    for (const Entry& entry : books_of(prepared).entries) {
      if (entry.held->gpus > 0)
        money += entry.charge * prepared.window->share_of(entry.start, entry.length) * price.rates[1] / 10;
    }
    years += in_hours(prepared.window->length()) / 8760;
  }
  CHECK(price.at(price.recommended)["jobs_moved"].change.mean() < 0);
  CHECK(money / years == Approx(14e6).epsilon(0.01));
}

TEST_CASE("a budget's date is when its account has spent it") {
  // a0 spends 3 an hour for two hours in every forty, or 5 at the new price. So 19 last until 120.33 h, or 41.8 h.
  OpenStudy open(kWholeTrace + "price { response { share: 0 " + kSides + "} }",
                 site_and_jobs(kSite + R"(budgets { name: "b" amount: 19 then_qos: "standby" })", steady_jobs()));
  const Compared ran_out = run_price(open.study, open.runner).accounts.at("a0")[kExhausted];
  CHECK(ran_out.baseline.mean() / 3600 == Approx(120 + 1.0 / 3));
  CHECK(ran_out.own.mean() / 3600 == Approx(41.8));
}

TEST_CASE("tariffs charge for off-peak hours, energy and carbon") {
  const auto charge = [](const std::string& tariff) {
    return books_of(prepared_of(kSite + R"(energy { pue: 1.5 kg_co2_per_kwh { values: [0.2, 0.4] } })",
                                "submit,runtime,gpus,partition\n0,5400,1,slow\n", {tariff}))
        .entries[0]
        .charge;
  };
  // An hour at the full rate and half an hour at half; 200 W throughout.
  CHECK(charge("platform.tariff.multipliers={ name: 'night' by_time { values: [1, 0.5] } }") == Approx(1.25));
  CHECK(charge("platform.tariff.rates.slow.per_kwh=10") == Approx(1.5 + 3));
  CHECK(charge("platform.tariff.rates.slow.per_kg_co2=10") == Approx(1.5 + 10 * 1.5 * (0.2 * 0.2 + 0.1 * 0.4)));
}

TEST_CASE("whole tariffs are compared at equal revenue") {
  OpenStudy open(kWholeTrace + "price { response { share: 0 " + kSides +
                     R"(} tariffs { name: "energy" replaces_rates: true tariff { rates { per_kwh: 1 } } } })",
                 site_and_jobs(kSite, steady_jobs()));
  const PriceStudy::Candidate energy = run_price(open.study, open.runner).candidates.at(0);
  // A pair of jobs paid 6, and draws 0.4 + 1.2 kWh.
  CHECK(energy.scale == Approx(6 / 1.6));
  CHECK(energy.comparison["total_charge"].change.mean() == Approx(0).margin(1e-6));
}

TEST_CASE("one kind of accelerator is priced against another in the same nodes") {
  OpenStudy open(
      kWholeTrace + R"(price { ratios: 1 response {
      priced { node_types: "tesla" per: DEVICE kind: "fpga" } reference { node_types: "tesla" per: DEVICE kind: "gpu" } } })",
      site_and_jobs("ncsa-ac", "submit,runtime,gres,account\n0,3600,fpga:1,f\n0,3600,gpu:1,g\n9000,1,gpu:1,x\n"));
  const PriceStudy price = run_price(open.study, open.runner);
  // By its largest share, an FPGA pays for a node and a GPU for a quarter.
  CHECK(price.today == 4);
  CHECK(compare_accounts(open.runner, price.at(1).id).at("f")[kCharge].own.mean() == Approx(0.25));
  CHECK(compare_accounts(open.runner, price.at(1).id).at("g")[kCharge].own.mean() == Approx(0.25));
  CHECK(price.goal == config::Price::COST_RECOVERY);
}

TEST_CASE("hardware that the site lacks can be priced") {
  OpenStudy open(
      kWholeTrace +
          R"(price { ratios: 1 response { share: 1 priced { node_types: "new" per: DEVICE } reference { node_types: "h100" per: DEVICE } }
      add { scenario { platform { node_types { name: "new" like: "h100" count: 2 accelerators { device: "b200" count: 4 } }
        partitions { name: "new" nodes { type: "new" } }
        tariff { rates { name: "new" when { node_types: "new" } sum { resource: "gpu" weight: 1000 } } } } } } })",
      site_and_jobs("kempner", "submit,runtime,gpus,partition\n0,3600,1,kempner_h100\n9000,3600,1,kempner_h100\n"));
  const PriceStudy price = run_price(open.study, open.runner);
  CHECK(price.ratios()[config::Price::EQUAL_WORK].value == Approx(8000 / 3350.0).epsilon(1e-4));
  CHECK(price.at(1)["jobs_moved"].own.mean() == 2);
}

TEST_CASE("the printed slurm.conf lines, imported again, give the study's bills") {
  const std::string flags = GENERATE("", "PriorityFlags=MAX_TRES\n", "PriorityFlags=MAX_TRES_GRES\n");
  const std::string nodes =
      "GresTypes=gpu\nAccountingStorageTRES=gres/gpu\nSelectType=select/cons_tres\nNodeName=c[1-4] CPUs=16 "
      "RealMemory=64000\n"
      "NodeName=g[1-2] CPUs=16 RealMemory=64000 Gres=gpu:h100:4\n";
  const std::map<std::string, std::string> members{{"cpu", "c[1-4]"}, {"gpu", "g[1-2]"}, {"all", "ALL"}};
  std::string conf = flags + nodes;
  for (const auto& [name, hosts] : members)
    conf += fmt::format("PartitionName={} Nodes={} TRESBillingWeights=\"CPU=0.7,Mem=0.25G{}\"\n", name, hosts,
                        name == "cpu" ? "" : ",GRES/gpu=9");
  std::string trace = "submit,runtime,cores,gpus,memory,partition\n";
  for (int i = 0; i < 60; ++i)
    trace += fmt::format("{},{},{},{},{}G,{}\n", 500 * i, 100 + 7 * i, 1 + i % 13, i % 2 * (1 + i % 3), 1 + i % 17,
                         i % 5 == 0   ? "all"
                         : i % 2 == 0 ? "cpu"
                                      : "gpu");
  OpenStudy open(kWholeTrace +
                     "price { goal: ENERGY response { priced { node_types: 'g-h100' partitions: 'gpu' } reference { "
                     "node_types: 'c' partitions: 'cpu' } } }",
                 {.platform = scratch_file("slurm.conf", conf), .traces = {scratch_file("trace.csv", trace)}});
  const PriceStudy price = run_price(open.study, open.runner);
  REQUIRE(std::abs(price.recommended / price.today - 1) > 0.05);

  std::string deployed = flags + nodes;
  for (const std::string& line : price.lines.lines)
    deployed += line + (line.starts_with("Partition") ? " Nodes=" + members.at(line.substr(14, 3)) : "") + "\n";
  const Books again = SlurmSite{deployed}.books(trace);
  const Books studied = books_of(open.runner.prepared(open.runner.variants()[price.at(price.recommended).id]));
  for (size_t job = 0; job < again.entries.size(); ++job)
    CHECK(again.entries[job].charge == studied.entries[job].charge);
  CHECK(price.lines.error == 0);
  // The site's own flags and tracking serve.
  CHECK(price.lines.lines.size() == members.size());
}

TEST_CASE("Kestrel's lines bill whole nodes exactly, and warn that a small job would be billed zero") {
  const std::string trace =
      "submit,runtime,nodes,cores,gpus,partition\n0,3600,2,,,standard\n1,3600,,8,,shared\n2,3600,,,4,gpu-h100\n9000,1,"
      "1,,,short\n";
  OpenStudy open(kWholeTrace + "price { goal: ENERGY }", site_and_jobs("kestrel", trace));
  const PriceStudy price = run_price(open.study, open.runner);
  CHECK(price.lines.lines[0] == "PriorityFlags=MAX_TRES");
  CHECK(price.lines.lines[1] == "AccountingStorageTRES=gres/gpu");
  // 10 AU for 104 cores, and no more for the 2,000 GiB of a large node. Eight cores come to 0.77.
  CHECK(price.lines.lines[6] == R"(PartitionName=bigmem TRESBillingWeights="CPU=0.0961539,Mem=0.005G")");
  // Some GPU nodes have four times the memory that the tariff counts as a whole node.
  CHECK(price.lines.inexact_partitions.at(0).first == "gpu-h100");
  CHECK(price.lines.inexact_partitions.at(0).second == Approx(4).epsilon(1e-4));
  CHECK(price.lines.zero_jobs == 1);
  CHECK(price.finer_lines.value().zero_jobs == 0);
  CHECK(price.finer_lines->error < 1e-4);
}

TEST_CASE("at the equal-work ratio the same work costs the same, under a tariff that sums") {
  const std::string conf =
      "GresTypes=gpu\nSelectType=select/cons_tres\nNodeName=c[1-4] CPUs=32 RealMemory=131072\nNodeName=g[1-2] CPUs=32 "
      "RealMemory=131072 Gres=gpu:a100:4\n"
      "PartitionName=cpu Nodes=c[1-4] TRESBillingWeights=CPU=100\nPartitionName=gpu Nodes=g[1-2] "
      "TRESBillingWeights=CPU=100,GRES/gpu=1600\n";
  const ScenarioSources site{
      .platform = scratch_file("slurm.conf", conf),
      .traces = {scratch_file(
          "t.csv",
          "submit,runtime,cores,gpus,partition,app\n0,3600,32,1,gpu,amr-wind\n9000,3600,32,1,gpu,amr-wind\n")}};
  OpenStudy first(kWholeTrace + "price { response { share: 0 } }", site);
  const double equal = run_price(first.study, first.runner).ratios()[config::Price::EQUAL_WORK].value;
  OpenStudy open(
      kWholeTrace + fmt::format("price {{ response {{ share: 1 }} ratios: [{}, {}] }}", 0.99 * equal, 1.01 * equal),
      site);
  const PriceStudy price = run_price(open.study, open.runner);
  CHECK(price.at(0.99 * equal)["jobs_moved"].own.mean() == 0);
  CHECK(price.at(1.01 * equal)["jobs_moved"].own.mean() == 2);
  CHECK(price.at(price.today)["priced_utilisation"].own.mean() <= 1);
}

TEST_CASE(
    "a price that Slurm's weights cannot reach where the jobs run is refused, and one that ignores GPUs gains a weight "
    "for them") {
  const std::string conf =
      "GresTypes=gpu\nSelectType=select/cons_tres\nNodeName=c[1-4] CPUs=32 RealMemory=131072\nNodeName=g[1-2] CPUs=32 "
      "RealMemory=131072 Gres=gpu:a100:4 Weight=9\n"
      "PartitionName=all Nodes=ALL Default=YES\nPartitionName=unused Nodes=g[1-2]\n";
  OpenStudy open(
      kWholeTrace + "price { goal: ENERGY ratios: [0.5, 3] }",
      {.platform = scratch_file("slurm.conf", conf),
       .traces = {scratch_file("t.csv", "submit,runtime,cores,gpus\n0,3600,32,4\n0,3600,32,0\n4000,1,1,0\n")}});
  const PriceStudy price = run_price(open.study, open.runner);
  REQUIRE(open.executor.warnings.size() == 1);
  CHECK_THAT(open.executor.warnings[0], Contains("by 1 but not by 0.5"));
  CHECK(price.at(3)["total_charge"].change.mean() == Approx(2 * 32));
  CHECK_THAT(price.lines.lines.at(1), Contains("CPU=1,GRES/gpu="));
}

TEST_CASE("what an account's held jobs would have cost is counted beside its charge") {
  OpenStudy open(kWholeTrace + "price { response { share: 0 " + kSides + "} }",
                 site_and_jobs(kSite + R"(budgets { name: "b" of_use: 1.1 })", steady_jobs()));
  const GroupComparison account = run_price(open.study, open.runner).accounts.at("a0");
  CHECK(account[kUnrun].own.mean() > 10);
  CHECK(account[kCharge].own.mean() + account[kUnrunCharge].own.mean() == Approx(52 * 5));
}

TEST_CASE("a node's price has no memory in it where Slurm allocates none") {
  const ScenarioSources site{
      .platform = scratch_file("slurm.conf",
                               "SelectTypeParameters=CR_Core\nNodeName=c CPUs=64 RealMemory=256000\n"
                               "NodeName=g CPUs=64 RealMemory=512000 Gres=gpu:a100:4\nPartitionName=cpu Nodes=c\n"
                               "PartitionName=gpu Nodes=g TRESBillingWeights=CPU=1,Mem=0.25G,GRES/gpu=16\n"),
      .traces = {scratch_file("t.csv", "submit,runtime,cores,gpus,partition\n0,60,8,1,gpu\n90,60,8,,cpu\n")}};
  OpenStudy open(kWholeTrace + R"(price { response { share: 0 priced { node_types: "g-a100" per: NODE }
                                                     reference { node_types: "c" per: NODE } } })",
                 site);
  CHECK(run_price(open.study, open.runner).today == (64 + 4 * 16) / 64.0);
}
