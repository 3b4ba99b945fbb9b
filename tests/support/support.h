#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/results/run.h"
#include "tests/support/catch.h"

namespace tercel::test {

using namespace std::chrono_literals;

/// A path in a folder that is removed when the tests end. Each call has a folder of its own.
std::string scratch_path(const std::string& name);
std::string scratch_file(const std::string& name, const std::string& text);
std::string text_of(const std::string& path);

/// Their sentences, one to a line.
std::string said_by(const Findings& findings);

/// A public trace under TERCEL_DATA. Without that it reports the test as skipped, and returns none.
std::optional<std::string> public_data(const std::string& path);

/// Under this setting speed-ups can be worked by hand, so the helpers below begin with it.
inline const std::string kByBandwidth = "projection.unknown_work=BANDWIDTH";
/// This undoes it.
inline const std::string kAsMeasured = "projection.unknown_work=MEASURED";

/// `platform` is a built-in name, `pool:N`, or the text of a platform file.
Platform platform_of(const std::string& platform, const std::vector<std::string>& settings = {});
Trace trace_of(const std::string& text);
Prepared prepared_of(const std::string& platform, const std::string& trace_text,
                     const std::vector<std::string>& settings = {}, Purpose purpose = Purpose::kReplay);

Books books_of(const Prepared& prepared);
/// Seconds, or -1 for a job that never started.
std::vector<double> starts_of(const Books& books);

/// Two nodes of 8 cores, 32 GiB and 4 GPUs, with round figures for power.
extern const char* const kTwoGpuNodes;

struct Finished {
  int status = 0;
  std::string out;
  std::string errors;
};
/// Runs a shell command in which `tercel` is the built program.
Finished shell(const std::string& command);

using CsvRow = std::map<std::string, std::string>;
std::vector<CsvRow> rows_of(const std::string& path);

}  // namespace tercel::test
