#include <fmt/core.h>

#include "platforms/platform.pb.h"
#include "tests/support/support.h"

using namespace tercel;
using namespace tercel::test;

namespace {

std::vector<double> starts_on_pool(int cores, const std::string& more, const std::string& jobs) {
  const std::string site = fmt::format("base: \"pool:{}\" {}", cores, more);
  return starts_of(books_of(prepared_of(site, "submit,runtime,time_limit,cores,user\n" + jobs)));
}

}  // namespace

TEST_CASE("nodes stay idle after a job for the turnaround, and for the share that cannot be used") {
  const std::string jobs = "0,80,100,1,ann\n0,80,100,1,ann\n";
  CHECK(starts_on_pool(1, R"(friction { turnaround: "7s" })", jobs) == std::vector<double>{0, 87});
  // 80 s of work is four fifths of 100 s.
  CHECK(starts_on_pool(1, "friction { usable_share: 0.8 }", jobs) == std::vector<double>{0, 100});
  const Books books =
      books_of(prepared_of(R"(base: "pool:1" friction { usable_share: 0.8 })", "submit,runtime,cores\n0,80,1\n"));
  CHECK(books.entries[0].length == 80s);
}

TEST_CASE("a job goes by the first hold that covers it, and that time counts as queued") {
  const std::string holds = R"(holds { user: "Ann" cores_up_to: 1 share: 1 lengths: "50s" }
                               holds { limit_above: "1h" share: 1 lengths: "20s" })";
  const std::string jobs = "0,5,7200,1,ann\n0,5,7200,2,ann\n0,5,3600,1,bo\n1,5,3601,1,bo\n";
  CHECK(starts_on_pool(9, holds, jobs) == std::vector<double>{50, 20, 0, 21});
  CHECK(starts_on_pool(9, holds + " friction { hold_factor: 0 }", jobs) == std::vector<double>{0, 0, 0, 1});
  const Prepared prepared = prepared_of("base: \"pool:9\" " + holds, "submit,runtime,time_limit,cores,user\n" + jobs);
  CHECK(books_of(prepared).entries[0].queued == 50s);
  CHECK(prepared.projected.jobs.delays.size() == 4);
}

TEST_CASE("a hold's share and lengths are those that it states") {
  std::string jobs;
  for (int i = 0; i < 2000; ++i) jobs += "0,1,60,1,ann\n";
  const std::vector<double> starts =
      starts_on_pool(2000, R"(holds { share: 0.8 lengths: ["10s", "30s"] } friction { hold_factor: 0.5 })", jobs);
  // 400 of each length are expected, with a deviation of 18.
  CHECK(std::ranges::count(starts, 10) == Approx(400).margin(60));
  CHECK(std::ranges::count(starts, 30) == Approx(400).margin(60));
}

TEST_CASE("a chained job waits for its user's last, if that came within the hour") {
  const std::string jobs = "0,100,9000,1,ann\n1,9000,9000,1,ann\n2,5,60,1,bo\n3,5,60,1,bo\n4000,5,60,1,ann\n";
  CHECK(starts_on_pool(9, R"(chains { user: "ann" share: 1 })", jobs) == std::vector<double>{0, 100, 2, 3, 4000});
}

TEST_CASE("a limit does not count the users that it excepts") {
  CHECK(starts_on_pool(9, R"(limits { name: "one" jobs: 1 except_users: "bo" })",
                       "0,10,60,1,ann\n0,10,60,1,ann\n0,10,60,1,bo\n0,10,60,1,bo\n") ==
        std::vector<double>{0, 10, 0, 0});
}

TEST_CASE("another fit replaces only the parts of a site that were not edited") {
  config::Platform site;
  site.mutable_friction()->set_usable_share(0.9);
  site.mutable_priority()->set_age(77);
  for (const double share : {0.9, 0.8}) {
    config::Learned::Fit& fit = *site.mutable_learned()->add_fits();
    fit.mutable_friction()->set_usable_share(share);
    fit.mutable_priority()->set_age(1);
  }
  choose_fit(site, 3);
  CHECK(site.friction().usable_share() == 0.8);
  CHECK(site.priority().age() == 77);
}

TEST_CASE("friction that makes no sense is refused") {
  CHECK_THROWS_WITH(platform_of(R"(base: "pool:1" friction { usable_share: 90 })"), Contains("from 0.1 to 1"));
  CHECK_THROWS_WITH(platform_of(R"(base: "pool:1" holds { share: 0.5 })"), Contains("needs `lengths`"));
  CHECK_THROWS_WITH(platform_of(R"(base: "pool:1" chains { share: 0.5 })"), Contains("needs a `user`"));
}
