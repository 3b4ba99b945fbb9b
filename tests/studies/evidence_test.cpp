#include "sim/studies/price/price.h"
#include "sim/studies/sweep.h"
#include "tests/studies/bought.h"
#include "tests/support/slurm_site.h"

using namespace tercel;
using namespace tercel::test;
using Code = Finding::Code;

namespace {

std::optional<Severity> severity_of(const Findings& findings, Code code) {
  const auto found = std::ranges::find(findings, code, &Finding::code);
  return found != findings.end() ? std::optional(found->severity) : std::nullopt;
}

/// Pairs of ten-minute jobs on one GPU. If `wait` is given, each is recorded as starting that late.
std::string pairs_of_jobs(int pairs, int seconds_apart, std::optional<std::array<int, 2>> waits = {}) {
  std::string trace = "job_id,submit,start,runtime,gpus,cores,user,account\n";
  for (int i = 0; i < 2 * pairs; ++i) {
    const int submit = i / 2 * seconds_apart;
    trace += fmt::format("{},{},{},600,1,1,u{},a{}\n", i, submit,
                         waits ? std::to_string(submit + waits->at(i % 2)) : "", i % 7, i % 2);
  }
  return trace;
}

Findings findings_of_sweep(const std::string& study, const ScenarioSources& sources) {
  OpenStudy open(study, sources);
  return run_sweep(open.study, open.runner).findings;
}

}  // namespace

TEST_CASE("a purchase stops on a trace of a few jobs or of under a day, and warns on one of under four weeks") {
  const auto findings = [](int pairs, int apart) {
    return Bought(offer("x", "quick", 1, 1000), pairs_of_jobs(pairs, apart)).result.findings;
  };
  CHECK(severity_of(findings(20, 200'000), Code::kTooFewJobs) == Severity::kStop);
  CHECK(severity_of(findings(600, 100), Code::kTraceTooShort) == Severity::kStop);
  CHECK(severity_of(findings(600, 1000), Code::kTraceTooShort) == Severity::kWarning);
  const Findings ample = findings(600, 5000);
  CHECK_FALSE((ample.has(Code::kTooFewJobs) || ample.has(Code::kTraceTooShort) || ample.has(Severity::kStop)));
  const Bought tiny(offer("x", "quick", 1, 1000), pairs_of_jobs(3, 1000));
  CHECK_FALSE(tiny.result.recommended());
  CHECK(tiny["x"].standing.value.capital == 1000);
}

TEST_CASE("one job of a year before changes no figure of a study, and is named") {
  std::string rows = "job_id,submit,runtime,cores,user\n";
  for (int i = 0; i < 300; ++i)
    rows += fmt::format("{},{},{},1,u{}\n", i, 40'000'000 + 1000 * i, 100 + i * 37 % 1700, i % 5);
  OpenStudy clean("replicates: 3", site_and_jobs("pool:1", rows));
  OpenStudy stray("replicates: 3", site_and_jobs("pool:1", rows + "old,5000,60,1,u1\n"));
  run_sweep(clean.study, clean.runner);
  CHECK_THAT(said_by(run_sweep(stray.study, stray.runner).findings), Contains("1 stray job") && Contains("job old"));
  for (const int replicate : {0, 1, 2}) {
    CHECK(clean.figure(0, "mean_queued_s", replicate) > 0);
    CHECK(stray.figure(0, "mean_queued_s", replicate) == clean.figure(0, "mean_queued_s", replicate));
  }
}

TEST_CASE("a study of waits warns if the site fails its back-test, and one of energy does not") {
  // On one processor the second of each pair waits 600 s.
  const auto findings = [](int second_wait, const std::string& more = "") {
    return findings_of_sweep("replicates: 2 " + more,
                             site_and_jobs("pool:1", pairs_of_jobs(200, 5000, {{0, second_wait}})));
  };
  CHECK(severity_of(findings(600), Code::kSiteBacktested) == Severity::kNote);
  CHECK_FALSE(findings(600).has(Code::kSiteFailsBacktest));
  CHECK_THAT(said_by(findings(2400)),
             Contains("fails its back-test") && Contains("5 min on average, where the trace records 20 min"));
  CHECK_FALSE(findings(2400, R"(compare: "energy_j")").has(Code::kSiteFailsBacktest));
}

TEST_CASE("GPUs that are hardly busy stop a purchase of more, and those that are mostly idle get a warning") {
  const auto severity = [](int percent) {
    std::string telemetry = "job_id,gpu_utilisation\n";
    // Jobs that it does not cover are not taken to be busy.
    for (int i = 0; i < 300; ++i) telemetry += fmt::format("{},{}%\n", i, percent);
    const Bought bought(offer("x", "quick", 1, 1000), pairs_of_jobs(600, 5000), kFreeToRun, kBuyingSite,
                        {"workload.telemetry=" + scratch_file("telemetry.csv", telemetry)});
    return severity_of(bought.result.findings, Code::kIdleGpus);
  };
  CHECK(severity(2) == Severity::kStop);
  CHECK(severity(30) == Severity::kWarning);
  CHECK_FALSE(severity(80));
}

TEST_CASE("a variant that differs in a setting that is not modelled has no answer, and cannot win") {
  const auto conf = [](const std::string& first, const std::string& second) {
    return scratch_file("slurm.conf",
                        fmt::format("NodeName=n[1-2] CPUs=4 RealMemory=4000 Gres=gpu:1\n"
                                    "PartitionName=a Nodes=ALL Default=YES {}\nPartitionName=b Nodes=ALL {}\n",
                                    first, second));
  };
  const ScenarioSources sources{.platform = conf("RootOnly=YES", ""),
                                .traces = {scratch_file("t.csv", pairs_of_jobs(100, 500))}};
  const auto variant = [&](const std::string& name, const std::string& file) {
    return fmt::format(R"(variants {{ name: "{}" set: "platform.base={}" }} )", name, file);
  };
  const std::string moved = variant("moved", conf("", "RootOnly=YES"));
  const Findings alone = findings_of_sweep("replicates: 1 " + variant("off", conf("", "")) + moved, sources);
  CHECK(severity_of(alone, Code::kUnmodelledDifference) == Severity::kStop);
  CHECK_THAT(said_by(alone), Contains("namely RootOnly=YES.") && Contains("a: RootOnly=YES; b: RootOnly=YES") &&
                                 Contains("stand in for them: unknown-cpu-4"));
  OpenStudy open("replicates: 1 " + moved + variant("same", sources.platform), sources);
  const Sweep sweep = run_sweep(open.study, open.runner);
  CHECK(severity_of(sweep.findings, Code::kUnmodelledDifference) == Severity::kWarning);
  CHECK(sweep.incomparable == std::set<VariantId>{1});
}

TEST_CASE("a variant with another platform keeps the scenario's associations") {
  const std::string conf = scratch_file("slurm.conf", plain_conf(4, "", "AccountingStorageEnforce=limits\n"));
  const std::string study = kWholeTrace + fmt::format(R"(variants {{ name: "same" set: "platform.base={}" }})", conf);
  OpenStudy open(study,
                 {.platform = conf,
                  .traces = {scratch_file("t.csv", "submit,runtime,cores,account,user\n0,600,1,a,u\n0,600,1,a,u\n")},
                  .associations = scratch_file("assoc.txt", "Account|User|GrpJobs\na||1\n a|u|\n")});
  run_sweep(open.study, open.runner);
  // The account runs one job at a time.
  CHECK(open.figure(0, "mean_queued_s") == Approx(300).margin(30));
  CHECK(open.figure(1, "mean_queued_s") == open.figure(0, "mean_queued_s"));
}

TEST_CASE("a variant that loses its platform's edits is named") {
  const Findings findings = findings_of_sweep(
      R"(scenario { platform { base: "pool:2" energy { pue: 2 } } } replicates: 1 variants { name: "v" set: "platform.base=pool:2" })",
      {.traces = {scratch_file("t.csv", pairs_of_jobs(50, 500))}});
  CHECK_THAT(said_by(findings), Contains("\"v\" replaced that platform and so lost them: energy"));
}

TEST_CASE("a variant that fails in one replicate cannot win") {
  struct LosesOne : InProcess {
    void run(const Batch& batch) override {
      for (size_t task = 0; task < batch.places.size(); ++task)
        batch.done(task, task == 3 ? std::nullopt : std::optional(batch.work(task)), false);
    }
  } executor;
  OpenStudy open(R"(replicates: 3 variants { name: "larger" set: "platform.base=pool:2" })",
                 site_and_jobs("pool:1", pairs_of_jobs(100, 5000)));
  Runner runner(open.study, "", executor);
  const Sweep sweep = run_sweep(open.study, runner);
  CHECK(sweep.comparisons[1]["mean_queued_s"].own.mean() < sweep.comparisons[0]["mean_queued_s"].own.mean());
  CHECK(sweep.contests[0].best == 0U);
  CHECK(severity_of(sweep.findings, Code::kVariantsFailed) == Severity::kWarning);
}

TEST_CASE("work that a variant rejects counts against its account") {
  OpenStudy open(
      kWholeTrace + R"(variants { name: "smaller" set: "platform.base=pool:2" })",
      site_and_jobs("pool:4", "submit,runtime,cores,account\n0,3600,4,wide\n0,3600,1,narrow\n1,60,1,wide\n"));
  CHECK(severity_of(run_sweep(open.study, open.runner).findings, Code::kVariantsLoseWork) == Severity::kWarning);
  const auto accounts = compare_accounts(open.runner, 1);
  CHECK(accounts.at("wide")[kMeanQueued].change.mean() < 0);
  CHECK(accounts.at("wide")[kUnrunHours].change.mean() == Approx(4));
  CHECK(loses_work(accounts.at("wide")));
  CHECK_FALSE(loses_work(accounts.at("narrow")));
}
