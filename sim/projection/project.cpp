#include "sim/projection/project.h"

#include <fnmatch.h>

#include "base/random.h"

namespace tercel {
namespace {

/// Tells whether a name matches any of some patterns, trying each name once.
class NameMatcher {
 public:
  NameMatcher(const Names& names, const std::vector<std::string>& patterns)
      : names_(names), patterns_(patterns), answers_(names.size()) {}

  bool matches(NameId name) {
    if (!answers_[name]) {
      answers_[name] = std::ranges::any_of(patterns_, [&](const std::string& pattern) {
        return fnmatch(pattern.c_str(), names_[name].c_str(), FNM_CASEFOLD) == 0;
      });
    }
    return *answers_[name];
  }

 private:
  const Names& names_;
  const std::vector<std::string>& patterns_;
  std::vector<std::optional<bool>> answers_;
};

class Projector {
 public:
  Projector(const Trace& trace, const Platform& platform, const Models& models, const ProjectionSettings& settings)
      : trace_(trace),
        platform_(platform),
        settings_(settings),
        admission_(platform, settings.admission, result_.jobs),
        planner_(trace, platform, models, settings, admission_),
        fixed_states_(trace.names, settings.fixed_states),
        interactive_(trace.names, settings.interactive_names),
        plans_(trace.asks.size()) {}

  Projected run() && {
    result_.jobs.requests.jobs.reserve(trace_.jobs.size());
    result_.jobs.requests.options.reserve(trace_.jobs.size());
    result_.jobs.records.reserve(trace_.jobs.size());
    result_.as_recorded.reserve(trace_.jobs.size());
    for (const Job& job : trace_.jobs) add(job);
    return std::move(result_);
  }

 private:
  const Plan& plan_of(uint32_t ask, NameId app) {
    const auto [entry, is_new] = plans_[ask].try_emplace(app);
    Plan& plan = entry->second;
    if (!is_new) return plan;
    plan = planner_.plan_for(trace_.asks[ask], app);
    for (const std::vector<Offer>* offers : {&plan.offers, &plan.move_offers}) {
      for (const Offer& offer : *offers) {
        if (!plan.is_modelled || !offer.record.is_projected) continue;
        Basis& basis = result_.bases.try_emplace(app, offer.basis).first->second;
        basis = weakest(basis, offer.basis);
      }
    }
    return plan;
  }

  bool try_move(const Job& job, const Plan& plan, bool keeps_length) {
    if (plan.move == nullptr || keeps_length || stable_uniform(settings_.seed, trace_.id_of(job)) >= plan.move->share)
      return false;
    const std::string obstacle = admission_.add_options(job, plan.move_offers, true, false);
    if (!obstacle.empty()) result_.stayed.add(obstacle, trace_.id_of(job));
    return obstacle.empty();
  }

  /// Returns why the job has no option; empty if it has one.
  std::string add_options(const Job& job, const Plan& plan) {
    const bool keeps_length = fixed_states_.matches(job.state) || interactive_.matches(job.name) ||
                              interactive_.matches(trace_.ask_of(job).partition);
    if (try_move(job, plan, keeps_length)) return {};
    std::string obstacle = admission_.add_options(job, plan.offers, plan.is_routed, keeps_length);
    if (obstacle.empty() && plan.is_routed) note_unwanted_accelerators(job);
    for (auto [other, end] = trace_.alternatives.equal_range(job.id); other != end; ++other) {
      Job alternative = other->second;
      alternative.user = job.user;
      alternative.account = job.account;
      const Plan& its_plan = plan_of(alternative.ask, job.app);
      if (admission_.add_options(alternative, its_plan.offers, its_plan.is_routed, keeps_length).empty())
        obstacle.clear();
    }
    return obstacle;
  }

  void note_unwanted_accelerators(const Job& job) {
    if (trace_.ask_of(job).accelerators != 0 || !(has_cpu_nodes_ || result_.jobs.records.back().is_projected)) return;
    const Shape& shape = admission_.shape(result_.jobs.requests.options.back().shape);
    if (platform_.type_of(shape.eligible.first()).accelerators.empty()) return;
    result_.assumed.add("asked for no accelerator, but went to nodes that have them", trace_.id_of(job));
  }

  void add(const Job& job) {
    const Plan& plan = plan_of(job.ask, job.app);
    const std::string obstacle = add_options(job, plan);
    admission_.add_job(job, plan.qos);
    result_.as_recorded.push_back({static_cast<float>(plan.weight), static_cast<float>(plan.cores),
                                   static_cast<float>(plan.gpus),
                                   plan.is_modelled ? job.app_source : AppSource::kNone});
    if (!obstacle.empty()) return result_.rejected.add(obstacle, trace_.id_of(job));
    for (const std::string& assumption : plan.assumptions) result_.assumed.add(assumption, trace_.id_of(job));
  }

  const Trace& trace_;
  const Platform& platform_;
  const ProjectionSettings& settings_;
  Projected result_;
  Admission admission_;
  Planner planner_;
  NameMatcher fixed_states_;
  NameMatcher interactive_;
  /// By ask, then application.
  std::vector<std::map<NameId, Plan>> plans_;
  bool has_cpu_nodes_ = has_cpu_nodes(platform_);
};

}  // namespace

Projected project(const Trace& trace, const Platform& platform, const Models& models,
                  const ProjectionSettings& settings) {
  return Projector(trace, platform, models, settings).run();
}

}  // namespace tercel
