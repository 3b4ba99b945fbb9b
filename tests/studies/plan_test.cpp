#include "tests/studies/bought.h"

using namespace tercel;
using namespace tercel::test;

namespace {

std::string free_for(int years, double discount = 0, double price_per_kwh = 0) {
  return fmt::format(
      "vary_demand: false costs {{ life_years: {} discount_rate: {} price_per_kwh: {} pue: 1 maintenance_share: 0 "
      "space_per_rack_year: 0 staff_per_node_year: 0 }} ",
      years, discount, price_per_kwh);
}

std::string old_nodes(int count, const std::string& more = "price_usd: 1000") {
  return fmt::format(R"(nodes {{ like: "old" count: {} {} }} )", count, more);
}

std::string plan_of(const std::string& name, const std::vector<std::string>& steps) {
  return fmt::format(R"(offers {{ name: "{}" steps {{ {} }} }} )", name, fmt::join(steps, " } steps { "));
}

/// Six one-hour jobs arrive together every six hours. On two nodes they wait 0, 0, 1, 1, 2 and 2 hours.
std::string six_at_once() {
  std::string trace = "submit,runtime,gpus,user\n";
  for (int i = 0; i < 6 * 201; ++i) trace += fmt::format("{},3600,1,ann\n", i / 6 * 6 * 3600);
  return trace;
}

const std::string kPlain = "growth: 0 growth_margin: 0 confirmed_flips: 0 ";

}  // namespace

TEST_CASE("a later step is paid for when it comes, works from then on, and has life left at the end") {
  const Bought bought(kPlain + plan_of("x", {old_nodes(2), "year: 3 " + old_nodes(2, "price_usd: 800")}), demand_for(8),
                      free_for(4, 0.1));
  const Standing& plan = bought["x"].standing;
  CHECK(plan.added_work == Approx((2 * 4 + 2 * 2) * kNodeYear).epsilon(0.01));
  CHECK(plan.value.capital == 3600);
  CHECK(plan.lifetime_cost == Approx(2000 + 1600 / 1.21 - 800 / 1.4641));
  CHECK(plan.years[1].owned_nodes == 4);
  CHECK(plan.years[2].capital == 1600);
  CHECK(plan.years[2].work == Approx(6 * kNodeYear).epsilon(0.01));
}

TEST_CASE("dates count from the earliest, by months") {
  const Bought bought(kPlain + plan_of("soon", {R"(date: "2027-01-01" )" + old_nodes(2)}) +
                          plan_of("late", {R"(date: "2027-10-01" )" + old_nodes(2)}),
                      demand_for(8), free_for(2));
  CHECK(bought["soon"].standing.added_work == Approx(4 * kNodeYear).epsilon(0.01));
  CHECK(bought["late"].standing.added_work == Approx(2.5 * kNodeYear).epsilon(0.01));
  CHECK_THROWS_WITH(Bought(plan_of("x", {"year: 3 " + old_nodes(2)}), demand_for(8), free_for(2)),
                    Contains("outside the service life"));
}

TEST_CASE("nodes that retire stop working and drawing power, and the limit on power holds in every year") {
  const std::string plan = plan_of("x", {old_nodes(2), R"(year: 2 retires: "old")"});
  const Bought bought(kPlain + plan, demand_for(8), free_for(2, 0, 0.1));
  // A busy node draws 300 W, and is rated at 400 W.
  CHECK(bought["x"].standing.years[0].running_cost == Approx(4 * 0.3 * 876).epsilon(0.01));
  CHECK(bought["x"].standing.years[1].running_cost == Approx(2 * 0.3 * 876).epsilon(0.01));
  CHECK(bought["x"].standing.added_work == Approx(2 * kNodeYear).epsilon(0.02));
  CHECK(bought["x"].footprint.power_kw == Approx(0.8));
}

TEST_CASE("a budget may be yearly, and may carry over") {
  const std::string offers = plan_of("even", {old_nodes(2), "year: 2 " + old_nodes(2)}) +
                             plan_of("late", {old_nodes(1), "year: 2 " + old_nodes(3)}) +
                             plan_of("early", {old_nodes(4)});
  const Bought strict(kPlain + "limits { yearly_budget: 2000 } " + offers, demand_for(8), free_for(2));
  CHECK(strict.best() == "even");
  CHECK_THAT(strict.reason("late"), Contains("$3,000 in year 2, over the $2,000"));
  CHECK_THAT(strict.reason("early"), Contains("$4,000 in year 1"));
  const Bought saving(kPlain + "limits { yearly_budget: 2000 carries_over: true } " + offers, demand_for(8),
                      free_for(2));
  CHECK(saving["late"].is_feasible());
  CHECK_FALSE(saving["early"].is_feasible());
}

TEST_CASE("an offer that buys and rents pays capital for the one and rent for the other, and uses its own first") {
  const Bought bought(
      kPlain + R"(offers { name: "x" rent_per_node_hour: 2 )" + old_nodes(5, "") +
          R"(nodes { like: "old" count: 1 price_usd: 700 accelerators { device: "quick" busy_watts: 200 } } })",
      demand_for(1) + "0,360000,1,v,long,\n0,360000,1,v,long,\n", free_for(1));
  CHECK(bought["x"].standing.value.capital == 700);
  CHECK(bought["x"].standing.value.costs[kRent] == 0);

  const Bought busy(kPlain + R"(offers { name: "x" rent_per_node_hour: 2 )" + old_nodes(1) + old_nodes(5, "") + "}",
                    demand_for(5), free_for(1));
  CHECK(busy["x"].standing.value.capital == 1000);
  CHECK(busy["x"].standing.value.costs[kRent] == Approx(2 * 2 * 8760).epsilon(0.01));
}

TEST_CASE("rent ends with its years") {
  const Bought bought(
      kPlain + plan_of("x", {"year: 2 rent_years: 0.5 rent_per_node_hour: 1 committed: true " + old_nodes(2, "")}),
      demand_for(8), free_for(3));
  CHECK(bought["x"].standing.years[1].rent == Approx(8760));
  CHECK(bought["x"].standing.lifetime_cost == Approx(8760));
  CHECK(bought["x"].standing.added_work == Approx(kNodeYear).epsilon(0.02));
}

TEST_CASE("a burst takes only the jobs that have waited for it") {
  const Bought bought(kPlain + plan_of("x", {"rent_per_node_hour: 1 " + old_nodes(4, R"(burst_after: "90min")")}),
                      six_at_once(), free_for(1));
  // The last two of each six start there after an hour and a half.
  CHECK(bought["x"].standing.value.costs[kRent] == Approx(8760 / 3).epsilon(0.01));
  CHECK(bought["x"].queued_seconds.value == Approx(3600 * 5 / 6).epsilon(0.01));
}

TEST_CASE("targets rule offers out, and the cheapest that meets them wins") {
  const std::string target = R"(targets { share: 0.8 wait: "30min" } )";
  const Bought bought(
      kPlain + offer("two", "old", 2, 100) + offer("three", "old", 3, 100) + offer("four", "old", 4, 100),
      six_at_once(), target + free_for(1));
  CHECK(bought.best() == "three");
  CHECK_THAT(bought.reason("two"), Contains("only 66.6% of the jobs start within 30 min"));
  CHECK_FALSE(bought.result.unchanged.is_feasible());
  CHECK(Bought(kPlain + offer("two", "old", 2, 100), six_at_once(), R"(targets { share: 1 wait: "2h" } )" + free_for(1))
            .result.buys_nothing());
}

TEST_CASE("a flip at which no offer meets the targets does not advise buying nothing") {
  const Bought bought("growth: 0.1 growth_margin: 0.6 confirmed_flips: 0 " + offer("x", "old", 2, 100), demand_for(3),
                      R"(targets { share: 0.9 wait: "1h" } )" + free_for(2));
  CHECK_THAT(ProcureWords(bought.result).brief("").sensitivity,
             Contains("No offer meets the targets") && !Contains("uying nothing"));
  // It is the only offer, but faster growth, which is likely enough, rules it out.
  CHECK_THAT(ProcureWords(bought.result).brief("").confidence,
             Contains("It is not sure") && Contains("growth of demand"));
}

TEST_CASE("a catalogue gives the cheapest mix that meets the targets") {
  // All six must start at once, so four nodes are needed: three for $250 and one for $100.
  const Bought bought(kPlain + R"(catalogue { lots { name: "single" )" + old_nodes(1, "price_usd: 100") +
                          R"(} lots { name: "triple" )" + old_nodes(3, "price_usd: 83.33") + "} }",
                      six_at_once(), R"(targets { share: 1 wait: "1min" } )" + free_for(1));
  CHECK(bought.best() == "1 single + 3 triple");
}

TEST_CASE("old nodes are due when new ones do their work for less") {
  // Two busy old nodes draw 600 W, which is $5,256 a year at $1 a kWh. One quick node draws 300 W, and does as much.
  const Bought bought(kPlain + "price_fall: 0.2 " + offer("x", "quick", 1, 16000), demand_for(8), free_for(4, 0, 1));
  const Renewal& renewal = bought.result.renewals.at(0);
  CHECK(renewal.nodes == Approx(1));
  CHECK(renewal.keeping_cost == Approx(5256).epsilon(0.01));
  CHECK(renewal.replacing_cost == Approx(4000 + 2628).epsilon(0.01));
  // Its price over four years is 4,000, 3,200 and then 2,560, which is under the 2,628 that it saves.
  CHECK(renewal.year == 3);
  CHECK(renewal.break_even_kwh_price == Approx(4000 / 2628.0).epsilon(0.01));
}

TEST_CASE("waiting a year pays if the same money then does more in the years that are left") {
  const auto waiting = [](double fall) {
    const Bought bought(
        fmt::format("{} price_fall: {} limits {{ capital: 4000 }} {}", kPlain, fall, offer("x", "old", 4, 1000)),
        demand_for(12), free_for(4));
    return std::pair(bought.result.postponement->pays, bought.result.postponement->later.added_work / kNodeYear);
  };
  // Four nodes for four years, against five or eight for three.
  CHECK(waiting(0.2).first == false);
  CHECK(waiting(0.2).second == Approx(15).epsilon(0.01));
  CHECK(waiting(0.5).first == true);
  CHECK_FALSE(Bought(kPlain + offer("x", "old", 4, 1000), demand_for(12), free_for(4)).result.postponement);
}

TEST_CASE("a remedy is an offer, and the jobs that it changes still count as all their work") {
  std::string trace = "submit,runtime,gpus,user,state\n";
  for (int i = 0; i <= 600; ++i)
    trace += fmt::format("{},3600,1,u{},{}\n", 1200 * i, i % 7, i % 2 == 0 ? "FAILED" : "COMPLETED");
  const Bought bought(kPlain + R"(offers { name: "trials" other_yearly: 50 remedies { kind: FAILED_WORK } } )" +
                          offer("x", "old", 1, 1000),
                      trace, free_for(1));
  // Three nodes' worth then needs 1.75.
  CHECK(bought["trials"].standing.added_work == Approx(kNodeYear).epsilon(0.03));
  CHECK(bought["trials"].standing.lifetime_cost == 50);
  CHECK(bought.best() == "trials");
}

TEST_CASE("a network has a price, and slower or tapered links lengthen a job's messages") {
  std::string trace = "submit,runtime,nodes\n";
  for (int i = 0; i <= 400; ++i) trace += fmt::format("{},3600,8\n", 1800 * i);
  const auto with = [](const std::string& name, const std::string& network) {
    return fmt::format(
        R"(offers {{ name: "{}" replaces_site: true nodes {{ like: "n" count: 8 price_usd: 100 }} network {{ {} }} }} )",
        name, network);
  };
  const Bought bought(
      kPlain + with("same", "link_gbit_s: 200") + with("slow", "link_gbit_s: 100") +
          with("tapered", "taper: 3.5 price_per_link: 10 price_per_uplink: 7"),
      trace, free_for(1),
      R"(node_types { name: "n" count: 8 cpu: "xeon-8470" memory: "8G" nic_gb_s: 25 price_usd: 1000 } fabric { nodes_per_switch: 4 })");
  const double today = bought.result.unchanged.standing.value.work;
  CHECK(bought["same"].standing.value.work == Approx(today));
  // A fifth of its time takes twice as long. Tapered, 4 x 4/7 nodes' messages go up links for 4/3.5.
  CHECK(bought["slow"].standing.value.work == Approx(today / 1.2).epsilon(0.01));
  CHECK(bought["tapered"].standing.value.work == Approx(today / 1.2).epsilon(0.01));
  CHECK(bought["tapered"].standing.value.capital == Approx(8 * (100 + 10 + 2)));
}

TEST_CASE("the built-in tapered fabric is right for ensembles and wrong for coupled jobs") {
  for (const auto& [name, best] : {std::pair("fabric-for-ensembles", "Tapered"), {"fabric-for-coupled", "Full"}}) {
    LoadedStudy study = load_study({.scenario = name, .settings = {"vary_demand=false"}});
    InProcess executor;
    Runner runner(study, "", executor);
    const Procurement result = run_procure(study, runner);
    CHECK_THAT(result.at(result.leader()).bid.name, Contains(best));
  }
}
