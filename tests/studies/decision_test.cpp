#include "sim/studies/procure/replayed_bids.h"
#include "tests/studies/bought.h"
#include "tools/report/finding_words.h"

using namespace tercel;
using namespace tercel::test;

namespace {

/// Every ten hours, `burst` jobs of an hour arrive together.
std::string bursts_of(int burst, const std::string& state = "COMPLETED") {
  std::string trace = "submit,runtime,gpus,user,state\n";
  // The last job sets the window's ends between bursts.
  for (int i = 0; i < 40 * burst; ++i) trace += fmt::format("{},3600,1,u{},{}\n", i / burst * 36000, i % burst, state);
  return trace + "1500000,1,1,u0,COMPLETED\n";
}

}  // namespace

TEST_CASE("equal offers share their chance, and a worse one has none") {
  const Bought bought("growth: 0 limits { capital: 1000 } " + offer("b", "quick", 2, 100) +
                          offer("a", "quick", 2, 100) + offer("fewer", "quick", 1, 300),
                      demand_for(20));
  CHECK(bought["a"].chance == 0.5);
  CHECK(bought["b"].chance == 0.5);
  CHECK(bought["fewer"].chance == 0);
  CHECK(bought["a"].regret == 0);
  // It adds half as much.
  CHECK(bought["fewer"].regret == Approx(0.5).margin(0.02));
  CHECK(bought.best() == "a");
  CHECK(bought.result.findings.has(Finding::Code::kLeadersTie));
}

TEST_CASE("a brief names every offer that shares the next best chance") {
  const Bought bought("growth: 0 limits { capital: 1000 } " + offer("a", "quick", 2, 100) +
                          offer("b", "quick", 2, 100) + offer("c", "quick", 2, 100),
                      demand_for(20));
  CHECK_THAT(ProcureWords(bought.result).brief("").confidence, Contains(R"(33% for each of "b" and "c")"));
}

TEST_CASE("offers that meet all the demand are ranked by waits, beside those if nothing is bought") {
  // Eight jobs wait 1.5 h on average on two nodes, 0.5 h on four, and not at all on eight or nine.
  const Bought bought("growth: 0 limits { capital: 1000 } " + offer("two", "old", 2, 10) +
                          offer("seven", "old", 7, 100) + offer("six", "old", 6, 100),
                      bursts_of(8));
  CHECK(bought.result.contest.by == Contest::By::kWaits);
  CHECK(bought.result.ranking == std::vector<size_t>{2, 1, 0, 3});
  CHECK(bought["two"].is_feasible());
  CHECK(bought["two"].standing.added_work == 0);
  CHECK(bought["two"].queued_seconds.value == Approx(1800));
  CHECK(bought.result.unchanged.queued_seconds.value == Approx(5400));
  const ProcureWords words(bought.result);
  CHECK(words.headline().starts_with("The site as it is meets all the expected demand."));
  CHECK_THAT(words.brief("").effect,
             Contains("If nothing is bought, all the work is done and jobs queue for 1 h 30 min"));
}

TEST_CASE("a brief says how many nodes to buy, what they cost, and their work as a share of today's") {
  // Three nodes of twice the speed do three times the work of today's two.
  const Bought bought("growth: 0 limits { capital: 1000 } " + offer("a", "quick", 3, 100), demand_for(20));
  const ProcureWords words(bought.result);
  CHECK(words.headline() == "Choose \"a\": 3 new nodes for $300.");
  CHECK(words.brief("").action == "Buy 3 nodes with 1 quick GPU each.");
  CHECK_THAT(words.brief("").cost, Contains("$300 to buy, of a budget of $1,000"));
  CHECK(words.gain_of(bought["a"].standing.added_work) == Approx(3).margin(0.1));
}

// No partition of the site has nodes without GPUs.
TEST_CASE("the headline names an offer that could not be replayed") {
  const Bought bought("growth: 0 " + offer("a", "quick", 1, 100) +
                          R"(offers { name: "lost" nodes { cpu: "xeon-8470" memory: "8G" count: 1 price_usd: 100 } })",
                      demand_for(20));
  CHECK_THAT(ProcureWords(bought.result).headline(),
             Contains("\"lost\" could not be judged") && Contains("Choose \"a\""));
}

TEST_CASE("where waits tie, more years of headroom come before a lower cost") {
  // Demand is 3 nodes' worth, and doubles each year: 8 nodes last for 1 + log2(8 / 3) years, and 16 for one more.
  const Bought bought(
      "growth: 1 limits { capital: 1e4 } " + offer("small", "old", 6, 10) + offer("large", "old", 14, 10),
      demand_for(3), kFreeToRun, kBuyingSite, {"costs.life_years=2"});
  CHECK(bought["small"].standing.headroom == Approx(2.415).margin(0.05));
  CHECK(bought["large"].standing.headroom == Approx(3.415).margin(0.05));
  CHECK(bought.best() == "large");
}

TEST_CASE("nothing is bought if no offer adds work or shortens a wait, unless an offer must add work") {
  const Bought bought("growth: 0 " + offer("x", "quick", 1, 100), demand_for(1));
  CHECK(bought["x"].is_feasible());
  CHECK(bought.result.buys_nothing());
  CHECK(bought.result.unchanged.chance == 1);
  CHECK_THAT(
      Bought("growth: 0 limits { must_add_work: true } " + offer("x", "quick", 1, 100), demand_for(1)).reason("x"),
      Contains("adds no work"));
}

TEST_CASE("an offer that loses work cannot win on waits") {
  // The jobs that need two nodes cause all the waiting, and one node cannot run them.
  std::string trace = "submit,runtime,gpus\n";
  for (int i = 0; i < 100; ++i) trace += fmt::format("{0},3600,2\n{0},60,1\n", 9000 * i);
  const Bought bought("growth: 0 objective: LEAST_WAIT limits { rejected_share: 1 } " +
                          offer("one", "quick", 1, 1, "replaces_site: true"),
                      trace);
  CHECK(bought["one"].queued_seconds.value < bought.result.unchanged.queued_seconds.value);
  CHECK(bought["one"].chance == 0);
  CHECK(bought.result.buys_nothing());
}

TEST_CASE("work is discounted as costs are, so rent of $1 an hour costs $1 an hour") {
  const Bought bought("growth: 0 " + offer("cloud", "old", 1, 1, "rent_per_node_hour: 1"), demand_for(6), kFreeToRun,
                      kBuyingSite, {"costs.life_years=5", "costs.discount_rate=0.1"});
  // Five years at 10% are worth 3.7908 now, from a table of annuities.
  CHECK(bought["cloud"].standing.discounted_added_work == Approx(3.7908 * kNodeYear).epsilon(0.01));
  CHECK(bought["cloud"].standing.cost_per_work() * 1000 == Approx(1).epsilon(0.01));
}

TEST_CASE("whether timed-out jobs speed up is drawn, and is a flip") {
  // If they do, two quick nodes are worth four old ones; if not, only two.
  const std::string offers =
      "growth: 0 limits { capital: 1000 } " + offer("quick", "quick", 2, 100) + offer("old", "old", 3, 100);
  const Bought timed_out(offers, bursts_of(100, "TIMEOUT"));
  CHECK(timed_out["quick"].chance == Approx(0.5).margin(0.1));
  CHECK(timed_out.result.findings.has(Finding::Code::kTurnsOnTimeouts));
  CHECK(Bought(offers, bursts_of(100))["quick"].chance > 0.85);
  CHECK(Bought(offers, bursts_of(100, "TIMEOUT"), kFreeToRun, kBuyingSite, {"projection.fixed_states=TIMEOUT"})["old"]
            .chance == 1);
}

TEST_CASE("retiring a node type leaves a reservation its other hosts") {
  const std::string site = R"(
    node_types { name: "old" count: 4 cpu: "xeon-8470" cores: 4 memory: "8G" price_usd: 1000 hosts: "c[1-4]" }
    node_types { name: "tiny" count: 1 like: "old" hosts: "t1" }
    scheduler { kind: SLURM } reservations { name: "lab" start: "0s" length: "60d" hosts: "c[1-2],t1" })";
  std::string trace = "submit,runtime,time_limit,nodes,cores\n";
  for (int i = 0; i < 900; ++i) trace += fmt::format("{},3600,3600,1,4\n", 400 * i);
  const Bought bought(R"(growth: 0 offers { name: "x" retires: "tiny" nodes { like: "old" count: 1 } })", trace,
                      kFreeToRun, site);
  CHECK(bought["x"].standing.added_work == Approx(kNodeYear).epsilon(0.03));
}

TEST_CASE("a growth that no replay could bear is refused before any") {
  OpenStudy open("replicates: 1 costs { life_years: 7 } purchase { growth: 2 " + offer("x", "quick", 1, 1) + "}",
                 Bought::with(site_and_jobs(kBuyingSite, demand_for(1)), {"costs.life_years=8"}));
  CHECK_THROWS_WITH(run_procure(open.study, open.runner),
                    Contains("a `growth` of 2 for 8 `life_years`") && Contains("2,187 times"));
  CHECK(open.executor.replays == 0);
}

TEST_CASE("a catalogue's finalists are scored on seeds that the search did not use") {
  const Bought bought(
      R"(growth: 0 limits { capital: 1000 } catalogue { lots { name: "old" nodes { like: "old" count: 1 price_usd: 100 } } })",
      demand_for(6));
  const Variant& scored = bought.runner.variants()[bought[bought.best()].last_year->id];
  const auto searched = std::ranges::find(bought.runner.variants(), bought.best() + ", load 1, search", &Variant::name);
  REQUIRE(searched != bought.runner.variants().end());
  CHECK(bought.runner.scenario_of(scored).message.seed() == 1);
  CHECK(bought.runner.seed_of(*searched, 0) != bought.runner.seed_of(scored, 0));
}

TEST_CASE("a draw that is interpolated between replays agrees with a replay of it") {
  OpenStudy open("replicates: 1 costs { life_years: 3 } purchase { growth: 0.3 " + offer("quick", "quick", 3, 100) +
                     offer("alien", "alien", 2, 100) + "}",
                 site_and_jobs(kBuyingSite, demand_for(7)));
  const auto market = std::make_shared<const Market>(open.study, open.runner);
  Trials trials(market, open.runner);
  const std::vector bids{market->bid_of(market->purchase().offers(0)), market->bid_of(market->purchase().offers(1))};
  const ReplayedBids at_stated = replay_bids(trials, bids);
  const Draws draws(*market, at_stated.prospects, at_stated.uncertainties, Replicates::kResampled, 1);
  double error = 0;
  for (int draw = 0; draw < 10; ++draw) {
    const Assumptions drawn = draws.drawn(draw, trials.stated());
    const auto interpolated = standings_of(*market, at_stated.prospects, drawn);
    const auto replayed = standings_of(*market, trials.replay_under(bids, drawn, ""), drawn);
    for (const size_t i : {0, 1}) error += std::abs(interpolated[i].added_work / replayed[i].added_work - 1) / 20;
  }
  CHECK(error < 0.08);
}

TEST_CASE("a flip whose lead is within the noise between replicates is not reported") {
  // Two kinds of demand vary from one replicate to the next, and each offer serves one of them.
  OpenStudy open(R"(replicates: 3 costs { life_years: 1 }
    scenario { platform { node_types { name: "a" count: 1 cpu: "xeon-8470" cores: 1 memory: "8G" price_usd: 1000 }
                          node_types { name: "b" count: 1 like: "a" }
                          partitions { name: "a" nodes { type: "a" } } partitions { name: "b" nodes { type: "b" } } }
      workload { jobs: 300 profile { jobs_per_day: 100 users: 9
        classes { name: "a" share: 1 partition: "a" shapes { nodes: 1 } runtime { median: 3000 spread: 1 } }
        classes { name: "b" share: 1 partition: "b" shapes { nodes: 1 } runtime { median: 3000 spread: 1 } } } } }
    purchase { growth: 0 offers { name: "a" joins: "a" nodes { like: "a" count: 9 price_usd: 1000 } }
                         offers { name: "b" joins: "b" nodes { like: "b" count: 9 price_usd: 1000 } } })");
  const Procurement result = run_procure(open.study, open.runner);
  const Appraisal& leader = result.at(result.leader());
  const Appraisal& other = result.at(1 - result.leader());
  // By the means alone, the other would win once the leader's lifetime cost rose by this share.
  const double even = other.cost_per_work.value / leader.cost_per_work.value - 1;
  const auto price = std::ranges::find_if(result.flips.sensitivities, [&](const Sensitivity& one) {
    return one.uncertainty.kind == Uncertainty::Kind::kPrice &&
           one.uncertainty.items[0]->offer->name() == leader.bid.name;
  });
  const double rise_to_even = even * leader.standing.lifetime_cost / 9;
  CHECK((!price->flips[1] || price->flips[1]->value > 1000 + 1.5 * rise_to_even));
  CHECK(rise_to_even < 1500);
}

TEST_CASE("an offer that gives up today's work does not win by being cheap") {
  // Both nodes are needed. One donated node does half of the work, for nothing.
  const Bought bought(
      "growth: 0 offers { name: \"keep\" } " + offer("half", "old", 1, 0, "replaces_site: true donated: true"),
      demand_for(2), kFreeToRun, kBuyingSite, {"costs.staff_per_node_year=100", "costs.price_per_kwh=0.1"});
  CHECK(bought.best() == "keep");
  CHECK(bought.result.contest.contenders == std::vector<size_t>{0});
}

TEST_CASE("a choice says if it leaves demand unmet that others meet, or buys only shorter waits") {
  // Demand is four nodes' worth, of which the site does two and "one" makes it three.
  const Bought cheap(
      "growth: 0 objective: LEAST_COST_PER_WORK " + offer("one", "old", 1, 10) + offer("four", "old", 4, 100),
      demand_for(4));
  CHECK(cheap.best() == "one");
  CHECK(cheap.result.findings.has(Finding::Code::kLeaderFallsShort));
  const Bought lavish("growth: 0 " + offer("six", "old", 6, 100), bursts_of(8));
  CHECK_THAT(
      texts_of(lavish.result.findings, Severity::kWarning),
      Catch::Matchers::VectorContains(std::string(
          "\"six\" costs $600 more than \"the site as it is\", which does all the work too. That money buys only "
          "room to grow, and waits of 0 s in place of 1 h 30 min. Judge whether they are worth it.")));
}
