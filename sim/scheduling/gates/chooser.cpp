#include "sim/scheduling/gates/chooser.h"

#include <cmath>

namespace tercel {

void Chooser::on_open(const Cluster& cluster) {
  cluster_ = &cluster;
  is_passed_over_.assign(cluster.requests.options.size(), false);
  is_counted_ = is_passed_over_;
}

void Chooser::count(OptionId option_id, int sign) {
  if (is_counted_[option_id] == (sign > 0)) return;
  is_counted_[option_id] = sign > 0;
  const Option& option = cluster_->requests.options[option_id];
  Backlog& backlog = backlogs_[option.shape];
  backlog = {backlog.jobs + sign, backlog.length + sign * option.estimate};
  if (backlog.jobs == 0) backlogs_.erase(option.shape);
}

Time Chooser::expected_start(const Shape& shape) {
  const auto nodes_worth = [&](const Shape& of) {
    const Resources& capacity = cluster_->platform.type_of(of.eligible.first()).capacity;
    return largest_share(totals_of(of.held_on(capacity), of.nodes), capacity);
  };
  double waiting_nodes = 0;
  double waiting_seconds = 0;
  for (const auto& [id, backlog] : backlogs_) {
    const Shape& other = cluster_->requests.shapes[id];
    const double shared = nodes_worth(other) * other.eligible.count_common(shape.eligible) / other.eligible.count();
    waiting_nodes += shared * backlog.jobs;
    waiting_seconds += shared * in_seconds(backlog.length);
  }
  reservation_.make(*cluster_, shape, Duration(1));
  const bool is_room_for_all = reservation_.spare() + shape.nodes >= waiting_nodes + nodes_worth(shape);
  return reservation_.shadow() + from_seconds(is_room_for_all ? 0 : waiting_seconds / shape.eligible.count());
}

std::pair<OptionId, Duration> Chooser::earliest_of(const Request& request, OptionId end, bool is_elsewhere) {
  const Requests& requests = cluster_->requests;
  std::pair best(request.first_option, kForever);
  for (OptionId option = request.first_option; option < end; ++option) {
    if (requests.shape_of(option).is_elsewhere != is_elsewhere) continue;
    const Duration until = std::max(expected_start(requests.shape_of(option)) - cluster_->now, Duration()) +
                           requests.options[option].estimate;
    if (until < best.second) best = {option, until};
  }
  return best;
}

void Chooser::on_queued(JobId job, Time /*now*/) {
  const Requests& requests = cluster_->requests;
  const Request& request = requests.jobs[job];
  // The options that a budget falls back to repeat the others.
  const OptionId own =
      (request.end_option - request.first_option) / (requests.shape_of(request.end_option - 1).is_fallback ? 2 : 1);
  const double charge = requests.charge_elsewhere.empty() ? 0 : requests.charge_elsewhere[job];
  if (own == 1 || (charge == 0 && !picks_earliest_)) return count(request.first_option, 1);

  const OptionId end = request.first_option + own;
  auto [best, until] = earliest_of(request, end, false);
  const auto [other, other_until] = earliest_of(request, end, true);
  const double time = in_seconds(other_until) / in_seconds(until);
  if (until == kForever ||
      (charge > 0 && std::pow(charge, 1 - requests.time_weight) * std::pow(time, requests.time_weight) < 1))
    best = other;
  for (OptionId option = request.first_option; option < request.end_option; ++option) {
    is_passed_over_[option] = picks_earliest_
                                  ? request.first_option + (option - request.first_option) % own != best
                                  : requests.shape_of(option).is_elsewhere != requests.shape_of(best).is_elsewhere;
  }
  count(best, 1);
}

void Chooser::on_withdrawn(JobId job, Time /*now*/) {
  const Request& request = cluster_->requests.jobs[job];
  for (OptionId option = request.first_option; option < request.end_option; ++option) count(option, -1);
}

std::optional<std::string_view> Chooser::objection(OptionId option) const {
  return is_passed_over_[option] ? std::optional(kAnotherOption) : std::nullopt;
}

}  // namespace tercel
