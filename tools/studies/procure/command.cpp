#include <fmt/format.h>

#include "base/text.h"
#include "sim/studies/tables.h"
#include "tools/studies/procure/report.h"
#include "tools/studies/procure/summary.h"
#include "tools/studies/procure/template.h"
#include "tools/studies/procure/words.h"
#include "tools/studies/session.h"

namespace tercel {
namespace {

LoadedStudy load_procure(const StudyOptions& options, const ScenarioSources& sources) {
  if (options.value_of("--quotes").empty()) require_study(sources, "procure", "--quotes");
  require_site(sources, "procure");
  return load_study(sources);
}

std::string quotes_setting(const std::string& file, const StudyOptions& /*options*/) {
  return "purchase.quotes=" + as_literal(file);
}

std::string target_type_setting(const std::string& type, const StudyOptions& options) {
  if (!options.given.contains("--share"))
    throw InputError("it says which jobs a target is for, and so needs --share and --wait");
  return "targets.target.node_type=" + as_literal(type);
}

Procurement procurement_of(Session& session) {
  try {
    return run_procure(session.study, session.runner);
  } catch (const NothingMeetsLimits& miss) {
    return session.study.locations.explain([&]() -> Procurement {
      FieldPath("purchase.limits")
          .fail(fmt::format("nothing meets the limits. The nearest miss is {}: {}", in_quotes(miss.nearest),
                            reason_of(miss.breaches)));
    });
  }
}

void do_procure(Session& session) {
  const Procurement procurement = procurement_of(session);
  const auto add_files = [&](OutputFolder& folder) {
    write_tables(session.runner, folder,
                 [&](VariantId id, int replicate, StudyRow& row) { add_common_wait(procurement, id, replicate, row); });
    if (procurement.search) write_designs(*procurement.search, folder.add("designs.csv"));
    if (!procurement.recommended()) return;
    folder.add("winner.textproto")
        .write("# To replay the site's jobs here, give the site as it is to --recorded-on.\n" +
               to_text(winning_platform(session.runner, procurement)));
  };
  session.finish(procure_report(session.runner, procurement), summary_of(session.runner, procurement),
                 procurement.findings, add_files);
}

}  // namespace

StudyKind procure_study() {
  StudyKind kind{
      .heading = kWhatToBuy,
      .description = "Rank quotes and plans by the work that they would do",
      .example =
          "procure --site site --quotes quotes.csv --budget 2M --out out\n  tercel procure --template -o quotes.csv\n  "
          "tercel procure kempner-expansion --out out",
      .flags =
          {{"--quotes", "FILE",
            "A spreadsheet's CSV, with a row for each line of each quote. With --template, an example is written there",
            quotes_setting},
           number_flag("--budget", "purchase.limits.capital", parse_money,
                       "The most that hardware may cost, as 2M or 750k"),
           number_flag("--years", "costs.life_years", parse_number, "The service life; by default 5"),
           growth_flag("purchase.growth"),
           number_flag("--price-fall", "purchase.price_fall", parse_share,
                       "Of the same nodes each year, as 20%, to learn whether waiting pays")},
      .is_asked_by = [](const config::Study& study) { return study.has_purchase(); },
      .load = load_procure,
      .run = do_procure,
      .write_template = write_procure_template};
  add_target_flags(kind.flags);
  kind.flags.push_back({"--node-type", "NAME", "The target is for the jobs that can run on this type of the site's",
                        target_type_setting});
  return kind;
}

}  // namespace tercel
