#include "sim/learning/learn.h"

#include <fmt/format.h>

#include "base/basis.h"
#include "base/random.h"
#include "base/text.h"
#include "sim/learning/fitting.h"
#include "sim/learning/layout.h"
#include "sim/learning/reading.h"
#include "sim/studies/growth.h"
#include "workloads/attempts.h"

namespace tercel {
namespace {

using enum Finding::Code;
using std::chrono::days;

constexpr ptrdiff_t kFewestJobs = 50;
/// The search replays at most the latest this many jobs, and about this many over all its replays. A job on nodes
/// counts as several, so that the time is about the same, and the result the same on every machine.
constexpr double kMostFitted = 120'000;
constexpr double kMostReplayed = 12e6;
constexpr double kCostOnNodes = 4;
constexpr double kCostUnderSlurm = 10;
constexpr int kMostRounds = 16;

void refuse_unfit(const Trace& log, const std::string& name) {
  const auto started = std::ranges::count_if(log.jobs, [](const Job& job) { return job.recorded_start != kNever; });
  const auto shows_site = [&](const Job& job) {
    return job.recorded_start != kNever &&
           (job.recorded_start > job.submit || log.details_of(job).node_list != kNoName);
  };
  if (std::ranges::none_of(log.jobs, shows_site)) {
    throw InputError(name,
                     "it does not record when jobs started, or none of them waited, so there is nothing to learn from; "
                     "give a log with a `start` or `wait` for each job");
  }
  if (started < kFewestJobs) {
    throw InputError(name, fmt::format("only {} started, which is too few to learn from; give a log of at least {}",
                                       counted(static_cast<double>(started), "job"), kFewestJobs));
  }
  if (bulk_of(log).length() < std::chrono::minutes(1))
    throw InputError(name, "its jobs were submitted within a minute, which is too short a time to learn from");
}

size_t first_from(const Trace& log, Time time) {
  return std::ranges::lower_bound(log.jobs, time, {}, &Job::submit) - log.jobs.begin();
}

/// Where the held-out part begins: at the last quarter of the time, but moved so that it has 10% to 40% of the jobs.
Time split_of(const Trace& log, const Window& bulk) {
  const size_t first = first_from(log, bulk.from);
  const size_t count = first_from(log, bulk.to) - first;
  const auto after = [&](size_t tenths) { return log.jobs[first + count * tenths / 10].submit; };
  return std::max(bulk.from + Duration(1), std::clamp(bulk.to - bulk.length() / 4, after(6), after(9)));
}

/// A replay of the jobs that were submitted in some part of the log, which opens with those that were there then.
struct Excerpt {
  std::shared_ptr<const Trace> trace;
  std::string opens_at;
  double jobs = 0;
};

Excerpt excerpt_of(const Trace& log, const Window& span) {
  // Earlier usage has mostly faded from fair-share, and each job costs time in every replay.
  const Time remembered = span.from - std::min<Duration>(days(14), span.length() / 2);
  std::vector<uint32_t> kept;
  for (uint32_t i = 0; i < log.jobs.size() && log.jobs[i].submit <= span.to; ++i) {
    const Job& job = log.jobs[i];
    if (job.submit >= span.from || job.recorded_start == kNever || job.recorded_start + job.runtime > remembered)
      kept.push_back(i);
  }
  const auto trace = std::make_shared<Trace>(log);
  trace->keep_jobs(kept);
  const Duration lead = std::max(Duration(), span.from - trace->jobs.at(0).submit);
  return {trace, fmt::format("{:.3f}s", in_seconds(lead)),
          static_cast<double>(kept.size() - first_from(*trace, span.from))};
}

/// All that is learned from the log up to some time.
struct Stage {
  std::string name;
  /// Of a pool whose size is not given; otherwise 0.
  uint32_t processors = 0;
  WaitCauses causes;
  /// Outages of single nodes from this date on are not known to it.
  std::string until;
  SettingSpace space;
  Excerpt excerpt;
  int rounds = 0;
  std::vector<Fitted> found;
};

class Learner {
 public:
  Learner(const LoadedScenario& scenario, bool is_given) : study_{.scenario = scenario}, is_given_(is_given) {
    if (platform().has_learned())
      throw InputError("--platform", "that site was learned already; give the file that it extends, or none");
    History history = load_history(scenario);
    const std::string name = history.name;
    Trace allocations = settle(history, Sizes::kAllocated);
    refuse_unfit(log_ = settle(std::move(history), Sizes::kRequested), name);
    if (const std::vector<Host> hosts = is_given ? std::vector<Host>() : hosts_of(allocations); !hosts.empty())
      platform() = result_.site = layout_of(allocations, hosts, result_.findings);
    resolve(study_.scenario, "");
    complete(study_.scenario);
    const ModelLibrary library(scenario.message.models(), FieldPath("models"));
    recorded_ = prepare(study_.scenario, Purpose::kBill, library.models, [&] { return std::move(allocations); });
    study_.message.set_replicates(1);
  }

  LearnedSite learn(const std::string& folder, Executor& executor) && {
    const Window bulk = bulk_of(log_);
    const Time split = split_of(log_, bulk);
    Runner runner(study_, folder, executor);
    std::array stages = read_log(bulk, split, runner);
    auto& [early, whole] = stages;
    const Excerpt later = excerpt_of(log_, {split, bulk.to});
    result_.jobs = static_cast<double>(log_.jobs.size());
    result_.kept_back = bulk.to - split;
    runner.lend_trace(std::move(log_));

    // The second search goes on from the first, and so needs fewer rounds.
    const int rounds = early.rounds + (whole.rounds = (whole.rounds + 1) / 2);
    search(early, early.space.starts(), 0, rounds, runner);
    score_held_out(early, later, runner);
    std::vector<FitSettings> starts;
    for (const Fitted& fit : early.found) starts.push_back(whole.space.nearest(fit.settings, early.space));
    search(whole, starts, early.rounds, rounds, runner);
    result_.replays = runner.variants().size();
    describe(whole);
    grade();
    return std::move(result_);
  }

 private:
  config::Platform& platform() { return *study_.scenario.message.mutable_platform(); }
  [[nodiscard]] const config::Platform& site() const { return study_.scenario.message.platform(); }
  [[nodiscard]] bool sizes_pool() const { return site().pool() && !is_given_; }

  /// The stage before the split, and that of the whole log.
  std::array<Stage, 2> read_log(const Window& bulk, Time split, Runner& runner) {
    const Run bill = run_bill(*recorded_);
    const Occupancy before(bill, {bulk.from, split});
    const Occupancy all(bill, bulk);
    runner.measure_with(
        [classes = JobClasses(before)](const Prepared& /*prepared*/) { return std::make_unique<ScoreMeter>(classes); });
    double earlier_jobs = 0;
    for (const Job& job : log_.jobs) {
      if (job.submit < bulk.from || job.submit >= split || job.recorded_start == kNever) continue;
      const double queued = in_seconds(job.recorded_start - job.submit - log_.details_of(job).unqueued);
      result_.past_mean_seconds += (queued - result_.past_mean_seconds) / ++earlier_jobs;
    }
    if (is_given_) result_.findings.add(disagreements_of(bill, all));
    if (sizes_pool() && all.settled() > bulk.from)
      result_.findings.note(kEarlierCapacity, {in_seconds(all.settled() - bulk.from)});
    if (bulk.length() < days(27))
      result_.findings.warn(kTraceTooShort, {in_seconds(bulk.length()), in_seconds(days(28)), 0});
    if (const std::optional<Growth> growth = growth_of(log_)) result_.findings.add(growth->finding());
    if (log_.origin) result_.site.mutable_learned()->set_until(moment_text(log_, log_.jobs.back().submit));
    std::array stages{stage_of("early", before), stage_of("whole", all)};
    if (sizes_pool()) describe_pool(stages[1].processors, all.level());
    return stages;
  }

  [[nodiscard]] Stage stage_of(const std::string& name, const Occupancy& occupancy) const {
    const Time until = occupancy.span().to;
    WaitCauses causes = read_wait_causes(occupancy, site());
    const config::Platform& found = causes.additions;
    const bool is_slurms = log_.ask_of(log_.jobs[0]).wording != Wording::kPlain && !site().pool();
    const bool has_scheduler = is_given_ && site().has_scheduler();
    const size_t end = first_from(log_, until);
    const bool has_slurm = has_scheduler ? recorded_->platform.scheduler.is_slurm() : is_slurms;
    const double cost = has_slurm ? kCostUnderSlurm : site().pool() ? 1 : kCostOnNodes;
    const size_t most = std::min(end, static_cast<size_t>(kMostFitted / std::sqrt(cost)));
    const Time from =
        std::max(sizes_pool() ? occupancy.settled() : occupancy.span().from, log_.jobs[end - most].submit);
    const SettingSpace space(
        {.scheduler = !has_scheduler,
         .slurm = has_slurm,
         .priority = !is_given_ ||
                     (!site().has_priority() && (!has_scheduler || recorded_->platform.scheduler.is_by_priority())),
         .fair_share = std::ranges::any_of(log_.jobs, &Job::user),
         .friction = !site().has_friction() && site().holds().empty() && site().chains().empty(),
         .holds = !found.holds().empty(),
         .chains = !found.chains().empty()},
        until - from > days(90)   ? "2h"
        : until - from > days(14) ? "30m"
                                  : "5m");
    Stage stage{name,
                0,
                std::move(causes),
                log_.origin ? moment_text(log_, until) : "",
                space,
                excerpt_of(log_, {from, until})};
    const double tries = kMostReplayed / (cost * static_cast<double>(stage.excerpt.trace->jobs.size()));
    stage.rounds = static_cast<int>(std::clamp(tries / 15, 4.0, 1.0 * kMostRounds));
    if (!sizes_pool()) return stage;
    // A log may show more in use than a machine has, and a machine that is seldom full has more than its level.
    double processors = std::min(occupancy.peak(), 1.25 * occupancy.level());
    const Time middle = until - occupancy.span().length() / 2;
    for (const Stay& stay : occupancy.stays()) processors = std::max(processors, stay.start >= middle ? stay.size : 1);
    stage.processors = static_cast<uint32_t>(std::ceil(processors));
    return stage;
  }

  /// Without `settings`, it is EASY on the same nodes.
  [[nodiscard]] static Variant variant_of(const Stage& stage, const std::optional<FitSettings>& settings,
                                          const std::string& part, const Excerpt& excerpt) {
    const auto edit = [&stage, settings, opens_at = excerpt.opens_at](LoadedScenario& scenario) {
      config::Platform& site = *scenario.message.mutable_platform();
      scenario.message.mutable_workload()->set_opens_at(opens_at);
      if (stage.processors > 0) site.mutable_node_types(0)->set_cores(stage.processors);
      auto& outages = *site.mutable_outages();
      const auto is_later = [&](const config::Outage& one) { return one.recorded() && one.from() >= stage.until; };
      outages.erase(std::remove_if(outages.begin(), outages.end(), is_later), outages.end());
      if (settings) {
        site.MergeFrom(stage.causes.additions);
        take_fit(stage.space.fit_of(*settings, site), site);
      } else {
        site.clear_scheduler();
      }
    };
    return {.name = fmt::format("{} {}: {}", stage.name, part, fmt::join(settings.value_or(FitSettings{-1}), " ")),
            .edit = edit,
            .trace = excerpt.trace};
  }

  static void take_fit(const config::Learned::Fit& fit, config::Platform& site) {
    if (fit.has_scheduler()) *site.mutable_scheduler() = fit.scheduler();
    if (fit.has_priority()) *site.mutable_priority() = fit.priority();
    if (fit.has_friction()) *site.mutable_friction() = fit.friction();
  }

  static std::vector<WaitScore> scores_of(std::vector<Variant> variants, const std::string& label, Runner& runner) {
    std::vector<VariantId> ids;
    ids.reserve(variants.size());
    for (Variant& variant : variants) ids.push_back(runner.add(std::move(variant)));
    runner.run(label);
    std::vector<WaitScore> scores;
    for (const VariantId id : ids) {
      runner.require(id);
      scores.push_back(score_in(runner.row(id, 0).value()));
    }
    return scores;
  }

  void search(Stage& stage, std::span<const FitSettings> starts, int rounds_done, int all_rounds,
              Runner& runner) const {
    const auto replay = [&](std::span<const FitSettings> tries, int round) {
      std::vector<Variant> variants;
      for (const FitSettings& settings : tries)
        variants.push_back(variant_of(stage, settings, "fitted", stage.excerpt));
      return scores_of(variants, fmt::format("Fitting, round {} of {}", rounds_done + round + 1, all_rounds), runner);
    };
    stage.found = search_settings(stage.space, starts, stage.rounds,
                                  stable_hash(study_.scenario.message.seed(), stage.name), replay);
  }

  void score_held_out(const Stage& stage, const Excerpt& later, Runner& runner) {
    std::vector<Variant> variants;
    for (const Fitted& fit : good_fits(stage.found))
      variants.push_back(variant_of(stage, fit.settings, "later", later));
    variants.push_back(variant_of(stage, std::nullopt, "later", later));
    const std::vector<WaitScore> scores = scores_of(variants, "Replaying the part that was kept back", runner);
    std::vector<double> waits(scores.size() - 1);
    std::transform(scores.begin(), scores.end() - 1, waits.begin(), std::mem_fn(&WaitScore::replayed));
    result_.held_out = scores[median_fit(waits)];
    result_.plain_easy = scores.back();
  }

  void describe_pool(uint32_t processors, double level) {
    config::Platform& learned = result_.site;
    learned.set_base(fmt::format("pool:{}", processors));
    config::NodeType& pool = *learned.add_node_types();
    pool.set_name("pool");
    pool.set_cores(processors);
    cite_learned(pool, {"cores"},
                 fmt::format("what the fuller weeks had in use, or the widest job; a usual week had {} at its fullest",
                             readable(std::round(level))));
    result_.findings.note(kLearnedAsPool, {1.0 * processors});
  }

  void describe(const Stage& stage) {
    config::Platform& learned = result_.site;
    // A list without names would replace the given platform's own.
    if (is_given_ && !stage.causes.additions.outages().empty()) {
      std::ranges::copy(site().outages(), RepeatedFieldBackInserter(learned.mutable_outages()));
    }
    learned.MergeFrom(stage.causes.additions);
    result_.findings.add(stage.causes.findings);
    if (!is_given_ && !site().pool()) result_.findings.note(kLowerBounds);
    for (const Fitted& fitted : good_fits(stage.found)) {
      config::Learned::Fit& fit = *learned.mutable_learned()->add_fits() = stage.space.fit_of(fitted.settings, site());
      fit.set_name(fmt::format("fit-{}", learned.learned().fits_size()));
      result_.fits.push_back(fitted.score);
    }
    const config::Learned::Fit& best = learned.learned().fits(0);
    take_fit(best, learned);
    const auto has_holds = [](const config::Learned::Fit& fit) { return fit.friction().hold_factor() > 0; };
    if (std::ranges::none_of(learned.learned().fits(), has_holds)) {
      learned.clear_holds();
      std::erase_if(result_.findings, [](const Finding& finding) { return finding.code == kHoldsFound; });
    }
    result_.fitted_jobs = stage.excerpt.jobs;
    const std::string fitted =
        fmt::format("fitted to the waits of the last {}, as one of {} that explain them about as well",
                    counted(stage.excerpt.jobs, "job"), counted(learned.learned().fits_size(), "fit"));
    if (best.has_scheduler()) cite_learned(learned, {"scheduler"}, fitted);
    if (best.has_priority()) cite_learned(learned, {"priority"}, fitted);
    if (best.has_friction()) cite_learned(learned, {"friction"}, fitted);
    if (!learned.outages().empty())
      cite_learned(learned, {"outages"}, "these nodes were idle for long, and started nothing although jobs waited");
    if (!learned.reservations().empty())
      cite_learned(learned, {"reservations"}, "outages into which the limits of hardly any running jobs reached");
    if (!learned.holds().empty())
      cite_learned(learned, {"holds"}, "how long these jobs went on waiting while there was room for them");
    if (!learned.chains().empty())
      cite_learned(learned, {"chains"},
                   "such jobs had room, and started within five minutes of the end of the one before");
  }

  void grade() {
    const WaitScore& held_out = result_.held_out;
    const double ratio = std::max(held_out.replayed, 1.0) / std::max(held_out.recorded, 1.0);
    Findings findings;
    const bool has_queued = std::max(held_out.replayed, held_out.recorded) > 0.02 * held_out.mean_run_seconds;
    if (held_out.jobs >= 30 && has_queued) {
      result_.grade = grade_of_error(ratio - 1);
      config::Learned& learned = *result_.site.mutable_learned();
      learned.set_held_out_ratio(significant(ratio, 3));
      cite_learned(learned, {"held_out_ratio"},
                   fmt::format("{} over {}, for the last {}, by a site learned from the jobs before them",
                               readable_seconds(held_out.replayed), readable_seconds(held_out.recorded),
                               counted(held_out.jobs, "job")));
    }
    findings.add({kLearnedGrade,
                  result_.grade <= Verdict::Grade::kFair ? Severity::kNote : Severity::kWarning,
                  {static_cast<double>(result_.grade)}});
    const double error = std::abs(held_out.replayed - held_out.recorded);
    const bool is_easy_as_good = std::abs(result_.plain_easy.replayed - result_.plain_easy.recorded) <= error;
    const bool is_past_as_good = std::abs(result_.past_mean_seconds - held_out.recorded) <= error;
    if (result_.grade != Verdict::Grade::kUntested && (is_easy_as_good || is_past_as_good))
      findings.warn(kNoBetterThan, {!is_past_as_good ? 0.0 : !is_easy_as_good ? 1.0 : 2.0});
    findings.add(result_.findings);
    result_.findings = findings;
  }

  LoadedStudy study_;
  bool is_given_;
  /// With the sizes that the jobs asked for, and as they ran on the site.
  Trace log_;
  std::optional<Prepared> recorded_;
  LearnedSite result_;
};

}  // namespace

LearnedSite learn_site(const LoadedScenario& scenario, bool is_given, const std::string& folder, Executor& executor) {
  return Learner(scenario, is_given).learn(folder, executor);
}

}  // namespace tercel
