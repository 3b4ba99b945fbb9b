#include "tools/studies/price/template.h"

#include <fmt/format.h>

#include "platforms/build.h"
#include "sim/scenario/projection_settings.h"
#include "sim/studies/price/question.h"
#include "sim/studies/price/repricing.h"

namespace tercel {
namespace {

std::string literals(const google::protobuf::RepeatedPtrField<std::string>& names) {
  std::vector<std::string> texts(names.size());
  std::ranges::transform(names, texts.begin(), as_literal);
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

std::string resource_text(const char* field, const config::Resource& resource) {
  return fmt::format(
      "    {} {{\n      {}node_types: {} per: {}\n      # annual_cost_usd: ?  # of all of them; until then it is "
      "estimated\n    }}\n",
      field, resource.has_label() ? "label: " + as_literal(resource.label()) + " " : "",
      literals(resource.node_types()), config::Resource::Per_Name(resource.per()));
}

std::string price_template(const LoadedScenario& site, std::string& workload) {
  const Platform platform =
      site.locations.explain([&] { return build_platform(site.message.platform(), FieldPath("platform")); });
  config::Response response;
  choose_resources(platform, response);
  const double today = price_ratio(platform, build_response(response, FieldPath("price.response"), platform));
  if (!site.message.workload().trace().empty() && has_cpu_nodes(platform)) {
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

}  // namespace

void write_price_template(const StudyOptions& options) { write_template(options, price_template); }

}  // namespace tercel
