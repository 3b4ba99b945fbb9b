#pragma once

#include <set>

#include "sim/engine/gate.h"
#include "sim/engine/scheduler.h"

namespace tercel {

/// Keeps a job off the nodes of a burst until it has been queued for their `burst_after`. Requires that no option may
/// use both such nodes and others, unless it needs both.
class BurstGate : public Gate {
 public:
  BurstGate(const Platform& platform, const Requests& requests)
      : requests_(requests), waits_(requests.shapes.size()), queued_since_(requests.jobs.size()) {
    for (size_t shape = 0; shape < waits_.size(); ++shape) {
      for (const NodeType& type : platform.node_types) {
        if (type.has_node_in(requests.shapes[shape].eligible))
          waits_[shape] = std::max(waits_[shape], type.burst_after);
      }
    }
  }

  void on_open(const Cluster& cluster) override { cluster_ = &cluster; }
  void on_queued(JobId job, Time since) override {
    queued_since_[job] = since;
    for (OptionId option = requests_.jobs[job].first_option; option < requests_.jobs[job].end_option; ++option) {
      if (objection(option)) openings_.emplace(opening_of(option), option);
    }
  }
  void on_start(const Attempt& attempt) override { on_withdrawn(attempt.job, attempt.start); }
  void on_withdrawn(JobId job, Time /*now*/) override {
    for (OptionId option = requests_.jobs[job].first_option; option < requests_.jobs[job].end_option; ++option)
      openings_.erase({opening_of(option), option});
  }

  [[nodiscard]] std::optional<std::string_view> objection(OptionId option) const override {
    if (cluster_->now >= opening_of(option)) return std::nullopt;
    return "the wait before a burst";
  }
  [[nodiscard]] uint64_t group_of(OptionId option) const override {
    return objection(option) ? opening_of(option).time_since_epoch().count() : 0;
  }
  [[nodiscard]] bool goes_by_shape(OptionId /*option*/) const override { return false; }
  [[nodiscard]] bool may_close(OptionId /*option*/) const override { return false; }
  /// Only time opens it.
  void list_latches(OptionId /*ended*/, std::vector<uint32_t>& /*latches*/) const override {}
  Time next_opening() override {
    openings_.erase(openings_.begin(), openings_.upper_bound({cluster_->now, UINT32_MAX}));
    return openings_.empty() ? kNever : openings_.begin()->first;
  }

 private:
  [[nodiscard]] Time opening_of(OptionId option) const {
    return queued_since_[requests_.options[option].job] + waits_[requests_.options[option].shape];
  }

  const Requests& requests_;
  const Cluster* cluster_ = nullptr;
  /// By shape.
  std::vector<Duration> waits_;
  std::vector<Time> queued_since_;
  std::set<std::pair<Time, OptionId>> openings_;
};

}  // namespace tercel
