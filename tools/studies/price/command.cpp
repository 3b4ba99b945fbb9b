#include <fmt/format.h>

#include "base/text.h"
#include "sim/studies/tables.h"
#include "tools/studies/price/ratio_report.h"
#include "tools/studies/price/summary.h"
#include "tools/studies/price/tariff_report.h"
#include "tools/studies/price/template.h"
#include "tools/studies/session.h"

namespace tercel {
namespace {

std::string goal_setting(const std::string& text, const StudyOptions& /*options*/) {
  std::string goal = text;
  std::ranges::replace(goal, '-', '_');
  return "price.goal=" + goal;
}

std::string revenue_setting(const std::string& text, const StudyOptions& /*options*/) {
  if (trim(text).starts_with('+')) throw InputError("write a rise of a tenth as 110%");
  return trim(text).ends_with('%') ? fmt::format("price.whole.revenue_multiple={}", parse_share(text))
                                   : fmt::format("price.whole.yearly_revenue={}", parse_money(text));
}

LoadedStudy load_price(const StudyOptions& /*options*/, const ScenarioSources& sources) {
  if (sources.platform.empty()) require_study(sources, "price", "--site");
  LoadedStudy study = load_study(sources);
  // Settings that describe two resources still ask for that study.
  if (sources.scenario.empty() && !study.message.price().has_response()) study.message.mutable_price()->mutable_whole();
  return study;
}

void do_whole_tariff(Session& session) {
  const TariffStudy tariff = run_tariff(session.study, session.runner);
  session.finish(tariff_report(session.runner, tariff), summary_of(session.runner, tariff), tariff.findings,
                 [&](OutputFolder& folder) {
                   write_tables(session.runner, folder);
                   folder.add("billing.conf").write(billing_conf(tariff));
                   write_account_pages(session.runner, tariff, folder);
                 });
}

void do_price(Session& session) {
  if (session.study.message.price().has_whole()) return do_whole_tariff(session);
  const PriceStudy price = run_price(session.study, session.runner);
  const auto add_files = [&](OutputFolder& folder) {
    write_tables(session.runner, folder);
    folder.add("billing.conf").write(billing_conf(price));
    write_account_pages(session.runner, price, folder);
  };
  session.finish(price_report(session.runner, price), summary_of(session.runner, price), price.findings, add_files);
}

}  // namespace

StudyKind price_study() {
  return {.heading = kWhatToCharge,
          .description = "Find prices that meet a goal, and who would pay more",
          .example = "price --site site --goal equal-work --out out\n  tercel price kestrel-gpu-rate --out out",
          .flags = {{"--goal", "GOAL", "equal-work, which is the default, cost-recovery or energy", goal_setting},
                    {"--revenue", "NUMBER", "For a year in the tariff's unit, as 2M, or against today's, as 110%",
                     revenue_setting},
                    number_flag("--max-rise", "price.whole.max_rise", parse_share,
                                "Phase the change in, so that no step raises an account's bill by more, as 20%")},
          .is_asked_by = [](const config::Study& study) { return study.has_price(); },
          .load = load_price,
          .run = do_price,
          .write_template = write_price_template};
}

}  // namespace tercel
