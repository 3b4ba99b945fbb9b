#pragma once

#include <optional>
#include <string_view>

#include "sim/engine/observer.h"

namespace tercel {

struct Cluster;

/// The objection of a gate that has chosen among a job's options, to the others.
inline constexpr std::string_view kAnotherOption = "the choice of another of its options";

/// Something other than free nodes that can keep a job waiting, under any scheduler: a limit, a
/// budget, the power cap. It follows the replay as an observer.
class Gate : public Observer {
 public:
  /// Comes before any event. The cluster stays valid until the replay ends.
  virtual void on_open(const Cluster& /*cluster*/) {}

  /// Why the option may not start now; none if it may. Only some job's end, or `next_opening`, can open a gate,
  /// unless it `drifts`.
  [[nodiscard]] virtual std::optional<std::string_view> objection(OptionId option) const = 0;

  /// Options of one shape and group always get the same answer, so a scheduler need ask only once.
  [[nodiscard]] virtual uint64_t group_of(OptionId option) const = 0;
  /// Whether its answer depends on what the option holds on each node. If not, all options of a group that need as many
  /// of the same nodes get the same answer.
  [[nodiscard]] virtual bool goes_by_shape(OptionId /*option*/) const { return true; }

  /// False if the start of this option is sure to hold back no other.
  [[nodiscard]] virtual bool may_close(OptionId /*option*/) const { return true; }

  /// A latch is a number for one cause of objections, such as one user's limit. A scheduler that knows which latch
  /// holds an option need ask again only when that latch may have opened. Returns kNoLatch if nothing holds the option.
  static constexpr uint32_t kNoLatch = UINT32_MAX;
  [[nodiscard]] virtual uint32_t latch_on(OptionId option) const { return objection(option) ? 0 : kNoLatch; }
  /// Adds the latches that the end of this option may open.
  virtual void list_latches(OptionId /*ended*/, std::vector<uint32_t>& latches) const { latches.push_back(0); }

  /// True if it may open at any moment, so that each pass must ask it afresh. Only `next_opening` causes a pass.
  [[nodiscard]] virtual bool drifts() const { return false; }
  /// A later time at which it may open by itself. It is asked after each instant in which jobs wait.
  virtual Time next_opening() { return kNever; }
};

}  // namespace tercel
