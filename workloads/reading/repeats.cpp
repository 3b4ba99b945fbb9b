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
  RepeatFinder(Trace& trace, std::span<const SourceSpan> sources)
      : trace_(trace), sources_(sources), names_tasks_(sources.size()), is_repeat_(trace.jobs.size()) {
    for (uint32_t i = 0; sources.size() > 1 && i < trace.jobs.size(); ++i) {
      if (is_part(i)) names_tasks_[source_holding(i, sources)] = true;
    }
  }

  std::vector<Repeat> find() && {
    std::vector<uint32_t> all(trace_.jobs.size());
    std::iota(all.begin(), all.end(), 0);
    for_each_run(
        all, [&](uint32_t i) { return trace_.jobs[i].submit; },
        [&](Indices together) {
          for_each_run(
              together, [&](uint32_t i) { return identity_of(i); },
              [&](Indices alike) {
                if (is_record(alike[0])) return keep_each_attempt(alike);
                keep_one_source(alike);
              });
          if (sources_.size() > 1) pair_raw_ids(together);
        });
    std::ranges::sort(repeats_, {}, &Repeat::job);
    return std::move(repeats_);
  }

 private:
  /// An id, a task of that, a user, and for a job that is no scheduler's record its ask, run time and start.
  using Identity = std::tuple<std::string_view, std::string_view, NameId, uint32_t, Duration, Time>;

  [[nodiscard]] const SourceSpan& source_of(uint32_t index) const { return sources_[source_holding(index, sources_)]; }
  [[nodiscard]] bool is_record(uint32_t index) const {
    return source_of(index).has_attempts && source_of(index).has_ids;
  }
  [[nodiscard]] bool is_in_state(uint32_t index, std::string_view state) const {
    return trace_.names[trace_.jobs[index].state] == state;
  }
  /// It is an array's task or a heterogeneous job's component, by its `JobID`.
  [[nodiscard]] bool is_part(uint32_t index) const {
    return trace_.id_of(trace_.jobs[index]).find_first_of("_+") != std::string_view::npos;
  }
  [[nodiscard]] auto fullness(uint32_t i) const {
    const Ask& given = trace_.asks[trace_.jobs[i].allocation];
    return std::tuple(!is_in_state(i, "PENDING"), trace_.jobs[i].runtime, !is_in_state(i, "RUNNING"),
                      given.accelerators > 0, given.cores > 0, given.nodes > 0, given.memory > 0);
  }
  void add_repeat(uint32_t job, uint32_t of) {
    repeats_.push_back({job, of});
    is_repeat_[job] = true;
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
        add_repeat(rows[i], rows[kept]);
      } else {
        kept = i;
      }
    }
  }

  void keep_one_source(Indices rows) {
    std::map<size_t, std::pair<size_t, Duration>> by_source;
    for (const uint32_t row : rows) {
      auto& [count, runtime] = by_source[source_of(row).begin];
      ++count;
      runtime = std::max(runtime, trace_.jobs[row].runtime);
    }
    const size_t kept = std::ranges::max_element(by_source, {}, [](const auto& entry) { return entry.second; })->first;
    for (const uint32_t row : rows) {
      if (source_of(row).begin != kept) add_repeat(row, kept);
    }
  }

  /// `JobID` writes `59_3` where `JobIDRaw` has a number that does not show the array, so each of these can only be
  /// paired with one that has its user and times. Requires jobs of one submission time.
  void pair_raw_ids(Indices together) {
    std::vector<uint32_t> parts;
    std::vector<uint32_t> raws;
    for (const uint32_t row : together) {
      if (is_repeat_[row] || !is_record(row)) continue;
      if (is_part(row)) parts.push_back(row);
      if (!names_tasks_[source_holding(row, sources_)]) raws.push_back(row);
    }
    if (parts.empty() || raws.empty()) return;
    drop_pending_arrays(parts, raws);
    // Those that had ended in both files first, so that one that was running takes no other's partner.
    pair_off(parts, raws, true);
    pair_off(parts, raws, false);
  }

  /// What is pending of an array has the array's id in both forms.
  void drop_pending_arrays(const std::vector<uint32_t>& parts, const std::vector<uint32_t>& raws) {
    std::map<std::string_view, uint32_t> by_id;
    for (const uint32_t raw : raws) by_id.emplace(trace_.id_of(trace_.jobs[raw]), raw);
    for (const uint32_t part : parts) {
      const std::string_view id = trace_.id_of(trace_.jobs[part]);
      const auto found = by_id.find(id.substr(0, id.find('_')));
      if (found == by_id.end() || is_repeat_[found->second]) continue;
      if (is_in_state(found->second, "PENDING")) {
        add_repeat(found->second, part);
      } else if (is_in_state(part, "PENDING")) {
        add_repeat(part, found->second);
      }
    }
  }

  /// Takes the pairs out of both lists. Without `is_exact`, one of each pair was still running or pending.
  void pair_off(std::vector<uint32_t>& parts, std::vector<uint32_t>& raws, bool is_exact) {
    const auto is_unfinished = [&](uint32_t i) { return is_in_state(i, "RUNNING") || is_in_state(i, "PENDING"); };
    const auto key_of = [&](uint32_t i, bool of_unfinished) {
      const Job& job = trace_.jobs[i];
      return std::tuple(job.user, job.recorded_start, is_exact ? job.runtime : Duration(), of_unfinished);
    };
    std::multimap<decltype(key_of(0, false)), uint32_t> unpaired;
    for (const uint32_t raw : raws) {
      if (!is_repeat_[raw]) unpaired.emplace(key_of(raw, is_unfinished(raw)), raw);
    }
    std::erase_if(parts, [&](uint32_t part) {
      if (is_repeat_[part]) return true;
      auto found = is_exact || is_unfinished(part) ? unpaired.find(key_of(part, false)) : unpaired.end();
      if (found == unpaired.end()) found = unpaired.find(key_of(part, true));
      if (found == unpaired.end()) return false;
      const uint32_t raw = unpaired.extract(found).mapped();
      const auto [repeat, kept] = fullness(raw) > fullness(part) ? std::pair(part, raw) : std::pair(raw, part);
      add_repeat(repeat, kept);
      return true;
    });
    raws.clear();
    for (const auto& [key, raw] : unpaired) raws.push_back(raw);
  }

  Trace& trace_;
  std::span<const SourceSpan> sources_;
  /// By source. One that names no task may have only `JobIDRaw`.
  std::vector<bool> names_tasks_;
  /// By job.
  std::vector<bool> is_repeat_;
  std::vector<Repeat> repeats_;
};

}  // namespace

size_t source_holding(size_t job, std::span<const SourceSpan> sources) {
  return std::ranges::upper_bound(sources, job, {}, &SourceSpan::begin) - sources.begin() - 1;
}

std::vector<Repeat> find_repeats(Trace& trace, std::span<const SourceSpan> sources) {
  if (sources.size() == 1 && !(sources[0].has_attempts && sources[0].has_ids)) return {};
  return RepeatFinder(trace, sources).find();
}

}  // namespace tercel
