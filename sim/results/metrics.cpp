#include "sim/results/metrics.h"

#include <cmath>
#include <stdexcept>

#include "base/text.h"
#include "sim/accounting/power.h"
#include "sim/results/energy_bill.h"
#include "sim/results/notes.h"

namespace tercel {
namespace {

struct Sums {
  double started = 0;
  double read = 0;
  double rejected = 0;
  double unfinished = 0;
  double pending = 0;
  double withdrawn = 0;
  double preemptions = 0;
  double node_failures = 0;
  double lost = 0;
  double stopped_hours = 0;
  /// Over last attempts whose start is known.
  std::vector<double> queued;
  double queued_total = 0;
  double wait = 0;
  double slowdown = 0;
  /// Over all attempts.
  double node_hours = 0;
  double core_hours = 0;
  double gpu_hours = 0;
  double charge = 0;
  /// Within the window, whenever the job was submitted.
  double share_hours = 0;
  double window_core_hours = 0;
  double joules = 0;
  double displaced_idle_joules = 0;
};

Sums sums_of(const Run& run) {
  constexpr double kSlowdownFloor = 10;
  Sums sums;
  sums.queued.reserve(run.books.entries.size());
  for (const Entry& entry : run.books.entries) {
    if (entry.ran()) {
      const double share = run.share_in_window(entry);
      sums.share_hours += share * in_hours(entry.length) * entry.held->node_share;
      sums.window_core_hours += share * in_hours(entry.length) * entry.held->cores;
      sums.joules += share * entry.joules;
      sums.displaced_idle_joules += share * in_seconds(entry.length) * entry.held->idle_watts;
    }
    if (!run.counts(entry)) continue;
    sums.read += entry.is_last ? 1 : 0;
    sums.rejected += entry.fate == Entry::Fate::kRejected ? 1 : 0;
    const bool ends_later = run.prepared.window && entry.is_last_run() && entry.start + entry.length > run.window().to;
    sums.unfinished += ends_later || entry.fate == Entry::Fate::kPending ? 1 : 0;
    sums.pending += entry.fate == Entry::Fate::kPending ? 1 : 0;
    sums.withdrawn += entry.fate == Entry::Fate::kWithdrawn ? 1 : 0;
    if (!entry.ran()) continue;
    const double hours = in_hours(entry.length);
    sums.node_hours += hours * run.nodes_of(entry);
    sums.core_hours += hours * entry.held->cores;
    sums.gpu_hours += hours * entry.held->gpus;
    sums.charge += entry.charge;
    if (entry.fate != Entry::Fate::kFinished) {
      ++(entry.fate == Entry::Fate::kPreempted ? sums.preemptions : sums.node_failures);
      sums.lost += entry.is_last ? 1 : 0;
      sums.stopped_hours += hours * entry.held->node_share;
    }
    if (!entry.is_last) continue;
    ++sums.started;
    if (entry.start == kNever) continue;
    const double wait = in_seconds(entry.start - run.request_of(entry).submit);
    const double length = in_seconds(entry.length);
    sums.wait += wait;
    sums.queued_total += sums.queued.emplace_back(in_seconds(entry.queued));
    sums.slowdown += std::max(1.0, (wait + length) / std::max(kSlowdownFloor, length));
  }
  return sums;
}

std::optional<double> ratio(double total, double count) {
  return count > 0 ? std::optional(total / count) : std::nullopt;
}

std::optional<double> price_of(const Platform& platform) {
  double total = 0;
  for (const NodeType& type : platform.node_types) {
    if (!type.price) return std::nullopt;
    total += *type.price * type.count;
  }
  return total;
}

/// Jobs that share a node may each have their largest share in another resource, so these can add to over one node.
bool may_share_nodes(const Run& run) {
  return !run.prepared.platform.is_pool &&
         !std::ranges::all_of(run.prepared.projected.jobs.requests.shapes, &Shape::whole_nodes);
}

std::string note_on_overlap(const Run& run, const Sums& sums) {
  const double cores = run.prepared.platform.capacity(kCores);
  return "Utilisation passes 100% because each job on a shared node counts as its largest share of it. The jobs held " +
         percent(sums.window_core_hours / (cores * in_hours(run.window().length()))) + " of the cores.";
}

}  // namespace

std::optional<double> quantile(std::vector<double>& values, double share) {
  if (values.empty()) return std::nullopt;
  const auto at = values.begin() + static_cast<ptrdiff_t>(std::ceil(share * static_cast<double>(values.size()))) - 1;
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

Metrics::Metrics(const Run& run)
    : work_(run),
      notes_(notes_on(run, work_)),
      currency_(printable(run.prepared.platform.tariff.currency)),
      energy_currency_(printable(run.prepared.platform.energy.currency)) {
  using enum Metric::Unit;
  const Platform& platform = run.prepared.platform;
  const Projected& projected = run.prepared.projected;
  Sums sums = sums_of(run);
  const auto timed = static_cast<double>(sums.queued.size());
  const auto dropped = static_cast<double>(run.prepared.trace.rows.dropped.total());
  const bool has_window = run.prepared.window.has_value();
  const double rejected = has_window ? sums.rejected : static_cast<double>(projected.rejected.total());
  const bool is_replay = run.purpose == Purpose::kReplay;
  const double offered_hours = platform.reported_size(platform.all_nodes()) * in_hours(run.window().length());
  const double idle_joules =
      has_window
          ? std::max(0.0, idle_power_of(platform) * in_seconds(run.window().length()) - sums.displaced_idle_joules)
          : run.books.idle_joules;
  const double joules = sums.joules + idle_joules;
  const auto cost = integrate_energy(run, platform.energy.price);
  const auto carbon = integrate_energy(run, platform.energy.carbon);
  double stranded = 0;
  for (const auto& [model, hours] : run.devices) stranded += hours.stranded;
  const bool is_projected = work_.projected_jobs > 0;
  const auto utilisation = ratio(sums.share_hours, offered_hours);
  if (is_replay && utilisation > 1.001) notes_.push_back(note_on_overlap(run, sums));
  metrics_ = {
      {"jobs_read", "Jobs read", kCount,
       has_window ? sums.read + dropped : static_cast<double>(run.prepared.trace.jobs_read())},
      {"jobs_dropped", "Dropped", kCount, dropped, dropped > 0},
      {"jobs_rejected", "Rejected", kCount, rejected, rejected > 0},
      {"rejected_share", "Work that did not run", kShare, ratio(work_.rejected.work, work_.all.work),
       rejected + sums.pending > 0},
      {"jobs_pending", "Never started", kCount, sums.pending, sums.pending > 0},
      {"jobs_withdrawn", "Cancelled or still pending", kCount, sums.withdrawn, sums.withdrawn > 0},
      {"jobs_started", is_replay ? "Started" : "Billed", kCount, sums.started},
      {"jobs_unfinished", "Unfinished when the window closed", kCount, sums.unfinished, has_window},
      {"jobs_projected", "On other hardware", kCount, work_.projected_jobs, is_projected},
      {"preemptions", "Preemptions", kCount, sums.preemptions, sums.preemptions > 0},
      {"node_failure_stops", "Runs ended by node failures", kCount, sums.node_failures, sums.node_failures > 0},
      {"jobs_lost", "Stopped and not requeued", kCount, sums.lost, sums.lost > 0},
      {"stopped_node_hours", "Node-hours in stopped runs", kHours, sums.stopped_hours, sums.stopped_hours > 0},
      {"mean_queued_s", "Mean time queued", kSeconds, ratio(sums.queued_total, timed), timed > 0},
      {"median_queued_s", "Median time queued", kSeconds, quantile(sums.queued, 0.5), timed > 0},
      {"p95_queued_s", "95th percentile", kSeconds, quantile(sums.queued, 0.95), timed > 0},
      {"mean_wait_s", "Mean wait", kSeconds, ratio(sums.wait, timed), sums.wait != sums.queued_total},
      {"mean_bounded_slowdown", "Mean bounded slowdown", kRatio, ratio(sums.slowdown, timed), is_replay && timed > 0},
      {"makespan_s", "First submission to last end", kSeconds, in_seconds(run.books.makespan),
       is_replay && !has_window},
      {"window_s", "Time measured", kSeconds, in_seconds(run.window().length()), has_window},
      {"utilisation", may_share_nodes(run) ? "Utilisation, by largest shares" : "Utilisation over that time", kShare,
       utilisation, is_replay},
      {"node_hours", platform.is_pool ? "Processor-hours" : "Node-hours", kHours, sums.node_hours},
      {"core_hours", "Core-hours", kHours, sums.core_hours, false},
      {"gpu_hours", "GPU-hours", kHours, sums.gpu_hours, sums.gpu_hours > 0},
      {"stranded_device_hours", "Accelerator-hours stranded", kHours, stranded, stranded >= 0.5},
      {"unchecked_gpu_hours", "GPU-hours on smaller GPUs, unchecked", kHours, work_.unchecked_gpu_hours,
       work_.unchecked_gpu_hours > 0},
      {"total_charge", "Charged", kCharge, sums.charge},
      {"energy_j", "Energy", kJoules, joules, !platform.is_pool},
      {"idle_energy_j", "Of which idle", kJoules, idle_joules, is_replay && !platform.is_pool},
      {"site_energy_j", "With cooling and losses", kJoules, joules * platform.energy.pue, platform.energy.pue > 1},
      {"energy_cost", "Cost of energy", kMoney, cost, cost.has_value()},
      {"carbon_kg", "Carbon", kKilograms, carbon, carbon.has_value()},
      {"hardware_price_usd", "Price of the nodes (USD)", kRatio, price_of(platform), is_replay && price_of(platform)},
      {"unmodelled_share", "Work of no known application", kShare, ratio(work_.unmodelled_work, work_.work).value_or(0),
       is_projected},
  };
}

const Metric& Metrics::operator[](std::string_view key) const {
  const auto found = std::ranges::find(metrics_, key, &Metric::key);
  if (found == metrics_.end()) throw std::logic_error("no metric is called " + std::string(key));
  return *found;
}

std::string Metrics::text_of(const Metric& metric) const {
  if (!metric.value) return "none";
  return text_in(metric.unit, *metric.value, metric.unit == Metric::Unit::kMoney ? energy_currency_ : currency_);
}

std::string text_in(Metric::Unit unit, double value, const std::string& currency) {
  if (value < 0) return "-" + text_in(unit, -value, currency);
  switch (unit) {
    case Metric::Unit::kSeconds:
      return readable_seconds(value);
    case Metric::Unit::kCharge:
    case Metric::Unit::kMoney:
      return readable(value) + (currency.empty() ? "" : " " + currency);
    case Metric::Unit::kKilograms:
      return readable(value) + " kg CO2";
    case Metric::Unit::kJoules:
      return readable_joules(value);
    case Metric::Unit::kShare:
      return percent(value);
    default:
      return readable(value);
  }
}

}  // namespace tercel
