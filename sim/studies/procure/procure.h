#pragma once

#include "sim/studies/comparison.h"
#include "sim/studies/procure/confidence.h"
#include "sim/studies/procure/scores.h"
#include "sim/studies/procure/search.h"

namespace tercel {

/// All that is known of one offer, or of one finalist from the catalogue.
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
  Estimate queued_seconds;
  /// Over the service life.
  double saturated_work = NAN;
  double new_utilisation = NAN;
  /// The share of the work that could run on its new nodes.
  double reach = NAN;
  double chance = NAN;
  /// Years in which what it saves repays what it costs at the start: in energy alone, and in all. Undiscounted.
  double energy_payback = NAN;
  double payback = NAN;
  /// Of its new nodes, above which its work is cheaper than the cheapest that is rented.
  double break_even_utilisation = NAN;

  [[nodiscard]] bool is_feasible() const { return standing.breaches.empty(); }
  [[nodiscard]] std::string reason() const;
  [[nodiscard]] bool idles_while_jobs_wait() const;
};

class Procurement {
 public:
  /// Runs the study, which is the runner's. The runner's variants refer to this, so it must last as long as they are
  /// used.
  Procurement(LoadedStudy& study, Runner& runner);
  Procurement(const Procurement&) = delete;
  Procurement& operator=(const Procurement&) = delete;
  ~Procurement() = default;

  /// Adds a row's wait over the jobs that every offer ran.
  void amend(VariantId id, int replicate, StudyRow& row) const;
  /// The site as the winner leaves it. Requires a winner.
  [[nodiscard]] config::Platform winning_platform() const;

  const Market market;
  Trials trials;
  std::optional<Search> search;
  /// Those that were replayed come first, in the order that `confidence` numbers them.
  std::vector<Appraisal> offers;
  Appraisal unchanged;
  std::optional<size_t> best;
  /// The feasible one with the most peak operations for its capital.
  std::optional<size_t> by_peak;
  std::optional<size_t> cheapest_rented;
  Confidence confidence;
  double unmodelled_share = 0;
  /// Of the work, what keeps its length on any hardware.
  double fixed_share = 0;
  /// Of inputs that have no effect, rest on a vendor's word, or look mistaken.
  std::vector<std::string> notes;

 private:
  void gather();
  void refuse_if_hopeless() const;
  [[nodiscard]] std::vector<size_t> worth_trying(size_t leader, const Standing& standing, int round,
                                                 std::span<const size_t> tried) const;
  void replay_offers();
  void appraise(const BidTrial& trial, VariantId saturated, Appraisal& offer);
  void compare_with_renting();

  Runner& runner_;
  /// The replayed offers, and then the unchanged site.
  std::vector<BidTrial> field_;
};

}  // namespace tercel
