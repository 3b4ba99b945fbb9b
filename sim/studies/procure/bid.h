#pragma once

#include "base/finding.h"
#include "models/models.h"
#include "sim/scenario/purchase.pb.h"

namespace tercel {

/// In years from the start of the service life.
struct YearSpan {
  double from = 0;
  double until = kUnlimited;

  [[nodiscard]] bool contains(double time) const { return from <= time && time < until; }
  /// Years count from 0.
  [[nodiscard]] double share_of(int year) const {
    return std::max(0.0, std::min(until, year + 1.0) - std::max(from, 1.0 * year));
  }
};

/// One kind of node: the site's own, or one that is on offer.
struct Item {
  /// Among the market's items.
  size_t index = 0;
  /// Completed. Its count is the site's, or one lot's.
  config::NodeType description;
  /// Requires that it has no misfit.
  NodeType type;
  /// Its offer or step; null for the site's own.
  const config::Offer* offer = nullptr;
  /// Of its description within the study, and of its offer.
  FieldPath path{};
  FieldPath offer_path{};
  /// Its first accelerator, or else its CPU.
  std::string device;
  /// When a new one is there.
  YearSpan years;
  double price = 0;
  bool is_rented = false;
  bool is_quoted = false;
  bool needs_port = false;
  /// Its price leaves its network out, and its offer gives no price for that.
  bool adds_network = false;
  /// For one node, by its offer's `network`.
  double network_price = 0;
  double idle_watts = 0;
  double modelled_watts = 0;
  double nameplate_watts = 0;
  /// Why such a node cannot be built, or does not meet the purchase's requirements.
  std::optional<Finding> misfit;

  [[nodiscard]] bool is_bought() const { return offer != nullptr && !is_rented && !offer->donated(); }
  /// All of so many such nodes, as an application would use them: their accelerators if it is ported to those, or else
  /// their cores.
  [[nodiscard]] Hardware whole(int nodes, const Fabric& fabric, const Application& app) const;
};

/// What the site could do: an offer, a plan or a design from the catalogue. It points into its market.
struct Bid {
  struct Nodes {
    const Item* item = nullptr;
    int count = 0;

    bool operator==(const Nodes&) const = default;
  };
  /// An offer, a lot or a step of a plan, with costs and remedies of its own.
  struct Step {
    const config::Offer* offer = nullptr;
    YearSpan years;
  };
  std::string name;
  /// Each in the market's order. The site's own are kept unless they go at the very start.
  std::vector<Nodes> kept;
  std::vector<Nodes> added;
  std::vector<Step> steps;
  /// When those that are kept for a time go.
  std::map<const Item*, double> retirements;
  /// New nodes come this much later than their items say, and those that are bought cost this many times as much.
  double delay = 0;
  double price_factor = 1;

  /// The kept and then the added, which is the order of its platform's node types.
  [[nodiscard]] std::vector<Nodes> all() const;
  [[nodiscard]] YearSpan years_of(const Item& item) const;
  [[nodiscard]] std::vector<const config::Remedy*> remedies() const;
  /// The times between its changes, of those before `end`. The last never ends.
  [[nodiscard]] std::vector<YearSpan> stages(double end) const;
  /// The site as it is at that time, as if it had always been so.
  [[nodiscard]] Bid at(double time) const;
  /// Whether its replays would be the same as the other's.
  [[nodiscard]] bool is_like(const Bid& other) const {
    return kept == other.kept && added == other.added && retirements == other.retirements && delay == other.delay &&
           remedies() == other.remedies();
  }
};

}  // namespace tercel
