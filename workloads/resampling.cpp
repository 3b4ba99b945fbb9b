#include "workloads/resampling.h"

#include <fmt/core.h>

#include <numeric>
#include <unordered_set>

#include <utility>
#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "workloads/reading/job_builder.h"

namespace tercel {
namespace {

using std::chrono::days;

Duration period_for(Duration span) {
  // A history of two weeks ends a little short of them, with its last submission.
  if (span >= days(13)) return days(7);
  if (span >= days(2)) return days(1);
  return span / 4 + Duration(1);
}

class Resampler {
 public:
  Resampler(Trace& trace, Time from, const Resampling& resampling)
      : trace_(trace),
        from_(from),
        resampling_(resampling),
        span_(trace.jobs.back().submit - from + Duration(1)),
        period_(period_for(span_)),
        whole_periods_(span_ / period_) {
    for (const Dependency& dependency : trace.dependencies) linked_.insert({dependency.job, dependency.after});
  }

  void run() {
    // By owner, and then by period.
    std::map<std::string, std::map<int64_t, std::vector<uint32_t>>> owners;
    for (uint32_t index = 0; index < trace_.jobs.size(); ++index) {
      const Job& job = trace_.jobs[index];
      if (job.submit < from_) {
        copy(index, 0, 0, job.user);
      } else {
        owners[owner_of(job)][(job.submit - from_) / period_].push_back(index);
      }
    }
    for (int layer = 0; layer < most_load_; ++layer) {
      for (const auto& [owner, periods] : owners) draw(layer, owner, periods);
    }
    // A few jobs can all be missed by chance.
    if (jobs_.empty() && std::exchange(resampling_.redraws, false)) return run();
    if (jobs_.empty()) throw InputError("at this load no job is left");
    replace_jobs();
    if (resampling_.redraws) trace_.findings.note(Finding::Code::kResampled, {in_seconds(period_)});
    if (resampling_.load != 1)
      trace_.findings.note(Finding::Code::kLoadChanged, {resampling_.load, resampling_.load > 1 ? 1.0 : 0.0});
    if (resampling_.factors.empty()) return;
    const auto [least, most] = std::ranges::minmax(resampling_.factors);
    trace_.findings.note(Finding::Code::kLoadsChanged, {least, most});
  }

 private:
  /// Which job was copied, for which layer of users, and by how many periods it moved.
  using Copy = std::tuple<uint32_t, int, int64_t>;

  [[nodiscard]] std::string owner_of(const Job& job) const {
    if (job.user != kNoName || job.account != kNoName)
      return fmt::format("{} {}", job.user != kNoName ? "user" : "account", trace_.owner_of(job));
    const Duration block = std::min<Duration>(std::chrono::hours(1), period_ / 24 + Duration(1));
    return std::to_string((job.submit - from_) % period_ / block);
  }

  void draw(int layer, const std::string& owner, const std::map<int64_t, std::vector<uint32_t>>& periods) {
    const Duration remainder = span_ % period_;
    const uint64_t seed = stable_hash(resampling_.seed, owner);
    for (int64_t period = 0; period <= whole_periods_; ++period) {
      const double presence = stable_uniform(seed, fmt::format("present {} {}", layer, period));
      if (presence >= most_load_ - layer) continue;
      const double chance = stable_uniform(seed, fmt::format("source {} {}", layer, period));
      // The trace ends within a period, so the early part of each has one more to be drawn from.
      for (const bool is_early : {true, false}) {
        const auto choices = static_cast<double>(whole_periods_ + (is_early ? 1 : 0));
        const auto source =
            periods.find(layer == 0 && !resampling_.redraws ? period : static_cast<int64_t>(chance * choices));
        if (source == periods.end() || (!is_early && period == whole_periods_)) continue;
        for (const uint32_t index : source->second) {
          const Job& job = trace_.jobs[index];
          if (((job.submit - from_) % period_ < remainder) != is_early || presence >= resampling_.load_of(job) - layer)
            continue;
          copy(index, layer, period - source->first, user_in(layer, job.user));
        }
      }
    }
  }

  NameId user_in(int layer, NameId user) {
    if (layer == 0 || user == kNoName) return user;
    const auto [added, is_new] = added_users_.try_emplace({layer, user});
    if (!is_new) return added->second;
    const auto copy_of = [&](NameId name) {
      return trace_.names.intern(fmt::format("{}+{}", trace_.names[name], layer));
    };
    added->second = copy_of(user);
    if (!trace_.owner_keys.empty()) {
      trace_.owner_keys.resize(trace_.names.size());
      trace_.owner_keys[added->second] = fmt::format("{}+{}", trace_.owner_keys[user], layer);
    }
    if (trace_.real(user) != user) {
      const NameId real = copy_of(trace_.real(user));
      trace_.real_names.resize(trace_.names.size());
      trace_.real_names[added->second] = real;
    }
    return added->second;
  }

  void copy(uint32_t index, int layer, int64_t shift, NameId user) {
    if (linked_.contains(index)) linked_copies_[{index, layer, shift}] = static_cast<uint32_t>(jobs_.size());
    const Job& original = trace_.jobs[index];
    Job& job = jobs_.emplace_back(original);
    sources_.emplace_back(index, layer, shift);
    if (layer == 0 && shift == 0) return;
    job.user = user;
    job.submit += shift * period_;
    if (job.recorded_start != kNever) job.recorded_start += shift * period_;
    const std::string id = fmt::format("{}@{}{:+}", trace_.id_of(original), layer, shift);
    job.id = static_cast<uint32_t>(trace_.ids.size());
    trace_.ids.append(id.c_str(), id.size() + 1);
    for (auto other = trace_.alternatives.lower_bound(original.id);
         other != trace_.alternatives.end() && other->first == original.id; ++other)
      trace_.alternatives.emplace(job.id, other->second);
  }

  void replace_jobs() {
    std::vector<uint32_t> order(jobs_.size());
    std::iota(order.begin(), order.end(), 0);
    // Within an instant, jobs keep the trace's order.
    std::ranges::sort(order, [&](uint32_t a, uint32_t b) {
      return std::tie(jobs_[a].submit, sources_[a]) < std::tie(jobs_[b].submit, sources_[b]);
    });
    std::vector<uint32_t> places(jobs_.size());
    trace_.jobs.clear();
    for (const uint32_t index : order) {
      places[index] = static_cast<uint32_t>(trace_.jobs.size());
      trace_.jobs.push_back(jobs_[index]);
    }
    // A dependency holds where both of its jobs moved together.
    std::vector<Dependency> dependencies;
    for (const Dependency& dependency : trace_.dependencies) {
      for (auto copy = linked_copies_.lower_bound({dependency.job, 0, INT64_MIN});
           copy != linked_copies_.end() && std::get<0>(copy->first) == dependency.job; ++copy) {
        const auto after = linked_copies_.find({dependency.after, std::get<1>(copy->first), std::get<2>(copy->first)});
        if (after != linked_copies_.end())
          dependencies.push_back({places[copy->second], places[after->second], dependency.on});
      }
    }
    trace_.dependencies = std::move(dependencies);
  }

  Trace& trace_;
  Time from_;
  Resampling resampling_;
  double most_load_ = resampling_.most_load();
  Duration span_;
  Duration period_;
  int64_t whole_periods_;
  std::vector<Job> jobs_;
  std::vector<Copy> sources_;
  std::map<std::pair<int, NameId>, NameId> added_users_;
  std::unordered_set<uint32_t> linked_;
  std::map<Copy, uint32_t> linked_copies_;
};

}  // namespace

void resample(Trace& trace, Time from, const Resampling& resampling) {
  double jobs = 0;
  for (const Job& job : trace.jobs) jobs += resampling.load_of(job);
  if (jobs > kMostJobs) throw InputError("at this load there would be over 50,000,000 jobs");
  if ((resampling.redraws || resampling.load != 1 || !resampling.factors.empty()) && from <= trace.jobs.back().submit)
    Resampler(trace, from, resampling).run();
}

void compress_arrivals(Trace& trace, Time from, double factor) {
  if (factor == 1) return;
  for (Job& job : trace.jobs) {
    if (job.submit > from) job.submit = from + from_seconds(in_seconds(job.submit - from) / factor);
  }
  trace.findings.note(Finding::Code::kArrivalsCompressed, {factor});
}

}  // namespace tercel
