#pragma once

#include "sim/results/run.h"

namespace tercel {

/// One job's time in the queue and on the machine, as it was recorded.
struct Stay {
  Time eligible;
  Time start;
  Time end;
  Duration limit{};
  /// In processors on a pool, and otherwise in nodes' worth: by its GPUs if it has any, and else by its largest share.
  double size = 0;
  double cores = 0;
  double gpus = 0;
  NameId user = kNoName;
  uint32_t region = 0;
  /// The part of its region in which it needs room. Jobs with GPUs have one of their own.
  uint32_t part = 0;
};

/// How full a site was over some part of its log, in ticks of at most ten minutes. Partitions that share nodes are one
/// region. Any idle room in a part of it counts as if every job of that part could use it.
class Occupancy {
 public:
  /// Nothing that happened after `span` is known to it.
  Occupancy(const Run& bill, const Window& span);

  [[nodiscard]] const Trace& log() const { return log_; }
  [[nodiscard]] const Window& span() const { return span_; }
  /// In order of submission. One that had not started by the end of the span is taken to start then.
  [[nodiscard]] const std::vector<Stay>& stays() const { return stays_; }
  /// By region, its partitions' names.
  [[nodiscard]] const std::vector<std::vector<std::string>>& regions() const { return regions_; }

  [[nodiscard]] Duration tick() const { return tick_; }
  [[nodiscard]] size_t ticks() const { return all_busy_.size(); }
  /// Clamped to the span.
  [[nodiscard]] size_t tick_of(Time time) const {
    return (std::clamp(time, span_.from, span_.to) - span_.from) / tick_;
  }
  [[nodiscard]] Time time_of(size_t tick) const { return span_.from + static_cast<int64_t>(tick) * tick_; }

  /// The least that was idle there during the tick; none in an outage.
  [[nodiscard]] double idle(uint32_t part, size_t tick) const {
    return is_down_[tick] ? 0 : levels_[part] - busy_[part][tick];
  }
  /// What the whole site held when it was full: the median, over the later half, of each week's 99th percentile.
  [[nodiscard]] double level() const { return level_; }
  /// The weeks before this were mostly far from that level, as on another machine.
  [[nodiscard]] Time settled() const { return settled_; }
  /// What it held in its fuller weeks of that half, which a few faulty records do not move.
  [[nodiscard]] double peak() const;

  struct Outage {
    Span span;
    /// From then on the jobs' limits had left the machine empty, so the scheduler foresaw it; kNever if not.
    Time drained;
  };
  /// Two hours or more in which the site was nearly empty, and little started although jobs waited.
  [[nodiscard]] const std::vector<Outage>& outages() const { return outages_; }

 private:
  void gather_stays(const Run& bill);
  void count_busy();
  [[nodiscard]] std::vector<double> weekly_peaks(const std::vector<float>& busy) const;
  void find_settled();
  void find_outages();
  [[nodiscard]] Time drained_by(const Span& outage) const;

  const Trace& log_;
  Window span_;
  Duration tick_;
  std::vector<Stay> stays_;
  std::vector<std::vector<std::string>> regions_;
  /// The most in each tick: by part, and in all.
  std::vector<std::vector<float>> busy_;
  std::vector<float> all_busy_;
  std::vector<bool> is_down_;
  std::vector<double> levels_;
  double level_ = 0;
  Time settled_;
  std::vector<Outage> outages_;
};

/// A week, or an eighth of a span that has fewer than eight.
Duration period_of(const Window& span);

}  // namespace tercel
