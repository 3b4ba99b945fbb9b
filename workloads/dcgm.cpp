#include "workloads/dcgm.h"

#include <fmt/core.h>

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "workloads/formats/json_stream.h"
#include "workloads/reading/slurm_rows.h"

namespace tercel {
namespace {

constexpr std::string_view kReportOpening = "Successfully retrieved statistics for job:";

/// What a report says of one GPU, by folded heading. Of an average, a maximum and a minimum it has the first.
using GpuReport = std::map<std::string, double>;

class ReportSums {
 public:
  void add(const std::string& job, const GpuReport& report, size_t line) {
    const auto figure = [&](const char* heading) { return report.contains(heading) ? report.at(heading) : -1; };
    Sums& sums = jobs_.try_emplace(std::string(as_job_id(job)), Sums{line}).first->second;
    // A requeued job has a report for each attempt.
    const double seconds = std::max(1.0, figure("totalexecutiontimesec"));
    if (const double percent = figure("smutilization%"); percent > 100) {
      ++impossible_;
    } else if (percent >= 0) {
      sums.busy = {sums.busy[0] + seconds * percent / 100, sums.busy[1] + seconds};
    }
    constexpr double kMostWatts = 5000;
    if (const double watts = figure("powerusagewatts"); watts > 0 && watts < kMostWatts)
      sums.watts = {sums.watts[0] + seconds * watts, sums.watts[1] + seconds};
    constexpr double kMostBytes = 1e13;
    if (const double bytes = figure("maxgpumemoryusedbytes"); bytes < kMostBytes)
      sums.bytes = std::max(sums.bytes, bytes);
  }

  JobSamples samples(Findings& findings) const {
    JobSamples all;
    for (const auto& [job, sums] : jobs_) {
      Telemetry& telemetry = (all[job] = {.line = sums.line}).telemetry;
      telemetry.has_busy_share = sums.busy[1] > 0;
      if (telemetry.has_busy_share) telemetry.gpu_busy_share = static_cast<float>(sums.busy[0] / sums.busy[1]);
      if (sums.watts[1] > 0) telemetry.gpu_watts = static_cast<float>(sums.watts[0] / sums.watts[1]);
      telemetry.gpu_memory = static_cast<float>(sums.bytes / kBytesPerGiB * kMiBPerGiB);
    }
    if (impossible_ > 0) findings.note(Finding::Code::kTelemetryImpossible, {impossible_});
    return all;
  }

 private:
  struct Sums {
    size_t line = 0;
    /// Each is a total, and the seconds that it is over.
    std::array<double, 2> busy{};
    std::array<double, 2> watts{};
    double bytes = 0;
  };
  std::unordered_map<std::string, Sums> jobs_;
  double impossible_ = 0;
};

bool opens_as_json(InputFile& file) {
  const std::string_view opening = trim(without_byte_order_mark(file.peek(256)));
  return opening.starts_with('[') || opening.starts_with('{');
}

void read_json_reports(InputFile& file, ReportSums& sums) {
  using nlohmann::json;
  const auto text_of = [](const json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); };
  const auto add = [&](const json& entry, size_t line) {
    if (entry.is_array()) return;
    if (!entry.contains("job_id"))
      throw InputError(fmt::format("{}:{}", file.name(), line), "is JSON, but not a DCGM report with a `job_id`");
    GpuReport report;
    for (const auto& item : entry.items()) {
      const json& value = item.value().contains("Avg") ? item.value()["Avg"] : item.value();
      if (const auto number = to_number(text_of(value))) report[folded_heading(item.key())] = *number;
    }
    sums.add(text_of(entry["job_id"]), report, line);
  };
  stream_json_jobs(file, add, add);
}

void read_text_reports(InputFile& file, ReportSums& sums) {
  std::string job;
  GpuReport report;
  size_t first_line = 0;
  const auto end_report = [&] {
    if (!report.empty() && !job.empty()) sums.add(job, std::exchange(report, {}), first_line);
    first_line = file.line_number();
  };
  while (const auto line = file.next_line()) {
    const std::vector<std::string_view> cells = words_of(trim(*line), "|");
    if (const size_t opening = line->find(kReportOpening); opening != std::string_view::npos) {
      end_report();
      job = trim(line->substr(opening + kReportOpening.size()));
      if (job.ends_with('.')) job.pop_back();
    } else if (cells.size() == 1 && trim(cells[0]).starts_with("GPU ID")) {
      end_report();
    } else if (cells.size() == 2) {
      std::string_view value = trim(cells[1]);
      if (value.starts_with("Avg:")) value = trim(value.substr(4, value.find(',') - 4));
      std::string heading = folded_heading(cells[0]);
      // A star marks a figure of a job that was still running.
      std::erase(heading, '*');
      if (const auto number = to_number(value)) report[heading] = *number;
    }
  }
  end_report();
}

}  // namespace

bool holds_dcgm_reports(InputFile& file) {
  return opens_as_json(file) || file.peek(1 << 16).find(kReportOpening) != std::string_view::npos;
}

JobSamples read_dcgm_reports(InputFile& file, Findings& findings) {
  ReportSums sums;
  if (opens_as_json(file)) {
    read_json_reports(file, sums);
  } else {
    read_text_reports(file, sums);
  }
  return sums.samples(findings);
}

}  // namespace tercel
