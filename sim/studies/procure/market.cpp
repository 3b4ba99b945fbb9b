#include "sim/studies/procure/market.h"

#include "base/config_edit.h"
#include "base/protobuf_lists.h"
#include "platforms/build.h"
#include "platforms/chassis.h"
#include "platforms/defaults.h"
#include "platforms/slices.h"
#include "platforms/sources.h"
#include "sim/studies/costs.h"

namespace tercel {
namespace {

constexpr int kMostOffers = 100;

void check_offer(const config::Offer& offer, const FieldPath& path, const Platform& site) {
  if (offer.name().empty()) path.fail("an offer needs a `name`");
  for (const std::string& name : offer.retires())
    (path / "retires").blame([&] { return index_named(site.node_types, name, "node type"); });
  for (const std::string& name : offer.joins())
    (path / "joins").blame([&] { return index_named(site.partitions, name, "partition"); });
  if (offer.replaces_site() && offer.nodes().empty())
    (path / "replaces_site").fail("an offer that replaces the site needs `nodes`");
  if (offer.has_rent_per_node_hour() && offer.donated()) (path / "donated").fail("nodes are either rented or donated");
  if (offer.nodes().empty() && (offer.has_other_capital() || offer.has_other_yearly()))
    path.fail("an offer without `nodes` has no costs of its own");
}

}  // namespace

Hardware Item::whole(int nodes, const Fabric& fabric, const Application& app) const {
  const bool uses_them = !type.accelerators.empty() && lists(app.ported_to, type.accelerators[0].device.kind);
  return {&type, &fabric, uses_them ? type.accelerators.data() : nullptr, nodes,
          1.0 * nodes * (uses_them ? type.accelerators[0].count : type.capacity[kCores])};
}

void Bid::add_lots(std::span<const Item> items, const config::Offer& lot, int lots) {
  for (const Item& item : items) {
    if (item.offer == &lot && lots > 0) added.push_back({&item, lots * static_cast<int>(item.description.count())});
  }
}

std::vector<Bid::Nodes> Bid::all() const {
  std::vector<Nodes> nodes = kept;
  nodes.insert(nodes.end(), added.begin(), added.end());
  return nodes;
}

Market::Market(LoadedStudy& study, const Runner& runner)
    : study_(study),
      description_(runner.unedited().message.platform()),
      site_(runner.unedited().locations.explain([&] { return build_platform(description_, FieldPath("platform")); })),
      library_(runner.unedited().message.models(), FieldPath("models")) {
  study.locations.explain([&] {
    complete(*study.message.mutable_costs(), description_);
    validate(*study.message.mutable_purchase());
    for (const config::NodeType& type : description_.node_types()) items_.push_back(item_of(type));
    const FieldPath path("purchase");
    for (const config::Offer& offer : purchase().offers()) add_items(offer, path / "offers" / offer.name());
    for (const config::Offer& lot : purchase().catalogue().lots()) add_items(lot, path / "catalogue.lots" / lot.name());
    for (const config::Offer& offer : purchase().offers()) {
      if (keeping_ == nullptr && offer.nodes().empty() && offer.retires().empty()) keeping_ = &offer;
    }
    const config::Workload& workload = runner.unedited().message.workload();
    weigh(workload.has_recorded_on() ? workload.recorded_on() : runner.unedited().message.platform());
    for (const config::Purchase::Factor& speed : purchase().speeds()) {
      (path / "speeds" / speed.name()).blame([&] { element_named(description_.devices(), speed.name(), "device"); });
      if (speed.value() == 0) (path / "speeds" / speed.name()).fail("a speed needs a `value` above 0");
    }
  });
}

void Market::validate(config::Purchase& purchase) const {
  const FieldPath path("purchase");
  const config::PurchaseLimits& limits = purchase.limits();
  if (site_.is_pool) path.fail("a pool has no hardware to compare offers with; describe the site's nodes");
  if (purchase.has_catalogue() && purchase.catalogue().lots().empty())
    (path / "catalogue").fail("the catalogue is empty; give it `lots`");
  if (purchase.offers().empty() && !purchase.has_catalogue())
    path.fail("there is nothing to choose from; give `offers`, or a `catalogue`");
  if (purchase.offers_size() > kMostOffers)
    (path / "offers").fail("there may be at most 100 offers; a `catalogue` can search more");
  for (int i = 0; i < purchase.offers_size(); ++i)
    check_offer(purchase.offers(i), (path / "offers").element(purchase.offers(i).name(), i), site_);
  for (int i = 0; i < purchase.catalogue().lots_size(); ++i) {
    const config::Offer& lot = purchase.catalogue().lots(i);
    const FieldPath at = (path / "catalogue.lots").element(lot.name(), i);
    check_offer(lot, at, site_);
    if (lot.nodes().empty() || !lot.retires().empty() || lot.replaces_site())
      at.fail("a lot needs `nodes`; only the whole catalogue can retire any");
  }
  for (const std::string& name : purchase.catalogue().retires())
    (path / "catalogue.retires").blame([&] { return index_named(site_.node_types, name, "node type"); });
  if (purchase.catalogue().finalists() < 1 || purchase.catalogue().finalists() > kMostOffers)
    (path / "catalogue.finalists").fail("`finalists` must be from 1 to 100");
  if (!purchase.has_objective())
    purchase.set_objective(limits.has_capital() || limits.has_lifetime_cost() ? config::Purchase::MOST_WORK
                                                                              : config::Purchase::LEAST_COST_PER_WORK);
  assume(purchase, "growth", 0.1, "demand grows by a tenth each year");
  assume(purchase, "ported_share", 0.5, "no share of ported work has been measured");
  assume(purchase, "porting_cost", 150000, "about a person's year");
  if (purchase.growth() > 2) (path / "growth").fail("`growth` is a share for each year, such as 0.1");
  if (purchase.ported_share() > 1) (path / "ported_share").fail("`ported_share` is at most 1");
  if (limits.has_rack_kw() && limits.rack_kw() == 0) (path / "limits.rack_kw").fail("`rack_kw` must be above 0");
  (path / "peak_precision").blame([&] { return parse_precision(purchase.peak_precision()); });
  if (limits.has_precision()) (path / "limits.precision").blame([&] { return parse_precision(limits.precision()); });
  for (const std::string& name : limits.applications())
    (path / "limits.applications").blame([&] { return library_.application(name).name; });
}

config::NodeType Market::expanded(const config::NodeType& given, const FieldPath& path) const {
  const int namesake = find_named(site_.node_types, given.name());
  config::NodeType type;
  if (given.has_like() || namesake >= 0) {
    type = description_.node_types(given.has_like() ? (path / "like").blame([&] {
      return index_named(site_.node_types, given.like(), "node type");
    })
                                                    : namesake);
    std::vector<const char*> stale{"count", "hosts", "price_usd", "from", "until"};
    if (given.has_cpu() || given.has_sockets()) stale.insert(stale.end(), {"cores", "busy_watts", "idle_watts"});
    const bool keeps_price = type.has_price_usd() && !given.has_cpu() && given.accelerators().empty();
    const double price = type.price_usd();
    for (const char* const field : stale) {
      type.GetReflection()->ClearField(&type, config::NodeType::descriptor()->FindFieldByName(field));
      withdraw_citation(type, field);
    }
    if (keeps_price) assume(type, "price_usd", price, "that of the site's own");
  }
  overlay(type, given);
  type.clear_like();
  type.set_stands_in(true);
  if (given.name().empty()) type.set_name((type.accelerators().empty() ? type.cpu() : type.accelerators(0).device()));
  if (find_named(site_.node_types, type.name()) >= 0) type.set_name(type.name() + "-new");
  if (type.count() == 0) path.fail("give the nodes a `count`");
  return type;
}

void Market::add_items(const config::Offer& offer, const FieldPath& path) {
  config::Platform trial;
  *trial.mutable_devices() = offer.devices();
  for (int i = 0; i < offer.nodes_size(); ++i) {
    const FieldPath at = (path / "nodes").element(offer.nodes(i).name(), i);
    trial.clear_node_types();
    *trial.add_node_types() = expanded(offer.nodes(i), at);
    for (const config::Device& device : description_.devices()) {
      if (find_element(trial.devices(), device.name()) == nullptr) *trial.add_devices() = device;
    }
    lend_devices(study_.scenario.message.models(), trial);
    at.blame([&] {
      try {
        resolve_bases(trial, path, study_.message.folder(), study_.locations);
        complete(trial, path);
        for (const config::Device& device : trial.devices()) {
          const config::Device* known = find_element(description_.devices(), device.name());
          if (known == nullptr) *description_.add_devices() = device;
          if (known != nullptr && known->SerializeAsString() != device.SerializeAsString())
            throw InputError("the site or another offer has a different device called " + in_quotes(device.name()) +
                             "; give this one its own name");
        }
        items_.push_back(item_of(trial.node_types(0)));
      } catch (const FieldError& error) {
        // Its path is within a platform that the user never saw.
        throw InputError(error.cause());
      }
    });
    Item& item = items_.back();
    item.offer = &offer;
    item.path = at;
    item.offer_path = path;
    if (item.misfit) continue;
    const auto is_familiar = [&](const Item& own) {
      return std::ranges::any_of(own.type.accelerators, [&](const Accelerators& group) {
        const Device& device = item.type.accelerators[0].device;
        return group.device.kind == device.kind &&
               (group.device.family == device.family || group.device.family.empty() || device.family.empty());
      });
    };
    item.needs_port = offer.has_needs_port()
                          ? offer.needs_port()
                          : !item.type.accelerators.empty() && std::ranges::none_of(owned(), is_familiar);
    item.misfit = unmet_need(item);
  }
}

Item Market::item_of(const config::NodeType& description) const {
  Item item{.index = items_.size(),
            .description = description,
            .device = description.accelerators().empty() ? description.cpu() : description.accelerators(0).device(),
            .price = price_of(description, description_, costs()),
            .is_quoted = description.has_price_usd() && basis_of(description, {"price_usd"}) != Basis::kAssumed,
            .adds_network = !description.has_price_usd() || basis_of(costs(), {"network_per_nic"}) != Basis::kAssumed,
            .idle_watts = description.idle_watts(),
            .modelled_watts = description.busy_watts(),
            .nameplate_watts = description.busy_watts()};
  for (const config::Accelerators& group : description.accelerators()) {
    const config::Device& device = element_named(description_.devices(), group.device(), "device");
    item.idle_watts += cards_in(group) * device.idle_watts();
    item.modelled_watts += cards_in(group) * group.busy_watts();
    item.nameplate_watts += cards_in(group) * device.tdp_watts();
  }
  if (description.has_supply_watts()) item.nameplate_watts = description.supply_watts();
  if (const std::string misfit = misfit_of(description, description_); !misfit.empty()) {
    item.misfit = {.code = Finding::Code::kCardsDoNotFit, .names = {item.device, misfit}};
    return item;
  }
  config::Platform alone;
  *alone.mutable_devices() = description_.devices();
  *alone.add_node_types() = description;
  Platform built;
  build_nodes(alone, FieldPath("platform"), built);
  item.type = built.node_types[0];
  return item;
}

std::optional<Finding> Market::unmet_need(const Item& item) const {
  const config::PurchaseLimits& limits = purchase().limits();
  const Device& device = item.type.accelerators.empty() ? item.type.cpu : item.type.accelerators[0].device;
  if (limits.has_precision()) {
    const Precision precision = parse_precision(limits.precision());
    const double rate = precision == Precision::kFp16 ? device.fp16_matrix : matrix_peak(device, precision);
    if (rate == 0) return Finding{.code = Finding::Code::kLacksPrecision, .names = {device.name, limits.precision()}};
  }
  for (const std::string& name : limits.applications()) {
    const Application& app = library_.application(name);
    if (!lists(app.ported_to, device.kind))
      return Finding{.code = Finding::Code::kNotPorted, .names = {name, device.kind}};
    const Prediction least = models().predict(app, {1}, item.whole(1, site_.fabric, app));
    if (!least.is_feasible() && !least.lacks_memory)
      return Finding{.code = Finding::Code::kCannotRun, .names = {name, least.obstacle}};
  }
  return std::nullopt;
}

void Market::weigh(const config::Platform& recorded_on) {
  for (const config::NodeType& type : recorded_on.node_types())
    weights_.emplace_back(type.name(), price_of(type, recorded_on, costs()));
  for (const config::Purchase::Factor& weight : purchase().weights()) {
    const FieldPath path = FieldPath("purchase.weights") / weight.name();
    path.blame([&] { element_named(recorded_on.node_types(), weight.name(), "node type"); });
    if (!weight.has_value()) path.fail("a weight needs a `value`");
    std::ranges::find(weights_, weight.name(), &std::pair<std::string, double>::first)->second = weight.value();
  }
  if (std::ranges::none_of(weights_, &std::pair<std::string, double>::second))
    FieldPath("purchase.weights").fail("every node type's work is worth nothing; give `weights`, or prices above 0");
}

template <class Retiring>
Bid Market::site_less(const Retiring& retiring) const {
  Bid bid;
  for (const Item& item : owned()) {
    if (!retiring.replaces_site() && !lists(retiring.retires(), item.type.name))
      bid.kept.push_back({&item, item.type.count});
  }
  return bid;
}

Bid Market::unchanged() const {
  return {keeping_ != nullptr ? keeping_->name() : "the site as it is", site_less(config::Offer()).kept};
}

Bid Market::empty_design() const { return site_less(purchase().catalogue()); }

Bid Market::bid_of(const config::Offer& offer) const {
  Bid bid{offer.name(), site_less(offer).kept};
  bid.add_lots(offered(), offer, 1);
  return bid;
}

}  // namespace tercel
