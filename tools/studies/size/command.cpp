#include "base/text.h"
#include "sim/studies/tables.h"
#include "tools/studies/session.h"
#include "tools/studies/size/report.h"
#include "tools/studies/size/summary.h"

namespace tercel {
namespace {

LoadedStudy load_size(const StudyOptions& /*options*/, const ScenarioSources& sources) {
  require_site(sources, "size");
  return load_study(sources);
}

std::string sized_type_setting(const std::string& type, const StudyOptions& /*options*/) {
  return "size.node_type=" + as_literal(type);
}

void do_size(Session& session) {
  const Sizing sizing = run_size(session.study, session.runner);
  session.finish(size_report(session.runner, sizing), summary_of(session.runner, sizing), sizing.findings,
                 [&](OutputFolder& folder) { write_tables(session.runner, folder); });
}

}  // namespace

StudyKind size_study() {
  StudyKind kind{.heading = kWhatToBuy,
                 .description = "Find the fewest nodes that keep the waits short",
                 .example = "size --site site --node-type gpu --share 0.9 --wait 4h --out out",
                 .flags = {{"--node-type", "NAME", "The type to size, if the site has several", sized_type_setting},
                           number_flag("--years", "size.years", parse_number, "How many to size for; by default 5"),
                           growth_flag("size.growth")},
                 .is_asked_by = [](const config::Study& study) { return study.has_size(); },
                 .load = load_size,
                 .run = do_size};
  add_target_flags(kind.flags);
  return kind;
}

}  // namespace tercel
