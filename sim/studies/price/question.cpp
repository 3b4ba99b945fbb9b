#include "sim/studies/price/question.h"

#include <numeric>
#include <set>

#include "platforms/build.h"
#include "sim/scenario/projection_settings.h"
#include "sim/studies/price/repricing.h"
#include "sim/studies/price/resource_figures.h"

namespace tercel {

PriceQuestion::PriceQuestion(LoadedStudy& its_study, Runner& runner)
    : study(its_study),
      site(runner.scenario_of(
          {.edit =
               [&](LoadedScenario& scenario) {
                 apply_edits({{&study.message.price().add(), FieldPath("price.add")}}, study, scenario);
               }})),
      platform(site.locations.explain([&] { return build_platform(site.message.platform(), FieldPath("platform")); })) {
  study.locations.explain([&] {
    read_resources(*its_study.message.mutable_price()->mutable_response(), runner);
    complete(*its_study.message.mutable_costs(), site.message.platform());
    if (std::ranges::count(study.message.price().ratios(), 0.0) > 0)
      FieldPath("price.ratios").fail("a ratio must be above 0");
    check_tariffs();
    choose_shares();
  });
}

void PriceQuestion::read_resources(config::Response& given, Runner& runner) {
  const FieldPath path("price.response");
  if (!given.has_priced() && !given.has_reference()) path.blame([&] { choose_resources(platform, given); });
  response = build_response(given, path, platform);
  for (const auto& [field, resource] : {std::pair("priced", &given.priced()), {"reference", &given.reference()}}) {
    if (resource->has_annual_cost_usd() && resource->annual_cost_usd() == 0)
      (path / field / "annual_cost_usd").fail("a yearly cost must be above 0");
  }
  find_used_partitions(given, runner);
  today = significant(price_ratio(platform, response), 6);
  if (!std::isfinite(today) || today == 0)
    path.fail("today's tariff charges nothing for one of the two resources; give it a rate to start from");
}

/// A resource's price is that of the partition in which most of it is used.
void PriceQuestion::find_used_partitions(config::Response& given, Runner& runner) {
  constexpr double kLeastShare = 0.05;
  const Prepared prepared = runner.prepared({.edit = [&](LoadedScenario& scenario) { scenario = site; }});
  const Jobs& jobs = prepared.projected.jobs;
  std::array<std::vector<double>, 2> hours{std::vector<double>(platform.partitions.size()),
                                           std::vector<double>(platform.partitions.size())};
  for (const Request& request : jobs.requests.jobs) {
    if (!request.has_options()) continue;
    const Shape& shape = jobs.requests.shape_of(request.first_option);
    if (const auto side = response.side_of(shape, platform.node_type_indices[shape.eligible.first()]))
      hours.at(*side)[shape.partition] +=
          response.sides.at(*side).units_of(shape, platform.type_of(shape.eligible.first())) *
          in_hours(jobs.records[request.first_option].runtime);
  }
  for (const int side : {0, 1}) {
    config::Resource& resource = side == Response::kPriced ? *given.mutable_priced() : *given.mutable_reference();
    const auto most = std::ranges::max_element(hours.at(side));
    if (!resource.partitions().empty() || *most == 0) continue;
    resource.add_partitions(platform.partitions[most - hours.at(side).begin()].name);
    for (const int partition : response.sides.at(side).partitions) {
      if (platform.partitions[partition].name != resource.partitions(0))
        resource.add_partitions(platform.partitions[partition].name);
    }
  }
  response = build_response(given, FieldPath("price.response"), platform);
  const std::vector<double>& priced = hours[Response::kPriced];
  used_ = {response.sides[Response::kPriced].partitions[0]};
  for (size_t i = 0; i < priced.size(); ++i) {
    if (priced[i] > kLeastShare * std::accumulate(priced.begin(), priced.end(), 0.0))
      used_.push_back(static_cast<int>(i));
  }
}

void PriceQuestion::check_tariffs() const {
  const FieldPath path("price");
  const config::Price& price = study.message.price();
  for (int i = 0; i < price.tariffs_size(); ++i) {
    if (price.tariffs(i).name().empty()) (path / "tariffs").element("", i).fail("a tariff needs a `name`");
    for (const config::Multiplier& multiplier : price.tariffs(i).tariff().multipliers()) {
      if (multiplier.has_when() || multiplier.has_by_time() ||
          find_named(platform.tariff.multipliers, multiplier.name()) >= 0)
        continue;
      (path / "tariffs" / price.tariffs(i).name())
          .fail("today's tariff has no multiplier " + in_quotes(multiplier.name()) +
                ", so this one would apply to every job; give it a `when { qos: ... }`");
    }
  }
}

void PriceQuestion::choose_shares() {
  const config::Price& price = study.message.price();
  std::set<double> all(price.shares().begin(), price.shares().end());
  if (all.empty()) all = {0, std::min(1.0, 2 * response.share)};
  if (*all.rbegin() > 1) FieldPath("price.shares").fail("a share is at most 1");
  if (price.response().rule() == config::Response::STAY_PUT) all.clear();
  all.insert(response.share);
  shares.assign(all.begin(), all.end());
}

std::string PriceQuestion::obstacle_to(double ratio) const {
  return obstacle_to_price(platform, site.message.platform(), response.sides[Response::kPriced], ratio / today, used_);
}

PriceCurve::Costing PriceQuestion::costing() const {
  const config::Costs& costs = study.message.costs();
  const config::Response& resources = study.message.price().response();
  const config::Platform& description = site.message.platform();
  PriceCurve::Costing costing{.costs = costs};
  for (const int side : {0, 1}) {
    const config::Resource& given = side == Response::kPriced ? resources.priced() : resources.reference();
    costing.yearly_costs.at(side) = given.annual_cost_usd();
    if (given.has_annual_cost_usd()) continue;
    costing.adds_energy.at(side) = true;
    for (int i = 0; i < description.node_types_size(); ++i) {
      const config::NodeType& type = description.node_types(i);
      if (!response.sides.at(side).node_types[i]) continue;
      costing.yearly_costs.at(side) += type.count() * share_of_node(response.sides.at(side), platform.node_types[i]) *
                                       yearly_cost_of(type, description, costs);
    }
  }
  return costing;
}

Findings PriceQuestion::other_prices() const {
  constexpr double kSame = 0.01;
  Findings findings;
  for (const PricedResource& resource : response.sides) {
    const NodeType& quoted =
        platform.node_types[whole_node(platform, resource, resource.partitions[0]).parts[0].node_type];
    for (const NodeType& type : platform.node_types) {
      PricedResource one = resource;
      one.nodes = platform.nodes_of(type);
      one.nodes &= resource.nodes;
      const auto partition = std::ranges::find_if(
          resource.partitions, [&](int index) { return platform.partitions[index].nodes.intersects(one.nodes); });
      if (partition == resource.partitions.end()) continue;
      one.partitions = {*partition};
      const double multiple = hourly_price(platform, one) / hourly_price(platform, resource);
      if (std::abs(multiple - 1) <= kSame) continue;
      findings.warn(Finding::Code::kOtherNodePrice, {multiple}, {resource.label, quoted.name, type.name});
    }
  }
  return findings;
}

void choose_resources(const Platform& platform, config::Response& response) {
  const bool by_node = has_cpu_nodes(platform);
  const auto is_other = [&](const NodeType& type) { return !has_same_hardware(type, platform.node_types[0]); };
  const auto last = std::find_if(platform.node_types.rbegin(), platform.node_types.rend(), is_other);
  for (const NodeType& type : platform.node_types) {
    const bool is_priced =
        by_node ? type.capacity[kGpus] > 0 : last != platform.node_types.rend() && has_same_hardware(type, *last);
    if (is_priced) response.mutable_priced()->add_node_types(type.name);
    if (by_node ? type.accelerators.empty() : !is_other(type)) response.mutable_reference()->add_node_types(type.name);
  }
  if (!response.has_priced())
    throw InputError("the site has no GPU nodes beside others; name a `priced` and a `reference` resource");
  if (by_node) {
    response.mutable_priced()->set_label("GPU node");
    response.mutable_reference()->set_label("CPU node");
  } else {
    response.mutable_priced()->set_per(config::Resource::DEVICE);
    response.mutable_reference()->set_per(config::Resource::DEVICE);
  }
}

}  // namespace tercel
