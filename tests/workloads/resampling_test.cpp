#include "workloads/resampling.h"

#include <fmt/core.h>

#include <set>

#include "tests/support/support.h"

using namespace tercel;
using namespace tercel::test;

namespace {

constexpr int kWeek = 7 * 86400;

/// Ten users submit on each Monday and Friday of 3.5 weeks. A run time tells the user and the week.
Trace weekly_trace() {
  std::string text = "submit,runtime,nodes,user,account\n";
  for (int half = 0; half < 7; ++half) {
    for (int user = 0; user < 10; ++user)
      text += fmt::format("{},{},1,u{},a\n", half / 2 * kWeek + half % 2 * 4 * 86400 + user, 100 * user + half / 2 + 1,
                          user);
  }
  return trace_of(text);
}

std::multiset<std::string> jobs_of(const Trace& trace) {
  std::multiset<std::string> jobs;
  for (const Job& job : trace.jobs)
    jobs.insert(fmt::format("{} {} {}", in_seconds(job.submit), trace.names[job.user], in_seconds(job.runtime)));
  return jobs;
}

Trace resampled(Trace trace, const Resampling& resampling) {
  resample(trace, Time(), resampling);
  return trace;
}

}  // namespace

TEST_CASE("resampling gives each user whole weeks of their own, at the same times of the week") {
  const Trace trace = resampled(weekly_trace(), {true, 1, 3});
  REQUIRE(trace.jobs.size() == 70);
  CHECK(std::ranges::is_sorted(trace.jobs, {}, &Job::submit));
  CHECK(jobs_of(trace) != jobs_of(weekly_trace()));
  for (const Job& job : trace.jobs) {
    const auto user = static_cast<int>(in_seconds(job.runtime)) / 100;
    CHECK(trace.names[job.user] == fmt::format("u{}", user));
    CHECK(static_cast<int>(in_seconds(job.submit)) % kWeek % (4 * 86400) == user);
  }
}

TEST_CASE("each week's jobs are expected once, those of the last part of a week too") {
  const Trace trace = weekly_trace();
  std::map<int, double> by_week;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    for (const Job& job : resampled(trace, {true, 1, seed}).jobs)
      by_week[static_cast<int>(in_seconds(job.runtime)) % 100] += 1.0 / 300;
  }
  for (const int week : {1, 2, 3}) CHECK(by_week[week] == Approx(20).epsilon(0.05));
  CHECK(by_week[4] == Approx(10).epsilon(0.05));
}

TEST_CASE("a draw that misses all of a few jobs keeps them as they were") {
  const Trace two = trace_of("submit,runtime,nodes,user\n0,9,1,u\n1,9,1,u\n");
  for (uint64_t seed = 0; seed < 100; ++seed) CHECK_FALSE(resampled(two, {true, 1, seed}).jobs.empty());
}

TEST_CASE("load grows by adding users, and keeps the jobs of a lower load") {
  const Trace doubled = resampled(weekly_trace(), {false, 2, 1});
  CHECK(doubled.jobs.size() == 140);
  std::set<NameId> users;
  for (const Job& job : doubled.jobs) users.insert(job.user);
  CHECK(users.size() == 20);
  const auto between = jobs_of(resampled(weekly_trace(), {false, 1.5, 1}));
  CHECK(std::ranges::includes(jobs_of(doubled), between));
  CHECK(std::ranges::includes(between, jobs_of(weekly_trace())));
  CHECK(static_cast<double>(between.size()) == Approx(105).margin(15));
}

TEST_CASE("a copied job depends on the copy of what it depended on") {
  const Trace trace = resampled(
      trace_of("job_id,submit,runtime,nodes,user,dependency\n1,0,9,1,u,\n2,1,8,1,u,afterok:1\n3,399,7,1,v,\n"),
      {false, 9, 2});
  REQUIRE(trace.dependencies.size() > 1);
  CHECK(trace.dependencies.size() == static_cast<size_t>(std::ranges::count(trace.jobs, Duration(8s), &Job::runtime)));
  for (const Dependency& dependency : trace.dependencies) {
    CHECK(trace.jobs[dependency.job].submit - trace.jobs[dependency.after].submit == 1s);
    CHECK(trace.jobs[dependency.job].user == trace.jobs[dependency.after].user);
  }
}
