#include <fmt/format.h>

#include <map>

#include <cmath>
#include "base/host_list.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "sim/accounting/usage.h"
#include "sim/exports/exports.h"
#include "workloads/calendar.h"

namespace tercel {
namespace {

/// Nothing escapes a bar or a line break.
std::string sacct_text(std::string_view text, std::string_view forbidden = "|") {
  std::string safe = printable(text);
  std::ranges::replace_if(
      safe, [&](char c) { return forbidden.find(c) != std::string_view::npos; }, '_');
  return safe;
}

std::string sacct_length(Duration length) {
  const int64_t seconds = std::chrono::round<std::chrono::seconds>(length).count();
  return fmt::format("{}{:02}:{:02}:{:02}", seconds >= 86400 ? fmt::format("{}-", seconds / 86400) : "",
                     seconds / 3600 % 24, seconds / 60 % 60, seconds % 60);
}

/// XDMoD leaves out a job that ended in any state but Slurm's own, so other logs' words become those.
std::string sacct_end_state(const std::string& recorded) {
  static const std::vector<std::string_view> kOwn =
      words_of("BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PREEMPTED REVOKED TIMEOUT");
  const std::string word = lower(recorded.substr(0, recorded.find(' ')));
  for (const std::string_view own : kOwn) {
    if (word == lower(own)) return std::string(own) + sacct_text(recorded.substr(word.size()));
  }
  if (word.starts_with("cancel") || word.starts_with("kill")) return "CANCELLED";
  return word.starts_with("fail") || word.starts_with("error") ? "FAILED" : "COMPLETED";
}

/// `59`, `59_3`, `59+1` or `59_[4-9]`. XDMoD gives up on a file that has any other.
bool is_sacct_id(std::string_view id) {
  const size_t mark = std::min(id.find_first_of("_+"), id.size());
  const std::string_view part = id.substr(std::min(mark + 1, id.size()));
  return to_digits(id.substr(0, mark)) >= 0 &&
         (mark == id.size() || to_digits(part) >= 0 || (part.starts_with('[') && part.ends_with(']')));
}

class SacctWriter {
 public:
  SacctWriter(const Schedule& schedule, const TextSink& write)
      : schedule_(schedule),
        trace_(schedule.trace()),
        platform_(schedule.platform()),
        write_(write),
        hosts_(schedule.host_names()),
        keeps_ids_(std::ranges::all_of(trace_.jobs, [&](const Job& job) { return is_sacct_id(trace_.id_of(job)); })) {
    for (const Placed& placed : schedule.attempts) placed_[{placed.attempt.job, placed.attempt.number}] = &placed;
    for (const auto& [time, job] : schedule.run.prepared.projected.jobs.withdrawals) withdrawals_[job] = time;
  }

  void write() {
    Time submit;
    for (const Entry& entry : schedule_.run.books.entries) {
      const Request& request = schedule_.requests().jobs[entry.job];
      // A site's Slurm would have refused it, and kept no record.
      if (!request.has_options()) continue;
      if (entry.attempt == 1) submit = request.submit;
      write_row(entry, submit, entry.attempt == 1 ? request.eligible : submit);
      // As in Slurm, the next attempt is submitted when this one ends.
      if (entry.ran()) submit = entry.start + entry.length;
    }
  }

 private:
  [[nodiscard]] std::string date(Time time) const {
    if (time == kNever) return "Unknown";
    // XDMoD's calendar begins in 2000. This day is a Thursday, as the first of 1970 was.
    constexpr std::chrono::sys_days kUndatedZero = std::chrono::year(2000) / 1 / 6;
    const Duration since_1970 =
        unix_time_of(trace_, time) + (trace_.origin ? Duration() : Duration(kUndatedZero.time_since_epoch()));
    std::string text =
        format_date(std::chrono::sys_time<Duration>(std::chrono::round<std::chrono::seconds>(since_1970)));
    std::ranges::replace(text, ' ', 'T');
    return text;
  }

  [[nodiscard]] std::string tres(const Shape& shape, const Totals& totals, int nodes) const {
    std::string text = fmt::format("cpu={:.0f}", totals[kCores]);
    std::map<std::string, double> counts;
    for (size_t i = 0; i < platform_.accelerator_kinds.size(); ++i) {
      if (const double count = totals[kFirstAccelerator + i]; count > 0 && !shape.holds_shards)
        counts["gres/" + platform_.accelerator_kinds[i]] = count;
    }
    if (!shape.gpu_model.empty() && !shape.whole_nodes) counts["gres/gpu:" + shape.gpu_model] = totals[kGpus];
    if (shape.holds_shards) {
      const Accelerators& gpus = *platform_.type_of(shape.eligible.first()).accelerators_of(kGpus);
      counts["gres/shard"] = std::round(totals[kGpus] * gpus.shards / gpus.count);
    }
    for (size_t i = 0; i < shape.counted.size(); ++i) {
      if (shape.counted[i] > 0) counts[platform_.counted[i]] = shape.counted[i];
    }
    for (const auto& [name, count] : counts) text += fmt::format(",{}={:g}", sacct_text(name, "|,="), count);
    if (platform_.is_pool) return text;
    return text + (totals[kMemory] > 0 ? fmt::format(",mem={:.0f}M", totals[kMemory]) : "") +
           fmt::format(",node={}", nodes);
  }

  [[nodiscard]] std::string state_of(const Entry& entry) const {
    if (entry.fate == Entry::Fate::kPending) return "PENDING";
    if (entry.fate == Entry::Fate::kWithdrawn)
      return trace_.names[schedule_.run.job_of(entry).state] == "PENDING" ? "PENDING" : "CANCELLED";
    if (entry.was_paused()) return "REQUEUED";
    if (entry.was_stopped()) return entry.fate == Entry::Fate::kPreempted ? "PREEMPTED" : "NODE_FAIL";
    return sacct_end_state(trace_.names[schedule_.run.job_of(entry).state]);
  }

  void write_row(const Entry& entry, Time submit, Time eligible) const {
    const Job& job = schedule_.run.job_of(entry);
    const OptionId option = entry.ran() ? entry.option : schedule_.requests().jobs[entry.job].first_option;
    const Shape& shape = schedule_.requests().shape_of(option);
    Totals asked = shape.asked;
    if (asked[kCores] == 0) asked[kCores] = 1.0 * shape.nodes * shape.per_node[kCores];
    Totals held{};
    std::vector<std::string> hosts;
    if (entry.ran()) {
      const Placed& placed = *placed_.at({entry.job, entry.attempt});
      const Usage usage = usage_of(platform_, shape, placed.attempt);
      for (int i = 0; i < kResourceCount; ++i) held[i] = usage.held(i);
      for (const NodeId node : placed.attempt.nodes) hosts.push_back(hosts_[node]);
    }
    const auto withdrawal = withdrawals_.find(entry.job);
    const Time end = entry.ran()                        ? entry.start + entry.length
                     : withdrawal != withdrawals_.end() ? withdrawal->second
                                                        : kNever;
    const std::string account = sacct_text(trace_.names[job.account]);
    const std::string state = state_of(entry);
    const std::array<std::string, 26> fields{
        keeps_ids_ ? sacct_text(trace_.id_of(job), "|.#") : std::to_string(entry.job + 1),
        std::to_string(entry.job + 1),
        sacct_text(platform_.name),
        sacct_text(platform_.partitions[shape.partition].name),
        sacct_text(platform_.qos[shape.qos].name),
        account,
        account,
        std::to_string(job.account),
        sacct_text(trace_.names[job.user]),
        std::to_string(job.user),
        date(submit),
        date(eligible),
        entry.ran() ? date(entry.start) : "None",
        date(end),
        sacct_length(entry.length),
        state == "FAILED" ? "1:0" : "0:0",
        state,
        std::to_string(entry.ran() ? entry.held->nodes : shape.nodes),
        fmt::format("{:.0f}", held[kCores]),
        fmt::format("{:.0f}", asked[kCores]),
        asked[kMemory] > 0 && !platform_.is_pool ? fmt::format("{:.0f}M", asked[kMemory]) : "",
        tres(shape, asked, shape.nodes),
        entry.ran() ? tres(shape, held, entry.held->nodes) : "",
        sacct_length(schedule_.requests().limit_of(option)),
        entry.ran() ? compress_hosts(hosts) : "None assigned",
        sacct_text(keeps_ids_ || job.name != kNoName ? std::string_view(trace_.names[job.name]) : trace_.id_of(job))};
    write_(fmt::format("{}\n", fmt::join(fields, "|")));
  }

  const Schedule& schedule_;
  const Trace& trace_;
  const Platform& platform_;
  const TextSink& write_;
  std::vector<std::string> hosts_;
  bool keeps_ids_;
  /// By job and attempt.
  std::map<std::pair<JobId, uint32_t>, const Placed*> placed_;
  std::map<JobId, Time> withdrawals_;
};

}  // namespace

void export_sacct(const Schedule& schedule, const TextSink& write) { SacctWriter(schedule, write).write(); }

}  // namespace tercel
