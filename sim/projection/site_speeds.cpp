#include "sim/projection/site_speeds.h"

#include <fmt/core.h>

#include <boost/math/distributions/students_t.hpp>

#include "base/random.h"
#include "base/square.h"
#include "base/text.h"
#include "sim/projection/known_work.h"

namespace tercel {
namespace {

/// Logarithms of run times.
struct LogTimes {
  double count = 0;
  double sum = 0;
  double squares = 0;

  void add(double value) { *this = {count + 1, sum + value, squares + value * value}; }
  [[nodiscard]] double mean() const { return sum / count; }
  [[nodiscard]] double scatter() const { return std::max(0.0, squares - sum * mean()); }
};

/// Jobs of one user, name, size and limit, from the same two weeks, since work drifts as hardware comes and goes.
struct Repeats {
  NameId user = kNoName;
  NameId app = kNoName;
  bool is_named = false;
  /// Then the slower type's longest runs are missing.
  bool has_timeout = false;
  /// By how they asked for a GPU, and then by the device that they got.
  std::map<uint64_t, std::map<size_t, LogTimes>> by_request;
};

/// What groups of repeats show of one pair of devices.
class Contrast {
 public:
  void add(NameId user, const LogTimes& from, const LogTimes& to) {
    const double weight = from.count * to.count / (from.count + to.count);
    auto& [total, its_weight] = by_user_[user];
    total += weight * (from.mean() - to.mean());
    its_weight += weight;
    jobs_ += from.count + to.count;
    scatter_ += from.scatter() + to.scatter();
    repeats_ += from.count + to.count - 2;
  }

  [[nodiscard]] double jobs() const { return jobs_; }
  [[nodiscard]] double users() const { return static_cast<double>(by_user_.size()); }

  /// The logarithm of the speed-up and its standard error; none if there are too few jobs.
  [[nodiscard]] std::optional<std::pair<double, double>> estimate() const {
    // These are a judgement. A pair of jobs weighs a half, and no user counts for much more than eight pairs.
    constexpr double kLeastWeight = 5;
    constexpr double kMostForOneUser = 4;
    constexpr double kOfFewUsers = 0.15;
    constexpr double kOfAnySite = 0.02;
    const auto share_of = [](double weight) { return weight / (weight + kMostForOneUser); };
    double weights = 0;
    double shares = 0;
    double mean = 0;
    for (const auto& [user, sums] : by_user_) {
      weights += sums.second;
      shares += share_of(sums.second);
      mean += share_of(sums.second) * sums.first / sums.second;
    }
    if (weights < kLeastWeight) return std::nullopt;
    mean /= shares;
    double between = 0;
    double within = 0;
    for (const auto& [user, sums] : by_user_) {
      const double share = share_of(sums.second) / shares;
      between += square(share * (sums.first / sums.second - mean));
      within += share * share * (repeats_ > 0 ? scatter_ / repeats_ : 1) / sums.second;
    }
    if (users() < 3) return std::pair(mean, std::sqrt(std::max(between, within) + kOfFewUsers * kOfFewUsers));
    const double widening = quantile(boost::math::students_t(users() - 1), 0.9) / kDeviationsIn80Percent;
    return std::pair(mean, std::hypot(widening * std::sqrt(between * users() / (users() - 1)), kOfAnySite));
  }

 private:
  /// A weighted total of differences, and its weight.
  std::map<NameId, std::pair<double, double>> by_user_;
  double jobs_ = 0;
  double scatter_ = 0;
  double repeats_ = 0;
};

class SiteComparer {
 public:
  SiteComparer(const Trace& trace, const Platform& site) : trace_(trace) {
    for (const NodeType& type : site.node_types) {
      const Accelerators* gpus = type.accelerators_of(kGpus);
      // A job on a node of several models, or sizes of slice, may have had any of them.
      if (gpus == nullptr || !gpus->gres_counts.empty()) continue;
      const size_t number = std::ranges::find(devices_, gpus->device) - devices_.begin();
      if (number == devices_.size()) devices_.push_back(gpus->device);
      device_of_type_[type.name] = number;
    }
  }

  std::vector<OwnSpeedup> run(const Models& models, Findings& findings) {
    if (devices_.size() < 2) return {};
    for (const Job& job : trace_.jobs) add(job);
    for (const auto& [key, repeats] : groups_) {
      if (!repeats.has_timeout) compare(repeats);
    }
    std::vector<OwnSpeedup> speedups;
    const Speeds published(models);
    for (const auto& [key, contrasts] : contrasts_) conclude(key, contrasts, published, speedups, findings);
    return speedups;
  }

 private:
  /// An application and two devices.
  using Pair = std::tuple<NameId, size_t, size_t>;
  /// From jobs that the scheduler placed, and from those whose users chose.
  using Contrasts = std::array<Contrast, 2>;

  void add(const Job& job) {
    using namespace std::chrono_literals;
    const Ask& ask = trace_.ask_of(job);
    if (ask.accelerators == 0 || ask.node_type == kNoName || job.user == kNoName) return;
    const auto device = device_of_type_.find(trace_.names[ask.node_type]);
    // Short jobs are mostly starting up, and an idle GPU's speed does not show.
    const Telemetry& telemetry = trace_.details_of(job).telemetry;
    if (device == device_of_type_.end() || job.runtime < 2min || telemetry.gpu_busy_share < 0.5) return;
    const std::string state = lower(trace_.names[job.state]);
    if (!state.empty() && state != "completed" && state != "timeout") return;
    const NameId app = is_guess(job.app_source) ? kNoName : job.app;
    Repeats& repeats = groups_[{job.user, job.name, app, ask.nodes, trace_.gpus_of(ask), ask.size, job.limit,
                                job.submit.time_since_epoch() / std::chrono::weeks(2)}];
    repeats.user = job.user;
    repeats.app = app;
    repeats.is_named = job.name != kNoName;
    // Many codes watch the clock, and save their state just before the limit.
    const bool is_near_limit = job.limit != kForever && in_seconds(job.runtime) > 0.9 * in_seconds(job.limit);
    repeats.has_timeout = repeats.has_timeout || state == "timeout" || is_near_limit;
    // Where requests differ in any way, the difference may have decided the device.
    const uint64_t request =
        hash_of_fields(ask.partition, ask.accelerators, ask.features, ask.cores, ask.memory, ask.reservation, ask.qos);
    repeats.by_request[request][device->second].add(std::log(in_seconds(job.runtime)));
  }

  void compare(const Repeats& repeats) {
    // A user who chooses may send the larger inputs to the faster GPU, unless the runs show that it is one input.
    const auto is_steady = [](const LogTimes& times) {
      constexpr double kMostDeviation = 0.1;
      return times.count >= 2 && times.scatter() <= (times.count - 1) * kMostDeviation * kMostDeviation;
    };
    const auto add_pairs = [&](const std::map<size_t, LogTimes>& by_device, bool is_chosen) {
      for (auto from = by_device.begin(); from != by_device.end(); ++from) {
        for (auto to = std::next(from); to != by_device.end(); ++to) {
          if (is_chosen && !(is_steady(from->second) && is_steady(to->second))) continue;
          contrasts_[{repeats.app, from->first, to->first}]
              .at(is_chosen ? 1 : 0)
              .add(repeats.user, from->second, to->second);
        }
      }
    };
    std::map<size_t, LogTimes> all;
    for (const auto& [request, by_device] : repeats.by_request) {
      add_pairs(by_device, false);
      for (const auto& [device, times] : by_device) {
        LogTimes& sum = all[device];
        sum = {sum.count + times.count, sum.sum + times.sum, sum.squares + times.squares};
      }
    }
    if (repeats.is_named && repeats.by_request.size() > 1) add_pairs(all, true);
  }

  void conclude(const Pair& pair, const Contrasts& contrasts, const Speeds& published,
                std::vector<OwnSpeedup>& speedups, Findings& findings) const {
    // Assumed, for what the steadiness of the runs cannot rule out.
    constexpr double kOfChoosing = 0.1;
    // About the 95% interval.
    constexpr double kFurthest = 1.5;
    const bool is_chosen = !contrasts[0].estimate();
    const Contrast& contrast = contrasts.at(is_chosen ? 1 : 0);
    const auto estimate = contrast.estimate();
    if (!estimate) return;
    const std::string& code = trace_.names[std::get<0>(pair)];
    OwnSpeedup own{code, {devices_[std::get<1>(pair)]}, {devices_[std::get<2>(pair)]}, {}, SpeedEvidence::kSiteJobs};
    own.log_ratio =
        Uncertain::error(fmt::format("jobs of {} on {} and {}", code, own.from.device.name, own.to.device.name),
                         std::hypot(estimate->second, is_chosen ? kOfChoosing : 0));
    own.log_ratio.mean = estimate->first;
    const Speedup usual = published.between(work_of_code(code), own.from, own.to, 1);
    const bool is_unusual = std::abs(estimate->first - std::log(usual.ratio)) > kFurthest * usual.spread;
    const bool is_doubted = is_chosen && is_unusual;
    const auto ratio_at = [&](double along) {
      return significant(std::exp(estimate->first + along * own.log_ratio.spread()), 3);
    };
    findings.note(is_doubted ? Finding::Code::kSiteSpeedDoubted : Finding::Code::kSiteSpeed,
                  {ratio_at(0), ratio_at(-1), ratio_at(1), contrast.jobs(), contrast.users(), is_chosen ? 1.0 : 0.0,
                   code.empty() ? 0.0 : 1.0, significant(usual.ratio, 3)},
                  {own.from.device.name, own.to.device.name, code});
    if (is_unusual && !is_doubted) findings.back().severity = Severity::kWarning;
    if (!is_doubted) speedups.push_back(std::move(own));
  }

  const Trace& trace_;
  std::vector<Device> devices_;
  std::map<std::string, size_t> device_of_type_;
  std::map<std::tuple<NameId, NameId, NameId, uint32_t, double, double, Duration, int64_t>, Repeats> groups_;
  std::map<Pair, Contrasts> contrasts_;
};

}  // namespace

std::vector<OwnSpeedup> speedups_at_site(const Trace& trace, const Platform& site, const Models& models,
                                         Findings& findings) {
  return SiteComparer(trace, site).run(models, findings);
}

}  // namespace tercel
