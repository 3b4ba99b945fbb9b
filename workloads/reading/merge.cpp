#include "workloads/reading/merge.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"
#include "workloads/reading/clusters.h"

namespace tercel {
namespace {

void leave_out(std::span<const Repeat> repeats, Trace& trace, std::span<const SourceSpan> sources,
               const NameOfJob& place_of) {
  if (repeats.empty()) return;
  size_t kept = 0;
  for (size_t i = 0, next = 0; i < trace.jobs.size(); ++i) {
    if (next == repeats.size() || repeats[next].job != i) {
      trace.jobs[kept++] = trace.jobs[i];
      continue;
    }
    ++next;
    for (size_t rows = 1 + trace.alternatives.erase(trace.jobs[i].id); rows > 0; --rows, --trace.rows.used)
      trace.rows.passed_over.add_lazily("a repeat of another row",
                                        [&] { return place_of(i, source_holding(i, sources)); });
  }
  trace.jobs.resize(kept);
}

/// Slurm breaks a tie by id and task, though its JSON and joined dumps are in other orders. Other rows that are in
/// order of submission keep their order; if they are not, it means nothing, and ties go by id too.
void put_in_order(Trace& trace, bool are_records) {
  if (!are_records && std::ranges::is_sorted(trace.jobs, {}, &Job::submit)) return;
  const auto tie_break = [&](const Job& job) {
    const std::string_view id = trace.id_of(job);
    std::array<uint64_t, 2> numbers{};
    const char* const end = std::from_chars(id.begin(), id.end(), numbers[0]).ptr;
    std::from_chars(std::find_if(end, id.end(), is_digit), id.end(), numbers[1]);
    return std::pair(numbers, job.recorded_start);
  };
  const auto is_before = [&](const Job& a, const Job& b) {
    return a.submit != b.submit ? a.submit < b.submit : tie_break(a) < tie_break(b);
  };
  if (!std::ranges::is_sorted(trace.jobs, is_before)) std::ranges::stable_sort(trace.jobs, is_before);
}

}  // namespace

void merge_sources(Trace& trace, std::span<const SourceSpan> sources, const NameOfJob& place_of) {
  const std::vector<Repeat> repeats = find_repeats(trace, sources);
  warn_of_unrelated_sources(trace, sources, repeats);
  leave_out(repeats, trace, sources, place_of);
  put_in_order(trace, std::ranges::any_of(sources, &SourceSpan::has_attempts));
}

}  // namespace tercel
