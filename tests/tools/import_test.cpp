#include <fmt/core.h>

#include <filesystem>

#include "tests/support/inspect.h"

using namespace tercel;
using namespace tercel::test;

namespace {

const std::string kFixture = TERCEL_SOURCE "/tests/fixtures/trace-1";

std::string imported(const std::string& arguments) {
  std::string path = scratch_path("jobs.tercel");
  const Finished finished = shell("TERCEL_KEY=the-first-of-two-keys tercel import -o " + path + " " + arguments);
  INFO(finished.errors);
  REQUIRE(finished.status == 0);
  return path;
}

/// A site with an account tree and a limit that binds, as flags.
std::string site_with_names() {
  return " --platform " +
         scratch_file(
             "slurm.conf",
             "NodeName=c[1-2] CPUs=8 RealMemory=9000\nNodeName=g1 CPUs=8 RealMemory=9000 Gres=gpu:a100:1 Feature=ib\n"
             "PartitionName=cpu Nodes=c[1-2] Default=YES\nPartitionName=gpu Nodes=g1 AllowAccounts=proteins\n"
             "AccountingStorageEnforce=limits\n") +
         " --associations " +
         scratch_file("assoc.txt",
                      "Cluster|Account|User|Share|MaxWall\nc|root||1|\nc|proteins||1|\nc|proteins|zelda|1|01:00:00\n"
                      "c|fluids||1|\nc|fluids|yusuf|1|\n");
}

}  // namespace

TEST_CASE("a stored trace of version 1 opens whole") {
  const auto found = inspected(kFixture + ".tercel");
  CHECK(found["jobs_read"] == 3);
  CHECK(found["core_hours"] == 8 * 2.5 + 16);
  CHECK(found["mean_wait_s"] == (3600 + 600) / 2);
  CHECK(found == inspected(kFixture + ".txt --timezone Europe/Oslo"));
}

TEST_CASE("an imported trace gives the text's results") {
  const std::string command = GENERATE("run", "bill");
  const std::string generated = scratch_path("jobs.csv");
  REQUIRE(shell("tercel generate kestrel --jobs 20000 -o " + generated).status == 0);
  const std::string choices = scratch_file("t.csv",
                                           "job_id,submit,runtime,nodes,alternative,dependency,array_throttle,watts_"
                                           "per_node\n1_1,0,90.5,3000,,,1,300.5\n1_1,0,7,1,true,,,\n"
                                           "1_2,0,5,1,,,1,\n2,1,5,1,,afterok:1_2,,\n");
  for (const auto& [trace, site] : {std::pair(kFixture + ".txt", site_with_names()),
                                    {generated, " --platform kestrel"},
                                    {choices, " --platform kestrel"}}) {
    const auto results_of = [&, &flags = site](const std::string& path) {
      const std::string out = scratch_path("out");
      REQUIRE(shell(fmt::format("tercel {}{} --out {} --trace {}", command, flags, out, path)).status == 0);
      return text_of(out + "/jobs.csv") + text_of(out + "/summary.json");
    };
    CHECK(results_of(imported(trace)) == results_of(trace));
  }
}

TEST_CASE("a stored trace that is of a later version, cut or damaged is refused") {
  const std::string bytes = text_of(kFixture + ".tercel");
  CHECK_THROWS_WITH(trace_of("tercel-trace 2\nanything"), Contains("version 2, which needs a later Tercel"));
  for (size_t at = std::string_view("tercel-trace ").size(); at < bytes.size(); at += 7) {
    CHECK_THROWS_WITH(trace_of(bytes.substr(0, at)), Contains("cut short"));
    std::string damaged = bytes;
    damaged[at] ^= 0x40;
    CHECK_THROWS_WITH(trace_of(damaged), Contains("damaged") || Contains("cut short"));
  }
}

TEST_CASE("no name is left in an anonymised import, replay or study, and the replay is unchanged") {
  const std::string site = site_with_names();
  const std::string stored = imported(kFixture + ".txt --anonymise");
  const std::string out = scratch_path("out");
  const std::string flags = site + " --trace " + kFixture + ".txt";
  const Finished run = shell("TERCEL_KEY=the-first-of-two-keys tercel run --anonymise --out " + out + "/run" + flags);
  REQUIRE(
      shell("TERCEL_KEY=the-first-of-two-keys tercel sweep backfill-policies --set replicates=2 --anonymise --out " +
            out + "/study" + flags)
          .status == 0);
  std::string written = text_of(stored) + run.out;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(out))
    written += entry.is_regular_file() ? entry.path().filename().string() + text_of(entry.path()) : "";
  for (const char* const name : {"zelda", "yusuf", "proteins", "fluids", ",fold,", ",mesh,", "CANCELLED by"})
    CHECK(written.find(name) == std::string::npos);

  const auto summary_of = [&](const std::string& arguments) {
    auto summary = nlohmann::json::parse(
        shell("TERCEL_KEY=the-first-of-two-keys tercel run --json --set workload.excuse_jobs_that_ran=false" +
              arguments)
            .out);
    for (const char* const with_names : {"notes", "findings", "worth_tagging"}) summary.erase(with_names);
    return summary;
  };
  CHECK(summary_of(flags)["jobs_rejected"] == 1);
  CHECK(summary_of(flags + " --anonymise") == summary_of(flags));
  CHECK(summary_of(site + " --anonymise --trace " + stored) == summary_of(flags));
  CHECK_THAT(shell("tercel run" + site + " --trace " + stored).errors, Contains("add --anonymise"));
  CHECK_THAT(shell("TERCEL_KEY=the-other-of-two-keys tercel run " + out + "/run/manifest.json").errors,
             Contains("another key"));
  CHECK(inspected(stored)["top_users"][0]["name"] !=
        nlohmann::json::parse(
            shell("TERCEL_KEY=the-other-of-two-keys tercel inspect --json --anonymise " + kFixture + ".txt")
                .out)["top_users"][0]["name"]);
}

TEST_CASE("no command replaces a file that Tercel did not write") {
  const auto [command, name] = GENERATE(table<std::string, std::string>({
      {"run ncsa-ac --set workload.jobs=10 --out .", "summary.json"},
      {"run ncsa-ac --set workload.jobs=10 --out .", "manifest.json"},
      {"run ncsa-ac --set workload.jobs=10 --out .", "report.html"},
      {"generate ncsa-ac --jobs 10 -o mine", "mine"},
      {"import " + kFixture + ".txt -o mine", "mine"},
  }));
  const std::filesystem::path theirs = scratch_file(name, "my thesis");
  const std::string line = "cd " + theirs.parent_path().string() + " && tercel " + command;
  CHECK(shell(line).status == 2);
  CHECK(text_of(theirs) == "my thesis");
  std::filesystem::remove(theirs);
  CHECK(shell(line + " && tercel " + command).status == 0);
}
