#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "workloads/formats.h"
#include "workloads/job_builder.h"
#include "workloads/sacct_fields.h"
#include "workloads/tres.h"
#include "workloads/values.h"

namespace tercel {
namespace {

using namespace sacct;

constexpr std::string_view kCommand =
    "sacct -a -X -D -P -o JobID,JobName,User,Account,Partition,QOS,Submit,Eligible,Start,End,Elapsed,Timelimit,"
    "ReqTRES,AllocTRES,State,NodeList,Constraints,Reservation";

std::string_view first_given(std::initializer_list<std::string_view> texts) {
  const auto* const found =
      std::ranges::find_if(texts, [](std::string_view text) { return !text.empty() && text != "0"; });
  return found == texts.end() ? std::string_view() : *found;
}

/// sacct shortens a large count of nodes to `1.50K`.
std::string whole_count(std::string_view text) {
  if (!text.ends_with('K')) return std::string(text);
  return fmt::format("{:.0f}", 1024 * parse_amount(text.substr(0, text.size() - 1)));
}

class Reader {
 public:
  Reader(InputFile& file, std::string_view header, Sizes sizes)
      : file_(file), sizes_(sizes), splitter_(header), builder_(file.name()) {
    const auto require = [&](bool holds, std::string_view what) {
      if (!holds)
        throw InputError(file.where(),
                         fmt::format("the header has no {}; `{}` gives all that is used", what, kCommand));
    };
    const auto has_any = [&](std::initializer_list<Field> fields) {
      return std::ranges::any_of(fields, [&](Field field) { return splitter_.has(field); });
    };
    require(splitter_.has(kSubmit), "`Submit`");
    require(has_any({kElapsed, kElapsedRaw}) || (splitter_.has(kStart) && splitter_.has(kEnd)),
            "`Elapsed`, nor `Start` and `End`");
    require(has_any({kRequestedTres, kAllocatedTres, kNodes, kCpus, kRequestedNodes, kRequestedCpus}),
            "`ReqTRES`, `AllocTRES` or `NCPUS`");
    builder_.set_zero(Duration::zero());
  }

  Trace read(const std::string& header) && {
    while (const auto line = file_.next_line()) {
      // Dumps that were joined repeat their header.
      if (!trim(*line).empty() && without_byte_order_mark(*line) != header) add(*line);
    }
    Trace trace = std::move(builder_).finish(sizes_);
    if (running_ > 0)
      trace.notes.push_back(counted(running_, "job") +
                            " had not ended when the trace was taken; the time so far stands for the whole.");
    if (components_ > 0 && sizes_ == Sizes::kRequested)
      trace.notes.push_back(counted(components_, "component") +
                            " of heterogeneous jobs may start apart, though Slurm would start them together.");
    return trace;
  }

 private:
  template <class Read>
  auto on_this_line(Read read) const {
    try {
      return read();
    } catch (const InputError& error) {
      throw InputError(file_.where(), error.what());
    }
  }

  void add(std::string_view line) {
    const Record record = on_this_line([&] { return splitter_.split(line); });
    const std::string_view id = first_given({record[kJobId], record[kJobIdRaw]});
    if (id.find('.') != std::string_view::npos) return;
    if (cluster_.empty()) cluster_ = record[kCluster];
    if (record[kCluster] != cluster_)
      throw InputError(file_.where(), "it has jobs of several clusters; choose one with `sacct -M`");
    running_ += record[kState] == "RUNNING" ? 1 : 0;

    components_ += id.find('+') != std::string_view::npos ? 1 : 0;

    Row row;
    row[Column::kJobId] = id;
    for (const auto& [field, column] : kAsTheyAre) row[column] = record[field];
    row[Column::kRuntime] = record[kElapsedRaw].empty() ? record[kElapsed] : record[kElapsedRaw];
    limit_ = is_absent(record[kTimeLimitRaw]) ? record[kTimeLimit] : std::string(record[kTimeLimitRaw]) + "m";
    row[Column::kTimeLimit] = limit_ == "INVALID" ? std::string_view() : limit_;
    Accounting accounting{.has_started = has_started(record)};
    const std::string word = lower(first_given({record[kTimeLimit], record[kTimeLimitRaw]}));
    accounting.has_partition_limit = word == "unlimited" || word == "partition_limit";
    on_this_line([&] { read_sizes(record, row, accounting); });
    builder_.add(row, file_.line_number(), &accounting);
  }

  /// Older releases give a job that was cancelled while pending the time of that as its start.
  [[nodiscard]] bool has_started(const Record& record) const {
    if (record[kState] == "PENDING") return false;
    const std::string_view elapsed = first_given({record[kElapsedRaw], record[kElapsed]});
    if (elapsed.find_first_of("123456789") != std::string_view::npos) return true;
    return !(splitter_.has(kStart) && is_absent(record[kStart])) && record[kNodeList] != "None assigned" &&
           !(splitter_.has(kAllocatedTres) && record[kAllocatedTres].empty() &&
             record[kState].starts_with("CANCELLED"));
  }

  void read_sizes(const Record& record, Row& row, Accounting& accounting) {
    const bool is_allocation = sizes_ == Sizes::kAllocated && accounting.has_started;
    if (is_allocation) accounting.wording = Wording::kAllocation;
    const Tres given(record[kAllocatedTres], accounting.wording);
    Tres asked(record[kRequestedTres], Wording::kRequest);
    const std::string_view given_cpus = first_given({given.cpus, record[kCpus]});
    const std::string_view given_nodes = first_given({given.nodes, record[kNodes]});
    cores_ =
        whole_count(first_given({is_allocation ? given_cpus : "", asked.cpus, record[kRequestedCpus], given_cpus}));
    // Only what it was given shows that a job was exclusive, or was rounded up to whole cores or sockets.
    const bool was_given_more =
        asked.raise_to(given) || (accounting.has_started && to_number(given_cpus) > to_number(cores_));
    if (was_given_more) accounting.granted_cores = given_cpus;
    nodes_ = whole_count(first_given(
        {is_allocation || was_given_more ? given_nodes : "", asked.nodes, record[kRequestedNodes], given_nodes}));

    const Tres& tres = given.cpus.empty() || (!is_allocation && !asked.cpus.empty()) ? asked : given;
    gres_ = tres.kinds.empty() ? first_given({is_allocation ? record[kAllocatedGres] : "", record[kRequestedGres]})
                               : tres.gres();
    counted_ = tres.counted;
    model_ = given.kinds.empty() ? "" : lower(given.kinds[0].only_model());
    row[Column::kCores] = cores_;
    row[Column::kNodes] = nodes_;
    row[Column::kGres] = gres_;
    const bool is_exact = is_allocation && !given.cpus.empty();
    row[Column::kMemory] = !tres.memory.empty() || is_exact ? tres.memory : record[kRequestedMemory];
    if (row[Column::kMemory] == "0?") row[Column::kMemory] = {};
    accounting.granted_model = model_;
    accounting.counted = counted_;
    accounting.billing = given.billing;
  }

  static constexpr std::array<std::pair<Field, Column>, 13> kAsTheyAre{{
      {kJobName, Column::kName},
      {kUser, Column::kUser},
      {kAccount, Column::kAccount},
      {kPartition, Column::kPartition},
      {kQos, Column::kQos},
      {kSubmit, Column::kSubmit},
      {kEligible, Column::kEligible},
      {kStart, Column::kStart},
      {kEnd, Column::kEnd},
      {kState, Column::kState},
      {kNodeList, Column::kNodeList},
      {kConstraints, Column::kFeatures},
      {kReservation, Column::kReservation},
  }};

  InputFile& file_;
  Sizes sizes_;
  Splitter splitter_;
  JobBuilder builder_;
  std::string cluster_;
  double running_ = 0;
  double components_ = 0;
  /// What the row being read points into.
  std::string limit_;
  std::string cores_;
  std::string nodes_;
  std::string gres_;
  std::string counted_;
  std::string model_;
};

bool is_sacct_header(std::string_view line) { return !line.starts_with('#') && Splitter(line).known_fields() >= 2; }

Trace read_sacct(InputFile& file, std::string_view first, std::span<const std::string> /*preamble*/, Sizes sizes) {
  const std::string header(first);
  return Reader(file, header, sizes).read(header);
}

}  // namespace

TraceFormat sacct_format() { return {is_sacct_header, read_sacct}; }

}  // namespace tercel
