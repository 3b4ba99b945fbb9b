#include "sim/projection/project.h"

#include <fnmatch.h>

#include "base/random.h"
#include "sim/projection/opening.h"
#include "workloads/dependencies.h"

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
    add_details();
    if (settings_.has_opening) result_.left_waiting = open_window(trace_, platform_, result_.jobs);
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
      const Job& alternative = other->second;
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
    admission_.open_job(job, trace_);
    const std::string obstacle = add_options(job, plan);
    admission_.close_job();
    result_.as_recorded.push_back({static_cast<float>(plan.weight), static_cast<float>(plan.cores),
                                   static_cast<float>(plan.gpus),
                                   plan.is_modelled ? job.app_source : AppSource::kNone});
    if (trace_.details_of(job).withdrawn_after || (settings_.has_opening && ended_before_zero(job))) return;
    if (!obstacle.empty()) {
      result_.rejections.emplace_back(result_.as_recorded.size() - 1, result_.reasons.intern(obstacle));
      return result_.rejected.add(obstacle, trace_.id_of(job));
    }
    for (const std::string& assumption : plan.assumptions) result_.assumed.add(assumption, trace_.id_of(job));
  }

  void add_details() {
    Jobs& jobs = result_.jobs;
    if (trace_.origin) jobs.requests.origin = trace_.origin->time_since_epoch();
    jobs.dependencies = trace_.dependencies;
    for (JobId id = 0; id < trace_.jobs.size() && trace_.details.size() > 1; ++id) {
      const Job& job = trace_.jobs[id];
      const JobDetails& details = trace_.details_of(job);
      if (!jobs.dependencies.empty()) jobs.succeeds.push_back(is_success(trace_.names[job.state]));
      if (details.array_throttle > 0) jobs.throttles[details.array] = details.array_throttle;
      if (details.checkpoints.interval != kForever) {
        jobs.checkpoints.resize(trace_.jobs.size());
        jobs.checkpoints[id] = details.checkpoints;
      }
      if (!details.withdrawn_after) continue;
      // One that was still pending when the trace was taken waits for as long as the trace lasts.
      jobs.withdrawals.emplace_back(
          *details.withdrawn_after >= kForever ? trace_.jobs.back().submit : job.submit + *details.withdrawn_after, id);
      for (OptionId option = jobs.requests.jobs[id].first_option; option < jobs.requests.jobs[id].end_option; ++option)
        jobs.records[option] = {.never_starts = true};
    }
    std::ranges::sort(jobs.withdrawals);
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
