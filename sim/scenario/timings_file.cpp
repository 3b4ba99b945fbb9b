#include "sim/scenario/timings_file.h"

#include <fmt/core.h>

#include <map>
#include <regex>

#include "base/csv.h"
#include "base/units.h"
#include "sim/scenario/scenario.pb.h"

namespace tercel {
namespace {

enum class TimingColumn {
  kApp,
  kCase,
  kGpu,
  kHardware,
  kCpu,
  kNodeType,
  kNodeCount,
  kGpuCount,
  kGpusPerNode,
  kCoreCount,
  kUnit,
  kTime,
  kSpeed
};

/// 0 if the word is no unit of time.
double seconds_in_unit(const std::string& word) {
  for (const auto& [seconds, words] : {std::pair(1e-3, "ms"),
                                       {1.0, "s sec secs second seconds"},
                                       {60.0, "min mins minute minutes"},
                                       {3600.0, "h hr hrs hour hours"},
                                       {86400.0, "d day days"}}) {
    if (std::ranges::count(words_of(words), word) > 0) return seconds;
  }
  return 0;
}

struct TimingHeading {
  TimingColumn column;
  /// Of a time that is a bare number.
  double seconds = 1;
  /// `1:30` is an hour and a half.
  bool lacks_seconds = false;
};

std::optional<TimingHeading> timing_headed(std::string_view heading) {
  using enum TimingColumn;
  static const std::vector<std::pair<TimingColumn, std::string_view>> kHeadings{
      {kApp, "app application code program software benchmark"},
      {kCase, "case input testcase dataset problem"},
      {kGpu, "gpu gpumodel gputype accelerator"},
      {kHardware, "device hardware"},
      {kCpu, "cpu cpumodel cputype processor"},
      {kNodeType, "nodetype offer"},
      {kNodeCount, "nodes nnodes nodecount numnodes"},
      {kUnit, "unit units"},
      {kGpuCount, "gpus ngpus gpucount numgpus gpuqty qty quantity count"},
      {kGpusPerNode, "gpuspernode gpus/node"},
      {kCoreCount, "cores ncores corecount numcores"},
      {kSpeed, "rate speed performance throughput score nsday ns/day nsperday performancens/day ratens/day"}};
  std::string word = folded_heading(heading);
  std::erase_if(word, [](char c) { return c == '#' || c == '.'; });
  for (const std::string_view opening : {"numberof", "noof", "numof", "of"}) {
    if (word.starts_with(opening) && word.ends_with('s')) word.erase(0, opening.size());
  }
  for (const auto& [column, words] : kHeadings) {
    if (std::ranges::count(words_of(words), word) > 0) return TimingHeading{column};
  }
  static const std::regex kTimeHeading("(?:time|runtime|walltime|wallclock|elapsed|elapsedtime|)(.*)");
  std::smatch parts;
  if (word.size() < 3 || word.size() > 30 || !std::regex_match(word, parts, kTimeHeading)) return std::nullopt;
  const std::string unit = parts[1];
  if (unit.empty() || unit.find(':') != std::string::npos) return TimingHeading{kTime, 1, unit.ends_with(":mm")};
  return seconds_in_unit(unit) > 0 ? std::optional(TimingHeading{kTime, seconds_in_unit(unit)}) : std::nullopt;
}

class TimingsReader {
 public:
  TimingsReader(InputFile& file, std::string_view header) : file_(file), records_(file, header) {
    for (size_t i = 0; i < records_.headings().size(); ++i) {
      const std::optional<TimingHeading> heading = timing_headed(records_.headings()[i]);
      if (!heading && !records_.headings()[i].empty()) unused_.push_back(records_.headings()[i]);
      if (!heading) continue;
      const auto [first, is_new] = places_.try_emplace(heading->column, i);
      // A sheet with both has the code under one heading and its input under `benchmark`.
      if (!is_new && heading->column == TimingColumn::kApp) places_.try_emplace(TimingColumn::kCase, i);
      if (is_new && heading->column == TimingColumn::kTime) time_ = *heading;
    }
  }

  void read(config::Projection& projection) {
    using enum TimingColumn;
    constexpr int kMostTimings = 1000;
    for (const std::string& heading : unused_) projection.add_unused_timing_columns(as_utf8(heading));
    std::string app;
    std::string input;
    while (!(record_ = records_.next()).empty()) {
      config::Projection::Timing timing;
      // A sheet may name a code and its case once, above their other rows.
      if (!cell(kApp).empty() || !cell(kCase).empty()) input = cell(kCase);
      if (!cell(kApp).empty()) app = cell(kApp);
      if (cell(kTime).empty() && cell(kSpeed).empty()) continue;
      if (app.empty()) throw InputError(file_.where(), "the row names no code");
      timing.set_app(app);
      if (!input.empty()) timing.set_case_(input);
      read_hardware(timing);
      read_result(timing);
      *projection.add_timings() = timing;
      if (projection.timings_size() > kMostTimings)
        throw InputError(file_.where(), "there may be at most 1,000 timings");
    }
  }

 private:
  [[nodiscard]] std::string cell(TimingColumn column) const {
    const auto place = places_.find(column);
    if (place == places_.end()) return {};
    const std::string word = lower(record_[place->second]);
    return word == "-" || word == "n/a" || word == "#n/a" || word == "none" ? "" : record_[place->second];
  }

  [[noreturn]] void refuse(TimingColumn column, const std::string& cause) const {
    throw InputError(file_.where(), printable(records_.headings()[places_.at(column)]) + ": " + cause);
  }

  [[nodiscard]] std::optional<double> bare_number(TimingColumn column) const {
    std::string text = cell(column);
    records_.read_decimal_comma(text);
    static const std::regex kThousands(R"(\d{1,3}(,\d{3})+(\.\d*)?)");
    if (text.size() < 30 && std::regex_match(text, kThousands)) std::erase(text, ',');
    return to_number(text);
  }

  [[nodiscard]] double number(TimingColumn column) const {
    const double value = bare_number(column).value_or(0);
    if (value <= 0) refuse(column, in_quotes(cell(column)) + " is not a number above 0");
    return value;
  }

  [[nodiscard]] double seconds() const {
    if (bare_number(TimingColumn::kTime)) return time_.seconds * number(TimingColumn::kTime);
    const std::string text = cell(TimingColumn::kTime) + (time_.lacks_seconds ? ":00" : "");
    if (std::ranges::count(text, ':') == 1)
      refuse(TimingColumn::kTime, in_quotes(text) + " may be hours or minutes; write it as H:MM:SS, or in seconds");
    const double length = at_place([&] { return file_.where(); }, [&] { return in_seconds(parse_duration(text)); });
    if (length == 0) refuse(TimingColumn::kTime, "a time must be above 0");
    return length;
  }

  /// A unit in the row says more than the heading does.
  void read_result(config::Projection::Timing& timing) {
    using enum TimingColumn;
    const TimingColumn column = cell(kTime).empty() ? kSpeed : kTime;
    const std::string unit = folded_heading(cell(kUnit));
    if (unit.empty() || !bare_number(column))
      return column == kTime ? timing.set_seconds(seconds()) : timing.set_rate(number(column));
    if (seconds_in_unit(unit) > 0) return timing.set_seconds(seconds_in_unit(unit) * number(column));
    if (units_.try_emplace({timing.app(), timing.case_()}, unit).first->second != unit)
      refuse(kUnit, "the runs of one case must have one unit, unless they are times");
    // As in `s/step`.
    const bool is_time = seconds_in_unit(unit.substr(0, unit.find('/'))) > 0;
    if (is_time || column == kTime) return timing.set_seconds(number(column));
    timing.set_rate(number(column));
  }

  void read_hardware(config::Projection::Timing& timing) const {
    using enum TimingColumn;
    const bool has_no_gpus = bare_number(kGpuCount) == 0 || bare_number(kGpusPerNode) == 0;
    if (!cell(kNodeType).empty()) timing.set_node_type(cell(kNodeType));
    for (const TimingColumn column : {kCpu, kHardware, kGpu}) {
      if (!cell(column).empty() && !(column == kGpu && has_no_gpus)) timing.set_device(cell(column));
    }
    if (!timing.has_device() && !timing.has_node_type()) throw InputError(file_.where(), "the row names no hardware");
    if (!cell(kNodeCount).empty()) timing.set_nodes(number(kNodeCount));
    if (!cell(kGpuCount).empty() && !has_no_gpus) timing.set_gpus(number(kGpuCount));
    if (!cell(kGpusPerNode).empty() && !has_no_gpus) timing.set_gpus_per_node(number(kGpusPerNode));
    // Beside a GPU, cores only feed it.
    if (!cell(kCoreCount).empty() && (has_no_gpus || (cell(kGpu).empty() && cell(kGpuCount).empty())))
      timing.set_cores(number(kCoreCount));
  }

  InputFile& file_;
  CsvRecords records_;
  std::map<TimingColumn, size_t> places_;
  TimingHeading time_{TimingColumn::kTime};
  std::vector<std::string> unused_;
  /// By code and case: the unit of its rates.
  std::map<std::pair<std::string, std::string>, std::string> units_;
  std::span<std::string> record_;
};

std::string find_timings_header(InputFile& file) {
  using enum TimingColumn;
  while (const auto line = file.next_line()) {
    const auto has = [&](TimingColumn first, TimingColumn last) {
      return std::ranges::any_of(possible_headings(*line), [&](std::string_view text) {
        const std::optional<TimingHeading> heading = timing_headed(text);
        return heading && heading->column >= first && heading->column <= last;
      });
    };
    if (has(kApp, kApp) && has(kGpu, kNodeType) && has(kTime, kSpeed)) return std::string(*line);
  }
  throw InputError(file.name(),
                   "needs a header with `code`; `device` or `node_type`; and `seconds` or `rate`. Each row is one run "
                   "on one kind of hardware");
}

}  // namespace

void read_timings_file(const std::string& path, config::Projection& projection) {
  InputFile file(path);
  const int before = projection.timings_size();
  TimingsReader(file, find_timings_header(file)).read(projection);
  if (projection.timings_size() == before) throw InputError(path, "has no timings under its header");
  const auto key_of = [](const config::Projection::Timing& timing) {
    return std::tuple(lower(timing.app()), lower(timing.case_()), timing.has_rate());
  };
  const auto is_paired = [&](const config::Projection::Timing& timing) {
    return std::ranges::count(projection.timings(), key_of(timing), key_of) > 1;
  };
  if (std::ranges::none_of(projection.timings(), is_paired)) {
    throw InputError(path, in_quotes(projection.timings(before).app()) +
                               " has only one timing of each case, which shows no speed-up; add the same run on other "
                               "hardware, with the same names and the same unit");
  }
}

}  // namespace tercel
