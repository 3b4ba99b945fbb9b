#include "sim/studies/procure/trials.h"

#include <fmt/format.h>

#include "base/text.h"
#include "sim/studies/comparison.h"
#include "sim/studies/procure/fluid.h"
#include "sim/studies/procure/installation.h"
#include "sim/studies/procure/limits.h"
#include "sim/studies/procure/work_meter.h"
#include "sim/studies/targets.h"
#include "sim/studies/workload_defaults.h"

namespace tercel {
namespace {

using EffectOf = Prospect::Effect::Of;

/// Those of the first year and the last, and of enough between that each is at most about 1.6 times the one before.
std::vector<double> loads_to_replay(const Assumptions& assumptions) {
  constexpr int kMostSteps = 7;
  const int last = assumptions.years() - 1;
  const int steps =
      std::min({last, kMostSteps, assumptions.is_by_year || assumptions.load_in(2) > 1.6 ? last : (last + 1) / 2});
  std::vector<double> loads{1};
  for (int step = 1; step <= steps; ++step) {
    const double load = significant(assumptions.load_in((last * step + steps / 2) / steps), 4);
    if (load > loads.back()) loads.push_back(load);
  }
  return loads;
}

/// By row, over the jobs that all the feasible ones ran.
std::vector<double> common_waits_of(std::span<const StudyRow> rows, const std::vector<bool>& is_feasible) {
  std::vector<double> totals(rows.size());
  std::vector<double> counts(rows.size());
  for (int job = 0; job < rows.back().waits_size(); ++job) {
    const auto ran = [&](size_t i) { return rows[i].waits(job) > 0; };
    bool is_common = true;
    for (size_t i = 0; i < rows.size(); ++i) is_common = is_common && (ran(i) || !is_feasible[i]);
    for (size_t i = 0; i < rows.size() && is_common; ++i) {
      totals[i] += ran(i) ? rows[i].waits(job) - 1.0 : 0;
      counts[i] += ran(i) ? 1 : 0;
    }
  }
  for (size_t i = 0; i < rows.size(); ++i) totals[i] /= std::max(counts[i], 1.0);
  return totals;
}

/// Only what this bid depends on, so that other assumptions reuse its replays.
std::string changes_between(const Assumptions& stated, const Assumptions& other, const Bid& bid) {
  std::set<std::string> changes;
  if (other.unknown_work != stated.unknown_work)
    changes.insert("unknown work " + config::Projection::UnknownWork_Name(other.unknown_work));
  if (other.timeouts_speed_up != stated.timeouts_speed_up)
    changes.insert(other.timeouts_speed_up ? "timeouts speed up" : "timeouts keep their length");
  if (other.network_share != stated.network_share) changes.insert(fmt::format("network share {}", other.network_share));
  for (const auto& [item, count] : bid.added) {
    if (other.speeds[item->index] != stated.speeds[item->index])
      changes.insert(fmt::format("speed of {} {}", item->device, other.speeds[item->index]));
    if (other.ported_share != stated.ported_share && item->needs_port)
      changes.insert(fmt::format("ported share {}", other.ported_share));
  }
  return fmt::format("{}", fmt::join(changes, ", "));
}

/// Which effect, if any, an uncertainty has on this bid.
std::optional<Prospect::Effect> effect_of(const Uncertainty& uncertainty, const Bid& bid, const JobMix& mix) {
  if (uncertainty.kind == Uncertainty::Kind::kTimeouts && mix.projects_timeouts) return {{EffectOf::kTimeouts}};
  if (uncertainty.kind == Uncertainty::Kind::kNetworkShare && !bid.added.empty()) return {{EffectOf::kNetworkShare}};
  for (const auto& [item, count] : bid.added) {
    if (uncertainty.kind == Uncertainty::Kind::kPortedShare && item->needs_port) return {{EffectOf::kPortedShare}};
    if (uncertainty.kind == Uncertainty::Kind::kSpeed && uncertainty.items[0]->device == item->device &&
        mix.spread_on(*item) > 0)
      return {{EffectOf::kSpeed, item}};
  }
  return std::nullopt;
}

}  // namespace

Trials::Trials(std::shared_ptr<const Market> market, Runner& runner)
    : market_(std::move(market)), runner_(runner), stated_(*market_), sites_{market_->unchanged()} {
  const double allowed = kMostLoad / runner.unedited().message.workload().load();
  const int last = stated_.years() - 1;
  const double load = loads_to_replay(stated_).back();
  if (load > allowed && load > 1) {
    FieldPath("purchase.growth")
        .fail(fmt::format("a `growth` of {} for {} `life_years` makes the last year's demand {} times the first's, and "
                          "at most {} can be replayed. Growth is a share, such as 0.1",
                          stated_.growth, stated_.years(), readable(load), readable(allowed)));
  }
  most_load_ =
      std::max(load, significant(std::min({std::pow(1 + most_growth(stated_), last), 1.6 * load, 0.999 * allowed}), 4));
  runner.measure_with([market = market_](const Prepared& prepared) {
    return std::make_unique<WorkMeter>(prepared, market->weights());
  });
}

Variant Trials::variant_of(const Bid& bid, const Assumptions& assumptions, double load, std::string what_if) const {
  if (what_if.empty()) what_if = changes_between(stated_, assumptions, bid);
  return {fmt::format("{}, load {}{}{}", bid.name, load, what_if.empty() ? "" : ", ", what_if),
          {{"offer", bid.name}, {"load", fmt::format("{}", load)}, {"what_if", what_if}},
          [market = market_, bid, assumptions, load](LoadedScenario& scenario) {
            install(*market, bid, assumptions, scenario);
            config::Workload& workload = *scenario.message.mutable_workload();
            workload.set_load(workload.load() * load);
          }};
}

JobMix Trials::job_mix(const Bid& bid) const {
  Assumptions plain = stated_;
  plain.ported_share = 1;
  std::ranges::fill(plain.speeds, 1);
  return job_mix_of(*market_, bid, runner_.prepared(variant_of(bid, plain, 1)));
}

Prospect Trials::prospect_of(const Bid& bid, const Assumptions& assumptions) {
  Prospect prospect{.bid = bid, .loads = loads_to_replay(assumptions)};
  const std::vector<YearSpan> stages = bid.stages(std::max(assumptions.years(), stated_.years()));
  for (const YearSpan& years : stages) {
    Bid site = bid.at(years.from);
    const auto known = std::ranges::find_if(sites_, [&](const Bid& other) { return other.is_like(site); });
    if (stages.size() > 1)
      site.name =
          known != sites_.end() ? known->name : fmt::format("{}, from year {}", bid.name, readable(years.from + 1));
    if (known == sites_.end()) sites_.push_back(site);
    prospect.stages.push_back({years, std::move(site)});
  }
  return prospect;
}

Prospect Trials::add_years(const Bid& bid, const Assumptions& assumptions, bool is_for_search) {
  Prospect prospect = prospect_of(bid, assumptions);
  for (const double load : prospect.loads) {
    for (const Prospect::Stage& stage : prospect.stages) {
      Variant variant = variant_of(stage.site, assumptions, load, is_for_search ? "search" : "");
      variant.has_other_seeds = is_for_search;
      if (is_for_search) variant.replicates = 2;
      prospect.variants.push_back(runner_.add(std::move(variant)));
    }
  }
  return prospect;
}

VariantId Trials::add_once(Variant variant) {
  variant.name += ", once";
  variant.replicates = 1;
  return runner_.add(std::move(variant));
}

VariantId Trials::add_saturated(const Bid& bid, const JobMix& mix) {
  const double factor = significant(2 * saturating_load(mix, bid, stated_), 2);
  Variant variant = variant_of(bid, stated_, 1);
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

void Trials::add_probes(const Prospect& prospect, size_t stage, const JobMix& mix,
                        std::span<const Uncertainty> uncertainties, std::vector<Probe>& probes) {
  const Bid& bid = prospect.stages[stage].site;
  const auto add = [&](Prospect::Effect effect, const Bid& its_bid, const Assumptions& assumptions,
                       const std::string& what_if) {
    effect.stage = stage;
    const auto at = [&](double load) { return add_once(variant_of(its_bid, assumptions, load, what_if)); };
    if (effect.to != effect.from) probes.push_back({effect, {at(1), at(loads_to_replay(stated_).back())}});
  };
  Assumptions dearest = stated_;
  for (const Uncertainty& uncertainty : uncertainties) {
    if (!uncertainty.draw_key.empty() && !uncertainty.needs_replays())
      uncertainty.set(dearest, uncertainty.moved(uncertainty.get(stated_), Uncertainty::kFurthest));
    const std::optional<Prospect::Effect> effect = effect_of(uncertainty, bid, mix);
    if (!effect) continue;
    for (const double end : {uncertainty.least, uncertainty.most}) {
      Assumptions other = stated_;
      uncertainty.set(other, end);
      add({effect->of, effect->item, uncertainty.get(stated_), end}, bid, other, "");
    }
  }
  for (int rule = 0; rule < config::Projection::UnknownWork_ARRAYSIZE && mix.projects_unknown_work; ++rule) {
    Assumptions other = stated_;
    other.unknown_work = static_cast<config::Projection::UnknownWork>(rule);
    add({.of = EffectOf::kUnknownWork, .from = static_cast<double>(stated_.unknown_work), .to = 1.0 * rule}, bid, other,
        "");
  }
  // If an estimated price turns out higher, the budget buys fewer nodes.
  const double size = affordable_share(*market_, prospect.bid, dearest);
  const auto with_fewer = [&](Bid fewer) {
    for (auto& [item, count] : fewer.added)
      count = item->is_bought() ? std::max(1, static_cast<int>(count * size)) : count;
    return fewer;
  };
  const auto price_of_nodes = [&](const Bid& one) { return value_of(one, stated_, {}).price_of_nodes; };
  const config::Purchase::Objective objective = market_->purchase().objective();
  if ((objective == config::Purchase::MOST_WORK || objective == config::Purchase::LEAST_WAIT) &&
      !with_fewer(bid).is_like(bid)) {
    const double share = price_of_nodes(with_fewer(prospect.bid)) / price_of_nodes(prospect.bid);
    add({.of = EffectOf::kSize, .from = 1, .to = share}, with_fewer(bid), stated_, "fewer nodes");
  }
}

StudyRow Trials::replayed(VariantId id, int replicate) const {
  StudyRow row = runner_.row(id, replicate).value();
  if (!row.has_purchase()) runner_.require_own_version("figures that this version measures");
  return row;
}

Yearly Trials::mean_year(const Prospect& prospect, size_t stage, VariantId id, int replicates) const {
  Yearly mean = prospect.year_of(replayed(id), stage, *market_);
  for (int replicate = 1; replicate < std::min(replicates, runner_.replicates_of(id)); ++replicate)
    mean = between(mean, prospect.year_of(replayed(id, replicate), stage, *market_), 1.0 / (replicate + 1));
  return mean;
}

bool Trials::have_run(std::span<const VariantId> variants, Prospect& prospect) const {
  for (const VariantId id : variants) {
    const std::string& error = runner_.variants()[id].error;
    if (error.empty()) continue;
    prospect = {.bid = prospect.bid, .breaches = {{{.code = Finding::Code::kReplayFailed, .names = {error}}}}};
    return false;
  }
  return prospect.is_replayed();
}

void Trials::find_lost_work(const Prospect& unchanged, Prospect& prospect) const {
  const double most = market_->purchase().limits().rejected_share();
  const int replicates = runner_.replicates_of(prospect.variants[0]);
  std::vector<double> shares(market_->weights().size());
  for (size_t stage = 0; stage < prospect.stages.size(); ++stage) {
    std::vector<double> in_stage(shares.size());
    for (int replicate = 0; replicate < replicates; ++replicate) {
      const StudyRow::Purchase own = replayed(prospect.variants[stage], replicate).purchase();
      const StudyRow::Purchase before = replayed(unchanged.variants[0], replicate).purchase();
      for (int type = 0; type < std::ssize(shares); ++type)
        in_stage[type] += (own.shares_not_run(type) - before.shares_not_run(type)) / replicates;
    }
    std::ranges::transform(shares, in_stage, shares.begin(), std::ranges::max);
  }
  for (size_t type = 0; type < shares.size(); ++type) {
    prospect.loses_work = prospect.loses_work || shares[type] > kLeastLostShare;
    if (shares[type] > most)
      prospect.breaches.push_back(
          {{.code = Finding::Code::kRejectsWork, .figures = {shares[type]}, .names = {market_->weights()[type].first}},
           shares[type] / most});
  }
}

void Trials::read_years(std::vector<Prospect>& prospects, const Assumptions& assumptions) {
  const Prospect& unchanged = prospects.back();
  std::vector<std::pair<Prospect*, size_t>> stages;
  std::vector<bool> is_feasible;
  for (Prospect& prospect : prospects) {
    if (!prospect.is_replayed()) continue;
    find_lost_work(unchanged, prospect);
    for (size_t stage = 0; stage < prospect.stages.size(); ++stage) stages.emplace_back(&prospect, stage);
    is_feasible.resize(stages.size(),
                       &prospect == &unchanged ||
                           (prospect.breaches.empty() && breaches_of(*market_, prospect.bid, assumptions).empty()));
  }
  for (int replicate = 0; replicate < runner_.replicates_of(unchanged.variants[0]); ++replicate) {
    for (size_t step = 0; step < unchanged.variants.size(); ++step) {
      std::vector<StudyRow> rows;
      rows.reserve(stages.size());
      for (const auto& [prospect, stage] : stages)
        rows.push_back(replayed(prospect->variants[step * prospect->stages.size() + stage], replicate));
      const std::vector<double> waits = common_waits_of(rows, is_feasible);
      for (size_t i = 0; i < stages.size(); ++i) {
        const auto [prospect, stage] = stages[i];
        const size_t place = step * prospect->stages.size() + stage;
        prospect->replicates.resize(replicate + 1);
        Yearly& year = prospect->replicates.back().emplace_back(prospect->year_of(rows[i], stage, *market_));
        year.queued_seconds = waits[i];
        common_waits_.try_emplace({prospect->variants[place], replicate}, waits[i]);
        if (replicate == 0) prospect->mean.push_back(year);
        prospect->mean[place] = between(prospect->mean[place], year, 1.0 / (replicate + 1));
      }
    }
  }
}

std::vector<Prospect> Trials::replay_years(std::vector<Bid> bids, const Assumptions& assumptions, bool is_for_search,
                                           const std::string& label) {
  bids.push_back(market_->unchanged());
  std::vector<Prospect> prospects;
  prospects.reserve(bids.size());
  for (const Bid& bid : bids) prospects.push_back(add_years(bid, assumptions, is_for_search));
  runner_.run(label);
  for (const VariantId id : prospects.back().variants) runner_.require(id);
  for (Prospect& prospect : prospects) have_run(std::vector(prospect.variants), prospect);
  read_years(prospects, assumptions);
  return prospects;
}

std::vector<Prospect> Trials::replay_under(std::vector<Bid> bids, const Assumptions& assumptions,
                                           const std::string& label) {
  return replay_years(std::move(bids), assumptions, false, label);
}

std::vector<Prospect> Trials::replay_for_search(std::vector<Bid> bids) {
  return replay_years(std::move(bids), stated_, true, "Searching the catalogue");
}

std::vector<bool> Trials::meet_targets(const std::vector<Bid>& bids) {
  const auto last_year_of = [&](const Bid& bid) {
    Prospect prospect = prospect_of(bid, stated_);
    prospect.variants = {runner_.add(variant_of(bid, stated_, prospect.loads.back()))};
    return prospect;
  };
  const Prospect unchanged = last_year_of(market_->unchanged());
  std::vector<Prospect> prospects(bids.size());
  std::ranges::transform(bids, prospects.begin(), last_year_of);
  runner_.run("Searching the catalogue");
  runner_.require(unchanged.variants[0]);
  std::vector<bool> do_meet;
  for (Prospect& prospect : prospects) {
    if (have_run(std::vector(prospect.variants), prospect)) find_lost_work(unchanged, prospect);
    do_meet.push_back(
        prospect.breaches.empty() &&
        std::ranges::equal(mean_year(prospect, 0, prospect.variants[0], INT32_MAX).in_time, stated_.targets, reaches));
  }
  return do_meet;
}

std::map<DemandScenario, std::vector<Prospect>> Trials::replay_demand(std::vector<Bid> bids, Findings& findings) {
  bids.push_back(market_->unchanged());
  const Prepared site = runner_.prepared(variant_of(bids.back(), stated_, 1));
  const int replicates = site.trace.jobs.size() > kLargeWorkload ? 1 : 3;
  const bool has_feedback = can_have_feedback(site, runner_.unedited().message.workload(), findings);
  const CapacityByGroup today(site);
  std::map<DemandScenario, std::vector<Prospect>> prospects;
  for (const Bid& bid : bids) {
    const Prospect plan = prospect_of(bid, stated_);
    std::vector<std::vector<config::Workload::Load>> loads;
    loads.reserve(plan.stages.size());
    for (const Prospect::Stage& stage : plan.stages)
      loads.push_back(CapacityByGroup(runner_.prepared(variant_of(stage.site, stated_, 1))).loads_over(today));
    for (const DemandScenario scenario : kDemandScenarios) {
      if (scenario == DemandScenario::kUsersWait && !has_feedback) continue;
      Prospect& prospect = prospects[scenario].emplace_back(plan);
      for (size_t i = 0; i < plan.loads.size() * loads.size(); ++i) {
        const size_t stage = i % loads.size();
        Variant variant = variant_under(
            scenario, variant_of(plan.stages[stage].site, stated_, plan.loads[i / loads.size()]), loads[stage]);
        variant.replicates = replicates;
        prospect.variants.push_back(runner_.add(std::move(variant)));
      }
    }
  }
  runner_.run("Replaying other demand");
  for (auto& [scenario, its_prospects] : prospects) {
    for (Prospect& prospect : its_prospects) {
      if (!have_run(std::vector(prospect.variants), prospect)) continue;
      for (size_t i = 0; i < prospect.variants.size(); ++i)
        prospect.mean.push_back(mean_year(prospect, i % prospect.stages.size(), prospect.variants[i], replicates));
    }
  }
  std::erase_if(prospects, [](const auto& one) { return !one.second.back().is_replayed(); });
  return prospects;
}

void Trials::read_extras(const Extras& extras, Prospect& prospect) const {
  const size_t width = prospect.stages.size();
  const size_t last = prospect.variants.size() - width;
  for (const auto& [effect, variants] : extras.probes) {
    const auto year_of = [&, stage = effect.stage](VariantId id) { return mean_year(prospect, stage, id); };
    Prospect::Effect& read = prospect.effects.emplace_back(effect);
    read.before = {year_of(prospect.variants[effect.stage]), year_of(prospect.variants[last + effect.stage])};
    read.after = {year_of(variants[0]), year_of(variants[1])};
  }
  for (size_t stage = 0; stage < width; ++stage) {
    const Yearly saturated = mean_year(prospect, stage, extras.saturated[stage], 2);
    prospect.stages[stage].saturated.assign(saturated.done.begin(), saturated.done.end());
  }
  if (extras.faster_growth.empty()) return;
  prospect.loads.push_back(most_load_);
  for (size_t stage = 0; stage < width; ++stage) {
    const Yearly before = mean_year(prospect, stage, prospect.variants[last + stage]);
    const Yearly further = mean_year(prospect, stage, extras.faster_growth[stage]);
    const auto extend = [&](Curve& curve) {
      move_as(before, further, 1, curve.emplace_back(Yearly(curve[last + stage])));
    };
    extend(prospect.mean);
    std::ranges::for_each(prospect.replicates, extend);
  }
}

std::vector<Prospect> Trials::replay_offers(std::vector<Bid> bids, std::span<const std::optional<JobMix>> mixes,
                                            std::span<const Uncertainty> uncertainties) {
  bids.push_back(market_->unchanged());
  std::vector<Prospect> prospects;
  std::vector<Extras> extras(bids.size());
  for (size_t i = 0; i < bids.size(); ++i) {
    const Prospect& prospect =
        prospects.emplace_back(mixes[i] ? add_years(bids[i], stated_, false) : Prospect{bids[i]});
    for (size_t stage = 0; stage < prospect.stages.size(); ++stage) {
      const Bid& site = prospect.stages[stage].site;
      // Several bids may begin with the site as it is, and it must be the same in each.
      const JobMix& mix = site.is_like(bids.back()) ? *mixes.back() : *mixes[i];
      extras[i].saturated.push_back(add_saturated(site, mix));
      if (most_load_ > prospect.loads.back())
        extras[i].faster_growth.push_back(add_once(variant_of(site, stated_, most_load_, "faster growth")));
      if (i + 1 == bids.size() || breaches_of(*market_, bids[i], stated_).empty())
        add_probes(prospect, stage, mix, uncertainties, extras[i].probes);
    }
  }
  runner_.run("Replaying the offers");

  for (size_t i = 0; i < prospects.size(); ++i) {
    std::vector<VariantId> variants = prospects[i].variants;
    for (const std::vector<VariantId>& more : {extras[i].saturated, extras[i].faster_growth})
      variants.insert(variants.end(), more.begin(), more.end());
    for (const Probe& probe : extras[i].probes)
      variants.insert(variants.end(), probe.variants.begin(), probe.variants.end());
    if (i + 1 == prospects.size()) std::ranges::for_each(variants, [&](VariantId id) { runner_.require(id); });
    have_run(variants, prospects[i]);
  }
  read_years(prospects, stated_);
  for (size_t i = 0; i < prospects.size(); ++i) {
    if (prospects[i].is_replayed()) read_extras(extras[i], prospects[i]);
  }
  return prospects;
}

}  // namespace tercel
