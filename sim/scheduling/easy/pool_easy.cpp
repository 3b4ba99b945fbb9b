#include <utility>

#include "sim/scheduling/easy/easy.h"
#include "sim/scheduling/easy/pool_queue.h"
#include "sim/scheduling/easy/pool_reservation.h"

namespace tercel {
namespace {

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

  [[gnu::flatten]] void decide(const Cluster& cluster, Decisions& decisions) override {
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
    if (std::exchange(is_reserved_, true)) return reservation_.bring_forward(cluster);
    reservation_.make(cluster, cores_of(cluster.requests.shape_of(head)) - free_cores(cluster));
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
