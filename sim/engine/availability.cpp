#include "sim/engine/availability.h"

#include <fmt/core.h>

#include <cmath>

#include "base/random.h"

namespace tercel {

Availability::Availability(const Platform& platform, const Requests& requests, uint64_t seed)
    : is_constant_(!platform.has_closures()),
      failures_(platform.failures),
      last_failure_((requests.jobs.empty() ? Time() : requests.jobs.back().submit) + std::chrono::days(30)),
      seed_(seed),
      times_down_(platform.node_count()),
      down_(platform.node_count()),
      own_(platform.node_count()) {
  for (int i = 0; i < std::ssize(platform.reservations); ++i) {
    const AdvanceReservation& one = platform.reservations[i];
    book({requests.time_of(one.start), one.length, one.every, one.nodes, i, one.first_of_name});
  }
  for (const NodeType& type : platform.node_types) {
    if (!type.dates.are_given()) continue;
    const NodeSet nodes = platform.nodes_of(type);
    const auto [from, until] = requests.span_of(type.dates);
    if (from > Time()) book({Time(), from - Time(), kForever, nodes});
    book({std::max(until, Time()), kForever, kForever, nodes});
  }
  std::ranges::stable_sort(bookings_, {}, &Booking::start);
  for (const Outage& outage : platform.outages) {
    const auto [from, until] = requests.span_of(outage.dates);
    if (from >= until) continue;
    for (const NodeId node : outage.nodes) {
      changes_.insert({from, node, Change::Kind::kOutage});
      if (until != kNever) changes_.insert({until, node, Change::Kind::kReturn});
    }
  }
  for (NodeId node = 0; node < platform.node_count() && failures_.mean_time_between != kForever; ++node)
    draw_failure(node, Time());
}

void Availability::book(Booking booking) {
  if (booking.start == kNever) return;
  last_edge_ = std::max(last_edge_, booking.start + (booking.length == kForever ? Duration::zero() : booking.length));
  if (booking.every != kForever) longest_cycle_ = std::max(longest_cycle_, booking.every);
  bookings_.push_back(std::move(booking));
}

Time Availability::Booking::begin(Time after) const {
  const Duration since_first_end = after - (start + length);
  if (since_first_end < Duration::zero()) return start;
  return every == kForever ? kNever : start + (since_first_end / every + 1) * every;
}

std::span<const Availability::Booking> Availability::bookings_before(Time end) const {
  return {bookings_.begin(), std::ranges::lower_bound(bookings_, end, {}, &Booking::start)};
}

void Availability::close_some(const Shape& shape, Time from, Duration length, NodeSet& nodes) const {
  nodes -= down_;
  own_.clear();
  for (const Booking& booking : bookings_before(from + length)) {
    if (booking.serves == shape.reservation) {
      if (booking.begin(from) <= from) own_ |= booking.nodes;
    } else if (booking.begin(from) < from + length) {
      nodes -= booking.nodes;
    }
  }
  if (shape.reservation >= 0) nodes &= own_;
}

Time Availability::first_own(const Shape& shape, NodeId node, Time from) const {
  if (shape.reservation < 0) return from;
  Time first = kNever;
  for (const Booking& booking : bookings_) {
    if (booking.serves == shape.reservation && booking.nodes.contains(node))
      first = std::min(first, booking.begin(from));
  }
  return std::max(first, from);
}

Time Availability::first_open(const Shape& shape, NodeId node, Time from, Duration length) const {
  if (down_.contains(node)) return kNever;
  const Time last_try = search_horizon(from);
  for (Time tried = Time::min(); std::exchange(tried, from) != from;) {
    from = first_own(shape, node, from);
    if (from > last_try) return kNever;
    for (const Booking& booking : bookings_before(from + length)) {
      if (booking.serves == shape.reservation || !booking.nodes.contains(node)) continue;
      if (const Time begin = booking.begin(from); begin < from + length) from = begin + booking.length;
      if (from > last_try) return kNever;
    }
  }
  return from;
}

Time Availability::open_until(const Shape& shape, NodeId node, Time from) const {
  if (down_.contains(node) || first_own(shape, node, from) > from) return from;
  Time until = kNever;
  for (auto booking = bookings_.begin(); booking != bookings_.end() && booking->start < until; ++booking) {
    if (booking->serves != shape.reservation && booking->nodes.contains(node))
      until = std::min(until, booking->begin(from));
  }
  return std::max(until, from);
}

std::optional<int> Availability::reservation_on(const Shape& shape, Time from, Duration length,
                                                const NodeSet& nodes) const {
  for (const Booking& booking : bookings_before(from + length)) {
    if (booking.index >= 0 && booking.serves != shape.reservation && booking.begin(from) < from + length &&
        nodes.intersects(booking.nodes))
      return booking.index;
  }
  const bool is_outside_own = nodes.any_of([&](NodeId node) { return first_own(shape, node, from) > from; });
  return is_outside_own ? std::optional(shape.reservation) : std::nullopt;
}

Time Availability::next_edge(Time after) const {
  Time edge = kNever;
  for (auto booking = bookings_.begin(); booking != bookings_.end() && booking->start < edge; ++booking) {
    const Time begin = booking->begin(after);
    edge = std::min(edge, begin > after ? begin : begin + booking->length);
  }
  return edge;
}

void Availability::draw_failure(NodeId node, Time after) {
  // A draw of its own for each node and time, so that two replays of one seed see the same failures.
  const double draw = stable_uniform(seed_, fmt::format("failure {} {}", node, after.time_since_epoch().count()));
  const Time time = after + Duration(1) + from_seconds(-std::log1p(-draw) * in_seconds(failures_.mean_time_between));
  if (time <= last_failure_) changes_.insert({time, node, Change::Kind::kFailure});
}

std::vector<NodeId> Availability::advance(Time now) {
  using enum Change::Kind;
  std::vector<NodeId> failed;
  while (next_change() <= now) {
    const auto [time, node, kind] = changes_.extract(changes_.begin()).value();
    times_down_[node] += kind == kFailure || kind == kOutage ? 1 : -1;
    down_.set(node, times_down_[node] > 0);
    if (kind == kRepair) draw_failure(node, time);
    if (kind != kFailure) continue;
    changes_.insert({time + failures_.repair_time, node, kRepair});
    failed.push_back(node);
  }
  // Slurm rounds its plans down, and so asks of the recent past.
  std::erase_if(bookings_, [&](const Booking& booking) { return booking.begin(now - std::chrono::days(1)) == kNever; });
  return failed;
}

}  // namespace tercel
