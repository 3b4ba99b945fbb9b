#pragma once

#include <vector>

#include "sim/scheduling/releases.h"
#include "sim/scheduling/slurm/preemption.h"

namespace tercel {

/// When and where Slurm expects a job to fit, by the running jobs' limits alone. As Slurm does, it tries the fit only
/// after ever larger batches of ends, and so answers late. A search is linear in the nodes that have room by its
/// answer.
class Forecast {
 public:
  Forecast(const Platform& platform, const Consecutive& choice, const Preemption& preemption)
      : choice_(choice), preemption_(preemption), taken_(platform.node_count()) {}

  void note_start(const Cluster& cluster, const Attempt& attempt);
  void note_release(const Attempt& attempt) { releases_.note_release(attempt); }
  /// Jobs may start during a pass, but none may end.
  void begin_pass();

  /// Names the shape of the questions that follow, between which no job may start. Only `reserved` nodes, which must
  /// not change meanwhile, may be left out of those that are allowed.
  void ask_about(const Cluster& cluster, const Shape& shape, const NodeSet& reserved);
  /// kNever if it does not fit on `allowed` by `latest`. It answers as it would have before the last `undone` starts,
  /// which are of this pass.
  Time earliest(const Cluster& cluster, const NodeSet& allowed, Time latest, size_t undone);
  /// Its nodes, after `earliest` has found a time.
  void choose_nodes(const Cluster& cluster, std::vector<NodeId>& chosen);

  /// The most that any answer by `time` could find free on the node, without preemption.
  [[nodiscard]] Resources most_free_by(const Cluster& cluster, NodeId node, Time time) const;

  /// Calls `visit(node, time)` on the shape's nodes, in order of time, until it returns true. No answer that needs the
  /// node is before its time.
  template <class Visit>
  void any_by_answer(const Cluster& cluster, Visit visit) {
    if (may_serve_at_once_.any_of([&](NodeId node) { return visit(node, Time::min()); })) return;
    for (size_t i = 0; i < bounds_.size() || add_bound(cluster); ++i) {
      if (visit(bounds_[i].second, bounds_[i].first)) return;
    }
  }

 private:
  using Moment = Releases::Moment;
  static constexpr Moment kAtOnce{Time::min(), 0};
  static constexpr Moment kNoEnd{kNever, 0};
  /// What was last asked.
  struct Question {
    const Shape* shape = nullptr;
    const NodeSet* allowed = nullptr;
    /// How many starts count.
    uint64_t starts = 0;
    bool may_preempt = false;
  };

  /// Whatever else is allowed, a fit after `first` and by `last` is not tried before `last`.
  struct Batch {
    Time first = kNever;
    Time last;
    /// A later fit is of a later batch.
    Time until = Time::min();
    /// The earliest and the latest that batches could be counted from.
    std::pair<Time, Time> bases;
  };

  [[nodiscard]] Batch batch_around(const Cluster& cluster, Time time, Batch last);
  /// False if every node has one.
  bool add_bound(const Cluster& cluster);
  [[nodiscard]] bool takes_all(const Cluster& cluster, NodeId node) const {
    return cluster.nodes.held(*question_.shape, node)[kCores] == cluster.platform.type_of(node).capacity[kCores];
  }
  /// Whether it counts as gone already.
  [[nodiscard]] bool is_gone(const Cluster& cluster, const auto& release) const {
    return release.moment.second > question_.starts ||
           (question_.may_preempt && preemption_.may_displace(*question_.shape, *release.attempt, cluster.now));
  }
  /// Adds to `free` what the node has back by `until`, or by when it has `enough`, and returns the last such end.
  template <class Enough>
  Moment give_back(const Cluster& cluster, NodeId node, Moment until, Resources& free, Enough enough) const;
  [[nodiscard]] Moment last_on(const Cluster& cluster, NodeId node) const;
  /// The first end from `from` on any allowed node.
  Moment first_in_the_way(const Cluster& cluster, Moment from);
  /// Adds the node to `found_`, with when it has room.
  void look_at(const Cluster& cluster, NodeId node);
  /// Takes the nodes that have room before `bound` from `found_` into `holders_`, until none is missing.
  void take_found(Time bound);
  /// The end after which Slurm first tries the fit, of those from `fit_` on.
  Moment end_of_batch(const Cluster& cluster);

  const Consecutive& choice_;
  const Preemption& preemption_;
  Releases releases_;
  /// The nodes that jobs have started on in this pass.
  NodeSet taken_;
  uint64_t starts_before_pass_ = 0;

  Question question_;
  /// Of the shape: the nodes that can hold it now, those that an answer may take as free, and the other unreserved
  /// ones.
  NodeSet holders_now_;
  NodeSet may_serve_at_once_;
  NodeSet sure_to_count_;
  std::span<const Releases::Order::value_type> order_;
  /// For `any_by_answer`, as far as it has come.
  Releases::Order bounds_;
  size_t bounded_ = 0;
  Batch batch_;

  NodeSet unseen_;
  std::span<const Releases::Order::value_type> rest_;
  /// A heap, earliest first.
  std::vector<std::pair<Moment, NodeId>> found_;
  NodeSet holders_;
  int missing_ = 0;
  Moment fit_;
};

}  // namespace tercel
