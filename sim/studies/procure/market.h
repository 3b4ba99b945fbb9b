#pragma once

#include "sim/studies/runner.h"

namespace tercel {

/// One kind of node: the site's own, or one that is on offer.
struct Item {
  /// Among the market's items.
  size_t index = 0;
  /// Completed. Its count is the site's, or one lot's.
  config::NodeType description;
  /// Requires that it has no misfit.
  NodeType type;
  /// Null for the site's own.
  const config::Offer* offer = nullptr;
  /// Of its description within the study, and of its offer.
  FieldPath path{};
  FieldPath offer_path{};
  /// Its first accelerator, or else its CPU.
  std::string device;
  double price = 0;
  bool is_quoted = false;
  bool needs_port = false;
  /// Its price leaves its network out.
  bool adds_network = false;
  double idle_watts = 0;
  double modelled_watts = 0;
  double nameplate_watts = 0;
  /// Why no such node can be built, or would not do.
  std::optional<Finding> misfit;

  [[nodiscard]] bool is_rented() const { return offer != nullptr && offer->has_rent_per_node_hour(); }
  [[nodiscard]] bool is_bought() const { return offer != nullptr && !is_rented() && !offer->donated(); }
  /// Its accelerators, if it has any and the application is ported to them, or else its cores.
  [[nodiscard]] Hardware whole(int nodes, const Fabric& fabric, const Application& app) const;
};

/// A state in which the site could be: an offer, or a design from the catalogue. It points into its market.
struct Bid {
  struct Nodes {
    const Item* item = nullptr;
    int count = 0;

    bool operator==(const Nodes&) const = default;
  };
  std::string name;
  /// Each in the market's order.
  std::vector<Nodes> kept;
  std::vector<Nodes> added;

  void add_lots(std::span<const Item> items, const config::Offer& lot, int lots);
  /// The kept and then the added, which is the order of its platform's node types.
  [[nodiscard]] std::vector<Nodes> all() const;
  [[nodiscard]] bool has_same_nodes(const Bid& other) const { return kept == other.kept && added == other.added; }
};

/// The site and all that is on offer, validated.
class Market {
 public:
  /// It writes the study's defaults in, and keeps pointers into it.
  Market(LoadedStudy& study, const Runner& runner);
  Market(const Market&) = delete;
  Market& operator=(const Market&) = delete;
  ~Market() = default;

  [[nodiscard]] const config::Purchase& purchase() const { return study_.message.purchase(); }
  [[nodiscard]] const config::Costs& costs() const { return study_.message.costs(); }
  [[nodiscard]] const config::Projection& projection() const { return study_.scenario.message.projection(); }
  [[nodiscard]] std::span<const Item> items() const { return items_; }
  /// In the site's order.
  [[nodiscard]] std::span<const Item> owned() const { return items().first(site_.node_types.size()); }
  [[nodiscard]] std::span<const Item> offered() const { return items().subspan(site_.node_types.size()); }
  [[nodiscard]] const Platform& site() const { return site_; }
  /// The site's description, with every device that is on offer.
  [[nodiscard]] const config::Platform& description() const { return description_; }
  [[nodiscard]] const Models& models() const { return library_.models; }
  /// The node types that the jobs were recorded on, and what an hour on each is worth.
  [[nodiscard]] const std::vector<std::pair<std::string, double>>& weights() const { return weights_; }
  /// The offer that keeps the site as it is. With one, costs and work are measured from having nothing.
  [[nodiscard]] const config::Offer* keeping() const { return keeping_; }

  /// It has the name of the offer that keeps the site, if there is one.
  [[nodiscard]] Bid unchanged() const;
  [[nodiscard]] Bid bid_of(const config::Offer& offer) const;
  /// The site, less what the catalogue retires.
  [[nodiscard]] Bid empty_design() const;

 private:
  void validate(config::Purchase& purchase) const;
  void add_items(const config::Offer& offer, const FieldPath& path);
  [[nodiscard]] config::NodeType expanded(const config::NodeType& given, const FieldPath& path) const;
  [[nodiscard]] Item item_of(const config::NodeType& description) const;
  [[nodiscard]] std::optional<Finding> unmet_need(const Item& item) const;
  void weigh(const config::Platform& recorded_on);
  template <class Retiring>
  [[nodiscard]] Bid site_less(const Retiring& retiring) const;

  LoadedStudy& study_;
  config::Platform description_;
  Platform site_;
  ModelLibrary library_;
  std::vector<Item> items_;
  std::vector<std::pair<std::string, double>> weights_;
  const config::Offer* keeping_ = nullptr;
};

}  // namespace tercel
