#include "tools/studies/audit/summary.h"

#include <fmt/core.h>

#include "base/csv.h"

namespace tercel {
namespace {

/// NaN for what the record has no data on.
std::vector<std::pair<std::string, double>> figures_of(const Waste& waste, bool knows_hosts) {
  constexpr std::array kUnits{"core", "gib", "gpu"};
  std::vector<std::pair<std::string, double>> figures{
      {"jobs", waste.jobs}, {"held_cost", waste.held_cost}, {"wasted_cost", waste.wasted_cost}};
  const auto add = [&](std::string key, double value, bool is_known = true) {
    figures.emplace_back(std::move(key), is_known ? value : NAN);
  };
  for (const int resource : {kGpus, kCores, kMemory}) {
    const Waste::OfResource& of = waste.resources.at(resource);
    const char* const unit = kUnits.at(resource);
    add(fmt::format("{}_hours", unit), of.hours);
    add(fmt::format("measured_{}_hours", unit), of.measured_hours);
    add(fmt::format("unused_{}_hours", unit), of.unused_hours, of.measured_jobs > 0);
    add(fmt::format("unused_{}_cost", unit), of.unused_cost, of.measured_jobs > 0);
    add(fmt::format("share_with_{}_data", unit), of.measured_jobs / of.jobs);
  }
  add("stranded_gpu_hours", waste.stranded_gpu_hours, knows_hosts);
  add("stranded_cost", waste.stranded_cost, knows_hosts);
  for (const auto& [name, jobs, with_data] : {std::tuple("failed", waste.failed, waste.jobs_with_state),
                                              {"timed_out", waste.timed_out, waste.jobs_with_full_state},
                                              {"long_limit", waste.long_limits, waste.jobs_with_limit}}) {
    add(fmt::format("{}_jobs", name), jobs.jobs, with_data > 0);
    add(fmt::format("{}_core_hours", name), jobs.hours[kCores], with_data > 0);
    add(fmt::format("{}_gpu_hours", name), jobs.hours[kGpus], with_data > 0);
    add(fmt::format("{}_cost", name), jobs.cost, with_data > 0);
  }
  add("share_with_state", waste.jobs_with_state / waste.jobs);
  add("share_with_limit", waste.jobs_with_limit / waste.jobs);
  return figures;
}

Json json_of(const RemedyTrials::Outcome& outcome) {
  const Compared& queued = outcome.comparison["mean_queued_s"];
  const Estimate change = queued.change.estimate();
  Json json{{"name", outcome.kind ? config::Remedy::Kind_Name(*outcome.kind) : "all together"},
            {"mean_queued_s", queued.own.mean()},
            {"queued_change_s", change.value},
            {"queued_change_s_interval", {change.low, change.high}}};
  for (const auto& [key, saving] : {std::pair("cpu", outcome.savings[0]), {"gpu", outcome.savings[1]}}) {
    json[key] = !saving.nodes.exists() ? Json()
                                       : Json{{"nodes_worth", saving.nodes.value},
                                              {"nodes_worth_interval", {saving.nodes.low, saving.nodes.high}},
                                              {"at_least", saving.is_at_least},
                                              {"capital_cost", saving.price}};
  }
  return json;
}

}  // namespace

Json summary_of(const RecordAudit& record, const RemedyTrials* trials) {
  const auto add_figures = [&](const Waste& waste, Json& json) {
    for (const auto& [key, value] : figures_of(waste, record.knows_hosts)) json[key] = value;
  };
  Json json;
  add_figures(record.site, json);
  json["idle_node_hours"] = record.knows_hosts ? record.hosts.idle_node_hours : NAN;
  json["idle_node_cost"] = record.knows_hosts ? record.hosts.idle_cost : NAN;
  json["share_with_nodes"] = record.hosts.jobs / record.site.jobs;
  json["remedies"] = trials != nullptr ? Json::array() : Json();
  for (size_t i = 0; trials != nullptr && i < trials->outcomes.size(); ++i)
    json["remedies"].push_back(json_of(trials->outcomes[i]));
  for (const auto& [key, holders] : {std::pair("accounts", &record.accounts), {"users", &record.users}}) {
    Json& list = json[key];
    for (const auto& [name, waste] : *holders) add_figures(waste, list.emplace_back(Json{{"name", name}}));
  }
  return json;
}

void write_waste(const RecordAudit& record, OutputFile& file) {
  std::string header = "by,name";
  for (const auto& [key, value] : figures_of(record.site, true)) header += "," + key;
  file.write(header + '\n');
  const auto write = [&](std::string line, const std::string& name, const Waste& waste) {
    append_csv_text(line += ',', name);
    for (const auto& [key, value] : figures_of(waste, record.knows_hosts))
      line += std::isfinite(value) ? fmt::format(",{}", value) : ",";
    file.write(line + '\n');
  };
  write("site", "", record.site);
  for (const auto& [name, waste] : record.accounts) write("account", name, waste);
  for (const auto& [name, waste] : record.users) write("user", name, waste);
}

}  // namespace tercel
