#include <fmt/core.h>

#include <list>
#include <random>
#include <set>

#include "sim/scheduling/conservative/gap_lists.h"
#include "sim/scheduling/conservative/timeline.h"
#include "sim/scheduling/policies.h"
#include "sim/scheduling/queue.h"
#include "tests/sim/plain_scheduler.h"
#include "tests/sim/plain_slurm.h"
#include "tests/support/support.h"

namespace tercel::test::planning {
namespace {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  int below(size_t count) { return static_cast<int>(engine_() % count); }

 private:
  std::mt19937 engine_;
};

/// Two partitions that overlap, and one apart from them whose nodes are shared.
std::string site(const std::string& sharing) {
  return fmt::format(R"(
    node_types {{ name: "c" count: 6 cpu: "epyc-9454" cores: 4 memory: "16G" }}
    node_types {{ name: "s" count: 3 like: "c" }}
    partitions {{ name: "all" nodes {{ type: "c" }} sharing: WHOLE_NODES }}
    partitions {{ name: "some" nodes {{ type: "c" first: 2 count: 3 }} sharing: {} }}
    partitions {{ name: "apart" nodes {{ type: "s" }} sharing: SHARED }})",
                     sharing);
}

/// More than the site can keep up with. Limits vary widely, and some jobs overrun theirs.
std::string busy_trace(Dice& dice, int jobs, int scale = 1) {
  const std::array partitions{"all", "all", "some", "apart", "apart"};
  std::string text = "submit,runtime,time_limit,partition,nodes,cores,user,memory\n";
  for (int i = 0, now = 0; i < jobs; ++i) {
    now += dice.below(3);
    const int limit = 2 << dice.below(5);
    const int runtime = dice.below(limit + 2);
    const int nodes = 1 + dice.below(2) * dice.below(3);
    const int cores = nodes * (1 + dice.below(4));
    const char* partition = partitions[dice.below(partitions.size())];
    const int user = dice.below(4);
    text += fmt::format("{},{},{},{},{},{},u{},{}M\n", scale * now, scale * runtime, scale * limit, partition, nodes,
                        cores, user, 1 + dice.below(12'000));
  }
  return text;
}

std::vector<NodeId> members_of(const NodeSet& nodes) {
  std::vector<NodeId> members;
  nodes.for_each([&](NodeId node) { members.push_back(node); });
  return members;
}

/// A cluster on which a test starts and ends jobs itself, a few milliseconds apart.
struct Bench {
  Bench(Dice& dice, const std::string& sharing, int jobs = 40)
      : prepared(prepared_of(site(sharing), busy_trace(dice, jobs))),
        requests(prepared.projected.jobs.requests),
        cluster{prepared.platform,
                requests,
                {},
                NodePool(prepared.platform),
                Availability(prepared.platform, requests, 0)} {}

  Attempt& start(OptionId option, const std::vector<NodeId>& nodes, Duration length) {
    const Shape& shape = requests.shape_of(option);
    for (const NodeId node : nodes) cluster.nodes.take(shape, node, cluster.nodes.held(shape, node));
    return running.emplace_back(Attempt{.option = option, .expected_end = cluster.now + length, .nodes = nodes});
  }
  void release(std::list<Attempt>::iterator attempt) {
    const Shape& shape = requests.shape_of(attempt->option);
    for (const NodeId node : attempt->nodes) cluster.nodes.release(shape, node, cluster.nodes.held(shape, node));
    running.erase(attempt);
  }

  Prepared prepared;
  const Requests& requests;
  Cluster cluster;
  std::list<Attempt> running;
};

/// An outlook as a table of what is held on each node in each millisecond from now.
class Table {
 public:
  static constexpr int kLength = 200;

  explicit Table(const Bench& bench)
      : bench_(bench), held_(bench.cluster.nodes.size(), std::vector<Resources>(kLength)) {
    for (const Attempt& attempt : bench.running) {
      const auto left = static_cast<int>((attempt.expected_end - bench.cluster.now).count());
      reserve(bench.requests.shape_of(attempt.option), attempt.nodes, 0, std::max(left, 1));
    }
  }

  void reserve(const Shape& shape, const std::vector<NodeId>& nodes, int from, int length) {
    for (const NodeId node : nodes) {
      for (int time = from; time < from + length; ++time)
        held_[node].at(time) += bench_.cluster.nodes.held(shape, node);
    }
  }
  /// kLength if it never ends.
  [[nodiscard]] int room(const Shape& shape, NodeId node, int from) const {
    if (!shape.eligible.contains(node)) return 0;
    const Resources most = bench_.prepared.platform.type_of(node).capacity - bench_.cluster.nodes.held(shape, node);
    for (int time = from; time < kLength; ++time) {
      if (!most.covers(held_[node][time])) return time - from;
    }
    return kLength;
  }
  [[nodiscard]] std::vector<NodeId> holders(const Shape& shape, int from, int length) const {
    std::vector<NodeId> nodes;
    for (NodeId node = 0; node < held_.size(); ++node) {
      if (room(shape, node, from) >= length) nodes.push_back(node);
    }
    return nodes;
  }

 private:
  const Bench& bench_;
  std::vector<std::vector<Resources>> held_;
};

int in_table(Duration length) { return static_cast<int>(std::min<int64_t>(length.count(), Table::kLength)); }

void check_room(Dice& dice, const Cluster& cluster, Outlook& outlook, const Table& table, const Shape& shape) {
  const int length = 1 + dice.below(12);
  NodeSet nodes;
  outlook.find_holders_now(shape, Duration(length), nodes);
  REQUIRE(members_of(nodes) == table.holders(shape, 0, length));

  std::vector<int> rooms;
  for (NodeId node = 0; node < cluster.nodes.size(); ++node) rooms.push_back(table.room(shape, node, 0));
  std::ranges::sort(rooms, std::greater());
  REQUIRE(in_table(outlook.longest_fit_now(shape)) == rooms[shape.nodes - 1]);
  if (dice.below(2) == 0) return;

  const int from = dice.below(6);
  const int before = dice.below(12);
  nodes.clear();
  int longest = 0;
  for (int i = 0; i < 2; ++i) {
    const NodeId node = dice.below(cluster.nodes.size());
    nodes.set(node);
    for (int time = from; time < before; ++time) longest = std::max(longest, table.room(shape, node, time));
  }
  REQUIRE(in_table(outlook.longest_room(shape, nodes, cluster.now + Duration(from), cluster.now + Duration(before))) ==
          longest);
}

/// Plans some jobs, and starts those that are planned for now.
void check_pass(Dice& dice, Bench& bench, Outlook& outlook, const std::vector<bool>& is_served) {
  outlook.reset(bench.cluster);
  Table table(bench);
  for (int left = dice.below(12); left > 0; --left) {
    const OptionId option = dice.below(bench.requests.options.size());
    if (!is_served[bench.requests.options[option].shape]) continue;
    const Shape& shape = bench.requests.shape_of(option);
    check_room(dice, bench.cluster, outlook, table, shape);
    const int length = 1 + dice.below(12);
    int start = 0;
    while (std::ssize(table.holders(shape, start, length)) < shape.nodes) ++start;
    std::vector<NodeId> nodes = table.holders(shape, start, length);
    nodes.resize(shape.nodes);
    table.reserve(shape, nodes, start, length);
    if (start == 0) {
      outlook.reserve_to_start(shape, nodes, Duration(length));
      outlook.note_start(bench.cluster, bench.start(option, nodes, Duration(length)));
      continue;
    }
    Outlook::Slot slot = outlook.earliest_fit(shape, Duration(length));
    std::ranges::sort(slot.nodes);
    REQUIRE((slot.start - bench.cluster.now).count() == start);
    REQUIRE(slot.nodes == nodes);
    outlook.reserve(shape, nodes, slot.start, Duration(length));
  }
}

void check_passes(Dice& dice, Bench& bench, Outlook& outlook, const std::vector<bool>& is_served) {
  for (int pass = 0; pass < 100; ++pass) {
    check_pass(dice, bench, outlook, is_served);
    bench.cluster.now += Duration(dice.below(4));
    for (auto next = bench.running.begin(); next != bench.running.end();) {
      const auto attempt = next++;
      const int fate = dice.below(8);
      if (fate == 0) {
        attempt->expected_end += Duration(2);
        outlook.note_extension(bench.cluster, *attempt);
      } else if (fate < 3) {
        outlook.note_release(*attempt);
        bench.release(attempt);
      }
    }
  }
}

/// Each user's jobs rank in order of submission, after a head start that changes.
struct HeadStarts : Priority {
  Time settle(Time now) override { return now + 1s; }
  [[nodiscard]] int64_t rank(const Requests& requests, OptionId option) const override {
    return requests.request_of(option).submit.time_since_epoch().count() - by_user[group_of(requests, option)];
  }
  [[nodiscard]] uint64_t group_of(const Requests& requests, OptionId option) const override {
    return requests.request_of(option).user % by_user.size();
  }
  std::array<int64_t, 4> by_user{};
};

struct OneUserHeld : Gate {
  explicit OneUserHeld(const Requests& given) : requests(given) {}
  [[nodiscard]] std::optional<std::string_view> objection(OptionId option) const override {
    return group_of(option) == held ? std::optional("held") : std::nullopt;
  }
  [[nodiscard]] uint64_t group_of(OptionId option) const override { return requests.request_of(option).user % 4; }
  [[nodiscard]] bool goes_by_shape(OptionId /*option*/) const override { return false; }
  const Requests& requests;
  uint64_t held = 4;
};

/// A queue beside a plain set of its options, whose ranks and gate change at random.
struct TwoQueues {
  TwoQueues(Dice& given, int jobs) : dice(given), bench(dice, "SHARED", jobs) { bench.cluster.gates = gates; }

  /// Returns the options that no gate holds, in order.
  std::vector<OptionId> shake(int arrivals) {
    if (dice.below(8) == 0) {
      priority.by_user[dice.below(4)] = dice.below(50'000);
      bench.cluster.now += 1s;
    }
    for (; arrivals > 0; --arrivals) {
      const OptionId option = dice.below(requests.options.size());
      if (waiting.insert(option).second) queue.add(bench.cluster, requests.options[option].job);
    }
    gate.held = dice.below(12);
    ++bench.cluster.gate_openings;
    queue.settle(bench.cluster.now);
    queue.reopen(bench.cluster);
    std::vector<OptionId> sorted;
    std::ranges::remove_copy_if(waiting, std::back_inserter(sorted),
                                [&](OptionId one) { return gate.objection(one).has_value(); });
    std::ranges::stable_sort(sorted, {}, [&](OptionId one) { return priority.rank(requests, one); });
    return sorted;
  }
  void remove(OptionId option) {
    queue.remove(bench.cluster, requests.options[option].job);
    waiting.erase(option);
  }

  Dice& dice;
  Bench bench;
  const Requests& requests = bench.requests;
  OneUserHeld gate{requests};
  std::array<Gate*, 1> gates{&gate};
  HeadStarts priority;
  Queue queue{priority};
  std::set<OptionId> waiting;
};

/// When Slurm's own loop over the running jobs' ends finds room for the shape on `allowed`.
Time plain_forecast(const Bench& bench, const Shape& shape, const NodeSet& allowed) {
  std::vector<const Attempt*> jobs;
  for (const Attempt& attempt : bench.running) jobs.push_back(&attempt);
  std::ranges::stable_sort(jobs, {}, &Attempt::expected_end);
  NodePool pool = bench.cluster.nodes;
  const auto fits = [&] {
    return std::ranges::count_if(members_of(allowed), [&](NodeId node) { return pool.can_hold(shape, node); }) >=
           shape.nodes;
  };
  Time last = bench.cluster.now;
  std::optional<Time> base;
  Duration window = 30s;
  for (size_t i = 0, tried_at = 0; i < jobs.size() && !(i == tried_at && fits()); ++i) {
    const Shape& leaving = bench.requests.shape_of(jobs[i]->option);
    if (std::ranges::none_of(jobs[i]->nodes, [&](NodeId node) { return allowed.contains(node); })) continue;
    for (const NodeId node : jobs[i]->nodes) pool.release(leaving, node, pool.held(leaving, node));
    last = jobs[i]->expected_end;
    base = base.value_or(last + 30s - last.time_since_epoch() % 30s);
    if (i + 1 == jobs.size() || jobs[i + 1]->expected_end <= *base + window) continue;
    while (jobs[i + 1]->expected_end > *base + window) window *= 2;
    tried_at = i + 1;
  }
  return fits() ? last : kNever;
}

struct Starts : Observer {
  void on_start(const Attempt& attempt) override { all[attempt.job] = {attempt.start, attempt.nodes}; }
  std::map<JobId, std::pair<Time, std::vector<NodeId>>> all;
};

bool replays_alike(const Prepared& prepared, Scheduler& plain, Observer* follower = nullptr) {
  const Jobs& jobs = prepared.projected.jobs;
  Starts fast;
  replay(prepared.platform, jobs, SitePolicies(prepared.platform, jobs.requests).borrow(), fast);
  Starts slow;
  const SitePolicies policies(prepared.platform, jobs.requests);
  replay(prepared.platform, jobs, {.scheduler = plain, .gates = policies.borrow().gates, .follower = follower}, slow);
  return fast.all == slow.all;
}

}  // namespace

TEST_CASE("a timeline answers as a table of every millisecond does") {
  Dice dice(GENERATE(range(0U, 5U)));
  Bench bench(dice, "SHARED");
  Timeline timeline;
  check_passes(dice, bench, timeline, std::vector(bench.requests.shapes.size(), true));
}

TEST_CASE("lists of gaps answer as a table of every millisecond does") {
  Dice dice(GENERATE(range(0U, 10U)));
  Bench bench(dice, "WHOLE_NODES");
  std::vector<bool> is_whole;
  for (const Shape& shape : bench.requests.shapes) is_whole.push_back(shape.whole_nodes);
  GapLists lists(bench.cluster, is_whole);
  check_passes(dice, bench, lists, is_whole);
}

TEST_CASE("the index of free nodes, and Slurm's forecast, answer as a look at every node and job does") {
  Dice dice(GENERATE(range(0U, 5U)));
  Bench bench(dice, "SHARED", 200);
  const NodePool& pool = bench.cluster.nodes;
  const Consecutive choice(bench.prepared.platform);
  const Preemption preemption(bench.prepared.platform, bench.requests, choice);
  Forecast forecast(bench.prepared.platform, choice, preemption);
  for (int i = 0; i < 2000; ++i) {
    const OptionId option = dice.below(bench.requests.options.size());
    const Shape& shape = bench.requests.shape_of(option);
    std::vector<NodeId> nodes = members_of(shape.eligible);
    std::erase_if(nodes, [&](NodeId node) { return !pool.can_hold(shape, node); });
    NodeSet holders;
    pool.find_holders(shape, holders);
    REQUIRE(members_of(holders) == nodes);
    REQUIRE(pool.fits(shape) == (std::ssize(nodes) >= shape.nodes));

    NodeSet allowed = shape.eligible;
    NodeSet reserved(pool.size());
    const NodeId taken = dice.below(pool.size());
    allowed.set(taken, false);
    reserved.set(taken, true);
    if (i == 0) forecast.begin_pass();
    forecast.ask_about(bench.cluster, shape, reserved);
    REQUIRE(forecast.earliest(bench.cluster, allowed, Time(24h), 0) == plain_forecast(bench, shape, allowed));
    if (pool.fits(shape)) {
      nodes.resize(shape.nodes);
      forecast.note_start(bench.cluster, bench.start(option, nodes, 10s * (1 + dice.below(1 << dice.below(8)))));
    } else if (dice.below(3) == 0) {
      forecast.note_release(bench.running.front());
      bench.release(bench.running.begin());
      forecast.begin_pass();
    }
  }
}

TEST_CASE("a walk over the queue is its sorted options, less what is held") {
  // The longer queue outgrows the front that is kept.
  const int jobs = GENERATE(60, 2500);
  Dice dice(jobs);
  TwoQueues both(dice, jobs);
  for (int walk = 0; walk < 100'000 / jobs; ++walk) {
    const std::vector<OptionId> sorted = both.shake(walk == 0 ? 2 * jobs : dice.below(jobs / 10));
    int depth = dice.below(2 * sorted.size() / (walk % 8 < 7 ? 20 : 1) + 1);
    both.queue.begin_walk();
    for (const OptionId option : sorted) {
      if (!both.waiting.contains(option)) continue;
      if (--depth < 0) break;
      const Queue::Waiting* next = both.queue.next(both.bench.cluster);
      REQUIRE((next != nullptr && next->position.option == option &&
               next->need.length == both.requests.options[option].estimate));
      const OptionId other = dice.below(2) == 0 ? option : sorted[dice.below(sorted.size())];
      if (dice.below(15) == 0 && both.waiting.contains(other)) both.remove(other);
    }
    if (depth >= 0) REQUIRE(both.queue.next(both.bench.cluster) == nullptr);
  }
}

TEST_CASE("a search of the queue finds the first option that fits, or the shortest") {
  Dice dice(1);
  TwoQueues both(dice, 400);
  for (int search = 0; search < 1000; ++search) {
    std::vector<OptionId> sorted = both.shake(search == 0 ? 800 : dice.below(3));
    const std::array room{1 + dice.below(3), dice.below(4000), dice.below(1000), dice.below(33)};
    // Long jobs have less memory to choose from.
    const auto fits = [&](const Shape& shape, Duration length) {
      return !shape.whole_nodes && cores_of(shape) <= room[0] &&
             shape.per_node[kMemory] <= (length <= 1s * room[3] ? room[1] + room[2] : room[2]);
    };
    std::erase_if(sorted, [&](OptionId one) {
      const Shape& shape = both.requests.shape_of(one);
      return !fits(shape, both.requests.options[one].estimate);
    });
    Queue::Kinds kinds;
    REQUIRE(both.queue.begin_pass(both.bench.cluster, kinds));
    const auto first = both.queue.first(both.bench.cluster, kinds, fits);
    REQUIRE(first.has_value() == !sorted.empty());
    if (!first) continue;
    REQUIRE(first->position.option == sorted[0]);
    REQUIRE(both.queue.shortest(both.bench.cluster, kinds, fits).value_or(Queue::Waiting()).position.option ==
            std::ranges::min(sorted, {}, [&](OptionId one) { return both.requests.options[one].estimate; }));
    both.remove(sorted[0]);
  }
}

TEST_CASE("the starts that Slurm's plan leaves untried change nothing") {
  // Where nodes may close it tries every one, even if they close only long after the last job.
  Dice dice(GENERATE(range(0U, 10U)));
  const std::string trace = busy_trace(dice, 300, 100);
  const auto starts_with = [&](const std::string& more) {
    return starts_of(books_of(prepared_of(site("SHARED") + more, trace, {"platform.scheduler.kind=slurm"})));
  };
  CHECK(starts_with("") == starts_with(R"( outages { from: "900d" })"));
}

TEST_CASE("on a deep queue, what conservative backfilling leaves unplanned changes no start or node") {
  const unsigned seed = GENERATE(range(0U, 24U));
  Dice dice(seed);
  // The limit counts a user's jobs in both regions.
  const std::string limit = fmt::format(R"( limits {{ name: "few" jobs: {} }})", 2 + seed % 3 * 2);
  const Prepared prepared = prepared_of(site(seed % 4 == 0 ? "SHARED" : "WHOLE_NODES") + limit, busy_trace(dice, 70),
                                        {"platform.scheduler.kind=conservative"});
  PlainScheduler plain("conservative");
  CHECK(replays_alike(prepared, plain));
}

TEST_CASE("a start on other nodes that takes a user to a limit frees what was planned for that user") {
  // Ann's wide job keeps the idle node from Bo until her small one starts, at 10 s.
  const Prepared prepared = prepared_of(site("WHOLE_NODES") + R"( limits { name: "one" jobs: 1 })",
                                        "submit,runtime,time_limit,partition,nodes,cores,user\n"
                                        "0,100,100,all,5,20,a\n0,10,10,apart,3,12,b\n1,500,500,apart,1,1,ann\n"
                                        "2,1,1,some,3,12,c\n2,1,1,some,3,12,c\n2,1,1,some,3,12,c\n2,1,1,some,3,12,c\n"
                                        "2,50,50,all,6,24,ann\n3,200,200,all,1,4,bo\n",
                                        {"platform.scheduler.kind=conservative"});
  CHECK(starts_of(books_of(prepared)).back() == 10);
}

TEST_CASE("on a deep queue, what Slurm's backfill plans late or never changes no start or node") {
  const unsigned seed = GENERATE(range(0U, 12U));
  Dice dice(seed);
  const std::string policy = R"(
    limits { name: "few" jobs: 5 }
    scheduler { order: PRIORITY slurm { bf_interval: "2s" bf_resolution: "2s" default_queue_depth: 3 batch_sched_delay: "0s" } }
    priority { age: 100 fair_share: 300 job_size: 500 period: "20s" half_life: "1m" max_age: "1m" })";
  const Prepared prepared = prepared_of(site(seed % 2 == 0 ? "SHARED" : "WHOLE_NODES") + policy, busy_trace(dice, 100),
                                        {"platform.scheduler.kind=slurm"});
  PlainSlurm plain(prepared.platform, prepared.projected.jobs.requests);
  CHECK(replays_alike(prepared, plain, &plain.priority));
}

}  // namespace tercel::test::planning
