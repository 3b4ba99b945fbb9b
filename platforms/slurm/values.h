#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "platforms/platform.pb.h"
#include "platforms/slurm/conf_file.h"

namespace tercel::slurm {

// Readers of values as Slurm's configuration writes them. Each throws InputError.

uint32_t parse_count(std::string_view text);
/// A bare number is minutes. It comes back as Tercel writes it, such as "90m"; empty if it is unlimited.
std::string parse_minutes(std::string_view text);
/// Likewise, but a bare number is seconds.
std::string parse_seconds(std::string_view text);
bool parse_yes(std::string_view text);
/// In lower case. Commas part them.
std::vector<std::string> parse_names(std::string_view text);
/// What the suffix of an amount multiplies it by: `1G` is 1024 of memory, which is counted in MiB.
struct Amount {
  double number = 0;
  double unit = 1;
};
Amount parse_amount(std::string_view text, std::string_view resource);
/// None for `cluster`. SUSPEND and GANG come back as OFF, and are listed.
std::optional<config::Preemptible::Mode> read_preempt_mode(const Setting& setting, config::Platform& platform);

/// Lists something as not modelled, once.
void note_unmodelled(config::Platform& platform, const std::string& text);
/// Lists each setting that is left, unless its key matches one of the shell patterns in `harmless`, which spaces part.
void note_rest(config::Platform& platform, const Settings& settings, std::string_view harmless,
               std::string_view context = {});

}  // namespace tercel::slurm
