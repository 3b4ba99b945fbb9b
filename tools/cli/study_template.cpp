#include "tools/cli/study_template.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/output_file.h"
#include "platforms/build.h"
#include "sim/scenario/projection_settings.h"
#include "sim/studies/price/price.h"
#include "sim/studies/price/repricing.h"

namespace tercel {
namespace {

namespace fs = std::filesystem;

/// A file is named in full, so that the study can be saved anywhere.
std::string reference_to(const std::string& name) {
  return as_literal(fs::is_regular_file(name) ? fs::absolute(name).lexically_normal().string() : name);
}

std::string literals(const google::protobuf::RepeatedPtrField<std::string>& names) {
  std::vector<std::string> texts(names.size());
  std::ranges::transform(names, texts.begin(), as_literal);
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

std::string scenario_text(const ScenarioSources& sources, const LoadedScenario& site,
                          const std::string& more_workload) {
  const config::Workload& workload = site.message.workload();
  const auto line = [](std::string_view opening, const std::string& name, std::string_view closing = "") {
    return name.empty() ? "" : fmt::format("  {}{}{}\n", opening, reference_to(name), closing);
  };
  std::string text =
      "scenario {\n" +
      line("platform { base: ", sources.platform,
           sources.scheduler.empty()
               ? " }"
               : " scheduler { kind: " + config::Scheduler::Kind_Name(site.message.platform().scheduler().kind()) +
                     " } }") +
      line("associations: ", sources.associations) + line("qos: ", sources.qos) + "  workload {\n";
  text += sources.trace.empty() ? fmt::format(
                                      "    # Synthetic jobs. For your own, put `trace: \"sacct.txt\"` in their "
                                      "place.\n    profile {{ base: {} }} jobs: {}\n",
                                      as_literal(workload.profile().name()), std::min(workload.jobs(), 30000U))
                                : line("  trace: ", sources.trace);
  return text + line("  recorded_on { base: ", sources.recorded_on, " }") + line("  telemetry: ", sources.telemetry) +
         more_workload + "  }\n}\n";
}

std::string resource_text(const char* field, const config::Resource& resource) {
  return fmt::format(
      "    {} {{\n      {}node_types: {} per: {}\n      # annual_cost_usd: ?  # of all of them; until then it is "
      "estimated\n    }}\n",
      field, resource.has_label() ? "label: " + as_literal(resource.label()) + " " : "",
      literals(resource.node_types()), config::Resource::Per_Name(resource.per()));
}

}  // namespace

std::string sweep_template(const LoadedScenario& /*site*/, std::string& /*workload*/) {
  return R"(replicates: 10

# Each variant is compared with the scenario as it is, at each load.
variants { name: "deeper backfill" set: "platform.scheduler.slurm.bf_window=7d" }
variants { name: "no backfill" set: "platform.scheduler.kind=fcfs" }
axes { name: "load" field: "workload.load" numbers: [1, 1.2] apart: true }
)";
}

std::string price_template(const LoadedScenario& site, std::string& workload) {
  const Platform platform =
      site.locations.explain([&] { return build_platform(site.message.platform(), FieldPath("platform")); });
  config::Response response;
  choose_resources(platform, response);
  const double today = price_ratio(platform, build_response(response, FieldPath("price.response"), platform));
  if (site.message.workload().has_trace() && has_cpu_nodes(platform)) {
    workload +=
        R"(    # Only jobs of a ported application can move, or tell what equal work costs. The mixture is a GUESS, that a
    # fifth of the users run a code like AMR-Wind. Put rules in its place; `tercel list applications` has the names.
    tagging {
      # rules { app: "vasp" job_name: "*vasp*" }
      mixture { app: "amr-wind" share: 0.2 }
    }
)";
  }
  return fmt::format(R"(replicates: 5

price {{
  response {{
{}{}    # Nobody has measured how many users respond to a price.
    share: 0.25
    rule: LEAST_CHARGE  # or STAY_PUT, SOONEST_FINISH, BLEND
  }}
  # Today's ratio is {}. Without a list, from a quarter of it to four times it are tried.
  # ratios: [2, 5, 10, 20]
  goal: EQUAL_WORK  # or COST_RECOVERY, BALANCED_QUEUES, ENERGY
  # Whole tariffs are compared at today's revenue.
  # tariffs {{ name: "largest share" combine: LARGEST }}
  # tariffs {{ name: "energy" replaces_rates: true tariff {{ rates {{ per_kwh: 1 }} }} }}
}}
# costs {{ life_years: 5 price_per_kwh: 0.10 pue: 1.25 }}
)",
                     resource_text("priced", response.priced()), resource_text("reference", response.reference()),
                     readable(today));
}

void write_template(const StudyOptions& options, TemplateBody body) {
  ScenarioSources sources = options.sources;
  if (!sources.scenario.empty() || !sources.settings.empty() || !sources.models.empty() || sources.trace == "-")
    throw InputError(
        "--template takes a site and a trace file, and no study, --set or --models; `tercel show` prints a built-in "
        "study");
  if (sources.platform.empty() && sources.trace.empty()) sources.platform = "kestrel";
  const LoadedScenario site = load_scenario(sources);
  if (!site.message.workload().has_trace() && !site.message.workload().has_profile())
    throw InputError("--template needs --trace for this site: its `sacct` history, or another trace");
  std::string workload;
  const std::string rest = body(site, workload);
  const std::string text = scenario_text(sources, site, workload) + rest;
  if (options.out.empty()) return fmt::print("{}", text);
  if (fs::exists(options.out)) throw InputError(options.out, "exists already; name a new file for the study");
  OutputFile file(options.out);
  file.write(text);
  file.commit();
  fmt::print("Wrote {}\n", options.out);
}

}  // namespace tercel
