#include "tools/studies/procure/template.h"

#include <fmt/format.h>

#include "base/text.h"
#include "platforms/slices.h"
#include "platforms/slurm/import.h"
#include "sim/scenario/load.h"
#include "sim/studies/costs.h"

namespace tercel {
namespace {

std::string procure_template(const LoadedScenario& site, std::string& /*workload*/) {
  const config::Platform& platform = site.message.platform();
  config::Costs costs;
  complete(costs, platform);
  const auto worth = [&](const config::NodeType& type) {
    return std::pair(!type.accelerators().empty(), type.count() * price_of(type, platform, costs));
  };
  const config::NodeType& like = *std::ranges::max_element(platform.node_types(), {}, worth);
  const uint32_t count = like.count() / 4 + 1;
  const std::string change = like.accelerators().empty() ? R"(cpu: "epyc-9654")"
                                                         : fmt::format(R"(accelerators {{ device: "b200" count: {} }})",
                                                                       cards_in(like.accelerators(0)));
  const bool has_stand_ins =
      std::ranges::any_of(platform.devices(), [](const config::Device& device) { return is_stand_in(device.name()); });
  return fmt::format(R"(replicates: 3
{4}
purchase {{
  limits {{
    capital: {3:.0f}
    # power_kw: 150  racks: 6  rack_kw: 40  precision: "fp64"
  }}
  # growth: 0.2  # of demand, each year; by default it is learned from a trace of a year or more, or else 0.1

  # Put your quotes in the place of these. `price_usd` is for one node; without it, it is estimated from the parts.
  offers {{
    name: "more of the same"
    nodes {{ like: {0} count: {1} }}
  }}
  offers {{
    name: "newer"
    nodes {{ like: {0} count: {1} {2} }}  # price_usd: 300000
    # joins: {5}  # by default, every partition that has nodes of its kind
    # limits_grow: true
    # timings {{ name: "vasp" size: 1 seconds: 410 reference: {0} reference_seconds: 1000 }}
  }}
  # offers {{
  #   name: "a device that is not built in"
  #   devices {{ name: "theirs" kind: "gpu" family: "nvidia" fp32_tflops: 75 fp64_tflops: 37 fp16_matrix_tflops: 2200
  #             memory_gib: 288 bandwidth_gb_s: 8000 tdp_watts: 1100 }}
  #   nodes {{ like: {0} count: {1} accelerators {{ device: "theirs" count: 4 }} price_usd: 250000 }}
  # }}
  # offers {{ name: "cloud" nodes {{ like: {0} count: {1} }} rent_per_node_hour: 20 }}
}}
# costs {{ life_years: 5 discount_rate: 0.05 price_per_kwh: 0.10 pue: 1.25 kg_co2_per_kwh: 0.3 }}
)",
                     as_literal(like.name()), count, change,
                     significant(1.5 * count *
                                     (price_of(like, platform, costs) +
                                      (like.accelerators().empty() ? 30000 : 40000 * like.accelerators(0).count())),
                                 2),
                     has_stand_ins ? "# The site names no CPU model, power or price. Give them in its site file; for a "
                                     "slurm.conf, `tercel show` prints one.\n"
                                   : "",
                     as_literal(platform.partitions(0).name()));
}

void write_example_quotes(const std::string& path) {
  write_new_file(path, R"csv(Example quotes. The vendors and prices are made up: put your own in their place.
Vendor,Item,Count,CPU,Memory,GPU,GPUs per node,Price per node,Power,Delivery
Vendor A,GPU server,11,2x EPYC 9554,1.5 TB,H200,4,"$165,000",4.4 kW,2027-03-01
Vendor A,Switches and installation,1,,,,,"$60,000",,
Vendor B,GPU server,5,2x Xeon 8480+,2 TB,8x B200,,"$380,000",14.3 kW,2027-09-01
Vendor C,GPU server,30,2x EPYC 9454,768 GB,L40S,4,"$58,000",,2027-03-01
Vendor C,CPU server,10,2x EPYC 9654,768 GB,,,"$24,000",,2027-03-01
)csv");
}

}  // namespace

void write_procure_template(const StudyOptions& options) {
  const std::string quotes = options.value_of("--quotes");
  if (!quotes.empty()) return write_example_quotes(quotes);
  if (lower(options.out).ends_with(".csv")) return write_example_quotes(options.out);
  write_template(options, procure_template);
}

}  // namespace tercel
