#pragma once

#include "sim/studies/comparison.h"
#include "sim/studies/procure/flips.h"
#include "sim/studies/procure/scores.h"
#include "sim/studies/procure/search.h"
#include "sim/studies/procure/timing.h"

namespace tercel {

/// All that is known of one offer, of one finalist from the catalogue, or of buying nothing.
struct Appraisal {
  Bid bid;
  Standing standing;
  Footprint footprint;
  double peak = 0;
  std::optional<Scores> scores;
  /// Its place in the screen, if it is from the catalogue.
  std::optional<size_t> design;

  /// The rest is set only if it was replayed. Its last year is against the unchanged site's.
  std::optional<Comparison> last_year;
  Estimate added_work;
  Estimate cost_per_work;
  Estimate lifetime_cost;
  Estimate queued_seconds;
  /// In the mean time queued, from the unchanged site's.
  Estimate queued_change;
  /// Over the service life.
  double saturated_work = NAN;
  double new_utilisation = NAN;
  /// The share of the last year in which its new nodes idle while jobs of their kind wait.
  double idle_share = 0;
  /// The share of the work that could run on its new nodes.
  double reach = NAN;
  /// These two are set only if it is feasible.
  double chance = NAN;
  double regret = NAN;
  /// The chance that it meets every target in every year. It is set only if there are targets and the offer contends.
  double target_chance = NAN;
  /// Years in which what it saves repays what it costs at the start: in energy alone, and in all. Undiscounted.
  double energy_payback = NAN;
  double payback = NAN;
  /// The utilisation of its new nodes above which its work is cheaper than that of the cheapest rented offer.
  double break_even_utilisation = NAN;

  [[nodiscard]] bool is_feasible() const { return standing.breaches.empty(); }
  [[nodiscard]] bool idles_while_jobs_wait() const { return idle_share > 0.25; }
};

/// The leading offers under one scenario of demand.
struct OffersUnderDemand {
  DemandScenario scenario;
  /// By their index among the procurement's, with buying nothing last.
  std::map<size_t, Standing> standings;
  size_t best = 0;
  /// The overall leader is the best here too, or too near the best to tell them apart.
  bool holds = true;
  /// Those of the offers that were tried, and last the unchanged site's. For the same jobs, see the procurement's.
  std::vector<Prospect> prospects;
};

/// The answer to "what should we buy?". An index one past its offers stands for buying nothing.
struct Procurement {
  /// Its bids point into this.
  std::shared_ptr<const Market> market;
  Assumptions stated;
  std::optional<Search> search;
  std::vector<Appraisal> offers;
  Appraisal unchanged;

  Contest contest;
  /// The feasible offers, least regret first, with buying nothing if that contends.
  std::vector<size_t> ranking;
  /// An offer whose chance of being best is too near the leader's to tell them apart.
  std::optional<size_t> rival;
  Flips flips;
  std::vector<OffersUnderDemand> demand;
  /// The feasible offer with the most peak operations for its capital.
  std::optional<size_t> by_peak;
  std::optional<size_t> cheapest_rented;
  std::vector<Renewal> renewals;
  std::optional<Postponement> postponement;

  /// What the ranking was worked out from, for a report in which the reader changes the assumptions.
  std::vector<Prospect> prospects;
  std::vector<Uncertainty> uncertainties;
  std::vector<Draw> draws;

  /// Of the site as it is.
  JobMix jobs;
  double unmodelled_share = 0;
  CommonWaits common_waits;
  /// On inputs that have no effect, rest on a vendor's word, or look mistaken. They are among `findings` too.
  Findings input_findings;
  Findings findings;

  [[nodiscard]] const Appraisal& at(size_t index) const { return index < offers.size() ? offers[index] : unchanged; }
  [[nodiscard]] size_t leader() const { return ranking.at(0); }
  [[nodiscard]] bool buys_nothing() const { return leader() == offers.size(); }
  /// The leader, unless that is to buy nothing, or a stop takes its place.
  [[nodiscard]] std::optional<size_t> recommended() const {
    return buys_nothing() || findings.has(Severity::kStop) ? std::nullopt : std::optional(leader());
  }
};

/// `study` is the runner's. Its defaults are written into it.
Procurement run_procure(LoadedStudy& study, Runner& runner);

/// Adds a row's wait over the jobs that every offer ran.
void add_common_wait(const Procurement& procurement, VariantId id, int replicate, StudyRow& row);
/// The site as the leader leaves it.
config::Platform winning_platform(const Runner& runner, const Procurement& procurement);

}  // namespace tercel
