#pragma once

#include "base/text.h"
#include "sim/engine/gate.h"
#include "sim/engine/scheduler.h"

namespace tercel {

/// Holds a job that closed nodes would keep out even of an idle machine, so that it blocks no other.
class ClosureGate : public Gate {
 public:
  explicit ClosureGate(const Platform& platform) {
    for (const AdvanceReservation& reservation : platform.reservations)
      reasons_.push_back("the advance reservation " + in_quotes(reservation.known_as));
    goes_by_length_ = !reasons_.empty() || std::ranges::any_of(platform.node_types, [](const NodeType& type) {
      return type.dates.are_given();
    });
  }

  void on_open(const Cluster& cluster) override { cluster_ = &cluster; }

  [[nodiscard]] std::optional<std::string_view> objection(OptionId option) const override {
    const Shape& shape = cluster_->requests.shape_of(option);
    const Duration length = cluster_->requests.options[option].estimate;
    cluster_->availability.close(shape, cluster_->now, length, open_ = shape.eligible);
    if (open_.count_common(open_, shape.nodes) >= shape.nodes) return std::nullopt;
    const auto reservation = cluster_->availability.reservation_on(shape, cluster_->now, length, shape.eligible);
    return reservation ? std::string_view(reasons_[*reservation]) : "nodes that are down or absent";
  }
  [[nodiscard]] uint64_t group_of(OptionId option) const override {
    return goes_by_length_ ? cluster_->requests.options[option].estimate.count() : 0;
  }
  [[nodiscard]] bool goes_by_shape(OptionId /*option*/) const override { return false; }
  /// No job's end opens it, and the engine says when nodes open.
  void list_latches(OptionId /*ended*/, std::vector<uint32_t>& /*latches*/) const override {}

 private:
  const Cluster* cluster_ = nullptr;
  /// By reservation.
  std::vector<std::string> reasons_;
  bool goes_by_length_;
  mutable NodeSet open_;
};

}  // namespace tercel
