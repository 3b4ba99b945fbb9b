#pragma once

#include <functional>

#include "sim/projection/planner.h"

namespace tercel {

/// A value for each job, where many have the same.
template <class Value>
struct SharedValues {
  std::vector<Value> distinct;
  std::vector<uint32_t> indices;
  const Value& operator[](JobId job) const { return distinct[indices[job]]; }
};

/// A trace's jobs as a platform would run them, with the same numbering. Ledgers give job ids as examples.
struct Projected {
  Jobs jobs;
  Ledger rejected;
  /// Each of those jobs, in order, with its reason.
  std::vector<std::pair<JobId, NameId>> rejections;
  Names reasons;
  /// Jobs that really ran, by the reason for which they would have been rejected.
  Ledger excused;
  /// What was filled in or ignored.
  Ledger assumed;
  /// Jobs that a move chose, but that could not go.
  Ledger stayed;
  /// Jobs that were running when the replay opens, but find no room there and so wait.
  size_t left_waiting = 0;

  /// What each job held where it was recorded, and how its application is known.
  struct AsRecorded {
    /// Nodes' worth.
    float weight = 0;
    float cores = 0;
    float gpus = 0;
    /// kNone too if its application cannot have run there.
    AppSource source = AppSource::kNone;
    /// Of the platform that it was recorded on.
    uint16_t node_type = 0;
  };
  SharedValues<AsRecorded> as_recorded;
  /// An application, the node type that it was recorded on, and the platform's node type that it would run on.
  struct SpeedupKey {
    /// kNoName for unknown work.
    NameId app = kNoName;
    bool is_leaning = false;
    int from = 0;
    int to = 0;

    auto operator<=>(const SpeedupKey&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
  };
  /// Where jobs of one key have different speed-ups, it holds the least certain.
  std::map<SpeedupKey, Speedup> speedups;

  /// Of an option of a job of the trace; null unless it is projected.
  [[nodiscard]] const Speedup* speedup_of(const Trace& trace, const Platform& platform, OptionId option) const;

  /// A job that could run on either side of the response, whoever its user.
  struct Comparison {
    JobId job = 0;
    /// By side: the hours of one unit that it would be billed.
    std::array<float, 2> hours{};
    float spread = 0;
    std::array<ShapeId, 2> shapes{};
    std::array<float, 2> run_hours{};
  };
  std::vector<Comparison> comparisons;
  /// Warnings of rules that matched no job.
  Findings findings;
};

Projected project(const Trace& trace, const Platform& platform, const Models& models, ProjectionSettings settings);

/// Gives the partitions that would admit a job, best first, and keeps nothing of it. The trace may gain asks and
/// details between calls.
using AdmissionTest = std::function<std::vector<int>(const Job&)>;
AdmissionTest admission_test(const Trace& trace, const Platform& platform, const Models& models,
                             ProjectionSettings settings);

}  // namespace tercel
