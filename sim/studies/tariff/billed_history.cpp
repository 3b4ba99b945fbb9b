#include "sim/studies/tariff/billed_history.h"

#include "platforms/build.h"
#include "sim/projection/recorded_nodes.h"
#include "workloads/time_base.h"

namespace tercel {

BilledHistory::BilledHistory(const LoadedScenario& site, const TariffForm& form, Runner& runner) : form_(form) {
  LoadedScenario scenario = site;
  config::Platform& platform = *scenario.message.mutable_platform();
  *platform.mutable_former_tariff()->mutable_tariff() = platform.tariff();
  *platform.mutable_tariff() = form.blank_tariff();
  scenario.message.clear_window();
  prepared_ = prepare(scenario, Purpose::kBill, runner.models_of(scenario), [&] {
    Trace trace = load_trace(scenario, Purpose::kBill);
    const Platform built = build_platform(site.message.platform(), FieldPath("platform"));
    locate_jobs(trace, built);
    drawn_jobs = draw_locations(trace, built, site.message.seed());
    return trace;
  });
  const std::vector<double> joules = gather_jobs();
  add_unused_types();
  find_classes();
  add_up_classes(joules);
}

std::vector<double> BilledHistory::gather_jobs() {
  std::vector<double> joules;
  const Platform& platform = prepared_.platform;
  const Trace& trace = prepared_.trace;
  const Jobs& jobs = prepared_.projected.jobs;
  // By the shape that was asked for, and how many nodes of each type it had.
  std::map<std::pair<ShapeId, std::vector<int>>, size_t> known;
  std::map<NameId, int> account_numbers;
  Time end;
  for (JobId id = 0; id < trace.jobs.size(); ++id) {
    const Job& job = trace.jobs[id];
    const OptionId option = jobs.requests.jobs[id].first_option;
    if (option == jobs.requests.jobs[id].end_option || jobs.records[option].never_starts) continue;
    const Shape& shape = jobs.requests.shape_of(option);
    const Usage usage = usage_of(platform, shape, likely_nodes(trace, job, platform, shape));
    std::vector<int> types;
    for (const Usage::Part& part : usage.parts) types.insert(types.end(), {part.node_type, part.nodes});
    const auto [index, is_new] = known.try_emplace({jobs.requests.options[option].shape, types}, shapes.size());
    if (is_new) shapes.push_back({usage});
    const auto [account, is_new_account] = account_numbers.try_emplace(job.account, accounts.size());
    if (is_new_account) {
      accounts.emplace_back(trace.names[job.account]);
      charges_today.push_back(0);
    }
    const double charge = charge_for(today(), usage, {job.runtime});
    JobShape& gathered = shapes[index->second];
    ++gathered.jobs;
    gathered.hours += in_hours(job.runtime);
    gathered.charge_today += charge;
    gathered.hours_of[account->second] += in_hours(job.runtime);
    charges_today[account->second] += charge;
    const Power power = power_of(platform, usage, jobs.records[option]);
    joules.resize(shapes.size());
    joules[index->second] += (power.busy - power.idle) * in_seconds(job.runtime);
    end = std::max(end, job.submit + job.runtime);
  }
  const TimeBase base = time_base_of(trace);
  window_ = base.from < base.to ? Window{base.from, base.to} : Window{Time(), end};
  hours = in_hours(window_.length());
  return joules;
}

void BilledHistory::add_unused_types() {
  const Platform& platform = prepared_.platform;
  std::vector<bool> is_used(platform.node_types.size());
  for (const JobShape& shape : shapes) is_used[shape.usage.parts[0].node_type] = true;
  for (int partition = 0; partition < std::ssize(platform.partitions); ++partition) {
    for (const int type : node_types_in(platform, platform.partitions[partition])) {
      if (is_used[type]) continue;
      Totals part = totals_of(platform.node_types[type].capacity, 1);
      const double parts = part[kGpus] > 0 ? part[kGpus] : 1;
      for (double& amount : part) amount /= parts;
      shapes.push_back({usage_of_part(partition, type, part)});
      is_used[type] = true;
    }
  }
}

void BilledHistory::find_classes() {
  const Platform& platform = prepared_.platform;
  // By node type and partition: the charge, and then the hours, which decide where nothing is charged.
  std::map<std::pair<int, int>, std::pair<double, double>> by_cell;
  for (const JobShape& shape : shapes) {
    auto& [charge, held] = by_cell[{shape.usage.parts[0].node_type, shape.usage.partition}];
    charge += shape.charge_today;
    held += shape.hours;
  }
  std::vector<std::pair<std::pair<int, int>, std::pair<double, double>>> cells(by_cell.begin(), by_cell.end());
  std::ranges::stable_sort(cells, std::greater(), [](const auto& cell) { return cell.second; });
  // A type that is in no partition still needs a class.
  for (int type = 0; type < std::ssize(platform.node_types); ++type) cells.push_back({{type, -1}, {}});
  class_of.assign(platform.node_types.size(), -1);
  for (const auto& cell : cells) {
    const auto [type, partition] = cell.first;
    if (class_of[type] >= 0) continue;
    const NodeType& nodes = platform.node_types[type];
    const Accelerators* gpus = nodes.accelerators_of(kGpus);
    const std::string& device = gpus == nullptr ? nodes.cpu.name : gpus->device.name;
    const auto takes_it = [&, is_in_none = partition < 0](const PriceClass& other) {
      return other.device == device && (is_in_none || nodes.has_node_in(platform.partitions[other.partition].nodes));
    };
    class_of[type] = static_cast<int>(std::ranges::find_if(classes, takes_it) - classes.begin());
    if (class_of[type] < std::ssize(classes)) continue;
    const auto leader = static_cast<int>(std::ranges::find(classes, device, &PriceClass::device) - classes.begin());
    classes.push_back({leader == class_of[type] ? device : device + " in " + platform.partitions[partition].name,
                       device, gpus != nullptr, leader, partition, type});
  }
  for (JobShape& shape : shapes) shape.price_class = class_of[shape.usage.parts[0].node_type];
}

void BilledHistory::add_up_classes(const std::vector<double>& joules) {
  const Platform& platform = prepared_.platform;
  for (size_t i = 0; i < joules.size(); ++i) {
    PriceClass& hardware = classes[shapes[i].price_class];
    hardware.held_hours += hardware.units_in(shapes[i].usage) * shapes[i].hours;
    hardware.joules += joules[i];
  }
  for (size_t i = 0; i < platform.node_types.size(); ++i) {
    const NodeType& type = platform.node_types[i];
    const double node_hours = offered_node_hours(prepared_, platform.nodes_of(type), window_);
    PriceClass& hardware = classes[class_of[i]];
    hardware.offered_hours += node_hours * totals_of(type.capacity, 1).at(hardware.has_gpus ? kGpus : kCores);
    hardware.joules += type.idle_draw() * node_hours * 3600;
  }
}

const Platform& BilledHistory::under(const TariffWeights& weights) {
  form_.put(weights, prepared_.platform);
  return prepared_.platform;
}

std::vector<double> BilledHistory::bills(const Platform& platform, bool is_exact) const {
  std::vector<double> all;
  all.reserve(shapes.size());
  for (const JobShape& shape : shapes)
    all.push_back(shape.hours * Charger(platform, shape.usage).hourly_charge(!is_exact));
  return all;
}

std::vector<double> BilledHistory::by_account(const std::vector<double>& bills) const {
  std::vector<double> totals(accounts.size());
  for (size_t i = 0; i < shapes.size(); ++i) {
    for (const auto& [account, its_hours] : shapes[i].hours_of)
      totals[account] += its_hours > 0 ? bills[i] * its_hours / shapes[i].hours : 0;
  }
  return totals;
}

std::vector<double> BilledHistory::by_class(const std::vector<double>& bills) const {
  std::vector<double> totals(classes.size());
  for (size_t i = 0; i < shapes.size(); ++i) totals[shapes[i].price_class] += bills[i];
  return totals;
}

UnitRates BilledHistory::rates_today(int partition, int node_type) const {
  const Totals node = totals_of(prepared_.platform.node_types[node_type].capacity, 1);
  const auto rate_of = [&](const Totals& held) {
    const Usage usage = usage_of_part(partition, node_type, held);
    const double usage_factor = multiplier_of(prepared_.platform, usage);
    return usage_factor > 0 ? usage_rate_of(today(), usage) / usage_factor : 0;
  };
  const double for_nothing = rate_of({});
  UnitRates rates{};
  for (const int resource : {kCores, kMemory, kGpus}) {
    Totals alone{};
    alone.at(resource) = node.at(resource);
    if (node.at(resource) > 0) rates.at(resource) = (rate_of(alone) - for_nothing) / node.at(resource);
  }
  rates[kMemory] *= kMiBPerGiB;
  // A charge for the node itself goes on its cores.
  rates[kCores] += for_nothing / node[kCores];
  return rates;
}

}  // namespace tercel
