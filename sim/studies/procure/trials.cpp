#include "sim/studies/procure/trials.h"

#include <fmt/format.h>

#include "sim/studies/comparison.h"
#include "sim/studies/procure/installation.h"

namespace tercel {
namespace {

/// The first, the last, and about every other one between.
std::vector<int> years_to_replay(const World& world) {
  const int last = world.years() - 1;
  const int steps = world.growth == 0 ? 0 : std::min((last + 1) / 2, 5);
  std::vector<int> years{0};
  for (int step = 1; step <= steps; ++step) years.push_back((last * step + steps / 2) / steps);
  return years;
}

/// Linear between the loads, and level beyond them.
Yearly interpolated(std::span<const double> loads, std::span<const Yearly> values, double load) {
  const size_t above = std::ranges::lower_bound(loads, load) - loads.begin();
  if (above == 0 || above == loads.size()) return values[above == 0 ? 0 : above - 1];
  const double along = (load - loads[above - 1]) / (loads[above] - loads[above - 1]);
  return (1 - along) * values[above - 1] + along * values[above];
}

/// By row, over the jobs that all the feasible ones ran.
std::vector<double> common_waits_of(std::span<const std::optional<StudyRow>> rows,
                                    const std::vector<bool>& is_feasible) {
  std::vector<Sample> waits(rows.size());
  for (int job = 0; job < rows.back()->waits_size(); ++job) {
    const auto ran = [&](size_t i) { return rows[i] && rows[i]->waits(job) > 0; };
    bool is_common = true;
    for (size_t i = 0; i < rows.size(); ++i) is_common = is_common && (ran(i) || !is_feasible[i]);
    for (size_t i = 0; i < rows.size() && is_common; ++i) waits[i].add(ran(i) ? rows[i]->waits(job) - 1.0 : NAN);
  }
  std::vector<double> means(rows.size());
  std::ranges::transform(waits, means.begin(), [](const Sample& some) { return some.count() > 0 ? some.mean() : 0; });
  return means;
}

}  // namespace

Trials::Trials(const Market& market, Runner& runner, World nominal)
    : market_(market), runner_(runner), nominal_(std::move(nominal)), judge_(market) {}

Variant Trials::variant_of(const Bid& bid, const World& world, double load) const {
  // Only what this bid depends on goes into its name, so that other worlds reuse its replays.
  std::vector<std::string> changes;
  const auto note = [&](const std::string& change) {
    if (std::ranges::count(changes, change) == 0) changes.push_back(change);
  };
  if (world.unknown_work != nominal_.unknown_work)
    note("unknown work " + config::Projection::UnknownWork_Name(world.unknown_work));
  for (size_t i = market_.own_items(); i < bid.counts.size(); ++i) {
    if (bid.counts[i] == 0) continue;
    if (world.speeds[i] != nominal_.speeds[i])
      note(fmt::format("speed of {} {}", market_.items()[i].device, world.speeds[i]));
    if (world.ported_share != nominal_.ported_share && market_.items()[i].needs_port)
      note(fmt::format("ported share {}", world.ported_share));
  }
  const std::string what_if = fmt::format("{}", fmt::join(changes, ", "));
  return {fmt::format("{}, load {}{}{}", bid.name, load, changes.empty() ? "" : ", ", what_if),
          {{"offer", bid.name}, {"load", fmt::format("{}", load)}, {"what_if", what_if}},
          [&market = market_, bid, world, load](LoadedScenario& scenario) {
            install(market, bid, world, scenario);
            config::Workload& workload = *scenario.message.mutable_workload();
            workload.set_load(workload.load() * load);
          }};
}

VariantId Trials::saturate(const Bid& bid) {
  const double factor = significant(2 * fluid_of(bid, nominal_.unknown_work).saturating_load(bid, nominal_), 2);
  Variant variant = variant_of(bid, nominal_, 1);
  variant.name = bid.name + ", saturated";
  variant.values = {{"offer", bid.name}, {"load", fmt::format("{}", factor)}, {"what_if", "saturated"}};
  variant.replicates = 2;
  variant.edit = [install = variant.edit, factor](LoadedScenario& scenario) {
    install(scenario);
    scenario.message.mutable_workload()->set_compress(factor);
    scenario.message.mutable_window()->set_warm_up("30%");
    scenario.message.mutable_window()->set_cool_down("0%");
  };
  return runner_.add(std::move(variant));
}

std::vector<BidTrial> Trials::replay(std::vector<Bid> bids, const World& world, const std::string& label) {
  const Bid unchanged = market_.unchanged();
  bids.push_back(unchanged);
  const auto keep = std::ranges::find(market_.purchase().offers(), true, [&](const config::Offer& offer) {
    return market_.bid_of(offer).counts == unchanged.counts;
  });
  if (keep != market_.purchase().offers().end()) bids.back().name = keep->name();
  const std::vector<int> years = years_to_replay(world);
  std::vector<BidTrial> trials;
  for (const Bid& bid : bids) {
    BidTrial& trial = trials.emplace_back(BidTrial{bid});
    World its_world = world;
    if (world.unknown_work != nominal_.unknown_work && !fluid_of(bid, nominal_.unknown_work).projects_unknown_work())
      its_world.unknown_work = nominal_.unknown_work;
    for (const int year : years) trial.variants.push_back(runner_.add(variant_of(bid, its_world, world.load_in(year))));
  }
  runner_.run(label);
  for (const VariantId id : trials.back().variants) runner_.require(id);
  for (BidTrial& trial : trials) {
    const auto failed =
        std::ranges::find_if(trial.variants, [&](VariantId id) { return !runner_.variants()[id].error.empty(); });
    trial.breaches = failed != trial.variants.end()
                         ? std::vector<Breach>{{"its replay failed: " + runner_.variants()[*failed].error}}
                         : rejections_of(trial, trials.back());
  }
  read_rows(trials, years, world);
  return trials;
}

void Trials::read_rows(std::vector<BidTrial>& trials, std::span<const int> replayed_years, const World& world) {
  const int replicates = runner_.replicates_of(trials[0].variants[0]);
  const Yearly nothing(kFirstHours + world.weights.size());
  std::vector<double> loads(replayed_years.size());
  std::ranges::transform(replayed_years, loads.begin(), [&](int year) { return world.load_in(year); });
  std::vector<bool> is_feasible;
  for (BidTrial& trial : trials) {
    trial.years.assign(world.years(), nothing);
    is_feasible.push_back(&trial == &trials.back() ||
                          (trial.breaches.empty() && breaches_of(market_, trial.bid, world).empty()));
  }
  for (int replicate = 0; replicate < replicates; ++replicate) {
    std::vector<std::vector<Yearly>> replayed(trials.size());
    for (size_t step = 0; step < loads.size(); ++step) {
      std::vector<std::optional<StudyRow>> rows(trials.size());
      std::ranges::transform(trials, rows.begin(),
                             [&](const BidTrial& trial) { return runner_.row(trial.variants[step], replicate); });
      const std::vector<double> waits = common_waits_of(rows, is_feasible);
      for (size_t i = 0; i < trials.size(); ++i) {
        replayed[i].push_back(rows[i] ? yearly_of(*rows[i], market_.weights()) : nothing);
        replayed[i].back()[kQueuedSeconds] = waits[i];
        trials[i].waits[{trials[i].variants[step], replicate}] = waits[i];
      }
    }
    for (size_t i = 0; i < trials.size(); ++i) {
      std::vector<Yearly>& years = trials[i].replicates.emplace_back();
      for (int year = 0; year < world.years(); ++year)
        trials[i].years[year] +=
            years.emplace_back(interpolated(loads, replayed[i], world.load_in(year))) / (1.0 * replicates);
    }
  }
}

std::vector<Breach> Trials::rejections_of(const BidTrial& trial, const BidTrial& unchanged) const {
  const double most = market_.purchase().limits().rejected_share();
  const Comparison comparison = compare(runner_, trial.variants[0], unchanged.variants[0]);
  std::vector<Breach> breaches;
  for (const auto& [type, weight] : market_.weights()) {
    const double share = comparison["rejected_share." + type].change.mean();
    if (share > most)
      breaches.push_back(
          {fmt::format("it rejects {} of the work that was recorded on {}", percent(share), type), share / most});
  }
  return breaches;
}

std::vector<Standing> Trials::standings_of(std::span<const BidTrial> trials, const World& world,
                                           const std::function<std::vector<Yearly>(const BidTrial&)>& years_of) const {
  const auto value = [&](const BidTrial& trial) {
    return value_of(market_, trial.bid, world, years_of ? years_of(trial) : trial.years);
  };
  const Value unchanged = value(trials.back());
  std::vector<Standing> standings;
  for (const BidTrial& trial : trials.first(trials.size() - 1)) {
    Standing& standing = standings.emplace_back(judge_.standing_of(trial.bid, world, value(trial), unchanged));
    standing.breaches.insert(standing.breaches.begin(), trial.breaches.begin(), trial.breaches.end());
  }
  return standings;
}

const Fluid& Trials::fluid_of(const Bid& bid, config::Projection::UnknownWork treatment) {
  const auto is_covered = [](double own, double shared) { return own == 0 || shared > 0; };
  const bool is_design =
      shared_ && !market_.offers_in(bid).empty() && std::ranges::equal(bid.counts, shared_->counts, is_covered);
  const Bid& model = is_design ? *shared_ : bid;
  const std::pair key(model.counts, static_cast<int>(treatment));
  if (const auto known = fluids_.find(key); known != fluids_.end()) return known->second;
  World world = nominal_;
  world.unknown_work = treatment;
  world.ported_share = 1;
  std::ranges::fill(world.speeds, 1);
  return fluids_.try_emplace(key, market_, model, runner_.prepared(variant_of(model, world, 1))).first->second;
}

std::vector<Yearly> Trials::screened(const Bid& bid, const World& world) {
  const Fluid& fluid = fluid_of(bid, world.unknown_work);
  std::vector<Yearly> years(world.years());
  for (int year = 0; year < world.years(); ++year) years[year] = fluid.yearly(bid, world, world.load_in(year));
  return years;
}

std::vector<Yearly> Trials::estimated(const BidTrial& trial, std::span<const Yearly> years, const Bid& bid,
                                      const World& world) {
  const auto [known, is_new] = nominal_screens_.try_emplace(trial.bid.name);
  if (is_new) known->second = screened(trial.bid, nominal_);
  std::vector<double> loads;
  std::vector<Yearly> residuals;
  for (int year = 0; year < nominal_.years(); ++year) {
    const Yearly& screen = known->second[year];
    loads.push_back(nominal_.load_in(year));
    // The fluid model's waits have no unit, so theirs is a ratio.
    residuals.emplace_back(years[year] - screen)[kQueuedSeconds] =
        years[year][kQueuedSeconds] / (screen[kQueuedSeconds] > 0 ? screen[kQueuedSeconds] : 1);
  }
  const Fluid& fluid = fluid_of(trial.bid, world.unknown_work);
  std::vector<Yearly> moved;
  for (int year = 0; year < world.years(); ++year) {
    const Yearly screen = fluid.yearly(bid, world, world.load_in(year));
    const Yearly residual = interpolated(loads, residuals, world.load_in(year));
    moved.emplace_back(screen + residual)[kQueuedSeconds] =
        residual[kQueuedSeconds] * (screen[kQueuedSeconds] > 0 ? screen[kQueuedSeconds] : 1);
  }
  return moved;
}

}  // namespace tercel
