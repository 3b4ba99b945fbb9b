#pragma once

#include <unordered_map>

#include "sim/scheduling/scheduler_type.h"

namespace tercel {

/// Gives the machine to jobs in order of rank, whether they wait or run, and then suspends, moves and starts them to
/// match. A running job keeps its nodes unless one that outranks it has no others.
class Reshuffle {
 public:
  Reshuffle(const Platform& platform, const Placement& placement)
      : placement_(placement), idle_(platform), after_assigned_(idle_), after_all_(idle_) {}

  /// `running` are all the running jobs, the highest in rank first.
  void begin(const Cluster& cluster, const std::vector<const Attempt*>& running);
  /// Gives the job the first of these options that displaces no running job, or else the first for which the jobs of
  /// higher rank leave room. False if there is none. Call it in order of rank, until it succeeds for the job.
  bool assign(OptionId first, OptionId end);
  bool assign(OptionId option);
  /// Whether any job at all could still be given something.
  [[nodiscard]] bool has_room() const { return after_assigned_.has_free_cores(); }
  /// Makes the suspensions and starts. It stops and returns false if the earlier starts cause a gate to hold a later
  /// job. Nothing is suspended for that job, and the caller must call `begin` again.
  [[nodiscard]] bool carry_out(Decisions& decisions);

 private:
  struct Incumbent {
    const Attempt* attempt = nullptr;
    /// Its nodes count as held in `after_all_`.
    bool is_in_place = true;
    /// It has been given what it now has.
    bool stays = false;
    /// It has been given something else.
    bool is_leaving = false;
  };

  void change(NodePool& pool, const Attempt& attempt, int sign) const;
  [[nodiscard]] bool has_its_nodes_free(const NodePool& pool, const Attempt& attempt) const;
  void set_in_place(Incumbent& incumbent, bool is_in_place);
  bool find_holders(const NodePool& pool, OptionId option);
  /// Takes out running jobs, lowest rank first, until `holds()`. Then it calls `take`, and puts back those that still
  /// fit.
  template <class Holds, class Take>
  void make_room(const Shape& shape, Holds holds, Take take);

  const Placement& placement_;
  const Cluster* cluster_ = nullptr;
  const NodePool idle_;
  /// What is free after the jobs that have been assigned so far; and after those and the running jobs that are in
  /// place.
  NodePool after_assigned_;
  NodePool after_all_;
  std::vector<Incumbent> incumbents_;
  std::unordered_map<JobId, size_t> rank_of_job_;
  std::vector<std::pair<OptionId, std::vector<NodeId>>> starts_;
  NodeSet holders_;
};

}  // namespace tercel
