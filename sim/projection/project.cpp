#include "sim/projection/project.h"

#include "base/fresh_pages.h"
#include "base/random.h"
#include "base/text.h"
#include "sim/accounting/tariff.h"
#include "sim/projection/delays.h"
#include "sim/projection/opening.h"
#include "workloads/dependencies.h"

namespace tercel {
namespace {

Projected::SpeedupKey speedup_key_of(NameId app, const Projected::AsRecorded& recorded, const Shape& shape,
                                     const Platform& platform) {
  return {recorded.source != AppSource::kNone ? app : kNoName, recorded.source == AppSource::kLeaning,
          recorded.node_type, platform.node_type_indices[shape.eligible.first()]};
}

class Projector {
 public:
  Projector(const Trace& trace, const Platform& platform, const Models& models, ProjectionSettings settings)
      : trace_(trace),
        platform_(platform),
        settings_(std::move(settings)),
        admission_(platform, settings_.admission, result_.jobs),
        planner_(trace, platform, models, settings_, admission_),
        fixed_states_(trace.names, settings_.fixed_states),
        timeouts_(trace.names, "TIMEOUT"),
        interactive_(trace.names, settings_.interactive_names),
        plans_(trace.asks.size()) {
    for (size_t side = 0; settings_.response != nullptr && side < hourly_prices_.size(); ++side)
      hourly_prices_.at(side) = hourly_price(today_, settings_.response->sides.at(side));
  }

  std::vector<int> partitions_that_admit(const Job& job) {
    plans_.resize(trace_.asks.size());
    const Circumstances circumstances = circumstances_of(job);
    const Plan& plan = plan_of(job.ask, circumstances);
    admission_.open_job(job, trace_);
    admission_.add_options(job, plan.drafts, plan.is_routed, most_work_of(job));
    std::vector<int> partitions;
    for (OptionId option = 0; option < next_option(); ++option) {
      const int partition = result_.jobs.requests.shape_of(option).partition;
      if (std::ranges::count(partitions, partition) == 0) partitions.push_back(partition);
    }
    admission_.drop_options(0, next_option());
    return partitions;
  }

  Projected run() && {
    if (trace_.origin) result_.jobs.requests.origin = trace_.origin->time_since_epoch();
    result_.jobs.requests.utc_offset = trace_.utc_offset;
    result_.jobs.requests.jobs.reserve(trace_.jobs.size());
    reserve_to_fill(result_.jobs.requests.options, trace_.jobs.size());
    result_.jobs.records.reserve(trace_.jobs.size());
    reserve_to_fill(result_.as_recorded.indices, trace_.jobs.size());
    add_jobs();
    add_details();
    if (platform_.scheduler.weighs_speeds()) add_speeds();
    draw_delays(trace_, platform_.friction, settings_.seed, result_);
    note_unused_rules();
    if (settings_.has_opening) result_.left_waiting = open_window(trace_, platform_, result_.jobs);
    return std::move(result_);
  }

 private:
  Circumstances circumstances_of(const Job& job) {
    Circumstances circumstances{job.app, job.app_source};
    circumstances.is_excused = std::ranges::binary_search(settings_.excused, admission_.open_id());
    admission_.excuse(circumstances.is_excused);
    for (size_t i = 0; i < settings_.reroutes.size() && circumstances.reroute < 0 && !has_begun(job); ++i) {
      if (settings_.reroutes[i].jobs.picks(job)) circumstances.reroute = static_cast<int>(i);
    }
    for (size_t i = 0; i < settings_.restrictions.size(); ++i)
      circumstances.barred |= settings_.restrictions[i].jobs.picks(job) ? 0 : 1U << i;
    return circumstances;
  }

  [[nodiscard]] bool has_begun(const Job& job) const { return settings_.has_opening && job.recorded_start < Time(); }

  void note_unused_rules() {
    const auto note = [&](const auto& rules, Finding::Code code) {
      for (const auto& rule : rules) {
        if (!rule.jobs.has_matched()) result_.findings.warn(code, {}, {rule.name});
      }
    };
    note(settings_.reroutes, Finding::Code::kRerouteUnused);
    note(settings_.restrictions, Finding::Code::kRestrictionUnused);
  }

  struct KeptPlan : Plan {
    /// Among the distinct ones.
    uint32_t as_recorded = 0;
  };

  const KeptPlan& plan_of(uint32_t ask, const Circumstances& circumstances) {
    for (const auto& [its_circumstances, plan] : plans_[ask]) {
      if (its_circumstances == circumstances) return *plan;
    }
    return add_plan(ask, circumstances);
  }

  [[gnu::noinline]] const KeptPlan& add_plan(uint32_t ask, const Circumstances& circumstances) {
    std::vector<Projected::AsRecorded>& distinct = result_.as_recorded.distinct;
    const KeptPlan& plan =
        *plans_[ask]
             .emplace_back(circumstances,
                           std::make_unique<KeptPlan>(KeptPlan{planner_.plan_for(trace_.asks[ask], circumstances),
                                                               static_cast<uint32_t>(distinct.size())}))
             .second;
    const AppSource source = plan.is_known ? circumstances.source : AppSource::kNone;
    distinct.push_back({static_cast<float>(plan.weight), static_cast<float>(plan.cores), static_cast<float>(plan.gpus),
                        source, static_cast<uint16_t>(plan.recorded_type)});
    for (const std::vector<DraftOption>* drafts : {&plan.drafts, &plan.move_drafts, &plan.drafts_elsewhere}) {
      for (const DraftOption& draft : *drafts) {
        if (!draft.record.is_projected || !draft.shape.value) continue;
        const Projected::SpeedupKey key =
            speedup_key_of(circumstances.app, distinct.back(), admission_.shape(*draft.shape.value), platform_);
        Speedup& known = result_.speedups.try_emplace(key, draft.speedup).first->second;
        if (draft.speedup.spread > known.spread) known = draft.speedup;
      }
    }
    return plan;
  }

  [[nodiscard]] OptionId next_option() const { return static_cast<OptionId>(result_.jobs.records.size()); }
  [[nodiscard]] double charge_of(const Platform& priced, OptionId option) const {
    return admission_.quote(priced, option, result_.jobs.records[option].runtime);
  }

  void compare(OptionId home, OptionId away, const Plan& plan) {
    Projected::Comparison comparison{result_.jobs.requests.options[home].job};
    for (const OptionId option : {home, away}) {
      const Shape& shape = result_.jobs.requests.shape_of(option);
      const int type = platform_.node_type_indices[shape.eligible.first()];
      const auto side = settings_.response->side_of(shape, type);
      if (!side) return;
      Usage usage = first_usage(today_, shape);
      usage.qos = 0;
      comparison.shapes.at(*side) = result_.jobs.requests.options[option].shape;
      comparison.run_hours.at(*side) = static_cast<float>(in_hours(result_.jobs.records[option].runtime));
      comparison.hours.at(*side) = static_cast<float>(usage_rate_of(today_, usage) / hourly_prices_.at(*side) *
                                                      in_hours(result_.jobs.records[option].runtime));
    }
    for (const DraftOption& draft : plan.drafts_elsewhere)
      comparison.spread = std::max(comparison.spread, static_cast<float>(draft.speedup.spread));
    if (comparison.hours[0] > 0 && comparison.hours[1] > 0) result_.comparisons.push_back(comparison);
  }

  /// Leaves the job with its options at home, elsewhere, or both if the queue is to decide.
  [[gnu::noinline]] void respond(const Job& job, const Plan& plan, OptionId home) {
    const Response& response = *settings_.response;
    const OptionId away = next_option();
    if (!admission_.add_options(job, plan.drafts_elsewhere, true, 1).empty()) return;
    compare(home, away, plan);
    if (stable_uniform(stable_hash(settings_.seed, "response"), trace_.owner_of(job)) >= response.share)
      return admission_.drop_options(away, next_option());
    // Charges that differ only by rounding are equal, and then nobody moves.
    constexpr double kRounding = 1e-9;
    const Platform& priced = platform_.seen_by(Route::kChoices);
    const double ratio = (charge_of(priced, away) + kRounding) / (charge_of(priced, home) + kRounding);
    if (response.time_weight == 0)
      return ratio < 1 - kRounding ? admission_.drop_options(home, away) : admission_.drop_options(away, next_option());
    Requests& requests = result_.jobs.requests;
    requests.time_weight = response.time_weight;
    requests.charge_elsewhere.resize(trace_.jobs.size());
    requests.charge_elsewhere[admission_.open_id()] = static_cast<float>(ratio);
  }

  void count_use(OptionId home) {
    Requests& requests = result_.jobs.requests;
    requests.use_by_account[requests.associations[admission_.open_association()].account] += charge_of(today_, home);
  }

  bool try_move(const Job& job, const Plan& plan, bool keeps_length) {
    if (plan.move == nullptr || keeps_length || stable_uniform(settings_.seed, trace_.id_of(job)) >= plan.move->share)
      return false;
    const std::string obstacle = admission_.add_options(job, plan.move_drafts, true, 1);
    if (!obstacle.empty()) result_.stayed.add(obstacle, trace_.id_of(job));
    return obstacle.empty();
  }

  [[nodiscard]] double most_work_of(const Job& job) {
    if (interactive_.matches(trace_.real(job.name)) || interactive_.matches(trace_.ask_of(job).partition))
      return kUnlimited;
    return !fixed_states_.matches(job.state) ? 1 : timeouts_.matches(job.state) ? settings_.timeout_need : kUnlimited;
  }

  /// Returns why the job has no option; empty if it has one.
  std::string add_options(const Job& job, const Circumstances& circumstances, const Plan& plan) {
    const double most_work = most_work_of(job);
    const bool keeps_length = most_work > 1;
    const OptionId home = next_option();
    const bool has_moved = try_move(job, plan, keeps_length);
    std::string obstacle = has_moved ? "" : add_own_options(job, circumstances, plan, most_work);
    if (!obstacle.empty()) return obstacle;
    if (counts_use_) count_use(home);
    if (!has_moved && !keeps_length && !plan.drafts_elsewhere.empty() && !has_begun(job)) respond(job, plan, home);
    return {};
  }

  std::string add_own_options(const Job& job, const Circumstances& circumstances, const Plan& plan, double most_work) {
    std::string obstacle = admission_.add_options(job, plan.drafts, plan.is_routed, most_work);
    if (obstacle.empty() && plan.is_routed) note_unwanted_accelerators(job);
    for (auto [other, end] = trace_.alternatives.equal_range(job.id); other != end; ++other) {
      const Job& alternative = other->second;
      const Plan& its_plan = plan_of(alternative.ask, circumstances);
      if (admission_.add_options(alternative, its_plan.drafts, its_plan.is_routed, most_work).empty()) obstacle.clear();
    }
    return obstacle;
  }

  void note_unwanted_accelerators(const Job& job) {
    if (!has_accelerators_ || trace_.ask_of(job).accelerators != 0 ||
        !(has_cpu_nodes_ || result_.jobs.records.back().is_projected))
      return;
    const Shape& shape = admission_.shape(result_.jobs.requests.options.back().shape);
    if (platform_.type_of(shape.eligible.first()).accelerators.empty()) return;
    result_.assumed.add("asked for no accelerator, but went to nodes that have them", trace_.id_of(job));
  }

  void add(const Job& job) {
    const Circumstances circumstances = circumstances_of(job);
    const KeptPlan& plan = plan_of(job.ask, circumstances);
    admission_.open_job(job, trace_);
    const std::string obstacle = add_options(job, circumstances, plan);
    admission_.close_job();
    result_.as_recorded.indices.push_back(plan.as_recorded);
    if (trace_.details_of(job).withdrawn_after || (settings_.has_opening && ended_before_zero(job))) return;
    if (!obstacle.empty()) {
      result_.rejections.emplace_back(result_.jobs.requests.jobs.size() - 1, result_.reasons.intern(obstacle));
      return result_.rejected.add(obstacle, trace_.id_of(job));
    }
    for (const std::string& assumption : plan.assumptions) result_.assumed.add(assumption, trace_.id_of(job));
  }

  [[gnu::flatten]] void add_jobs() {
    for (const Job& job : trace_.jobs) add(job);
  }

  void add_speeds() {
    Requests& requests = result_.jobs.requests;
    for (const Record& record : result_.jobs.records) requests.speeds.push_back(record.speed);
    for (const Job& job : trace_.jobs) {
      const bool is_told = job.app != kNoName && job.app_source != AppSource::kLeaning;
      requests.applications.push_back(
          requests.application_names.intern(trace_.names[is_told ? job.app : trace_.ask_of(job).app]));
    }
  }

  void add_details() {
    Jobs& jobs = result_.jobs;
    jobs.dependencies = trace_.dependencies;
    for (JobId id = 0; id < trace_.jobs.size() && trace_.details.size() > 1; ++id) {
      const Job& job = trace_.jobs[id];
      const JobDetails& details = trace_.details_of(job);
      if (!jobs.dependencies.empty()) jobs.succeeds.push_back(is_success(trace_.names[job.state]));
      if (details.array_throttle > 0) jobs.throttles[details.array] = details.array_throttle;
      if (details.checkpoints.interval != kForever || details.checkpoints.is_chain) {
        jobs.checkpoints.resize(trace_.jobs.size());
        jobs.checkpoints[id] = details.checkpoints;
      }
      if (!details.withdrawn_after) continue;
      // One that was still pending when the trace was taken waits for as long as the trace lasts.
      jobs.withdrawals.emplace_back(
          *details.withdrawn_after >= kForever ? trace_.jobs.back().submit : job.submit + *details.withdrawn_after, id);
      for (OptionId option = jobs.requests.jobs[id].first_option; option < jobs.requests.jobs[id].end_option; ++option)
        jobs.records.set(option, {.never_starts = true});
    }
    std::ranges::sort(jobs.withdrawals);
  }

  const Trace& trace_;
  const Platform& platform_;
  ProjectionSettings settings_;
  Projected result_;
  Admission admission_;
  Planner planner_;
  NameMatcher fixed_states_;
  NameMatcher timeouts_;
  NameMatcher interactive_;
  /// By ask.
  std::vector<std::vector<std::pair<Circumstances, std::unique_ptr<KeptPlan>>>> plans_;
  /// The site under its former tariff, if it has one, and each side's price there.
  const Platform& today_ = platform_.former ? *platform_.former : platform_;
  std::array<double, 2> hourly_prices_{};
  bool counts_use_ = std::ranges::any_of(platform_.budgets, &Budget::of_use);
  bool has_accelerators_ =
      std::ranges::any_of(platform_.node_types, [](const NodeType& type) { return !type.accelerators.empty(); });
  bool has_cpu_nodes_ = has_cpu_nodes(platform_);
};

}  // namespace

const Speedup* Projected::speedup_of(const Trace& trace, const Platform& platform, OptionId option) const {
  if (!jobs.records[option].is_projected) return nullptr;
  const JobId job = jobs.requests.options[option].job;
  const auto found =
      speedups.find(speedup_key_of(trace.jobs[job].app, as_recorded[job], jobs.requests.shape_of(option), platform));
  return found != speedups.end() ? &found->second : nullptr;
}

Projected project(const Trace& trace, const Platform& platform, const Models& models, ProjectionSettings settings) {
  return Projector(trace, platform, models, std::move(settings)).run();
}

AdmissionTest admission_test(const Trace& trace, const Platform& platform, const Models& models,
                             ProjectionSettings settings) {
  return [projector = std::make_shared<Projector>(trace, platform, models, std::move(settings))](const Job& job) {
    return projector->partitions_that_admit(job);
  };
}

}  // namespace tercel
