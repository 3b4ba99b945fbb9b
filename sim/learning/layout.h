#pragma once

#include "platforms/platform.pb.h"
#include "sim/learning/hosts.h"

namespace tercel {

/// The nodes, partitions and tariff that a log shows, each cited with its evidence. `log` has allocated sizes.
config::Platform layout_of(const Trace& log, const std::vector<Host>& hosts, Findings& findings);

/// A moment of a log that has dates, as a site file gives it.
std::string moment_text(const Trace& log, Time time);

}  // namespace tercel
