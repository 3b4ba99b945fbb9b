#pragma once

#include <vector>

#include "models/models.h"
#include "sim/projection/admission.h"

namespace tercel {

/// How work of no known application scales, by a device's or core's datasheet.
enum class UnknownWork { kBandwidth, kArithmetic, kUnchanged };

/// Mirrors `Projection.Speed` of scenario.proto.
struct Speed {
  std::string device;
  /// Null for all work.
  const Application* app = nullptr;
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
  /// Null if it is unknown, or cannot have run there.
  const Application* app = nullptr;
  double size = 0;
  /// An inferred size says nothing of what fits.
  bool is_size_inferred = false;
  /// By the models, if it has an application.
  Prediction prediction;
  /// It held its nodes whole, whatever it asked for.
  bool held_whole_nodes = false;
};

/// Fits recorded work to other nodes, and gives each offer the ratio of its time there to its time at its origin.
class Reshaper {
 public:
  struct Rules {
    UnknownWork unknown_work = UnknownWork::kBandwidth;
    /// A job without a size is taken to have filled this much of its memory.
    double assumed_memory_share = 0.25;
    std::vector<Speed> speeds;
  };

  Reshaper(const Platform& platform, const Models& models, Rules rules, Admission& admission)
      : platform_(platform), models_(models), rules_(std::move(rules)), admission_(admission) {}

  [[nodiscard]] Origin origin_of(const Hardware& hardware, double memory, const Application* app, double size) const;

  /// An offer for each kind of hardware in the partition, in its order, and then for a job of
  /// several nodes offers that span kinds, at the slowest one's pace. `demand` is in the platform's
  /// terms; if `keeps_shape`, it is already what is wanted there.
  void add_offers(const Origin& origin, const Demand& demand, bool keeps_shape, int partition,
                  std::vector<Offer>& offers);

  /// Notes on an offer of unchanged time what the models say of its power and traffic.
  void describe(const Origin& origin, Offer& offer) const;

  /// Holds an offer of unchanged time, on other accelerators than its origin's, to their memory and precision.
  void check_fit(const Origin& origin, Offer& offer) const;

 private:
  [[nodiscard]] Demand reshaped(const Origin& origin, Demand demand, const NodeType& type,
                                const Partition& partition) const;
  [[nodiscard]] Hardware hardware_for(const Origin& origin, const Shape& shape, const NodeType& type) const;
  [[nodiscard]] Offer timed(const Origin& origin, Offer offer, const NodeType& type) const;
  void correct_speed(const Origin& origin, const Hardware& to, Offer& offer) const;

  const Platform& platform_;
  const Models& models_;
  Rules rules_;
  Admission& admission_;
};

/// What a shape runs on where its nodes are of this type: the first accelerators that it asks for, or else its cores.
Hardware hardware_of(const Platform& platform, const Shape& shape, const NodeType& type);

}  // namespace tercel
