#pragma once

#include <string>

#include "platforms/platform.pb.h"

namespace tercel {

/// The first line of every site file that `learn` writes.
inline constexpr std::string_view kLearnedSiteMark = "# A site that `tercel learn` wrote.";

/// The site as a file, with a comment on each part. `remarks` go at its top.
std::string site_text(config::Platform site, const std::vector<std::string>& remarks);

}  // namespace tercel
