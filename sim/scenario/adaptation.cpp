#include "sim/scenario/adaptation.h"

#include "base/random.h"
#include "sim/scenario/job_edits.h"
#include "sim/scenario/partition_choices.h"
#include "sim/scenario/scenario.pb.h"

namespace tercel {
namespace {

using Way = config::Adaptation::Way;

/// The greatest number from `least` to `most` for which it holds, given that it holds for any less.
template <class Holds>
std::optional<int64_t> greatest_that(int64_t least, int64_t most, Holds holds) {
  if (least > most || !holds(least)) return std::nullopt;
  while (least < most) {
    const int64_t middle = most - (most - least) / 2;
    if (holds(middle)) {
      least = middle;
    } else {
      most = middle - 1;
    }
  }
  return least;
}

class Adapter {
 public:
  Adapter(const config::Adaptation& rules, const Models& models, const ProjectionSettings& settings, Prepared& prepared)
      : rules_(rules),
        prepared_(prepared),
        trace_(prepared.trace),
        has_opening_(settings.has_opening),
        restart_(length_at(FieldPath("workload.adaptation.restart_time"), rules.restart_time())),
        choices_(prepared, settings),
        shapes_(trace_, prepared.site_of_record()),
        here_(admission_test(trace_, prepared.platform, models, settings)),
        as_chain_(static_cast<uint32_t>(trace_.details.size())) {
    trace_.details.emplace_back();
    for (const int way : rules.ways()) ways_.push_back(static_cast<Way>(way));
    for (int way = 0; way < config::Adaptation::Way_ARRAYSIZE && rules.ways().empty(); ++way)
      ways_.push_back(static_cast<Way>(way));
    if (prepared.recorded_on)
      at_home_ = admission_test(trace_, *prepared.recorded_on, models, {.admission = settings.admission});
    if (allows(config::Adaptation::NEW_PARTITION)) prepared.new_partitions = new_partitions_of(prepared, settings);
  }

  void adapt(Job& job) {
    if (has_opening_ && job.recorded_start < Time()) return;
    // Where the trace has no limit, it is the run time that a shorter one refuses.
    Job asked = job;
    if (job.limit == kForever) asked.limit = std::max(job.runtime, Duration(1));
    const bool is_willing = stable_uniform(seed_, trace_.owner_of(job)) < rules_.share();
    if (const std::vector<int> own = here_(asked); !own.empty()) {
      if (is_willing && !prepared_.new_partitions.empty()) take_up_new_partitions(job, asked, own);
      return;
    }
    if (at_home_ && at_home_(asked).empty()) return;
    for (size_t i = 0; i < ways_.size() && is_willing; ++i) {
      if (const std::optional<Changed> changed = changed_by(ways_[i], asked)) return settle(job, *changed);
    }
    job.limit = asked.limit;
  }

 private:
  struct Changed {
    Job job;
    uint8_t ways = 0;

    Changed& by(Way way) {
      ways |= 1U << way;
      return *this;
    }
    [[nodiscard]] bool has(Way way) const { return (ways >> way & 1) != 0; }
  };

  [[nodiscard]] bool allows(Way way) const { return std::ranges::count(ways_, way) > 0; }
  bool admits(const Job& job) { return !here_(job).empty(); }

  bool admits_chain(Job job, Duration limit) {
    trace_.details[as_chain_] = trace_.details_of(job);
    trace_.details[as_chain_].checkpoints.is_chain = true;
    job.details = as_chain_;
    job.limit = limit;
    return admits(job);
  }
  bool admits_size_of(const Job& job) { return admits_chain(job, std::chrono::minutes(1)); }

  [[nodiscard]] Duration restart_of(const Job& job) const {
    const Checkpoints& own = trace_.details_of(job).checkpoints;
    return own.interval != kForever ? own.restart_time : restart_;
  }

  /// The job as it is, or else with a shorter limit, or else as a chain.
  std::optional<Changed> in_time_allowed(Job job, bool may_split) {
    using std::chrono::minutes;
    if (admits(job)) return {{job}};
    const auto longest = greatest_that(1, std::chrono::ceil<minutes>(job.limit).count(),
                                       [&](int64_t length) { return admits_chain(job, minutes(length)); });
    if (!longest) return std::nullopt;
    job.limit = minutes(*longest);
    if (job.runtime <= job.limit && admits(job)) {
      return allows(config::Adaptation::SHORTER_LIMIT)
                 ? std::optional(Changed{job}.by(config::Adaptation::SHORTER_LIMIT))
                 : std::nullopt;
    }
    const Duration restart = restart_of(job);
    if (!may_split || job.limit < 2 * restart || job.runtime - restart > rules_.most_parts() * (job.limit - restart))
      return std::nullopt;
    return Changed{job}.by(config::Adaptation::SPLIT);
  }

  std::optional<Changed> moved(const Job& job) {
    for (const int partition : choices_.to_move_to(job)) {
      if (auto changed = in_time_allowed(choices_.sent_to(job, {&partition, 1}), false))
        return changed->by(config::Adaptation::MOVE);
    }
    return std::nullopt;
  }

  /// With these shares of its size, and of its memory and the cores beside its accelerators.
  Job resized(Job job, const Shape& shape, double size, double trimmed) {
    const auto [known, is_new] = asks_.try_emplace({job.ask, size, trimmed}, trace_.asks.size());
    if (is_new) {
      const auto share_of = [](double amount, double share) { return std::max(1.0, std::ceil(amount * share - 1e-9)); };
      Ask ask = trace_.ask_of(job);
      if (ask.nodes > 0) ask.nodes = static_cast<uint32_t>(share_of(ask.nodes, size));
      if (ask.cores > 0 || trimmed < 1 || shape.nodes == 1)
        ask.cores = static_cast<uint32_t>(share_of(shape.asked[kCores], size * (ask.accelerators != 0 ? trimmed : 1)));
      if (ask.total_memory() > 0) {
        // Fewer cores of one node still work on the same data.
        ask.memory = std::floor(shape.asked[kMemory] * trimmed * (shape.nodes > 1 || ask.accelerators != 0 ? size : 1));
        ask.memory_scope = MemoryScope::kJob;
      }
      ask.granted_cores = 0;
      scale_accelerators(trace_, ask, size);
      trace_.asks.push_back(ask);
    }
    job.ask = known->second;
    job.runtime = from_seconds(in_seconds(job.runtime) / size);
    job.limit = from_seconds(in_seconds(job.limit) / size);
    return job;
  }

  std::optional<Job> trimmed(const Job& job, const Shape& shape) {
    constexpr double kSteps = 128;
    const double peak = trace_.details_of(job).telemetry.peak_memory / std::max(1.0, shape.asked[kMemory]);
    const auto least =
        static_cast<int64_t>(std::ceil(kSteps * std::max({1 - rules_.most_trimmed(), peak, 1 / kSteps})));
    const auto at = [&](int64_t steps) { return resized(job, shape, 1, static_cast<double>(steps) / kSteps); };
    const auto most = greatest_that(least, kSteps - 1, [&](int64_t steps) { return admits_size_of(at(steps)); });
    return most ? std::optional(at(*most)) : std::nullopt;
  }

  std::optional<Job> shrunk(const Job& job, const Shape& shape) {
    const double units = std::floor(shape.asked[kGpus] > 0 ? shape.asked[kGpus]
                                    : shape.nodes > 1      ? shape.nodes
                                                           : shape.asked[kCores]);
    const auto least = static_cast<int64_t>(std::max(1.0, std::ceil(units * rules_.least_size())));
    const auto at = [&](int64_t some) { return resized(job, shape, static_cast<double>(some) / units, 1); };
    const auto most =
        greatest_that(least, static_cast<int64_t>(units) - 1, [&](int64_t some) { return admits_size_of(at(some)); });
    return most ? std::optional(at(*most)) : std::nullopt;
  }

  std::optional<Changed> smaller(const Job& job) {
    const std::optional<Shape> shape = shapes_.of(trace_.ask_of(job)).value;
    if (!shape || admits_size_of(job)) return std::nullopt;
    std::optional<Job> less = trimmed(job, *shape);
    if (!less) less = shrunk(job, *shape);
    auto changed = less ? in_time_allowed(*less, allows(config::Adaptation::SPLIT)) : std::nullopt;
    return changed ? std::optional(changed->by(config::Adaptation::SMALLER_REQUEST)) : std::nullopt;
  }

  std::optional<Changed> changed_by(Way way, const Job& job) {
    if (way == config::Adaptation::MOVE) return moved(job);
    if (way == config::Adaptation::SMALLER_REQUEST) return smaller(job);
    if (way == config::Adaptation::NEW_PARTITION) return std::nullopt;
    return in_time_allowed(job, way == config::Adaptation::SPLIT);
  }

  void take_up_new_partitions(Job& job, const Job& asked, std::vector<int> partitions) {
    const size_t own = partitions.size();
    for (const int partition : choices_.to_take_up(job, partitions)) {
      if (admits(choices_.sent_to(asked, {&partition, 1}))) partitions.push_back(partition);
    }
    if (partitions.size() > own)
      settle(job, Changed{choices_.sent_to(asked, partitions)}.by(config::Adaptation::NEW_PARTITION));
  }

  void settle(Job& job, const Changed& changed) {
    const bool is_chain = changed.has(config::Adaptation::SPLIT);
    const uint32_t shared = job.details;
    if (const auto shape =
            changed.has(config::Adaptation::SMALLER_REQUEST) ? shapes_.of(trace_.ask_of(job)).value : std::nullopt)
      keep_recorded_work(trace_, job, prepared_.site_of_record(), *shape);
    JobDetails& details = job.details == shared ? trace_.own_details(job) : trace_.edit_details(job);
    details.adaptations = changed.ways;
    if (is_chain) details.checkpoints = {details.checkpoints.interval, restart_of(job), true};
    job.ask = changed.job.ask;
    job.runtime = changed.job.runtime;
    if (job.limit != kForever || is_chain) job.limit = changed.job.limit;
  }

  const config::Adaptation& rules_;
  Prepared& prepared_;
  Trace& trace_;
  bool has_opening_;
  Duration restart_;
  uint64_t seed_ = stable_hash(prepared_.seed, "adaptation");
  std::vector<Way> ways_;
  PartitionChoices choices_;
  RecordedShapes shapes_;
  AdmissionTest here_;
  /// Empty if the jobs were recorded on the platform itself.
  AdmissionTest at_home_;
  /// Details that no job keeps, for trying one as a chain.
  uint32_t as_chain_;
  std::map<std::tuple<uint32_t, double, double>, uint32_t> asks_;
};

}  // namespace

void adapt_users(const config::Adaptation& rules, const Models& models, ProjectionSettings& settings,
                 Prepared& prepared) {
  if (rules.share() > 1 || rules.most_trimmed() > 1 || rules.least_size() > 1)
    FieldPath("workload.adaptation").fail("`share`, `most_trimmed` and `least_size` are at most 1");
  if (rules.most_parts() > 1000) FieldPath("workload.adaptation.most_parts").fail("a chain has at most 1,000 parts");
  settings.keeps_to_one_node = !rules.spreads() && prepared.recorded_on;
  // With both off, the jobs are as they would be without any adaptation.
  if (!rules.spreads() || rules.share() > 0) follow_renamed_partitions(prepared, settings);
  if (rules.share() == 0) return;
  Adapter adapter(rules, models, settings, prepared);
  for (Job& job : prepared.trace.jobs) adapter.adapt(job);
}

}  // namespace tercel
