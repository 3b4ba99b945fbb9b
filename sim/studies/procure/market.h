#pragma once

#include "sim/studies/runner.h"

namespace tercel {

/// One kind of node: the site's own, or one that is on offer.
struct Item {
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
  double idle_watts = 0;
  double modelled_watts = 0;
  double nameplate_watts = 0;
  /// Why no such node can be built, or would not do; empty if it can and would.
  std::string misfit;

  [[nodiscard]] bool is_rented() const { return offer != nullptr && offer->has_rent_per_node_hour(); }
  /// Its accelerators, if it has any and the application is ported to them, or else its cores.
  [[nodiscard]] Hardware whole(int nodes, const Fabric& fabric, const Application& app) const;
};

/// A state in which the site could be: an offer, or a design from the catalogue.
struct Bid {
  std::string name;
  /// By item, the site's own included. Fractions stand only in estimates.
  std::vector<double> counts;
};

/// The site and all that is on offer, validated.
class Market {
 public:
  /// It writes the study's defaults in, and keeps pointers into it.
  Market(LoadedStudy& study, Runner& runner);

  [[nodiscard]] const config::Purchase& purchase() const { return study_.message.purchase(); }
  [[nodiscard]] const config::Costs& costs() const { return study_.message.costs(); }
  /// The site's own come first, in its order.
  [[nodiscard]] const std::vector<Item>& items() const { return items_; }
  [[nodiscard]] size_t own_items() const { return site_.node_types.size(); }
  [[nodiscard]] const Platform& site() const { return site_; }
  /// The site's description, with every device that is on offer.
  [[nodiscard]] const config::Platform& description() const { return description_; }
  [[nodiscard]] const Models& models() const { return library_.models; }
  /// The node types that the jobs were recorded on, and what an hour on each is worth.
  [[nodiscard]] const std::vector<std::pair<std::string, double>>& weights() const { return weights_; }

  [[nodiscard]] Bid unchanged() const;
  [[nodiscard]] Bid bid_of(const config::Offer& offer) const;
  /// The site, less what the catalogue retires.
  [[nodiscard]] Bid empty_design() const;
  void add_lots(const config::Offer& lot, double lots, Bid& bid) const;
  /// The offers, or lots, of which a bid has any nodes.
  [[nodiscard]] std::vector<const config::Offer*> offers_in(const Bid& bid) const;

 private:
  void validate(config::Purchase& purchase) const;
  void add_items(const config::Offer& offer, const FieldPath& path);
  [[nodiscard]] config::NodeType expanded(const config::NodeType& given, const FieldPath& path) const;
  [[nodiscard]] Item item_of(const config::NodeType& description) const;
  [[nodiscard]] std::string unmet_need(const Item& item) const;
  void weigh(const config::Platform& recorded_on);
  template <class Retiring>
  [[nodiscard]] Bid site_less(const Retiring& retiring) const;

  LoadedStudy& study_;
  config::Platform description_;
  Platform site_;
  ModelLibrary library_;
  std::vector<Item> items_;
  std::vector<std::pair<std::string, double>> weights_;
};

}  // namespace tercel
