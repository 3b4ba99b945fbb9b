#include "sim/scheduling/slurm/forecast.h"

#include <functional>

namespace tercel {

using namespace std::chrono_literals;

namespace {

constexpr Duration kFirstBatch = 30s;
/// The ends on fewer are found sooner node by node.
constexpr int kFewNodes = 12;

/// Batches end at the first one's length after this, and then at twice that, four times and so on.
Time base_of(const Cluster& cluster, Releases::Moment first) {
  return round_down(first.first, kFirstBatch, cluster.requests.origin) + kFirstBatch;
}

auto first_after(std::span<const Releases::End> ends, Time time) {
  return std::ranges::upper_bound(ends, time, {}, [](const Releases::End& end) { return end.moment.first; });
}

/// Requires that there is one.
template <class IsWanted>
auto last_before(std::span<const Releases::End>::iterator beyond, IsWanted is_wanted) {
  while (!is_wanted(*--beyond)) continue;
  return beyond;
}

}  // namespace

void Forecast::note_start(const Cluster& cluster, const Attempt& attempt) {
  releases_.note_start(cluster, attempt);
  for (const NodeId node : attempt.nodes) taken_.set(node);
}

void Forecast::begin_pass() {
  releases_.begin_pass();
  taken_.clear();
  starts_before_pass_ = releases_.starts();
}

Resources Forecast::most_free_by(const Cluster& cluster, NodeId node, Time time) const {
  Resources free = cluster.nodes.free(node);
  for (const Releases::Release& release : releases_.on(node)) {
    if (release.moment.first <= time || release.moment.second > starts_before_pass_) free += release.held;
  }
  return free;
}

template <class Enough>
Forecast::Moment Forecast::give_back(const Cluster& cluster, NodeId node, Moment until, Resources& free,
                                     Enough enough) const {
  const bool may_be_gone = question_.may_preempt || taken_.contains(node);
  const std::span<const Releases::Release> releases = releases_.on(node);
  for (size_t i = 0; may_be_gone && i < releases.size(); ++i) {
    if (is_gone(cluster, releases[i])) free += releases[i].held;
  }
  Moment last = kAtOnce;
  for (const Releases::Release& release : releases) {
    if (release.moment > until || enough()) break;
    if (may_be_gone && is_gone(cluster, release)) continue;
    free += release.held;
    last = release.moment;
  }
  return last;
}

Forecast::Moment Forecast::last_on(const Cluster& cluster, NodeId node) const {
  const std::span<const Releases::Release> releases = releases_.on(node);
  const auto last = std::find_if(releases.rbegin(), releases.rend(),
                                 [&](const Releases::Release& one) { return !is_gone(cluster, one); });
  return last == releases.rend() ? kAtOnce : last->moment;
}

void Forecast::look_at(const Cluster& cluster, NodeId node) {
  if (!unseen_.contains(node)) return;
  unseen_.set(node, false);
  if (takes_all(cluster, node)) {
    found_.emplace_back(last_on(cluster, node), node);
  } else {
    Resources free = cluster.nodes.free(node);
    found_.emplace_back(give_back(cluster, node, kNoEnd, free, [&] { return free.covers(question_.shape->per_node); }),
                        node);
  }
  std::ranges::push_heap(found_, std::greater());
}

void Forecast::take_found(Time bound) {
  for (; missing_ > 0 && !found_.empty() && found_.front().first.first < bound; --missing_) {
    fit_ = found_.front().first;
    holders_.set(found_.front().second);
    std::ranges::pop_heap(found_, std::greater());
    found_.pop_back();
  }
}

Forecast::Moment Forecast::first_in_the_way(const Cluster& cluster, Moment from) {
  Moment first = kNoEnd;
  if (question_.allowed->count_common(*question_.allowed, kFewNodes) < kFewNodes) {
    question_.allowed->for_each([&](NodeId node) {
      for (const Releases::Release& release : releases_.on(node)) {
        if (release.moment >= from && release.moment < first && !is_gone(cluster, release)) first = release.moment;
      }
    });
    return first;
  }
  const std::span<const Releases::End> ends = releases_.ends();
  const auto found = std::find_if(
      from == kAtOnce ? ends.begin() : std::ranges::lower_bound(ends, from, {}, &Releases::End::moment), ends.end(),
      [&](const Releases::End& end) { return question_.allowed->contains(end.node) && !is_gone(cluster, end); });
  return found == ends.end() ? kNoEnd : found->moment;
}

Forecast::Moment Forecast::end_of_batch(const Cluster& cluster) {
  const std::span<const Releases::End> ends = releases_.ends();
  const auto counts = [&](const Releases::End& end) { return !is_gone(cluster, end); };
  Moment first = first_in_the_way(cluster, kAtOnce);
  const Time base = base_of(cluster, first);
  // The batches before the last that begins before the fit cannot change where that one ends.
  Duration batch = kFirstBatch;
  while (base + 2 * batch < fit_.first) batch *= 2;
  while (true) {
    // Slurm looks at the next end anywhere. If that is in the batch, so is the next on these nodes, however late.
    Moment last = first.first > base + batch
                      ? first
                      : first_in_the_way(cluster, last_before(first_after(ends, base + batch), counts)->moment);
    if (last == kNoEnd) {
      last = kAtOnce;
      question_.allowed->for_each([&](NodeId node) { last = std::max(last, last_on(cluster, node)); });
    }
    if (last >= fit_) return last;
    const Moment next =
        std::find_if(std::ranges::upper_bound(ends, last, {}, &Releases::End::moment), ends.end(), counts)->moment;
    while (next.first > base + batch) batch *= 2;
    first = first_in_the_way(cluster, next);
  }
}

Forecast::Batch Forecast::batch_around(const Cluster& cluster, Time time, Batch last) {
  const Shape& shape = *question_.shape;
  const std::span<const Releases::End> ends = releases_.ends();
  const auto is_sure = [&](const Releases::End& end) { return sure_to_count_.contains(end.node); };
  if (last.until == Time::min()) {
    const auto first =
        std::ranges::find_if(ends, [&](const Releases::End& end) { return shape.eligible.contains(end.node); });
    const auto first_sure = sure_to_count_.empty() ? ends.end() : std::find_if(first, ends.end(), is_sure);
    if (first_sure == ends.end()) return {.until = kNever};
    last.bases = {base_of(cluster, first->moment), base_of(cluster, first_sure->moment)};
  }
  const auto [earliest_base, latest_base] = last.bases;
  Duration batch = kFirstBatch;
  while (latest_base + batch < time) batch *= 2;
  // An end in this batch that is sure to count finishes the one before.
  const auto beyond = first_after(ends, earliest_base + batch);
  const auto first = std::find_if(std::min(first_after(ends, latest_base + batch / 2), beyond), beyond, is_sure);
  if (first == beyond) return {.until = latest_base + batch, .bases = last.bases};
  return {first->moment.first, last_before(beyond, is_sure)->moment.first, latest_base + batch, last.bases};
}

void Forecast::ask_about(const Cluster& cluster, const Shape& shape, const NodeSet& reserved) {
  question_ = {.shape = &shape, .may_preempt = preemption_.can_preempt(shape)};
  cluster.nodes.find_holders(shape, holders_now_);
  may_serve_at_once_ = shape.eligible;
  if (!question_.may_preempt && shape.user == kNoName) may_serve_at_once_ &= (holders_ = holders_now_) |= taken_;
  ((sure_to_count_ = shape.eligible) -= reserved) -= may_serve_at_once_;
  order_ = releases_.in_order(cluster, shape);
  bounds_.clear();
  bounded_ = 0;
  batch_ = {};
}

bool Forecast::add_bound(const Cluster& cluster) {
  while (bounded_ < order_.size()) {
    const auto [time, node] = order_[bounded_++];
    if (!question_.shape->eligible.contains(node) || may_serve_at_once_.contains(node)) continue;
    if (time > batch_.until) batch_ = batch_around(cluster, time, batch_);
    bounds_.emplace_back(time > batch_.first ? std::max(time, batch_.last) : time, node);
    return true;
  }
  return false;
}

Time Forecast::earliest(const Cluster& cluster, const NodeSet& allowed, Time latest, size_t undone) {
  const Shape& shape = *question_.shape;
  question_.allowed = &allowed;
  question_.starts = releases_.starts() - undone;
  holders_.assign_common(holders_now_, allowed);
  (unseen_ = allowed) -= holders_;
  missing_ = shape.nodes - holders_.count();
  fit_ = kAtOnce;
  found_.clear();
  // The order knows nothing of these.
  (question_.may_preempt ? allowed : taken_).for_each([&](NodeId node) { look_at(cluster, node); });
  for (rest_ = order_; missing_ > 0 && !rest_.empty() && rest_[0].first <= latest; rest_ = rest_.subspan(1)) {
    if (!unseen_.contains(rest_[0].second)) continue;
    take_found(rest_[0].first);
    look_at(cluster, rest_[0].second);
  }
  take_found(latest + 1ms);
  if (missing_ > 0) return kNever;
  if (fit_ == kAtOnce) return cluster.now;
  fit_ = end_of_batch(cluster);
  const Time start = fit_.first > cluster.now
                         ? fit_.first
                         : std::max(fit_.first + cluster.platform.scheduler.slurm.overrun, cluster.now + 1s);
  return start <= latest ? start : kNever;
}

void Forecast::choose_nodes(const Cluster& cluster, std::vector<NodeId>& chosen) {
  for (; !rest_.empty() && rest_[0].first <= fit_.first; rest_ = rest_.subspan(1)) look_at(cluster, rest_[0].second);
  for (const auto& [moment, node] : found_) holders_.set(node, moment <= fit_);
  const auto free_cores = [&](NodeId node) {
    if (takes_all(cluster, node)) return cluster.platform.type_of(node).capacity[kCores];
    Resources free = cluster.nodes.free(node);
    give_back(cluster, node, fit_, free, [] { return false; });
    return free[kCores];
  };
  chosen.clear();
  choice_.pick_by(free_cores, *question_.shape, holders_, question_.shape->nodes, chosen);
}

}  // namespace tercel
