#pragma once

#include <fmt/format.h>

#include "sim/studies/procure/procure.h"
#include "tests/support/study.h"
#include "tools/studies/procure/words.h"

namespace tercel::test {

/// Two nodes of one "old" GPU. Unknown work is twice as fast on a "quick" one, and three times on an "alien" one.
inline const std::string kBuyingSite = R"(
  devices { name: "old" kind: "gpu" family: "a" fp32_tflops: 1 fp64_tflops: 1 memory_gib: 16 bandwidth_gb_s: 100 idle_watts: 0 tdp_watts: 300 }
  devices { name: "quick" kind: "gpu" family: "a" fp32_tflops: 1 memory_gib: 16 bandwidth_gb_s: 200 idle_watts: 0 tdp_watts: 500 }
  devices { name: "alien" kind: "gpu" family: "b" fp32_tflops: 9 memory_gib: 16 bandwidth_gb_s: 300 idle_watts: 0 tdp_watts: 500 }
  node_types { name: "old" count: 2 cpu: "xeon-8470" cores: 4 memory: "8G" idle_watts: 100 busy_watts: 100 price_usd: 1000
               accelerators { device: "old" busy_watts: 200 } } )";
inline const std::string kFreeToRun =
    R"(costs { life_years: 1 discount_rate: 0 price_per_kwh: 0 maintenance_share: 0 space_per_rack_year: 0 staff_per_node_year: 0 } )";

/// One-hour jobs on one GPU, enough to keep `nodes` of the old ones busy for 100 hours.
inline std::string demand_for(int nodes, const std::string& app = "") {
  std::string trace = "submit,runtime,gpus,user,name,app\n";
  for (int i = 0; i <= 100 * nodes; ++i)
    trace += fmt::format("{},3600,1,u{},{},{}\n", 3600 / nodes * i, i % 97, i % 2 == 0 ? "even" : "odd", app);
  return trace;
}

inline std::string offer(const std::string& name, const std::string& device, int count, double price,
                         const std::string& more = "") {
  return fmt::format(
      R"(offers {{ name: "{}" nodes {{ like: "old" count: {} price_usd: {} accelerators {{ device: "{}" busy_watts: 200 }} }} {} }} )",
      name, count, price, device, more);
}

struct Bought : OpenStudy {
  Bought(const std::string& purchase, const std::string& trace, const std::string& costs = kFreeToRun,
         const std::string& site = kBuyingSite, std::vector<std::string> settings = {})
      : OpenStudy("replicates: 1 " + costs + "purchase { " + purchase + " }",
                  with(site_and_jobs(site, trace), std::move(settings))) {}

  static ScenarioSources with(ScenarioSources sources, std::vector<std::string> settings) {
    std::ranges::move(settings, std::back_inserter(sources.settings));
    return sources;
  }
  const Appraisal& operator[](const std::string& name) const {
    return *std::ranges::find(result.offers, name, [](const Appraisal& one) { return one.bid.name; });
  }
  [[nodiscard]] std::string name_of(std::optional<size_t> index) const {
    return index && *index < result.offers.size() ? result.offers[*index].bid.name : "none";
  }
  [[nodiscard]] std::string best() const { return name_of(result.leader()); }
  [[nodiscard]] std::string reason(const std::string& name) const { return reason_of((*this)[name].standing.breaches); }

  Procurement result = run_procure(study, runner);
};

/// The work of one old node that is busy for a year.
inline constexpr double kNodeYear = 1000 * 8760;

}  // namespace tercel::test
