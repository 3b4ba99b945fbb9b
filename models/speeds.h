#pragma once

#include <map>
#include <memory>

#include "models/work.h"

namespace tercel {

/// What a speed-up rests on, from the best evidence to the least.
enum class SpeedEvidence { kTimings, kSiteJobs, kKernelModel, kApplication, kClass, kAllWork, kRule };

/// One accelerator or one core, as timings and the pooled model know it.
struct Processor {
  Device device;
  /// Empty for the device in any node.
  std::string node_type;
  /// That type is part of an offer, so what its vendor says of it holds for no other.
  bool is_offered = false;

  /// Of MIG slices of several sizes, it is the one that the hardware holds.
  static Processor of(const Hardware& hardware);
  bool operator==(const Processor&) const = default;
};

/// A speed-up that the user's own timings or jobs show, for one accelerator or core.
struct OwnSpeedup {
  /// Empty for unknown work.
  std::string code;
  Processor from;
  Processor to;
  Uncertain log_ratio;
  SpeedEvidence evidence = SpeedEvidence::kTimings;
};

struct Speedup {
  double ratio = 1;
  /// The 80% interval is a factor of exp(spread) either way, but neither it nor a draw passes `most`.
  double spread = 0;
  double most = kUnlimited;
  SpeedEvidence evidence = SpeedEvidence::kRule;
  Basis basis = Basis::kAssumed;
  /// Of its logarithm, with a mean of zero. Null if it has none.
  std::shared_ptr<const Uncertain> error;

  [[nodiscard]] double low() const { return ratio * std::exp(-spread); }
  [[nodiscard]] double high() const { return std::min(most, ratio * std::exp(spread)); }
};

/// Whether the pooled model has published runs of that code on GPUs.
bool is_measured_on_gpus(const std::string& code);

/// Answers "how much faster there?" from the best evidence at hand. After the first answer for some work and pair of
/// devices, one takes about a microsecond. The models must outlive it.
class Speeds {
 public:
  /// With a `draw` other than 0, each ratio is as wrong as it is in that draw of the joint uncertainty.
  explicit Speeds(const Models& models, std::vector<OwnSpeedup> own = {}, int64_t draw = 0);

  /// Requires devices of one kind, unless `links` holds or the work's kernel model can run on both.
  [[nodiscard]] Speedup between(const Work& work, const Hardware& from, const Hardware& to) const;
  /// Of one core or accelerator, by the pooled model and the user's own evidence. A CPU's `fullness` goes from 0, for a
  /// job of one core, to 1 for a job that fills its nodes.
  [[nodiscard]] Speedup between(const Work& work, const Processor& from, const Processor& to, double fullness) const;

  /// Whether the user's own evidence on the code joins these two kinds of device.
  [[nodiscard]] bool links(const Work& work, const Device& from, const Device& to) const;
  /// Whether the user's own evidence bears on the speed-up between them.
  [[nodiscard]] bool is_own(const Work& work, const Hardware& from, const Hardware& to) const;

 private:
  using Key = std::tuple<std::string, std::string, double, double, double, size_t, size_t>;

  /// Two processors that the user's own evidence compares. The pooled model carries work to the first and from the
  /// second.
  struct Bridge {
    const Processor* from = nullptr;
    const Processor* to = nullptr;
    SpeedEvidence evidence = SpeedEvidence::kTimings;
  };

  [[nodiscard]] Uncertain log_rate(const Work& work, const Processor& processor, double fullness) const;
  [[nodiscard]] Uncertain log_ratio(const Work& work, const Processor& from, const Processor& to,
                                    double fullness) const;
  [[nodiscard]] const std::vector<Uncertain>& residuals(const Work& work, double fullness) const;
  [[nodiscard]] const Processor* nearest_timed(const Work& work, const Processor& processor, double fullness) const;
  [[nodiscard]] std::optional<Bridge> bridge_between(const Work& work, const Processor& from, const Processor& to,
                                                     double fullness) const;
  [[nodiscard]] std::optional<Speedup> by_kernels(const Work& work, const Hardware& from, const Hardware& to) const;
  [[nodiscard]] size_t number_of(const Processor& processor) const;

  const Models& models_;
  /// By code.
  std::multimap<std::string, OwnSpeedup> own_;
  int64_t draw_;
  mutable std::vector<Processor> processors_;
  mutable std::map<Key, Speedup> answers_;
  mutable std::map<Key, std::vector<Uncertain>> residuals_;
};

/// The accelerators that the hardware has, or its physical cores.
double processors_in(const Hardware& hardware);

/// The size of a problem that fills this share of the memory that goes with the hardware.
double size_that_fills(const Models& models, const Application& app, const Hardware& hardware, double share);

}  // namespace tercel
