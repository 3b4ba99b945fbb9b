#include <utility>

#include "sim/scheduling/queue.h"
#include "sim/scheduling/reservation.h"
#include "sim/scheduling/schedulers.h"

namespace tercel {
namespace {

/// Starts jobs in order until one does not fit. That job is a head, and holds back every job that
/// could use one of its nodes. The rest go on, so separate hardware has a head of its own.
class Fcfs : public Scheduler {
 public:
  Fcfs(Priority& priority, const Placement& placement) : placement_(placement), queue_(priority) {}

  void on_queued(const Cluster& cluster, JobId job) override { queue_.add(cluster, job); }

  void on_withdrawn(const Cluster& cluster, JobId job) override { queue_.withdraw(cluster, job); }
  void on_released(const Cluster& /*cluster*/, const Attempt& attempt) override { queue_.note_release(attempt); }

  void on_extended(const Cluster& /*cluster*/, const Attempt& /*attempt*/) override { queue_.forget_refusals(); }

  void decide(const Cluster& cluster, Decisions& decisions) override {
    do {
      must_repeat_ = has_started_ = false;
      const std::vector<Bucket*>& startable = queue_.find_startable(cluster, refusals_stand(cluster));
      if (startable.empty()) return;
      queue_.wake_for_new_ranks(decisions);
      start_in_order(cluster, decisions);
      if (!must_repeat_ && !heads_.empty()) backfill(cluster, decisions, startable);
    } while (must_repeat_);
  }

 protected:
  virtual void backfill(const Cluster& /*cluster*/, Decisions& /*decisions*/, const std::vector<Bucket*>& /*fitting*/) {
  }
  /// Whether the passing of time alone can have let in no job that the last pass refused.
  virtual bool refusals_stand(const Cluster& /*cluster*/) { return true; }
  virtual void on_start_in_order(const Shape& /*shape*/) {}

  void start(const Cluster& cluster, Decisions& decisions, OptionId option) {
    const Request& request = cluster.requests.request_of(option);
    // Another option of this job may be a head, or be next in line for backfilling.
    must_repeat_ = request.end_option - request.first_option > 1 && !heads_.empty();
    has_started_ = true;
    queue_.remove(cluster, cluster.requests.options[option].job);
    decisions.start(option, chosen_);
  }

  const Placement& placement_;
  std::vector<const Shape*> heads_;
  bool must_repeat_ = false;
  /// In this pass, so what fitted at its beginning may not now.
  bool has_started_ = false;
  NodeSet allowed_;
  std::vector<NodeId> chosen_;

 private:
  void start_in_order(const Cluster& cluster, Decisions& decisions) {
    heads_.clear();
    open_ = queue_.occupied();
    while (!must_repeat_ && !open_.empty() && cluster.nodes.has_free_cores()) {
      const auto next =
          std::ranges::min_element(open_, std::less(), [](const Bucket* bucket) { return bucket->first; });
      Bucket& bucket = **next;
      const Shape& shape = *bucket.shape;
      if (bucket.places.empty()) {
        *next = open_.back();
        open_.pop_back();
      } else if (cluster.objection(bucket.first.option)) {
        // Where one is held many are, and one sweep is cheaper than a search for each.
        std::erase_if(open_, [&](const Bucket* other) {
          return other->places.empty() || cluster.objection(other->first.option);
        });
      } else if (Queue::can_start(cluster, bucket)) {
        chosen_.clear();
        cluster.nodes.find_holders(shape, allowed_);
        placement_.pick(cluster.nodes, shape, allowed_, shape.nodes, chosen_);
        start(cluster, decisions, bucket.first.option);
        on_start_in_order(shape);
      } else {
        heads_.push_back(&shape);
        close_buckets_behind(cluster, shape);
      }
    }
  }

  /// Under limits each user has a bucket of each shape, so each shape is compared with the head only once.
  void close_buckets_behind(const Cluster& cluster, const Shape& head) {
    overlaps_.resize(cluster.requests.shapes.size());
    std::erase_if(open_, [&](const Bucket* other) {
      auto& [compared_with, overlaps] = overlaps_[other->shape - cluster.requests.shapes.data()];
      if (std::exchange(compared_with, &head) != &head) overlaps = other->shape->eligible.intersects(head.eligible);
      return overlaps;
    });
  }

  Queue queue_;
  /// By shape: the head that it was last compared with, and whether they have a node in common.
  std::vector<std::pair<const Shape*, bool>> overlaps_;
  /// Buckets that no head holds back.
  std::vector<Bucket*> open_;
};

/// As Fcfs, but a later job may start if it delays no head.
class Easy final : public Fcfs {
 public:
  Easy(Priority& priority, const Placement& placement, bool is_shortest_first)
      : Fcfs(priority, placement), is_shortest_first_(is_shortest_first) {}

  void on_extended(const Cluster& cluster, const Attempt& attempt) override {
    Fcfs::on_extended(cluster, attempt);
    reserved_ = 0;
  }

  void on_released(const Cluster& cluster, const Attempt& attempt) override {
    Fcfs::on_released(cluster, attempt);
    for (Reservation& reservation : reservations()) reservation.note_release(cluster, attempt);
  }

 private:
  struct Candidate {
    Place place;
    Bucket* bucket;
    /// Longer jobs of this bucket are known to delay a head.
    Duration longest = kForever;
  };

  std::span<Reservation> reservations() { return {reservations_.data(), reserved_}; }

  bool refusals_stand(const Cluster& cluster) override {
    return std::ranges::all_of(reservations(), [&](const Reservation& kept) { return kept.shadow() >= cluster.now; });
  }

  void on_start_in_order(const Shape& shape) override {
    const auto is_outdated = [&](const Reservation& kept) { return kept.head().eligible.intersects(shape.eligible); };
    reserved_ = std::ranges::find_if(reservations(), is_outdated) - reservations().begin();
  }

  /// Keeps the reservations of the last pass as far as they still hold.
  void reserve(const Cluster& cluster) {
    if (reservations_.size() < heads_.size()) reservations_.resize(heads_.size());
    for (size_t i = 0; i < heads_.size(); ++i) {
      Reservation& reservation = reservations_[i];
      const bool holds = i < reserved_ && &reservation.head() == heads_[i] && reservation.shadow() >= cluster.now;
      holds ? reservation.bring_forward(cluster) : reservation.make(cluster, *heads_[i]);
    }
    reserved_ = heads_.size();
  }

  void backfill(const Cluster& cluster, Decisions& decisions, const std::vector<Bucket*>& fitting) override {
    candidates_.clear();
    least_refused_.reset();
    refused_.resize(cluster.requests.shapes.size());
    ++backfills_;
    bool is_reserved = false;
    std::pair<const Shape*, Duration> roomy;
    for (Bucket* bucket : fitting) {
      if (has_started_ && !Queue::can_start(cluster, *bucket)) continue;
      if (!std::exchange(is_reserved, true)) reserve(cluster);
      // Most buckets have nothing to offer, and are spared the heap.
      Candidate candidate{bucket->first, bucket};
      if (is_shortest_first_) advance(candidate);
      const Duration length = cluster.requests.options[candidate.place.option].estimate;
      // A shape's buckets come together, and what is no longer than one that has room has it too.
      const bool is_known_to_fit = roomy.first == bucket->shape && length <= roomy.second;
      const bool is_refused =
          !is_known_to_fit && (is_known_refused(cluster, candidate) || !has_room(cluster, candidate));
      if (!is_refused && !is_known_to_fit) roomy = {bucket->shape, length};
      if (is_refused && (!least_refused_ || asks_no_less(*least_refused_->bucket->shape, *bucket->shape)))
        least_refused_ = candidate;
      if (!is_refused || advance(candidate)) candidates_.push_back(candidate);
    }
    const auto is_later = [&](const Candidate& a, const Candidate& b) {
      const auto length = [&](const Candidate& its) { return cluster.requests.options[its.place.option].estimate; };
      return is_shortest_first_ && length(a) != length(b) ? length(b) < length(a) : b.place < a.place;
    };
    std::ranges::make_heap(candidates_, is_later);
    while (!must_repeat_ && !candidates_.empty()) {
      std::ranges::pop_heap(candidates_, is_later);
      if (try_and_advance(cluster, decisions, candidates_.back())) {
        std::ranges::push_heap(candidates_, is_later);
      } else {
        candidates_.pop_back();
      }
    }
  }

  static bool asks_no_less(const Shape& larger, const Shape& smaller) {
    return larger.nodes >= smaller.nodes && larger.whole_nodes == smaller.whole_nodes &&
           larger.per_node.covers(smaller.per_node) && larger.eligible == smaller.eligible;
  }

  /// A job of a refused shape that is as long is refused too. So is one that asks for no less than a refused job, and
  /// also outlasts the one head's shadow time.
  bool is_known_refused(const Cluster& cluster, Candidate& candidate) const {
    const auto [pass, longest] = refused_[candidate.bucket->shape - cluster.requests.shapes.data()];
    if (pass == backfills_ && cluster.requests.options[candidate.place.option].estimate > longest) {
      candidate.longest = longest;
      return true;
    }
    if (reserved_ != 1 || !least_refused_ || !asks_no_less(*candidate.bucket->shape, *least_refused_->bucket->shape))
      return false;
    if (cluster.requests.options[candidate.place.option].estimate <= least_refused_->longest) return false;
    candidate.longest = least_refused_->longest;
    return true;
  }

  /// False when the bucket has no more to offer.
  bool try_and_advance(const Cluster& cluster, Decisions& decisions, Candidate& candidate) {
    if (!Queue::can_start(cluster, *candidate.bucket)) return false;
    if (!is_known_refused(cluster, candidate) && has_room(cluster, candidate)) {
      const Time end = cluster.now + cluster.requests.options[candidate.place.option].estimate;
      choose_nodes(cluster.nodes, *candidate.bucket->shape, end);
      for (Reservation& reservation : reservations())
        reservation.admit(cluster.nodes, *candidate.bucket->shape, chosen_, end);
      start(cluster, decisions, candidate.place.option);
    }
    return advance(candidate);
  }

  bool advance(Candidate& candidate) const {
    const PlaceTree& places = candidate.bucket->places;
    const auto next = is_shortest_first_ ? places.next({}, std::min(candidate.longest, places.shortest()))
                                         : places.next(candidate.place, candidate.longest);
    if (next) candidate.place = *next;
    return next.has_value();
  }

  /// Sorts its nodes into those that cost no head anything and those that each head would lose. If it can have too few,
  /// it lowers `longest`: free resources only shrink in a pass, so a refusal stands.
  bool has_room(const Cluster& cluster, Candidate& candidate) {
    const NodePool& pool = cluster.nodes;
    const Shape& shape = *candidate.bucket->shape;
    const Duration length = cluster.requests.options[candidate.place.option].estimate;
    Duration next_longest{};
    pool.find_holders(shape, allowed_);
    if (spoilt_.size() < reserved_) spoilt_.resize(reserved_, NodeSet(pool.size()));
    int missing = shape.nodes;
    for (size_t i = 0; i < reserved_; ++i) {
      const Reservation& reservation = reservations_[i];
      if (cluster.now + length <= reservation.shadow()) continue;
      reservation.move_spoilt(pool, shape, allowed_, spoilt_[i]);
      if (spoilt_[i].empty()) continue;
      next_longest = std::max(next_longest, reservation.shadow() - cluster.now);
      missing -= std::min(reservation.spare(), spoilt_[i].count_common(spoilt_[i], reservation.spare()));
    }
    if (allowed_.count_common(allowed_, missing) >= missing) return true;
    candidate.longest = next_longest;
    refused_[&shape - cluster.requests.shapes.data()] = {backfills_, next_longest};
    return false;
  }

  /// After `has_room`: the harmless nodes first, then as many others as each head can spare.
  void choose_nodes(const NodePool& pool, const Shape& shape, Time end) {
    chosen_.clear();
    placement_.pick(pool, shape, allowed_, shape.nodes, chosen_);
    for (size_t i = 0; i < reserved_; ++i) {
      const size_t affordable = std::min<size_t>(shape.nodes - chosen_.size(), reservations_[i].spare());
      if (affordable > 0 && end > reservations_[i].shadow())
        placement_.pick(pool, shape, spoilt_[i], affordable, chosen_);
    }
  }

  bool is_shortest_first_;
  /// The first `reserved_` are up to date.
  std::vector<Reservation> reservations_;
  size_t reserved_ = 0;
  std::vector<Candidate> candidates_;
  std::optional<Candidate> least_refused_;
  /// By shape: the backfill in which it was last refused, and the longest that might still start.
  std::vector<std::pair<uint64_t, Duration>> refused_;
  uint64_t backfills_ = 0;
  std::vector<NodeSet> spoilt_;
};

}  // namespace

std::unique_ptr<Scheduler> make_fcfs(Priority& priority, const Placement& placement) {
  return std::make_unique<Fcfs>(priority, placement);
}

std::unique_ptr<Scheduler> make_easy(Priority& priority, const Placement& placement, bool is_shortest_first) {
  return std::make_unique<Easy>(priority, placement, is_shortest_first);
}

}  // namespace tercel
