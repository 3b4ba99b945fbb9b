#pragma once

#include <vector>

#include "models/speeds.h"
#include "sim/projection/admission.h"
#include "workloads/device_speeds.h"

namespace tercel {

/// Mirrors `Projection.UnknownWork` of scenario.proto.
enum class UnknownWork { kBandwidth, kArithmetic, kUnchanged, kMeasured };
inline constexpr size_t kUnknownWorkCount = 4;

/// Mirrors `Projection.Speed` of scenario.proto.
struct Speed {
  std::string device;
  /// Empty for all work.
  std::string app;
  double factor = 1;
  bool is_vendors = false;
  /// Empty for all.
  std::vector<std::string> node_types;
};

/// Some work, and where it was recorded.
struct Origin {
  Hardware hardware;
  /// MiB, as it asked for them; 0 if it did not say, or took just its share of the node.
  double memory = 0;
  /// Unknown if its application cannot have run there.
  Work work;
  /// Only its name or steps tell its application, so nothing says that it was built for other kinds of device.
  bool is_recognised = false;
  /// An inferred size says nothing of what fits.
  bool is_size_inferred = false;
  /// By the models, if it has an application.
  Prediction prediction;
  /// It held its nodes whole, whatever it asked for.
  bool held_whole_nodes = false;
  /// If the trace gives them, they take the place of all other evidence.
  DeviceSpeeds speeds;
};

/// Fits recorded work to other nodes, and gives each draft the ratio of its time there to its time at its origin.
class Reshaper {
 public:
  struct Rules {
    UnknownWork unknown_work = UnknownWork::kMeasured;
    /// A job without a size is taken to have filled this much of its memory.
    double assumed_memory_share = 0.25;
    std::vector<Speed> speeds;
    std::vector<OwnSpeedup> own_speedups;
    int speed_draw = 0;
  };

  Reshaper(const Platform& platform, const Models& models, Rules rules, Admission& admission)
      : platform_(platform),
        models_(models),
        rules_(std::move(rules)),
        speeds_(models, rules_.own_speedups, rules_.speed_draw),
        admission_(admission) {}

  [[nodiscard]] Origin origin_of(const Hardware& hardware, double memory, const Work& work) const;

  /// Whether a kernel model or the user's timings show that it runs on that kind of device.
  [[nodiscard]] bool is_ported(const Origin& origin, const Device& device) const;

  /// Adds a draft for each kind of hardware in the partition, in its order. For a job of several nodes it then adds
  /// drafts that span kinds, and run at the slowest one's pace. `demand` is in the platform's terms. It is fitted to
  /// each kind of node unless `keeps_shape`.
  void add_drafts(const Origin& origin, const Demand& demand, bool keeps_shape, int partition,
                  std::vector<DraftOption>& drafts);

  /// Notes on a draft of unchanged time what the models say of its power and traffic.
  void describe(const Origin& origin, DraftOption& draft) const;

  /// For a draft that keeps its recorded time on other accelerators: checks that their memory and precision will do.
  void check_fit(const Origin& origin, DraftOption& draft) const;

 private:
  [[nodiscard]] Demand reshaped(const Origin& origin, Demand demand, const NodeType& type,
                                const Partition& partition) const;
  [[nodiscard]] Hardware hardware_for(const Origin& origin, const Shape& shape, const NodeType& type) const;
  [[nodiscard]] DraftOption timed(const Origin& origin, DraftOption draft, const NodeType& type) const;
  [[nodiscard]] std::string obstacle_to(const Origin& origin, const Hardware& to, DraftOption& draft) const;
  [[nodiscard]] Speedup speedup_of(const Origin& origin, const Hardware& to) const;

  const Platform& platform_;
  const Models& models_;
  Rules rules_;
  Speeds speeds_;
  Admission& admission_;
};

/// What a shape runs on where its nodes are of this type: the first accelerators that it asks for, or else its cores.
Hardware hardware_of(const Platform& platform, const Shape& shape, const NodeType& type);

}  // namespace tercel
