#include "sim/scheduling/earliest_finish.h"

namespace tercel {

void EarliestFinish::on_open(const Cluster& cluster) {
  cluster_ = &cluster;
  is_passed_over_.assign(cluster.requests.options.size(), false);
  is_counted_ = is_passed_over_;
}

void EarliestFinish::count(OptionId option_id, int sign) {
  if (is_counted_[option_id] == (sign > 0)) return;
  is_counted_[option_id] = sign > 0;
  const Option& option = cluster_->requests.options[option_id];
  Backlog& backlog = backlogs_[option.shape];
  backlog = {backlog.jobs + sign, backlog.length + sign * option.estimate};
  if (backlog.jobs == 0) backlogs_.erase(option.shape);
}

Time EarliestFinish::expected_start(const Shape& shape) {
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
  reservation_.make(*cluster_, shape);
  const bool is_room_for_all = reservation_.spare() + shape.nodes >= waiting_nodes + nodes_worth(shape);
  return reservation_.shadow() + from_seconds(is_room_for_all ? 0 : waiting_seconds / shape.eligible.count());
}

void EarliestFinish::on_queued(JobId job, Time /*now*/) {
  const Requests& requests = cluster_->requests;
  const Request& request = requests.jobs[job];
  OptionId best = request.first_option;
  Time soonest = kNever;
  for (OptionId option = best; option < request.end_option && request.end_option - request.first_option > 1; ++option) {
    const Time end = expected_start(requests.shape_of(option)) + requests.options[option].estimate;
    if (end < soonest) std::tie(soonest, best) = std::pair(end, option);
  }
  for (OptionId option = request.first_option; option < request.end_option; ++option)
    is_passed_over_[option] = option != best;
  count(best, 1);
}

void EarliestFinish::on_withdrawn(JobId job, Time /*now*/) {
  const Request& request = cluster_->requests.jobs[job];
  for (OptionId option = request.first_option; option < request.end_option; ++option) count(option, -1);
}

std::optional<std::string_view> EarliestFinish::objection(OptionId option) const {
  return is_passed_over_[option] ? std::optional(kAnotherOption) : std::nullopt;
}

}  // namespace tercel
