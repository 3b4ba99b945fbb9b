#include <nlohmann/json.hpp>
#include <set>

#include "tests/support/folder.h"
#include "tools/report/finding_sentences.h"
#include "tools/report/finding_words.h"

using namespace tercel;
using namespace tercel::test;

namespace {

const std::string kTinyStudies = R"sh(
  tercel generate kestrel --jobs 20 -o few.csv
  site='scenario { platform { base: "kestrel" } workload { trace: "few.csv" } } replicates: 2'
  echo "$site" 'variants { name: "fcfs" set: "platform.scheduler.kind=FCFS" }' > sweep.textproto
  echo "$site" 'price { }' > price.textproto
  echo "$site" 'purchase { offers { name: "x" nodes { like: "cpu" count: 1 } } }' > procure.textproto
)sh";

}  // namespace

TEST_CASE("every finding has a key of its own, and a sentence that its figures and names fill") {
  std::set<std::string_view> keys;
  for (uint16_t number = 0; number < 1000; ++number) {
    const Finding finding{static_cast<Finding::Code>(number), Severity::kNote, {1, 1, 1, 1}, {"a", "b", "c"}};
    if (key_of(finding) == "unknown") continue;
    CHECK(keys.insert(key_of(finding)).second);
    CHECK(text_of(finding).find_first_of("{}|") == std::string::npos);
  }
  CHECK(keys.contains("stray_jobs"));
  CHECK(text_of({Finding::Code::kJobsRejected, Severity::kNote, {2}, {"{0} is\nodd", "7"}}) ==
        "2 jobs rejected: {0} is?odd [job 7]");
}

TEST_CASE_METHOD(Folder,
                 "a stop takes the place of each study's recommendation, and only --strict changes the status") {
  const auto [command, recommendation] = GENERATE(std::pair<std::string, std::string>("sweep", "/least/0/variant"),
                                                  std::pair<std::string, std::string>("price", "/recommended"),
                                                  std::pair<std::string, std::string>("procure", "/best"));
  const std::string study = fmt::format("tercel {0} {0}.textproto --out out", command);
  succeeds(kTinyStudies + study + " > screen");
  CHECK(read("screen").starts_with("This study cannot say"));
  const auto summary = nlohmann::json::parse(read("out/summary.json"));
  CHECK(summary.at(nlohmann::json::json_pointer(recommendation)).is_null());
  CHECK(summary.at("findings").at(0).at("severity") == "stop");
  CHECK(summary.at("findings").dump().find("too_few_jobs") != std::string::npos);
  CHECK(run(study + " --strict").status == 3);
}

TEST_CASE_METHOD(Folder, "a strict run passes with only notes, and fails with a warning") {
  const std::string replay = "tercel run --trace t.csv --strict --platform ";
  succeeds("printf 'submit,runtime,cores\\n0,10,4\\n' > t.csv; " + replay + "pool:4");
  const Finished done = run(replay + "pool:2 --out out");
  CHECK(done.status == 3);
  CHECK_THAT(done.out, Contains("Warning: 100% of the work did not run"));
  CHECK_THAT(read("out/summary.json"), Contains("\"work_not_run\""));
}

TEST_CASE_METHOD(Folder, "each command's JSON has findings") {
  const std::string command =
      GENERATE("inspect jobs.csv", "import jobs.csv -o a.tercel", "bill jobs.csv --platform pool:4",
               "generate kestrel --jobs 5 -o g.csv", "list", "predict stream --size 1e8 --device l40s");
  CHECK(nlohmann::json::parse(run("tercel " + command + " --json").out).at("findings").is_array());
}

TEST_CASE_METHOD(Folder, "an imported trace keeps its findings") {
  succeeds(R"((echo submit,runtime,time_limit,cores; for i in $(seq 200); do echo $i,7200,120,1; done) > t.csv
    tercel import t.csv -o t.tercel; tercel inspect t.tercel --json > again.json)");
  CHECK_THAT(read("again.json"), Contains("limits_not_in_seconds"));
}
