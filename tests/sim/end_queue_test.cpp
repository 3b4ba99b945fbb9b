#include "sim/engine/end_queue.h"

#include <rapidcheck.h>

#include <random>
#include <set>

#include "tests/support/support.h"

using namespace tercel;

TEST_CASE("ends leave their queue as they would a sorted set") {
  CHECK(rc::check([](uint32_t seed) {
    std::mt19937 random(seed);
    EndQueue queue;
    std::multiset<std::tuple<Time, uint32_t, uint32_t>> plain;
    for (int step = 0; step < 600; ++step) {
      // It grows and then drains. Ties are common, and some numbers have their top bit set.
      if (plain.empty() || random() % 3 < (step < 300 ? 2U : 1U)) {
        const auto few = [&] { return static_cast<uint32_t>(random() % 5) - 2; };
        const End end{Time(Duration(static_cast<int32_t>(few()) * (int64_t{1} << random() % 50))), few(), few()};
        queue.push(end);
        plain.emplace(end.time, end.serial, end.slot);
      } else {
        const bool are_alike = std::tuple(queue.top().time, queue.top().serial, queue.top().slot) == *plain.begin();
        RC_ASSERT(are_alike);
        queue.pop();
        plain.erase(plain.begin());
      }
      RC_ASSERT(queue.empty() == plain.empty());
    }
  }));
}
