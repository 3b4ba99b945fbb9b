#pragma once

#include <string_view>

#include "platforms/slurm/conf_file.h"

namespace tercel::slurm {

/// Whether it begins as `scontrol show config`, `nodes`, `partitions` or `topology` does.
bool is_scontrol_output(std::string_view text);

/// What a slurm.conf would say of the same site.
struct ShownSite {
  std::vector<Settings> lines;
  /// The nodes that were down or drained at the time.
  std::vector<std::string> down_hosts;
  /// What was not shown, for the list of what is not modelled.
  std::vector<std::string> lacking;
};

/// The file may hold several of those outputs. Any that it lacks is sought among the files beside it.
ShownSite read_scontrol(const std::string& path);

}  // namespace tercel::slurm
