#include <fmt/core.h>

#include <list>
#include <random>
#include <set>

#include "sim/scheduling/conservative/gap_lists.h"
#include "sim/scheduling/conservative/timeline.h"
#include "sim/scheduling/policies.h"
#include "sim/scheduling/regions.h"
#include "sim/scheduling/slurm/lanes.h"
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
std::string busy_trace(Dice& dice, int jobs) {
  const std::array partitions{"all", "all", "some", "apart", "apart"};
  std::string text = "submit,runtime,time_limit,partition,nodes,cores,user\n";
  for (int i = 0, now = 0; i < jobs; ++i) {
    now += dice.below(3);
    const int limit = 2 << dice.below(5);
    const int runtime = dice.below(limit + 2);
    const int nodes = 1 + dice.below(2) * dice.below(3);
    const int cores = nodes * (1 + dice.below(4));
    const char* partition = partitions[dice.below(partitions.size())];
    text += fmt::format("{},{},{},{},{},{},u{}\n", now, runtime, limit, partition, nodes, cores, dice.below(4));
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

  explicit Table(const Bench& bench) : bench_(bench), held_(bench.cluster.nodes.size(), std::vector<int>(kLength)) {
    for (const Attempt& attempt : bench.running) {
      const auto left = static_cast<int>((attempt.expected_end - bench.cluster.now).count());
      reserve(bench.requests.shape_of(attempt.option), attempt.nodes, 0, std::max(left, 1));
    }
  }

  void reserve(const Shape& shape, const std::vector<NodeId>& nodes, int from, int length) {
    for (const NodeId node : nodes) {
      for (int time = from; time < from + length; ++time) held_[node].at(time) += cores_of(shape, node);
    }
  }
  /// kLength if it never ends.
  [[nodiscard]] int room(const Shape& shape, NodeId node, int from) const {
    if (!shape.eligible.contains(node)) return 0;
    const int most = bench_.prepared.platform.type_of(node).capacity[kCores] - cores_of(shape, node);
    for (int time = from; time < kLength; ++time) {
      if (held_[node][time] > most) return time - from;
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
  [[nodiscard]] int cores_of(const Shape& shape, NodeId node) const {
    return bench_.cluster.nodes.held(shape, node)[kCores];
  }

  const Bench& bench_;
  std::vector<std::vector<int>> held_;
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
        outlook.note_extension(*attempt);
      } else if (fate < 3) {
        outlook.note_release(*attempt);
        bench.release(attempt);
      }
    }
  }
}

/// Each user's jobs rank in order of submission, after a head start that changes.
struct HeadStarts : Priority {
  [[nodiscard]] int64_t rank(const Requests& requests, OptionId option) const override {
    return requests.request_of(option).submit.time_since_epoch().count() - by_user[group_of(requests, option)];
  }
  [[nodiscard]] uint64_t group_of(const Requests& requests, OptionId option) const override {
    return requests.request_of(option).user % by_user.size();
  }
  std::array<int64_t, 4> by_user{};
};

struct OneShapeHeld : Gate {
  explicit OneShapeHeld(const Requests& given) : requests(given) {}
  [[nodiscard]] std::optional<std::string_view> objection(OptionId option) const override {
    return requests.options[option].shape == held ? std::optional("held") : std::nullopt;
  }
  [[nodiscard]] uint64_t group_of(OptionId /*option*/) const override { return 0; }
  const Requests& requests;
  ShapeId held = UINT32_MAX;
};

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

TEST_CASE("what regions remember of free nodes is what the pool says") {
  Dice dice(1);
  Bench bench(dice, "SHARED");
  const NodePool& pool = bench.cluster.nodes;
  Regions regions(bench.requests.shapes);
  CHECK(regions.size() == 2);
  for (int i = 0; i < 3000; ++i) {
    const OptionId option = dice.below(bench.requests.options.size());
    const ShapeId id = bench.requests.options[option].shape;
    const Shape& shape = bench.requests.shapes[id];
    NodeSet holders;
    pool.find_holders(shape, holders);
    std::vector<NodeId> nodes = members_of(holders);
    REQUIRE(regions.fits(pool, id) == pool.fits(shape));
    REQUIRE(members_of(regions.holders(pool, id)) == nodes);
    const int event = dice.below(10);
    if (event < 2 && pool.fits(shape)) {
      nodes.resize(shape.nodes);
      bench.start(option, nodes, 1s);
      regions.note_start(id);
    } else if (event == 2 && !bench.running.empty()) {
      regions.note_release(bench.requests.options[bench.running.front().option].shape);
      bench.release(bench.running.begin());
    }
  }
}

TEST_CASE("a walk over lanes is the sorted queue, less what is held or skipped") {
  // The longer queue outgrows the front that lanes keep.
  const int jobs = GENERATE(60, 1300);
  Dice dice(jobs);
  Bench bench(dice, "SHARED", jobs);
  const Requests& requests = bench.requests;
  OneShapeHeld gate(requests);
  const std::array<Gate*, 1> gates{&gate};
  bench.cluster.gates = gates;
  HeadStarts priority;
  Lanes lanes(requests, priority);
  std::set<OptionId> waiting;
  const auto lane_of = [&](OptionId option) {
    return std::pair(requests.options[option].shape, priority.group_of(requests, option));
  };
  for (int walk = 0; walk < 40'000 / jobs; ++walk) {
    if (dice.below(8) == 0) {
      priority.by_user[dice.below(4)] = dice.below(50'000);
      lanes.note_new_ranks();
    }
    for (int left = walk == 0 ? 2 * jobs : dice.below(jobs / 10); left > 0; --left) {
      const OptionId option = dice.below(requests.options.size());
      if (waiting.insert(option).second) lanes.add(bench.cluster, requests.options[option].job);
    }
    gate.held = dice.below(4 * requests.shapes.size());
    std::set<std::tuple<int64_t, Time, OptionId>> sorted;
    for (const OptionId option : waiting)
      sorted.emplace(priority.rank(requests, option), requests.request_of(option).submit, option);

    std::set<std::pair<ShapeId, uint64_t>> skipped;
    int depth = dice.below(2 * sorted.size() + 1);
    lanes.begin_walk();
    for (const auto& [rank, submit, option] : sorted) {
      if (gate.objection(option) || skipped.contains(lane_of(option))) continue;
      if (--depth < 0) break;
      const Waiting* next = lanes.next(bench.cluster);
      REQUIRE((next != nullptr && next->option == option && next->length == requests.options[option].estimate));
      if (dice.below(30) == 0) {
        lanes.remove(requests.options[option].job);
        waiting.erase(option);
      } else if (dice.below(jobs) == 0) {
        lanes.skip_lane();
        skipped.insert(lane_of(option));
      }
    }
    if (depth >= 0) REQUIRE(lanes.next(bench.cluster) == nullptr);
  }
}

TEST_CASE("on a deep queue, what conservative backfilling leaves unplanned changes no start or node") {
  const unsigned seed = GENERATE(range(0U, 12U));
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
