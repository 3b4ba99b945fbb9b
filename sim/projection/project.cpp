#include "sim/projection/project.h"

#include <fmt/core.h>

#include "base/random.h"
#include "base/text.h"

namespace tercel {
namespace {

/// What follows from an ask, worked out once for all the jobs that share it.
struct Plan {
  std::vector<Offer> offers;
  /// The ask names no partition, so the first that admits a job takes it.
  bool is_routed = false;
  int qos = 0;
  std::string qos_assumption;
  bool is_modelled = false;
  /// The nodes' worth that it holds on the first partition that can hold it.
  double weight = 0;
  const Move* move = nullptr;
  std::vector<Offer> move_offers;
};

class Projector {
 public:
  Projector(const Trace& trace, const Platform& platform, const Models& models, const ProjectionSettings& settings)
      : trace_(trace),
        platform_(platform),
        models_(models),
        settings_(settings),
        admission_(platform, settings.rules, result_.jobs) {}

  Projected run() && {
    std::vector<Plan> plans;
    plans.reserve(trace_.asks.size());
    for (const Ask& ask : trace_.asks) plans.push_back(plan_for(ask));
    result_.jobs.requests.jobs.reserve(trace_.jobs.size());
    result_.jobs.requests.options.reserve(trace_.jobs.size());
    result_.jobs.records.reserve(trace_.jobs.size());
    for (const Job& job : trace_.jobs) add(job, plans[job.ask]);
    result_.unmodelled_share = work_ > 0 ? unmodelled_work_ / work_ : 0;
    return std::move(result_);
  }

 private:
  std::vector<Offer> offers_for(const Ask& ask, bool is_routed) {
    const auto demand = demand_of(platform_, trace_, ask);
    if (!demand.value) return {{{{}, demand.obstacle}}};
    std::vector<Offer> offers;
    if (is_routed) {
      for (const int partition : platform_.default_partitions)
        offers.push_back(admission_.offer_for(*demand.value, partition));
      return offers;
    }
    std::vector<int> seen;
    for (const std::string_view name : split(trace_.names[ask.partition], ',')) {
      const int partition = find_named(platform_.partitions, trim(name));
      if (partition < 0) {
        offers.push_back({{{}, unknown_name("partition", trim(name), names_of(platform_.partitions))}});
      } else if (std::ranges::count(seen, partition) == 0) {
        seen.push_back(partition);
        offers.push_back(admission_.offer_for(*demand.value, partition));
      }
    }
    return offers;
  }

  void read_qos(const Ask& ask, Plan& plan) const {
    if (ask.qos == kNoName || platform_.qos.size() == 1) return;
    const auto found = std::ranges::find(platform_.qos, lower(trace_.names[ask.qos]), lower);
    if (found != platform_.qos.end()) {
      plan.qos = static_cast<int>(found - platform_.qos.begin());
    } else {
      plan.qos_assumption = fmt::format("charged as QOS {} ({})", in_quotes(platform_.qos[0]),
                                        unknown_name("QOS", trace_.names[ask.qos], platform_.qos));
    }
  }

  Plan plan_for(const Ask& ask) {
    Plan plan{.is_routed = ask.partition == kNoName || platform_.is_pool};
    plan.offers = offers_for(ask, plan.is_routed);
    read_qos(ask, plan);
    const int app = find_named(models_.applications(), trace_.names[ask.app]);
    plan.is_modelled = app >= 0;
    const auto first =
        std::ranges::find_if(plan.offers, [](const Offer& offer) { return offer.shape.value.has_value(); });
    if (first == plan.offers.end()) return plan;

    const Shape home = admission_.shape(*first->shape.value);
    const Resources& capacity = platform_.type_of(home.eligible.first()).capacity;
    plan.weight = home.whole_nodes ? home.nodes : largest_share(home.asked, capacity);
    if (!plan.is_modelled || home.asked[kGpus] > 0) return plan;
    const auto move = std::ranges::find(settings_.moves, &models_.applications()[app], &Move::app);
    if (move == settings_.moves.end()) return plan;
    plan.move = &*move;
    plan.move_offers = ask.size > 0 ? offers_to_move(*move, ask.size, home, platform_, models_, admission_)
                                    : std::vector<Offer>{{{{}, "it has no problem size"}}};
    return plan;
  }

  bool try_move(const Job& job, const Plan& plan) {
    if (plan.move == nullptr || stable_uniform(settings_.seed, trace_.id_of(job)) >= plan.move->share) return false;
    const std::string obstacle = admission_.add_options(job, plan.move_offers, true);
    if (!obstacle.empty()) {
      result_.stayed.add(obstacle, trace_.id_of(job));
      return false;
    }
    ++result_.moved;
    result_.moved_hours_before += in_hours(job.runtime);
    result_.moved_hours_after += in_hours(result_.jobs.records.back().runtime);
    return true;
  }

  void add(const Job& job, const Plan& plan) {
    const bool is_moved = try_move(job, plan);
    const std::string obstacle = is_moved ? "" : admission_.add_options(job, plan.offers, plan.is_routed);
    admission_.add_job(job, plan.qos);
    if (!obstacle.empty()) return result_.rejected.add(obstacle, trace_.id_of(job));
    if (!plan.qos_assumption.empty()) result_.assumed.add(plan.qos_assumption, trace_.id_of(job));
    const Shape& shape = result_.jobs.requests.shape_of(result_.jobs.requests.jobs.back().first_option);
    if (plan.is_routed && trace_.ask_of(job).accelerators == 0 && !is_moved && has_cpu_nodes_ &&
        !platform_.type_of(shape.eligible.first()).accelerators.empty()) {
      result_.assumed.add("asked for no accelerator, but went to nodes that have them, and are charged for those",
                          trace_.id_of(job));
    }
    work_ += plan.weight * in_hours(job.runtime);
    if (!plan.is_modelled) unmodelled_work_ += plan.weight * in_hours(job.runtime);
  }

  const Trace& trace_;
  const Platform& platform_;
  const Models& models_;
  const ProjectionSettings& settings_;
  Projected result_;
  Admission admission_;
  bool has_cpu_nodes_ =
      std::ranges::any_of(platform_.node_types, [](const NodeType& type) { return type.accelerators.empty(); });
  double work_ = 0;
  double unmodelled_work_ = 0;
};

}  // namespace

Projected project(const Trace& trace, const Platform& platform, const Models& models,
                  const ProjectionSettings& settings) {
  return Projector(trace, platform, models, settings).run();
}

}  // namespace tercel
