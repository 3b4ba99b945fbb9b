// Holds the draws of a purchase study, which are interpolated between replays, to full replays of the same draws.
//
//   tercel-check-draws STUDY [DRAWS]

#include <fmt/core.h>

#include "base/text.h"
#include "sim/studies/procure/decision.h"
#include "sim/studies/procure/replayed_bids.h"
#include "sim/studies/workload_defaults.h"
#include "tools/cli/workers.h"

namespace tercel {
namespace {

void check_draws(const std::string& name, int count) {
  LoadedStudy study = load_study({.scenario = name});
  Workers workers(0);
  Runner runner(study, "", workers);
  complete_growth(runner, *study.message.mutable_purchase(), FieldPath("purchase"));
  const auto market = std::make_shared<const Market>(study, runner);
  Trials trials(market, runner);
  std::vector<Bid> bids;
  for (const config::Offer& offer : market->purchase().offers()) {
    if (breaches_of(*market, market->bid_of(offer), trials.stated()).empty()) bids.push_back(market->bid_of(offer));
  }
  const ReplayedBids at_stated = replay_bids(trials, bids);
  const Draws draws(*market, at_stated.prospects, at_stated.uncertainties, Replicates::kGenerated, 1);
  const Contest contest =
      contest_of(*market, trials.stated(), standings_of(*market, at_stated.prospects, trials.stated()));

  // By prospect, and then interpolated and replayed.
  std::vector<std::array<double, 2>> chances(at_stated.prospects.size());
  std::vector<std::array<double, 2>> regrets(at_stated.prospects.size());
  double agreed = 0;
  for (int draw = 0; draw < count; ++draw) {
    const Assumptions drawn = draws.drawn(draw, trials.stated());
    std::vector<Prospect> replayed = trials.replay_under(bids, drawn, "Replaying a draw");
    for (size_t i = 0; i < replayed.size(); ++i) replayed[i].take_saturation_of(at_stated.prospects[i]);
    std::array<std::vector<size_t>, 2> leaders;
    for (const int side : {0, 1}) {
      const std::vector<Standing> standings = standings_of(*market, side == 0 ? at_stated.prospects : replayed, drawn);
      leaders.at(side) = contest.leaders(standings, contest.contenders);
      for (const size_t i : leaders.at(side))
        chances[i].at(side) += 1.0 / static_cast<double>(count * leaders.at(side).size());
      for (const size_t i : contest.contenders)
        regrets[i].at(side) += contest.shortfall(standings[i], standings[leaders.at(side)[0]]) / count;
    }
    agreed += leaders[0] == leaders[1] ? 1 : 0;
  }
  fmt::print("{}: the same offer is best in {} of {} draws\n", name, agreed, count);
  for (const size_t i : contest.contenders) {
    fmt::print("  {}: chance {} interpolated, {} replayed; regret {} and {}\n", at_stated.prospects[i].bid.name,
               percent(chances[i][0]), percent(chances[i][1]), percent(regrets[i][0]), percent(regrets[i][1]));
  }
}

}  // namespace
}  // namespace tercel

int main(int argc, char** argv) try {
  if (argc < 2) throw tercel::InputError("usage: tercel-check-draws STUDY [DRAWS]");
  tercel::check_draws(argv[1], argc > 2 ? std::clamp(std::stoi(argv[2]), 1, tercel::Draws::kCount) : 40);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
