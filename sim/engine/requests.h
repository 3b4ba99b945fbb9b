#pragma once

#include <map>
#include <utility>
#include <vector>

#include "base/names.h"
#include "base/packed_vector.h"
#include "platforms/platform.h"
#include "platforms/policy.h"

namespace tercel {

using JobId = uint32_t;
using OptionId = uint32_t;
using ShapeId = uint32_t;

/// How a job may be split into unequal parts, each of which is a whole number of units.
struct Split {
  /// 0 if its parts must be equal.
  int units = 0;
  Resources unit;
  int fewest_nodes = 1;

  auto operator<=>(const Split&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// Equal amounts on each of some nodes of one partition. Many options share one.
struct Shape {
  int partition = 0;
  int nodes = 1;
  /// At least one core.
  Resources per_node;
  /// The job holds everything on its nodes, whatever `per_node` says.
  bool whole_nodes = false;
  /// The nodes that could hold it if they were idle: at least `nodes` of them.
  NodeSet eligible;
  /// What the job asked for before it was rounded to equal parts. On whole nodes, 0 memory means all of it.
  Totals asked{};
  int qos = 0;
  /// This shape, with its QOS, is used only once one of the job's budgets has run out.
  bool is_fallback = false;
  /// An index into the platform's, or -1.
  int reservation = -1;
  /// By `Platform::counted`, or empty. Typed GRES are there only if it `states_models`.
  std::vector<double> counted;
  bool states_models = false;
  /// In a price study, it is on the resource that the job's user could move to, and not the one that it was sent to.
  bool is_elsewhere = false;
  /// The slurm scheduler starts it in this way, though it plans with the equal parts.
  Split split;
  /// The model that it asks for, if its nodes have several models of GPU; otherwise empty.
  std::string gpu_model;
  /// Its GPUs are Slurm's shards.
  bool holds_shards = false;
  /// Set only if some of its nodes may be kept for one user at a time. The job keeps them so if it `keeps_others_out`.
  NameId user = kNoName;
  bool keeps_others_out = false;
  /// The job really ran, so it may start even if it alone exceeds a limit.
  bool is_excused = false;

  auto operator<=>(const Shape&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
  [[nodiscard]] const Resources& held_on(const Resources& capacity) const { return whole_nodes ? capacity : per_node; }
  /// What it holds in all on nodes of that capacity, before any rounding to equal parts.
  [[nodiscard]] Totals total_on(const Resources& capacity) const {
    return whole_nodes ? totals_of(capacity, nodes) : asked;
  }
  /// Whether it may not share a node with a job of that `user` and `keeps_others_out`.
  [[nodiscard]] bool excludes(NameId other, bool other_keeps_out) const {
    return user != kNoName && other != kNoName && user != other && (keeps_others_out || other_keeps_out);
  }
};

/// On each of its nodes.
inline int cores_of(const Shape& shape) { return shape.per_node[kCores]; }
/// What its service is counted in: its GPUs, or else its cores.
inline double width_of(const Shape& shape) {
  return shape.asked[kGpus] > 0 ? shape.asked[kGpus] : std::max(1.0, shape.asked[kCores]);
}

/// One way in which a job is willing to run.
struct Option {
  JobId job = 0;
  ShapeId shape = 0;
  /// What schedulers plan with; above zero.
  Duration estimate{};
};

struct Request {
  Time submit;
  /// It is not queued before this.
  Time eligible;
  NameId user = kNoName;
  NameId account = kNoName;
  /// Its options are [first_option, end_option), best first. A job with none is rejected.
  OptionId first_option = 0;
  OptionId end_option = 0;
  AssociationId association = 0;
  NameId array = kNoName;

  bool operator==(const Request&) const = default;
  [[nodiscard]] bool has_options() const { return first_option != end_option; }
};

struct PackedRequest {
  Time submit;
  OptionId first_option = 0;
  uint32_t rest = 0;

  static PackedRequest take_from(Request& request) {
    request.eligible -= request.submit.time_since_epoch();
    request.end_option -= request.first_option;
    return {std::exchange(request.submit, {}), std::exchange(request.first_option, 0)};
  }
  void restore(Request& request) const {
    request.submit = submit;
    request.eligible += submit.time_since_epoch();
    request.first_option = first_option;
    request.end_option += first_option;
  }
  static uint64_t hash_of(const Request& request) {
    return hash_of_fields(request.association, request.array, request.end_option,
                          request.eligible.time_since_epoch().count());
  }
};

/// It includes `from`, but not `until`.
struct Span {
  Time from;
  Time until;

  [[nodiscard]] bool contains(Time time) const { return from <= time && time < until; }
};

/// All that policies may know of the jobs. Nothing here leads to a true run time.
struct Requests {
  PackedVector<Request, PackedRequest> jobs;
  std::vector<Option> options;
  /// Time limits by option, or empty if they are the same as the estimates.
  std::vector<Duration> limits;
  /// Only for a scheduler that weighs them. By option: how fast it is expected to run, over its speed where it was
  /// recorded. By job: its application, or the empty name.
  std::vector<float> speeds;
  std::vector<NameId> applications;
  Names application_names;
  std::vector<Shape> shapes;
  /// The platform's, and those that only the jobs name.
  Associations associations;
  /// The Unix time of time zero; zero if the trace has no dates.
  Duration origin{};
  /// How far the trace's clock is ahead of UTC.
  Duration utc_offset{};
  /// By job, or empty if no user weighs time against charge: the charge elsewhere over that at home, or 0 for no
  /// choice.
  std::vector<float> charge_elsewhere;
  /// Those users minimise charge^(1 - time_weight) x (time to finish)^time_weight.
  double time_weight = 1;
  /// What each account's jobs cost where they were recorded, if a budget goes by that.
  std::map<std::string, double> use_by_account;

  /// kNever for a date, if the trace has none.
  [[nodiscard]] Time time_of(const Timestamp& moment) const {
    if (moment.clock == Timestamp::Clock::kSeconds) return Time(moment.since_zero);
    if (origin == Duration::zero()) return kNever;
    return Time(moment.since_zero - origin + (moment.clock == Timestamp::Clock::kUtc ? utc_offset : Duration::zero()));
  }
  [[nodiscard]] Span span_of(const Dates& dates) const { return {time_of(dates.from), time_of(dates.until)}; }
  [[nodiscard]] const Shape& shape_of(OptionId option) const { return shapes[options[option].shape]; }
  [[nodiscard]] Request request_of(OptionId option) const { return jobs[options[option].job]; }
  /// At least a millisecond.
  [[nodiscard]] Duration limit_of(OptionId option) const {
    return limits.empty() ? options[option].estimate : limits[option];
  }
};

/// One run of a job.
struct Attempt {
  JobId job = 0;
  OptionId option = 0;
  /// From 1.
  int number = 1;
  Time start;
  /// By the option's estimate. It is in the past while a job overruns.
  Time expected_end;
  std::vector<NodeId> nodes;
  /// Set when it ends, if the job will be queued again.
  bool is_followed = false;
  /// What it holds on each of its nodes, if those parts are unequal.
  std::vector<Resources> parts;
  /// It holds its nodes for this long before it runs, while they boot.
  Duration boot{};

  /// Requires that the node is one of its own, and that `shape` is its option's.
  [[nodiscard]] const Resources& held_on(NodeId node, const Shape& shape, const Resources& capacity) const {
    return parts.empty() ? shape.held_on(capacity) : parts[std::ranges::lower_bound(nodes, node) - nodes.begin()];
  }
};

}  // namespace tercel
