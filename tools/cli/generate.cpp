#include <fmt/core.h>

#include "base/config_edit.h"
#include "base/text.h"
#include "tools/cli/commands.h"
#include "tools/summary/json.h"
#include "workloads/generator.h"
#include "workloads/profile.pb.h"

namespace tercel {

void generate_command(const GenerateOptions& options) {
  if (options.out == "-" || options.out.ends_with(".gz") || options.out.ends_with(".swf")) {
    throw InputError(options.out, "generate writes plain CSV; name the file .csv");
  }
  config::Profile profile;
  profile.set_base(options.profile);
  Locations locations;
  locations.record(FieldPath("base"), "generate", true);
  resolve_bases(profile, FieldPath(), "", locations);
  for (const std::string& setting : options.settings) set_field(profile, setting, locations);

  refuse_to_replace(options.out, ",synthetic\n");
  OutputFile file(options.out);
  locations.explain([&] { generate_csv(profile, FieldPath(), options.jobs, options.seed, file); });
  file.commit();
  if (options.json)
    return fmt::print("{}", json_text({{"jobs", options.jobs}, {"seed", options.seed}, {"synthetic", true}},
                                      {{Finding::Code::kSynthetic}}));
  fmt::print("Wrote {} to {}\n", counted(static_cast<double>(options.jobs), "synthetic job"), options.out);
}

}  // namespace tercel
