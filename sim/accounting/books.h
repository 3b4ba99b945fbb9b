#pragma once

#include <memory>
#include <set>
#include <utility>

#include "base/packed_vector.h"
#include "sim/accounting/tariff.h"

namespace tercel {

/// What an attempt held. Many share one.
struct Holding {
  double cores = 0;
  double gpus = 0;
  /// In nodes' worth.
  double node_share = 0;
  /// What that hardware would have drawn without it.
  double idle_watts = 0;
  /// Slurm's whole units, if the tariff has them.
  uint32_t billing = 0;
  /// Of its first node.
  uint16_t node_type = 0;
  int nodes = 0;

  auto operator<=>(const Holding&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};
inline constexpr Holding kNothingHeld;

/// One attempt as it was accounted, or a job that made none.
struct Entry {
  enum class Fate : uint8_t {
    kPending,
    kRejected,
    kWithdrawn,
    kPreempted,
    kNodeFailed,
    kContinued,
    kSuspended,
    kFinished
  };

  JobId job = 0;
  /// The rest is set only if it ran.
  OptionId option = 0;
  uint32_t attempt = 1;
  Fate fate = Fate::kPending;
  bool is_last = true;
  /// Its `Books` own it.
  const Holding* held = &kNothingHeld;
  /// kNever for a job that is billed without a recorded start.
  Time start = kNever;
  Duration length{};
  /// The time that the job has spent waiting, over this attempt and earlier ones.
  Duration queued{};
  double charge = 0;
  double joules = 0;

  bool operator==(const Entry&) const = default;
  [[nodiscard]] bool ran() const { return fate >= Fate::kPreempted; }
  [[nodiscard]] bool was_stopped() const { return fate == Fate::kPreempted || fate == Fate::kNodeFailed; }
  /// Its job goes on from where it ended.
  [[nodiscard]] bool was_paused() const { return fate == Fate::kContinued || fate == Fate::kSuspended; }
  /// `phase` is time zero's on the platform's series.
  [[nodiscard]] Metered metered(Duration phase) const { return {length, joules, phase + start.time_since_epoch()}; }
  /// Means over jobs count only these entries.
  [[nodiscard]] bool is_last_run() const { return is_last && ran(); }
};

/// Adds up the time that a job has run, as its entries come by in order. That time is no part of its wait.
class EarlierRuns {
 public:
  /// Call it once for each entry that ran.
  Duration before(const Entry& entry) {
    if (std::exchange(job_, entry.job) != entry.job) total_ = {};
    return std::exchange(total_, total_ + entry.length);
  }

 private:
  JobId job_ = 0;
  Duration total_{};
};

/// An `Entry` as a `PackedVector` stores it. It has only the low 32 bits of each time. The high bits change once in
/// fifty days, so they go with the fields that many entries share.
struct PackedEntry {
  double charge = 0;
  double joules = 0;
  JobId job = 0;
  OptionId option = 0;
  uint32_t start = 0;
  uint32_t length = 0;
  uint32_t queued = 0;
  uint32_t rest = 0;

  static PackedEntry take_from(Entry& entry) {
    return {std::exchange(entry.charge, 0), std::exchange(entry.joules, 0), std::exchange(entry.job, 0),
            std::exchange(entry.option, 0), take_low_bits(entry.start),     take_low_bits(entry.length),
            take_low_bits(entry.queued)};
  }
  void restore(Entry& entry) const {
    entry.charge = charge;
    entry.joules = joules;
    entry.job = job;
    entry.option = option;
    entry.start += Duration(start);
    entry.length += Duration(length);
    entry.queued += Duration(queued);
  }
  static uint64_t hash_of(const Entry& entry) {
    return hash_of_fields(reinterpret_cast<uintptr_t>(entry.held), entry.attempt, entry.fate,
                          entry.start.time_since_epoch().count(), entry.length.count(), entry.queued.count());
  }

 private:
  template <class TimeOrDuration>
  static uint32_t take_low_bits(TimeOrDuration& time) {
    const auto low = static_cast<uint32_t>((time - TimeOrDuration()).count());
    time -= Duration(low);
    return low;
  }
};
using Entries = PackedVector<Entry, PackedEntry>;

struct Books {
  /// By job, then attempt. Jobs that ended before the replay opened have none.
  Entries entries;
  /// From time zero to the last end.
  Duration makespan{};
  /// Drawn over the makespan by hardware that no job held.
  double idle_joules = 0;
  std::shared_ptr<const std::set<Holding>> holdings;
};

}  // namespace tercel
