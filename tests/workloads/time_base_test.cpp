#include "workloads/time_base.h"

#include <fmt/core.h>

#include "tests/support/support.h"

using namespace tercel;
using namespace tercel::test;

namespace {

constexpr int64_t kDay = 86400;
constexpr int64_t kLateStart = 400 * kDay;

/// A job every half hour, from `first` on.
std::string steady_rows(int64_t first, int days) {
  std::string rows;
  for (int i = 0; i < 48 * days; ++i) rows += fmt::format("{},600,1\n", first + 1800L * i);
  return rows;
}

Trace tidied(const std::string& rows, const std::string& header = "submit,runtime,cores") {
  Trace trace = trace_of(header + "\n" + rows);
  remove_strays_and_gaps(trace);
  return trace;
}

double days_in(const Trace& trace) { return in_seconds(time_base_of(trace).length()) / kDay; }

}  // namespace

TEST_CASE("stray jobs before or after a trace are left out, and it then begins at zero") {
  const std::string strays = GENERATE("0,60,1\n", "90000000,60,1\n",
                                      "0,60,1\n9000000,60,1\n30000000,60,1\n70000000,60,1\n", "34300000,60,1\n");
  const Trace trace = tidied(steady_rows(kLateStart, 6) + strays);
  CHECK(trace.jobs.size() == 288);
  CHECK(trace.jobs.front().submit == Time());
  CHECK(days_in(trace) == Approx(287 / 48.0));
  REQUIRE(trace.findings.size() == 1);
  CHECK(trace.findings[0].severity == Severity::kWarning);
  CHECK(trace.findings[0].figures[0] == std::ranges::count(strays, '\n'));
}

TEST_CASE("gaps between dumps are closed by whole days, with the few jobs within them") {
  const Trace trace =
      tidied(steady_rows(0, 14) + "2500000,60,1\n" + steady_rows(60 * kDay, 14) + steady_rows(400 * kDay, 14));
  CHECK(trace.jobs.size() == 3UL * 14 * 48);
  CHECK(days_in(trace) == Approx(42 - 1 / 48.0));
  CHECK_THAT(said_by(trace.findings), Contains("2 gaps") && Contains("372 d in all"));
}

TEST_CASE("weekends, and work that comes in weekly bursts, are no gaps") {
  std::string weekdays;
  std::string bursts;
  for (int week = 0; week < 8; ++week) {
    weekdays += steady_rows(7 * kDay * week, 5);
    for (int i = 0; i < 100; ++i) bursts += fmt::format("{},600,1\n", 7 * kDay * week + 200L * i);
  }
  CHECK(days_in(tidied(weekdays)) == Approx(54 - 1 / 48.0));
  CHECK(days_in(tidied(bursts)) == Approx(49 + 19800.0 / kDay));
  CHECK(tidied(weekdays).findings.empty());
  CHECK(tidied(bursts).findings.empty());
}

TEST_CASE("a job that had waited since long before a dump is kept, and does not lengthen it") {
  std::string rows = fmt::format("0,{},600,1\n", kLateStart + 600);
  for (int i = 0; i < 288; ++i) rows += fmt::format("{0},{0},600,1\n", kLateStart + 1800L * i);
  const Trace trace = tidied(rows, "submit,start,runtime,cores");
  CHECK(trace.jobs.size() == 289);
  CHECK(trace.findings.empty());
  CHECK(days_in(trace) == Approx(6).margin(0.05));
}

TEST_CASE("dependencies still join the same jobs once a stray is left out") {
  std::string rows = "old,0,60,1,\n";
  for (int i = 0; i < 100; ++i)
    rows += fmt::format("{},{},60,1,{}\n", i, kLateStart + 1800L * i, i == 7 ? "afterok:3" : "");
  const Trace trace = tidied(rows, "job_id,submit,runtime,cores,dependency");
  REQUIRE(trace.dependencies.size() == 1);
  CHECK(trace.id_of(trace.jobs[trace.dependencies[0].job]) == "7");
  CHECK(trace.id_of(trace.jobs[trace.dependencies[0].after]) == "3");
}

TEST_CASE("a thin tail of early jobs is all strays, and four empty days are a gap") {
  // One job a day for 60 days, before 48 a day.
  std::string tail;
  for (int day = 0; day < 60; ++day) tail += fmt::format("{},600,1\n", day * kDay);
  const Trace tailed = tidied(tail + steady_rows(60 * kDay, 42));
  CHECK(tailed.jobs.size() == 48UL * 42);
  CHECK(tailed.findings.has(Finding::Code::kStrayJobs));
  CHECK(tidied(steady_rows(0, 42) + fmt::format("{},600,1\n", 46 * kDay)).jobs.size() == 48UL * 42);
  const Trace holed = tidied(steady_rows(0, 20) + steady_rows(24 * kDay, 20));
  CHECK(in_seconds(holed.jobs.back().submit - Time()) == 40 * kDay - 1800);
}
