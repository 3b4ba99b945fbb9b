#include "workloads/reading/repeats.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

namespace tercel {
namespace {

using Indices = std::span<uint32_t>;

/// Calls `visit` for each run of two or more that have one `key`, by which it first sorts them.
template <class Key, class Visit>
void for_each_run(Indices indices, Key key, Visit visit) {
  if (!std::ranges::is_sorted(indices, {}, key)) std::ranges::stable_sort(indices, {}, key);
  for (size_t begin = 0, end = 0; begin < indices.size(); begin = end) {
    const auto its_key = key(indices[begin]);
    for (end = begin + 1; end < indices.size() && key(indices[end]) == its_key;) ++end;
    if (end - begin > 1) visit(indices.subspan(begin, end - begin));
  }
}

class RepeatFinder {
 public:
  RepeatFinder(Trace& trace, std::span<const SourceSpan> sources) : trace_(trace), sources_(sources) {}

  std::vector<uint32_t> find() && {
    std::vector<uint32_t> all(trace_.jobs.size());
    std::iota(all.begin(), all.end(), 0);
    for_each_run(
        all, [&](uint32_t i) { return trace_.jobs[i].submit; },
        [&](Indices together) {
          for_each_run(
              together, [&](uint32_t i) { return identity_of(i); },
              [&](Indices alike) { is_record(alike[0]) ? keep_each_attempt(alike) : keep_one_source(alike); });
        });
    std::ranges::sort(repeats_);
    return std::move(repeats_);
  }

 private:
  /// An id, a task of that, a user, and for a job that is no scheduler's record its ask, run time and start.
  using Identity = std::tuple<std::string_view, std::string_view, NameId, uint32_t, Duration, Time>;

  [[nodiscard]] const SourceSpan& source_of(uint32_t index) const {
    return *std::prev(std::ranges::upper_bound(sources_, index, {}, &SourceSpan::begin));
  }
  [[nodiscard]] bool is_record(uint32_t index) const {
    return source_of(index).has_attempts && source_of(index).has_ids;
  }
  [[nodiscard]] bool is_in_state(uint32_t index, std::string_view state) const {
    return trace_.names[trace_.jobs[index].state] == state;
  }

  [[nodiscard]] Identity identity_of(uint32_t index) const {
    const Job& job = trace_.jobs[index];
    if (!source_of(index).has_ids) return {"", "", job.user, job.ask, job.runtime, job.recorded_start};
    const std::string_view id = trace_.id_of(job);
    if (!is_record(index)) return {id, "", job.user, job.ask, {}, {}};
    const size_t bar = std::min(id.find('_'), id.size());
    std::string_view task = id.substr(std::min(bar + 1, id.size()));
    // The pending `59_[5-9]` of one dump is `59_5` and its fellows in the next.
    if (task.starts_with('[') && is_in_state(index, "PENDING")) task = task.substr(1, task.find_first_of("-,%]") - 1);
    return {id.substr(0, bar), task, job.user, UINT32_MAX, {}, {}};
  }

  void keep_each_attempt(Indices rows) {
    const auto start_of = [&](uint32_t i) { return trace_.jobs[i].recorded_start; };
    const auto fullness = [&](uint32_t i) {
      const Ask& given = trace_.asks[trace_.jobs[i].allocation];
      return std::tuple(!is_in_state(i, "PENDING"), trace_.jobs[i].runtime, !is_in_state(i, "RUNNING"),
                        given.accelerators > 0, given.cores > 0, given.nodes > 0, given.memory > 0);
    };
    std::ranges::stable_sort(rows, [&](uint32_t a, uint32_t b) {
      return start_of(a) != start_of(b) ? start_of(a) < start_of(b) : fullness(a) > fullness(b);
    });
    for (size_t i = 1, kept = 0; i < rows.size(); ++i) {
      Job& earlier = trace_.jobs[rows[kept]];
      const Job& later = trace_.jobs[rows[i]];
      const bool goes_on = later.recorded_start != kNever && earlier.runtime > Duration::zero() &&
                           later.recorded_start == earlier.recorded_start + earlier.runtime &&
                           !is_in_state(rows[kept], "REQUEUED");
      if (goes_on) {
        earlier.runtime = std::min(earlier.runtime + later.runtime, kLongestDuration);
        earlier.state = later.state;
      }
      if (goes_on || start_of(rows[i]) == start_of(rows[i - 1]) || is_in_state(rows[i], "PENDING")) {
        repeats_.push_back(rows[i]);
      } else {
        kept = i;
      }
    }
  }

  void keep_one_source(Indices rows) {
    std::map<size_t, std::pair<size_t, Duration>> fullness;
    for (const uint32_t row : rows) {
      auto& [count, runtime] = fullness[source_of(row).begin];
      ++count;
      runtime = std::max(runtime, trace_.jobs[row].runtime);
    }
    const size_t kept = std::ranges::max_element(fullness, {}, [](const auto& entry) { return entry.second; })->first;
    std::ranges::copy_if(rows, std::back_inserter(repeats_),
                         [&](uint32_t row) { return source_of(row).begin != kept; });
  }

  Trace& trace_;
  std::span<const SourceSpan> sources_;
  std::vector<uint32_t> repeats_;
};

}  // namespace

std::vector<uint32_t> find_repeats(Trace& trace, std::span<const SourceSpan> sources) {
  if (sources.size() == 1 && !(sources[0].has_attempts && sources[0].has_ids)) return {};
  return RepeatFinder(trace, sources).find();
}

}  // namespace tercel
