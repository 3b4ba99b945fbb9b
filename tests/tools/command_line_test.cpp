#include "tests/support/folder.h"

using namespace tercel::test;

TEST_CASE_METHOD(Folder, "jobs.csv has a row for every job") {
  succeeds("tercel run --platform kestrel --trace jobs.csv --out out");
  // Two nodes for half an hour, at 10 AU and 674 W each.
  CHECK(read("out/jobs.csv") ==
        "job_id,attempt,user,account,partition,app,state,submit_s,start_s,end_s,wait_s,queued_s,nodes,cores,gpus,"
        "charge,energy_j\n"
        "A,1,,x,short,,COMPLETED,0,0,1800,0,0,2,208,0,10,2426400\n"
        "B,1,,y,,,REJECTED,1,,,,,,,,,\n");
  CHECK_THAT(read("out/summary.json"), Contains("\"jobs_rejected\": 1,"));
}

TEST_CASE_METHOD(Folder, "a manifest repeats its run from anywhere, or names the input that changed") {
  succeeds("tercel run --set workload.jobs=3000 --seed 5 --out a; tercel run a/manifest.json --out b; diff -r a b");
  succeeds("tercel run --set workload.jobs=3000 --seed 6 --out c; if cmp -s a/jobs.csv c/jobs.csv; then exit 1; fi");
  succeeds(
      "tercel show kempner > site.textproto; tercel run --platform site.textproto --trace jobs.csv --out d\n"
      "rm site.textproto; cd d; tercel run manifest.json --out ../e; diff -r . ../e");
  refuses("echo C,7,1,1,x >> jobs.csv; tercel run d/manifest.json", "jobs.csv: has changed");
  refuses("cp jobs.csv other.csv; tercel run d/manifest.json --trace other.csv", "other.csv: has changed");
  succeeds("tercel run d/manifest.json --set workload.trace=other.csv");
  refuses("sed -i 's/_format\": 1/_format\": 2, \"new\": 0/' d/manifest.json; tercel run d/manifest.json",
          "later Tercel");
}

TEST_CASE_METHOD(Folder, "what show prints loads again") {
  for (const char* name : {"kestrel", "kempner", "ncsa-ac", "workstation"}) {
    succeeds(fmt::format(
        R"(tercel show {0} > a.textproto; tercel show a.textproto > b.textproto; tercel show {0} --json > c.json
      tercel show profile {0} > profile.textproto; tercel generate profile.textproto --jobs 300 -o made.csv
      tercel run --platform {0} --trace made.csv --json > expected
      for site in a.textproto b.textproto c.json; do tercel run --platform $site --trace - --json < made.csv | diff - expected; done)",
        name));
  }
}

TEST_CASE_METHOD(Folder, "an application or device that show prints loads as models") {
  succeeds(R"(tercel show erf > erf.textproto; tercel show b200 --json > b200.json
    tercel predict erf --size 1e7 --device b200 --json > expected
    tercel predict erf --size 1e7 --device b200 --json --models erf.textproto --models b200.json | diff - expected)");
}

TEST_CASE_METHOD(Folder, "bad input gets status 2 and leaves no results") {
  refuses("tercel run --platform kestral --trace jobs.csv --out out", "did you mean \"kestrel\"");
  refuses("tercel run --platform pool:0 --trace jobs.csv --out out", "whole number of processors");
  refuses("tercel run --platform pool:4 --trace lost.csv --out out", "lost.csv: cannot be read");
  refuses("tercel run --scheduler esy --out out", "did you mean \"easy\"");
  refuses("tercel run --trace jobs.csv --out out", "--platform");
  refuses("tercel run --colour --out out", "--colour");
  refuses("tercel rnu", "did you mean \"run\"");
  CHECK_FALSE(std::filesystem::exists(path + "/out"));
}

TEST_CASE_METHOD(Folder, "results never replace a trace") {
  refuses("tercel run --platform pool:4 --trace jobs.csv --out .", "would be replaced");
  CHECK_THAT(read("jobs.csv"), Contains("9999"));
}

TEST_CASE_METHOD(Folder, "a bill without recorded starts claims no waits") {
  succeeds("tercel bill jobs.csv --platform kestrel --out out");
  CHECK(rows_of(path + "/out/jobs.csv").at(0).at("wait_s").empty());
  CHECK_THAT(read("out/summary.json"), Contains("\"mean_wait_s\": null") && Contains("\"total_charge\": 10.0"));
}

TEST_CASE_METHOD(Folder, "names stay text in a report, which stays small however many there are") {
  succeeds(
      R"({ echo submit,runtime,nodes,account; echo '0,9999,1,</script><b>'; seq -f '0,1,1,account%.0f' 100000; } > many.csv
    tercel run --platform kestrel --trace many.csv --out out)");
  const std::string page = read("out/report.html");
  CHECK(page.find("</script><b>") == std::string::npos);
  CHECK(page.find("\\u003c/script>\\u003cb>") != std::string::npos);
  CHECK(page.size() < 500'000);
}

TEST_CASE_METHOD(Folder, "bash completes commands, flags and built-in names") {
  const auto completions = [&](const std::string& line) {
    return run(fmt::format(R"(source {}/tools/completion.bash; COMP_WORDS=({}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
      _tercel tercel "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}" || true; echo -n "${{COMPREPLY[*]}}")",
                           TERCEL_SOURCE, line))
        .out;
  };
  CHECK(completions("tercel proc") == "procure");
  CHECK(completions("tercel run --rec") == "--recorded-on");
  CHECK(completions("tercel import --o") == "--out");
  CHECK(completions("tercel run --platform ke") == "kempner kestrel");
  CHECK(completions("tercel price kestrel-g") == "kestrel-gpu-rate");
  CHECK(completions("tercel run --scheduler s") == "slurm");
  CHECK(completions("tercel export out --format p") == "perfetto");
  CHECK(completions("tercel run --trace jo").empty());
}

TEST_CASE_METHOD(Folder, "each command's help has an example of it") {
  succeeds(R"sh(commands="$(tercel --help | awk '/^  [a-z]/ { print $1 }')"; test "$(wc -l <<< "$commands")" -ge 18
    for command in $commands; do tercel "$command" --help > help; grep -A 1 '^Example' help | grep "tercel $command "; done)sh");
}

TEST_CASE_METHOD(Folder, "a new platform undoes no flag, setting or variant that was written before it") {
  // On four processors FCFS makes the jobs wait 0, 10 and 20 s, where EASY would start the third at once.
  const std::string files = R"sh(printf 'submit,runtime,time_limit,cores\n0,10,10,3\n0,10,10,4\n0,5,5,1\n' > log.csv
    echo 'scenario { platform { base: "pool:8" } workload { trace: "log.csv" } window { warm_up: "0" cool_down: "0" } }
      replicates: 1 variants { name: "fcfs" set: "platform.scheduler.kind=FCFS" }
      axes { field: "platform.base" values: "pool:4" }' > s.textproto
  )sh";
  for (const char* choice : {"--scheduler fcfs", "--set platform.scheduler.kind=FCFS"}) {
    CHECK_THAT(
        run(files + "tercel run --platform pool:8 --trace log.csv --json " + choice + " --set platform.base=pool:4")
            .out,
        Contains("\"mean_wait_s\": 10.0"));
    refuses(std::string("tercel sweep s.textproto ") + choice, "would lose --s");
  }
  succeeds("tercel sweep s.textproto --out out");
  CHECK(std::stod(rows_of(path + "/out/results.csv").at(1).at("mean_wait_s")) == 10);
}
