#pragma once

#include "sim/studies/demand.h"
#include "sim/studies/procure/job_mix.h"
#include "sim/studies/procure/prospect.h"

namespace tercel {

/// By variant and replicate: the mean time queued of the jobs that every feasible bid ran.
using CommonWaits = std::map<std::pair<VariantId, int>, double>;

/// Gives the runner a purchase's variants, and reads their rows into prospects.
class Trials {
 public:
  /// Its variants share the market, since they outlive this. A growth that no replay could bear is a FieldError.
  Trials(std::shared_ptr<const Market> market, Runner& runner);

  [[nodiscard]] const Market& market() const { return *market_; }
  [[nodiscard]] const Assumptions& stated() const { return stated_; }
  /// The highest demand that `replay_offers` replays.
  [[nodiscard]] double most_load() const { return most_load_; }
  [[nodiscard]] const CommonWaits& common_waits() const { return common_waits_; }
  [[nodiscard]] JobMix job_mix(const Bid& bid) const;

  // Each of these gives a prospect for each bid, and then one for the unchanged site.

  /// The full set of replays: each year on the study's own seeds, the site at saturation, and both ends of each
  /// uncertainty that needs replays. `mixes` has one for each prospect, which is empty for a bid that is not to be
  /// replayed.
  std::vector<Prospect> replay_offers(std::vector<Bid> bids, std::span<const std::optional<JobMix>> mixes,
                                      std::span<const Uncertainty> uncertainties);
  /// Replays only the years, on the study's own seeds and under other assumptions.
  std::vector<Prospect> replay_under(std::vector<Bid> bids, const Assumptions& assumptions, const std::string& label);
  /// Replays only the years, on seeds that nothing else uses.
  std::vector<Prospect> replay_for_search(std::vector<Bid> bids);
  /// Replays only the years, in the first few replicates, under each scenario of demand that can be replayed. Waits are
  /// over each bid's own jobs, and not over those that all bids ran.
  std::map<DemandScenario, std::vector<Prospect>> replay_demand(std::vector<Bid> bids, Findings& findings);

  /// By bid: whether it meets the targets in the last year, on the study's own seeds, without rejecting more work than
  /// is allowed.
  std::vector<bool> meet_targets(const std::vector<Bid>& bids);

 private:
  /// An effect that is still to be replayed.
  struct Probe {  // NOLINT(bugprone-exception-escape): as for Usage
    Prospect::Effect effect;
    std::array<VariantId, 2> variants{};
  };
  /// What is replayed of an offer besides its years. The first two are by stage.
  struct Extras {
    std::vector<VariantId> saturated;
    std::vector<VariantId> faster_growth;
    std::vector<Probe> probes;
  };

  [[nodiscard]] Variant variant_of(const Bid& bid, const Assumptions& assumptions, double load,
                                   std::string what_if = {}) const;
  /// A prospect with its stages, and no replays yet. A stage that is like a known site takes its name, and so shares
  /// its replays.
  Prospect prospect_of(const Bid& bid, const Assumptions& assumptions);
  Prospect add_years(const Bid& bid, const Assumptions& assumptions, bool is_for_search);
  VariantId add_once(Variant variant);
  VariantId add_saturated(const Bid& bid, const JobMix& mix);
  void add_probes(const Prospect& prospect, size_t stage, const JobMix& mix, std::span<const Uncertainty> uncertainties,
                  std::vector<Probe>& probes);
  std::vector<Prospect> replay_years(std::vector<Bid> bids, const Assumptions& assumptions, bool is_for_search,
                                     const std::string& label);

  [[nodiscard]] StudyRow replayed(VariantId id, int replicate = 0) const;
  /// The mean of its first replicates.
  [[nodiscard]] Yearly mean_year(const Prospect& prospect, size_t stage, VariantId id, int replicates = 1) const;
  /// If any of these failed, the prospect is left without replays, and has a breach that says why.
  bool have_run(std::span<const VariantId> variants, Prospect& prospect) const;
  void find_lost_work(const Prospect& unchanged, Prospect& prospect) const;
  void read_years(std::vector<Prospect>& prospects, const Assumptions& assumptions);
  void read_extras(const Extras& extras, Prospect& prospect) const;

  std::shared_ptr<const Market> market_;
  Runner& runner_;
  Assumptions stated_;
  double most_load_ = 1;
  CommonWaits common_waits_;
  /// The sites that have been replayed.
  std::vector<Bid> sites_;
};

}  // namespace tercel
