#include <utility>

#include "sim/scheduling/place_tree.h"
#include "sim/scheduling/schedulers.h"

namespace tercel {
namespace {

int cores_of(const Shape& shape) { return shape.per_node[kCores]; }

/// A `Reservation` where only a count of cores matters. `make` costs in proportion to the jobs that are expected to end
/// by the shadow time, `bring_forward` to those that it passes, and the rest is O(1).
class PoolReservation {
 public:
  [[nodiscard]] Time shadow() const { return shadow_; }
  [[nodiscard]] int spare() const { return spare_; }

  void make(const Cluster& cluster, int missing_cores) {
    shadow_ = cluster.now;
    spare_ = -missing_cores;
    at_shadow_ = 0;
    for (const RunningJob& job : cluster.running) {
      if (job.expected_end > shadow_) {
        if (spare_ >= 0) break;
        shadow_ = job.expected_end;
        at_shadow_ = 0;
      }
      spare_ += cores_of(*job.shape);
      at_shadow_ += cores_of(*job.shape);
    }
  }

  /// A job takes cores, or with a negative number gives them back.
  void note_taking(int cores, Time expected_end) {
    spare_ -= expected_end > shadow_ ? cores : 0;
    at_shadow_ += expected_end == shadow_ ? cores : 0;
  }

  void bring_forward(const Cluster& cluster) {
    if (spare_ < at_shadow_ || shadow_ == cluster.now) return;
    const auto begin = cluster.running.begin();
    auto first = cluster.running.first_after(shadow_ - Duration(1));
    while (spare_ >= at_shadow_ && shadow_ > cluster.now) {
      spare_ -= std::exchange(at_shadow_, 0);
      shadow_ = first == begin ? cluster.now : std::max(cluster.now, std::prev(first)->expected_end);
      while (first != begin && std::prev(first)->expected_end == shadow_) at_shadow_ += cores_of(*(--first)->shape);
    }
  }

 private:
  Time shadow_;
  int spare_ = 0;
  /// Held by the jobs that are expected to end just then.
  int at_shadow_ = 0;
};

/// Waiting options by their cores. A search costs O(log n) for each width that is waiting and narrow enough.
class PoolQueue {
 public:
  explicit PoolQueue(const Requests& requests) : requests_(requests), trees_(requests.shapes.size()) {}

  [[nodiscard]] bool empty() const { return widths_.empty(); }
  /// These two require that it is not empty.
  [[nodiscard]] int narrowest() const { return widths_.front().cores; }
  [[nodiscard]] OptionId first() const { return std::ranges::min(widths_, {}, &Width::first).first; }

  /// The first that has at most `cores`, and is either at most `longest` or has at most `spare`.
  [[nodiscard]] std::optional<OptionId> first_within(int cores, Duration longest, int spare) const {
    OptionId best = kNone;
    for (const Width& width : widths_) {
      if (width.cores > cores) break;
      if (width.first > best) continue;
      if (width.cores <= spare) {
        best = width.first;
      } else if (width.shortest <= longest) {
        best = std::min(best, trees_[width.shape].next({}, longest)->option);
      }
    }
    return best == kNone ? std::nullopt : std::optional(best);
  }

  void add(OptionId id) {
    const Option& option = requests_.options[id];
    auto width = width_of(option.shape);
    if (trees_[option.shape].empty())
      width = widths_.insert(width, {cores_of(requests_.shapes[option.shape]), option.shape});
    trees_[option.shape].insert({0, id}, option.estimate);
    width->first = std::min(width->first, id);
    width->shortest = std::min(width->shortest, option.estimate);
  }

  void remove(OptionId id) {
    const auto width = width_of(requests_.options[id].shape);
    PlaceTree& tree = trees_[width->shape];
    tree.erase({0, id});
    if (tree.empty()) return static_cast<void>(widths_.erase(width));
    if (width->first == id) width->first = tree.next({})->option;
    width->shortest = tree.shortest();
  }

 private:
  static constexpr OptionId kNone = UINT32_MAX;
  struct Width {
    int cores = 0;
    ShapeId shape = 0;
    OptionId first = kNone;
    Duration shortest = kForever;
  };

  /// Or where it belongs.
  std::vector<Width>::iterator width_of(ShapeId shape) {
    return std::ranges::lower_bound(widths_, std::pair(cores_of(requests_.shapes[shape]), shape), {},
                                    [](const Width& width) { return std::pair(width.cores, width.shape); });
  }

  const Requests& requests_;
  /// By shape.
  std::vector<PlaceTree> trees_;
  /// Those that are waiting, narrowest first.
  std::vector<Width> widths_;
};

/// Gives the schedule that `Easy` would, by counting cores. Options are numbered in order of submission.
class PoolEasy final : public Scheduler {
 public:
  void on_queued(const Cluster& cluster, JobId job) override {
    if (!queue_) queue_.emplace(cluster.requests);
    const OptionId option = cluster.requests.jobs[job].first_option;
    arrived_.push_back(option);
    if (option < std::exchange(last_, std::max(last_, option))) queue_arrivals();
  }

  void on_withdrawn(const Cluster& cluster, JobId job) override {
    queue_arrivals();
    queue_->remove(cluster.requests.jobs[job].first_option);
  }

  void on_extended(const Cluster& /*cluster*/, const Attempt& /*attempt*/) override {
    is_reserved_ = refusals_stand_ = false;
  }

  void on_released(const Cluster& cluster, const Attempt& attempt) override {
    reservation_.note_taking(-cores_of(cluster.requests.shape_of(attempt.option)), attempt.expected_end);
    refusals_stand_ = false;
  }

  void decide(const Cluster& cluster, Decisions& decisions) override {
    if (!queue_) return;
    if (is_reserved_ && reservation_.shadow() < cluster.now) is_reserved_ = refusals_stand_ = false;
    if (!std::exchange(refusals_stand_, true)) {
      start_in_order(cluster, decisions);
      backfill(cluster, decisions);
    }
    // Most arrivals that can start do so at once, and are spared the queue.
    for (const OptionId option : arrived_) {
      if (may_start(cluster, option)) {
        start(cluster, decisions, option);
      } else {
        queue_->add(option);
        if (!head_) head_ = option;
      }
    }
    arrived_.clear();
  }

 private:
  static int free_cores(const Cluster& cluster) { return cluster.nodes.free(0)[kCores]; }

  /// For when the head may have changed.
  void queue_arrivals() {
    for (const OptionId option : arrived_) queue_->add(option);
    arrived_.clear();
    head_.reset();
    is_reserved_ = refusals_stand_ = false;
  }

  void start(const Cluster& cluster, Decisions& decisions, OptionId option) {
    constexpr std::array<NodeId, 1> kThePool{0};
    reservation_.note_taking(cores_of(cluster.requests.shape_of(option)),
                             cluster.now + cluster.requests.options[option].estimate);
    decisions.start(option, kThePool);
  }

  void start_in_order(const Cluster& cluster, Decisions& decisions) {
    while (!queue_->empty()) {
      if (!head_) head_ = queue_->first();
      const OptionId head = *head_;
      if (cores_of(cluster.requests.shape_of(head)) > free_cores(cluster)) return;
      head_.reset();
      is_reserved_ = false;
      queue_->remove(head);
      start(cluster, decisions, head);
    }
  }

  /// The reservation is put off until some job behind the head fits.
  void reserve(const Cluster& cluster, OptionId head) {
    std::exchange(is_reserved_, true)
        ? reservation_.bring_forward(cluster)
        : reservation_.make(cluster, cores_of(cluster.requests.shape_of(head)) - free_cores(cluster));
  }

  void backfill(const Cluster& cluster, Decisions& decisions) {
    if (!head_ || queue_->narrowest() > free_cores(cluster)) return;
    reserve(cluster, *head_);
    while (const auto option =
               queue_->first_within(free_cores(cluster), reservation_.shadow() - cluster.now, reservation_.spare())) {
      queue_->remove(*option);
      start(cluster, decisions, *option);
    }
  }

  bool may_start(const Cluster& cluster, OptionId option) {
    const int cores = cores_of(cluster.requests.shape_of(option));
    if (cores > free_cores(cluster)) return false;
    if (!head_) return true;
    reserve(cluster, *head_);
    return cores <= reservation_.spare() ||
           cluster.now + cluster.requests.options[option].estimate <= reservation_.shadow();
  }

  std::optional<PoolQueue> queue_;
  /// Since the last pass, and behind all that are in the queue.
  std::vector<OptionId> arrived_;
  OptionId last_ = 0;
  /// After a pass, the first in the queue.
  std::optional<OptionId> head_;
  PoolReservation reservation_;
  bool is_reserved_ = false;
  /// No job that the last pass refused can start yet.
  bool refusals_stand_ = true;
};

}  // namespace

bool only_counts_cores(const Platform& platform, const Requests& requests) {
  const auto is_cores_alone = [](const Shape& shape) {
    return !shape.whole_nodes && shape.per_node == Resources{{cores_of(shape)}};
  };
  return platform.node_count() == 1 && std::ranges::all_of(requests.shapes, is_cores_alone) &&
         std::ranges::none_of(requests.jobs, [](const Request& job) { return job.end_option - job.first_option > 1; });
}

std::unique_ptr<Scheduler> make_pool_easy() { return std::make_unique<PoolEasy>(); }

}  // namespace tercel
