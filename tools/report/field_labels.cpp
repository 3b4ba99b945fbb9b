#include "tools/report/field_labels.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "tools/report/blocks.h"

namespace tercel {
namespace {

struct FieldLabel {
  std::string_view name;
  std::string_view label;
  /// It follows the number. One that opens with % is for a share, with $ for money, and = keeps the digits as they are.
  std::string_view unit;
};

/// Any other field goes by its name, in words.
const std::vector<FieldLabel> kFieldLabels{
    {"growth", "Growth of demand", "% a year"},
    {"price_fall", "Fall in the price of new nodes", "% a year"},
    {"ported_share", "Users who would port their codes", "%"},
    {"porting_cost", "Cost of porting", "$"},
    {"rent_per_node_hour", "Rent of a node", "$ an hour"},
    {"life_years", "Service life", " years"},
    {"discount_rate", "Discount rate", "% a year"},
    {"price_per_kwh", "Price of power", "$ per kWh"},
    {"kg_co2_per_kwh", "Carbon in the power", " kg of CO2 per kWh"},
    {"pue", "Power with cooling (PUE)", " times the nodes' own"},
    {"maintenance_share", "Maintenance", "% of the price a year"},
    {"space_per_rack_year", "Floor space", "$ a rack a year"},
    {"staff_per_node_year", "Staff", "$ a node a year"},
    {"network_per_nic", "Network", "$ for each network card"},
    {"chassis", "Price of a chassis", "$"},
    {"memory_per_gib", "Price of memory", "$ per GiB"},
    {"cpu_per_core", "Price of a CPU", "$ per core"},
    {"accelerator", "Price of an accelerator that has none", "$"},
    {"annual_cost_usd", "Cost of the resource", "$ a year"},
    {"core_hour", "Worth of a core", "$ an hour"},
    {"gib_hour", "Worth of memory", "$ per GiB-hour"},
    {"gpu_hour", "Worth of a GPU", "$ an hour"},
    {"price_usd", "Price", "$"},
    {"idle_watts", "Power when idle", " W"},
    {"busy_watts", "Power when busy", " W"},
    {"tdp_watts", "Rated power", " W"},
    {"supply_watts", "Power supply", " W"},
    {"year", "Year of release", "="},
    {"cpu", "CPU model", ""},
    {"device", "Accelerator model", ""},
    {"count", "Number", ""},
    {"sockets", "CPUs in a node", ""},
    {"nics", "Network cards in a node", ""},
    {"nic_gb_s", "Speed of a network card", " GB/s"},
    {"oversubscription", "Taper of the network", " to 1"},
    {"topology", "Shape of the network", ""},
    {"nodes_per_switch", "Nodes on a switch", ""},
    {"latency_us", "Latency of the network", " µs"},
    {"clock_ghz", "Clock", " GHz"},
    {"boost_ghz", "Highest clock", " GHz"},
    {"memory_gib", "Memory", " GiB"},
    {"bandwidth_gb_s", "Memory bandwidth", " GB/s"},
    {"host_link_gb_s", "Speed of the link to the CPU", " GB/s"},
    {"peer_link_gb_s", "Speed of the link between GPUs", " GB/s"},
    {"slot_gb_s", "Speed of a slot", " GB/s"},
    {"fp64_tflops", "Peak speed in double precision", " TFLOP/s"},
    {"fp32_tflops", "Peak speed in single precision", " TFLOP/s"},
    {"fp64_matrix_tflops", "Peak matrix speed in double precision", " TFLOP/s"},
    {"fp16_matrix_tflops", "Peak matrix speed in half precision", " TFLOP/s"},
    {"fp8_matrix_tflops", "Peak matrix speed in 8 bits", " TFLOP/s"},
    {"bf_window", "How far ahead backfill plans", ""},
    {"bf_interval", "Time between backfill passes", ""},
    {"bf_max_job_test", "Jobs that a backfill pass tries", ""},
    {"fair_share", "Weight of fair-share in priority", ""},
    {"age", "Weight of waiting in priority", ""},
    {"max_age", "Wait that earns the most priority", ""},
    {"half_life", "Half-life of past use", ""},
    {"of_use", "Budget", "% of what the account uses"},
    {"rates", "Billing rates", ""},
    {"sum", "Billing weights", ""},
    {"share", "Share", "%"},
    {"power_share", "Power drawn", "% of the rated power"},
    {"unknown_network_share", "Time that unknown codes spend in messages", "%"},
    {"repeat_chance", "Chance that a user repeats a job", "%"},
    {"jobs_per_day", "Synthetic jobs", " a day"},
    {"users", "Synthetic users", ""},
    {"accounts", "Synthetic accounts", ""},
    {"classes", "Mix of synthetic jobs", ""},
    {"shapes", "Sizes of synthetic jobs", ""},
    {"runtime", "Run times of synthetic jobs", ""},
    {"batch", "Synthetic jobs submitted together", ""},
    {"by_hour", "Submissions through the day", ""},
    {"by_weekday", "Submissions through the week", ""},
    {"size_per_node", "Problem size on a node", ""},
    {"kernels", "What the code spends its time on", ""},
    {"floor_s", "Least time of a step", " s"},
    {"footprint_bytes", "Memory for each unit of the problem", " bytes"},
};

std::string last_part_of(const std::string& path) { return path.substr(path.rfind('.') + 1); }

}  // namespace

std::string label_of_field(const std::string& path) {
  static const std::set<std::string_view> kLists{"applications", "budgets", "classes",    "devices", "lots",
                                                 "node_types",   "offers",  "partitions", "qos",     "rates"};
  std::string label = last_part_of(path);
  if (const int known = find_named(kFieldLabels, label); known >= 0) label = kFieldLabels[known].label;
  std::ranges::replace(label, '_', ' ');
  const std::vector<std::string_view> parts = split(path, '.');
  std::vector<std::string_view> owners;
  for (size_t i = 0; i + 2 < parts.size(); ++i) {
    if (kLists.contains(parts[i])) owners.push_back(parts[++i]);
  }
  return capitalised(label) + (owners.empty() ? "" : fmt::format(" ({})", fmt::join(owners, ", ")));
}

std::string value_with_unit(const std::string& path, const std::string& value) {
  const std::optional<double> number = to_number(value);
  const int known = find_named(kFieldLabels, last_part_of(path));
  const std::string_view unit = known >= 0 ? kFieldLabels[known].unit : "";
  if (!number || unit == "=") return value;
  if (unit.starts_with('%')) return percent(*number) + std::string(unit.substr(1));
  if (unit.starts_with('$')) return exact_dollars(*number) + std::string(unit.substr(1));
  return (*number < 1000 ? value : readable(*number)) + std::string(unit);
}

}  // namespace tercel
