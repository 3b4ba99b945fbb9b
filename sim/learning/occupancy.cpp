#include "sim/learning/occupancy.h"

#include <numeric>

#include "sim/scheduling/regions.h"

namespace tercel {
namespace {

using namespace std::chrono_literals;

/// Under this share of its level, a site counts as empty.
constexpr double kEmpty = 0.1;

double quantile_of(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  const auto at = values.begin() + static_cast<ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, at);
  return *at;
}

/// A quantile of the later half of the weekly peaks. Weeks without work, as between two dumps, are left out.
double level_of(std::vector<double> peaks, double share = 0.5) {
  std::erase(peaks, 0);
  return quantile_of({peaks.begin() + std::ssize(peaks) / 2, peaks.end()}, share);
}

}  // namespace

Duration period_of(const Window& span) { return std::min<Duration>(std::chrono::weeks(1), span.length() / 8 + 1ms); }

Occupancy::Occupancy(const Run& bill, const Window& span)
    : log_(bill.prepared.trace), span_(span), tick_(std::min<Duration>(10min, span.length() / 2000 + 1ms)) {
  all_busy_.resize(tick_of(span.to) + 1);
  is_down_.resize(ticks());
  gather_stays(bill);
  count_busy();
  for (const std::vector<float>& busy : busy_) levels_.push_back(level_of(weekly_peaks(busy)));
  level_ = level_of(weekly_peaks(all_busy_));
  find_settled();
  find_outages();
}

void Occupancy::gather_stays(const Run& bill) {
  const Platform& platform = bill.prepared.platform;
  std::vector<Shape> partitions;
  for (const Partition& partition : platform.partitions) partitions.push_back({.eligible = partition.nodes});
  const Regions regions(partitions);
  regions_.resize(regions.size());
  for (size_t i = 0; i < partitions.size(); ++i)
    regions_[regions.of(partitions[i])].push_back(platform.partitions[i].name);
  double gpu_nodes = 0;
  double gpus = 0;
  for (const NodeType& type : platform.node_types) {
    if (type.accelerators_of(kGpus) == nullptr) continue;
    gpu_nodes += type.count;
    gpus += type.count * type.accelerators_of(kGpus)->count;
  }
  for (const Entry& entry : bill.books.entries) {
    const Job& job = bill.job_of(entry);
    if (!entry.ran() || entry.start == kNever || entry.start - entry.queued > span_.to) continue;
    const bool has_gpus = gpus > 0 && entry.held->gpus > 0;
    const double size = platform.is_pool ? entry.held->cores
                        : has_gpus       ? entry.held->gpus * gpu_nodes / gpus
                                         : entry.held->node_share;
    const uint32_t region = regions.of(partitions[bill.shape_of(entry).partition]);
    stays_.push_back({entry.start - entry.queued, std::min(entry.start, span_.to),
                      std::min(entry.start + entry.length, span_.to), job.limit, size, entry.held->cores,
                      entry.held->gpus, job.user, region, 2 * region + (has_gpus ? 1 : 0)});
  }
}

void Occupancy::count_busy() {
  // Of equal times, the ends come first.
  std::vector<std::tuple<Time, double, uint32_t>> changes;
  for (const Stay& stay : stays_) {
    if (stay.end == stay.start) continue;
    changes.insert(changes.end(), {{stay.start, stay.size, stay.part}, {stay.end, -stay.size, stay.part}});
  }
  std::ranges::sort(changes);
  busy_.assign(2 * regions_.size(), all_busy_);
  std::vector<double> now(busy_.size());
  auto change = changes.begin();
  for (size_t tick = 0; tick < ticks(); ++tick) {
    for (; change != changes.end() && get<Time>(*change) <= time_of(tick); ++change)
      now[get<uint32_t>(*change)] += get<double>(*change);
    for (size_t part = 0; part < now.size(); ++part) busy_[part][tick] = static_cast<float>(now[part]);
    for (; change != changes.end() && get<Time>(*change) < time_of(tick + 1); ++change) {
      const auto [time, size, part] = *change;
      busy_[part][tick] = std::max(busy_[part][tick], static_cast<float>(now[part] += size));
    }
    for (const std::vector<float>& busy : busy_) all_busy_[tick] += busy[tick] > 1e-6 ? busy[tick] : 0;
  }
}

std::vector<double> Occupancy::weekly_peaks(const std::vector<float>& busy) const {
  const ptrdiff_t week = period_of(span_) / tick_ + 1;
  std::vector<double> peaks;
  for (auto first = busy.begin(); busy.end() - first > week / 2; first += std::min(week, busy.end() - first)) {
    const double peak = quantile_of({first, first + std::min(week, busy.end() - first)}, 0.99);
    peaks.push_back(peak > 1e-6 ? peak : 0);
  }
  return peaks;
}

void Occupancy::find_settled() {
  const std::vector<double> peaks = weekly_peaks(all_busy_);
  settled_ = span_.from;
  int excess = 0;
  int most = 0;
  for (int64_t week = 0; week < std::ssize(peaks) / 2; ++week) {
    excess += std::abs(peaks[week] - level_) > 0.15 * level_ ? 1 : -1;
    if (excess > most) std::tie(most, settled_) = std::pair(excess, span_.from + (week + 1) * period_of(span_));
  }
}

double Occupancy::peak() const { return level_of(weekly_peaks(all_busy_), 0.8); }

Time Occupancy::drained_by(const Span& outage) const {
  std::vector<std::pair<Time, double>> limits;
  for (const Stay& stay : stays_) {
    if (stay.start <= outage.from && stay.start + stay.limit > outage.from && stay.start > outage.from - 7 * 24h)
      limits.emplace_back(stay.start + stay.limit, stay.size);
  }
  std::ranges::sort(limits, std::greater());
  double covered = 0;
  for (const auto& [end, size] : limits) {
    if ((covered += size) >= kEmpty * level_) return end < outage.until ? end : kNever;
  }
  return outage.from;
}

void Occupancy::find_outages() {
  // Only a job of at most half the site shows that it was closed, and not being emptied for that job.
  std::vector<int> waiting(ticks() + 1);
  std::vector<Time> starts;
  for (const Stay& stay : stays_) {
    starts.push_back(stay.start);
    waiting[tick_of(stay.eligible) + 1] += 2 * stay.size <= level_ ? 1 : 0;
    waiting[tick_of(stay.start) + 1] -= 2 * stay.size <= level_ ? 1 : 0;
  }
  std::partial_sum(waiting.begin(), waiting.end(), waiting.begin());
  std::ranges::sort(starts);
  const auto starts_before = [&](Time time) { return std::ranges::lower_bound(starts, time) - starts.begin(); };
  for (size_t first = 0, last = 0; first < ticks(); first = ++last) {
    while (last < ticks() && all_busy_[last] < kEmpty * level_) ++last;
    const Span outage{time_of(first), time_of(last)};
    const Duration length = outage.until - outage.from;
    if (last == ticks() || length < 2h || waiting[last] < 3) continue;
    // A few test jobs may run, but a small partition that is at work is no outage.
    const double usual_starts = static_cast<double>(starts.size()) * (length / (1.0 * span_.length()));
    if (static_cast<double>(starts_before(outage.until) - starts_before(outage.from)) > std::max(2.0, usual_starts / 2))
      continue;
    outages_.push_back({outage, drained_by(outage)});
    std::fill_n(is_down_.begin() + static_cast<ptrdiff_t>(first), last - first, true);
  }
}

}  // namespace tercel
