#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_map>

#include "models/speeds.h"
#include "sim/engine/jobs.h"
#include "sim/projection/ranking.h"
#include "sim/projection/sizing.h"
#include "sim/scheduling/gates/limit_gate.h"

namespace tercel {

/// The limit of a job that has none. It is never above its partition's.
enum class AssumedLimit {
  /// The next of 1, 4, 12, 24, 48, 96 and 240 hours, or a multiple of 240, from its run time.
  kRoundedUp,
  kRuntime,
  /// The partition's, or as kRoundedUp if that has none.
  kPartition,
};

/// How jobs of one request would run on one partition, or why they cannot. `Admission` turns it into an `Option` of
/// each such job, by adding the job's own run time and limit.
struct DraftOption {
  OrObstacle<ShapeId> shape;
  /// Its speed there over its speed where it was recorded.
  Speedup speedup;
  Duration setup{};
  /// MiB in each of its accelerators, where that is known to differ from where it was recorded.
  double device_memory = kUnlimited;
  /// All but the run time, and what only the job itself tells.
  Record record;
  /// A job without a limit has asked for its partition's.
  bool has_partition_limit = false;
  /// It has no shape because the partition is too small. Any other draft's reason tells the user more.
  bool lacks_nodes = false;

  /// Its time there over its recorded time.
  [[nodiscard]] double time_ratio() const { return 1 / speedup.ratio; }
};

/// What a job asks for besides hardware, as a shape holds it.
struct Terms {
  int qos = 0;
  /// As the trace names it, in lower case.
  std::string qos_name;
  int reservation = -1;
  /// Even one that the platform does not describe.
  bool names_reservation = false;
  std::vector<double> counted;
  bool states_models = false;
  bool is_elsewhere = false;
};

/// Decides which partitions take a job, and adds the job and its options to `Jobs`.
class Admission {
 public:
  struct Rules {
    AssumedLimit assumed_limit = AssumedLimit::kRoundedUp;
    /// Off for jobs that are known to have run, whatever today's limits say.
    bool enforces_limits = true;
  };

  Admission(const Platform& platform, Rules rules, Jobs& jobs);

  /// The drafts and jobs that follow are, or are not, let past the site's rules.
  void excuse(bool is_excused) { is_excused_ = is_excused; }
  /// The drafts that follow are for jobs of this QOS, which may lift a partition's limits.
  void set_qos(int qos) { qos_ = qos; }

  [[nodiscard]] DraftOption draft_for(const Demand& demand, int partition);
  [[nodiscard]] const Shape& shape(ShapeId id) const { return jobs_.requests.shapes[id]; }

  /// Writes the terms into the draft's shape, or takes the shape away if its partition refuses them.
  void apply(const Terms& terms, DraftOption& draft);

  /// Limits a draft to these nodes. If too few are left, it loses its shape, with `reason` as the obstacle.
  void confine(const NodeSet& nodes, std::string_view reason, DraftOption& draft);

  /// Whether even one job of this shape passes a limit that every user or account has.
  bool passes_a_common_limit(ShapeId id) {
    return limits_.passed_alone(id, jobs_.requests.associations.of_job("any user", "any account"), {}, {}) != nullptr;
  }

  /// Begins a job, whose options follow.
  void open_job(const Job& job, const Trace& trace);
  [[nodiscard]] JobId open_id() const { return static_cast<JobId>(jobs_.requests.jobs.size()); }
  [[nodiscard]] AssociationId open_association() const { return open_.association; }
  /// Gives the open job an option for each draft that admits it, or only for the first such partition if `takes_first`.
  /// Returns why none admits it, or an empty string. `job` is the open job or one of its alternatives. If `most_work`
  /// is above 1, the job keeps its length on faster hardware, up to that many times its recorded work.
  std::string add_options(const Job& job, std::span<const DraftOption> drafts, bool takes_first, double most_work);
  /// Takes back those of its options that are in [from, to).
  void drop_options(OptionId from, OptionId to);
  /// What the option would be charged for that long under `priced`'s tariff, on the first nodes that could hold it.
  [[nodiscard]] double quote(const Platform& priced, OptionId option, Duration length) const;
  /// Puts its options in the order that the platform's placement prefers, and adds those that a budget falls back to.
  void close_job();

  /// The first node type of each kind of hardware in a partition, and all nodes of such a kind.
  [[nodiscard]] const std::vector<const NodeType*>& hardware_in(int partition) const { return hardware_[partition]; }
  [[nodiscard]] NodeSet nodes_like(const NodeType& type) const;

 private:
  [[nodiscard]] bool enforces_limits() const { return rules_.enforces_limits && !is_excused_; }
  /// The shape as the open job's user has it.
  ShapeId for_user(ShapeId id);
  [[nodiscard]] std::string obstacle_to(const Shape& shape) const;
  [[nodiscard]] std::string try_option(const Job& job, const DraftOption& draft, bool is_routed, double most_work);
  /// Whether a job that takes only its first partition should have this draft too. A projected job does, if the draft
  /// is on other nodes of the same sort (with accelerators, or without).
  [[nodiscard]] bool adds_hardware(const DraftOption& draft, size_t first_option) const;
  [[nodiscard]] std::string refusal_of_account(const Partition& partition) const;
  /// Turns `limit` into the job's under the draft, or says why it cannot run there for so long.
  std::string settle_limit(const Job& job, const DraftOption& draft, const Record& record, bool is_routed,
                           Duration& limit);
  ShapeId id_of(Shape shape);
  AssociationId association_of(const Job& job);
  void add_fallbacks(const Request& request);
  void order_options(const Request& request, Goal goal);
  [[nodiscard]] Duration assumed_limit(const Job& job, const DraftOption& draft, double ratio) const;

  const Platform& platform_;
  Rules rules_;
  Jobs& jobs_;
  bool is_excused_ = false;
  int qos_ = 0;
  /// The open job, or else the last, and its trace.
  Request open_;
  const Trace* trace_ = nullptr;
  std::vector<Sizer> sizers_;
  std::vector<std::vector<const NodeType*>> hardware_;
  /// By partition: its nodes, without new ones if it has others. New nodes that join two do not make them alike.
  std::vector<NodeSet> characteristic_nodes_;
  /// By a hash of the shape.
  std::unordered_multimap<uint64_t, ShapeId> shape_ids_;
  /// Those of the partitions that keep a node for one user at a time.
  NodeSet one_user_nodes_{platform_.node_count()};
  std::map<std::pair<ShapeId, NameId>, ShapeId> by_user_;
  Limits limits_;
  Tallies budgets_;
  /// By user and account.
  std::unordered_map<uint64_t, AssociationId> association_ids_;
  /// By partition; worded once, since most jobs pass some partition by.
  std::vector<std::string> too_long_;
};

}  // namespace tercel
