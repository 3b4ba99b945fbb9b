#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/projection/priced_resource.h"
#include "sim/projection/recorded_nodes.h"
#include "sim/projection/reshape.h"
#include "workloads/job_filter.h"

namespace tercel {

/// Mirrors `Projection.Move` of scenario.proto.
struct Move {
  std::string app;
  std::vector<int> partitions;
  double share = 1;
  double gpus_per_node = 1;
};

/// Mirrors `Projection.Reroute`.
struct Reroute {
  std::string name;
  JobFilter jobs;
  std::vector<int> partitions;
  /// -1 to keep its own.
  int qos = -1;
  bool keeps_own = false;
};

/// Mirrors `Projection.Restriction`.
struct Restriction {
  std::string name;
  JobFilter jobs;
  NodeSet nodes;
};
inline constexpr int kMostRestrictions = 32;

/// Mirrors `Projection` of scenario.proto.
struct ProjectionSettings {
  Admission::Rules admission;
  Reshaper::Rules reshaping;
  /// Null for the platform itself.
  const Platform* recorded_on = nullptr;
  std::map<std::string, std::vector<int>, std::less<>> partitions;
  std::vector<Move> moves;
  /// Patterns for the states and names of jobs that keep their length.
  std::string fixed_states;
  std::string interactive_names;
  double timeout_need = kUnlimited;
  uint64_t seed = 0;
  /// Time zero is later than the trace begins.
  bool has_opening = false;
  bool is_within_site = false;
  bool knows_built_in_codes = true;
  /// A job that ran on one node is not spread over several.
  bool keeps_to_one_node = false;
  std::vector<Reroute> reroutes;
  std::vector<Restriction> restrictions;
  const Response* response = nullptr;
  /// In order: jobs that really ran, and are let past the rules that would refuse them.
  std::vector<JobId> excused;
};

/// What decides a plan, besides the ask.
struct Circumstances {
  NameId app = kNoName;
  AppSource source = AppSource::kNone;
  /// An index into the settings', or -1.
  int reroute = -1;
  /// A bit for each restriction that shuts the job out.
  uint32_t barred = 0;
  bool is_excused = false;

  auto operator<=>(const Circumstances&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// What follows from an ask and an application, worked out once for all the jobs that share them.
struct Plan {
  std::vector<DraftOption> drafts;
  /// The job names no partition of this platform, so it goes to the first default partition that admits it.
  bool is_routed = false;
  /// For the ledger of assumptions.
  std::vector<std::string> assumptions;
  /// It has an application, which can have run where it was recorded.
  bool is_known = false;
  /// What it held there: nodes' worth, cores and GPUs.
  double weight = 0;
  double cores = 0;
  double gpus = 0;
  int recorded_type = 0;
  const Move* move = nullptr;
  std::vector<DraftOption> move_drafts;
  /// In a price study: its drafts on the resource that its user could move to.
  std::vector<DraftOption> drafts_elsewhere;
};

class Planner {
 public:
  Planner(const Trace& trace, const Platform& platform, const Models& models, const ProjectionSettings& settings,
          Admission& admission);

  Plan plan_for(Ask ask, const Circumstances& circumstances);

 private:
  std::vector<int> partitions_for(const Ask& ask, const Reroute* reroute, Plan& plan) const;
  /// For a job that really ran: leaves out of its ask what no node of its site now has, and adds a partition that
  /// could hold it.
  void make_room(Ask& ask, std::vector<int>& partitions) const;
  void add_projected_drafts(const Ask& ask, const Origin& origin, const std::vector<int>& partitions, Plan& plan);
  void add_drafts_elsewhere(const Ask& ask, Origin origin, Plan& plan);
  void settle_drafts(const Ask& ask, Terms terms, uint32_t barred, Plan& plan);
  void add_move(const Origin& origin, Plan& plan);
  [[nodiscard]] Work work_of(const Ask& ask, const Circumstances& circumstances, bool may_go_elsewhere) const;
  std::optional<Origin> find_origin(const Ask& ask, const Work& work, const OrObstacle<Shape>& recorded, Plan& plan);
  void add_unchanged_drafts(const Ask& ask, const std::optional<Origin>& origin, const std::vector<int>& partitions,
                            Plan& plan);
  void note_assumptions(const Ask& ask, const std::optional<Origin>& origin, bool is_projected, Plan& plan) const;

  const Trace& trace_;
  const Platform& platform_;
  const Platform& recorded_on_;
  const Models& models_;
  const ProjectionSettings& settings_;
  Admission& admission_;
  Reshaper reshaper_;
  RecordedShapes recorded_shapes_;
  /// Every node type is as it was, so a job is projected only if it says which it ran on.
  bool is_same_site_;
};

}  // namespace tercel
