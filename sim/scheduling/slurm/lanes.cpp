#include "sim/scheduling/slurm/lanes.h"

#include <utility>

namespace tercel {

void Lanes::unlist(const Lane& lane) {
  if (!lane.options.empty()) order_.erase(std::ranges::lower_bound(order_, lane.first, std::less(), &Lane::first));
}

void Lanes::list(Lane& lane) {
  if (lane.options.empty()) return;
  lane.first = position_of(*lane.options.begin());
  order_.insert(std::ranges::lower_bound(order_, lane.first, std::less(), &Lane::first), &lane);
}

void Lanes::add(const Cluster& cluster, JobId job) {
  erase_removed();
  const Request& request = requests_.jobs[job];
  for (OptionId option = request.first_option; option < request.end_option; ++option) {
    std::vector<uint64_t> key{requests_.options[option].shape, request.array, priority_.group_of(requests_, option)};
    if (cluster.platform.scheduler.slurm.bf_max_job_user != SIZE_MAX) key.push_back(request.user);
    for (const Gate* gate : cluster.gates) key.push_back(gate->group_of(option));
    Lane& lane = *(lane_of_[option] = &lanes_[key]);
    ++lengths_[requests_.options[option].shape][requests_.options[option].estimate];
    const Entry entry{priority_.seniority(requests_, job), option};
    const bool is_first = lane.options.empty() || entry < *lane.options.begin();
    if (is_first) unlist(lane);
    lane.options.insert(lane.options.end(), entry);
    if (is_first) list(lane);
  }
  ++waiting_;
}

void Lanes::remove(JobId job) {
  const Request& request = requests_.jobs[job];
  for (OptionId option = request.first_option; option < request.end_option; ++option)
    removed_.push_back({std::exchange(lane_of_[option], nullptr), {priority_.seniority(requests_, job), option}});
  --waiting_;
}

void Lanes::erase_removed() {
  for (const auto& [lane, entry] : removed_) {
    const Option& option = requests_.options[entry.option];
    Lengths& lengths = lengths_[option.shape];
    if (--lengths[option.estimate] == 0) lengths.erase(option.estimate);
    if (lengths.empty()) lengths_.erase(option.shape);
    const bool is_first = entry.option == lane->options.begin()->option;
    if (is_first) unlist(*lane);
    lane->options.erase(entry);
    if (is_first) list(*lane);
  }
  removed_.clear();
}

void Lanes::begin_walk() {
  erase_removed();
  if (std::exchange(are_ranks_stale_, false)) {
    for (Lane* lane : order_) lane->first = position_of(*lane->options.begin());
    std::ranges::sort(order_, std::less(), &Lane::first);
  }
  entered_ = 0;
  cursors_.clear();
  current_.reset();
}

std::optional<OptionId> Lanes::next(const Cluster& cluster) {
  while (true) {
    if (current_ && ++current_->at != current_->lane->options.end()) {
      current_->position = position_of(*current_->at);
      cursors_.push_back(*current_);
      std::push_heap(cursors_.begin(), cursors_.end());
    }
    if (entered_ < order_.size() && (cursors_.empty() || order_[entered_]->first < cursors_.front().position)) {
      const Lane* lane = order_[entered_++];
      current_ = {lane->first, lane, lane->options.begin()};
    } else if (!cursors_.empty()) {
      std::pop_heap(cursors_.begin(), cursors_.end());
      current_ = cursors_.back();
      cursors_.pop_back();
    } else {
      return std::nullopt;
    }
    const OptionId option = current_->position.option;
    if (lane_of_[option] == nullptr) continue;
    if (!cluster.objection(option)) return option;
    skip_lane();
  }
}

}  // namespace tercel
