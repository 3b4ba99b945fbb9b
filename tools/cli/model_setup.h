#pragma once

#include <memory>

#include "models/library.h"
#include "models/machines.h"
#include "models/models.pb.h"
#include "tools/cli/commands.h"

namespace tercel {

/// The built-in models, with the user's files laid over them.
struct ModelSetup {
  explicit ModelSetup(const std::vector<std::string>& files);

  /// Only what the files hold, and that with the built-in models added.
  config::Models own;
  config::Models all;
  std::unique_ptr<ModelLibrary> library;
  Machines machines{all};
};

Problem problem_of(const ModelOptions& options, const Application& app);

/// `8 x h100-sxm on 2 nodes`, `26 cores of xeon-8470q`
std::string describe(const Hardware& hardware);

}  // namespace tercel
