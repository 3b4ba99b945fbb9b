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

Lanes::Step Lanes::step_at(Lane& lane, Options::const_iterator at) const {
  const Option& option = requests_.options[at->option];
  return {{at->option, option.shape, option.estimate, requests_.jobs[option.job].array}, &lane, at};
}

void Lanes::add_to_front(Lane& lane, Options::const_iterator at) {
  if (front_.empty() || position_of(*front_.back().at) < position_of(*at)) return;
  const auto position = [&](const Step& step) { return position_of(*step.at); };
  front_.insert(std::ranges::lower_bound(front_, position_of(*at), std::less(), position), step_at(lane, at));
  if (front_.size() > kLongestFront) front_.pop_back();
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
    add_to_front(lane, lane.options.insert(lane.options.end(), entry));
    if (is_first) list(lane);
  }
  ++waiting_;
}

void Lanes::remove(JobId job) {
  const Request& request = requests_.jobs[job];
  for (OptionId option = request.first_option; option < request.end_option; ++option)
    removed_.push_back({std::exchange(lane_of_[option], nullptr), {priority_.seniority(requests_, job), option}});
  --waiting_;
  ++gate_state_;
}

void Lanes::erase_removed() {
  for (const auto& [lane, entry] : removed_) {
    const Option& option = requests_.options[entry.option];
    Lengths& lengths = lengths_[option.shape];
    if (--lengths[option.estimate] == 0) lengths.erase(option.estimate);
    if (lengths.empty()) lengths_.erase(option.shape);
    const auto step = std::ranges::find(front_, entry.option, [](const Step& one) { return one.waiting.option; });
    if (step != front_.end()) front_.erase(step);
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
  ++walks_;
  ++gate_state_;
  walked_ = 0;
  has_skipped_ = is_merging_ = false;
}

bool Lanes::ask_gates(const Cluster& cluster, OptionId option) {
  if (cluster.objection(option)) {
    skip_lane();
    return false;
  }
  lane_->open_in = gate_state_;
  return true;
}

void Lanes::follow(Lane& lane) {
  if (lane.skipped_in == walks_) return;
  const auto at = std::next(lane.reached);
  if (at == lane.options.end()) return;
  cursors_.push_back({position_of(*at), &lane, at});
  std::push_heap(cursors_.begin(), cursors_.end());
}

const Lanes::Step* Lanes::merge_next() {
  if (std::exchange(is_merging_, true)) {
    follow(*lane_);
  } else {
    cursors_.clear();
    entered_ = 0;
    while (!front_.empty() && entered_ < order_.size() && order_[entered_]->first <= position_of(*front_.back().at))
      follow(*order_[entered_++]);
  }
  if (entered_ < order_.size() && (cursors_.empty() || order_[entered_]->first < cursors_.front().position)) {
    Lane& lane = *order_[entered_++];
    merged_ = step_at(lane, lane.options.begin());
  } else if (!cursors_.empty()) {
    std::pop_heap(cursors_.begin(), cursors_.end());
    merged_ = step_at(*cursors_.back().lane, cursors_.back().at);
    cursors_.pop_back();
  } else {
    return nullptr;
  }
  if (!has_skipped_ && front_.size() < kLongestFront) {
    front_.push_back(merged_);
    ++walked_;
  }
  return &merged_;
}

}  // namespace tercel
