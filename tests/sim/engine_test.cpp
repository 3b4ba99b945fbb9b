#include "sim/engine/replay.h"
#include "sim/scheduling/easy/easy.h"
#include "tests/support/support.h"

using namespace tercel;
using namespace tercel::test;
using Starts = std::vector<double>;

namespace {

/// Three jobs that each need the one processor, for 30, 20 and 10 s, submitted at 0, 1 and 2.
struct ThreeJobs {
  Prepared prepared = prepared_of("pool:1", "submit,runtime,time_limit,cores\n0,30,30,1\n1,20,20,1\n2,10,10,1\n");
  SubmissionOrder order;
  FirstFit first_fit;
  std::unique_ptr<Scheduler> fcfs = make_fcfs(order, first_fit);
  Outcome outcome;

  Books books(const Policies& policies) {
    Bookkeeper bookkeeper(prepared.platform, prepared.projected.jobs);
    outcome = replay(prepared.platform, prepared.projected.jobs, policies, bookkeeper);
    return std::move(bookkeeper).close();
  }
};

struct Scripted : Scheduler {
  explicit Scripted(std::function<void(double, Decisions&)> given) : script(std::move(given)) {}
  void on_queued(const Cluster& /*cluster*/, JobId /*job*/) override {}
  void on_withdrawn(const Cluster& /*cluster*/, JobId /*job*/) override {}
  void on_released(const Cluster& /*cluster*/, const Attempt& /*attempt*/) override {}
  void decide(const Cluster& cluster, Decisions& decisions) override { script(in_seconds(cluster.now), decisions); }
  std::function<void(double, Decisions&)> script;
};

const std::vector<NodeId> kTheNode{0};

}  // namespace

TEST_CASE_METHOD(ThreeJobs, "a priority reorders the queue under a scheduler that knows nothing of it") {
  struct ShortestFirst : Priority {
    [[nodiscard]] int64_t rank(const Requests& requests, OptionId option) const override {
      return requests.options[option].estimate.count();
    }
  } shortest_first;
  CHECK(starts_of(books({*make_easy(shortest_first, first_fit)})) == Starts{0, 40, 30});
}

TEST_CASE_METHOD(ThreeJobs, "a gate that never opens strands one job, and the replay ends") {
  struct NotTheSecond : Gate {
    [[nodiscard]] std::optional<std::string_view> objection(OptionId option) const override {
      return option == 1 ? std::optional("a hold") : std::nullopt;
    }
    [[nodiscard]] uint64_t group_of(OptionId option) const override { return option; }
  } gate;
  CHECK(starts_of(books({*fcfs, {&gate}})) == Starts{0, -1, 30});
  CHECK(outcome.stranded == std::map<JobId, std::string>{{1, "a hold"}});
}

TEST_CASE_METHOD(ThreeJobs, "a replay may open with a job running, and arrivals may follow completions") {
  struct ThinkFiveSeconds : Arrivals {
    [[nodiscard]] Time next_time() const override { return due; }
    JobId take_next() override { return due = kNever, next++; }
    void on_end(const Attempt& /*attempt*/, Time now, Ending /*ending*/) override {
      due = next < 3 ? now + 5s : kNever;
    }
    Time due = kNever;
    JobId next = 1;
  } arrivals;
  prepared.projected.jobs.opening.running = {{0, Time(-12s), kTheNode}};
  CHECK(starts_of(books({*fcfs, {}, &arrivals})) == Starts{-12, 23, 48});
}

TEST_CASE_METHOD(ThreeJobs, "a pacer moves a job's end") {
  struct HalfSpeed : Pacer {
    std::vector<Move> on_start(const Attempt& attempt, Time end) override {
      return {{attempt.job, end + (end - attempt.start)}};
    }
    std::vector<Move> on_end(const Attempt& /*attempt*/, Time /*now*/) override { return {}; }
  } pacer;
  CHECK(starts_of(books({*fcfs, {}, nullptr, &pacer})) == Starts{0, 60, 100});
}

TEST_CASE_METHOD(ThreeJobs, "a preempted job pays for what it used, and begins afresh") {
  bool has_preempted = false;
  Scripted scheduler([&](double now, Decisions& decisions) {
    if (now == 0) decisions.start(0, kTheNode), decisions.wake_at(Time(9s));
    if (now == 9 && !std::exchange(has_preempted, true)) decisions.preempt(0, {}), decisions.start(2, kTheNode);
    if (now == 19) decisions.start(0, kTheNode);
    if (now == 49) decisions.start(1, kTheNode);
  });
  const Books result = books({scheduler});
  CHECK(starts_of(result) == Starts{0, 19, 49, 9});
  CHECK(result.entries[0].fate == Entry::Fate::kPreempted);
  CHECK(result.entries[0].charge == Approx(9.0 / 3600));
  CHECK(result.entries[1].attempt == 2);
  CHECK(result.entries[1].queued == 10s);
}

TEST_CASE_METHOD(ThreeJobs, "the engine refuses an illegal decision") {
  const auto refuses = [&](const std::function<void(double, Decisions&)>& script, const std::string& cause) {
    Scripted scheduler(script);
    CHECK_THROWS_WITH(books({scheduler}), Contains(cause));
  };
  refuses([](double, Decisions& decisions) { decisions.start(2, kTheNode); }, "not waiting");
  refuses([](double, Decisions& decisions) { decisions.start(0, {}); }, "wrong number of nodes");
  refuses([](double now, Decisions& decisions) { decisions.start(static_cast<OptionId>(now), kTheNode); },
          "cannot hold it");
  refuses([](double, Decisions& decisions) { decisions.preempt(0, {}); }, "not running");
  refuses([](double, Decisions& decisions) { decisions.wake_at(Time()); }, "has passed");
}
