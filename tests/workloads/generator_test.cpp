#include "workloads/generator.h"

#include <cmath>

#include "sim/scenario/load.h"
#include "tests/support/support.h"
#include "workloads/formats/read_trace.h"

using namespace tercel;
using namespace tercel::test;

namespace {

config::Profile profile_of(const std::string& name) {
  return load_scenario({.platform = name}).message.workload().profile();
}

Trace generated(const std::string& name, size_t jobs, uint64_t seed = 1) {
  return generate_trace(profile_of(name), FieldPath(), jobs, seed);
}

double submitted(const Trace& trace, const std::function<bool(double)>& at_hour) {
  // The first submission falls within the first hour or so of the profile's Monday.
  return static_cast<double>(
      std::ranges::count_if(trace.jobs, [&](const Job& job) { return at_hour(in_seconds(job.submit) / 3600); }));
}

}  // namespace

TEST_CASE("Kestrel's synthetic whole-node jobs have the public trace's statistics") {
  const Trace trace = generated("kestrel", 460'000);
  double jobs = 0;
  double single = 0;
  double node_hours = 0;
  double log_seconds = 0;
  for (const Job& job : trace.jobs) {
    const uint32_t nodes = trace.ask_of(job).nodes;
    if (nodes == 0) continue;
    ++jobs;
    node_hours += nodes * in_hours(job.runtime);
    single += nodes == 1 ? 1 : 0;
    log_seconds += nodes == 1 ? std::log(in_seconds(job.runtime)) : 0;
  }
  // NREL's trace, 1 to 15 September 2024: 150,974 jobs and 676,681 node-hours.
  CHECK(jobs / (in_seconds(trace.jobs.back().submit) / 86400) == Approx(150974.0 / 15).epsilon(0.1));
  CHECK(single / jobs == Approx(0.96).margin(0.01));
  CHECK(node_hours / jobs == Approx(676681.0 / 150974).epsilon(0.15));
  CHECK(std::exp(log_seconds / single) == Approx(530).epsilon(0.15));
  // Its Tuesdays have six times the submissions of its Sundays, and its 10:00 seven times those of its 04:00.
  const auto on_day = [&](int day) { return submitted(trace, [&](double hour) { return int(hour / 24) % 7 == day; }); };
  const auto in_hour = [&](int wanted) {
    return submitted(trace, [&](double hour) { return int(hour) % 24 == wanted; });
  };
  CHECK(on_day(1) > 4 * on_day(6));
  CHECK(in_hour(10) > 4 * in_hour(4));
}

TEST_CASE("NCSA AC's submissions burst before a deadline") {
  const Trace trace = generated("ncsa-ac", 60'000);
  const auto on_day = [&](int day) {
    return submitted(trace, [&](double hour) { return int(hour / 24) % 14 == day; });
  };
  // Two Sundays. Over the last day the rate climbs from 4.5 to 8 times its usual.
  CHECK(on_day(13) / on_day(6) == Approx(6.25).epsilon(0.2));
}

TEST_CASE("users overestimate their limits and repeat their jobs") {
  const Trace trace = generated("workstation", 4000);
  std::vector<double> margins;
  double like_the_last = 0;
  std::map<NameId, double> last_runtime;
  for (const Job& job : trace.jobs) {
    margins.push_back(in_seconds(job.limit) / in_seconds(job.runtime));
    like_the_last += std::abs(std::log(in_seconds(job.runtime) / last_runtime[job.name])) < 0.4 ? 1 : 0;
    last_runtime[job.name] = in_seconds(job.runtime);
  }
  std::ranges::sort(margins);
  CHECK(margins.front() >= 1);
  CHECK(margins[margins.size() / 2] > 2);
  // 70% are repeats, and about a tenth of the rest fall that close by chance.
  CHECK(like_the_last / 4000 == Approx(0.73).margin(0.05));
}

TEST_CASE("every synthetic job fits its own platform") {
  for (const EmbeddedFile& profile : built_in_profiles()) {
    const Prepared prepared = prepare(
        load_scenario({.platform = std::string(profile.name), .settings = {"workload.jobs=30000"}}), Purpose::kReplay);
    INFO(profile.name);
    CHECK(prepared.trace.is_synthetic);
    CHECK(prepared.trace.jobs.size() == 30000);
    CHECK(prepared.projected.rejected.total() == 0);
  }
}

TEST_CASE("a generated file reads back as the generated trace, and differs by seed") {
  const std::string path = scratch_path("jobs.csv");
  OutputFile file(path);
  generate_csv(profile_of("ncsa-ac"), FieldPath(), 2000, 7, file);
  file.commit();
  const Trace read = read_trace(path);
  CHECK(read.is_synthetic);
  CHECK(std::ranges::equal(read.jobs, generated("ncsa-ac", 2000, 7).jobs, {}, &Job::runtime, &Job::runtime));
  CHECK_FALSE(std::ranges::equal(read.jobs, generated("ncsa-ac", 2000, 8).jobs, {}, &Job::runtime, &Job::runtime));
}
