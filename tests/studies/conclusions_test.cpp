// What must hold of any study's conclusions, on random sites, jobs and offers.

#include "base/random.h"
#include "sim/studies/sweep.h"
#include "tests/studies/bought.h"

using namespace tercel;
using namespace tercel::test;

namespace {

const std::array<std::string, 3> kSomeGpus{"v100-sxm2", "a100-sxm-80gb", "h100-sxm"};

/// A site with two kinds of GPU node, a trace that overloads it or not, and three offers.
struct RandomPurchase {
  struct Job {
    int submit, runtime, gpus, user;  // NOLINT(readability-isolate-declaration)
    std::string state;
  };
  struct Quote {
    std::string name, device;  // NOLINT(readability-isolate-declaration)
    int count;
    double price;
    std::string more;
  };

  explicit RandomPurchase(uint64_t seed) : random(seed, "purchase") {
    owned = {up_to(3), up_to(3)};
    scheduler = std::array{"EASY", "FCFS", "SLURM"}.at(up_to(3) - 1);
    objective = std::array{"MOST_WORK", "LEAST_COST_PER_WORK", "LEAST_WAIT"}.at(seed % 3);
    growth = 0.1 * (up_to(4) - 1);
    const double gap = 9000.0 / (owned[0] + owned[1]) * (0.15 + 0.5 * random.uniform());
    for (int submit = 0; jobs.size() < 250;
         submit += random.chance(0.2) ? 0 : static_cast<int>(random.exponential(gap)))
      jobs.push_back({submit, 60 * up_to(200), up_to(4), up_to(8), random.chance(0.1) ? "TIMEOUT" : "COMPLETED"});
    for (const char* const name : {"p", "q", "r"})
      quotes.push_back({name, kSomeGpus.at(up_to(3) - 1), up_to(3), 10000.0 * (5 + up_to(10)),
                        random.chance(0.3) ? "movers { share: 0.5 by_user: true }" : ""});
  }
  int up_to(int most) { return 1 + static_cast<int>(random.uniform() * most); }

  [[nodiscard]] ScenarioSources sources() const {
    std::vector<std::string> rows;
    for (const Job& job : jobs)
      rows.push_back(fmt::format("{},{},{},{},{}{},{},fluidx3d,1e7", rows.size(), job.submit, job.runtime, job.gpus,
                                 user_prefix, user_sign * job.user + 9, job.state));
    if (is_reversed) std::ranges::reverse(rows);
    std::string site = fmt::format("scheduler {{ kind: {} }} ", scheduler);
    for (const int i : {0, 1})
      site += fmt::format(R"(node_types {{ name: "n{}" count: {} cpu: "epyc-9454" memory: "384G" price_usd: {}
                                           accelerators {{ device: "{}" count: 4 }} }} )",
                          i, owned.at(i), scale * 50000 * (i + 1), kSomeGpus.at(i));
    return site_and_jobs(site,
                         fmt::format("job_id,submit,runtime,gpus,user,state,app,size\n{}\n", fmt::join(rows, "\n")));
  }

  [[nodiscard]] std::string study() const {
    std::string text = fmt::format(
        "replicates: 2 costs {{ life_years: 3 price_per_kwh: {} space_per_rack_year: {} staff_per_node_year: {} }} "
        "purchase {{ confirmed_flips: 0 growth: {} objective: {} ",
        0.125 * scale, 5000 * scale, 400 * scale, growth, objective);
    for (const Quote& quote : quotes)
      text += fmt::format(
          R"(offers {{ name: "{}" {} nodes {{ like: "n0" count: {} price_usd: {} accelerators {{ device: "{}" count: 4 }} }} }} )",
          quote.name, quote.more, quote.count, scale * quote.price, quote.device);
    return text + "}";
  }

  Random random;
  std::array<int, 2> owned{};
  std::string scheduler;
  std::string objective;
  double growth = 0;
  std::vector<Job> jobs;
  std::vector<Quote> quotes;
  double scale = 1;
  std::string user_prefix = "u";
  int user_sign = 1;
  bool is_reversed = false;
};

struct Concluded : OpenStudy {
  explicit Concluded(const RandomPurchase& purchase) : OpenStudy(purchase.study(), purchase.sources()) {}
  [[nodiscard]] ptrdiff_t place_of(size_t offer) const {
    return std::ranges::find(result.ranking, offer) - result.ranking.begin();
  }

  Procurement result = run_procure(study, runner);
};

void check_alike(const Appraisal& one, const Appraisal& other, double scale = 1) {
  CHECK(other.standing.lifetime_cost == Approx(scale * one.standing.lifetime_cost));
  // Work is weighed by the price of the nodes that it was recorded on.
  CHECK(other.standing.added_work == Approx(scale * one.standing.added_work));
  CHECK(other.queued_seconds.value == Approx(one.queued_seconds.value));
  CHECK(other.chance == Approx(one.chance));
  CHECK(other.regret == Approx(one.regret));
}

}  // namespace

TEST_CASE("reordering or renaming offers, users or rows changes no conclusion") {
  RandomPurchase purchase(GENERATE(range(1, 13)));
  const Concluded before(purchase);
  std::ranges::reverse(purchase.quotes);
  for (RandomPurchase::Quote& quote : purchase.quotes) quote.name = "another " + quote.name;
  purchase.user_prefix = "somebody";
  purchase.user_sign = -1;
  purchase.is_reversed = true;
  const Concluded after(purchase);
  for (size_t i = 0; i < 3; ++i) {
    check_alike(before.result.offers[i], after.result.offers[2 - i]);
    CHECK(before.place_of(i) == after.place_of(2 - i));
  }
}

TEST_CASE("scaling every price scales the costs, and changes no choice") {
  RandomPurchase purchase(GENERATE(range(21, 30)));
  const Concluded before(purchase);
  purchase.scale = 4;
  const Concluded after(purchase);
  for (size_t i = 0; i < 3; ++i) check_alike(before.result.offers[i], after.result.offers[i], 4);
  CHECK(before.result.ranking == after.result.ranking);
  CHECK(ProcureWords(after.result).work_text(after.result.offers[0].standing.added_work) ==
        ProcureWords(before.result).work_text(before.result.offers[0].standing.added_work));
}

TEST_CASE("a cheaper copy of an offer never ranks below it, and chances add up to one") {
  RandomPurchase purchase(GENERATE(range(31, 43)));
  purchase.quotes.push_back(purchase.quotes[0]);
  purchase.quotes.back().name = "z";
  purchase.quotes.back().price *= 0.8 + 0.199 * purchase.random.uniform();
  const Concluded concluded(purchase);
  const std::vector<Appraisal>& offers = concluded.result.offers;
  CHECK(concluded.place_of(3) < concluded.place_of(0));
  CHECK(offers[0].chance == 0);
  double chances = concluded.result.unchanged.chance;
  for (const Appraisal& offer : offers) {
    chances += offer.chance;
    CHECK(offer.regret >= concluded.result.at(concluded.result.leader()).regret);
  }
  CHECK(chances == Approx(1));
}

TEST_CASE("more of the site's fastest nodes take no work away") {
  RandomPurchase purchase(GENERATE(range(91, 100)));
  purchase.quotes = {{"more", kSomeGpus[1], 2, 90000}};
  const Concluded concluded(purchase);
  CHECK(concluded.result.offers[0].standing.added_work >= 0);
}

TEST_CASE("retiring nodes adds no work") {
  RandomPurchase purchase(GENERATE(range(51, 63)));
  purchase.quotes = {purchase.quotes[0], purchase.quotes[0]};
  purchase.quotes[1].name = "retiring";
  purchase.quotes[1].more += fmt::format(R"( retires: "n{}")", purchase.up_to(2) - 1);
  const Concluded concluded(purchase);
  const std::vector<Appraisal>& offers = concluded.result.offers;
  CHECK(offers[1].standing.added_work <= offers[0].standing.added_work);
}

TEST_CASE("a timing for new nodes leaves the times on the old ones alone") {
  RandomPurchase purchase(GENERATE(range(71, 77)));
  // The site has nodes with this device too.
  purchase.quotes = {{"plain", kSomeGpus[1], 1, 90000}, {"timed", kSomeGpus[1], 1, 90000}};
  purchase.quotes[1].more =
      R"(timings { name: "fluidx3d" size: 1e7 seconds: 10 reference: "n0" reference_seconds: 100 })";
  Concluded concluded(purchase);
  // By job, its shortest time on the nodes of a type.
  const auto times_on = [&](size_t offer, int type) {
    const Prepared prepared =
        concluded.runner.prepared(concluded.runner.variants()[concluded.result.offers[offer].last_year->id]);
    const Jobs& jobs = prepared.projected.jobs;
    const NodeType& nodes = prepared.platform.node_types[type];
    std::vector<Duration> times(prepared.trace.jobs.size(), kForever);
    for (OptionId option = 0; option < jobs.records.size(); ++option) {
      Duration& time = times[jobs.requests.options[option].job];
      if (nodes.has_node_in(jobs.requests.shape_of(option).eligible))
        time = std::min(time, jobs.records[option].runtime);
    }
    return times;
  };
  for (const int type : {0, 1}) CHECK(times_on(1, type) == times_on(0, type));
  CHECK(times_on(1, 2) < times_on(0, 2));
}

TEST_CASE("a variant that equals its baseline shows no change") {
  const RandomPurchase purchase(GENERATE(range(81, 90)));
  const ScenarioSources sources = purchase.sources();
  OpenStudy open(fmt::format(R"(replicates: 3 variants {{ name: "same" set: "platform.base={}" }})", sources.platform),
                 sources);
  const Sweep sweep = run_sweep(open.study, open.runner);
  CHECK(sweep.contests[0].best == 0U);
  CHECK(sweep.comparisons[1]["mean_queued_s"].change.count() == 3);
  for (const auto& [key, figure] : sweep.comparisons[1].figures) {
    const Estimate change = figure.change.estimate();
    CHECK((!change.exists() || (change.low == 0 && change.high == 0)));
  }
}
