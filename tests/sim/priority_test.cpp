#include <fmt/core.h>

#include <filesystem>
#include <sstream>

#include "base/text.h"
#include "base/timestamp.h"
#include "sim/projection/recorded_nodes.h"
#include "sim/scheduling/multifactor.h"
#include "tests/support/slurm_site.h"
#include "workloads/calendar.h"

using namespace tercel;
using namespace tercel::test;
using Starts = std::vector<double>;

namespace {

std::vector<std::vector<std::string>> table_in(const std::string& path) {
  std::vector<std::vector<std::string>> rows;
  std::istringstream lines(text_of(path));
  for (std::string line; std::getline(lines, line);) {
    std::vector<std::string>& row = rows.emplace_back();
    const bool has_bars = line.find('|') != std::string::npos;
    for (const std::string_view field : split(line, has_bars ? '|' : ' ')) {
      if (has_bars || !field.empty()) row.emplace_back(trim(field));
    }
  }
  rows.erase(rows.begin());
  return rows;
}

/// Tells a priority what really happened up to some time, and returns the jobs that were then waiting.
std::map<std::string, OptionId> tell_history(const Prepared& recorded, Time until, Multifactor& priority) {
  const Trace& trace = recorded.trace;
  const Requests& requests = recorded.projected.jobs.requests;
  std::multimap<Time, std::pair<bool, Attempt>> events;
  std::map<std::string, OptionId> waiting;
  for (JobId id = 0; id < trace.jobs.size(); ++id) {
    const Job& job = trace.jobs[id];
    const Request& request = requests.jobs[id];
    priority.on_queued(id, request.eligible);
    if (request.eligible <= until && job.recorded_start >= until)
      waiting[std::string(trace.id_of(job))] = request.first_option;
    const Attempt attempt{
        id, request.first_option, 1, job.recorded_start, kNever, recorded_nodes(trace, job, recorded.platform)};
    events.insert({{attempt.start, {true, attempt}}, {attempt.start + job.runtime, {false, attempt}}});
  }
  for (const auto& [time, event] : events) {
    if (time <= until) {
      if (event.first) {
        priority.on_start(event.second);
      } else {
        priority.on_end(event.second, time, Ending::kFinished);
      }
    }
  }
  priority.settle(until);
  return waiting;
}

}  // namespace

TEST_CASE("fair-share factors and priorities are those of sshare and sprio") {
  // The controllers' logs tell when their minutes began: 1 and 54 s before the first submissions.
  const auto [name, offset] = GENERATE(std::pair("C-1", "1s"), std::pair("Cfair-1", "54s"));
  auto sources = recording(name);
  if (!sources) return;
  sources->settings = {std::string("platform.scheduler.slurm.timer_offset=") + offset};
  const Prepared recorded = prepare(load_scenario(*sources), Purpose::kBill);
  Associations tree = recorded.projected.jobs.requests.associations;
  int factors = 0;
  int priorities = 0;
  for (int second = 30;; second += 60) {
    const std::string stem = *public_data(fmt::format("slurm-runs/{}/snapshots/t{:04}-", name, second));
    if (!std::filesystem::exists(stem + "time.txt")) break;
    INFO(stem);
    Multifactor priority(recorded.platform, recorded.projected.jobs.requests);
    const auto waiting =
        tell_history(recorded, time_in(recorded.trace, text_of(stem + "time.txt").substr(0, 19)), priority);
    for (const auto& row : table_in(stem + "sshare.txt")) {
      if (row[1].empty()) continue;
      CHECK(priority.fair_share().factor(tree.of_job(row[1], row[0])) == Approx(parse_number(row[7])).margin(1e-6));
      ++factors;
    }
    for (const auto& row : table_in(stem + "sprio.txt")) {
      if (!waiting.contains(row[0])) continue;
      INFO("job " << row[0]);
      const Multifactor::Parts parts = priority.parts_of(waiting.at(row[0]));
      // A second of age, which is all that the times resolve, is 6.7.
      CHECK(parts.priority() == Approx(parse_number(row[3])).margin(8));
      CHECK(parts.job_size == Approx(parse_number(row[8])).margin(0.501));
      ++priorities;
    }
  }
  CHECK(factors == 15 * 7);
  CHECK(priorities >= 100);
}

TEST_CASE("past usage reverses the order of two accounts' jobs, under any scheduler") {
  const std::string scheduler = GENERATE("slurm", "easy", "conservative", "fcfs");
  const SlurmSite site{plain_conf(1, "", "PriorityWeightFairshare=1000"),
                       "",
                       "",
                       {"platform.scheduler.kind=" + scheduler, "platform.scheduler.order=PRIORITY"}};
  const auto after_use_by = [&](const std::string& account) {
    return site.starts("submit,runtime,nodes,account\n0,1000,1," + account + "\n1,10,1,a\n2,10,1,b\n");
  };
  CHECK(after_use_by("b") == Starts{0, 1000, 1010});
  CHECK(after_use_by("a") == Starts{0, 1010, 1000});
}

TEST_CASE("usage halves in a half-life, so that recent use outweighs more of old") {
  Associations tree;
  const AssociationId early = tree.of_job("ann", "a");
  const AssociationId late = tree.of_job("bo", "b");
  const auto is_early_ahead = [&](double late_rate) {
    FairShare share(tree, {.half_life = 10h, .period = 1min}, 0s, 0s);
    share.start(early, 100, Time());
    share.stop(early, 100, Time(), Time(1h));
    share.start(late, late_rate, Time(20h));
    share.stop(late, late_rate, Time(20h), Time(21h));
    share.advance(Time(30h));
    return share.factor(early) > share.factor(late);
  };
  CHECK(is_early_ahead(25.2));
  CHECK_FALSE(is_early_ahead(24.8));
}

TEST_CASE("Fair Tree shares a number among ties, and pools the users of tied accounts") {
  Associations tree;
  const std::vector<AssociationId> users{tree.of_job("u1", "a"), tree.of_job("u2", "a"), tree.of_job("u3", "b"),
                                         tree.of_job("u4", "b"), tree.of_job("u5", "c")};
  const std::vector<double> usage{10, 30, 20, 20, 100};
  for (size_t i = 0; i < users.size(); ++i) tree[users[i]].usage = usage[i];
  const FairShare share(tree, {.period = 5min}, 0s, 0s);
  std::vector<double> factors(users.size());
  std::ranges::transform(users, factors.begin(), [&](AssociationId user) { return share.factor(user); });
  CHECK(factors == std::vector{1.0, 0.4, 0.8, 0.8, 0.2});
}

TEST_CASE("priorities move only once a period") {
  // The large job leads by 125 for its size, and the small one by 200 s of age, which is 333, once that is counted.
  const auto starts_after = [](const std::string& first_runtime) {
    return SlurmSite{plain_conf(1, "", "PriorityWeightAge=1000 PriorityMaxAge=10 PriorityWeightJobSize=1000")}.starts(
        "submit,runtime,cores\n0," + first_runtime + ",4\n1,10,3\n201,10,4\n");
  };
  CHECK(starts_after("299") == Starts{0, 309, 299});
  CHECK(starts_after("301") == Starts{0, 301, 311});
}
