#include "base/error.h"
#include "base/timestamp.h"
#include "tests/support/support.h"
#include "workloads/read_trace.h"

using namespace tercel;
using namespace tercel::test;

TEST_CASE("a CSV as people save it gives the clean file's jobs") {
  const std::string text = GENERATE(
      as<std::string>(), "submit,runtime,cores,user\n0,90.5,4,ann\n60,10,2,bo\n",
      "\xEF\xBB\xBFsubmit,runtime,cores,user\r\n0,90.5,4,ann\r\n60,10,2,bo",
      "Jobs of May\n\n Submit , Run Time ,CORES,\"User\",\n\n0,90.5,4.0,\"ann\",\n,,,,\n60, 10 ,2,bo,\n",
      "submit;runtime;cores;user\n0;90,5;4;ann\n60;10;2;bo\n",
      "user\tsubmit\truntime\tcores\tnote\nbo\t1700000060\t10\t2\t\nann\t1700000000\t01:30.5\t4\t\"two\nlines\"\n",
      "submit,start,end,cores,user\n2024-02-29T23:59:30,2024-03-01 00:00,2024/3/1 0:01:30.5,4,ann\n"
      "submit,start,end,cores,user\n2024-03-01T00:00:30,2024-03-01T00:01:00,2024-03-01T00:01:10,2,bo\n",
      "submit,runtime,cores,user\n2024-03-01T00:00:00-07:00,90.5,4,ann\n2024-03-01T07:01:00Z,10,2,bo\n");
  INFO(text);
  const Trace trace = trace_of(text);
  REQUIRE(trace.rows_read() == 2);
  CHECK(trace.jobs[0].runtime == 90500ms);
  CHECK(trace.ask_of(trace.jobs[0]).cores == 4);
  CHECK(trace.jobs[1].submit == Time(60s));
  CHECK(trace.names[trace.jobs[1].user] == "bo");
}

TEST_CASE("a value that cannot be read is refused by line and column") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"submit,runtime,cores\n0,5,1\n0,five,1\n", "trace.txt:3: runtime: \"five\""},
      {"submit,runtime,cores\n0,5,1.5\n", ":2: cores: \"1.5\" is not a whole number"},
      {"submit,runtime,cores\n01/02/2024 10:00,5,1\n", "day and month are ambiguous"},
      {"submit,runtime,cores\n2023-02-29T10:00,5,1\n", "is not a time"},
      {"submit,runtime,cores\n1700000000000,5,1\n", "milliseconds"},
      {"submit,runtime,cores\n2024-01-01,5,1\n7,5,1\n", ":3: submit: \"7\" is not written like"},
      {"submit;runtime;cores\n0;1.234;1\n", "ambiguous"},
      {"submit,runtime,cores\n0,5,1\n0,5\n", ":3: 2 fields, where the header has 3"},
      {"submit,runtime,cores\n0,\"5,1\n0,5,1\n", ":2: a quotation mark is never closed"},
      {"job_id,runtime,cores\n1,5,1\n", "no `submit` column"},
      {"submit,start,cores\n1,5,1\n", "no `runtime` column"},
      {"submit,runtime,cores,cpus\n1,5,1,1\n", "two columns mean `cores`"},
      {"submit,runtime,cores\n45536.354166,5,1\n45537.5,5,1\n", "a spreadsheet's day numbers"},
      {"submit,runtime,cores\n20240901,5,1\n20240902,5,1\n", "dates without dashes"},
      {"1 0 0 10 4\r2 5 0 10 4\r", "bare CR"},
      {"submit,runtime,cores\n", "has no jobs"},
      {"\n\n", "is empty"},
      {"Dear diary\n", "format that Tercel does not read"},
      {"1 0 0 10 4 -1 -1 4 60\n2 5 0 1\n", ":2: 4 fields"},
  }));
  CHECK_THROWS_WITH(trace_of(text), Contains(message));
}

TEST_CASE("rows that lack something are counted by reason, and the rest keep their row's number") {
  const Trace trace = trace_of("submit,start,end,nodes\n0,Unknown,None,1\n1,9,5,1\n2,3,3,1\n3,4,5,0\n4,,,1\n");
  REQUIRE(trace.jobs.size() == 1);
  CHECK(trace.id_of(trace.jobs[0]) == "3");
  CHECK(trace.rows_read() == 5);
  REQUIRE(trace.dropped.entries().size() == 3);
  CHECK(trace.dropped.entries()[0].reason == "no run time");
  CHECK(trace.dropped.entries()[0].examples == std::vector<std::string>{"line 2", "line 6"});
}

TEST_CASE("SWF gives the requested size, or else the allocated one, and its calendar") {
  const Trace trace = trace_of(
      "; UnixStartTime: 86400\n"
      "7 100 20 50 8 -1 -1 6 600 -1 1 3 4 -1 -1 -1 -1 -1\n"
      "8 130 -1  9 2 -1 -1 -1 738738720 -1 5 -1 -1 -1 -1 -1 -1 -1\n"
      "9 140 -1 -1 2 -1 -1 -1 -1 -1 5 -1 -1 -1 -1 -1 -1 -1\n");
  REQUIRE(trace.jobs.size() == 2);
  CHECK(format_date(trace.origin.value()) == "1970-01-02 00:01:40");
  CHECK(trace.jobs[0].recorded_start == Time(20s));
  CHECK(trace.jobs[0].limit == 600s);
  CHECK(trace.asks[0].cores == 6);
  CHECK(trace.asks[1].cores == 2);
  CHECK(trace.jobs[1].user == kNoName);
  CHECK(trace.jobs[1].limit == kForever);
  CHECK(trace.names[trace.jobs[1].state] == "CANCELLED");
}

TEST_CASE("a gzipped trace is the same trace, and one cut short is an error") {
  const std::string plain = scratch_file("jobs.csv", "submit,runtime,cores\n0,5,1\n");
  REQUIRE(shell("gzip -k " + plain + "; head -c -6 " + plain + ".gz > " + plain + ".cut").status == 0);
  CHECK(read_trace(plain + ".gz").hash == read_trace(plain).hash);
  CHECK_THROWS_WITH(read_trace(plain + ".cut"), Contains("cut short"));
}

TEST_CASE("Slurm's spellings in a CSV are understood") {
  const Trace trace = trace_of(
      "job_id,submit,start,runtime,cores,gres,state\n5,9,1,60,1,gres/gpu:h100=2,\n5.batch,9,9,60,1,,\n5.0,9,9,60,1,,\n"
      "6,9,None,0,1,(null),CANCELLED by 7\n7,9,9,0,1,(null),FAILED\n");
  REQUIRE(trace.jobs.size() == 2);
  CHECK(trace.jobs[0].recorded_start == kNever);
  CHECK(trace.accelerator_lists.at(trace.asks[0].accelerators).at(0).model == "h100");
  CHECK(trace.dropped.entries().at(0).count == 2);
  CHECK(trace.dropped.entries().at(1).reason == "never started");
}
