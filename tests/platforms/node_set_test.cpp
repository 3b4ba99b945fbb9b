#include "platforms/node_set.h"

#include <rapidcheck.h>

#include <set>

#include "tests/support/support.h"

using namespace tercel;

TEST_CASE("a node set holds what a plain set would, after any operations") {
  // Past 4,096 nodes a block has several words.
  const NodeId size = GENERATE(400, 9000);
  CHECK(rc::check([&] {
    const auto below = [](NodeId end) { return *rc::gen::resize(100, rc::gen::inRange<NodeId>(0, end)); };
    std::array<NodeSet, 3> fast{NodeSet(size), NodeSet(size), NodeSet(size)};
    std::array<std::set<NodeId>, 3> plain;
    for (int step = 0; step < 40; ++step) {
      const std::array pick{below(3), below(3), below(3), below(7), below(size - 80), below(80)};
      const auto [to, a, b, operation, first, count] = pick;
      std::set<NodeId> next;
      std::set<NodeId> involved = plain[to];
      involved.insert(plain[a].begin(), plain[a].end());
      for (NodeId node = first; node < first + count; ++node) involved.insert(node);
      for (const NodeId node : involved) {
        const bool had = plain[to].contains(node);
        const bool is_in_range = node >= first && node < first + count;
        const bool is_in_a = plain[a].contains(node);
        const std::array has{had || is_in_range,
                             had || is_in_range,
                             had && !is_in_range,
                             is_in_a && plain[b].contains(node),
                             had || is_in_a,
                             had && !is_in_a,
                             false};
        if (has.at(operation)) next.insert(node);
      }
      plain[to] = next;
      if (operation <= 2) fast[to].set_range(first, count, operation < 2);
      if (operation == 3) fast[to].assign_common(fast[a], fast[b]);
      if (operation == 4) fast[to] |= fast[a];
      if (operation == 5) fast[to] -= fast[a];
      if (operation == 6) fast[to].clear();
      std::set<NodeId> members;
      fast[to].for_each([&](NodeId node) { members.insert(node); });
      RC_ASSERT(members == plain[to]);
      RC_ASSERT(fast[to].empty() == members.empty());
      const auto common =
          std::ranges::count_if(members, [&, other = a](NodeId node) { return plain[other].contains(node); });
      RC_ASSERT(fast[to].count_common(fast[a]) == common);
      RC_ASSERT(fast[to].intersects(fast[a]) == (common > 0));
      RC_ASSERT((fast[to] == fast[a]) == (plain[to] == plain[a]));
    }
  }));
}
