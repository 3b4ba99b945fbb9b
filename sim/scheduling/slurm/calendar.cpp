#include "sim/scheduling/slurm/calendar.h"

#include <fmt/core.h>

#include <cmath>

#include "base/random.h"

namespace tercel {

Calendar::Calendar(const Platform& platform, const Requests& requests, uint64_t seed)
    : failures_(platform.failures),
      is_empty_(platform.reservations.empty() && failures_.mean_time_between == kForever),
      last_failure_((requests.jobs.empty() ? Time() : requests.jobs.back().submit) + std::chrono::days(30)),
      seed_(seed),
      down_(platform.node_count()) {
  for (const AdvanceReservation& reservation : platform.reservations)
    bookings_.push_back(
        {&reservation, Time(reservation.start - (reservation.is_dated ? requests.origin : Duration::zero()))});
  for (NodeId node = 0; node < platform.node_count() && failures_.mean_time_between != kForever; ++node)
    draw_failure(node, Time());
}

Time Calendar::Booking::begin(Time after) const {
  const Duration since_first_end = after - (start + reservation->length);
  if (since_first_end < Duration::zero()) return start;
  return reservation->every == kForever ? kNever
                                        : start + (since_first_end / reservation->every + 1) * reservation->every;
}

bool Calendar::closes(size_t booking, const Shape& shape, Time from, Duration length) const {
  const Time begin = bookings_[booking].begin(from);
  return static_cast<int>(booking) == shape.reservation ? begin > from : begin < from + length;
}

void Calendar::close_some(const Shape& shape, Time from, Duration length, NodeSet& nodes) const {
  nodes -= down_;
  for (size_t i = 0; i < bookings_.size(); ++i) {
    if (closes(i, shape, from, length)) nodes -= bookings_[i].reservation->nodes;
  }
}

std::optional<Hindrance> Calendar::hindrance_to(const Shape& shape, Time from, Duration length,
                                                const NodeSet& nodes) const {
  for (uint32_t i = 0; i < bookings_.size(); ++i) {
    if (closes(i, shape, from, length) && nodes.intersects(bookings_[i].reservation->nodes))
      return Hindrance{Hindrance::Kind::kReservation, i};
  }
  return nodes.intersects(down_) ? std::optional(Hindrance{Hindrance::Kind::kFailedNodes}) : std::nullopt;
}

Time Calendar::next_edge(Time after) const {
  Time edge = kNever;
  for (const Booking& booking : bookings_) {
    const Time begin = booking.begin(after);
    edge = std::min(edge, begin > after ? begin : begin + booking.reservation->length);
  }
  return edge;
}

Time Calendar::end_of_hope(Time since) const {
  Duration longest_cycle{};
  for (const auto& [reservation, start] : bookings_) {
    since = std::max(since, start + reservation->length);
    if (reservation->every != kForever) longest_cycle = std::max(longest_cycle, reservation->every);
  }
  return since + 2 * longest_cycle;
}

void Calendar::draw_failure(NodeId node, Time after) {
  // A draw of its own for each node and time, so that two replays of one seed see the same failures.
  const double draw = stable_uniform(seed_, fmt::format("failure {} {}", node, after.time_since_epoch().count()));
  const Time time = after + Duration(1) + from_seconds(-std::log1p(-draw) * in_seconds(failures_.mean_time_between));
  if (time <= last_failure_) changes_.emplace(time, node);
}

bool Calendar::update(const Cluster& cluster, Decisions& decisions) {
  if (next_failure_or_repair() > cluster.now) return false;
  std::set<JobId> lost;
  while (next_failure_or_repair() <= cluster.now) {
    const auto [time, node] = changes_.extract(changes_.begin()).value();
    down_.set(node, !down_.contains(node));
    if (!down_.contains(node)) {
      draw_failure(node, time);
      continue;
    }
    changes_.emplace(time + failures_.repair_time, node);
    for (const RunningJob& job : cluster.running) {
      if (job.attempt->start < time && std::ranges::binary_search(job.attempt->nodes, node))
        lost.insert(job.attempt->job);
    }
  }
  const Duration delay = cluster.platform.scheduler.slurm.requeue_delay;
  for (const JobId job : lost)
    decisions.preempt(job, {Ending::kNodeFailed, failures_.requeue ? std::optional(delay) : std::nullopt});
  return true;
}

}  // namespace tercel
