#include "tests/support/folder.h"

using namespace tercel::test;

TEST_CASE_METHOD(Folder, "the winner is a platform that run accepts, and its work can be retraced from results.csv") {
  succeeds(R"(tercel procure workstation-gpu --out a; tercel procure a/manifest.json --workers 1 --out b; diff -r a b
    tercel run --platform a/winner.textproto --recorded-on workstation --set workload.jobs=50)");
  double work = 0;
  for (const CsvRow& row : rows_of(path + "/a/results.csv"))
    work += row.at("offer") == "no card" && row.at("what_if").empty() ? std::stod(row.at("work_per_year")) * 3 / 5 : 0;
  const std::string summary = read("a/summary.json");
  CHECK(std::stod(summary.substr(summary.find("\"work\":", summary.find("\"name\": \"no card\"")) + 7)) ==
        Approx(work));
  CHECK_THAT(summary, Contains("power connectors (8-pin, 6-pin)"));
}

TEST_CASE_METHOD(Folder, "a purchase that cannot be judged gets a message that names the cause") {
  refuses("tercel procure workstation-gpu --set 'purchase.offers.8800 GT.nodes.0.price_usd=-5'",
          "must be a number of 0 or more");
  refuses("tercel procure kestrel-mix --set purchase.catalogue.lots=", "the catalogue is empty");
  refuses("tercel procure kestrel-mix --set purchase.limits.capital=300000",
          "The nearest miss is \"16 CPU\": capital is $392,000");
  refuses("tercel procure kestrel-mix --set purchase.limits.capital=", "no limit bounds this lot");
  refuses("tercel procure kempner-expansion --set purchase.offers.B200.joins=gpu", "unknown partition");
  refuses("tercel procure kempner-expansion --set purchase.offers.B200.nodes.0.accelerators.0.device=b20",
          "did you mean \"b200\"");
}

TEST_CASE_METHOD(Folder, "the template for a purchase runs on a site's own files") {
  const auto site = public_data("slurm-runs/C-1");
  if (!site) return;
  succeeds(fmt::format(
      R"(tercel procure --template --platform {0}/slurm.conf --trace {0}/sacct-X-duplicates.txt -o study.textproto
    tercel procure study.textproto --out out; test ! -e out/winner.textproto)",
      *site));
  CHECK_THAT(read("out/report.html"),
             Contains("these stand in for them: unknown-") && Contains("too little to tell its demand"));
}
