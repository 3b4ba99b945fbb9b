#include "tools/studies/kind.h"

#include <fmt/format.h>

#include "base/config_file.h"
#include "base/text.h"
#include "base/units.h"

namespace tercel {
namespace {

std::string target_setting(const std::string& text, const StudyOptions& options) {
  const double share = parse_share(text);
  if (share <= 0 || share > 1) throw InputError("write a share as 0.9 or 90%");
  const std::string wait = options.value_of("--wait");
  const std::string by = options.value_of("--by");
  length_at(FieldPath("--wait"), wait);
  if (!by.empty() && by != "jobs" && by != "hours") FieldPath("--by").fail("give jobs or hours");
  return fmt::format(R"(targets={{ name: "target" share: {} wait: {} by: {} }})", share, as_literal(wait),
                     by == "hours" ? "HOURS" : "JOBS");
}

}  // namespace

StudyFlag number_flag(const std::string& name, const std::string& field, double (*parse)(std::string_view),
                      const std::string& help) {
  return {name, "NUMBER", help, [field, parse](const std::string& text, const StudyOptions& /*options*/) {
            return fmt::format("{}={}", field, parse(text));
          }};
}

StudyFlag growth_flag(const std::string& field) {
  return number_flag("--growth", field, parse_share,
                     "Of demand each year, as 0.2 or 20%; by default it is learned from a long trace, or else 10%");
}

void add_target_flags(std::vector<StudyFlag>& flags) {
  flags.push_back(
      {"--share", "SHARE", "A target: this share of the jobs, as 0.9 or 90%, ...", target_setting, "--wait"});
  flags.push_back({"--wait", "TIME", "... is queued for no longer than this, as 4h", {}, "--share"});
  flags.push_back({"--by", "UNIT", "jobs, or hours to count each job by its size", {}, "--share"});
}

}  // namespace tercel
